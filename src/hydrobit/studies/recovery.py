"""Synthetic flows from a known model, and a search that is told nothing about it."""

from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass, replace
from multiprocessing import get_context
from signal import SIG_IGN, SIGINT, signal
from typing import Any

import numpy as np

from hydrobit.discovery.search import evolved
from hydrobit.engine.simulation import flows, parameter_sets
from hydrobit.fitting.fitter import Workshop, one_thread_each, seed_of
from hydrobit.models import Model
from hydrobit.records import Record
from hydrobit.runtime.checkpoint import Journal
from hydrobit.uses.fit import Job, prepare

WARM_UP_DAYS = 90
NOISE_PERSISTENCE = 0.8
"""The autocorrelation of the added errors from one day to the next."""


def synthetic(weather: Record, truth: Model, noise: float = 0, seed: int = 0) -> Record:
    """The truth's flow, times log-normal errors whose logarithm has the deviation `noise`."""
    flow = flows(truth, weather, parameter_sets(truth, None))[:, 0]
    if noise:
        from scipy.signal import lfilter

        memory = NOISE_PERSISTENCE**weather.step_days
        shocks = np.random.default_rng(seed_of(seed, "noise")).standard_normal(len(flow))
        flow = flow * np.exp(
            noise * lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks) - noise**2 / 2
        )
    return replace(weather, data=weather.data.assign(discharge=flow))


@dataclass(frozen=True)
class Trial:
    record: Record
    settings: Mapping[str, Any]

    def job(self) -> Job:
        whole = {"calibration": ":", "warm_up": WARM_UP_DAYS, "library": "superflex"}
        return prepare(None, self.record, **whole, **self.settings)

    def run(self) -> dict[str, Any]:
        """The winner. Also the ten best fits along the way, and all that share its structure."""
        job = self.job()
        with one_thread_each():
            outcome = evolved(
                job.problem, job.settings, Workshop(Journal(None, {}), job.settings.seed)
            )
        best = outcome.ranking[0]
        found = sorted({c.model: c for c in outcome.found}.values(), key=lambda c: c.loss)
        pool = found[:10] + [c for c in found[10:] if c.model.structure == best.model.structure]
        return {"best": best.to_json(), "found": [candidate.to_json() for candidate in pool]}


def run_all(trials: Iterable[Trial], workers: int) -> Generator[dict[str, Any], None, None]:
    """In order. Breeding is Python's work, so trials run in processes rather than threads."""
    if workers == 1:
        yield from map(Trial.run, trials)
        return
    with get_context("spawn").Pool(workers, signal, (SIGINT, SIG_IGN)) as pool:
        yield from pool.imap(Trial.run, trials)
