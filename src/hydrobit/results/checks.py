"""What to be careful of in a fitted model."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from hydrobit.engine.compiled import machine
from hydrobit.engine.inputs import Array, forcing_of
from hydrobit.fitting.problem import Problem
from hydrobit.models import Model
from hydrobit.records import Record

ON_BOUND = 0.005
MEMORY = 0.05
"""The share of the first scored year's flow that may depend on the initial state."""
UNSEEN_WATER = 0.1
FALL = 0.15


def cautions(
    model: Model,
    problem: Problem,
    record: Record,
    calibration: Array,
    balance: Mapping[str, float],
    scores: Mapping[str, Any],
) -> Iterator[str]:
    values, ranges, space = model.parameters, problem.ranges, problem.space(model)
    places = zip(space.free, space.point(values), strict=True)
    if pinned := [
        f"{name} = {values[name]:.3g}" for name, at in places if abs(at - 0.5) > 0.5 - ON_BOUND
    ]:
        yield (
            f"On a bound of its range: {', '.join(pinned)}. The best value may lie beyond, or the "
            "data do not tell. --bounds widens a range."
        )
    if (share := _memory(model, record, calibration)) > MEMORY:
        yield (
            f"The warm-up is short for this model's slowest store: the initial state still moves "
            f"the first scored year's flow by {share:.0%}. Lengthen --warm-up."
        )
    if unused := [name for name in ranges if name not in values and "snow_rise" not in name]:
        yield f"The chosen model has no {', '.join(unused)}. --require keeps an element in it."
    if not model.conserves_water:
        yield "The model uses arithmetic on flows, which breaks the water balance."
    usual = ("precipitation", "discharge", "storage", "residual")
    for name, total in balance.items():
        share = total / max(balance["precipitation"], 1e-9)
        if name not in usual and not name.endswith("evaporation") and abs(share) > UNSEEN_WATER:
            verb = "adds" if share > 0 else "removes"
            yield f"{name} {verb} water equal to {abs(share):.0%} of the precipitation."
    if "evaporation(fitted)" in model.structure:
        yield "The data have no potential evaporation, so a fitted seasonal demand stands in."
    if "validation" not in scores:
        yield "No observations were left for validation, so skill on unseen years is unknown."
        return
    fitted, unseen = (
        scores[period]["simulated"]["nse"] for period in ("calibration", "validation")
    )
    if unseen is None:
        yield "The validation discharge never changes, so most of its scores are undefined."
        return
    if fitted - unseen > FALL:
        yield f"NSE falls from {fitted:.2f} in calibration to {unseen:.2f} in validation."
    baseline = scores["validation"]["baseline"]["nse"]
    if baseline > unseen:
        yield "In validation the model does worse than the mean flow of each calendar day."


def _memory(model: Model, record: Record, calibration: Array) -> float:
    """How much the first scored year changes if the run starts from a settled state."""
    year = round(365.25 / record.step_days)
    first, last = np.flatnonzero(calibration)[[0, -1]]
    engine, forcing = machine(model, 1, details=True), forcing_of(record)
    values = np.array(list(model.parameters.values()))
    # Whole years, so that the settled state is that of the record's first season.
    years = round((last + 1) // year * 365.25 / record.step_days)
    settled = engine.trace(values, forcing.part(0, min(years, last + 1) or last + 1)).final
    opening = forcing.part(0, min(first + year, last + 1))
    cold, warm = (engine.trace(values, opening, state).flow[first:] for state in (None, settled))
    return float(np.abs(warm - cold).sum() / max(cold.sum(), 1e-9))
