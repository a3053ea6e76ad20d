"""The functions that are compiled: one for each element, and the two that connect them.

Every function reads its addresses from a table of 64-bit words. A stage's table holds the
function itself, the words of `HEAD`, its input streams and its output streams.
"""

from hydrobit.engine.compiler import solver
from hydrobit.engine.compiler.ir import Code, Value
from hydrobit.engine.compiler.lower import Lowering
from hydrobit.models.element import FORCING, Lag
from hydrobit.models.equations import Equations, names_in, parse

CHUNK = 128
"""Steps that one stage takes before the next, few enough that the streams stay in the cache."""
HEAD = ("parameters", "state", "forcing", "taps", "fresh")
NEGLIGIBLE = 1e-25
"""States below this become 0, since subnormal numbers are slow on some processors."""


def state_rows(equations: Equations, taps: int) -> int:
    """A stage's state is its states, then each lag's weights and pending outflows."""
    return len(equations.initial) + len(equations.lags) * (2 * taps + CHUNK)


def _word(code: Code, position: int, kind: str = "ptr") -> Value:
    return code.load(code.at(Value(code, "%table", "ptr"), position, 8), kind)


def write_stages(code: Code, group: tuple[Equations, ...], details: bool) -> None:
    """One time loop for stages whose tables follow each other."""
    stages, first_word = [], 0
    for equations in group:
        stages.append(_Stage(code, equations, details, first_word))
        first_word += 1 + len(HEAD) + len(stages[-1].streams)
    with code.repeat(code.index("%count")) as step:
        for stage in stages:
            stage.advance(step)
    for stage in stages:
        stage.finish()


class _Stage:
    """Writes an element's code before, within and after the time loop."""

    def __init__(self, code: Code, equations: Equations, details: bool, first_word: int) -> None:
        self.code, self.equations = code, equations
        parameters, state, self.forcing = (_word(code, first_word + i) for i in (1, 2, 3))
        self.taps, fresh = (_word(code, first_word + i, "i64") for i in (4, 5))
        self.outputs = equations.outputs + (equations.details if details else ())
        count = len(equations.inputs) + len(self.outputs)
        self.streams = [_word(code, first_word + 1 + len(HEAD) + i) for i in range(count)]

        # The forcing array starts with the step's length.
        values = {"dt": code.broadcast(code.load(self.forcing, code.scalar))}
        values |= {n: code.load(code.at(parameters, i)) for i, n in enumerate(equations.parameters)}
        self.fixed = Lowering(code, values)
        _compute(self.fixed, equations)
        self.homes = {name: code.at(state, row) for row, name in enumerate(equations.initial)}
        self.lags = {}
        for number, name in enumerate(equations.lags):
            weights = code.at(state, (self.taps * 2 + CHUNK) * number + len(self.homes))
            self.lags[name] = weights, code.at(weights, self.taps)
        with code.when(code.index("%start") <= 0):
            with code.when(fresh > 0):
                for name, first in equations.initial.items():
                    code.store(self.homes[name], self.fixed(first))
            for name, lag in equations.lags.items():
                _weigh(self.fixed, lag, self.lags[name][0], self.taps)
        self.slots = {name: code.variable(code.load(home)) for name, home in self.homes.items()}

    def advance(self, step: Value) -> None:
        code, equations, now = self.code, self.equations, self.fixed.given()
        size = code.bits // 8
        row = code.at(self.forcing, (code.index("%start") + step) * len(FORCING) + 1, size)
        for column, name in enumerate(FORCING):
            if name in equations.reads:
                weather = code.load(code.at(row, column, size), code.scalar)
                now.values[name] = code.broadcast(weather)
        for name, stream in zip(equations.inputs, self.streams, strict=False):
            now.values[name] = code.load(code.at(stream, step))
        before = {name: code.load(slot) for name, slot in self.slots.items()}
        if equations.implicit:
            _compute(now, equations)
            supply = parse(" + ".join(("inflow", *equations.gains)))
            storage = before[equations.storages[0]]
            total = storage + now.values["dt"] * now(supply)
            now.values |= solver.step(now, equations, storage, total)
            _compute(now, equations)
            after = {name: now.values[name] for name in self.slots}
        else:
            now.values |= before
            _compute(now, equations)
            for name, lag in equations.lags.items():
                now.values[name] = _delay(now.values[lag.source], *self.lags[name], step, self.taps)
                _compute(now, equations)
            after = {name: now(update) for name, update in equations.updates.items()}
        for name, stream in zip(self.outputs, self.streams[len(equations.inputs) :], strict=True):
            code.store(code.at(stream, step), (now.values | after)[name])
        for name, value in after.items():
            code.store(self.slots[name], value)

    def finish(self) -> None:
        code, count = self.code, self.code.index("%count")
        for name, slot in self.slots.items():
            value = code.load(slot)
            code.store(self.homes[name], code.select(abs(value) < NEGLIGIBLE, 0, value))
        for _, pending in self.lags.values():
            with code.repeat(self.taps) as tap:
                code.store(code.at(pending, tap), code.load(code.at(pending, tap + count)))
            with code.repeat(count) as tap:
                code.store(code.at(pending, tap + self.taps), code.number(0))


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


def write_driver(code: Code) -> None:
    """Run `%count` steps, chunk by chunk. Table: a word's offset for each of `%start` stages."""
    steps = code.index("%count")
    with code.loop() as (turn, finished):
        first = turn * CHUNK
        length = code.select(steps - first < CHUNK, steps - first, code.index(CHUNK))
        with code.repeat(code.index("%start")) as stage:
            table = Value(code, "%table", "ptr")
            own = code.at(table, code.load(code.at(table, stage, 8), "i64"), 8)
            code.say(f"call void {code.load(own, 'ptr').name}({own}, {first}, {length})")
        # Leaving last lets a run of no steps set the initial state.
        code.leave(finished, first + CHUNK >= steps)
