"""`forecast`: the coming flows, from today's stores and the latest observations."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError, warn
from hydrobit.fitting.settings import WeatherOptions
from hydrobit.models.source import ModelLike
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.keywords import File, check_keywords
from hydrobit.runtime.outputs import Outputs
from hydrobit.scores.error_model import Distribution
from hydrobit.uses import journal as journals
from hydrobit.uses.delivery import Delivery
from hydrobit.uses.perturbed import Flows, PerturbedRun
from hydrobit.uses.saved import (
    accepted,
    calibration_flows,
    continued,
    files_of,
    named_weather,
    observed_in,
    opened,
    read_for,
    stamp,
)
from hydrobit.uses.simulate import with_ensemble
from hydrobit.uses.updating import MEMORY, Updater, last_observed
lazy from hydrobit.report.use_pages import Page, forecast_page

OUTLOOK_DAYS = 90
FEWEST_YEARS = 3
_OF_THE_PAST = ("discharge", "discharge_unit", "period")
_LEVELS = (np.arange(100) + 0.5) / 100


def forecast(
    source: Result | ModelLike,
    record: Data | Mapping[Any, Data] | None = None,
    *,
    weather: Data | Mapping[Any, Data] | None = None,
    past: Data | None = None,
    days: int | None = None,
    threshold: float | None = None,
    members: bool = False,
    from_state: File | None = None,
    save_state: File | None = None,
    cold: bool = False,
    flow_unit: str | None = None,
    out: File | None = None,
    report: File | None = None,
    force: bool = False,
    **options: Unpack[WeatherOptions],
) -> pd.DataFrame:
    """A result on new weather: the columns `simulated`, `ensemble`, `lower` and `upper`.

    Given one series of weather and nothing else, no observed flow is used. With `past`, several
    members or any option of the command, the latest observed flows correct the ensemble. That is
    the further column `forecast`, which the 90% band then surrounds, and `attrs["answer"]` says
    it in words.

    Parameters
    ----------
    source
        A result or its folder. Without observed flows, its `model.toml` is enough.
    record, weather
        The coming weather, under either name. A dict holds several members, and so does a list
        beside `past`. Without any, each past year's weather is a member.
    past
        The weather and the flows since the result's record, until the forecast starts.
    days
        How far to look with past years' weather. By default 90.
    threshold
        A flow in `flow_unit`. The column `chance` is the probability of passing it at each step.
    members
        Add each member's forecast.
    from_state
        A file that `save_state` wrote. `past` then needs only what has come since.
    save_state
        The JSON file for tomorrow's `from_state`. The two may be the same.
    cold
        Start from the model's initial state, and use no observed flow.
    flow_unit
        Such as m3/s. By default mm per step.
    out
        A CSV file for the forecast and its band.
    report
        An HTML file for a page, or a PNG, SVG or PDF file for its figure.
    force
        Replace a file that hydrobit did not write, or that was changed since.
    """
    check_keywords(options, WeatherOptions)
    if record is not None and weather is not None:
        raise InputError("Give the coming weather once. What came before it is `past`.")
    weather = record if weather is None else weather
    asked = past, days, threshold, from_state, save_state, out, report
    several = isinstance(weather, Mapping) or (
        isinstance(weather, list | tuple) and len(weather) > 1 and isinstance(weather[0], Record)
    )
    if not (weather is None or several or members or any(one is not None for one in asked)):
        return with_ensemble(source, weather, cold=cold, flow_unit=flow_unit, **options)  # type: ignore[arg-type]
    if cold:
        raise InputError("A forecast that is corrected starts from today's stores, not --cold.")
    if days is not None and weather is not None:
        raise InputError("--days is for an outlook from past years. Leave it out, or --weather.")
    if threshold is not None and not 0 <= threshold < np.inf:
        raise InputError(f"--threshold is a flow of 0 or more, not {threshold}.")

    inputs = files_of(source, past, weather)
    state, saving = (Path(path) if path else None for path in (from_state, save_state))
    delivery = Delivery(out, report, force, [*inputs, *filter(None, (state, saving))])
    state_file = Outputs.of_file(saving, force, inputs) if saving else None
    result = opened(source)  # type: ignore[arg-type]
    journal = journals.journal_of(result, state, past, options)
    unit, spoken = FlowUnit.of(journal, flow_unit), FlowUnit.spoken(journal, flow_unit)
    history = continued(result, journal)
    if weather is None:
        coming = _past_years(history, OUTLOOK_DAYS if days is None else days)
    else:
        coming = _members(result, weather, options)
        history = _until(history, next(iter(coming.values())).dates[0])
    dates = next(iter(coming.values())).dates

    run = PerturbedRun.over(result, history)
    targets = run.onwards(list(coming.values()))
    observed, flow, spread = _corrected(result, history, run.flows, targets, len(coming))
    limit = None if threshold is None else threshold / unit.factor
    table = _table(targets, flow, spread, limit, dates)
    each = pd.DataFrame(flow.reshape(len(dates), -1), dates, [f"member_{n}" for n in coming])
    recent = pd.Series(observed, history.dates, name="observed")
    answer = _answer(table, recent, len(coming), weather is None, limit, spoken)

    def page() -> Page:
        flows, seen = _in_unit(table, spoken), recent * spoken.factor
        return forecast_page(result.record.name, answer, flows, seen, spoken.name)

    shown = _in_unit(table.join(each) if members else table, unit)
    if saving and state_file:
        state_file.write({saving.name: journals.to_text(result, journal)})
    delivery.write(shown.drop(columns=["simulated", "ensemble"]), page)
    shown.attrs["answer"] = answer
    return shown


def _in_unit(table: pd.DataFrame, unit: FlowUnit) -> pd.DataFrame:
    return table * np.where(table.columns == "chance", 1, unit.factor)


def _members(result: Result, weather: Any, options: Mapping[str, Any]) -> dict[str, Record]:
    reading = {name: value for name, value in options.items() if name not in _OF_THE_PAST}
    named = {name: read_for(result, data, reading) for name, data in named_weather(weather).items()}
    first = next(iter(named.values()))
    for name, one in named.items():
        if not one.dates.equals(first.dates):
            raise InputError(
                f"Every member must cover {stamp(first.dates[0])} to {stamp(first.dates[-1])}, as "
                f"the first does. {name} covers {stamp(one.dates[0])} to {stamp(one.dates[-1])}."
            )
    return dict(zip(named, accepted(result, [*named.values()]), strict=True))


def _until(history: Record, start: pd.Timestamp) -> Record:
    """What was observed from the forecast's start on is left out."""
    row = (start - history.dates[0]) / history.step
    if not (row.is_integer() and 0 < row <= len(history)):
        raise InputError(
            f"The weather starts on {stamp(start)}, and does not join the past, which runs from "
            f"{stamp(history.dates[0])} to {stamp(history.dates[-1])}. Give the weather and the "
            "flows until the step before the forecast."
        )
    return history.part(0, int(row))


def _past_years(history: Record, days: int) -> dict[str, Record]:
    """Each earlier year's weather from the same day on, under the coming dates."""
    if not 1 <= days <= 730:
        raise InputError(f"--days lies between 1 and 730, unlike {days}.")
    start, steps = history.dates[-1] + history.step, max(round(days / history.step_days), 1)
    dates, years = pd.date_range(start, periods=steps, freq=history.step, name="date"), {}
    for back in range(start.year - history.dates[0].year, 0, -1):
        row = round((start - pd.DateOffset(years=back) - history.dates[0]) / history.step)
        if 0 <= row <= len(history) - steps:
            data = history.data.iloc[row : row + steps].set_axis(dates)
            years[str(start.year - back)] = replace(history, data=data)
    if len(years) < FEWEST_YEARS:
        raise InputError(
            f"An outlook needs {FEWEST_YEARS} earlier years of weather for this season, and the "
            f"past has {len(years)}. Give the coming weather with --weather."
        )
    return years


def _corrected(
    result: Result, history: Record, past: Flows, targets: Flows, count: int
) -> tuple[Array, Array, Distribution]:
    """The observations that were used, and each target's flow with its distribution."""
    given, band = observed_in(history), result.ensemble.band
    if band and np.isnan(given).all() and np.isnan(calibration_flows(result)).all():
        return given, targets.flow, Distribution.of_band(band, targets.flow)
    updater = Updater(result, "Correcting a forecast")
    observed = updater.screened(given, past, history.data["precipitation"].to_numpy())
    recent = history.dates > history.dates[-1] - pd.Timedelta(days=30)
    if len(absurd := history.dates[recent & np.isnan(observed) & ~np.isnan(given)]):
        warn(
            f"Observed flows that the weather cannot explain are left out: {len(absurd)}, "
            f"the last on {stamp(absurd[-1])}."
        )
    leads = 1 + np.arange(len(targets.flow)) // count
    issued = np.full(len(leads), len(history) - 1)
    return observed, *updater.forecast(past, observed, issued, leads, targets)


def _table(
    targets: Flows, flow: Array, spread: Distribution, limit: float | None, dates: pd.DatetimeIndex
) -> pd.DataFrame:
    """The members are equally likely, and each has the model's own errors around it."""

    def mean(values: Array) -> Array:
        return np.asarray(values.reshape(len(dates), -1).mean(axis=1))

    lower, upper = spread.band()
    if len(flow) > len(dates):
        pooled = spread.quantiles(_LEVELS).reshape(len(dates), -1)
        lower, upper = np.quantile(pooled, [0.05, 0.95], axis=1, method="hazen")
    columns = {"simulated": targets.simulated, "ensemble": targets.flow, "forecast": flow}
    table = pd.DataFrame({name: mean(values) for name, values in columns.items()}, dates)
    table["lower"], table["upper"] = np.minimum(lower, mean(flow)), np.maximum(upper, mean(flow))
    return table if limit is None else table.assign(chance=1 - mean(spread.chance_below(limit)))


def _answer(
    table: pd.DataFrame,
    observed: "pd.Series[float]",
    count: int,
    outlook: bool,
    limit: float | None,
    unit: FlowUnit,
) -> str:
    dates, peak = table.index, int(table["forecast"].argmax())
    flow, lower, upper = map(unit.say, table[["forecast", "lower", "upper"]].iloc[peak])
    words = [
        f"From {stamp(dates[0])} to {stamp(dates[-1])} the flow is expected to average "
        f"{unit.say(table['forecast'].mean())}. It is highest on {stamp(dates[peak])} with {flow}, "
        f"and with 90% probability between {lower} and {upper}."
    ]
    if limit is not None:
        worst = int(table["chance"].argmax())
        words.append(
            f"The chance of passing {unit.say(limit)} is greatest on {stamp(dates[worst])}, "
            f"with {table['chance'].iloc[worst]:.0%}."
        )
    latest = last_observed(observed.to_numpy())[-1]
    if latest >= 0 and dates[0] - observed.index[latest] <= pd.Timedelta(days=MEMORY):
        words.append(f"Flows observed until {stamp(observed.index[latest])} correct it.")
    else:
        words.append("No recent flow was observed, so nothing corrects it.")
    if count == 1:
        return " ".join([*words, "The band takes the weather as certain."])
    return " ".join(
        [*words, f"The weather is that of {count} {'past years' if outlook else 'members'}."]
    )
