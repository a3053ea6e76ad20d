import os
import signal
from dataclasses import replace
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit import cli
from hydrobit.discovery.grammar import Grammar
from hydrobit.fitting.space import Space
from hydrobit.models import library as libraries
from hydrobit.models.named import FAMILIES, NAMED, PLAIN


@pytest.fixture(scope="session", autouse=True)
def own_ledgers(tmp_path_factory):
    """Keep the ledgers of the tests' files out of the user's folder."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(autouse=True)
def own_library(monkeypatch):
    """What a test registers ends with it."""
    monkeypatch.setattr(libraries, "_default", libraries.Library())


@pytest.fixture(scope="session")
def data():
    """The folder of public data that is not part of the project."""
    folder = os.environ.get("HYDROBIT_DATA")
    if not folder:
        pytest.skip("set HYDROBIT_DATA to the folder of public catchment data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def reference():
    """Expected values on made-up weather, from an independent implementation."""
    return Path(__file__).parent / "reference"


@pytest.fixture
def command(capfd):
    """Run `hydrobit ARGUMENTS` in this process."""

    def run(*arguments):
        capfd.readouterr()
        status = cli.run([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def weather():
    """Make a Record from columns, or from made-up storms when given a seed."""

    def make(seed=None, steps=400, step="1D", **columns):
        if seed is not None:
            rng, days = np.random.default_rng(seed), pd.Timedelta(step) / pd.Timedelta("1D")
            season = np.cos(2 * np.pi * np.arange(steps) * days / 365)
            rain = rng.exponential(8 * days, steps) * (rng.random(steps) < 0.4)
            columns = {
                "precipitation": rain,
                "pet": (2 - 1.7 * season) * days,
                "temperature": 7 - 10 * season + rng.normal(0, 3, steps),
            } | columns
        data = pd.DataFrame(columns, dtype=float)
        data.index = pd.date_range("2001-01-01", periods=len(data), freq=step, name="date")
        return hb.Record(data, pd.Timedelta(step))

    return make


@pytest.fixture(scope="session")
def random_model():
    """A random tree of the open library, with values drawn over the whole of each range."""

    def make(seed, corner=False):
        rng = Random(seed)
        known = {"precipitation", "pet"} | ({"temperature"} if seed % 5 else set())
        grammar = Grammar(libraries.Library(), frozenset({*known, "summer", "autumn"}))
        founders = [grammar.adapted(hb.model(text)) for text in (*FAMILIES, *PLAIN, *NAMED)]
        founders = [m for m in founders if not any(p.given for p in m.definitions.values())]
        model = rng.choice([founder for founder in founders if grammar.allows(founder)])
        for _ in range(rng.randrange(30)):
            child = grammar.moves.mutant(model, founders[0], rng)
            model = child if grammar.allows(child) else model
        space = Space(model, 1.0, {})
        point = np.random.default_rng(seed).random(len(space))
        return space.model_at(point.round() if corner else point)

    return make


@pytest.fixture(scope="session")
def river():
    """The example's first four years, which are quick to fit."""
    record = hb.example()
    return replace(record, data=record.data[:1461])


@pytest.fixture
def river_file(river, tmp_path):
    river.data.to_csv(tmp_path / "river.csv")
    return tmp_path / "river.csv"


def pytest_configure():
    """A shell's background job ignores Ctrl-C, and would hand that on to the tested commands."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
