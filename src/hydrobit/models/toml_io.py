"""Writing `model.toml`, and the migration from each earlier format."""

import ast
import re
from dataclasses import asdict
from typing import Any

import tomli_w

from hydrobit.models.element import Element
from hydrobit.models.formula import MAX_LENGTH
from hydrobit.models.model import Model


def _from_format_1(table: dict[str, Any]) -> dict[str, Any]:
    """Say outright what format 1 took for granted, so that each model keeps its flows."""
    for model in (table, *table.get("ensemble", [])):
        model["structure"] = re.sub(
            r"(?i)\bHBV_rain\b", "(hbv_soil > hbv_response)", model["structure"]
        )
        model["structure"] = re.sub(
            r"(?i)\bHBV\b", "(hbv_snow > hbv_soil > hbv_response)", model["structure"]
        )
        for name, entry in model.get("parameters", {}).items():
            if "thirsty" in model["structure"] and re.fullmatch(r"channel\d*_loss", name):
                model["parameters"][name] = entry["value"] if isinstance(entry, dict) else entry
        for element in model.get("elements", []):
            for part in (element, *element.get("options", {}).values()):
                for key in part.keys() & {"formulas", "updates"}:
                    part[key] = {name: _with_last_case(text) for name, text in part[key].items()}
                for p in part.get("parameters", {}).values():
                    if p["unit"] == "-" and p["high"] <= 1 and not p.get("log"):
                        p["most"] = 1
    return table


def _with_last_case(formula: str) -> str:
    """The last case of a Piecewise held wherever no other did, whatever its condition."""
    if "Piecewise" not in formula or len(formula) > MAX_LENGTH:
        return formula
    tree = ast.parse(" ".join(formula.replace("^", "**").split()), mode="eval")
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("Piecewise"), [*_, ast.Tuple([_, _] as last)]):
                last[1] = ast.Constant(True)
    return ast.unparse(tree)


MIGRATIONS = (_from_format_1,)
FORMAT = len(MIGRATIONS) + 1


def element_table(element: Element) -> dict[str, Any]:
    """A user's element as data, so that a saved model opens where it was never declared."""
    table = asdict(element, dict_factory=lambda items: {k: v for k, v in items if v is not None})
    return table | {"role": element.role.name.lower()}


def model_table(model: Model) -> dict[str, Any]:
    units = {name: definition.unit for name, definition in model.definitions.items()}
    values = {name: {"value": v, "unit": units[name]} for name, v in model.parameters.items()}
    own = {"elements": list(map(element_table, model.own_elements))} if model.own_elements else {}
    return {"structure": model.structure, "parameters": values, **own}


def to_toml(model: Model, **tables: Any) -> str:
    filled = {name: table for name, table in tables.items() if table}
    return tomli_w.dumps({"format": FORMAT, **model_table(model), **filled})
