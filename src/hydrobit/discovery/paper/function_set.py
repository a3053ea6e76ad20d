"""The paper's function set: M01 to M12, arithmetic, constants, and the series P and E."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from hydrobit.fitting.adaptation import with_pet_fallback
from hydrobit.fitting.problem import Problem
from hydrobit.models.elements.arithmetic import CONSTANT, OPERATIONS, POTENTIAL, SIGNS
from hydrobit.models.model import Model, parse_model
from hydrobit.models.named import SUPERFLEX
from hydrobit.models.tree import Chain, part

SERIES = {"P": "precipitation", "E": "pet"}
DEPTH = 3
CROSSOVER = 0.7
MUTATIONS = {"constants": 0.7, "subtree": 0.5, "node": 0.3, "promote": 0.3}
_ELEMENTS = {sign: element for element, sign in SIGNS.items()}


class Gene(NamedTuple):
    """A model's name, an operator, "P", "E", or "" for a constant.

    Below a model, each child is one parameter scaled to 0..1: a constant or arithmetic on them.
    """

    symbol: str
    children: tuple[Gene, ...] = ()
    value: float = 0.0


class Site(NamedTuple):
    gene: Gene
    route: tuple[int, ...]
    is_parameter: bool


def _sites(gene: Gene, route: tuple[int, ...] = (), is_parameter: bool = False) -> Iterator[Site]:
    yield Site(gene, route, is_parameter)
    below = is_parameter or gene.symbol not in OPERATIONS
    for index, child in enumerate(gene.children):
        yield from _sites(child, (*route, index), below)


def _grafted(gene: Gene, route: tuple[int, ...], scion: Gene) -> Gene:
    if not route:
        return scion
    children = list(gene.children)
    children[route[0]] = _grafted(children[route[0]], route[1:], scion)
    return Gene(gene.symbol, tuple(children))


def _height(gene: Gene) -> int:
    return 1 + max(map(_height, gene.children)) if gene.children else 0


def _number(gene: Gene) -> float:
    return (
        float(OPERATIONS[gene.symbol](*map(_number, gene.children))) if gene.symbol else gene.value
    )


def point_of(gene: Gene) -> list[float]:
    """A model node's parameters in the unit cube."""
    return [min(_number(child), 1.0) if child.symbol else child.value for child in gene.children]


class SuperflexLibrary:
    """`inherit` lets a node mutation keep parameters by name. The paper keeps them by position."""

    def __init__(
        self, problem: Problem, starts: Sequence[Model] = (), inherit: bool = True
    ) -> None:
        weather = problem.inputs.series
        self.spaces = {
            name: problem.space(with_pet_fallback(parse_model(name), weather)) for name in SUPERFLEX
        }
        self.series = [symbol for symbol, name in SERIES.items() if name in weather]
        self.starts, self.inherit = starts, inherit
        self._names = {space.model.structure: name for name, space in self.spaces.items()}

    def grow(self, rng: Random, room: int = DEPTH, is_parameter: bool = False) -> Gene:
        """A random tree. Every function of the set is as likely as any other."""
        if is_parameter:
            symbol = rng.choice(list(OPERATIONS)) if room and rng.random() < 0.1 else ""
        elif room == 0 or (room < DEPTH and rng.random() < 0.3):
            symbol = rng.choice(["", *self.series])
        else:
            symbol = rng.choice([*self.spaces, *OPERATIONS])
        if symbol in self.spaces:
            size = len(self.spaces[symbol])
            return Gene(symbol, tuple(self.grow(rng, room - 1, True) for _ in range(size)))
        if symbol in OPERATIONS:
            return Gene(symbol, tuple(self.grow(rng, room - 1, is_parameter) for _ in range(2)))
        return Gene(symbol, (), 0.0 if symbol else rng.random())

    def vary(self, select: Callable[[], Gene], rng: Random, progress: float) -> Gene:
        """A child by subtree crossover or by one of the four mutations."""
        parent = select()
        sites = list(_sites(parent))
        site = rng.choice(sites)
        room = DEPTH - len(site.route)
        if rng.random() < CROSSOVER:
            donors = [s.gene for s in _sites(select()) if s.is_parameter == site.is_parameter]
            scion = rng.choice(donors) if donors else site.gene
            return _grafted(parent, site.route, scion) if _height(scion) <= room else parent
        match rng.choices(list(MUTATIONS), list(MUTATIONS.values()))[0]:
            case "constants":
                return _jittered(parent, rng, 0.2 * (1 - progress) + 0.005)
            case "subtree":
                return _grafted(parent, site.route, self.grow(rng, room, site.is_parameter))
            case "node":
                site = rng.choice([s for s in sites if s.gene.children] or sites)
                return _grafted(parent, site.route, self._renamed(site.gene, rng))
        return rng.choice([s.gene for s in sites[1:] if not s.is_parameter] or [parent])

    def _renamed(self, gene: Gene, rng: Random) -> Gene:
        if gene.symbol in OPERATIONS:
            return Gene(rng.choice(list(OPERATIONS)), gene.children)
        if gene.symbol not in self.spaces:
            return self.grow(rng, 0)
        symbol = rng.choice(list(self.spaces))
        names = list(self.spaces[symbol].free)
        old = self.spaces[gene.symbol].free if self.inherit else names
        kept = dict(zip(old, gene.children, strict=False))
        return Gene(symbol, tuple(kept.get(name) or Gene("", (), rng.random()) for name in names))

    def express(self, gene: Gene) -> Model:
        if gene.symbol in self.spaces:
            return self.spaces[gene.symbol].model_at(np.array(point_of(gene)))
        if gene.symbol in OPERATIONS:
            branches = tuple(self.express(child).chain for child in gene.children)
            return Model((part(_ELEMENTS[gene.symbol], branches=branches),))
        leaves = {
            "P": (),
            "E": (part(POTENTIAL),),
            "": (part(CONSTANT, values={"value": gene.value}),),
        }
        return Model(leaves[gene.symbol])

    def encode(self, chain: Chain) -> Gene | None:
        """The gene of a model, if the function set can make it."""
        if name := self._names.get(Model(chain).structure):
            point = self.spaces[name].point(Model(chain).parameters).tolist()
            return Gene(name, tuple(Gene("", (), value) for value in point))
        if not chain:
            return Gene("P")
        item = chain[0]
        if len(chain) == 1 and item.element in SIGNS:
            left, right = map(self.encode, item.branches)
            return Gene(SIGNS[item.element], (left, right)) if left and right else None
        if len(chain) == 1 and item.element in (CONSTANT, POTENTIAL):
            return Gene("", (), item.values[0][1]) if item.values else Gene("E")
        return None

    def founders(self, rng: Random) -> list[Model]:
        return [*self.starts, *(space.model for space in self.spaces.values())]

    def child(self, select: Callable[[], Model], rng: Random, progress: float) -> Model:
        """Local search undoes small changes, so a child gets a new node or a fresh start."""

        def parent() -> Gene:
            return self.encode(select().chain) or self.grow(rng)

        gene, chance = self.vary(parent, rng, 0), rng.random()
        if chance < 0.4 and gene.symbol in self.spaces:
            return self.spaces[gene.symbol].model
        if chance < 0.6:
            gene = self._renamed(gene, rng)
        elif chance < 0.68 and gene.symbol in self.spaces:
            gene = Gene(rng.choice(list(OPERATIONS)), (gene, self.grow(rng, 1)))
        else:
            gene = _jittered(gene, rng, 0.2)
        return self.express(gene)

    def rivals(self, leader: Model) -> list[Model]:
        """An operator's operands, and every named structure with the leader's values."""
        operands = [
            Model(b) for item in leader.chain if item.element in SIGNS for b in item.branches
        ]
        values = leader.parameters
        rivals = [
            space.model.with_parameters(
                {name: values[name] for name in space.free if name in values}
            )
            for space in self.spaces.values()
        ]
        return operands + rivals


def _jittered(gene: Gene, rng: Random, step: float) -> Gene:
    if gene.children:
        return Gene(gene.symbol, tuple(_jittered(child, rng, step) for child in gene.children))
    if gene.symbol or rng.random() < 0.5:
        return gene
    return Gene("", (), min(max(gene.value + rng.gauss(0, step), 0.0), 1.0))
