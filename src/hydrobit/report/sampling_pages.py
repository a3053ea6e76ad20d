"""The pages of a posterior and of a sensitivity analysis."""

from calendar import month_abbr
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.models.model import Model
from hydrobit.records import Record
from hydrobit.records.flow_units import depth_unit
from hydrobit.report import charts
from hydrobit.report.document import Block, Code, Section, Table, document
from hydrobit.report.figure import BLUE, GREY, Figure
from hydrobit.report.hydrographs import hydrograph

MAX_PAIRED = 6


def posterior_page(
    record: Record,
    model: Model,
    draws: pd.DataFrame,
    parameters: pd.DataFrame,
    band: pd.DataFrame,
    summary: Mapping[str, Any],
) -> str:
    period, scores = list(summary["scores"].items())[-1]
    whole, own = scores["whole"], scores["parameters"]
    state = "agree" if summary["converged"] else "do not agree, so do not rely on these figures"
    lead = (
        f"The chains {state}: the largest R-hat is {parameters['rhat'].max():.3f}. In {period}, "
        f"the 90% band holds {whole['coverage']:.0%} of the flows. The parameters make "
        f"{own['width'] / whole['width']:.0%} of its width, and errors of the model and the data "
        "the rest."
    )
    titles = ["Unit", "5%", "Median", "95%", "R-hat", "Effective draws"]
    table = parameters.astype({"effective_draws": int}).set_axis(titles, axis=1)
    lines = band[["observed", "parameters_lower", "parameters_upper"]]
    names = [charts.OBSERVED, "Parameters alone, 5%", "Parameters alone, 95%"]
    flows = hydrograph(
        lines.set_axis(names, axis=1),
        unit=depth_unit(record),
        area=record.area,
        band=(band["lower"], band["upper"]),
        window=(band.index[-min(len(band), 730)], band.index[-1]),
    )
    caption = "R-hat is 1 where all chains agree, and should be under 1.05."
    sections = [
        Section(
            "Parameters", [Code(model.structure), Table(table.rename_axis("Parameter"), caption)]
        ),
        Section("Pairs", [pair_plot(draws)]),
        Section("The band", [flows]),
    ]
    return document(record.name, sections, lead=lead, kind="posterior")


def pair_plot(draws: pd.DataFrame) -> Figure:
    """Histograms on the diagonal and the draws below it, for the most entangled parameters."""
    ties = draws.corr("spearman").abs().fillna(0) - np.eye(draws.shape[1])
    names = [name for name in draws.columns if name in ties.max().nlargest(MAX_PAIRED).index]
    low, high = draws[names].quantile([0.002, 0.998]).to_numpy()
    places = ((draws[names] - low) / np.maximum(high - low, 1e-300)).clip(0, 1).to_numpy()
    places = 0.06 + 0.88 * places
    few, count = places[:: len(places) // 300 + 1], len(names)
    across, down = np.triu_indices(count, 1)
    dots = charts.rows(x=(few[:, across] + across).ravel(), y=(1 - few[:, down] + down).ravel())
    edges = np.linspace(0.06, 0.94, 21)
    heights = np.array([np.histogram(own, edges)[0] for own in places.T], float)
    corner = np.arange(count)[:, None]
    bars = charts.rows(
        x=(corner + edges[:-1]).ravel(),
        x2=(corner + edges[1:]).ravel(),
        y=(corner + 0.94 - 0.88 * heights / heights.max(axis=1, keepdims=True)).ravel(),
        y2=np.repeat(corner + 0.94, heights.shape[1]),
    )
    labels = [[name, f"{a:.3g} to {b:.3g}"] for name, a, b in zip(names, low, high, strict=True)]
    ticks: dict[str, Any] = {
        "title": None,
        "grid": False,
        "ticks": False,
        "values": list(corner[:, 0] + 0.5),
    }
    ticks["labelExpr"] = "paired[floor(datum.value)]"
    encoding = {
        side: {"field": side, "type": "quantitative", "axis": ticks}
        | {"scale": {"domain": [0, count], "reverse": side == "y", "nice": False}}
        for side in "xy"
    }
    ends = {"x2": {"field": "x2"}, "y2": {"field": "y2"}}
    layers = [
        {"data": dots, "mark": {"type": "circle", "size": 8, "color": BLUE, "opacity": 0.5}},
        {"data": bars, "mark": {"type": "rect", "color": GREY}, "encoding": ends},
    ]
    spec = {"layer": layers, "encoding": encoding, "height": 110 * max(count, 2)}
    spec["params"] = [{"name": "paired", "value": labels}]
    caption = "A slanted cloud shows two parameters that can make up for each other."
    return Figure(spec, caption, wide=True)


def sensitivity_page(
    record: Record,
    model: Model,
    parameters: pd.DataFrame,
    processes: pd.DataFrame,
    seasons: pd.DataFrame,
    runs: int,
) -> str:
    sections, words = [], []
    for output in parameters.index.unique("output"):
        own, parts = (
            pd.DataFrame(table.loc[output]).sort_values("total", ascending=False)
            for table in (parameters, processes)
        )
        words.append(
            f"For {output}, {own.index[0]} matters most: it has a part in "
            f"{own['total'].iloc[0]:.0%} of the variance."
        )
        titles = ["Alone", "Alone, 5%", "Alone, 95%", "In all", "In all, 5%", "In all, 95%"]
        blocks: list[Block] = [
            charts.bars(table["total"].head(15), x="Total Sobol index", digits=".2f").captioned(
                text
            )
            for table, text in ((own, "By parameter."), (parts, "By process."))
        ]
        numbers = Table(own.set_axis(titles, axis=1).rename_axis("Parameter"), digits=3)
        sections.append(
            Section(output, [*blocks, Section("With intervals", [numbers], folded=True)])
        )
    yearly = seasons["total"].unstack().rename(index=lambda month: month_abbr[month])
    leading = yearly[yearly.max().nlargest(6).index]
    plot = charts.lines(leading, x="Month", y="Total Sobol index", points=True)
    caption = "Which parameters decide each month's mean flow."
    method = (
        f"These indices come from {runs:,} runs, with each parameter anywhere in its range. "
        "Other ranges would give other indices."
    )
    sections += [
        Section("Through the year", [plot.captioned(caption, wide=True)]),
        Section("Method", [Code(model.structure), method]),
    ]
    return document(record.name, sections, lead=" ".join(words), kind="sensitivity")
