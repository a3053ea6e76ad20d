"""The evolutionary loop, and the default method that it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Protocol

from hydrobit.discovery.selection import ranked
from hydrobit.fitting.effort import Breeding
from hydrobit.fitting.fitter import Fitter, seed_of
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.model import Model

TOURNAMENT = 4


class Method[Individual](Protocol):
    """How individuals are made, evaluated and kept."""

    def founders(self, rng: Random) -> list[Individual]: ...

    def offspring(
        self, select: Callable[[], Individual], rng: Random, progress: float
    ) -> list[Individual]:
        """The next generation. None ends the run."""

    def survivors(self, offspring: list[Individual], progress: float) -> Sequence[Individual]:
        """Evaluate a generation, and return the population that breeds next, best first."""


def evolve[Individual](method: Method[Individual], generations: int, seed: int) -> None:
    rng = Random(seed_of(seed, "evolve"))
    population = method.survivors(method.founders(rng), 0)

    def tournament() -> Individual:
        return population[int(min(rng.random() for _ in range(TOURNAMENT)) * len(population))]

    for generation in range(1, generations + 1):
        offspring = method.offspring(tournament, rng, generation / generations)
        if not offspring:
            break
        population = method.survivors(offspring, generation / generations)


class Breeder(Protocol):
    """The structures that a search may make."""

    def founders(self, rng: Random) -> list[Model]: ...

    def child(self, select: Callable[[], Model], rng: Random, progress: float) -> Model:
        """A model that keeps as many of its parents' parameter values as it can."""

    def rivals(self, leader: Model) -> list[Model]:
        """Structures to try from the leader's values, such as the leader less one part."""


@dataclass
class StructureSearch:
    """Evolution in which every child's parameters are improved by local search.

    The population holds one fit of each of the best structures, which keeps it diverse.
    """

    library: Breeder
    problem: Problem
    fitter: Fitter
    breeding: Breeding
    found: list[Candidate] = field(default_factory=list)
    ranking: list[Candidate] = field(default_factory=list)
    challenged: set[str] = field(default_factory=set)

    def founders(self, rng: Random) -> list[Model]:
        return self.library.founders(rng)

    def offspring(self, select: Callable[[], Model], rng: Random, progress: float) -> list[Model]:
        leader = self.ranking[0]
        if leader.exact:
            return self.challengers()
        bred = [self.library.child(select, rng, progress) for _ in range(self.breeding.children)]
        return [leader.model, *bred]

    def challengers(self) -> list[Model]:
        """The leader's rivals, unless they have been tried."""
        leader = self.ranking[0].model
        if leader.structure in self.challenged:
            return []
        self.challenged.add(leader.structure)
        return self.library.rivals(leader)

    def survivors(self, offspring: list[Model], progress: float) -> list[Model]:
        stage = self.fitter.stage(f"after {len(self.found)}")
        fitted = stage.fit_all(self.problem, offspring, self.breeding.each_child)
        self.found += fitted
        self.ranking = ranked(self.problem, self.ranking + fitted)
        self.fitter.report(progress, self.ranking[0], len(self.ranking))
        return [candidate.model for candidate in self.ranking[: self.breeding.population]]

    def simplify(self, most: int) -> None:
        """Try each smaller form of the best model, and repeat while one of them wins."""
        for _ in range(most):
            if not (rivals := self.challengers()):
                break
            self.survivors(rivals, 1)
