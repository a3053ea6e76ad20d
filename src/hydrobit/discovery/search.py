"""One search for a catchment's model, from its founders to its choice."""

from dataclasses import replace
from random import Random
from typing import cast

from hydrobit.discovery.evolution import StructureSearch, evolve
from hydrobit.discovery.grammar import Grammar
from hydrobit.discovery.members import members
from hydrobit.discovery.moves import reductions
from hydrobit.discovery.open_library import OpenLibrary
from hydrobit.discovery.paper.function_set import SuperflexLibrary
from hydrobit.discovery.paper.programming import GeneticProgramming
from hydrobit.discovery.selection import Selection, ranked
from hydrobit.errors import InputError, unknown
from hydrobit.fitting.effort import BRIEF, EFFORTS, POLISH, REFIT, Breeding
from hydrobit.fitting.error_weights import with_error_weights
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.prior import Prior
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.fitting.settings import Settings
from hydrobit.models.model import Model

LEAD_IN_DAYS = 730
"""The open search starts its runs this long before calibration. Its final fits use all rows."""
COUNT_A_YEAR = 9.1
"""The independent observations that a year of discharge is worth, against the prior."""


def _starts(settings: Settings) -> list[Model]:
    return cast(list[Model], settings["start"])


def _open_library(problem: Problem, settings: Settings) -> OpenLibrary:
    grammar = Grammar(
        problem.library,
        frozenset(problem.inputs.series),
        tuple(settings["require"]),
        tuple(settings["forbid"]),
        bool(settings["hypsometry"]),
        settings["max_parameters"] or Grammar.max_parameters,
    )
    return OpenLibrary(grammar, _starts(settings))


def check(problem: Problem, settings: Settings) -> None:
    """Refuse settings that no search could meet, before any work is done."""
    problem.inputs.check(Model(()))
    if settings["hypsometry"] and "temperature" not in problem.inputs.series:
        raise InputError("--hypsometry needs data with temperature.")
    names = [n for space in SuperflexLibrary(problem).spaces.values() for n in space.parameters]
    names += [name for start in _starts(settings) for name in start.definitions]
    if settings["library"] == "open":
        library = _open_library(problem, settings)
        library.pilots(Random(0))
        restricted = settings["require"] or settings["forbid"] or settings["max_parameters"]
        for start in (s for s in library.starts if restricted and not library.grammar.allows(s)):
            raise InputError(
                f"--start {start.title} breaks --require, --forbid or --max-parameters."
            )
        for e in problem.library.values():
            names += [f"{e.name}_{name}" if e.prefixed else name for name in e.parameters]
    for name in problem.ranges.keys() - set(names):
        raise unknown("parameter", name, dict.fromkeys(names))


def evolved(problem: Problem, settings: Settings, fitter: Fitter, share: float = 1) -> Selection:
    """Evolve structures under the problem's objective, with a share of the effort's children."""
    effort = EFFORTS[settings["effort"]]
    if settings["library"] == "open":
        children = max(round(effort.open.children * share), 4)
        return _open(problem, settings, fitter, effort.open._replace(children=children))
    library = SuperflexLibrary(problem, _starts(settings), inherit=settings["method"] != "paper")
    if settings["method"] == "paper":
        plain = GeneticProgramming(library, problem, fitter, effort.paper.population)
        evolve(plain, effort.paper.generations, fitter.seed)
        return Selection(problem, plain.ranking(), found=plain.found)
    method = StructureSearch(library, problem, fitter, effort.superflex)
    evolve(method, effort.superflex.generations, fitter.seed)
    method.simplify(4)
    ranking = _polished(problem, method.ranking, fitter)
    return Selection(problem, ranking, found=[*method.found, ranking[0]])


def _open(whole: Problem, settings: Settings, fitter: Fitter, breeding: Breeding) -> Selection:
    library = _open_library(whole, settings)
    if not settings["plain"]:
        # Steps within a day repeat much of each other, so they count by their square root.
        years = max(whole.days / 365.25, 3) / whole.inputs.step_days**0.5
        whole = replace(whole, prior=Prior(), count=COUNT_A_YEAR * years)
        unweighted, pilots = whole, library.pilots(Random(fitter.seed))
        for turn in range(2):
            stage = fitter.stage(f"pilots {turn}")
            fits = stage.fit_all(whole.with_lead_in(LEAD_IN_DAYS), pilots, BRIEF)
            pilots = [fit.model for fit in fits]
            whole = with_error_weights(unweighted, [fit.model for fit in ranked(whole, fits)[:4]])
        library.starts = [*library.starts, *pilots]
    stage = fitter.stage("evolution", 0.03, 0.9)
    method = StructureSearch(library, whole.with_lead_in(LEAD_IN_DAYS), stage, breeding)
    evolve(method, breeding.generations, stage.seed)
    method.simplify(breeding.generations // 2)
    return Selection(whole, _polished(whole, method.ranking, fitter), found=method.found)


def _polished(problem: Problem, ranking: list[Candidate], fitter: Fitter) -> list[Candidate]:
    """The ranking after its leaders have been fitted to convergence."""
    leaders = fitter.stage("polish").fit_all(problem, [c.model for c in ranking[:4]], POLISH)
    return [*ranked(problem, leaders), *ranking[4:]]


def _no_worse_than_starts(
    problem: Problem, settings: Settings, chosen: Selection, fitter: Fitter
) -> Selection:
    """Weights, prior and parsimony may cost calibration skill, but never below the user's own."""
    complete = [m for m in _starts(settings) if len(m.parameters) == len(m.definitions)]
    if not complete:
        return chosen
    if problem.ranges:
        spaces = map(problem.space, complete)
        complete = [space.model_at(space.point(space.model.parameters)) for space in spaces]
    leader, *starts = map(problem.evaluate, (chosen.ranking[0].model, *complete))
    if leader.loss <= min(start.loss for start in starts):
        return chosen
    refits = fitter.stage("plain").fit_all(problem, [leader.model, *complete], POLISH)
    best = min(*refits, *starts, key=lambda candidate: candidate.loss)
    others = [c for c in chosen.ranking if c.model.structure != best.model.structure]
    return replace(chosen, ranking=[chosen.problem.evaluate(best.model), *others])


def search(problem: Problem, settings: Settings, fitter: Fitter) -> Selection:
    """The chosen model, with its ensemble and the evidence for its processes."""
    chosen = _no_worse_than_starts(problem, settings, evolved(problem, settings, fitter), fitter)
    whole, best = chosen.problem, chosen.ranking[0]
    drawn = members(whole.with_lead_in(LEAD_IN_DAYS), chosen.ranking, fitter.runner)
    chosen.members = [(weight, candidate.model) for weight, candidate in drawn]
    if settings["library"] == "open":
        rest = [candidate.model for _, candidate in drawn if candidate is not best]
        refits = iter(fitter.stage("members").fit_all(whole, rest, REFIT))
        chosen.members = [(w, (c if c is best else next(refits)).model) for w, c in drawn]
    if best.model.conserves_water:
        less = [
            (n, m) for n, m in reductions(best.model) if m.chain and whole.inputs.suffice_for(m)
        ]
        fits = fitter.stage("evidence").fit_all(whole, [m for _, m in less], REFIT)
        chosen.without = [(name, fit) for (name, _), fit in zip(less, fits, strict=True)]
    return chosen
