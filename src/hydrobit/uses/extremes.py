"""`extremes`: floods and low flows by return period."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.records.options import Options
from hydrobit.results.new_weather import YEAR
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.keywords import File, check_keywords
from hydrobit.scores import frequency
from hydrobit.scores.restoration import Curve, restored_floods, restored_low_flows, weekly
from hydrobit.scores.years import first_month
from hydrobit.uses.delivery import Delivery
from hydrobit.uses.saved import calibration_flows, files_of, observed_in, opened, record_for
lazy from hydrobit.report.use_pages import Page, extremes_page

USUAL_PERIODS = (2, 5, 10, 20, 50, 100)
DRAWS = 300


@dataclass(frozen=True)
class _Kind:
    restored: Callable[[Array, Array, float], Curve]
    levels: Callable[..., Array]
    transfer: float
    """The standard error in log flow that resampling misses, as measured on unseen years."""


_KINDS = {
    "floods": _Kind(restored_floods, frequency.floods, 0.1),
    "low_flows": _Kind(restored_low_flows, frequency.low_flows, 0.15),
}


def extremes(
    result: Result | File,
    record: Data | None = None,
    *,
    return_periods: Sequence[float] | None = None,
    flow_unit: str | None = None,
    out: File | None = None,
    report: File | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """`floods` and `low_flows` by return period: `modelled`, `lower`, `upper` and `observed`.

    A flood is a year's highest mean over one step, not an instantaneous peak, and a low flow its
    lowest mean over seven days. The interval is of 90%. `observed` is NaN without enough years of
    discharge. `attrs["answer"]` says the figures in words.

    Parameters
    ----------
    result
        A result or its folder.
    record
        The weather, of which the first year warms up. By default the result's own.
    return_periods
        In years, up to ten times as many as the weather has. By default 2 to 100.
    flow_unit
        Such as m3/s. By default mm a day.
    out, report, force
        As for `forecast`.
    """
    check_keywords(options, Options)
    delivery = Delivery(out, report, force, files_of(result, record))
    result = opened(result)
    known = calibration_flows(result, "Restoring the variance of floods")
    fitted = result.simulation["ensemble"].to_numpy()
    record = record_for(result, record, options)
    unit, spoken = FlowUnit.of(record, flow_unit or "mm/d"), FlowUnit.spoken(record, flow_unit)
    flow = fitted if record.data is result.record.data else result.ensemble.mean(record)
    modelled, observed = (_annual(record, one, flow) for one in (flow, observed_in(record)))
    periods = _periods(return_periods, len(modelled["floods"]))

    tables, step = {}, record.step_days
    for name, kind in _KINDS.items():
        best = kind.levels(kind.restored(known, fitted, step)(modelled[name]), periods)
        lower, upper = _interval(kind, known, fitted, step, modelled[name], periods)
        enough = periods <= frequency.longest_return_period(len(observed[name]))
        seen = (
            np.where(enough, kind.levels(observed[name], periods), np.nan)
            if enough.any()
            else np.nan
        )
        columns = {"modelled": best, "lower": lower.clip(max=best), "upper": upper.clip(min=best)}
        tables[name] = pd.DataFrame(columns | {"observed": seen}, periods)
    table = pd.concat(tables, names=["kind", "return_period"])
    answer = _answer(tables, len(modelled["floods"]), spoken)

    def page() -> Page:
        shown = {name: one * spoken.factor for name, one in tables.items()}
        return extremes_page(result.record.name, answer, shown, spoken.name)

    delivery.write(found := table * unit.factor, page)
    found.attrs["answer"] = answer
    return found


def _annual(record: Record, flow: Array, simulated: Array) -> dict[str, Array]:
    """Each year's extremes after the first. A year of low flows starts in the wettest month."""
    warm, step = record.dates >= record.dates[0] + YEAR, record.step_days
    wettest = 1 + int(pd.Series(simulated).groupby(record.dates.month).mean().argmax())
    highs, lows = (pd.DataFrame(one, record.dates)[warm] for one in (flow, weekly(flow, step)))
    return {
        "floods": frequency.by_year(highs, "max", first_month(record), step)[:, 0],
        "low_flows": frequency.by_year(lows, "min", wettest, step)[:, 0],
    }


def _periods(asked: Sequence[float] | None, years: int) -> Array:
    longest = frequency.longest_return_period(years)
    usual = [period for period in USUAL_PERIODS if period <= max(longest, 2)]
    periods = np.unique(np.array(usual if asked is None else asked, float))
    if not len(periods) or not ((periods > 1) & np.isfinite(periods)).all():
        raise InputError("--return-periods are years above 1, such as 2,20,100.")
    if periods[-1] > longest:
        needed = max(np.ceil(periods[-1] / frequency.FURTHEST), frequency.FEWEST_YEARS)
        raise InputError(
            f"A return period of {periods[-1]:g} years needs {needed:g} whole water years of "
            f"weather after the first, which warms up, and the data have {years}. "
            f"Give longer weather{f', or --return-periods up to {longest}' * bool(longest)}."
        )
    return periods if (periods % 1).any() else periods.astype(int)


def _interval(
    kind: _Kind, known: Array, fitted: Array, step_days: float, annual: Array, periods: Array
) -> Array:
    """A bootstrap over the years of calibration, which fix the curve, and those of the weather."""
    rng, rows = np.random.default_rng(0), np.flatnonzero(~np.isnan(known))
    years = np.array_split(rows, max(round(len(rows) * step_days / 365.25), 2))
    samples = np.empty((DRAWS, len(annual)))
    for sample in samples:
        drawn = np.concatenate([years[n] for n in rng.integers(len(years), size=len(years))])
        curve = kind.restored(known[drawn], fitted[drawn], step_days)
        sample[:] = curve(rng.choice(annual, len(annual)))
    shapes, transfers = rng.normal(size=(2, DRAWS, 1))
    levels = kind.levels(samples, periods, shapes) * np.exp(kind.transfer * transfers)
    return np.quantile(levels, [0.05, 0.95], axis=0)


def _answer(tables: dict[str, pd.DataFrame], years: int, unit: FlowUnit) -> str:
    words = []
    for label, table in zip(("flood", "seven-day low flow"), tables.values(), strict=True):
        modelled, lower, upper, observed = table.iloc[-1]
        words.append(
            f"The {table.index[-1]:g}-year {label} is {unit.say(modelled)}, and with 90% "
            f"probability between {unit.say(lower)} and {unit.say(upper)}."
            + ("" if np.isnan(observed) else f" The observed flows give {unit.say(observed)}.")
        )
    return (
        f"{' '.join(words)} This rests on {years} whole years of weather. Floods are means over "
        "one time step, not instantaneous peaks, which are higher."
    )
