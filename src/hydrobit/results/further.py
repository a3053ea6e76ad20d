"""What a model makes of observations other than discharge, and of each rain record."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.engine.simulation import Run, flow
from hydrobit.fitting.problem import Problem
from hydrobit.models.element import Role
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.records.variables import series_of
from hydrobit.scores import score


def observations(record: Record, problem: Problem, model: Model, whole: Run) -> pd.DataFrame:
    """Dated: `observed_swe` and `simulated_swe`, and likewise for evaporation."""
    table = pd.DataFrame(index=record.data.index)
    for name in (target.output for target in problem.targets[1:]):
        parts = wire(model).totals[name].items()
        table[f"observed_{name}"] = record.data[f"observed_{name}"]
        table[f"simulated_{name}"] = sum((area * whole.details[n] for n, area in parts), 0.0)
    return table


def observation_scores(table: pd.DataFrame, masks: Mapping[str, Array]) -> dict[str, Any]:
    """By observation, and then by each period that has some."""
    found: dict[str, Any] = {}
    for observed, simulated in zip(table.columns[::2], table.columns[1::2], strict=True):
        found[observed.removeprefix("observed_")] = {
            period: score(
                observed=table[observed][mask].clip(lower=0).to_numpy(),
                simulated=table[simulated][mask].to_numpy(),
                scores=["nse", "rmse", "bias"],
            )
            for period, mask in masks.items()
            if table[observed][mask].count() > 1
        }
    return found


def rain_contributions(record: Record, model: Model) -> list[dict[str, Any]]:
    """Each rain record's column, share and delay in days, if there are several.

    Both are measured, so that they hold for any element that blends: one step of rain in that
    record alone is followed until it reaches the first part that is not about timing.
    """
    if len(names := series_of("precipitation", record.data)) < 2:
        return []
    head = Model(tuple(takewhile(lambda item: item.element.role <= Role.GAUGES, model.chain)))
    steps, rows = np.arange(round(31 / record.step_days)), []
    dates = pd.date_range(record.dates[0], periods=len(steps), freq=record.step)
    for name in names:
        pulse = pd.DataFrame(
            {other: 1.0 * (steps == 0) * (other == name) for other in names}, dates
        )
        response = flow(head, replace(record, data=pulse))
        share = float(response.sum())
        rows.append(
            {
                "column": record.origins[name].column if name in record.origins else name,
                "share": share,
                "delay_days": float(response @ steps * record.step_days / share) if share else None,
                "gaps_covered": len(record.covered.get(name, ())),
            }
        )
    return rows
