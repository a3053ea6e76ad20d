"""Figures 3 and 4 of the bit-by-bit paper (Azmi et al. 2021), for any set of models."""

from itertools import cycle, product

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

# Okabe and Ito's colours, without the yellow. Lines and markers differ in shape too.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
_MARKERS = "osD^vP<X>ph"
_PANELS = (
    ("io_bits", "I/O (bits a step)", "information_loss", "Information loss (bits a step)"),
    ("memory_bits", "Memory visits (bits a step)", "code_length", "Code length (bits a step)"),
)


def event(
    rain: "pd.Series[float]", observed: "pd.Series[float]", simulations: pd.DataFrame
) -> Figure:
    """Hourly rain in mm, over observed and simulated discharge in m³/s."""
    figure = Figure(figsize=(9, 6), layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(1, 3))
    above.fill_between(rain.index, rain, step="mid", color=_COLOURS[0], linewidth=0)
    above.set(ylabel="Rain (mm/h)", ylim=(0, None))
    lines = below.plot(observed, color="0.75", linewidth=5)
    styles = cycle(product(("-", "--", ":"), _COLOURS))
    for (_, flow), (dashes, colour) in zip(simulations.items(), styles, strict=False):
        lines += below.plot(flow, color=colour, linestyle=dashes, linewidth=1.4)
    below.set(xlabel="Time", ylabel="Discharge (m³/s)")
    below.margins(x=0)
    dates = ConciseDateFormatter(below.xaxis.get_major_locator())  # type: ignore[no-untyped-call]
    below.xaxis.set_major_formatter(dates)
    _legend(figure, lines, ["Observed", *simulations])
    return figure


def loss_against_cost(table: pd.DataFrame, entropy: float) -> Figure:
    """The paper's measures on the left, and the better ones on the right.

    `table` is that of `compare`. A panel whose meter did not run shows the other cost, or the size.
    """
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    costs = [(column, label) for column, label, *_ in _PANELS if table[column].notna().any()]
    costs = costs or [("size_bits", "Size (bits)")]
    marks = [
        Line2D([], [], color=colour, marker=marker, markersize=8, linestyle="", markeredgewidth=1.5)
        for _, colour, marker in zip(table.index, cycle(_COLOURS), cycle(_MARKERS))
    ]
    for mark, on_front in zip(marks, table["pareto"], strict=True):
        mark.set_markerfacecolor(mark.get_color() if on_front else "none")
    panels = figure.subplots(1, 2)
    for axes, (cost, cost_label), (*_, loss, loss_label) in zip(
        panels, (costs[0], costs[-1]), _PANELS, strict=True
    ):
        _scatter(axes, table[cost], table[loss], marks)
        bound = axes.axhline(entropy, color="0.4", linestyle="--", linewidth=1, zorder=1)
        axes.set(xlabel=cost_label, ylabel=loss_label)
    front = Line2D([], [], color="0.4", marker="o", linestyle="")
    labels = [*table["model"], "Filled: on the\nPareto front", "Entropy of the\nobservations"]
    _legend(figure, [*marks, front, bound], labels)
    return figure


def _scatter(
    axes: Axes, costs: "pd.Series[float]", losses: "pd.Series[float]", marks: list[Line2D]
) -> None:
    for cost, loss, mark in zip(costs, losses, marks, strict=True):
        (point,) = axes.plot(cost, loss)
        point.update_from(mark)
        point.set_transform(axes.transData)
    if costs.max() > 10 * costs.min() > 0:
        axes.set_xscale("log")
        if costs.max() < 300 * costs.min():
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(EngFormatter(sep=" "))
    axes.grid(color="0.92")


def _legend(figure: Figure, lines: list[Line2D], labels: list[str]) -> None:
    legend = figure.legend(lines, labels, loc="outside right upper", frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)  # A model's name is the user's text.
