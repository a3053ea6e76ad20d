"""`glue` and `pareto`: many acceptable models in place of one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import inputs_of
from hydrobit.engine.simulation import flow
from hydrobit.errors import InputError
from hydrobit.fitting.effort import EFFORTS
from hydrobit.fitting.settings import CommonOptions, DiscoverOptions
from hydrobit.models.source import ModelLike
from hydrobit.records.flow_units import FlowUnit
from hydrobit.results.weather import Data
from hydrobit.runtime.files import to_csv, to_json
from hydrobit.scores import SCORES, score
from hydrobit.uncertainty.glue import Glue, glue_of, near_the_best, uniform_points, weigh
from hydrobit.uncertainty.pareto import front
from hydrobit.uses.job import prepare
from hydrobit.uses.sampling import free_space, running


def glue(
    model: ModelLike,
    record: Data,
    *,
    likelihood: str | None = None,
    threshold: float | None = None,
    samples: int | None = None,
    **options: Unpack[CommonOptions],
) -> Glue:
    """Find the parameter sets that fit the calibration period well enough, and their band.

    Parameters
    ----------
    model, record
        As for `calibrate`.
    likelihood
        By default, the sets whose NSE is near the best one are found. With "sis", as in the
        paper, or with any score, sets are only drawn at random.
    threshold
        What a set must beat. By default an NSE up to 0.1 under the best, 0 for SIS, and for a
        given score that of the best tenth.
    samples
        Sets to draw. By default 2,000, 20,000 or 200,000, by effort.
    """
    job = prepare(model, record, options)
    space, effort = free_space(job), EFFORTS[job.settings["effort"]]
    samples = effort.glue_samples if samples is None else samples
    points = uniform_points(space, samples, job.settings["seed"])
    own = {"likelihood": likelihood, "threshold": threshold, "samples": samples}
    names = "glue_band.csv", "glue_parameters.csv", "glue_sets.csv", "glue.json"
    with running(job, options, names, own) as (fitter, save):
        if likelihood is None:
            weighed, limit = near_the_best(job.problem, space, points, threshold, effort, fitter)
            own = own | {"likelihood": "nse", "threshold": limit}
        else:
            weighed = weigh(job.problem, space, points, likelihood, threshold, fitter)
        found = glue_of(space, weighed, inputs_of(job.record), job.record.data["discharge"])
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
    with running(job, options, ["front.csv"], {"scores": names}) as (fitter, save):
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
