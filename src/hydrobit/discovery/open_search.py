"""The open search's generations: best-first edits of the structures with most evidence."""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from random import Random

from hydrobit.discovery.grammar import Grammar
from hydrobit.discovery.selection import description_bits, ranked
from hydrobit.fitting.effort import BRIEF, GLANCE, Effort
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.model import Model

PROMISING = 2
"""An edit that lost fewer bits than this is tried again on each better parent."""
HOPELESS = 15
"""One that lost more is not. A child this far behind after one round is fitted no further."""
CHILDREN = 40
POPULATION = 24


@dataclass
class OpenSearch:
    """Each generation makes edits of the best structure that still has untried ones.

    What an edit gained or lost is remembered, so that the promising ones come first, alone and
    combined. Only the effort's mutants are random.
    """

    grammar: Grammar
    problem: Problem
    fitter: Fitter
    effort: Effort
    ranking: list[Candidate]
    """At first, the fitted founders."""
    found: list[Candidate]
    rivals: Collection[str] = ()
    """The structures that compete as they are, and are never edited."""
    _losses: dict[tuple[Model, str], float] = field(default_factory=dict)
    """The bits that each edit lost, in the family of each founder."""
    _pending: dict[str, tuple[Model, str]] = field(default_factory=dict)
    _parent: Candidate | None = None
    _exhausted: set[str] = field(default_factory=set)

    def founders(self, rng: Random) -> list[Model]:
        return []

    def offspring(self, select: Callable[[], Model], rng: Random, progress: float) -> list[Model]:
        tried = {candidate.model.structure for candidate in self.ranking}
        room = min(self.effort.structures - len(tried), CHILDREN)
        children: dict[str, Model] = {}
        for parent in self._parents() if room > 0 else ():
            if children := self._edits_of(parent.model, tried, room):
                self._parent = parent
                break
            self._exhausted.add(parent.model.structure)
        mutants = (
            self.grammar.moves.mutant(select(), select(), rng)
            for _ in range(20 * self.effort.mutants)
        )
        fresh = [
            m for m in mutants if room > 0 and m.structure not in tried and self.grammar.allows(m)
        ]
        return list((children | {m.structure: m for m in fresh[: self.effort.mutants]}).values())

    def _founder(self, model: Model) -> Model:
        return self.problem.prior.nearest_founder(model)[1] if self.problem.prior else Model(())

    def _parents(self) -> Iterator[Candidate]:
        """The best of each family in turn."""
        seen = set()
        for candidate in self.ranking:
            if (
                candidate.model.structure not in self.rivals
                and (founder := self._founder(candidate.model)) not in seen
            ):
                seen.add(founder)
                if candidate.model.structure not in self._exhausted:
                    yield candidate

    def _edits_of(self, parent: Model, tried: set[str], room: int) -> dict[str, Model]:
        family, edits = self._founder(parent), self.grammar.moves.neighbours(parent)
        loss = {name: self._losses.get((family, name), 0) for name in edits}
        order = sorted(edits, key=loss.__getitem__)
        children: dict[str, Model] = {}
        self._pending = {}

        def take(child: Model) -> bool:
            new = child.structure not in tried and child.structure not in children
            if new := new and len(children) < room and self.grammar.allows(child):
                children[child.structure] = child
            return new

        combined = parent
        for count, name in enumerate((name for name in order if loss[name] < 0), 1):
            edit = self.grammar.moves.neighbours(combined).get(name)
            if edit and self.grammar.allows(child := edit()):
                combined = child
                if count > 1:
                    take(child)
        for limit in (PROMISING, HOPELESS):
            for name in (name for name in order if loss[name] < limit and len(children) < room):
                if take(child := edits[name]()):
                    self._pending[child.structure] = family, name
                elif child.structure not in tried | children.keys():
                    self._losses[family, name] = HOPELESS - 1
            if children:
                break
        return children

    def survivors(self, offspring: list[Model], progress: float) -> list[Model]:
        stage = self.fitter.stage(f"after {len(self.found)}")
        fitted = stage.stage("glance").fit_all(self.problem, offspring, GLANCE)
        lead, *bits = description_bits(self.problem, [self._parent or self.ranking[0], *fitted])
        near = sorted(
            (i for i in range(len(fitted)) if bits[i] < lead + HOPELESS), key=bits.__getitem__
        )
        near = near[: max(len(fitted) // 3, 6)]
        refits = stage.fit_all(self.problem, [fitted[i].model for i in near], BRIEF)
        for index, refit in zip(near, refits, strict=True):
            fitted[index] = refit
        lead, *bits = description_bits(self.problem, [self._parent or self.ranking[0], *fitted])
        for child, length in zip(fitted, bits, strict=True):
            if edit := self._pending.get(child.model.structure):
                self._losses[edit] = length - lead if math.isfinite(length) else math.inf
        self.found += fitted
        self.ranking = ranked(self.problem, self.ranking + fitted)
        self.fitter.report(
            min(len(self.ranking) / self.effort.structures, 1), self.ranking[0], len(self.ranking)
        )
        return [c.model for c in self.ranking if c.model.structure not in self.rivals][:POPULATION]
