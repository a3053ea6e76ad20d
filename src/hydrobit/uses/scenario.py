"""`scenario`: how the flows change in another climate, by each structure of the ensemble."""

from calendar import month_abbr
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import State, compiled
from hydrobit.engine.inputs import Array, inputs_of
from hydrobit.engine.simulation import parameter_sets, with_first_ice
from hydrobit.errors import InputError, warn
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.records.options import Options
from hydrobit.records.period import period_span
from hydrobit.results.folder import of_another_kind
from hydrobit.results.new_weather import YEAR
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.files import to_csv
from hydrobit.runtime.keywords import File, check_keywords
from hydrobit.scores import frequency
from hydrobit.scores.restoration import Curve, restored_floods
from hydrobit.scores.years import first_month
from hydrobit.uses import climate
from hydrobit.uses.saved import (
    accepted,
    calibration_flows,
    files_of,
    inputs_read,
    named_weather,
    opened,
    read_for,
    record_for,
)
lazy from hydrobit.report.use_pages import scenario_page

FILES = ("changes.csv", "structures.csv", "flows.csv", "report.html")
FEWEST_YEARS = 5
"""In a climate model's baseline, and in its future."""
FUTURE_YEARS = 30
SPIN_UP_YEARS = 3
_SPOKEN = {"mean": "Mean flow", "q95": "The low flow Q95", "flood_2": "The two-year flood"}
_STORED = {"snow": "The seasonal snow pack", "ice": "The ice that is left at the end"}


@dataclass(frozen=True, eq=False)
class Scenario:
    """What another climate does to a catchment."""

    changes: pd.DataFrame
    """By scenario and measure: the ensemble's `baseline` and `future` values, their `change` in
    per cent, and the `least` and the `most` change among its structures."""
    structures: pd.DataFrame
    """The same rows, with each structure's change in per cent."""
    flows: pd.DataFrame
    """Dated: the ensemble's flow in each scenario's baseline and future."""
    answer: str
    """The main changes in words."""


def scenario(
    result: Result | File,
    *,
    warming: float | Mapping[str, float] = 0,
    rain: float | Mapping[str, float] = 0,
    weather: Data | Mapping[Any, Data] | None = None,
    baseline: str | None = None,
    future: str | None = None,
    flow_unit: str | None = None,
    out: File | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> Scenario:
    """The changes in mean flow, regime, Q95, floods and snow, with their spread over structures.

    Parameters
    ----------
    result
        A result or its folder.
    warming
        °C to add to the record, or a dict by season such as `{"JJA": 3}`. PET follows.
    rain
        The change of precipitation in per cent, or a dict by season.
    weather
        Climate models' weather instead. Each item of a list or a dict is one scenario.
    baseline
        START:END of the climate models' present. By default the years of the result's record.
    future
        START:END of their future. By default their last 30 years after the baseline.
    flow_unit
        Such as m3/s. By default mm per step. Snow and ice are in mm.
    out
        A folder for the tables and the page.
    force
        Replace files that hydrobit did not write, or that were changed since.
    """
    check_keywords(options, Options)
    degrees = climate.by_month(warming, "--warming", (-15, 15))
    percents = climate.by_month(rain, "--rain", (-100, 300))
    if weather is not None and (degrees.any() or percents.any()):
        raise InputError("Give either --weather, or --warming and --rain.")
    if weather is None and (baseline or future):
        raise InputError("--baseline and --future are periods of --weather, which is not given.")
    outputs = of_another_kind(Path(out), FILES, force, files_of(result, weather)) if out else None
    result = opened(result)
    if "upstream" in inputs_read(result):
        raise InputError(
            "The result takes in a gauged flow, which another climate would change too. "
            "Fit the whole catchment without --inflow, or simulate a network."
        )
    record = record_for(result, None, options if weather is None else {"area": options.get("area")})
    unit, spoken = FlowUnit.of(record, flow_unit), FlowUnit.spoken(record, flow_unit)
    pairs: Iterator[tuple[str, Record, Record, Record | None]]
    if weather is None:
        pairs = iter([("scenario", record, climate.changed(record, degrees, percents), None)])
    else:
        pairs = _climate_models(result, weather, baseline, future, options)

    known, own = calibration_flows(result), _run(result, record, record)[0]
    curves = (
        []
        if np.isnan(known).all()
        else [restored_floods(known, q, record.step_days) for q in own.T]
    )
    tables, spreads, series = {}, {}, {}
    for name, present, coming, before in pairs:
        values = []
        for label, period, lead_in in (("baseline", present, None), (name, coming, before)):
            flows, snow, ice = _run(result, period, present, lead_in)
            values.append(_measures(period, flows, snow, ice, curves))
            key = label if weather is None else f"{name}_{'future' if values[1:] else 'baseline'}"
            series[key] = pd.Series(flows[:, 0] * unit.factor, period.dates)
        tables[name], spreads[name] = _compared(*values)
    changes, structures = (
        pd.concat(one, names=["scenario", "measure"]) for one in (tables, spreads)
    )
    structures.columns = pd.Index(
        f"{n}: {m.structure}" for n, (_, m) in enumerate(result.ensemble.weighted, 1)
    )
    answer = _answer(changes, len(structures.columns), spoken)
    if not curves:
        answer += (
            " Without observed flows the floods' variance is not restored, so they are too low."
        )
    found = Scenario(
        _in_unit(changes, unit), structures, pd.concat(series, axis=1, sort=True), answer
    )
    if outputs:
        overall, each = _overall(_in_unit(changes, spoken)), changes["change"].unstack(sort=False)
        page = scenario_page(record.name, answer, overall, each, spoken.name)
        texts = [to_csv(one.reset_index()) for one in (found.changes, structures, found.flows)]
        outputs.write(dict(zip(FILES, [*texts, page.html()], strict=True)))
    return found


def _climate_models(
    result: Result,
    weather: Any,
    baseline: str | None,
    future: str | None,
    options: Mapping[str, Any],
) -> Iterator[tuple[str, Record, Record, Record | None]]:
    """Each one's name, baseline and future, and for a glacier the weather from the baseline's
    start until that future. Only one is in memory at a time."""
    record = result.record
    for name, data in named_weather(weather).items():
        whole = read_for(result, data, options)
        if result.ensemble.rain_ratios or "tmax" in inputs_read(result):
            whole = result.fitted.completed([whole])[0]
        dates = whole.dates
        present = _within(
            whole, baseline or f"{record.dates[0]:%F}:{record.dates[-1]:%F}", "--baseline"
        )
        last = max(
            dates[-1] - pd.DateOffset(years=FUTURE_YEARS),
            record.dates[-1] if not len(present) else present.dates[-1],
        )
        coming = _within(whole, future or f"{last + pd.Timedelta(days=1):%F}:", "--future")
        if min(len(present), len(coming)) * whole.step_days >= FEWEST_YEARS * 365:
            if len(record) * record.step_days < 365:
                raise InputError("Quantile mapping needs a result with a year of weather or more.")
            ends = dates.searchsorted([present.dates[-1], coming.dates[0]])
            between = whole.part(int(ends[0]) + 1, int(ends[1]))
            icy = any(wire(model).totals["ice"] for _, model in result.ensemble.weighted)
            periods = [present, coming, *[between] * (icy and len(between) > 0)]
            then, later, *rest = climate.mapped(record, periods, inputs_read(result))
            way = replace(then, data=pd.concat(one.data for one in (then, *rest)))
            yield name, then, later, way if icy and ends[1] > ends[0] else None
        elif baseline or future:
            raise InputError(
                f"{name} runs from {dates[0]:%F} to {dates[-1]:%F}. Its --baseline and --future "
                f"must each hold {FEWEST_YEARS} years of it."
            )
        else:
            warn(
                f"{name} is compared with the record as it stands, so any bias in it counts as "
                f"change. Quantile mapping needs {FEWEST_YEARS} years within the record or a "
                f"--baseline, and {FEWEST_YEARS} after them."
            )
            yield name, record, accepted(result, [whole])[0], None


def _within(record: Record, period: str, option: str) -> Record:
    seconds = record.dates.to_numpy("M8[s]").astype(np.int64)
    return record.part(*np.searchsorted(seconds, period_span(period, option)))


def _run(result: Result, record: Record, baseline: Record, lead_in: Record | None = None) -> Array:
    """Flow, snow and ice, each as [time, 1 + structures], the ensemble's first.

    Without a `lead_in`, the record's first years spin up every store but the ice.
    """
    members, year = result.ensemble.weighted, round(YEAR / record.step)
    spin_up = year * min(len(record) // year, SPIN_UP_YEARS)
    series = np.zeros((3, len(record), 1 + len(members)))
    for column, (weight, model) in enumerate(members, 1):
        engine, sets = compiled(model, 1), parameter_sets(model)
        inputs, before = (
            climate.with_rising_demand(model, inputs_of(one), climate.warming_since(baseline, one))
            for one in (record, lead_in or record)
        )
        state: State = engine.run(sets, before if lead_in else before.part(0, spin_up)).state
        if not lead_in:
            state = with_first_ice(model, state, inputs)
        totals = engine.run(sets, inputs, state=state, outputs=("discharge", "swe", "ice")).series
        series[:, :, column] = np.hstack([*totals.values()]).T
        series[:, :, 0] += weight * series[:, :, column]
    return series


def _measures(
    record: Record, flows: Array, snow: Array, ice: Array, curves: list[Curve]
) -> pd.DataFrame:
    """As [measure, 1 + structures]. Yearly measures need enough whole years."""
    table, month, step = pd.DataFrame(flows, record.dates), first_month(record), record.step_days
    found = {"mean": flows.mean(axis=0), "q95": np.quantile(flows, 0.05, axis=0)}
    maxima = frequency.by_year(table, "max", month, step).T
    if frequency.longest_return_period(maxima.shape[1]):
        if curves:
            maxima = np.array([curve(one) for curve, one in zip(curves, maxima, strict=True)])
        found["flood_2"], found["flood_20"] = frequency.floods(maxima, np.array([2, 20])).T
    if maxima.size:
        # The yearly range leaves out snow that never melts, which piles up with the run's length.
        packs = pd.DataFrame(snow, record.dates)
        most, least = (frequency.by_year(packs, end, month, step) for end in ("max", "min"))
        found["snow"] = (most - least).mean(axis=0)
    found |= {"ice": ice[-1]} if ice[0].any() else {}
    regime = table.groupby(record.dates.month).mean()
    found |= {month_abbr[n].lower(): regime.loc[n].to_numpy() for n in regime.index}
    return pd.DataFrame(found).T


def _compared(before: pd.DataFrame, after: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    before, after = before.align(after, "inner")
    # A store never quite empties, and the ratio of two such remainders means nothing.
    known = before > 1e-6 * before.loc["mean"]
    change = 100 * (after / before.where(known) - 1)
    # A structure without snow has no change of it, which is not a change of 0%.
    change = change.mask((after == before) & ~before.index.isin(_STORED)[:, None], 0)
    each = change.drop(columns=0)
    columns = {"baseline": before[0], "future": after[0], "change": change[0]}
    return pd.DataFrame(columns | {"least": each.min(axis=1), "most": each.max(axis=1)}), each


def _in_unit(changes: pd.DataFrame, unit: FlowUnit) -> pd.DataFrame:
    factors = np.where(changes.index.get_level_values("measure").isin(_STORED), 1, unit.factor)
    return changes.assign(
        baseline=changes["baseline"] * factors, future=changes["future"] * factors
    )


def _overall(changes: pd.DataFrame) -> pd.DataFrame:
    """By measure: the scenarios' means, and the range over all of them."""
    groups = changes.groupby("measure", sort=False)
    return groups.mean().assign(least=groups["least"].min(), most=groups["most"].max())


def _answer(changes: pd.DataFrame, structures: int, unit: FlowUnit) -> str:
    count, spans, words = len(changes.index.unique("scenario")), _overall(changes), []
    for name, label in (_SPOKEN | _STORED).items():
        if name not in spans.index or (name == "snow" and spans["baseline"][name] < 1):
            continue
        before, after, change, least, most = spans.loc[name].to_numpy(float)
        say = FlowUnit("mm", 1).say if name in _STORED else unit.say
        spread = f" ({least:+z.0f}% to {most:+z.0f}%)" if count * structures > 1 else ""
        by = "" if np.isnan(change) else f", by {change:+z.0f}%{spread}"
        words.append(f"{label} goes from {say(before)} to {say(after)}{by}.")
    if "ice" in spans.index:
        words.append("Water from shrinking ice is part of these flows, and does not last.")
    if count > 1:
        words.append(f"These are means of {count} scenarios, and the ranges span all of them.")
    if structures > 1:
        return " ".join([*words, f"The ranges span the ensemble's {structures} structures."])
    return " ".join(
        [*words, "The result has one structure, so how others would differ is unknown."]
    )
