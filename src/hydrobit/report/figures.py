"""Each figure of a result's report, as a function of the result.

    figures.hydrograph(result, "1986-01-01", "1986-12-31").save("hydrograph.pdf")

Where a figure takes a `period`, the default is validation, or calibration if there was none.
"""

from calendar import month_abbr
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError, unknown
from hydrobit.records.flow_units import depth_unit
from hydrobit.report import charts, hydrographs, hydrology
from hydrobit.report.figure import Figure
from hydrobit.report.structure import process_title
from hydrobit.report.view import ResultView
from hydrobit.scores.front import non_dominated
from hydrobit.scores.restoration import restored_floods

_SERIES = {"observed": charts.OBSERVED, "ensemble": "Ensemble", "simulated": "Model"}
_COSTS = {
    "size_bits": "Size of the model (bits)",
    "memory_bits": "Cost: memory visits (bits a step)",
    "operations": "Cost: operations a step",
}


def hydrograph(result: ResultView, start: Any = None, end: Any = None) -> Figure:
    """Rain, flows and band. The view is from `start` to `end`, by default the whole record."""
    simulation, dates = result.simulation, result.record.dates
    try:
        window = max(pd.Timestamp(start or dates[0]), dates[0]), pd.Timestamp(end or dates[-1])
    except (ValueError, TypeError) as error:
        raise InputError(f"Give start and end as dates such as 2001-12-31: {error}") from None
    if not window[0] < min(window[1], dates[-1]):
        raise InputError(f"Choose a start before the end, within {dates[0]} to {dates[-1]}.")
    shown = [name for name in _SERIES if name != "ensemble" or result.summary["ensemble"]]
    around = "ensemble" if result.summary["ensemble"] else "model"
    return hydrographs.hydrograph(
        simulation[shown].rename(columns=_SERIES),
        unit=depth_unit(result.record),
        rain=result.record.precipitation,
        band=(simulation["lower"], simulation["upper"]),
        periods=result.period,
        window=window if start or end else None,
        area=result.record.area,
    ).captioned(f"The band is fitted to the {around}'s errors in calibration.")


def flow_duration(result: ResultView, period: str | None = None) -> Figure:
    """Flow duration curves on a logarithmic axis."""
    period = _period(result, period)
    flows = result.simulation.loc[result.period == period, ["observed", "simulated"]]
    return charts.flow_duration(
        flows.rename(columns=_SERIES), unit=depth_unit(result.record)
    ).captioned(
        f"Flow duration in {period}. A curve ends where the flow stops.",
        name=f"flow duration {period}",
    )


def annual_maxima(result: ResultView) -> Figure:
    """Each water year's largest flow, with its variance restored, against the observed one."""
    years = hydrology.water_years(result)
    years["simulated_maximum"] = _restored_maxima(result, years)
    return _extremes(result, years, "maximum", "maximum").captioned(
        "Each water year's largest flow, with the variance that a best guess lacks restored. "
        "Below the line, the model's flood is too small.",
        name="annual maxima",
    )


def flood_frequency(result: ResultView) -> Figure:
    """The ranked annual maxima of all scored years, at Gringorten's return periods."""
    years = hydrology.water_years(result)
    ranked = {
        _SERIES[who]: np.sort(years[f"{who}_maximum"].to_numpy(float))[::-1]
        for who in ("observed", "simulated")
    } | {"Variance restored": np.sort(_restored_maxima(result, years))[::-1]}
    returns = (len(years) + 0.12) / (np.arange(1, len(years) + 1) - 0.44)
    return charts.lines(
        pd.DataFrame(ranked, returns),
        x="Return period (years)",
        y=f"Annual maximum ({depth_unit(result.record)})",
        log="x",
        points=True,
    ).captioned(
        "The floods of both periods in rank order, at Gringorten's plotting positions. A best "
        "guess is too smooth, so design floods need its variance restored. "
        "All are means over one step, not instantaneous peaks.",
        name="flood frequency",
    )


def annual_minima(result: ResultView) -> Figure:
    """Each water year's lowest mean of seven days, simulated against observed."""
    return _extremes(result, hydrology.water_years(result), "minimum", "7-day minimum").captioned(
        "Each water year's driest week. Above the line, the model keeps too much flow.",
        name="annual minima",
    )


def peak_timing(result: ResultView) -> Figure:
    """How late the model's peak comes in each water year's largest observed flood."""
    unit, scale = ("days", 1) if result.record.step_days >= 1 else ("hours", 24)
    years = hydrology.water_years(result)
    return _by_year(
        years,
        years["observed_maximum"],
        years["peak_delay"] * scale,
        x=f"Observed maximum ({depth_unit(result.record)})",
        y=f"Delay of the simulated peak ({unit})",
        level=("", 0),
    ).captioned(
        f"The model's highest flow within {hydrology.PEAK_REACH} days of each year's observed "
        "flood. Above the line, it comes late.",
        name="peak timing",
    )


def skill_by_year(result: ResultView, score: str = "nse") -> Figure:
    """`nse`, `kge` or `bias` in each water year."""
    years = hydrology.water_years(result)
    skill, title, note = _skill(years, score)
    return _by_year(years, years.index, skill, x="Water year", y=title).captioned(
        f"Skill in each water year.{note}", name="skill by year"
    )


def skill_by_wetness(result: ResultView, score: str = "nse") -> Figure:
    """`nse`, `kge` or `bias` in each water year, against its precipitation."""
    years = hydrology.water_years(result)
    skill, title, note = _skill(years, score)
    return _by_year(years, years["rain"], skill, x="Precipitation (mm/year)", y=title).captioned(
        f"Skill from dry years to wet ones.{note}", name="skill by wetness"
    )


def regime(result: ResultView, period: str | None = None) -> Figure:
    """Mean precipitation and flows by month."""
    period = _period(result, period)
    means = hydrology.regime(result, period).rename(
        index=lambda month: month_abbr[month], columns=_SERIES | {"rain": "Precipitation"}
    )
    return charts.lines(means, x="Month", y="Mean (mm/d)", points=True).captioned(
        f"The seasonal regime in {period}.", name="regime"
    )


def water_balance(result: ResultView) -> Figure:
    """Where the model's water comes from and where it goes."""
    totals = pd.Series(result.summary["water_balance"], dtype=float)
    closure = f"{abs(totals.pop('residual')):.1g}".replace("-", "−")
    totals = totals.rename({"storage": "into storage" if totals["storage"] < 0 else "from storage"})
    totals = totals.rename(lambda name: name.replace("_", " "))
    totals = pd.concat([totals[totals > 0], totals[totals <= 0].sort_values()])
    return charts.bars(
        hydrology.per_year(result, totals.abs()),
        x="Water (mm/year)",
        groups=np.where(totals > 0, "In", "Out"),
        digits=",.0f",
    ).captioned(
        f"The model's water balance over the whole record. Its residual is {closure} mm.",
        name="water balance",
    )


def front(result: ResultView, cost: str = "size_bits", period: str = "calibration") -> Figure:
    """Every structure's NSE against its `size_bits`, `memory_bits` or `operations`."""
    if cost not in _COSTS:
        raise unknown("cost", cost, _COSTS)
    period = _period(result, period)
    figure, note = _candidates(result, cost, _COSTS[cost], period)
    return figure.captioned(
        f"The line is the front: the best NSE for what a model takes.{note}", name=f"front {cost}"
    )


def transfer(result: ResultView) -> Figure:
    """Every structure's NSE in validation against that in calibration."""
    period = _period(result, "validation")
    figure, note = _candidates(result, "calibration_nse", "NSE in calibration", period)
    return figure.captioned(
        f"Below the line, a structure loses skill on unseen years.{note}", name="transfer"
    )


def evidence(result: ResultView) -> Figure:
    """The bits by which the description of the discharge grows without each process."""
    rows = pd.DataFrame(result.summary["evidence"], columns=["process", "bits", "supported"])
    return charts.bars(
        rows.set_index("process")["bits"].astype(float).rename(process_title),
        x="Evidence (bits)",
        groups=np.where(rows["supported"], "Supported", "Not supported"),
        digits=",.1f",
    ).captioned(
        "Above 0 bits, a process explains more than its parameters cost.",
        wide=True,
        name="evidence",
    )


def progress(result: ResultView) -> Figure:
    """The leading model's loss as the search went on."""
    history = pd.DataFrame(result.summary["history"], columns=["evaluations", "loss"])
    return charts.lines(
        history.set_index("evaluations"),
        x="Simulations run",
        y="Loss in calibration (lower is better)",
        points=len(history) < 60,
    ).captioned(
        "The leader's loss. It can rise where a simpler model takes the lead, or where the "
        "objective changes. In the open search it includes weights and a prior on the parameters.",
        name="progress",
    )


def _period(result: ResultView, period: str | None) -> str:
    if period is not None and period not in result.scores:
        raise unknown("scored period", period, result.scores)
    return period or hydrology.telling_period(result)


def _by_year(years: pd.DataFrame, xs: Any, ys: Any, **options: Any) -> Figure:
    groups = [period.capitalize() for period in years["period"]]
    return charts.scatter(xs, ys, groups=groups, names=map(str, years.index), **options)


def _restored_maxima(result: ResultView, years: pd.DataFrame) -> Array:
    """The ensemble's floods in these years, on the curve that calibration gives."""
    steps, flow = hydrology.scored(result), result.simulation["ensemble"]
    if years.empty:
        return np.empty(0)
    known = steps["observed"].where(steps["period"] == "calibration").to_numpy()
    maxima = flow.where(steps["observed"].notna()).groupby(steps["year"]).max()[years.index]
    return restored_floods(known, flow.to_numpy(), result.record.step_days)(maxima.to_numpy())


def _extremes(result: ResultView, years: pd.DataFrame, end: str, title: str) -> Figure:
    unit = depth_unit(result.record)
    return _by_year(
        years,
        years[f"observed_{end}"],
        years[f"simulated_{end}"],
        x=f"Observed {title} ({unit})",
        y=f"Simulated {title} ({unit})",
        diagonal=True,
    )


def _skill(years: pd.DataFrame, score: str) -> tuple["pd.Series[float]", str, str]:
    """A dry year's efficiency can be in the minus thousands, which would flatten the rest."""
    if score not in hydrology.BRIEF:
        raise unknown("yearly score", score, hydrology.BRIEF)
    skill = years[score].astype(float)
    if score == "bias" or not (skill < -1).any():
        return skill, hydrology.BRIEF[score], ""
    return skill.clip(lower=-1), hydrology.BRIEF[score], " Values below −1 are drawn at −1."


def _candidates(result: ResultView, across: str, title: str, period: str) -> tuple[Figure, str]:
    table = result.candidates
    groups = np.where(table["name"].notna(), "Named model", "Other")
    groups[0] = "Chosen"
    skills = table[[f"{period}_nse", *([across] if across.endswith("nse") else [])]].min(axis=1)
    least = min(0, skills.iloc[0] - 0.5)
    kept = ~(skills < least).to_numpy()
    table, paired = table[kept], across.endswith("nse")
    losses = np.column_stack([table[across], -table[f"{period}_nse"].fillna(-np.inf)])
    figure = charts.scatter(
        table[across],
        table[f"{period}_nse"],
        x=title,
        y=f"NSE in {period}",
        groups=groups[kept],
        names=table["name"].astype(object).fillna(table["structure"]),
        diagonal=paired,
        front=None if paired else non_dominated(losses),
    )
    return figure, "" if kept.all() else f" Left out: {(~kept).sum()} with NSE below {least:.2g}."
