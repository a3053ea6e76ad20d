"""The short pages of a forecast, a hindcast, a scenario, the extremes and a filled record.

Flows come in the unit in which they are shown.
"""

from calendar import month_abbr
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.report import charts
from hydrobit.report.document import Section, Table, document
from hydrobit.report.figure import Figure
from hydrobit.report.hydrographs import hydrograph

MAX_ROWS = 60
_BAND = {"lower": "Lower (5%)", "upper": "Upper (95%)"}
_MONTHS = {name.lower(): name for name in month_abbr[1:]}
_MEASURES = {
    "mean": "Mean flow",
    "q95": "Low flow, Q95",
    "flood_2": "Two-year flood",
    "flood_20": "20-year flood",
    "snow": "Seasonal snow (mm)",
    "ice": "Ice at the end (mm)",
}


@dataclass(frozen=True)
class Page:
    kind: str
    title: str
    answer: str
    figures: Sequence[Figure]
    """The first one can stand alone."""
    tables: Sequence[Table]

    def html(self) -> str:
        sections = [Section("At a glance", self.figures), Section("In numbers", self.tables)]
        return document(self.title, sections, lead=self.answer, kind=self.kind)


def forecast_page(
    name: str, answer: str, table: pd.DataFrame, observed: "pd.Series[float]", unit: str
) -> Page:
    shown = pd.concat([observed.iloc[-max(len(table), 20) :].to_frame(charts.OBSERVED), table])
    lines = shown[[charts.OBSERVED, "forecast"]].rename(columns={"forecast": "Forecast"})
    figure = hydrograph(lines, unit=unit, band=(shown["lower"], shown["upper"]))
    rows = table.drop(columns=["simulated", "ensemble"]).iloc[:: len(table) // MAX_ROWS + 1]
    if "chance" in rows:
        rows["chance"] = rows["chance"].map("{:.0%}".format)
    rows = rows.rename(columns=_BAND | {"forecast": "Forecast", "chance": "Chance of passing"})
    return Page(
        "forecast",
        name,
        answer,
        [figure.captioned("The latest observed flows, and the forecast in its 90% band.")],
        [Table(rows.set_axis(rows.index.astype(str).rename("Date")), f"Flows are in {unit}.")],
    )


def hindcast_page(
    name: str, answer: str, table: pd.DataFrame, scores: pd.DataFrame, unit: str
) -> Page:
    scores = scores.assign(
        method=scores["method"].str.capitalize(), nse=scores["nse"].astype(float)
    )
    skill = (
        charts.lines(
            scores.pivot(index="lead", columns="method", values=column),
            x="Lead (steps)",
            y=title,
            points=True,
        ).captioned(caption)
        for column, title, caption in (
            ("nse", "NSE", "Higher is better. Persistence repeats the last observed flow."),
            ("crps", f"CRPS ({unit})", "Lower is better. The CRPS scores the whole distribution."),
        )
    )
    lead = scores["lead"].iloc[0]
    lines = table.iloc[:, :2].set_axis([charts.OBSERVED, f"Forecast at lead {lead}"], axis=1)
    last = table.index[table["observed"].notna()][-365:]
    flows = hydrograph(
        lines, unit=unit, band=(table.iloc[:, 2], table.iloc[:, 3]), window=(last[0], last[-1])
    ).captioned("The forecasts of the first lead, in their 90% band.")
    titles = ["Lead", "Method", "NSE", f"CRPS ({unit})", "Bits a step", "Share in the 90% band"]
    return Page("hindcast", name, answer, [*skill, flows], [Table(scores.set_axis(titles, axis=1))])


def fill_page(name: str, answer: str, flows: pd.DataFrame, gaps: Array, unit: str) -> Page:
    flow, dates = flows["discharge"], flows.index
    # A filled line starts and ends on the observations beside its gap.
    touching = np.convolve(gaps, [1, 1, 1], "same") > 0
    lines = pd.DataFrame({charts.OBSERVED: flow.mask(gaps), "Filled": flow.where(touching)})
    spans = np.flatnonzero(np.diff(np.r_[0, gaps, 0])).reshape(-1, 2)
    longest = sorted(spans.tolist(), key=lambda span: span[0] - span[1])[:MAX_ROWS]
    window = None
    if longest:
        first, last = longest[0]
        window = dates[max(first - 30, 0)], dates[min(last + 30, len(dates) - 1)]
    band = flows["lower"].where(touching), flows["upper"].where(touching)
    figure = hydrograph(lines, unit=unit, band=band, window=window)
    text = dates.astype(str)
    rows = [
        (text[a], text[b - 1], b - a, flow.iloc[a:b].mean(), flow.iloc[a:b].max())
        for a, b in longest
    ]
    table = pd.DataFrame(rows, columns=["From", "To", "Steps", "Mean", "Highest"])
    return Page(
        "filled record",
        name,
        answer,
        [figure.captioned("The view opens on the longest gap.")],
        [Table(table, f"The longest gaps. Flows are in {unit}.")],
    )


def extremes_page(name: str, answer: str, tables: Mapping[str, pd.DataFrame], unit: str) -> Page:
    figures, shown = [], []
    for title, table in zip(("Flood", "Seven-day low flow"), tables.values(), strict=True):
        table = table.rename(columns=_BAND | {"modelled": "Model", "observed": charts.OBSERVED})
        figure = charts.lines(
            table[["Model", charts.OBSERVED]].dropna(axis=1, how="all"),
            x="Return period (years)",
            y=f"{title} ({unit})",
            log="x",
            points=True,
            band=(table.iloc[:, 1], table.iloc[:, 2]),
        )
        figures.append(figure.captioned(f"{title}s, with the model's 90% interval."))
        caption = f"{title}s in {unit}. A dash marks too few observed years."
        shown.append(Table(table.rename_axis("Years"), caption, wide=False))
    return Page("floods and low flows", name, answer, figures, shown)


def scenario_page(
    name: str, answer: str, rows: pd.DataFrame, each: pd.DataFrame, unit: str
) -> Page:
    """`rows` are the measures over all scenarios, and `each` has every scenario's changes."""
    months = rows[rows.index.isin(_MONTHS)].rename(index=_MONTHS)
    regime = charts.lines(
        months[["baseline", "future"]].rename(columns=str.capitalize),
        x="Month",
        y=f"Mean flow ({unit})",
        points=True,
    )
    change = charts.lines(
        months[["change"]],
        x="Month",
        y="Change of the mean flow (%)",
        points=True,
        band=(months["least"], months["most"]),
    )
    figures = [
        regime.captioned("The seasonal regime."),
        change.captioned("The band runs from the least change of any structure to the most."),
    ]
    titles = ["Baseline", "Future", "Change (%)", "Least (%)", "Most (%)"]
    rows = rows.rename(index=_MEASURES | _MONTHS).set_axis(titles, axis=1).rename_axis("Measure")
    caption = f"Flows are in {unit}. Floods are means over one time step, not instantaneous peaks."
    tables = [Table(rows, caption)]
    if len(each) > 1:
        each = each.filter([*_MEASURES]).rename(columns=_MEASURES | {"snow": "Seasonal snow"})
        tables.append(Table(each.rename_axis("Scenario"), "Each scenario's change in per cent.", 1))
    return Page("climate scenario", name, answer, figures, tables)
