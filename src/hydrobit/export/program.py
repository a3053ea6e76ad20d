"""A model's wiring as functions and calls, in the order in which the kernel computes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hydrobit.export.printing import Names, PythonPrinter
from hydrobit.models.element import SEASONS, Lag
from hydrobit.models.equations import Equations
from hydrobit.models.formula import names_in, parse
from hydrobit.models.model import Model
from hydrobit.models.wiring import Stream, wire
from hydrobit.records.variables import VARIABLES, variable

Assignments = list[tuple[str, str]]


@dataclass(frozen=True)
class Delay:
    name: str
    length: str
    share: str
    """The variable for the share of the length that has passed."""
    arrived: str


@dataclass(frozen=True)
class Store:
    """An implicit step. `laws` give the `drains` at a trial storage, and `taken` is what leaves."""

    storage: str
    total: str
    capacity: str
    laws: Assignments
    drains: list[str]
    taken: list[str]


@dataclass
class Routine:
    """An element over a whole series."""

    name: str
    about: list[str]
    parameters: list[str]
    reads: list[str] = field(default_factory=list)
    """The streams and weather that it takes, under the element's own names."""
    inputs: Assignments = field(default_factory=list)
    """Each variable, and the series that it comes from."""
    outputs: Assignments = field(default_factory=list)
    """Each series, and the variable that goes there."""
    start: Assignments = field(default_factory=list)
    delays: list[Delay] = field(default_factory=list)
    before: Assignments = field(default_factory=list)
    store: Store | None = None
    after: Assignments = field(default_factory=list)

    @property
    def variables(self) -> list[str]:
        solved = [*(n for n, _ in self.store.laws), *self.store.taken] if self.store else []
        assigned = [name for name, _ in (*self.inputs, *self.start, *self.before, *self.after)]
        return [name for name in dict.fromkeys((*assigned, *solved)) if name != "_"]


def _behind(equations: Equations, wanted: Iterable[str], known: Iterable[str] = ()) -> set[str]:
    """These names and all that they are computed from, short of those that are known."""
    needed, given = set(wanted), set(known)
    for name, formula in reversed(list(equations.formulas.items())):
        if name in needed and name not in given:
            needed |= names_in(formula)
    return needed - given


def _routine(
    name: str, about: list[str], equations: Equations, kind: type[PythonPrinter]
) -> Routine:
    formulas, scope = equations.formulas, Names()
    own = ["dt", *equations.parameters, *equations.inputs, *equations.initial, *formulas]
    names = {word: scope.new(word) for word in dict.fromkeys(own)}
    show, routine = kind(names), Routine(name, about, [names[n] for n in equations.parameters])
    delays = {word: scope.new(f"{word}_lag") for word in equations.lags}

    def assign(chosen: set[str], show: PythonPrinter = show) -> Assignments:
        return [
            (names[n], f"delay({delays[n]}, {names[f.source]})" if isinstance(f, Lag) else show(f))
            for n, f in formulas.items()
            if n in chosen
        ]

    def used_by(terms: Iterable[Any]) -> set[str]:
        return {word for term in terms for word in names_in(term)}

    # Water in transit only serves the balance, unless an element's own formulas read it.
    transit = set(equations.in_transit.values())
    others = (update for name, update in equations.updates.items() if name not in transit)
    idle = transit - used_by([*formulas.values(), *others])
    initial = {n: first for n, first in equations.initial.items() if n not in idle}
    updates = {n: update for n, update in equations.updates.items() if n not in idle}
    shaping = {n for lag in equations.lags.values() for n in names_in(lag) - {lag.source}}
    routine.start = assign(_behind(equations, used_by(initial.values()) | shaping))
    routine.start += [(names[n], show(first)) for n, first in initial.items()]
    share = scope.new("t")
    for word, lag in equations.lags.items():
        arrived = kind(names | {"t": share})(parse(lag.arrived))
        length = show(parse(lag.length))
        routine.delays.append(Delay(delays[word], length, share, arrived))

    final = names
    if equations.implicit:
        storage, drains = equations.storages[0], (*equations.outflows, *equations.losses)
        total = parse(storage) + parse("dt") * equations.supply
        top = total if equations.capacity is None else equations.capacity
        varying = set(equations.phases[2])
        needed = _behind(equations, {*drains, *equations.outputs} | used_by([total, top]))
        # A drain that is a bare parameter must not be overwritten with what the store could give.
        final = names | {n: scope.new(f"{n}_taken") for n in drains if n not in formulas}
        later = _behind(equations, equations.outputs, drains) & varying
        passed = {*equations.outputs} | used_by(formulas[n] for n in later & formulas.keys())
        routine.before = assign(needed - varying)
        routine.store = Store(
            names[storage],
            show(total),
            "total" if top is total else show(top),
            assign(_behind(equations, drains) & varying),
            [names[n] for n in drains],
            [final[n] if n in passed else "_" for n in drains],
        )
        routine.after = assign(later, kind(final))
    else:
        needed = _behind(equations, {*equations.outputs, *delays} | used_by(updates.values()))
        routine.before = assign(needed)
        routine.after = [(names[n], show(update)) for n, update in updates.items()]
        if any(names_in(update) & updates.keys() - {n} for n, update in updates.items()):
            # Every update reads the states as they were at the start of the step.
            spare = {state: scope.new(f"next_{state}") for state, _ in routine.after}
            routine.after = [(spare[state], text) for state, text in routine.after]
            routine.after += spare.items()
    routine.reads = [word for word in equations.inputs if word in needed]
    routine.inputs = [(names[n], scope.new(f"{n}_series")) for n in routine.reads]
    routine.outputs = [(scope.new(f"{n}_series"), final[n]) for n in equations.outputs]
    return routine


def program(model: Model, printer: type[PythonPrinter]) -> dict[str, Any]:
    """What the templates need: a routine for each kind of stage, and a call for each stage."""
    wiring, members = wire(model), Names()
    scope = Names(["dt", "flow", "first_day", "weather", *SEASONS])
    declared = [n for n, known in VARIABLES.items() if not (known.is_observation or known.spare)]
    arguments = {n: scope.new(n) for n in dict.fromkeys([*declared, *sorted(wiring.weather)])}
    streams: dict[Stream, str] = {name: name for name in SEASONS}
    streams.update(arguments.items())
    constants: dict[str, float] = {}
    routines: dict[Equations, Routine] = {}
    calls = []
    for number, stage in enumerate(wiring.stages):
        label, equations = stage.label or stage.element.name, stage.equations
        if equations not in routines:
            about = [stage.element.summary, stage.element.source]
            routines[equations] = _routine(scope.new(f"run_{label}"), about, equations, printer)
        routine = routines[equations]
        for name, stream in stage.inputs.items():
            if isinstance(stream, float) and stream not in streams:
                streams[stream] = scope.new(f"{name}{number}")
                constants[streams[stream]] = stream
        streams |= {(number, name): scope.new(f"{label}_{name}") for name in equations.outputs}
        calls.append(
            {
                "routine": routine,
                "inputs": [streams[stage.inputs[n]] for n in routine.reads],
                "parameters": [stage.names[name] for name in equations.parameters],
                "outputs": [streams[number, name] for name in equations.outputs],
            }
        )
    return {
        "routines": list(routines.values()),
        "calls": calls,
        "outlet": streams[wiring.outlet],
        "weather": {arguments[n]: variable(n) for n in arguments if n in wiring.weather},
        "columns": [name for name in arguments if name in wiring.weather],
        "arguments": list(arguments.values()),
        "constants": constants,
        "members": {name: members.new(name) for name in model.definitions},
        "soaking": any("soak(" in text for r in routines.values() for _, text in r.before),
        "stores": any(routine.store for routine in routines.values()),
        "lags": any(routine.delays for routine in routines.values()),
    }
