"""Reading a formula. Python's parser builds the syntax tree; nothing is run."""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

import symengine

from hydrobit.errors import InputError
from hydrobit.models.element import Lag

Expression = Any
"""A SymEngine expression."""

MAX_LENGTH = 2000
MAX_DEPTH = 60
MAX_NUMBER = 1e30
"""Single precision must hold every number, and exact fractions must stay short."""
MAX_EXPONENT = 100
CONSTANTS = {"e": symengine.E, "E": symengine.E, "pi": symengine.pi}

_SIGNS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_RELATIONS: dict[type, Callable[..., Any]] = {
    **{ast.Lt: symengine.Lt, ast.LtE: symengine.Le, ast.Gt: symengine.Gt},
    **{ast.GtE: symengine.Ge, ast.Eq: symengine.Eq, ast.NotEq: symengine.Ne},
}
_OF_ONE = {name: getattr(symengine, name) for name in ("exp", "log", "sqrt", "tanh")}
_OF_ONE |= {"abs": symengine.Abs, "ln": symengine.log}
_OF_SEVERAL = {"min": (symengine.Min, min), "max": (symengine.Max, max)}
SOAK = symengine.Function("soak")
"""soak(storage, water, capacity, shape) is the storage after the water has entered 1 mm at a
time, of which the share (storage / capacity)**shape runs off."""


@cache
def parse(formula: str) -> Expression:
    try:
        if len(formula) > MAX_LENGTH:
            raise ValueError(f"it has over {MAX_LENGTH:,} characters")
        tree = ast.parse(" ".join(formula.replace("^", "**").split()), mode="eval")
        return _real(_value(tree.body, 0))
    except (SyntaxError, ValueError, TypeError, RuntimeError, MemoryError, OverflowError) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(f"The formula {formula[:80]!r} cannot be read: {reason}.") from None


@lru_cache(maxsize=8192)
def names_in(formula: Expression | Lag) -> frozenset[str]:
    if isinstance(formula, Lag):
        return names_in(parse(formula.arrived)) - {"t"} | {formula.source, formula.time}
    return frozenset(map(str, formula.free_symbols))


def needed(wanted: Iterable[str], *tables: Mapping[str, Expression]) -> set[str]:
    """These names, and all that the tables' formulas compute them from."""
    used: set[str] = set()
    waiting = list(wanted)
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            waiting += [n for table in tables if name in table for n in names_in(table[name])]
    return used


def _value(node: ast.expr, depth: int) -> Expression:
    if (depth := depth + 1) > MAX_DEPTH:
        raise ValueError("it is nested too deeply. Name its parts in formulas of their own")
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            return _real(symengine.sympify(number))
        case ast.Name(name):
            return CONSTANTS.get(name, symengine.Symbol(name))
        case ast.UnaryOp(sign, operand) if type(sign) in _SIGNS:
            return _SIGNS[type(sign)](_value(operand, depth))
        case ast.BinOp(left, ast.Pow(), right) | ast.Call(ast.Name("pow"), [left, right], []):
            base, exponent = _value(left, depth), _value(right, depth)
            if not exponent.free_symbols and abs(float(exponent)) > MAX_EXPONENT:
                raise ValueError(f"an exponent is over {MAX_EXPONENT}")
            if exponent.free_symbols and not base.free_symbols and float(base) <= 0:
                raise ValueError("a number under a varying exponent must be positive")
            return _real(base**exponent)
        case ast.BinOp(left, sign, right) if type(sign) in _SIGNS:
            result = _SIGNS[type(sign)](_value(left, depth), _value(right, depth))
            return result if result.args and not isinstance(sign, ast.Div) else _real(result)
        case ast.Call(ast.Name(name), [argument], []) if name.lower() in _OF_ONE:
            return _real(_OF_ONE[name.lower()](_value(argument, depth)))
        case ast.Call(ast.Name(name), [_, *_] as arguments, []) if name.lower() in _OF_SEVERAL:
            symbolic, plain = _OF_SEVERAL[name.lower()]
            values = [_value(one, depth) for one in arguments]
            return (
                symbolic(*values)
                if any(v.free_symbols for v in values)
                else plain(values, key=float)
            )
        case ast.Call(ast.Name("soak"), [_, _, _, _] as arguments, []):
            return SOAK(*(_value(one, depth) for one in arguments))
        case ast.Call(ast.Name("Piecewise"), [*cases, ast.Tuple([last, ast.Constant(True)])], []):
            pieces = (_case(case, depth) for case in cases)
            return symengine.Piecewise(*pieces, (_value(last, depth), True))
        case ast.Call(ast.Name("Piecewise")):
            raise ValueError("Piecewise must end with a case for all else, such as (0, True)")
    raise ValueError("use + - * / **, exp, log, sqrt, tanh, abs, min, max and Piecewise")


def _case(node: ast.expr, depth: int) -> tuple[Expression, Expression]:
    match node:
        case ast.Tuple([then, ast.Compare(left, [sign], [right])]) if type(sign) in _RELATIONS:
            sides = _value(left, depth), _value(right, depth)
            return _value(then, depth), _RELATIONS[type(sign)](*sides)
    raise ValueError("a case of Piecewise is a value and one comparison, such as (1, x < 2)")


def _real(formula: Expression) -> Expression:
    """The formula, if the numbers in it are real and of a size that can be computed with."""
    for term in (formula, *formula.args):
        if not term.free_symbols and not term.is_Boolean:
            sizes = (
                (term.p, term.q)
                if term.is_Rational
                else (complex(term) if term.is_finite is not False else 1j,)
            )
            if not all(size.imag == 0 and abs(size) < MAX_NUMBER for size in sizes):
                raise ValueError("it holds a number that is not real, or too large")
    return formula
