"""An element with its options chosen, as the symbolic equations that everything else reads."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

import symengine

from hydrobit.errors import InputError
from hydrobit.models.element import FORCING, STREAMS, Element, Lag, Option, Parameter

Expression = Any
"""A SymEngine expression."""


@dataclass(frozen=True, eq=False)
class Equations:
    name: str
    parameters: Mapping[str, Parameter]
    initial: Mapping[str, Expression]
    """Every state's first value."""
    storages: tuple[str, ...]
    """The states that hold water."""
    formulas: Mapping[str, Expression | Lag]
    """In an order in which they can be computed."""
    updates: Mapping[str, Expression]
    capacity: Expression | None
    outflows: tuple[str, ...]
    losses: tuple[str, ...]
    gains: tuple[str, ...]
    reads: frozenset[str]
    """The streams and forcing that the formulas use."""

    @property
    def implicit(self) -> bool:
        return bool(self.storages) and not self.updates

    @cached_property
    def lags(self) -> dict[str, Lag]:
        return {name: lag for name, lag in self.formulas.items() if isinstance(lag, Lag)}

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(name for name in STREAMS if name in self.reads)

    @property
    def outputs(self) -> tuple[str, ...]:
        """What goes downstream."""
        return self.outflows + (("unmet_demand",) if "unmet_demand" in self.formulas else ())

    @property
    def details(self) -> tuple[str, ...]:
        """What a detailed run reports besides."""
        return (*self.losses, *self.gains, *self.storages)

    def for_reading(self) -> "Equations":
        """Without the formulas that only give a number or another name a new one.

        They are the places where options plug in.
        """
        kept = {*self.outputs, *self.details, *(lag.source for lag in self.lags.values())}
        formulas: dict[str, Expression | Lag] = {}
        aliases: dict[Expression, Expression] = {}
        for name, formula in self.formulas.items():
            written = formula if isinstance(formula, Lag) else formula.xreplace(aliases)
            plain = not isinstance(written, Lag) and not written.args
            if plain and name not in kept and not re.fullmatch(r"height\d", name):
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
                length = formula.time if formula.span == 1 else f"{formula.span}*{formula.time}"
                formula = (
                    f"{formula.source}, delayed so that {formula.arrived} has arrived "
                    f"after t*{length} days"
                )
            lines.append(f"{name} = {formula}")
        if self.implicit:
            change = " - ".join([" + ".join(["inflow", *self.gains]), *self.outflows, *self.losses])
            lines.append(f"d({self.storages[0]})/dt = {change}, by implicit Euler")
        return lines + [f"next {name} = {update}" for name, update in self.updates.items()]

    def drains(self) -> dict[str, Expression]:
        """An implicit store's outflows and losses, written out in terms of its storage."""
        inlined: dict[Expression, Expression] = {}
        for name, formula in self.formulas.items():
            written = formula.xreplace(inlined)  # type: ignore[union-attr]
            if self.storages[0] in names_in(written):
                inlined[symengine.Symbol(name)] = written
        return {name: parse(name).xreplace(inlined) for name in (*self.outflows, *self.losses)}


@cache
def parse(formula: str) -> Expression:
    try:
        return symengine.sympify(formula)
    except (RuntimeError, symengine.SympifyError) as error:
        raise InputError(f"The formula {formula!r} cannot be read: {error}") from None


def names_in(formula: Expression | Lag) -> set[str]:
    if isinstance(formula, Lag):
        return {formula.source, formula.time} | names_in(parse(formula.arrived)) - {"t"}
    return {str(symbol) for symbol in formula.free_symbols}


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
    fluxes = (*outflows, *losses, *gains)
    initial = {name: parse(text) for name, text in {**element.storages, **element.memories}.items()}
    updates = {name: parse(text) for name, text in element.updates.items()}
    if heights := tuple(height for option in chosen for height in option.bands):
        formulas, initial, updates = _in_bands(heights, fluxes, formulas, initial, updates)
    if "evaporation" in losses:
        formulas.setdefault("unmet_demand", parse("max(demand - evaporation, 0)"))
    for name, lag in list(formulas.items()):
        if isinstance(lag, Lag):
            initial[f"{name}_in_transit"] = parse("0")
            updates[f"{name}_in_transit"] = parse(
                f"max({name}_in_transit + dt * ({lag.source} - {name}), 0)"
            )

    capacity = parse(element.capacity) if element.capacity else None
    wanted = [*fluxes, *(n for n in (*formulas, *initial) if n.endswith(("_demand", "_transit")))]
    used = _needed(wanted + sorted(names_in(capacity or parse("0"))), formulas, initial, updates)
    if not updates and initial:
        used |= _needed([*initial, "inflow"], formulas, initial)
    if missing := used - {*formulas, *initial, *parameters, *FORCING, *STREAMS, "dt"}:
        raise InputError(
            f"The element {element.name} does not define {', '.join(sorted(missing))}."
        )
    initial = {name: value for name, value in initial.items() if name in used}
    if set(initial) - set(updates) and (updates or len(initial) > 1):
        raise InputError(f"The element {element.name} has several states: give each an update.")
    _check_order(element.name, parameters, formulas, initial, gains if not updates else ())
    graph = {n: sorted(names_in(f) & set(formulas)) for n, f in formulas.items() if n in used}
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        raise InputError(f"The formulas of {element.name} are circular: {error.args[1]}") from None
    return Equations(
        name=element.name,
        parameters={name: p for name, p in parameters.items() if name in used},
        initial=initial,
        storages=tuple(n for n in initial if n.rstrip("0123456789") not in element.memories),
        formulas={name: formulas[name] for name in order},
        updates={name: value for name, value in updates.items() if name in used},
        capacity=capacity,
        outflows=outflows,
        losses=losses,
        gains=gains,
        reads=frozenset(used & {*FORCING, *STREAMS}),
    )


def _check_order(
    name: str,
    parameters: Mapping[str, Parameter],
    formulas: Mapping[str, Expression | Lag],
    initial: Mapping[str, Expression],
    implicit_gains: tuple[str, ...],
) -> None:
    """Refuse formulas that need a value before it exists."""
    for state, first in initial.items():
        if _needed(names_in(first), formulas) & {*FORCING, *STREAMS, *initial}:
            raise InputError(f"In {name}, the start of {state} may depend on parameters only.")
    if _needed(implicit_gains, formulas) & set(initial):
        raise InputError(f"In {name}, a gain depends on the storage. Give the store `updates`.")
    for lag in (formula for formula in formulas.values() if isinstance(formula, Lag)):
        if lag.time not in parameters:
            raise InputError(f"In {name}, a lag's time must be a parameter, unlike {lag.time}.")
    if taken := {*parameters, *formulas, *initial} & {*FORCING, *STREAMS, "dt"}:
        raise InputError(f"{name} redefines {', '.join(sorted(taken))}. Choose other names.")


def _needed(wanted: Iterable[str], *tables: Mapping[str, Expression]) -> set[str]:
    used: set[str] = set()
    waiting = list(wanted)
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            waiting += [n for table in tables if name in table for n in names_in(table[name])]
    return used


def _in_bands(
    heights: tuple[str, ...], fluxes: tuple[str, ...], *tables: dict[str, Expression]
) -> tuple[dict[str, Expression], ...]:
    """Number the states, and the formulas that depend on them or on height, once for each band.

    Each band gets its share of the inflow, so storages and fluxes add up over the catchment.
    """
    formulas, initial, _ = tables
    formulas["area"] = symengine.Rational(1, len(heights))
    varying = {"height", *initial}
    local = {name for name in (*formulas, *initial) if _needed([name], formulas) & varying}
    banded = tuple({n: f for n, f in table.items() if n not in local} for table in tables)
    for band, height in enumerate(heights, 1):
        renamed = {symengine.Symbol(name): symengine.Symbol(f"{name}{band}") for name in local}
        for table, source in zip(banded, tables, strict=True):
            table |= {f"{n}{band}": f.xreplace(renamed) for n, f in source.items() if n in local}
        banded[0][f"height{band}"] = parse(height)
    for flux in fluxes:
        parts = (f"{flux}{band}" for band in range(1, len(heights) + 1))
        banded[0][flux] = parse(" + ".join(parts))
    return banded
