"""Synthetic flows from a known model, and a search that is told nothing about it."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
lazy from scipy.signal import lfilter

from hydrobit.discovery.search import evolved
from hydrobit.engine.simulation import flow
from hydrobit.fitting.fitter import fitting, seed_of
from hydrobit.models.model import Model
from hydrobit.records import Record
from hydrobit.runtime import pools
from hydrobit.uses.job import Job, prepare

WARM_UP_DAYS = 90
NOISE_PERSISTENCE = 0.8
"""The autocorrelation of the added errors from one day to the next."""


def synthetic(weather: Record, truth: Model, noise: float = 0, seed: int = 0) -> Record:
    """The truth's flow, times log-normal errors whose logarithm has the deviation `noise`."""
    flows = flow(truth, weather)
    if noise:
        memory = NOISE_PERSISTENCE**weather.step_days
        shocks = np.random.default_rng(seed_of(seed, "noise")).standard_normal(len(flows))
        flows = flows * np.exp(
            noise * lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks) - noise**2 / 2
        )
    return replace(weather, data=weather.data.assign(discharge=flows))


@dataclass(frozen=True)
class Trial:
    record: Record
    settings: Mapping[str, Any]

    def job(self) -> Job:
        whole = {"calibration": ":", "warm_up": WARM_UP_DAYS, "library": "superflex"}
        return prepare(None, self.record, {**whole, **self.settings})

    def run(self) -> dict[str, Any]:
        """The winner. Also the ten best fits along the way, and all that share its structure."""
        job = self.job()
        with fitting(job.settings["seed"]) as fitter:
            outcome = evolved(job.problem, job.settings, fitter)
        best = outcome.ranking[0]
        found = sorted({c.model: c for c in outcome.found}.values(), key=lambda c: c.loss)
        pool = found[:10] + [c for c in found[10:] if c.model.structure == best.model.structure]
        return {"best": best.to_json(), "found": [candidate.to_json() for candidate in pool]}


def run_all(trials: Mapping[str, Trial], workers: int) -> Generator[tuple[str, dict[str, Any]]]:
    """As they finish. Breeding is Python's work, so trials run in processes rather than threads."""
    with pools.processes(workers, max(len(trials), 1)) as runner:
        for key, reply in pools.replies(runner, Trial.run, ((k, (t,)) for k, t in trials.items())):
            if isinstance(reply, Exception):
                raise reply
            yield key, reply
