"""A result's floods, droughts, years and seasons, as tables.

Only steps that were scored and observed count, in the simulation as in the observations.
"""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.engine.simulation import parameter_sets, run
from hydrobit.records.flow_units import depth_unit
from hydrobit.report.view import ResultView
from hydrobit.scores import SCORES, Observed, Pair
from hydrobit.scores import years as calendar

YEAR = 365.25
PEAK_REACH = 3
"""Days before and after an observed flood in which the simulated peak is looked for."""
BRIEF = {"nse": "NSE", "kge": "KGE", "bias": "Bias (%)"}


def telling_period(result: ResultView) -> str:
    """The period that says most about a model's skill."""
    return "validation" if "validation" in result.scores else "calibration"


@lru_cache(maxsize=1)
def scored(result: ResultView) -> pd.DataFrame:
    """Every step's flows, rain, period and water year. Flows that do not count are gaps."""
    flows = result.simulation[["observed", "simulated"]]
    counts = result.period.isin(list(result.scores)) & flows["observed"].notna()
    return flows.where(counts, axis=0).assign(
        rain=result.record.data["precipitation"],
        period=result.period.where(counts),
        year=calendar.water_years(result.record),
    )


@lru_cache(maxsize=1)
def details(result: ResultView) -> pd.DataFrame:
    """Every flux and storage of the model."""
    return run(result.model, result.record, parameter_sets(result.model)).details


def settled(result: ResultView) -> "pd.Series[bool]":
    """The steps after the warm-up, which may also open the record without being named so."""
    late = np.arange(len(result.record)) * result.record.step_days >= YEAR
    rows = (result.period != "warm-up") & (late | result.period.isin(list(result.scores)))
    return rows if rows.any() else ~rows


def nearly_dry(flows: Any, mean: float) -> Any:
    """Where a flow is under a hundredth of the river's mean."""
    return flows < 0.01 * mean


def floods(result: ResultView, period: str | None = None) -> pd.DataFrame:
    """Observed peaks that are the highest for a week on each side, the largest first.

    Beside each is the model's highest flow within PEAK_REACH days.
    """
    steps, step = scored(result), result.record.step_days

    def highest(flow: "pd.Series[float]", days: int) -> "pd.Series[float]":
        return flow.rolling(2 * round(days / step) + 1, 1, center=True).max()

    observed = steps["observed"]
    peaks = (observed == highest(observed, 7)) & (observed > 0) & (observed != observed.shift())
    peaks &= observed.shift(1).notna() | observed.shift(-1).notna()  # A lone gauging is no peak.
    table = steps[["observed", "period"]].assign(
        simulated=highest(result.simulation["simulated"], PEAK_REACH)
    )
    chosen: pd.DataFrame = table[
        peaks & steps["period"].isin([period] if period else result.scores)
    ]
    return chosen.sort_values("observed", ascending=False, kind="stable")


def droughts(result: ResultView) -> pd.DataFrame:
    """Spells in which the observed weekly mean is at most Q80, the longest first."""
    steps, step = scored(result), result.record.step_days
    weekly = steps["observed"].rolling(max(round(7 / step), 1), 1, center=True).mean()
    # A rolling mean of zeros keeps the rounding errors of earlier flows.
    low = (weekly <= steps["observed"].quantile(0.2) + 1e-12) & steps["observed"].notna()
    table = (
        steps.assign(date=steps.index)[low]
        .groupby((~low).cumsum())
        .agg(
            start=("date", "first"),
            end=("date", "last"),
            days=("date", "size"),
            observed=("observed", "mean"),
            simulated=("simulated", "mean"),
        )
    )
    spells: pd.DataFrame = table.assign(days=table["days"] * step)
    return spells.sort_values("days", ascending=False, kind="stable")


def water_years(result: ResultView) -> pd.DataFrame:
    """For each water year, named by its end: skill, rain, floods and low flows.

    Rain is in mm a year and flows in mm a step. `peak_delay` is in days, and positive where
    the model is late. A year's `period` is the one that holds most of its steps.
    """
    return _water_years(result).copy()


@lru_cache(maxsize=1)
def _water_years(result: ResultView) -> pd.DataFrame:
    steps, step = scored(result), result.record.step_days
    flows = steps[["observed", "simulated"]]
    weekly = flows.rolling(max(round(7 / step), 1), center=True).mean().to_numpy()
    observed, simulated = flows.to_numpy().T
    unbroken, reach = result.simulation["simulated"].to_numpy(), round(PEAK_REACH / step)
    years, rain, periods = (steps[name].to_numpy() for name in ("year", "rain", "period"))
    found = {}
    for year in np.unique(years):
        rows = np.flatnonzero((years == year) & ~np.isnan(observed))
        if len(rows) * step < calendar.WHOLE_YEAR * YEAR:
            continue
        peak = rows[observed[rows].argmax()]
        first = max(peak - reach, 0)
        around = unbroken[first : peak + reach + 1]
        flooded = observed[peak] > 0 and np.ptp(around) > 0
        lowest = np.fmin.reduce(weekly[rows])
        found[int(year)] = {
            "period": max(result.scores, key=lambda name: (periods[rows] == name).sum()),
            "rain": rain[years == year].mean() * YEAR / step,
            **_skill(observed[rows], simulated[rows], step),
            "observed_maximum": observed[peak],
            "simulated_maximum": simulated[rows].max(),
            "peak_delay": (first + around.argmax() - peak) * step if flooded else np.nan,
            "observed_minimum": lowest[0],
            "simulated_minimum": lowest[1],
        }
    extremes = [f"{who}_{end}" for end in ("maximum", "minimum") for who in flows]
    columns = ["period", "rain", *BRIEF, *extremes, "peak_delay"]
    return pd.DataFrame(list(found.values()), pd.Index(list(found), name="year"), columns)


def wet_and_dry(result: ResultView) -> pd.DataFrame:
    """Skill over the wetter and the drier half of each period's water years."""
    steps, rows = scored(result), []
    for period, years in water_years(result).groupby("period"):
        wet = years["rain"] > years["rain"].median()
        for kind, half in (("wet", years[wet]), ("dry", years[~wet])) if wet.any() else ():
            chosen = steps[steps["year"].isin(half.index) & (steps["period"] == period)]
            flows = chosen[["observed", "simulated"]].to_numpy().T
            skill = _skill(flows[0], flows[1], result.record.step_days)
            rows.append(
                {"Years": f"{period}, {kind}", "Count": len(half)}
                | {"Rain (mm/year)": round(half["rain"].mean())}
                | {BRIEF[name]: value for name, value in skill.items()}
            )
    return pd.DataFrame(rows)


def signatures(result: ResultView, period: str) -> pd.DataFrame:
    """The usual signatures in a period, observed and simulated."""
    steps, years, unit = scored(result), water_years(result), depth_unit(result.record)
    inside, years = steps["period"] == period, years[years["period"] == period]
    rain, trickle, columns = steps["rain"][inside].sum(), 1e-3 * result.record.step_days, {}
    for who in ("observed", "simulated"):
        flow = steps[who].where(inside)
        columns[who.capitalize()] = {
            f"Mean flow ({unit})": flow.mean(),
            "Runoff ratio": flow.sum() / rain if rain else np.nan,
            f"Mean annual maximum ({unit})": years[f"{who}_maximum"].mean(),
            f"High flow, Q5 ({unit})": flow.quantile(0.95),
            f"Low flow, Q95 ({unit})": flow.quantile(0.05),
            f"Mean annual 7-day minimum ({unit})": years[f"{who}_minimum"].mean(),
            "Time below 0.001 mm/d (%)": 100 * (flow[inside] < trickle).mean(),
            "Baseflow index": baseflow_index(flow.resample("D").mean().to_numpy()),
        }
    return pd.DataFrame(columns).rename_axis(period.capitalize())


def baseflow_index(daily: Array) -> float:
    """Baseflow over flow, by the smoothed minima of the Institute of Hydrology (1980).

    The minimum of five days is a turning point if 0.9 of it is no more than its two neighbours.
    Baseflow runs straight between turning points, never above the flow, and not across a gap.
    """
    blocks = daily[: len(daily) // 5 * 5].reshape(-1, 5)
    minima, days = blocks.min(axis=1), 5 * np.arange(len(blocks)) + blocks.argmin(axis=1)
    turning = days[1:-1][0.9 * minima[1:-1] <= np.minimum(minima[:-2], minima[2:])]
    if len(turning) < 2:
        return np.nan
    span = np.arange(turning[0], turning[-1])
    broken = np.diff(np.isnan(daily).cumsum()[turning]) > 0
    span = span[~np.repeat(broken, np.diff(turning))]
    baseflow = np.minimum(np.interp(span, turning, daily[turning]), daily[span])
    return float(baseflow.sum() / total) if (total := daily[span].sum()) else np.nan


def regime(result: ResultView, period: str) -> pd.DataFrame:
    """Each month's mean rain and flows in mm a day, in the order of the water year."""
    steps = scored(result)
    steps = steps.loc[steps["period"] == period, ["observed", "simulated", "rain"]]
    means = steps.groupby(pd.DatetimeIndex(steps.index).month).mean() / result.record.step_days
    return means.reindex(np.roll(np.arange(1, 13), 1 - calendar.first_month(result.record)))


def per_year(result: ResultView, total: Any) -> Any:
    """A sum over the whole record as a yearly mean."""
    return total * YEAR / (len(result.record) * result.record.step_days)


def _skill(observed: Array, simulated: Array, step_days: float) -> dict[str, float]:
    pair = Pair(Observed(observed, step_days), simulated[:, None])
    return {name: float(SCORES[name](pair)[0]) for name in BRIEF}
