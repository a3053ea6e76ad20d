"""Filling the template of each language."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hydrobit.engine import inputs as forcing
from hydrobit.engine.compiled import machine
from hydrobit.engine.compiler import solver
from hydrobit.engine.simulation import parameter_sets
from hydrobit.export import latex
from hydrobit.export.printing import CPrinter, PythonPrinter, comment
from hydrobit.export.program import program
from hydrobit.models import Model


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
        machine(model, 1)  # What the engine cannot compile has no defined meaning.
        facts |= program(model, CPrinter if language == "c" else PythonPrinter)
        facts |= {"solstice": forcing._SOLSTICE, "year": forcing._YEAR, "dry": solver.DRY[64]}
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
    }
    return templates.get_template(f"{language}.jinja").render(facts)
