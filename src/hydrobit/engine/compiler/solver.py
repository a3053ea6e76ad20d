"""One implicit Euler step of a store: the S at which S + dt * drains(S) = total.

Halley's method runs from the previous storage, inside a bracket that bisection falls back on.
A lane has converged once its step is so short that a parabola describes every drain over it.
That step is then taken along the parabolas, without evaluating the laws again. A converged
lane stays where it is, so its result does not depend on its neighbours.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, reduce

import symengine

from hydrobit.engine.compiler import elementary
from hydrobit.engine.compiler.ir import Value
from hydrobit.engine.compiler.lower import Lowering
from hydrobit.models.equations import Equations
from hydrobit.models.formula import Expression
from hydrobit.models.laws import DRY

SHORT_STEP = {32: 0.025, 64: 3e-4}
"""The relative change of any term over an accepted step. The error is about its cube."""
RESOLUTION = {32: 3e-7, 64: 1e-15}
MAX_ROUNDS = 250
"""A backstop for laws that give NaN. Bisection alone needs fewer."""


@dataclass(frozen=True)
class Drains:
    """A store's outflows and losses, with what the solver must know of their shape."""

    curves: Mapping[str, tuple[Expression, Expression, Expression]]
    """Each flux, with its first and second derivative."""
    bends: tuple[Expression, ...]
    """How fast each nonlinear term changes, relative to itself, per mm."""
    kinks: tuple[Expression, ...]
    """The conditions at which a flux changes its law."""


@cache
def analyse(equations: Equations, *, inflow: bool = True) -> Drains:
    storage = symengine.Symbol(equations.storages[0])
    curves, bends, kinks = {}, set(), set()
    for name, flux in equations.drains().items():
        flux = _in_pieces(flux if inflow else _without_inflow(flux))
        slope = flux.diff(storage)
        curves[name] = flux, slope, slope.diff(storage)
        for term in _terms(flux, storage):
            first = term.args[0]
            if term.is_Relational:
                kinks.add(term)
            elif term.is_Pow and first == symengine.E:
                bends.add(term.args[1].diff(storage))
            elif term.is_Pow:
                bends.add(symengine.Max(1, abs(term.args[1])) * first.diff(storage) / first)
            elif isinstance(term, symengine.log | symengine.tanh):
                bends.add(first.diff(storage) / (first if isinstance(term, symengine.log) else 1))
    return Drains(curves, tuple(sorted(bends, key=str)), tuple(sorted(kinks, key=str)))


def _without_inflow(flux: Expression) -> Expression:
    """The terms that are no multiple of the inflow. Setting it to 0 could leave one undefined."""
    terms = flux.args if flux.is_Add else (flux,)
    inflow = symengine.Symbol("inflow")
    return symengine.Add(*(t for t in terms if inflow not in (t.args if t.is_Mul else (t,))))


def _terms(formula: Expression, storage: Expression) -> Iterator[Expression]:
    if formula.args and storage in formula.free_symbols:
        yield formula
        for argument in formula.args:
            yield from _terms(argument, storage)


def _in_pieces(formula: Expression) -> Expression:
    """Spell out min, max and abs as cases, which SymEngine can differentiate."""
    while found := formula.atoms(symengine.Max, symengine.Min, symengine.Abs):
        term = min(found, key=str)
        first, *rest = sorted(term.args, key=str)
        other = type(term)(*rest) if rest else -first
        wins = first < other if isinstance(term, symengine.Min) else first > other
        formula = formula.xreplace({term: symengine.Piecewise((first, wins), (other, True))})
    return formula


def step(lower: Lowering, equations: Equations, before: Value, total: Value) -> dict[str, Value]:
    """The fluxes and the new storage. They add up to `total`, whatever the tolerance."""
    code, dt, name = lower.code, lower.values["dt"], equations.storages[0]
    wet, dry = analyse(equations), analyse(equations, inflow=False)
    top = total if equations.capacity is None else code.minimum(total, lower(equations.capacity))
    if not wet.bends and not wet.kinks and all(c[2] == 0 for c in wet.curves.values()):
        at_zero = lower.given(**{name: code.number(0)})
        flux, slope = (_total([at_zero(c[k]) for c in wet.curves.values()]) for k in (0, 1))
        solved = lower.given(**{name: (total - dt * flux) * (1 / code.fma(dt, slope, 1))})
        found = {key: solved(curve[0]) for key, curve in wet.curves.items()}
        found |= {"_low": code.number(0), "_high": top}
    elif len(dry.bends) < len(wet.bends):
        # Without inflow the runoff law drops out, and with it most of the work.
        slots = {key: code.variable(total) for key in (*wet.curves, "_low", "_high")}
        no_inflow = code.every(lower.values["inflow"] <= 0)
        for drains in (dry, wet):
            with code.when(no_inflow, holds=drains is dry):
                for key, value in _iterate(lower, name, drains, dry, before, total, top).items():
                    code.store(slots[key], value)
        found = {key: code.load(slot) for key, slot in slots.items()}
    else:
        found = _iterate(lower, name, wet, wet, before, total, top)

    main, *others = wet.curves
    result, rest = {}, total
    for key in others:
        amount = code.minimum(code.maximum(found[key] * dt, 0), rest)
        result[key], rest = amount * (1 / dt), rest - amount
    amount = code.minimum(
        code.maximum(found[main] * dt, rest - found["_high"]), rest - found["_low"]
    )
    amount = code.maximum(amount, 0)
    return result | {main: amount * (1 / dt), name: rest - amount}


def _total(values: list[Value]) -> Value:
    return reduce(Value.__add__, values)


def _leap(storage: Value, total: Value, reached: Value, gradient: Value, bend: Value) -> Value:
    """A step between logarithms, where power laws are nearly straight lines. `reached` is
    S + dt * drains(S), and the next two are its derivatives.

    Halley's form saves rounds. Double precision keeps Newton's, since another way to the root
    would move the flows of saved models in their twelfth digit.
    """
    code = storage.code
    if code.precision == 64:
        return storage * elementary.power(total / reached, reached / (gradient * storage))
    inverse = 1 / reached
    slope, gap = gradient * storage * inverse, elementary.log2(total * inverse)
    turn = (1 - slope + bend * storage / gradient) * (0.5 / elementary.LOG2_E)
    divisor = code.minimum(code.maximum(code.fma(gap, turn, slope), slope * 0.5), slope * 2)
    return storage * elementary.exp2(gap / divisor)


def _iterate(
    lower: Lowering, name: str, drains: Drains, dry: Drains, before: Value, total: Value, top: Value
) -> dict[str, Value]:
    """The fluxes at the root, and bounds on the new storage."""
    code, dt, least = lower.code, lower.values["dt"], DRY[lower.code.precision]
    slots = [
        code.variable(first)
        for first in (code.maximum(code.minimum(before, top), least), code.number(0), top)
    ]
    with code.loop() as (rounds, converged):
        storage, low, high = map(code.load, slots)
        at = lower.given(**{name: storage})
        curves = {key: [at(term) for term in curve] for key, curve in drains.curves.items()}
        flux, slope, bend = (
            _total([at(curve[k]) for curve in drains.curves.values() if curve[k] != 0] or [dt * 0])
            for k in range(3)
        )
        excess = code.fma(dt, flux, storage - total)
        gradient = code.fma(dt, slope, 1)
        # Halley's factor is bounded, so that a short move always means that the root is near.
        square = gradient * gradient
        divisor = code.fma(excess * bend, dt * 0.5, -square)
        move = excess * gradient / code.minimum(code.maximum(divisor, square * -2), square * -0.25)
        moved = storage + move

        short = abs(bend * move + slope) < math.inf
        for rate in drains.bends:
            gentle = abs(move * at(rate)) <= SHORT_STEP[code.precision]
            short &= gentle if rate in dry.bends else gentle | (at.values["inflow"] <= 0)
        for kink in drains.kinks:
            same = code.compare("eq", at(kink), lower.given(**{name: moved})(kink))
            short &= same if kink in dry.kinks else same | (at.values["inflow"] <= 0)
        above = excess > 0
        low, high = code.select(above, low, storage), code.select(above, storage, high)
        done = short | (high - low <= code.fma(total, RESOLUTION[code.precision], least))
        code.leave(converged, code.every(done) | (rounds >= MAX_ROUNDS))

        near, proposal = abs(move) <= storage * 0.15, code.variable(moved)
        with code.when(code.every(near | done), holds=False):
            reached = code.here(code.fma(dt, flux, storage))
            leap = _leap(storage, total, reached, gradient, dt * code.here(bend))
            code.store(proposal, code.select(near, moved, leap))
        guess = code.maximum(code.load(proposal), least)
        # Leaps can circle the root, so every other one of the later rounds bisects.
        trusted = code.select(rounds >= 6, rounds & 1, code.index(0)) <= 0
        inside = (guess > low) & (guess < code.select(trusted, high, low))
        guess = code.select(inside, guess, code.maximum((low + high) * 0.5, least))
        for slot, value in zip(slots, (code.select(done, storage, guess), low, high), strict=True):
            code.store(slot, value)

    move, low, high, short = (code.here(value) for value in (move, low, high, short))
    found = {"_low": code.select(short, 0, low), "_high": code.select(short, top, high)}
    for key, curve in curves.items():
        flux, slope, bend = map(code.here, curve)
        found[key] = code.select(
            short, code.fma(code.fma(bend * 0.5, move, slope), move, flux), flux
        )
    return found
