"""The open library: any tree that the grammar allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from hydrobit.discovery.grammar import Grammar
from hydrobit.discovery.moves import reductions
from hydrobit.errors import InputError
from hydrobit.fitting.adaptation import with_pet_fallback
from hydrobit.models.model import Model, parse_model
from hydrobit.models.named import NAMED, PILOTS


@dataclass
class OpenLibrary:
    grammar: Grammar
    starts: Sequence[Model] = ()
    _tried: set[str] = field(default_factory=set)

    def pilots(self, rng: Random) -> list[Model]:
        """Rich structures of different families, at typical values."""
        adapted = (self.grammar.adapted(parse_model(text)) for text in PILOTS)
        pilots = {m.structure: m for t in adapted if (m := self.grammar.repaired(t, rng))}.values()
        if not pilots:
            raise InputError(
                "No meaningful model meets --require, --forbid and --max-parameters with these "
                "data. Relax one of them. Snow needs temperature."
            )
        return [m.with_parameters({n: p.typical for n, p in m.definitions.items()}) for m in pilots]

    def founders(self, rng: Random) -> list[Model]:
        named = (with_pet_fallback(parse_model(name), self.grammar.weather) for name in NAMED)
        started = {start.structure for start in self.starts}
        pilots = [pilot for pilot in self.pilots(rng) if pilot.structure not in started]
        founders = [*self.starts, *pilots, *filter(self.grammar.allows, named)]
        self._tried.update(founder.structure for founder in founders)
        return founders

    def child(self, select: Callable[[], Model], rng: Random, progress: float) -> Model:
        for _ in range(300):
            child = self.grammar.moves.mutant(select(), select(), rng)
            if rng.random() < 0.3 and child.chain:
                child = self.grammar.moves.mutant(child, select(), rng)
            if child.structure not in self._tried and self.grammar.allows(child):
                self._tried.add(child.structure)
                return child
        return select().bare

    def rivals(self, leader: Model) -> list[Model]:
        return [less for _, less in reductions(leader) if self.grammar.allows(less)]
