"""Which trees the open search may make. It knows elements only by what they declare."""

import math
from dataclasses import dataclass
from functools import cached_property
from random import Random

from hydrobit.discovery.moves import Moves, with_option
from hydrobit.errors import unknown
from hydrobit.fitting.adaptation import with_pet_fallback
from hydrobit.models.element import Element, Role
from hydrobit.models.equations import resolve
from hydrobit.models.library import Library
from hydrobit.models.model import Model
from hydrobit.models.tree import Chain, Part, part, rebuild, walk
from hydrobit.models.wiring import wire


def meaningful(chain: Chain) -> bool:
    """Whether water goes the way it does in a catchment.

    Roles never fall along a path. The weather is corrected, and snow and canopy act, once and
    before any branch. Some store evaporates, and no junction is idle.
    """

    def follow(chain: Chain, reached: int, trunk: bool) -> int | None:
        for index, item in enumerate(chain):
            role = item.element.role
            if role is not Role.JUNCTION:
                repeatable = role in (Role.ROUTING, Role.CHANNEL)
                twin = (
                    index and chain[index - 1].element == item.element and not item.element.storages
                )
                if role < reached + (not repeatable) or (role <= Role.CANOPY and not trunk) or twin:
                    return None
                if role is Role.ARITHMETIC or (role is Role.CHANNEL and not trunk):
                    return None
                reached = role
            if item.branches:
                floor = reached if item.zones else max(reached, Role.CANOPY)
                ends = [follow(b, floor, trunk and bool(item.zones)) for b in item.branches]
                if None in ends or (not item.equations.initial and not any(item.branches)):
                    return None
                reached = max(end for end in ends if end is not None)
        return reached

    evaporates = any("evaporation" in item.equations.losses for item in walk(chain))
    return evaporates and follow(chain, -1, True) is not None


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
    max_parameters: int = 30
    max_parts: int = 14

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
        return faults + max(size - self.max_parameters, 0) / 8

    def adapted(self, model: Model) -> Model:
        """The model with stand-ins for the series that the data lack, and with known heights."""

        def adapt(item: Part) -> Part:
            for element in self.library.values():
                lacking = {*item.equations.inputs} - self.weather
                if element.stands_in_for in lacking and element.role is item.element.role:
                    return part(element)
            for option in item.element.options if self.heights_known else ():
                if _needs_heights(item.element, option):
                    return with_option(item, option)
            return item

        return with_pet_fallback(Model(rebuild(model.chain, adapt)), self.weather)

    def repaired(self, model: Model, rng: Random) -> Model | None:
        """Mutate a model until it meets the user's conditions."""
        faults = self.faults(model)
        for _ in range(300):
            if not faults:
                return model
            mutant = self.moves.mutant(model, model, rng)
            if (left := self.faults(mutant)) < faults:
                model, faults = mutant, left
        return None
