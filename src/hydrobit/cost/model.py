"""A hydrobit model's size and its cost per step, counted from its formulas."""

import math
from functools import cache

import symengine

from hydrobit.models.element import Lag
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import Equations
from hydrobit.models.formula import Expression
from hydrobit.models.model import Model
from hydrobit.models.tree import walk
from hydrobit.models.wiring import wire

PARAMETER_BITS = 10
"""Enough to place a parameter within a thousandth of its range."""
WORD_BITS = 64
SOLVER_ROUNDS = 2
"""Evaluations of a nonlinear store's laws in a usual step."""


def size_bits(model: Model) -> float:
    """The length of a code for the tree and its parameters.

    Each part, and the end of each path, is one symbol among the elements. Each group of options
    is one choice.
    """
    symbol = math.log2(len(BUILT_IN) + 1)
    bits = symbol
    for item in walk(model.chain):
        groups = [option.group or name for name, option in item.element.options.items()]
        bits += symbol * (1 + len(item.branches))
        bits += sum(math.log2(1 + groups.count(group)) for group in dict.fromkeys(groups))
        bits += PARAMETER_BITS * len(item.equations.parameters)
    return bits


def step_cost(model: Model, step_days: float = 1.0) -> dict[str, int]:
    """Arithmetic operations, and bits loaded and stored, in one step at double precision."""
    values = {name: p.typical for name, p in model.definitions.items()} | model.parameters
    operations = words = 0
    for stage in wire(model).stages:
        equations = stage.equations
        operations += _operations(equations)
        words += len(equations.parameters) + len(equations.inputs) + len(equations.outputs)
        words += 2 * len(equations.initial)
        for lag in equations.lags.values():
            taps = math.ceil(values[stage.names[lag.time]] * lag.span / step_days) + lag.steps
            operations += 2 * taps
            words += 3 * taps
    return {"operations": operations, "memory_bits": WORD_BITS * words}


@cache
def _operations(equations: Equations) -> int:
    formulas = [f for f in equations.formulas.values() if not isinstance(f, Lag)]
    count = sum(map(_count, (*formulas, *equations.updates.values())))
    if equations.implicit:
        storage = symengine.Symbol(equations.storages[0])
        drain = symengine.Add(*equations.drains().values())
        linear = storage not in drain.diff(storage).free_symbols
        count = 5 + count * (1 if linear else SOLVER_ROUNDS)
    return count


@cache
def _count(formula: Expression) -> int:
    own = max(len(formula.args) - 1, 1) if formula.args else 0
    return own + sum(map(_count, formula.args))
