"""Which trees the open search may make. It knows elements only by what they declare."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

from hydrobit.discovery.moves import Moves
from hydrobit.errors import unknown
from hydrobit.fitting.adaptation import RISES, Facts, adapted, ignores_heights
from hydrobit.models.element import STREAMS, Element, Option, Role
from hydrobit.models.equations import resolve
from hydrobit.models.library import Library
from hydrobit.models.model import Model
from hydrobit.models.tree import Chain, Part, altered, part, rebuild, walk
from hydrobit.models.wiring import wire


def meaningful(chain: Chain) -> bool:
    """Whether water goes the way it does in a catchment.

    Roles never fall along a path. The weather is corrected, and snow and canopy act, once and
    before any branch. Some store evaporates, and no part is idle or at odds with another.
    """

    def follow(chain: Chain, reached: int, trunk: bool) -> int | None:
        for index, item in enumerate(chain):
            role = item.element.role
            if role is not Role.JUNCTION:
                repeatable = role in (Role.ROUTING, Role.CHANNEL)
                twin = index and chain[index - 1].element == item.element
                if role < reached + (not repeatable) or (role <= Role.CANOPY and not trunk) or twin:
                    return None
                if role is Role.ARITHMETIC or (role is Role.CHANNEL and not trunk):
                    return None
                reached = role
            if item.branches:
                floor = reached if item.zones else max(reached, Role.CANOPY)
                ends = [follow(b, floor, trunk and bool(item.zones)) for b in item.branches]
                if None in ends or _idle(item):
                    return None
                reached = max(end for end in ends if end is not None)
        return reached

    parts = list(walk(chain))
    uses = Counter(item.element for item in parts)
    # A published block keeps its parameters' names, and comes once.
    if any(count > (2 if element.prefixed else 1) for element, count in uses.items()):
        return False
    # Two terms that add or remove unseen water could cancel, and mean nothing.
    unseen = [
        name
        for item in parts
        for name in item.equations.signs
        if name != "evaporation" and name not in item.element.sources
    ]
    evaporates = any(
        item.element.storages and "evaporation" in item.equations.losses for item in parts
    )
    return evaporates and len(unseen) < 2 and follow(chain, min(Role) - 1, True) is not None


def size_of(model: Model) -> int:
    """Its parameters, less those that are facts of the catchment."""
    parts = walk(model.chain)
    return sum(not p.given for item in parts for p in item.equations.parameters.values())


def _holds_water(chain: Chain) -> bool:
    return any(item.element.storages for item in walk(chain))


def _idle(item: Part) -> bool:
    """Whether its branches do nothing, or a store's percolation reaches no other store."""
    if item.element.storages:
        return not all(map(_holds_water, item.branches[1:]))
    filled = [branch for branch in item.branches if branch]
    if len(filled) == 1 and item.element.role is Role.JUNCTION and not item.zones:
        first, *rest = filled[0]
        return not rest and first.element.role is Role.JUNCTION and not all(first.branches)
    return not filled


@dataclass(frozen=True)
class Grammar:
    library: Library
    weather: frozenset[str]
    require: tuple[str, ...] = ()
    """Elements, or options written like `snow(bands)`, that every tree has."""
    forbid: tuple[str, ...] = ()
    facts: Facts = field(default_factory=dict)
    max_parameters: int = 38
    max_parts: int = 16

    def __post_init__(self) -> None:
        options = [f"{n}({o})" for n, element in self.library.items() for o in element.options]
        for name in (*self.require, *self.forbid):
            if name not in (*self.library, *options):
                raise unknown("element", name, options if "(" in name else self.library)

    @cached_property
    def moves(self) -> Moves:
        def usable(name: str, it: Element | Option) -> bool:
            called = it.called_for_by in self._known or not it.called_for_by
            # An element that needs nothing more may serve without its call.
            called |= isinstance(it, Element) and not it.inputs
            return name in self.require or (
                it.searched and called and it.stands_in_for not in self.weather
            )

        return Moves(
            {
                e: [
                    name
                    for name, option in e.options.items()
                    if usable(f"{e.name}({name})", option)
                ]
                for e in self.library.values()
                if usable(e.name, e)
            }
        )

    @cached_property
    def _known(self) -> frozenset[str]:
        return self.weather.union(self.facts)

    @cached_property
    def _bound(self) -> dict[Element, set[str]]:
        """For each element, the options that the catchment calls for and no edit may drop."""
        bound = {}
        for element in self.library.values():
            called = {
                option.group or name: name
                for name, option in element.options.items()
                if option.called_for_by in self._known and not option.searched
            }
            bound[element] = set(called.values())
        return bound

    def _heeds_the_catchment(self, model: Model, parts: list[Part]) -> bool:
        elements = {item.element for item in parts}
        called = (e for e in self._bound if e.called_for_by in self._known)
        return (
            all(self._bound.get(item.element, set()) <= {*item.options} for item in parts)
            and all(e in elements for e in called if not e.searched)
            and not (RISES[0] in self.facts and ignores_heights(model.chain))
        )

    def allows(self, model: Model) -> bool:
        return self.faults(model) == 0

    def faults(self, model: Model) -> float:
        """How far a tree is from meeting the user's conditions. Infinite if it makes no sense."""
        parts = list(walk(model.chain))
        if len(parts) > self.max_parts or not meaningful(model.chain):
            return math.inf
        if not (wire(model).weather <= self.weather and self._heeds_the_catchment(model, parts)):
            return math.inf
        features = {name for item in parts for name in item.features}
        faults = sum(name not in features for name in self.require)
        faults += sum(name in self.forbid for item in parts for name in item.processes)
        # Each parameter too many counts for little, so that no required part is dropped for it.
        return faults + min(max(size_of(model) - self.max_parameters, 0), 60) / 64

    def adapted(self, model: Model) -> Model:
        """With what the catchment calls for, and without what needs a series that it lacks."""

        def adapt(item: Part) -> Part:
            for element in self.library.values():
                lacking = {*item.equations.inputs} - self.weather
                if element.stands_in_for in lacking and element.role is item.element.role:
                    return part(element)
            for option in item.options:
                if {*resolve(item.element, (option,)).inputs} - {*STREAMS} - self.weather:
                    item = altered(item, [name for name in item.options if name != option])
            return item

        return adapted(Model(rebuild(model.chain, adapt)), self.weather, self.facts, trial=True)

    def repaired(self, model: Model) -> Model | None:
        """The model after the fewest edits that make it meet the user's conditions, if any do."""
        faults = self.faults(model)
        while faults:
            edits = (edit() for edit in self.moves.neighbours(model).values())
            model, earlier = min(edits, key=lambda m: (self.faults(m), -len(m.structure))), faults
            if (faults := self.faults(model)) >= earlier:
                return None
        return model
