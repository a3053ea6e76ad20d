"""Arithmetic on outputs. The water that it makes or destroys is reported as `imbalance`."""

from collections.abc import Callable
from typing import Any

import symengine

from hydrobit.models.element import Element, Parameter, Role

OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": lambda left, right: left + right,
    "-": lambda left, right: (left - right + abs(left - right)) / 2,
    "*": lambda left, right: left * right,
    "/": lambda left, right: left / (right + 1e-3),
}
"""On numbers, arrays and symbols alike. A difference stops at 0, and no divisor is 0."""


def _term(name: str, summary: str, outflow: str, **parameters: Parameter) -> Element:
    return Element(
        name=name,
        role=Role.ARITHMETIC,
        summary=summary,
        source="Chadalawada and Babovic (2019)",
        formulas={"outflow": outflow},
        conserves_water=False,
        parameters=parameters,
        searched=False,
    )


def _operator(name: str, sign: str) -> Element:
    outflow = f"max({OPERATIONS[sign](*symengine.symbols('left right'))}, 0)"
    return _term(name, f"left {sign} right, in mm a day", outflow)


SUM = _operator("sum", "+")
DIFFERENCE = _operator("difference", "-")
PRODUCT = _operator("product", "*")
RATIO = _operator("ratio", "/")
SIGNS = {SUM: "+", DIFFERENCE: "-", PRODUCT: "*", RATIO: "/"}

CONSTANT = _term("constant", "A number", "value", value=Parameter("Value", "mm/d", 0, 10, 1))
POTENTIAL = _term("potential", "The series of potential evaporation", "pet")
