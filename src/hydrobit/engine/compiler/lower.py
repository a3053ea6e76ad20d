"""From a symbolic formula to operations on lanes."""

from collections.abc import Mapping
from functools import reduce

import symengine

from hydrobit.engine.compiler import elementary
from hydrobit.engine.compiler.ir import Code, Value
from hydrobit.models.formula import Expression

_RELATIONS = {"StrictLessThan": "lt", "LessThan": "le", "Equality": "eq", "Unequality": "ne"}
MAX_SOAKING = 100_000
"""In mm a step. It ends the loop where the water is not finite."""


class Lowering:
    """Lowers formulas whose names have the given values."""

    def __init__(self, code: Code, values: Mapping[str, Value]) -> None:
        self.code, self.values = code, dict(values)
        self._known: dict[Expression, Value] = {}

    def given(self, **values: Value) -> Lowering:
        return Lowering(self.code, self.values | values)

    def __call__(self, formula: Expression) -> Value:
        if formula not in self._known:
            self._known[formula] = self._lower(formula)
        return self._known[formula]

    def _lower(self, formula: Expression) -> Value:
        code, kind, arguments = self.code, type(formula).__name__, formula.args
        if kind == "Symbol":
            return self.values[str(formula)]
        if kind in _RELATIONS:
            return code.compare(_RELATIONS[kind], *map(self, arguments))
        if not formula.free_symbols:
            return code.number(float(formula))
        match kind:
            case "Add":
                return self._sum(arguments)
            case "Mul":
                first, second = self._factors(formula)
                return first * second
            case "Pow":
                return self._power(*arguments)
            case "Max" | "Min":
                pick = code.maximum if kind == "Max" else code.minimum
                return reduce(lambda outer, inner: pick(inner, outer), self._outer_first(arguments))
            case "Piecewise":
                result = self(arguments[-2])
                for index in range(len(arguments) - 4, -1, -2):
                    result = code.select(self(arguments[index + 1]), self(arguments[index]), result)
                return result
            case _ if isinstance(formula, symengine.FunctionSymbol):
                return _soak(*map(self, arguments))
            case "Abs":
                return abs(self(arguments[0]))
            case "tanh":
                return elementary.tanh(self(arguments[0]))
            case "log":
                positive = code.maximum(self(arguments[0]), elementary.SMALLEST[code.precision])
                return elementary.log2(positive) * (1 / elementary.LOG2_E)
        raise NotImplementedError(formula)

    def _outer_first(self, formulas: tuple[Expression, ...]) -> list[Value]:
        """In a fixed order, with those first that can be combined outside the loops."""
        ordered = sorted(formulas, key=lambda formula: (bool(formula.free_symbols), str(formula)))
        return sorted(map(self, ordered), key=lambda value: value.depth)

    def _factors(self, product: Expression) -> tuple[Value, Value]:
        *others, last = self._outer_first(product.args)
        return reduce(Value.__mul__, others), last

    def _sum(self, terms: tuple[Expression, ...]) -> Value:
        # Products are rounded before they are added. A fused multiply-add would keep
        # `a * b - min(a * b, c)` from being exactly zero, and a storage could turn negative.
        return reduce(Value.__add__, self._outer_first(terms))

    def _power(self, base: Expression, exponent: Expression) -> Value:
        code = self.code
        if base == symengine.E:
            return elementary.exp2(self(exponent * elementary.LOG2_E))
        if exponent.is_Integer:
            return elementary.whole_power(self(base), int(exponent))
        if exponent.is_Rational and (parts := int(exponent.q)) in (2, 4):
            root = positive = code.maximum(self(base), 0)
            for _ in range(parts // 2):
                root = code.intrinsic("sqrt", root)
            whole, rest = divmod(int(exponent.p), parts)
            # A division then runs beside the roots, not after them.
            result = elementary.whole_power(root, rest)
            return result * elementary.whole_power(positive, whole) if whole else result
        # A derivative's x**(m - 1) shares the costly x**m with the formula itself.
        lowered = [term for term in exponent.args if term.is_Integer and term < 0]
        if exponent.is_Add and lowered:
            floor = code.maximum(self(base), elementary.SMALLEST[code.precision])
            inverse = elementary.whole_power(floor, int(lowered[0]))
            return self(base ** (exponent - lowered[0])) * inverse
        return elementary.power(self(base), self(exponent))


def _soak(storage: Value, water: Value, capacity: Value, shape: Value) -> Value:
    code = storage.code
    stored, waiting = code.variable(storage), code.variable(code.maximum(water, 0))
    with code.loop() as (rounds, finished):
        level, rest = code.load(stored), code.load(waiting)
        code.leave(finished, code.every(rest <= 0) | (rounds >= MAX_SOAKING))
        portion = code.minimum(rest, 1)
        code.store(stored, level + portion * (1 - elementary.power(level / capacity, shape)))
        code.store(waiting, rest - portion)
    return code.load(stored)
