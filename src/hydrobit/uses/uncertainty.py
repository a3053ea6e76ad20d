"""`glue` and `pareto`: many acceptable models in place of one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import worker_count
from hydrobit.engine.inputs import forcing_of
from hydrobit.engine.simulation import flows, parameter_sets
from hydrobit.errors import InputError
from hydrobit.fitting.fitter import Progress, Workshop, one_thread_each
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE
from hydrobit.models import ModelLike
from hydrobit.results.result import guard
from hydrobit.runtime.checkpoint import Journal
from hydrobit.runtime.files import to_json, write_table, write_text
from hydrobit.scores import SCORES, score
from hydrobit.uncertainty.glue import Glue, glue_of, uniform_points, weigh
from hydrobit.uncertainty.pareto import front
from hydrobit.uses.fit import Folder, Job, prepare

SAMPLES = {"quick": 2_000, "standard": 20_000, "thorough": 200_000}


@contextmanager
def _workshop(
    job: Job,
    out: Folder | None,
    force: bool,
    workers: int | None,
    progress: Progress | None,
    **own: Any,
) -> Iterator[Workshop]:
    if job.settings.objective != DEFAULT_OBJECTIVE:
        raise InputError("--objective has no part here. glue takes --likelihood, pareto --scores.")
    if out:
        if (Path(out) / "summary.json").exists():
            raise InputError(f"{out} holds a fit's result. Choose another --out.")
        guard(Path(out), job.identity | own, force)
    with (
        Journal(Path(out) if out else None, job.identity | own, force) as journal,
        one_thread_each(),
    ):
        yield Workshop(
            journal, job.settings.seed, worker_count(workers), progress or (lambda *_: None)
        )


def glue(
    model: ModelLike,
    record: Any,
    *,
    likelihood: str = "sis",
    threshold: float | None = None,
    samples: int | None = None,
    out: Folder | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Glue:
    """Sample parameters uniformly over their ranges, and weigh them on the calibration period.

    `likelihood` is "sis" or any score. Other settings are those of `calibrate`.
    """
    job = prepare(model, record, **settings)
    assert job.model is not None
    space = job.problem.space(job.model)
    if not len(space):
        raise InputError("Every parameter is fixed, so there is nothing to sample.")
    samples = SAMPLES[job.settings.effort] if samples is None else samples
    points = uniform_points(space, samples, job.settings.seed)
    own = {"likelihood": likelihood, "threshold": threshold, "samples": samples}
    with _workshop(job, out, force, workers, progress, **own) as workshop:
        weighed = weigh(job.problem, space, points, likelihood, threshold, workshop)
        found = glue_of(
            space, points, *weighed, forcing_of(job.record), job.record.data["discharge"]
        )
        masks = job.periods.masks.items()
        found = replace(found, scores={name: found.summary(m) for name, m in masks if m.any()})
        if out:
            write_table(Path(out) / "glue_band.csv", found.band, index=True)
            write_table(Path(out) / "glue_parameters.csv", found.parameters, index=True)
            write_table(Path(out) / "glue_sets.csv", found.sets)
            write_text(Path(out) / "glue.json", to_json(own | {"scores": found.scores}))
    return found


def pareto(
    record: Any,
    scores: str | Sequence[str] = ("nse", "log_nse"),
    *,
    out: Folder | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """The models that no other beats on all of two to four scores in calibration, a row each.

    The column `model` holds each one's text. Other settings are those of `discover`.
    """
    given = scores.split(",") if isinstance(scores, str) else scores
    names = list(dict.fromkeys(SCORES.named(name).name for name in given))
    if not 2 <= len(names) <= 4:
        raise InputError(f"A front needs two to four different scores, not {len(names)}.")
    job = prepare(None, record, **settings)
    observed = job.record.data["discharge"].to_numpy(float)
    with _workshop(job, out, force, workers, progress, scores=names) as workshop:
        rows = []
        for model in front(job.problem, names, job.settings, workshop):
            flow = flows(model, job.record, parameter_sets(model, None))[:, 0]
            row: dict[str, Any] = {}
            for period, mask in job.periods.masks.items():
                known = np.where(mask, observed, np.nan)
                found = score(
                    observed=known, simulated=flow, scores=names, step_days=job.record.step_days
                )
                row |= {f"{period}_{name}": found[name] for name in names}
            rows.append(row | {"structure": model.title, "model": str(model)})
        table = pd.DataFrame(rows).sort_values(f"calibration_{names[0]}", ignore_index=True)
        if out:
            write_table(Path(out) / "front.csv", table)
    return table
