"""Making the weather of another climate from the record's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, Inputs
from hydrobit.engine.simulation import parameter_sets
from hydrobit.errors import InputError
from hydrobit.models.element import Role
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.records.variables import series_of, variable
from hydrobit.results.pet import pet_at

Change = float | Mapping[str, float]
"""One number for the whole year, or one for each season, named by its months' initials."""
_MONTHS = "JFMAMJJASOND"
TAIL = 0.95
MAX_CHANGE = 3
"""The largest ratio between a future quantile of water and the baseline's."""


def by_month(change: Change, option: str, limits: tuple[float, float]) -> Array:
    """Twelve values. A season such as JJA overrides `year`, and other months do not change."""
    seasons = dict(change) if isinstance(change, Mapping) else {"year": change}
    for value in seasons.values():
        if not (isinstance(value, Real) and limits[0] <= float(value) <= limits[1]):
            raise InputError(f"{option} lies between {limits[0]} and {limits[1]}, unlike {value}.")
    values, taken = np.full(12, float(seasons.pop("year", 0))), np.zeros(12, bool)
    for name, value in seasons.items():
        start = (2 * _MONTHS).find(str(name).upper())
        if start < 0 or not re.fullmatch(r"\w{2,12}", name):
            raise InputError(
                f"{option}: {name!r} is no season. Give the initials of two or more months in a "
                "row, such as DJF, MAM, JJA, SON or ONDJFM."
            )
        months = (start + np.arange(len(name))) % 12
        if taken[months].any():
            raise InputError(f"{option}: {name} overlaps another season. Give each month once.")
        values[months], taken[months] = value, True
    return values


def changed(record: Record, warming: Array, rain: Array) -> Record:
    """The record, warmer by each month's °C, and wetter by its per cent."""
    data, months = record.data.copy(), record.dates.month - 1
    for name in series_of("precipitation", data):
        data[name] *= 1 + rain[months] / 100
    if not warming.any():
        return replace(record, data=data)
    if record.temperature is None:
        raise InputError("--warming needs temperature, which the result's record lacks.")
    if record.pet is None:
        raise InputError(
            "--warming needs a result that was fitted with PET, or evaporation would not follow. "
            "Fit it again with --latitude."
        )
    for name in (name for name in data.columns if variable(name).kind == "temperature"):
        data[name] += warming[months]
    gain = pet_at(record, data["temperature"]) - pet_at(record, record.temperature)
    data["pet"] = (record.pet + gain).clip(lower=0)
    return replace(record, data=data)


def warming_since(baseline: Record, record: Record) -> Array:
    """For each step of the record, how much warmer its month is on average than in the baseline."""
    if baseline.temperature is None or record.temperature is None:
        return np.zeros(len(record))
    then, now = (r.data["temperature"].groupby(r.dates.month).mean() for r in (baseline, record))
    return (now - then).fillna(0)[record.dates.month].to_numpy()


def with_rising_demand(model: Model, inputs: Inputs, warming: Array) -> Inputs:
    """The inputs, with as much more PET as the warming would take from this model's demand.

    A fitted demand may fall with temperature, which there only marks the season. Taken at its
    word, it would make a warmer climate evaporate less.
    """
    demands = [
        f"{stage.label}_unmet_demand"
        for stage in wire(model).stages
        if stage.element.role == Role.DEMAND and "temperature" in stage.inputs.values()
    ]
    if not (demands and warming.any() and "pet" in inputs.series):
        return inputs
    cool = {**inputs.series, "temperature": inputs.series["temperature"] - warming}
    engine, sets, name = compiled(model, 1), parameter_sets(model), demands[-1]
    own, unwarmed = (
        engine.run(sets, one, outputs=(name,)).series[name][:, 0]
        for one in (inputs, replace(inputs, series=cool))
    )
    ratio = np.divide(unwarmed, own, out=np.ones(len(own)), where=own > 0)
    pet = inputs.series["pet"] * np.where(warming < 0, ratio.clip(max=1), ratio.clip(min=1))
    return replace(inputs, series={**inputs.series, "pet": pet})


def mapped(record: Record, periods: list[Record], names: list[str]) -> Iterator[Record]:
    """A climate model's periods, its baseline first, corrected month by month towards the record.

    This is quantile delta mapping (Cannon et al., 2015). Each value becomes the record's quantile
    of the same rank, changed as the model's own quantile changes from its baseline: by their
    ratio for water, and else by their difference. PET follows the corrected temperature.
    """
    baseline = periods[0]
    follows = "pet" in names and all("temperature" in one.data for one in (record, baseline))
    names = sorted({*names, "temperature"} - {"pet"}) if follows else names
    for name in (name for name in names if name not in baseline.data):
        raise InputError(f"The result needs {name}, which {baseline.name} lacks.")
    # Where the two overlap, they should share the same years of a climate that is changing.
    shared = record.dates.isin(baseline.dates)
    seen = record.data[shared] if shared.sum() * record.step_days >= 5 * 365 else record.data
    seen_months, baseline_months = pd.DatetimeIndex(seen.index).month, baseline.dates.month
    for period in periods:
        data, months = {name: np.empty(len(period)) for name in names}, period.dates.month
        for month in months.unique():
            rows = months == month, baseline_months == month, seen_months == month
            for name, values in data.items():
                tables = zip((period.data, baseline.data, seen), rows, strict=True)
                own, before, wanted = (table[name].to_numpy()[kept] for table, kept in tables)
                values[rows[0]] = _delta_mapped(own, before, wanted, variable(name).is_water)
        table = pd.DataFrame(data, period.dates)
        if follows:
            table["pet"] = pet_at(record, table["temperature"])
        yield replace(period, data=table)


def _delta_mapped(own: Array, before: Array, wanted: Array, water: bool) -> Array:
    # Ties, as among dry days, are ranked at random. Otherwise a model with too few wet days
    # could never reach the record's total.
    order = np.lexsort((np.random.default_rng(0).random(len(own)), own))
    ranks = np.empty(len(own))
    ranks[order] = np.linspace(0, 1, len(own))
    then, observed = (
        np.interp(ranks, np.linspace(0, 1, len(one)), np.sort(one)) for one in (before, wanted)
    )
    if not water:
        return np.asarray(observed + own - then)
    change = np.divide(own, then, out=np.ones(len(own)), where=then > 0).clip(max=MAX_CHANGE)
    values = np.where(then > 0, observed * change, observed + own)
    # The few largest storms would each get a factor of chance, so they share one.
    seen, modelled = (np.sort(one)[int(TAIL * len(one)) :].mean() for one in (wanted, before))
    return np.asarray(np.where(ranks > TAIL, own * seen / modelled, values) if modelled else values)
