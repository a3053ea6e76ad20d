"""Filling the template of each language."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hydrobit.engine.inputs import SOLSTICE, YEAR
from hydrobit.engine.simulation import parameter_sets
from hydrobit.export import latex
from hydrobit.export.printing import CPrinter, PythonPrinter, comment
from hydrobit.export.program import program
from hydrobit.models.laws import DRY
from hydrobit.models.model import Model


def render(model: Model, language: str, parameters: Mapping[str, float]) -> str:
    # LaTeX may lack values, but those that it has are checked like any others.
    typical = {name: p.typical for name, p in model.definitions.items() if language == "latex"}
    given = model.parameters | dict(parameters)
    checked = parameter_sets(model, typical | given)[0].tolist()
    values = {n: v for n, v in zip(model.definitions, checked, strict=True) if n in given}
    facts: dict[str, Any] = {"model": model, "values": values, "version": version("hydrobit")}
    if language == "latex":
        facts |= {"equation_lines": latex.equation_lines, "symbol": latex.symbol}
    else:
        facts |= program(model, CPrinter if language == "c" else PythonPrinter)
        facts |= {"solstice": SOLSTICE, "year": YEAR, "dry": DRY[64]}
    templates = Environment(
        loader=PackageLoader("hydrobit.export"),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {
        "comment": comment,
        "tex": latex.escaped,
        "number": latex.number,
        "repr": repr,
        "finite": lambda limit: min(max(limit, -1e300), 1e300),
    }
    return templates.get_template(f"{language}.jinja").render(facts)
