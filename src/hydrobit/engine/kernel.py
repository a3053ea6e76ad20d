"""The functions that are compiled: one for each element, and the two that connect them.

Every function reads its addresses from a table of 64-bit words. A stage's table holds the
function itself, the words of `HEAD`, its input streams and its output streams.
"""

from hydrobit.engine import solver
from hydrobit.engine.ir import Code, Value
from hydrobit.engine.lower import Lowering
from hydrobit.models.element import FORCING, Lag
from hydrobit.models.equations import Equations, names_in, parse

LONG_CHUNK = 128
HEAD = ("parameters", "state", "forcing", "taps", "fresh")
NEGLIGIBLE = 1e-25
"""States below this become 0, since subnormal numbers are slow on some processors."""


def chunk_of(lanes: int) -> int:
    """Steps that one stage takes before the next.

    Blocks take as many as keep the streams in the cache. A single set has no neighbours to fill
    the processor's waits, so it takes few, and consecutive stages overlap instead.
    """
    return LONG_CHUNK if lanes > 2 else 4


def state_rows(equations: Equations, taps: int, chunk: int) -> int:
    """A stage's state is its states, then each lag's weights and pending outflows."""
    return len(equations.initial) + len(equations.lags) * (2 * taps + chunk)


def _word(code: Code, position: int, kind: str = "ptr") -> Value:
    return code.load(code.at(Value(code, "%table", "ptr"), position, 8), kind)


def write_stage(code: Code, equations: Equations, details: bool) -> None:
    start, count, size = code.index("%start"), code.index("%count"), code.bits // 8
    parameters, state, forcing = (_word(code, position) for position in (1, 2, 3))
    taps, fresh = _word(code, 4, "i64"), _word(code, 5, "i64")
    outputs = equations.outputs + (equations.details if details else ())
    names = (*equations.inputs, *outputs)
    streams = [_word(code, 1 + len(HEAD) + position) for position in range(len(names))]

    # The forcing array starts with the step's length.
    values = {"dt": code.broadcast(code.load(forcing, code.scalar))}
    values |= {n: code.load(code.at(parameters, i)) for i, n in enumerate(equations.parameters)}
    fixed = Lowering(code, values)
    _compute(fixed, equations)
    homes = {name: code.at(state, row) for row, name in enumerate(equations.initial)}
    lags = {}
    for number, name in enumerate(equations.lags):
        weights = code.at(state, (taps * 2 + chunk_of(code.lanes)) * number + len(homes))
        lags[name] = weights, code.at(weights, taps)
    with code.when(start <= 0):
        with code.when(fresh > 0):
            for name, first in equations.initial.items():
                code.store(homes[name], fixed(first))
        for name, lag in equations.lags.items():
            _weigh(fixed, lag, lags[name][0], taps)
    slots = {name: code.variable(code.load(home)) for name, home in homes.items()}

    with code.repeat(count) as step:
        now = fixed.given()
        row = code.at(forcing, (start + step) * len(FORCING) + 1, size)
        for column, name in enumerate(FORCING):
            if name in equations.reads:
                now.values[name] = code.broadcast(
                    code.load(code.at(row, column, size), code.scalar)
                )
        for name, stream in zip(equations.inputs, streams, strict=False):
            now.values[name] = code.load(code.at(stream, step))
        before = {name: code.load(slot) for name, slot in slots.items()}
        if equations.implicit:
            _compute(now, equations)
            supply = parse(" + ".join(("inflow", *equations.gains)))
            storage = before[equations.storages[0]]
            total = storage + now.values["dt"] * now(supply)
            now.values |= solver.step(now, equations, storage, total)
            _compute(now, equations)
            after = {name: now.values[name] for name in slots}
        else:
            now.values |= before
            _compute(now, equations)
            for name, lag in equations.lags.items():
                weights, pending = lags[name]
                now.values[name] = _delay(now.values[lag.source], weights, pending, step, taps)
                _compute(now, equations)
            after = {name: now(update) for name, update in equations.updates.items()}
        for name, stream in zip(outputs, streams[len(equations.inputs) :], strict=True):
            code.store(code.at(stream, step), (now.values | after)[name])
        for name, value in after.items():
            code.store(slots[name], value)

    for name, slot in slots.items():
        value = code.load(slot)
        code.store(homes[name], value)
        with code.when(((start + count) & (LONG_CHUNK - 1)) <= 0):
            code.store(homes[name], code.select(abs(code.here(value)) < NEGLIGIBLE, 0, value))
    for _, pending in lags.values():
        with code.repeat(taps) as tap:
            code.store(code.at(pending, tap), code.load(code.at(pending, tap + count)))
        with code.repeat(count) as tap:
            code.store(code.at(pending, tap + taps), code.number(0))


def _compute(lower: Lowering, equations: Equations) -> None:
    """Add every formula whose ingredients are at hand."""
    for name, formula in equations.formulas.items():
        ready = name not in lower.values and names_in(formula) <= set(lower.values)
        if ready and not isinstance(formula, Lag):
            lower.values[name] = lower(formula)


def _weigh(fixed: Lowering, lag: Lag, weights: Value, taps: Value) -> None:
    code = fixed.code
    length = fixed.values[lag.time] * lag.span
    slots = code.variable(code.number(0)), code.variable(code.number(0))
    with code.repeat(taps) as tap:
        steps, earlier = code.load(slots[0]) + 1, code.load(slots[1])
        passed = steps * fixed.values["dt"] / length
        arrived = code.select(passed < 1, fixed.given(t=passed)(parse(lag.arrived)), 1)
        arrived = code.maximum(arrived, earlier)
        code.store(code.at(weights, tap), arrived - earlier)
        code.store(slots[0], steps)
        code.store(slots[1], arrived)


def _delay(source: Value, weights: Value, pending: Value, step: Value, taps: Value) -> Value:
    code = source.code
    due = code.at(pending, step)
    with code.when(code.every(source <= 0), holds=False), code.repeat(taps) as tap:
        place = code.at(due, tap)
        code.store(place, code.fma(code.load(code.at(weights, tap)), source, code.load(place)))
    return code.load(due)


def write_copy(code: Code) -> None:
    """Copy a stream, times a scale, into the result. Table: stream, result, stride, scale."""
    stream, result, stride = _word(code, 1), _word(code, 2), _word(code, 3, "i64")
    scale = code.broadcast(code.load(_word(code, 4), code.scalar))
    with code.repeat(code.index("%count")) as step:
        place = code.at(result, code.index("%start") + step, stride)
        code.store(place, code.load(code.at(stream, step)) * scale)


def write_driver(code: Code, chunk: int) -> None:
    """Run `%count` steps, chunk by chunk. Table: a word's offset for each of `%start` stages."""
    steps = code.index("%count")
    with code.loop() as (turn, finished):
        first = turn * chunk
        length = code.select(steps - first < chunk, steps - first, code.index(chunk))
        with code.repeat(code.index("%start")) as stage:
            table = Value(code, "%table", "ptr")
            own = code.at(table, code.load(code.at(table, stage, 8), "i64"), 8)
            code.say(f"call void {code.load(own, 'ptr').name}({own}, {first}, {length})")
        # Leaving last lets a run of no steps set the initial state.
        code.leave(finished, first + chunk >= steps)
