"""Choosing among fitted structures by description length, within the calibration period."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hydrobit.fitting.problem import EXACT, Candidate, Problem
from hydrobit.models.model import Model
from hydrobit.models.tree import walk

ARITHMETIC_BITS = 16
"""The price of each term that breaks the water balance."""


@dataclass
class Selection:
    """What a search chose, before any validation discharge is read."""

    problem: Problem
    """The problem that the candidates' losses belong to."""
    ranking: list[Candidate]
    """One fit of each structure, the chosen one first."""
    members: list[tuple[float, Model]] = field(default_factory=list)
    without: list[tuple[str, Candidate]] = field(default_factory=list)
    """The chosen model refitted without each of its processes."""
    found: list[Candidate] = field(default_factory=list)
    """Every fit along the way."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)


def independent_days(problem: Problem, fit: Candidate) -> float:
    """Errors with autocorrelation ρ say as much as n (1 - ρ) / (1 + ρ) independent ones."""
    persistence = min(max(fit.persistence, 0), 0.95)
    return max(problem.days * (1 - persistence) / (1 + persistence), 20)


def description_bits(problem: Problem, candidates: Sequence[Candidate]) -> list[float]:
    """Each candidate's bits for its parameters, and for its errors beyond the best fit's."""
    best = min(candidates, key=lambda candidate: candidate.loss)
    count = independent_days(problem, best)
    objective = problem.objective
    bits = []
    for candidate in candidates:
        excess = candidate.loss - best.loss if math.isfinite(candidate.loss) else math.inf
        if not objective.in_bits:
            relative = excess / (abs(best.loss) + EXACT**objective.power)
            excess = math.log2(1 + relative) / objective.power
        terms = sum(not item.element.conserves_water for item in walk(candidate.model.chain))
        bits.append(
            count * excess + candidate.size * math.log2(count) / 2 + terms * ARITHMETIC_BITS
        )
    return bits


def ranked(problem: Problem, candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best fit of each structure, the shortest description first.

    Perfect fits come before all others, and among them the one with fewest parameters.
    """
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda c: (not c.exact, c.loss)):
        best.setdefault(candidate.model.structure, candidate)
    distinct = list(best.values())
    bits = dict(zip(best, description_bits(problem, distinct), strict=True))

    def place(candidate: Candidate) -> tuple[float, ...]:
        if candidate.exact:
            return 0, not candidate.model.conserves_water, candidate.size, candidate.error
        return 1, bits[candidate.model.structure]

    return sorted(distinct, key=place)
