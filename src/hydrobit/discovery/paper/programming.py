"""The paper's plain genetic programming: no local search, and one elite."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from random import Random

import numpy as np

from hydrobit.discovery.paper.function_set import SERIES, Gene, SuperflexLibrary, point_of
from hydrobit.engine.inputs import Array
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.elements.arithmetic import OPERATIONS
from hydrobit.scores import Pair

_BATCH = 20_000_000
"""Simulated values held at once."""


@dataclass
class GeneticProgramming:
    library: SuperflexLibrary
    problem: Problem
    fitter: Fitter
    size: int
    found: list[Candidate] = field(default_factory=list)
    """The best of each generation."""
    _losses: dict[Gene, float] = field(default_factory=dict)
    _best: dict[object, tuple[float, Gene]] = field(default_factory=dict)
    _elite: Gene = field(default_factory=lambda: Gene("P"))

    def founders(self, rng: Random) -> list[Gene]:
        starts = [gene for m in self.library.starts if (gene := self.library.encode(m.chain))]
        return starts + [self.library.grow(rng) for _ in range(self.size - len(starts))]

    def offspring(self, select: Callable[[], Gene], rng: Random, progress: float) -> list[Gene]:
        bred = (self.library.vary(select, rng, progress) for _ in range(self.size - 1))
        return [self._elite, *bred]

    def survivors(self, offspring: list[Gene], progress: float) -> list[Gene]:
        new = sorted(dict.fromkeys(g for g in offspring if g not in self._losses), key=_symbol)
        width = max(_BATCH // len(self.problem.inputs), 32)
        for batch in (new[first : first + width] for first in range(0, len(new), width)):
            self._losses.update(zip(batch, self._evaluate(batch), strict=True))
        self._losses = {gene: self._losses[gene] for gene in offspring}
        for gene in new:
            shape, entry = _shape(gene), (self._losses[gene], gene)
            self._best[shape] = min(self._best.get(shape, entry), entry)
        population = sorted(offspring, key=self._losses.__getitem__)
        if population[0] != self._elite or not self.found:
            self._elite = population[0]
            self.found.append(self.problem.evaluate(self.library.express(self._elite)))
        else:
            self.found.append(self.found[-1])
        self.fitter.history.evaluations += len(new)
        self.fitter.report(progress, self.found[-1], len(self._best))
        return population

    def ranking(self) -> list[Candidate]:
        """The best fit of each structure, by loss alone."""
        best: dict[str, Candidate] = {}
        for _, gene in sorted(self._best.values()):
            model = self.library.express(gene)
            if model.structure not in best:
                best[model.structure] = self.problem.evaluate(model)
        return list(best.values())

    def _evaluate(self, genes: list[Gene]) -> list[float]:
        """Model nodes of one structure run together, wherever they stand in their trees."""
        problem, nodes = self.problem, defaultdict[str, list[Gene]](list)
        for node in dict.fromkeys(node for gene in genes for node in _model_nodes(gene)):
            nodes[node.symbol].append(node)

        def run(name: str) -> Array:
            space = self.library.spaces[name]
            values = space.values(np.array([point_of(node) for node in nodes[name]]))
            return problem.simulate(space.model, values)[0]

        blocks = self.fitter.runner.map(run, nodes)
        columns = {
            node: block[:, column]
            for block, group in zip(blocks, nodes.values(), strict=True)
            for column, node in enumerate(group)
        }
        rows, step = len(problem.observed.series), problem.inputs.step_days

        def rate(gene: Gene) -> Array:
            if gene.symbol in OPERATIONS:
                return np.asarray(OPERATIONS[gene.symbol](*map(rate, gene.children)))
            if gene.symbol in SERIES:
                return problem.inputs.series[SERIES[gene.symbol]][-rows:].astype(np.float32)
            return columns[gene] / step if gene.symbol else np.full(rows, gene.value, np.float32)

        losses: dict[Gene, float] = {}
        groups = list(nodes.values())
        if composite := [gene for gene in genes if gene not in columns]:
            groups.append(composite)
            with np.errstate(all="ignore"):
                blocks.append(np.array([rate(gene) * step for gene in composite]).T)
        for group, block in zip(groups, blocks, strict=True):
            loss = problem.objective.loss(Pair(problem.observed, block))
            losses.update(zip(group, loss.tolist(), strict=True))
        return [losses[gene] for gene in genes]


def _symbol(gene: Gene) -> str:
    return gene.symbol


def _shape(gene: Gene) -> object:
    return (gene.symbol, *map(_shape, gene.children)) if gene.symbol in OPERATIONS else gene.symbol


def _model_nodes(gene: Gene) -> Iterator[Gene]:
    if gene.symbol in OPERATIONS:
        for child in gene.children:
            yield from _model_nodes(child)
    elif gene.symbol.startswith("M"):
        yield gene
