import json
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

SETTINGS = {"model": "GR4J", "effort": "quick", "warm_up": 60}


@pytest.fixture(scope="session")
def basins(tmp_path_factory):
    """Made-up catchments, with the results of one undisturbed local batch."""
    root = tmp_path_factory.mktemp("basins")
    (root / "data").mkdir()
    for number in range(7):
        rng = np.random.default_rng(number)
        dates = pd.date_range("2001-01-01", periods=500, name="date")
        wave = -np.cos(np.arange(500) / 58)
        columns = {
            "precipitation": rng.gamma(0.7, 10, 500) * (rng.random(500) < 0.5),
            "pet": (1 + number / 5) * (1.1 + wave),
            "temperature": number + 2 + 9 * wave,
        }
        table = pd.DataFrame(columns, dates)
        flow = hb.simulate("GR4J", table, {"x1": 100 + 30 * number, "x2": 0, "x3": 60, "x4": 2})
        table["discharge"] = flow * rng.lognormal(0, 0.05, 500)
        table.to_csv(root / "data" / f"river{number}.csv")
    table = hb.batch(root / "data", out=root / "out", workers=2, **SETTINGS)
    options = ["--model", "GR4J", "--effort", "quick", "--warm-up", "60"]

    def matched_by(out):
        for name in ("simulation.csv", "model.toml", "candidates.csv", "record.csv"):
            for file in (root / "out").glob(f"*/{name}"):
                assert (out / file.parent.name / name).read_bytes() == file.read_bytes()
        return (out / "results.csv").read_bytes() == (root / "out" / "results.csv").read_bytes()

    return SimpleNamespace(
        data=root / "data",
        out=root / "out",
        table=table,
        settings=SETTINGS,
        options=options,
        matched_by=matched_by,
    )


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 90
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)
        return found

    return wait


@pytest.fixture
def start():
    """Run `python -m ARGUMENTS` until the test ends."""
    started = []

    def run(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(start, until, tmp_path):
    """A real scheduler and two workers on loopback, in a folder without the data."""
    pytest.importorskip("distributed")
    home = tmp_path / "cluster"
    home.mkdir()
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    file = home / "scheduler.json"
    scheduler = start("dask", "scheduler", *quiet, "--port", 0, "--scheduler-file", file, cwd=home)
    until(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    single = ["--nthreads", 1, "--no-nanny", "--local-directory", home]
    workers = [start("dask", "worker", address, *quiet, *single, cwd=home) for _ in range(2)]
    return SimpleNamespace(address=address, scheduler=scheduler, workers=workers)
