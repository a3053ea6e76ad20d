"""The functions that are compiled: one for each element, and those that connect them.

Each takes a table of 64-bit words that is fixed for a model, and the `FRAME` of the current run.
The table holds the function itself, and then the word for each of its slots.
"""

from functools import cache
from typing import Final, Literal

from hydrobit.engine.compiler import solver
from hydrobit.engine.compiler.ir import Code, Value
from hydrobit.engine.compiler.lower import Lowering
from hydrobit.models.element import Lag
from hydrobit.models.equations import Equations
from hydrobit.models.formula import parse

CHUNK = 128
"""Steps that one stage takes before the next, few enough that the streams stay in the cache."""
NEGLIGIBLE = 1e-25
"""States below this become 0, since subnormal numbers are slow on some processors."""
FRAME = ("block", "scratch", "index", "block_bytes", "steps", "fresh")
"""The current block's parameters and state, the streams, and the block's number, among others.
After these come the address and the stride in time of each input and output."""

Slot = tuple[Literal["value", "state", "pending", "stream", "weights", "due", "reach", "taps"], str]
"""The first three kinds are offsets into a block, the next four into the scratch memory.
`taps` are the steps of the run's longest unit hydrograph, and `reach` holds the block's."""
_IN_BLOCK = ("value", "state", "pending")
_OF_A_LAG: Final = ("pending", "weights", "due", "reach", "taps")


@cache
def slots(equations: Equations, details: bool) -> list[Slot]:
    """What a stage needs to be told. `details` adds its losses, gains and storages as streams."""
    found: list[Slot] = [("value", name) for name in ("dt", *equations.parameters)]
    found += [("state", name) for name in equations.initial]
    for name in equations.lags:
        found += [(kind, name) for kind in _OF_A_LAG]
    streams = (*equations.inputs, *equations.outputs, *equations.details * details)
    return found + [("stream", name) for name in streams]


def _word(code: Code, where: str, position: int | Value, kind: str = "i64") -> Value:
    return code.load(code.at(Value(code, f"%{where}", "ptr"), position, 8), kind)


def _frame(code: Code, name: str, kind: str = "i64") -> Value:
    return _word(code, "frame", FRAME.index(name), kind)


def write_stages(code: Code, group: tuple[tuple[Equations, bool], ...]) -> None:
    """One time loop for stages whose slots follow each other."""
    block, scratch = _frame(code, "block", "ptr"), _frame(code, "scratch", "ptr")
    stages, position = [], 0
    for equations, details in group:
        places = {}
        for slot in slots(equations, details):
            word = _word(code, "table", position := position + 1)
            base = block if slot[0] in _IN_BLOCK else scratch
            places[slot] = word if slot[0] == "taps" else code.at(base, word, 1)
        stages.append(_Stage(code, equations, details, places))
    with code.repeat(code.index("%count")) as step:
        for stage in stages:
            stage.advance(step)
    for stage in stages:
        stage.finish()


class _Stage:
    """Writes an element's code before, within and after the time loop."""

    def __init__(
        self, code: Code, equations: Equations, details: bool, places: dict[Slot, Value]
    ) -> None:
        self.code, self.equations, self.places = code, equations, places
        self.outputs = equations.outputs + equations.details * details
        values = {name: code.load(at) for (kind, name), at in places.items() if kind == "value"}
        self.fixed = Lowering(code, values)
        for name in equations.phases[0]:
            self.fixed.values[name] = self.fixed(equations.formulas[name])
        with code.when(code.index("%start") <= 0):
            with code.when(_frame(code, "fresh") > 0):
                for name, first in equations.initial.items():
                    code.store(places["state", name], self.fixed(first))
            for name, lag in equations.lags.items():
                _weigh(self.fixed, lag, *(places[k, name] for k in ("weights", "reach", "taps")))
        for name in equations.lags:
            due, taps = places["due", name], places["taps", name]
            _copy(places["pending", name], due, taps)
            with code.repeat(code.index("%count")) as step:
                code.store(code.at(due, taps + step), code.number(0))
        self.reach = {name: code.load(places["reach", name], "i64") for name in equations.lags}
        self.states = {n: code.variable(code.load(places["state", n])) for n in equations.initial}

    def advance(self, step: Value) -> None:
        code, equations, now = self.code, self.equations, self.fixed.given()
        for name in equations.inputs:
            now.values[name] = code.load(code.at(self.places["stream", name], step))
        if equations.implicit:
            # Where a state was set to 0 depends on where a run was split. The solver, which has
            # another way for steps without inflow, must not tell such a trickle from none.
            inflow = now.values["inflow"]
            now.values["inflow"] = code.select(abs(inflow) < 1e5 * NEGLIGIBLE, 0, inflow)
        before = {name: code.load(state) for name, state in self.states.items()}
        now.values |= before
        _, each_step, once_solved = equations.phases
        for name in each_step:
            if isinstance(formula := equations.formulas[name], Lag):
                now.values[name] = self._delay(name, now.values[formula.source], step)
            else:
                now.values[name] = now(formula)
        if equations.implicit:
            storage = before[equations.storages[0]]
            total = storage + now.values["dt"] * now(equations.supply)
            now = now.given(**solver.step(now, equations, storage, total))
            for name in (name for name in once_solved if name not in now.values):
                now.values[name] = now(equations.formulas[name])
            after = {name: now.values[name] for name in self.states}
        else:
            after = {name: now(update) for name, update in equations.updates.items()}
        for name in self.outputs:
            code.store(code.at(self.places["stream", name], step), (now.values | after)[name])
        for name, value in after.items():
            code.store(self.states[name], value)

    def _delay(self, name: str, source: Value, step: Value) -> Value:
        """Spread this step's flux over the coming steps, and return what is due now."""
        code, weights = self.code, self.places["weights", name]
        due, taps = code.at(self.places["due", name], step), self.reach[name]
        with code.when(code.every(source <= 0), holds=False), code.repeat(taps) as tap:
            place = code.at(due, tap)
            code.store(place, code.fma(code.load(code.at(weights, tap)), source, code.load(place)))
        return code.load(due)

    def finish(self) -> None:
        code, places = self.code, self.places
        for name, state in self.states.items():
            value = code.load(state)
            code.store(places["state", name], code.select(abs(value) < NEGLIGIBLE, 0, value))
        for name in self.equations.lags:
            rest = code.at(places["due", name], code.index("%count"))
            _copy(rest, places["pending", name], places["taps", name])


def _copy(source: Value, target: Value, rows: Value) -> None:
    code = source.code
    with code.repeat(rows) as row:
        code.store(code.at(target, row), code.load(code.at(source, row)))


def _weigh(fixed: Lowering, lag: Lag, weights: Value, reach: Value, taps: Value) -> None:
    """The unit hydrograph: the share that arrives in each step."""
    code = fixed.code
    length = fixed(parse(lag.length))
    counted, so_far = code.variable(code.number(0)), code.variable(code.number(0))
    with code.repeat(taps) as tap:
        steps, earlier = code.load(counted) + 1, code.load(so_far)
        passed = steps * fixed.values["dt"] / length
        arrived = code.select(passed < 1, fixed.given(t=passed)(parse(lag.arrived)), 1)
        arrived = code.maximum(arrived, earlier)
        code.store(code.at(weights, tap), arrived - earlier)
        with code.when(code.every(earlier >= 1), holds=False):
            code.store(reach, tap + 1)
        code.store(counted, steps)
        code.store(so_far, arrived)


Transfer = Literal["shared input", "input", "flux", "storage"]


def write_transfer(code: Code, what: Transfer) -> None:
    """Copy between a stream and an array of the caller's.

    Its slots are the stream, the array's position in the frame, and the value of `dt`.
    """
    stream = code.at(_frame(code, "scratch", "ptr"), _word(code, "table", 1), 1)
    position = _word(code, "table", 2)
    array, stride = _word(code, "frame", position, "ptr"), _word(code, "frame", position + 1)
    lanes = array if what == "shared input" else code.at(array, _frame(code, "index"))
    dt = code.load(code.at(_frame(code, "block", "ptr"), _word(code, "table", 3), 1))
    with code.repeat(code.index("%count")) as step:
        inside, outside = code.at(stream, step), code.at(lanes, code.index("%start") + step, stride)
        if what == "shared input":
            value = code.load(outside, "double")
            narrow = code.cast("fptrunc", value, "float") if code.precision == 32 else value
            code.store(inside, code.broadcast(narrow))
        elif what == "input":
            code.store(inside, code.load(outside))
        else:
            code.store(outside, code.load(inside) * dt if what == "flux" else code.load(inside))


def write_driver(code: Code) -> None:
    """Run `%count` blocks from number `%start` on, each chunk by chunk through every function.

    Its table holds the number of functions, and then the position of each one's table.
    """
    table, frame = Value(code, "%table", "ptr"), Value(code, "%frame", "ptr")
    blocks, size, steps = _frame(code, "block", "ptr"), *(_frame(code, n) for n in FRAME[3:5])
    with code.repeat(code.index("%count")) as number:
        index = code.index("%start") + number
        code.store(code.at(frame, FRAME.index("index"), 8), index)
        code.store(code.at(frame, FRAME.index("block"), 8), code.at(blocks, index, size))
        with code.loop() as (turn, finished):
            first = turn * CHUNK
            length = code.select(steps - first < CHUNK, steps - first, code.index(CHUNK))
            with code.repeat(_word(code, "table", 0)) as call:
                own = code.at(table, _word(code, "table", call + 1), 8)
                function = code.load(own, "ptr").name
                code.say(f"call void {function}({own}, {frame}, {first}, {length})")
            # Leaving last lets a run of no steps set the initial state.
            code.leave(finished, first + CHUNK >= steps)
