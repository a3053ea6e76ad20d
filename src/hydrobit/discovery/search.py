"""One search for a catchment's model, from its founders to its choice."""

from dataclasses import dataclass, replace
from random import Random

import numpy as np

from hydrobit.discovery import members as ensemble
from hydrobit.discovery.evolution import Memetic, evolve
from hydrobit.discovery.grammar import OpenLibrary, reductions
from hydrobit.discovery.paper import programming as paper
from hydrobit.discovery.paper.function_set import SuperflexLibrary
from hydrobit.discovery.selection import ranked
from hydrobit.errors import InputError, unknown
from hydrobit.fitting.error_weights import steadied
from hydrobit.fitting.fitter import Workshop
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.fitting.settings import Settings
from hydrobit.models import ELEMENTS, Model
from hydrobit.results.assessment import Outcome

LEAD_IN_DAYS = 730
"""The open search starts its runs this long before calibration. Its final fits use all rows."""
PRIOR_YEARS = 0.11
"""The prior's strength, times the years of calibration data."""


@dataclass(frozen=True)
class Budget:
    generations: int
    children: int
    population: int
    rounds: int
    """Of local search, for each child."""


BUDGETS = {
    ("open", "quick"): Budget(4, 14, 10, 7),
    ("open", "standard"): Budget(14, 36, 24, 9),
    ("open", "thorough"): Budget(30, 60, 48, 12),
    ("superflex", "quick"): Budget(2, 8, 8, 15),
    ("superflex", "standard"): Budget(5, 14, 12, 25),
    ("superflex", "thorough"): Budget(20, 24, 16, 40),
}
PAPER_BUDGETS = {"quick": (10, 100), "standard": (paper.GENERATIONS, paper.POPULATION)}


def _open_library(problem: Problem, settings: Settings) -> OpenLibrary:
    return OpenLibrary(
        problem.forcing.known,
        settings.start,
        settings.require,
        settings.forbid,
        settings.max_parameters or OpenLibrary.most_parameters,
        bool(settings.hypsometry),
    )


def check(problem: Problem, settings: Settings) -> None:
    """Refuse settings that no search could meet, before any work is done."""
    problem.forcing.check(Model(()))
    if settings.library == "open":
        library = _open_library(problem, settings)
        library.pilots(Random(0))
        restricted = settings.require or settings.forbid or settings.max_parameters
        for start in settings.start:
            if restricted and not library.allows(start):
                raise InputError(
                    f"--start {start.title} breaks --require, --forbid or --max-parameters."
                )
    if settings.hypsometry and (
        len(settings.hypsometry) < 2 or "temperature" not in problem.forcing.known
    ):
        raise InputError("--hypsometry needs two elevations or more, and data with temperature.")
    names = [
        name for space in SuperflexLibrary(problem).spaces.values() for name in space.parameters
    ]
    for e in ELEMENTS.values() if settings.library == "open" else ():
        names += [f"{e.name}_{name}" if e.prefixed else name for name in e.parameters]
    names += [name for start in settings.start for name in start.definitions]
    for name in problem.ranges.keys() - set(names):
        raise unknown("parameter", name, dict.fromkeys(names))


def evolved(problem: Problem, settings: Settings, workshop: Workshop, share: float = 1) -> Outcome:
    """Evolve structures under the problem's objective, with a share of the effort's children."""
    if settings.method == "paper":
        generations, size = PAPER_BUDGETS.get(settings.effort, PAPER_BUDGETS["standard"])
        plain = paper.Paper(
            SuperflexLibrary(problem, settings.start, False), problem, workshop, size
        )
        evolve(plain, generations, workshop.stage_seed())
        return Outcome(problem, plain.ranking(), found=plain.found)
    budget = BUDGETS[str(settings.library), settings.effort]
    if settings.library == "open":
        return _open(
            problem,
            settings,
            workshop,
            replace(budget, children=max(round(budget.children * share), 4)),
        )
    library = SuperflexLibrary(problem, settings.start)
    method = Memetic(library, problem, workshop, budget.children, budget.population, budget.rounds)
    evolve(method, budget.generations, workshop.stage_seed())
    method.simplify(4)
    ranking = _polished(problem, method.ranking, workshop)
    return Outcome(problem, ranking, found=[*method.found, ranking[0]])


def _open(whole: Problem, settings: Settings, workshop: Workshop, budget: Budget) -> Outcome:
    if settings.hypsometry:
        heights = np.quantile(settings.hypsometry, [0.1, 0.3, 0.5, 0.7, 0.9])
        rises = zip("abcde", (heights - heights.mean()).tolist(), strict=True)
        whole = replace(
            whole, ranges={f"snow_rise_{b}": (r, r) for b, r in rises} | {**whole.ranges}
        )
    library = _open_library(whole, settings)
    if not settings.plain:
        # Steps within a day repeat much of each other, so they count by their square root.
        years = max(whole.days / 365.25, 3) / whole.forcing.step_days**0.5
        whole = replace(whole, prior=PRIOR_YEARS / years)
        unweighted, pilots = whole, library.pilots(Random(workshop.stage_seed()))
        for turn in range(2):
            fits = workshop.fit_all(
                whole.with_lead_in(LEAD_IN_DAYS), pilots, f"pilot {turn}", 6, 1e-3
            )
            pilots = [fit.model for fit in fits]
            whole = steadied(unweighted, [fit.model for fit in ranked(whole, fits)[:4]])
        library.starts = [*library.starts, *pilots]
    problem = whole.with_lead_in(LEAD_IN_DAYS)
    method = Memetic(library, problem, workshop, budget.children, budget.population, budget.rounds)
    with workshop.stage(0.03, 0.9):
        evolve(method, budget.generations, workshop.stage_seed())
        method.simplify(budget.generations // 2)
    return Outcome(whole, _polished(whole, method.ranking, workshop), found=method.found)


def _polished(problem: Problem, ranking: list[Candidate], workshop: Workshop) -> list[Candidate]:
    """The ranking after its leaders have been fitted to convergence."""
    leaders = workshop.fit_all(problem, [c.model for c in ranking[:4]], "polish", 40, 1e-4)
    return [*ranked(problem, leaders), *ranking[4:]]


def _no_worse_than_starts(
    problem: Problem, settings: Settings, outcome: Outcome, workshop: Workshop
) -> Outcome:
    """Weights, prior and parsimony may cost calibration skill, but never below the user's own."""
    complete = [m for m in settings.start if len(m.parameters) == len(m.definitions)]
    if not complete:
        return outcome
    if problem.ranges:
        spaces = map(problem.space, complete)
        complete = [space.model_at(space.point(space.model.parameters)) for space in spaces]
    chosen, *starts = (problem.judge(model) for model in (outcome.ranking[0].model, *complete))
    if chosen.loss <= min(start.loss for start in starts):
        return outcome
    refits = workshop.fit_all(problem, [chosen.model, *complete], "plain", 40, 1e-4)
    best = min(*refits, *starts, key=lambda candidate: candidate.loss)
    others = [c for c in outcome.ranking if c.model.structure != best.model.structure]
    return replace(outcome, ranking=[outcome.problem.judge(best.model), *others])


def search(problem: Problem, settings: Settings, workshop: Workshop) -> Outcome:
    """The chosen model, with its ensemble and the evidence for its processes."""
    outcome = _no_worse_than_starts(
        problem, settings, evolved(problem, settings, workshop), workshop
    )
    whole, best = outcome.problem, outcome.ranking[0]
    drawn = ensemble.members(whole.with_lead_in(LEAD_IN_DAYS), outcome.ranking, workshop)
    outcome.members = [(weight, candidate.model) for weight, candidate in drawn]
    if settings.library == "open":
        rest = [candidate.model for _, candidate in drawn if candidate is not best]
        refits = iter(workshop.fit_all(whole, rest, "member", 10, 1e-3))
        outcome.members = [(w, (c if c is best else next(refits)).model) for w, c in drawn]
    if best.model.conserves_water and (less := list(reductions(best.model))):
        possible = [(name, m) for name, m in less if m.path and problem.forcing.suffices(m)]
        fits = workshop.fit_all(whole, [m for _, m in possible], "without", 12, 1e-3)
        outcome.without = [(name, fit) for (name, _), fit in zip(possible, fits, strict=True)]
    return outcome
