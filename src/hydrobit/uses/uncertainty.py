"""`glue` and `pareto`: many acceptable models in place of one."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import inputs_of
from hydrobit.engine.simulation import flow
from hydrobit.errors import InputError
from hydrobit.fitting.effort import EFFORTS
from hydrobit.fitting.fitter import Fitter, fitting
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE, CommonOptions, DiscoverOptions
from hydrobit.models.source import ModelLike
from hydrobit.records.flow_units import FlowUnit
from hydrobit.results.weather import Data
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.files import to_csv, to_json
from hydrobit.runtime.outputs import Outputs
from hydrobit.runtime.runner import cores
from hydrobit.scores import SCORES, score
from hydrobit.uncertainty.glue import Glue, glue_of, uniform_points, weigh
from hydrobit.uncertainty.pareto import front
from hydrobit.uses.job import Job, prepare


@contextmanager
def _running(
    job: Job, options: Mapping[str, Any], names: Sequence[str], own: dict[str, Any]
) -> Iterator[tuple[Fitter, Callable[..., None]]]:
    """A fitter, and a function that saves the contents of these files if there is a folder."""
    if job.settings["objective"] != DEFAULT_OBJECTIVE:
        raise InputError("--objective has no part here. glue takes --likelihood, pareto --scores.")
    if job.settings["ungauged"]:
        raise InputError("--ungauged belongs to discover and batch.")
    out, force, threads = (
        options.get("out"),
        options.get("force", False),
        cores(options.get("workers")),
    )
    if outputs := Outputs.in_folder(Path(out), force, job.sources) if out else None:
        if (outputs.folder / "summary.json").exists():
            raise InputError(f"{out} holds a fit's result. Choose another --out.")
        outputs.check(names)

    def save(*contents: str) -> None:
        if outputs:
            outputs.write(dict(zip(names, contents, strict=True)))

    with (
        Checkpoint(outputs.folder if outputs else None, job.identity | own, force) as checkpoint,
        fitting(job.settings["seed"], threads, checkpoint, options.get("progress")) as fitter,
    ):
        yield fitter, save


def glue(
    model: ModelLike,
    record: Data,
    *,
    likelihood: str = "sis",
    threshold: float | None = None,
    samples: int | None = None,
    **options: Unpack[CommonOptions],
) -> Glue:
    """Sample parameters uniformly over their ranges, and weigh them on the calibration period.

    Parameters
    ----------
    model, record
        As for `calibrate`.
    likelihood
        "sis", as in the paper, or any score.
    threshold
        What a set must beat. By default 0 for SIS, and for a score that of the best tenth.
    samples
        Sets to draw. By default 2,000, 20,000 or 200,000, by effort.
    """
    job = prepare(model, record, options)
    assert job.model is not None
    if not len(space := job.problem.space(job.model)):
        raise InputError("Every parameter is fixed, so there is nothing to sample.")
    samples = EFFORTS[job.settings["effort"]].glue_samples if samples is None else samples
    points = uniform_points(space, samples, job.settings["seed"])
    own = {"likelihood": likelihood, "threshold": threshold, "samples": samples}
    names = "glue_band.csv", "glue_parameters.csv", "glue_sets.csv", "glue.json"
    with _running(job, options, names, own) as (fitter, save):
        weighed = weigh(job.problem, space, points, likelihood, threshold, fitter)
        found = glue_of(
            space, points, *weighed, inputs_of(job.record), job.record.data["discharge"]
        )
        masks = job.periods.masks.items()
        found = replace(found, scores={name: found.summary(m) for name, m in masks if m.any()})
        if options.get("out"):
            band = found.band * FlowUnit.of(job.record, job.settings["flow_unit"]).factor
            tables = (to_csv(table, index=True) for table in (band, found.parameters))
            save(*tables, to_csv(found.sets), to_json(own | {"scores": found.scores}))
    return found


def pareto(
    record: Data,
    scores: str | Sequence[str] = ("nse", "log_nse"),
    **options: Unpack[DiscoverOptions],
) -> pd.DataFrame:
    """The models that no other beats on all of several scores in calibration, a row each.

    Parameters
    ----------
    record
        As for `discover`.
    scores
        Two to four names. The result's column `model` holds each model's text.
    """
    given = scores.split(",") if isinstance(scores, str) else scores
    names = list(dict.fromkeys(SCORES.named(name).name for name in given))
    if not 2 <= len(names) <= 4:
        raise InputError(f"A front needs two to four different scores, not {len(names)}.")
    job = prepare(None, record, options)
    with _running(job, options, ["front.csv"], {"scores": names}) as (fitter, save):
        observed, step_days = job.record.data["discharge"].to_numpy(float), job.record.step_days
        rows = []
        for model in front(job.problem, names, job.settings, fitter):
            simulated, row = flow(model, job.record), dict[str, Any]()
            for period, mask in job.periods.masks.items():
                known = np.where(mask, observed, np.nan)
                found = score(
                    observed=known, simulated=simulated, scores=names, step_days=step_days
                )
                row |= {f"{period}_{name}": found[name] for name in names}
            rows.append(row | {"structure": model.title, "model": str(model)})
        table = pd.DataFrame(rows).sort_values(f"calibration_{names[0]}", ignore_index=True)
        save(to_csv(table))
    return table
