"""A fitted model on the page: diagram, parts, parameters and equations."""

from pathlib import Path
from typing import Any

import pandas as pd
from markupsafe import Markup
lazy from latex2mathml.converter import convert

from hydrobit.models.diagram import diagram
from hydrobit.models.element import Parameter, Role
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import Equations
from hydrobit.models.model import Model
from hydrobit.models.tree import Part
from hydrobit.report.document import Code, Diagram, Items, Section, Table, cell
from hydrobit.report.figure import BLUE, GREY, INK
from hydrobit.report.hydrology import details, per_year
from hydrobit.report.view import ResultView
from hydrobit.runtime.disk_cache import disk_cache
lazy from hydrobit.export.latex import equation_lines


def overview(result: ResultView) -> Section:
    model = result.model
    sums = details(result).sum().rename({"simulated": "discharge"})
    sums["precipitation"] = result.record.data["precipitation"].sum()
    totals = {name: f"{cell(round(mm))} mm" for name, mm in per_year(result, sums).items()}
    parts = [Markup("<b>{}</b> {}").format(label, _purpose(i)) for i, label, _ in model.parts()]
    picture = Diagram(
        Markup(diagram(model, totals)),
        "Square boxes store water. Amounts are yearly means over the whole record. At a double "
        "arrow, water enters if the amount is positive.",
    )
    return Section("Structure", [Code(model.structure), picture, Items(parts, wide=False)])


def process_title(process: str) -> str:
    """An element that only corrects the weather must not read as the weather itself."""
    element = BUILT_IN.get(process)
    corrects = element and element.role in (Role.PRECIPITATION, Role.DEMAND)
    return f"{process} correction" if corrects else process


def process_meaning(process: str) -> str:
    """The summary of a built-in element or option, such as `snow` or `snow(rain)`."""
    name, _, option = process.removesuffix(")").partition("(")
    if (element := BUILT_IN.get(name)) is None:
        return ""
    return element.options.get(option, element).summary


def _purpose(item: Part) -> Markup:
    variant = Markup("<br><small>Variant <i>{}</i>: {}.</small>")
    options = (variant.format(name, item.element.options[name].summary) for name in item.options)
    return f"{item.element.summary}." + Markup().join(options)


def parameters(result: ResultView) -> Section:
    definitions, rows = result.model.definitions, []
    owners = {name: label for _, label, names in result.model.parts() for name in names.values()}
    for name, about in result.summary["model"]["parameter_details"].items():
        value, interval = result.parameters[name], about["interval"]
        ends = about["low"], about["high"]
        logarithmic = definitions[name].log and ends[0] > 0
        rows.append(
            {
                "Parameter": name,
                "Part": Markup("{}: <small>{}</small>").format(owners[name], about["meaning"]),
                "Value": value,
                "Unit": about["unit"],
                "90% interval": " to ".join(map(cell, interval)) if interval else "fixed",
                "Range": " to ".join(f"{end:,.5g}".replace("-", "−") for end in ends),
                "Place in range": _gauge(value, interval, ends, logarithmic) if interval else "",
            }
        )
    caption = (
        "The intervals show how much each value would change with other years like these, and "
        "how much it differs in the ensemble's other structures. "
        "Ranges that the search samples logarithmically are drawn so."
    )
    return Section(
        "Parameters",
        [Table(pd.DataFrame(rows, dtype=object), caption) if rows else "There are none."],
    )


def _gauge(value: float, interval: list[float], ends: tuple[Any, Any], logarithmic: bool) -> Markup:
    scale = Parameter("", "", *ends, value, logarithmic)
    at, low, high = (5 + 100 * min(max(scale.scaled(v), 0), 1) for v in (value, *interval))
    return Markup(
        '<svg width="110" height="12" aria-hidden="true" stroke-linecap="round">'
        f'<path d="M5 6H105" stroke="{GREY}"/>'
        f'<path d="M{low:.1f} 6H{high:.1f}" stroke="{BLUE}" stroke-width="7" opacity="0.45"/>'
        f'<circle cx="{at:.1f}" cy="6" r="3" fill="{INK}"/></svg>'
    )


def equations(model: Model) -> Section:
    cards = Markup()
    for item, label, names in model.parts():
        notes = [f"After {item.element.source}."] if item.element.source else []
        if item.equations.implicit:
            notes.append("Solved by implicit Euler.")
        if bands := sum(len(item.element.options[name].bands) for name in item.options):
            notes.append(f"One band i is shown. All {bands} follow the same formulas.")
        cards += Markup(
            '<div><h3>{}</h3><div class="scroll">{}</div><p class="caption">{}</p></div>'
        ).format(label, _typeset(item.equations, names), " ".join(notes))
    return Section(
        "Equations",
        [
            "These are the formulas that the engine compiles. Fluxes are in mm a day, storages in "
            "mm, and the step Δt in days. Parameters are named as in the table below. "
            "Demand is the potential evaporation that the parts before have not met. Summer and "
            "autumn are waves from −1 to 1 that peak in June and September.",
            Markup('<div class="equations">{}</div>').format(cards),
        ],
    )


def _typeset(equations: Equations, names: dict[str, str]) -> Markup:
    """The exported LaTeX as MathML. It is kept, since loading SymPy takes longer than the page."""

    def make() -> str:
        mathml = "".join(
            convert(line, display="block") for line in equation_lines(equations, names)
        )
        # Browsers take <mtext> for space, and would set `outflow = drained` as one operator.
        return mathml.replace("mtext>", "mi>").replace(r"\_", "_")

    printers = [Path(__file__), *sorted(Path(__file__).parents[1].glob("export/*.py"))]
    key = equations.lines(), str(equations.capacity), names, [p.read_bytes() for p in printers]
    return Markup(disk_cache(repr(key), make))
