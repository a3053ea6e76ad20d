"""Choosing among fitted structures by description length, within the calibration period."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.fitting.problem import EXACT, Candidate, Problem
from hydrobit.models.model import Model
from hydrobit.models.tree import walk

ARITHMETIC_BITS = 16
"""The price of each term that breaks the water balance."""
EDIT_BITS = 3
"""The price of each process by which a structure differs from its founder. Of the many edits that
a search tries, some gain a few bits by chance, and those lose skill on unseen years. It guards
the choice, and is left out of the evidence for one process."""
TIE_BITS = 0.05
"""The price of each parameter under a prior, so that a tie goes to the simpler model."""


@dataclass
class Selection:
    """What a search chose, before any validation discharge is read."""

    problem: Problem
    """The problem that the candidates' losses belong to."""
    ranking: list[Candidate]
    """One fit of each structure, the chosen one first."""
    members: list[tuple[float, Model]] = field(default_factory=list)
    projection: Model | None = None
    """The chosen structure as fitted to the members' mean flow. It then stands for that fit."""
    without: list[tuple[str, Candidate]] = field(default_factory=list)
    """The chosen model refitted without each of its processes."""
    found: list[Candidate] = field(default_factory=list)
    """Every fit along the way."""
    rivals: dict[str, Model] = field(default_factory=dict)
    """Named models as `calibrate` fits them, by their structure."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)


def independent_days(problem: Problem, fit: Candidate) -> float:
    """Errors with autocorrelation ρ say as much as n (1 - ρ) / (1 + ρ) independent ones.

    They never count as fewer than the spells, or a far worse model could win on its size.
    """
    persistence = min(max(fit.persistence, 0), 0.95)
    if problem.prior:
        return problem.count
    return max(problem.days * (1 - persistence) / (1 + persistence), problem.count, 20)


def description_bits(
    problem: Problem, candidates: Sequence[Candidate], edit_bits: float = EDIT_BITS
) -> list[float]:
    """Each candidate's bits for its parameters, and for its errors beyond the best fit's."""
    best = min(candidates, key=lambda candidate: candidate.loss)
    count = independent_days(problem, best)
    objective = problem.objective
    bits = []
    for candidate in candidates:
        excess = candidate.loss - best.loss if math.isfinite(candidate.loss) else math.inf
        if not objective.in_bits:
            relative = excess / (abs(best.loss) + EXACT**objective.power)
            excess = math.log2(1 + relative) / (2 if problem.prior else objective.power)
        if problem.prior:
            size = structure_bits(problem, candidate) + candidate.occam_bits
            size += edit_bits * problem.prior.edits(candidate.model)
        else:
            terms = sum(not item.element.conserves_water for item in walk(candidate.model.chain))
            size = candidate.size * math.log2(count) / 2 + terms * ARITHMETIC_BITS
        bits.append(count * excess + size)
    return bits


def structure_bits(problem: Problem, candidate: Candidate) -> float:
    assert problem.prior
    return problem.prior.nearest_founder(candidate.model)[0] + TIE_BITS * candidate.size


def prior_bits(problem: Problem, candidate: Candidate) -> float | None:
    """A fitted model's code length under the prior: its structure, and its parameters as closely
    as the data tell them."""
    space = problem.space(candidate.model)
    if not (belief := problem.belief(space)):
        return None
    surprise = -belief.log_density(space.point(candidate.model.parameters)[None])[0] / math.log(2)
    return float(structure_bits(problem, candidate) + candidate.occam_bits + surprise)


def process_probabilities(problem: Problem, candidates: Sequence[Candidate]) -> dict[str, float]:
    """For each process, the odds of the best structure with it against the best without it.

    Adding up all structures instead would count how often the search happened to try each.
    """
    bits = np.array(description_bits(problem, candidates, edit_bits=0))
    has = [{name for item in walk(c.model.chain) for name in item.processes} for c in candidates]
    found = {}
    for name in sorted(set().union(*has)):
        present = np.array([name in names for names in has])
        against = bits[present].min() - bits[~present].min(initial=np.inf)
        found[name] = float(1 / (1 + np.exp2(np.nan_to_num(against, nan=0).clip(-60, 60))))
    return dict(sorted(found.items(), key=lambda entry: -entry[1]))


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
