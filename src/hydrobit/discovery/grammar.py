"""Which trees the open search may make. It knows elements only by what they declare."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from hydrobit.discovery.moves import Moves, altered, with_option
from hydrobit.errors import unknown
from hydrobit.fitting.adaptation import with_pet_fallback
from hydrobit.models.element import STREAMS, Element, Role
from hydrobit.models.equations import resolve
from hydrobit.models.library import Library
from hydrobit.models.model import Model
from hydrobit.models.tree import Chain, Part, part, rebuild, walk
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
    unseen = [n for item in parts for n in item.equations.signs if n != "evaporation"]
    evaporates = any(
        item.element.storages and "evaporation" in item.equations.losses for item in parts
    )
    return evaporates and len(unseen) < 2 and follow(chain, min(Role) - 1, True) is not None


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


def _needs_heights(element: Element, *options: str) -> bool:
    return any(p.given for p in resolve(element, options).parameters.values())


@dataclass(frozen=True)
class Grammar:
    library: Library
    weather: frozenset[str]
    require: tuple[str, ...] = ()
    """Elements, or options written like `snow(bands)`, that every tree has."""
    forbid: tuple[str, ...] = ()
    heights_known: bool = False
    max_parameters: int = 36
    max_parts: int = 16

    def __post_init__(self) -> None:
        options = [f"{n}({o})" for n, element in self.library.items() for o in element.options]
        for name in (*self.require, *self.forbid):
            if name not in (*self.library, *options):
                raise unknown("element", name, options if "(" in name else self.library)

    @cached_property
    def moves(self) -> Moves:
        def usable(name: str, searched: bool, stands_in_for: str) -> bool:
            return name in self.require or (searched and stands_in_for not in self.weather)

        return Moves(
            {
                e: [
                    n
                    for n, o in e.options.items()
                    if usable(f"{e.name}({n})", o.searched, o.stands_in_for)
                ]
                for e in self.library.values()
                if usable(e.name, e.searched, e.stands_in_for)
            }
        )

    def allows(self, model: Model) -> bool:
        return self.faults(model) == 0

    def faults(self, model: Model) -> float:
        """How far a tree is from meeting the user's conditions. Infinite if it makes no sense."""
        parts = list(walk(model.chain))
        if len(parts) > self.max_parts or not meaningful(model.chain):
            return math.inf
        if not wire(model).weather <= self.weather:
            return math.inf
        if self.heights_known and any(
            item.element.role is Role.SNOW and not _needs_heights(item.element, *item.options)
            for item in parts
        ):
            return math.inf
        features = {name for item in parts for name in item.features}
        faults = sum(name not in features for name in self.require)
        faults += sum(name in self.forbid for item in parts for name in item.processes)
        size = sum(not p.given for item in parts for p in item.equations.parameters.values())
        # Each parameter too many counts for little, so that no required part is dropped for it.
        return faults + min(max(size - self.max_parameters, 0), 60) / 64

    def adapted(self, model: Model) -> Model:
        """The model with known heights, and without what needs a series that the data lack."""

        def adapt(item: Part) -> Part:
            for element in self.library.values():
                lacking = {*item.equations.inputs} - self.weather
                if element.stands_in_for in lacking and element.role is item.element.role:
                    return part(element)
            for option in item.options:
                if {*resolve(item.element, (option,)).inputs} - {*STREAMS} - self.weather:
                    item = altered(item, [name for name in item.options if name != option])
            for option in item.element.options if self.heights_known else ():
                if _needs_heights(item.element, option):
                    return with_option(item, option)
            return item

        return with_pet_fallback(Model(rebuild(model.chain, adapt)), self.weather)

    def repaired(self, model: Model) -> Model | None:
        """The model after the fewest edits that make it meet the user's conditions, if any do."""
        faults = self.faults(model)
        while faults:
            edits = (edit() for edit in self.moves.neighbours(model).values())
            model, earlier = min(edits, key=lambda m: (self.faults(m), -len(m.structure))), faults
            if (faults := self.faults(model)) >= earlier:
                return None
        return model
