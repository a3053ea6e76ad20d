"""What kind of river it is, and what the model does with its water, in a hydrologist's words."""

from calendar import month_name

import numpy as np
import pandas as pd

from hydrobit.records.record import climate
from hydrobit.report import hydrology
from hydrobit.report.document import counted, listed
from hydrobit.report.paths import FlowPath, paths
from hydrobit.report.view import ResultView

_CLIMATES = {0.5: "a wet", 1: "a humid", 2: "a dry", np.inf: "an arid"}
"""Up to each aridity."""
_SPEEDS = {2: "quick flow", 15: "delayed flow", np.inf: "slow flow"}
"""Up to each response time in days."""
_SPANS = {"year": 365.25, "month": 30.4, "day": 1, "hour": 1 / 24, "minute": 1 / 1440}
_TERMS = {
    "correction": ("adds {} to the measured precipitation", "takes {} off the precipitation"),
    "ice": ("melts {} of glacier ice", "turns {} into glacier ice"),
    "imbalance": ("makes {} by arithmetic", "destroys {} by arithmetic"),
    "storage": ("draws {} from its stores", "adds {} to its stores"),
}
"""A gain and a loss in the balance, by the last word of its name."""


def river(result: ResultView, series: str = "observed") -> str:
    """From the observed flow, or from another series where there is none."""
    record, known = result.record, climate(result.record)
    flow = result.simulation[series]
    flow = flow if series == "observed" else flow.where(hydrology.settled(result))
    snow = known.get("snow_fraction", 0)
    fed = "snow" if snow > 0.4 else "rain and snow" if snow > 0.1 else "rain"
    fed = fed if "snow_fraction" in known else "rain or snow"
    if record.attributes.get("glacier", 0) >= 0.05:
        fed = "snow and ice"
    air = next((n for limit, n in _CLIMATES.items() if known.get("aridity", np.nan) < limit), "")
    where = f", in {air} climate" if air else ""
    runoff, rain = (
        each[flow.notna()].mean() * hydrology.YEAR / record.step_days
        for each in (flow, record.data["precipitation"])
    )
    gives = "carries" if series == "observed" else "is estimated to carry"
    months = flow.groupby(record.dates.month).mean().dropna()
    season = f", most in {month_name[1 + int(months.argmax())]}" if len(months) == 12 else ""
    text = (
        f"The river is fed by {fed}{where}. It {gives} {runoff:,.0f} mm a year from "
        f"{rain:,.0f} mm of precipitation{season}."
    )
    if (dry := hydrology.nearly_dry(flow.dropna(), flow.mean()).mean()) >= 0.05:
        return f"{text} It is dry or nearly so {dry:.0%} of the time."
    base = hydrology.baseflow_index(flow.resample("D").mean().to_numpy())
    return text if np.isnan(base) else f"{text} Base flow makes {base:.0%} of it."


def water(result: ResultView) -> str:
    """What is added and lost, and then the paths to the river."""
    details = hydrology.details(result)[hydrology.settled(result)]
    step, upstream = result.record.step_days, result.record.inflow_areas
    ways = [way for way in paths(result.model, details, step) if way.share >= 0.005]
    opening, whose = _balance(result, details), "flow"
    if upstream and result.record.area:
        opening, whose = (
            (
                f"It routes the flow of {counted(len(upstream), 'gauge')} upstream, from "
                f"{sum(upstream) / result.record.area:.0%} of the area, and adds the local runoff."
            ),
            "local runoff",
        )
    if not ways:
        return f"{opening} The diagram shows its paths."
    if len(ways) == 1:
        return f"{opening} On average, the {whose} {_course(ways[0], step)}."
    shares = [f"{way.share:.0%} is {_speed(way)} that {_course(way, step)}" for way in ways]
    text = f"{opening} Of the {whose}, {'; '.join(shares)}."
    base = max(ways, key=lambda way: way.dry_share)
    if base.dry_share < 0.5 or not base.parts:
        return text
    return f"{text} In dry weather, {base.dry_share:.0%} comes through {listed(base.parts)}."


def _balance(result: ResultView, details: pd.DataFrame) -> str:
    totals = hydrology.per_year(result, pd.Series(result.summary["water_balance"]))
    evaporation = totals.filter(like="evaporation")
    rest = totals.drop([*evaporation.index, "precipitation", "discharge", "residual"])
    clauses = [f"evaporates {abs(evaporation.sum()):,.0f} mm"]
    for name, total in rest[rest.abs() > 0.05 * totals["precipitation"]].items():
        gain, loss = _TERMS.get(name.rpartition("_")[2], ("gains {} by {}", "loses {} by {}"))
        clauses.append((gain if total > 0 else loss).format(f"{abs(total):,.0f} mm", name))
    if "swe" in details:
        years = hydrology.scored(result)["year"][details.index]
        if (pack := details["swe"].groupby(years).max().median()) >= 20:
            clauses.append(f"builds a snowpack of {pack:,.0f} mm")
    return f"In a year it {listed(clauses)}."


def _speed(way: FlowPath) -> str:
    return next(name for limit, name in _SPEEDS.items() if way.days < limit)


def _course(way: FlowPath, step_days: float) -> str:
    through = f" through {listed(way.parts)}" * bool(way.parts)
    if way.days < step_days / 2:
        return f"arrives within {'the day' if step_days == 1 else 'one step'}{through}"
    unit = next((unit for unit, days in _SPANS.items() if way.days >= 1.5 * days), "minute")
    return f"takes about {counted(round(way.days / _SPANS[unit]), unit)}{through}"
