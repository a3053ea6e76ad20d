"""A model's wiring as functions and calls, in the order in which the kernel computes them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from hydrobit.export.printing import Names, PythonPrinter
from hydrobit.models import Model
from hydrobit.models.element import FORCING, Lag
from hydrobit.models.equations import Equations, names_in, parse
from hydrobit.models.wiring import wire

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
    own = ["dt", *equations.parameters, *sorted(equations.reads), *equations.initial, *formulas]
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
    counted = used_by(
        [
            *formulas.values(),
            *(u for n, u in equations.updates.items() if not n.endswith("_in_transit")),
        ]
    )
    idle = {f"{word}_in_transit" for word in delays} - counted
    initial = {n: first for n, first in equations.initial.items() if n not in idle}
    updates = {n: update for n, update in equations.updates.items() if n not in idle}
    shaping = {n for lag in equations.lags.values() for n in names_in(lag) - {lag.source}}
    routine.start = assign(_behind(equations, used_by(initial.values()) | shaping))
    routine.start += [(names[n], show(first)) for n, first in initial.items()]
    share = scope.new("t")
    for word, lag in equations.lags.items():
        arrived = kind(names | {"t": share})(parse(lag.arrived))
        length = show(parse(lag.time) * lag.span)
        routine.delays.append(Delay(delays[word], length, share, arrived))

    final = names
    if equations.implicit:
        storage, drains = equations.storages[0], (*equations.outflows, *equations.losses)
        total = parse(f"{storage} + dt * ({' + '.join(('inflow', *equations.gains))})")
        top = total if equations.capacity is None else equations.capacity
        varying = {n for n in formulas if storage in _behind(equations, [n])}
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
    routine.reads = [word for word in (*equations.inputs, *FORCING) if word in needed]
    routine.inputs = [(names[n], scope.new(f"{n}_series")) for n in routine.reads]
    routine.outputs = [(scope.new(f"{n}_series"), final[n]) for n in equations.outputs]
    return routine


def program(model: Model, printer: type[PythonPrinter]) -> dict[str, Any]:
    """What the templates need: a routine for each kind of stage, and a call for each stage."""
    wiring, scope, members = (
        wire(model),
        Names(["dt", "flow", "first_day", "weather", *FORCING]),
        Names(),
    )
    weather, *stages = wiring.stages
    streams = dict(zip(weather.outputs.values(), ("precipitation", "pet"), strict=True))
    elements = {label: item.element for item, label, _ in model.parts()}
    routines: dict[Equations, Routine] = {}
    calls = []
    for stage in stages:
        label, equations, element = (
            stage.label or "join",
            stage.equations,
            elements.get(stage.label),
        )
        if equations not in routines:
            about = [element.summary, element.source] if element else ["Adds two branches"]
            routines[equations] = _routine(scope.new(f"run_{label}"), about, equations, printer)
        routine = routines[equations]
        streams |= {number: scope.new(f"{label}_{n}") for n, number in stage.outputs.items()}
        calls.append(
            {
                "routine": routine,
                "inputs": [
                    streams[stage.inputs[n]] if n in stage.inputs else n for n in routine.reads
                ],
                "parameters": [stage.names[name] for name in equations.parameters],
                "outputs": [streams[number] for number in stage.outputs.values()],
            }
        )
    return {
        "routines": list(routines.values()),
        "calls": calls,
        "outlet": streams[wiring.outlet],
        "weather": [name for name in FORCING if name in wiring.forcing],
        "members": {name: members.new(name) for name in model.definitions},
        "stores": any(routine.store for routine in routines.values()),
        "lags": any(routine.delays for routine in routines.values()),
    }
