"""Logarithms and exponentials as bit manipulation plus a series, since libm has no lanes."""

import math
from collections.abc import Sequence
from functools import cache

from numpy.polynomial import Chebyshev, Polynomial

from hydrobit.engine.compiler.ir import Value

_MANTISSA = {32: 23, 64: 52}
_BIAS = {32: 127, 64: 1023}
_ROOT_HALF = {32: 0x3F3504F3, 64: 0x3FE6A09E667F3BCD}
_LOG_TERMS = {32: 3, 64: 7}
_EXP_TERMS = {32: 5, 64: 11}
SMALLEST = {32: 1e-37, 64: 1e-300}
LOG2_E = 1 / math.log(2)
_LOG_SERIES = tuple(2 * LOG2_E / (2 * k + 1) for k in range(14))
_EXP_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in range(1, 17))


@cache
def _economised(taylor: tuple[float, ...], low: float, high: float, terms: int) -> list[float]:
    """Chebyshev economisation: fewer terms that are as exact between these ends."""
    short = Polynomial(taylor).convert([low, high], Chebyshev).truncate(terms)
    return list(map(float, short.convert(kind=Polynomial).coef))


def _series(x: Value, coefficients: Sequence[float]) -> Value:
    """Estrin's scheme, whose chain of dependent operations is short."""
    terms = [x.code.number(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
        terms = [x.code.fma(x, pair[1], pair[0]) if pair[1:] else pair[0] for pair in pairs]
        x = x * x
    return terms[0]


def log2(x: Value) -> Value:
    """For positive x, which is split into a power of two and a factor between √½ and √2."""
    code, shift = x.code, _MANTISSA[x.code.precision]
    pattern = code.cast("bitcast", x, code.whole)
    exponent = code.binary("ashr", pattern - _ROOT_HALF[code.precision], shift)
    factor = code.cast("bitcast", pattern - code.binary("shl", exponent, shift), code.real)
    ratio = (factor - 1) / (factor + 1)
    series = _economised(_LOG_SERIES, 0, (3 - 2 * math.sqrt(2)) ** 2, _LOG_TERMS[code.precision])
    # Adding a whole number to the pattern of a large float converts it, on any processor.
    large = code.number(1.5 * 2**shift)
    whole = code.cast("bitcast", exponent + code.cast("bitcast", large, code.whole), code.real)
    return code.fma(ratio, _series(ratio * ratio, series), whole - large)


def _exp2_parts(x: Value) -> tuple[Value, Value]:
    """A power of two, and the small rest for which 2**x = power * (1 + rest)."""
    code, shift, bias = x.code, _MANTISSA[x.code.precision], _BIAS[x.code.precision]
    x = code.minimum(code.maximum(x, 3 - bias), bias - 3)
    rounder = 1.5 * 2**shift + bias
    rounded = x + rounder
    fraction = x - (rounded - rounder)
    pattern = code.binary("shl", code.cast("bitcast", rounded, code.whole), shift)
    series = _economised(_EXP_SERIES, -0.5, 0.5, _EXP_TERMS[code.precision])
    return code.cast("bitcast", pattern, code.real), fraction * _series(fraction, series)


def exp2(x: Value) -> Value:
    scale, rest = _exp2_parts(x)
    return x.code.fma(scale, rest, scale)


def tanh(x: Value) -> Value:
    scale, rest = _exp2_parts(x * (2 * LOG2_E))
    less_one = x.code.fma(scale, rest, scale - 1)
    return less_one / (less_one + 2)


def power(base: Value, exponent: Value) -> Value:
    """0 where the base is not positive."""
    return base.code.select(base > SMALLEST[base.code.precision], exp2(exponent * log2(base)), 0)


def whole_power(base: Value, exponent: int) -> Value:
    if exponent < 0:
        return whole_power(1 / base, -exponent)
    if exponent < 2:
        return base if exponent else base.code.number(1)
    half = whole_power(base * base, exponent // 2)
    return half * base if exponent % 2 else half
