"""An element with its options chosen, as the symbolic equations that everything else reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter

import symengine

from hydrobit.errors import InputError
from hydrobit.models.bands import PLACES, in_bands
from hydrobit.models.element import SEASONS, STREAMS, Element, Lag, Option, Parameter
from hydrobit.models.formula import Expression, names_in, needed, parse
from hydrobit.records.variables import VARIABLES


@dataclass(frozen=True, eq=False)
class Equations:
    name: str
    parameters: Mapping[str, Parameter]
    initial: Mapping[str, Expression]
    """Every state's first value."""
    storages: tuple[str, ...]
    """The states that hold water."""
    in_transit: Mapping[str, str]
    """For each lag, the storage that counts the water in it."""
    formulas: Mapping[str, Expression | Lag]
    """In an order in which they can be computed."""
    updates: Mapping[str, Expression]
    capacity: Expression | None
    outflows: tuple[str, ...]
    losses: tuple[str, ...]
    gains: tuple[str, ...]
    inputs: tuple[str, ...]
    """The streams and series that the formulas read."""
    banded: Mapping[str, tuple[str, int]] = field(repr=False)
    """For each name that belongs to an elevation band, the element's own name and the band."""

    @property
    def implicit(self) -> bool:
        return bool(self.storages) and not self.updates

    @cached_property
    def lags(self) -> dict[str, Lag]:
        return {name: lag for name, lag in self.formulas.items() if isinstance(lag, Lag)}

    @property
    def outputs(self) -> tuple[str, ...]:
        """What goes downstream."""
        return self.outflows + (("unmet_demand",) if "unmet_demand" in self.formulas else ())

    @property
    def details(self) -> tuple[str, ...]:
        """What a detailed run reports besides."""
        return (*self.losses, *self.gains, *self.storages)

    @property
    def signs(self) -> dict[str, int]:
        """How each flux into or out of the catchment counts in the water balance."""
        return dict.fromkeys(self.gains, 1) | dict.fromkeys(self.losses, -1)

    @property
    def supply(self) -> Expression:
        """What enters an implicit store."""
        return parse(" + ".join(("inflow", *self.gains)))

    @cached_property
    def phases(self) -> tuple[list[str], list[str], list[str]]:
        """The formulas in the order of a run: once at its start, in each step, and in each step
        after an implicit store is solved."""
        moving, solved = {*self.inputs, *self.initial, *self.lags}, {*self.storages * self.implicit}
        phases: tuple[list[str], list[str], list[str]] = [], [], []
        for name, formula in self.formulas.items():
            for names in (moving, solved):
                if names & names_in(formula):
                    names.add(name)
            phases[(name in moving) + (name in solved)].append(name)
        return phases

    def for_reading(self) -> Equations:
        """Without the formulas that only give a number or another name a new one.

        They are the places where options plug in.
        """
        kept = {*self.outputs, *self.details, *(lag.source for lag in self.lags.values())}
        formulas: dict[str, Expression | Lag] = {}
        aliases: dict[Expression, Expression] = {}
        for name, formula in self.formulas.items():
            written = formula if isinstance(formula, Lag) else formula.xreplace(aliases)
            plain = not isinstance(written, Lag) and not written.args
            if plain and name not in kept and self.banded.get(name, ("",))[0] not in PLACES:
                aliases[symengine.Symbol(name)] = written
            else:
                formulas[name] = written
        updates = {name: update.xreplace(aliases) for name, update in self.updates.items()}
        return replace(self, formulas=formulas, updates=updates)

    def lines(self) -> list[str]:
        """The equations as plain text."""
        lines = [f"{name} starts at {first}" for name, first in self.initial.items()]
        for name, formula in self.formulas.items():
            if isinstance(formula, Lag):
                length = parse("t") * parse(formula.length)
                formula = (
                    f"{formula.source}, delayed so that {formula.arrived} has arrived "
                    f"after {length} days"
                )
            lines.append(f"{name} = {formula}")
        if self.implicit:
            change = " - ".join([str(self.supply), *self.outflows, *self.losses])
            lines.append(f"d({self.storages[0]})/dt = {change}, by implicit Euler")
        return lines + [f"next {name} = {update}" for name, update in self.updates.items()]

    def drains(self) -> dict[str, Expression]:
        """An implicit store's outflows and losses, written out in terms of its storage."""
        inlined: dict[Expression, Expression] = {}
        for name in self.phases[2]:
            inlined[symengine.Symbol(name)] = self.formulas[name].xreplace(inlined)  # type: ignore[union-attr]
        return {name: parse(name).xreplace(inlined) for name in (*self.outflows, *self.losses)}


@cache
def resolve(element: Element, options: tuple[str, ...] = ()) -> Equations:
    """Merge the options into the element, and keep what its fluxes depend on."""
    chosen = [element.options[name] for name in options]
    formulas: dict[str, Expression | Lag] = {}
    parameters: dict[str, Parameter] = {}
    parts: list[Element | Option] = [element, *chosen]
    for part in parts:
        parameters |= part.parameters
        formulas |= {name: parse(text) for name, text in part.formulas.items()} | dict(part.lags)
    outflows, losses, gains = (
        tuple(name for part in parts for name in getattr(part, kind))
        for kind in ("outflows", "losses", "gains")
    )
    initial = {name: parse(text) for name, text in {**element.storages, **element.memories}.items()}
    updates = {name: parse(text) for name, text in element.updates.items()}
    storages, banded = list(element.storages), dict[str, tuple[str, int]]()
    if heights := tuple(height for option in chosen for height in option.bands):
        banded, (formulas, initial, updates) = in_bands(
            heights, outflows + losses + gains, element.sources, (formulas, initial, updates)
        )
        storages = [name for name in initial if banded.get(name, (name,))[0] in storages]
    if "evaporation" in losses:
        formulas.setdefault("unmet_demand", parse("max(demand - evaporation, 0)"))
    lags = {name: lag for name, lag in formulas.items() if isinstance(lag, Lag)}
    in_transit = {name: f"{name}_in_transit" for name in lags}
    for name, held in in_transit.items():
        storages.append(held)
        initial[held] = parse("0")
        updates[held] = parse(f"max({held} + dt * ({lags[name].source} - {name}), 0)")

    capacity = parse(element.capacity) if element.capacity else None
    wanted = [*outflows, *losses, *gains, *in_transit.values(), *names_in(capacity or parse("0"))]
    wanted += [
        *formulas.keys() & {"unmet_demand"},
        *([*initial, "inflow"] if initial and not updates else []),
    ]
    used = needed(wanted, formulas, initial, updates)
    readable = [*STREAMS, *(n for n, v in VARIABLES.items() if not v.is_observation), *SEASONS]
    readable += [name for name in element.inputs if name not in readable]
    if missing := used - {*formulas, *initial, *parameters, *readable, "dt"}:
        raise InputError(
            f"The element {element.name} does not define {', '.join(sorted(missing))}. "
            "List a series of your own under its `inputs`, or give it with --input."
        )
    initial = {name: value for name, value in initial.items() if name in used}
    if set(initial) - set(updates) and (updates or len(initial) > 1):
        raise InputError(f"The element {element.name} has several states: give each an update.")
    _check_order(element.name, {*readable}, parameters, formulas, initial, () if updates else gains)
    graph = {n: sorted(names_in(f) & set(formulas)) for n, f in formulas.items() if n in used}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise InputError(f"The formulas of {element.name} are circular: {error.args[1]}") from None
    equations = Equations(
        name=element.name,
        parameters={name: p for name, p in parameters.items() if name in used},
        initial=initial,
        storages=tuple(name for name in storages if name in used),
        in_transit=in_transit,
        formulas={name: formulas[name] for name in order},
        updates={name: value for name, value in updates.items() if name in initial},
        capacity=capacity,
        outflows=outflows,
        losses=losses,
        gains=gains,
        inputs=tuple(name for name in readable if name in used),
        banded=banded,
    )
    return equations if element.conserves_water or equations.implicit else with_imbalance(equations)


def with_imbalance(equations: Equations) -> Equations:
    """An explicit scheme with a further gain: the water that it makes, or loses."""
    # Both of an operator's operands receive the whole inflow, so that has entered twice.
    made = parse("inflow - left - right" if "left" in equations.inputs else "-inflow")
    for name, sign in (dict.fromkeys(equations.outflows, -1) | equations.signs).items():
        made -= sign * parse(name)
    for name in equations.storages:
        made += (equations.updates[name] - parse(name)) / parse("dt")
    return replace(
        equations,
        formulas={**equations.formulas, "imbalance": made},
        gains=(*equations.gains, "imbalance"),
        inputs=tuple(dict.fromkeys(("inflow", *equations.inputs))),
    )


def _check_order(
    name: str,
    readable: set[str],
    parameters: Mapping[str, Parameter],
    formulas: Mapping[str, Expression | Lag],
    initial: Mapping[str, Expression],
    implicit_gains: tuple[str, ...],
) -> None:
    """Refuse formulas that need a value before it exists."""
    for state, first in initial.items():
        if needed(names_in(first), formulas) & {*readable, *initial}:
            raise InputError(f"In {name}, the start of {state} may depend on parameters only.")
    if needed(implicit_gains, formulas) & set(initial):
        raise InputError(f"In {name}, a gain depends on the storage. Give the store `updates`.")
    for lag in (formula for formula in formulas.values() if isinstance(formula, Lag)):
        if lag.time not in parameters:
            raise InputError(f"In {name}, a lag's time must be a parameter, unlike {lag.time}.")
    if taken := {*parameters, *formulas, *initial} & {*readable, "dt", "imbalance"}:
        raise InputError(f"{name} redefines {', '.join(sorted(taken))}. Choose other names.")
