"""What to be careful of in a fitted model."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from hydrobit.engine.compiled import State, compiled
from hydrobit.engine.inputs import Array, inputs_of
from hydrobit.engine.simulation import parameter_sets, with_first_ice
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.timing import CLEAR, lead
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records import Record

ON_BOUND = 0.005
MEMORY = 0.05
"""The share of the first scored year's flow that may depend on the initial state."""
UNSEEN_WATER = 0.1
PILED = 0.05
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
    years = len(record) * record.step_days / 365
    places = zip(space.free, space.point(values), strict=True)
    if pinned := [
        f"{name} = {values[name]:.3g}" for name, at in places if abs(at - 0.5) > 0.5 - ON_BOUND
    ]:
        yield (
            f"On a bound of its range: {', '.join(pinned)}. The best value may lie beyond, or the "
            "data do not tell. Wider bounds would show which."
        )
    if far := [
        f"{name} = {values[name]:.3g}"
        for name, p in model.definitions.items()
        if p.outer and name not in ranges and not p.low <= values[name] <= p.high
    ]:
        yield (
            f"Outside its usual range: {', '.join(far)}. Such a value often makes up for a process "
            "that the model lacks, or for a fault in the data. Bounds would keep it within."
        )
    if (share := _memory(model, record, calibration)) > MEMORY:
        yield (
            f"The warm-up is short for this model's slowest store: the initial state still moves "
            f"the first scored year's flow by {share:.0%}. Lengthen it."
        )
    if unused := [name for name in ranges if name not in values]:
        yield f"The chosen model has no {', '.join(unused)}. Require its element to keep it."
    if lead(problem) > CLEAR:
        yield "The discharge rises the day before the rain. Its dates may be a day early."
    if problem.prior and problem.prior.unlikeness > 1.5:
        yield "The climate is unlike any that the prior was learnt from, so a wider prior was used."
    if not model.conserves_water:
        yield "The model breaks the water balance, and books the difference as `imbalance`."
    for verb, terms in zip(("add", "remove"), unseen_water(balance, model), strict=True):
        if (share := sum(terms.values())) > UNSEEN_WATER:
            names = " and ".join(name for name, own in terms.items() if own > share / 20)
            verb += "s" * (" " not in names)
            yield f"{names} {verb} water equal to {share:.0%} of the precipitation."
    if (held := -balance["storage"] / max(balance["precipitation"], 1e-9)) > PILED and years > 4:
        yield f"{held:.0%} of the precipitation stays in the model's stores, which never settle."
    if "glacier" in problem.facts and not wire(model).totals["ice"]:
        yield "The catchment has a glacier, and the model no ice. GR4J_snow or discover would."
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
        yield "In validation the model does worse than the mean flow for the time of year."


def unseen_water(
    balance: Mapping[str, float], model: Model
) -> tuple[dict[str, float], dict[str, float]]:
    """The terms that add water, and those but evaporation that remove it, as shares of the rain."""
    usual = ["precipitation", "discharge", "storage", "residual"]
    usual += [f"{label}_{n}" for item, label, _ in model.parts() for n in item.element.sources]
    shares = {
        name: total / max(balance["precipitation"], 1e-9)
        for name, total in balance.items()
        if name not in usual and not name.endswith("_evaporation")
    }
    return {n: s for n, s in shares.items() if s > 0}, {n: -s for n, s in shares.items() if s < 0}


def _memory(model: Model, record: Record, calibration: Array) -> float:
    """How much the first scored year changes if the run starts from a settled state."""
    year = round(365.25 / record.step_days)
    first, last = np.flatnonzero(calibration)[[0, -1]]
    engine, inputs = compiled(model, 1), inputs_of(record)
    run = partial(engine.run, parameter_sets(model), outputs=tuple(wire(model).outputs))
    # Whole years, so that the settled state is that of the record's first season.
    years = round((last + 1) // year * 365.25 / record.step_days)
    settled: State = run(inputs.part(0, min(years, last + 1) or last + 1)).state
    settled = with_first_ice(model, settled, inputs)
    opening = inputs.part(0, min(first + year, last + 1))
    cold, warm = (run(opening, state=state).discharge[first:] for state in (None, settled))
    return float(np.abs(warm - cold).sum() / max(cold.sum(), 1e-9))
