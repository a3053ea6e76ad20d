"""One search for a catchment's model, from its founders to its choice."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from hydrobit.discovery import founders
from hydrobit.discovery.evolution import StructureSearch, evolve
from hydrobit.discovery.grammar import Grammar
from hydrobit.discovery.members import herded, of_each_family, projected, refitted
from hydrobit.discovery.moves import reductions
from hydrobit.discovery.open_search import OpenSearch
from hydrobit.discovery.paper.function_set import SuperflexLibrary
from hydrobit.discovery.paper.programming import GeneticProgramming
from hydrobit.discovery.selection import Selection, description_bits, ranked
from hydrobit.errors import InputError, unknown
from hydrobit.fitting.adaptation import adapted
from hydrobit.fitting.calibration import calibrated
from hydrobit.fitting.effort import EFFORTS, POLISH, REFIT, Budget, Effort
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE, Settings
from hydrobit.models.element import Element, Option
from hydrobit.models.model import Model, parse_model
from hydrobit.models.named import FAMILIES, RIVALS
from hydrobit.runtime.runner import SERIAL

MAX_GENERATIONS = 200
SNOW_DETAIL = 4
"""The further parameters that observed snow water can support."""
AS_GOOD_BITS = 1
"""A named model wins unless its description is longer by more than this."""


def _starts(settings: Settings) -> list[Model]:
    return cast(list[Model], settings["start"])


def _parameters(element: Element) -> list[str]:
    parts: list[Element | Option] = [element, *element.options.values()]
    return [name for one in parts for name in one.parameters]


def grammar_of(problem: Problem, settings: Settings) -> Grammar:
    return Grammar(
        problem.library,
        frozenset(problem.inputs.series),
        tuple(settings["require"]),
        tuple(settings["forbid"]),
        problem.facts,
        settings["max_parameters"] or _usual_limit(problem),
    )


def _usual_limit(problem: Problem) -> int:
    """With the parameters that the catchment's further series and facts add to a family."""
    plain = parse_model(FAMILIES[0])
    full = adapted(plain, problem.inputs.series, problem.facts, trial=True)
    added = max(len(problem.space(full)) - len(problem.space(plain)), 0)
    return Grammar.max_parameters + added + SNOW_DETAIL * problem.observes("swe")


def check(problem: Problem, settings: Settings) -> None:
    """Refuse settings that no search could meet, before any work is done."""
    problem.inputs.check(Model(()))
    if settings["hypsometry"] and "temperature" not in problem.inputs.series:
        raise InputError("--hypsometry needs data with temperature.")
    names = [n for space in SuperflexLibrary(problem).spaces.values() for n in space.parameters]
    names += [name for start in _starts(settings) for name in start.definitions]
    if settings["library"] == "open":
        founders.families(problem, grammar := grammar_of(problem, settings))
        restricted = settings["require"] or settings["forbid"] or settings["max_parameters"]
        for start in (s for s in _starts(settings) if restricted and not grammar.allows(s)):
            raise InputError(
                f"--start {start.title} breaks --require, --forbid or --max-parameters."
            )
        for e in problem.library.values():
            names += [f"{e.name}_{name}" if e.prefixed else name for name in _parameters(e)]
    elif further := [n for n in ("precipitation_2", "upstream") if n in problem.inputs.series]:
        raise InputError(f"The paper's library cannot use {further[0]}. Leave out --library.")
    for name in problem.ranges.keys() - set(names):
        raise unknown("parameter", name, dict.fromkeys(names))


def evolved(problem: Problem, settings: Settings, fitter: Fitter, share: float = 1) -> Selection:
    """Evolve structures under the problem's objective, with a share of the effort's children."""
    effort = EFFORTS[settings["effort"]]
    if settings["library"] == "open":
        return _open(
            problem, settings, fitter, replace(effort, structures=round(effort.structures * share))
        )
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


def _open(
    whole: Problem, settings: Settings, fitter: Fitter, effort: Effort, rivals: Sequence[Model] = ()
) -> Selection:
    grammar, problem = grammar_of(whole, settings), whole.with_lead_in()
    roomy = replace(grammar, max_parameters=max(grammar.max_parameters, _usual_limit(whole)))
    lengths = founders.families(problem, roomy)
    problem, fits = founders.fitted(problem, list(lengths), fitter.stage("families"))

    def lean(family: Candidate) -> Model | None:
        active = founders.without_idle_processes(problem, roomy, family.model)
        return founders.pruned(problem, grammar, active)

    leaner = zip(fitter.runner.map(lean, fits), lengths.values(), strict=True)
    starts = {model: bits for model, bits in leaner if model}
    starts |= founders.plain(problem, grammar)
    simpler = {founders.without_stand_ins(model): bits for model, bits in starts.items()}
    starts |= {model: bits for model, bits in simpler.items() if grammar.allows(model)}
    starts |= dict.fromkeys([*rivals, *_starts(settings)], founders.OUTSIDER_BITS)
    if problem.prior:
        described = {founders.without_stand_ins(model).bare: bits for model, bits in starts.items()}
        problem = replace(problem, prior=replace(problem.prior, founders=described))
    fits = fitter.stage("founders").fit_all(problem, starts, REFIT)
    method = OpenSearch(
        grammar,
        problem,
        fitter.stage("evolution", 0.3, 0.9),
        effort,
        ranked(problem, fits),
        fits,
        {m.structure for m in rivals},
    )
    evolve(method, MAX_GENERATIONS, fitter.seed)
    return Selection(problem, _polished(problem, method.ranking, fitter), found=method.found)


def _with_rivals(problem: Problem, settings: Settings, fitter: Fitter) -> Selection:
    """The open search, beside named models that are fitted just as `calibrate` fits them."""
    grammar, effort, plain = (
        grammar_of(problem, settings),
        EFFORTS[settings["effort"]],
        replace(problem, prior=None),
    )
    named = (problem.adapted(parse_model(name)) for name in RIVALS)

    def rival(model: Model) -> tuple[Model, int]:
        apart = Fitter(fitter.seed, SERIAL, fitter.checkpoint)
        found, leader = calibrated(plain, model, apart, effort), fitter.history.leader
        fitter.history.leader = found if not leader or found.loss < leader.loss else leader
        return found.model, apart.history.evaluations

    # The largest come first, so that no core waits for one of them at the end.
    allowed = sorted(filter(grammar.allows, named), key=lambda model: -len(model.definitions))
    outcomes = fitter.runner.map(rival, allowed)
    fitter.history.evaluations += sum(evaluations for _, evaluations in outcomes)
    fits = [model for model, _ in outcomes]
    chosen = _open(problem, settings, fitter, effort, fits)
    chosen.rivals = {model.structure: model for model in fits}
    bits = description_bits(chosen.problem, chosen.ranking)
    for place, candidate in enumerate(chosen.ranking):
        if candidate.model.structure in chosen.rivals and bits[place] <= bits[0] + AS_GOOD_BITS:
            chosen.ranking.insert(0, chosen.ranking.pop(place))
            break
    return chosen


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
    problem = replace(problem, prior=None)
    if problem.ranges:
        spaces = map(problem.space, complete)
        complete = [space.model_at(space.point(space.model.parameters)) for space in spaces]
    leader, *starts = map(problem.evaluate, (chosen.ranking[0].model, *complete))
    if leader.loss <= min(start.loss for start in starts):
        return chosen
    refits = fitter.stage("plain").fit_all(problem, [leader.model, *complete], POLISH)
    best = min(*refits, *starts, key=lambda candidate: candidate.loss)
    others = [c for c in chosen.ranking if c.model.structure != best.model.structure]
    return replace(chosen, ranking=[fit(chosen.problem, best.model, Budget(0), 0), *others])


def bits_gained(problem: Problem, other: Problem, settings: Settings, fitter: Fitter) -> float:
    """How much shorter the likeliest family describes the other problem's discharge."""
    lengths = founders.families(problem, grammar_of(problem, settings))
    family = min(lengths, key=lengths.__getitem__)
    before, after = (
        fitter.stage(name).fit_all(one.with_lead_in(), [family], REFIT)[0].loss
        for name, one in (("as dated", problem), ("moved", other))
    )
    return problem.count / 2 * math.log2(before / after) if before > 0 and after > 0 else 0


def _refine(chosen: Selection, settings: Settings, fitter: Fitter) -> None:
    """Give up some of the fit in calibration for skill on unseen years. A named model that has
    won stays as it is, and so does one that must be no worse than the user's start."""
    if EFFORTS[settings["effort"]].refits:
        chosen.members = refitted(chosen.problem, chosen.members, fitter.stage("members"))
    weight, leader = chosen.members[0]
    if leader.structure not in chosen.rivals and not _starts(settings):
        chosen.projection = projected(chosen.problem, chosen.members, fitter.stage("projection"))
        chosen.members[0] = weight, chosen.projection


def search(problem: Problem, settings: Settings, fitter: Fitter) -> Selection:
    """The chosen model, with its ensemble and the evidence for its processes."""
    is_open = settings["library"] == "open"
    chosen = (_with_rivals if is_open else evolved)(problem, settings, fitter)
    chosen = _no_worse_than_starts(problem, settings, chosen, fitter)
    whole, best = chosen.problem, chosen.ranking[0]
    drawn = (
        of_each_family(whole, chosen.ranking)
        if whole.prior
        else herded(whole, chosen.ranking, fitter.runner)
    )
    chosen.members = [(weight, candidate.model) for weight, candidate in drawn]
    if whole.prior and chosen.members and settings["objective"] == DEFAULT_OBJECTIVE:
        _refine(chosen, settings, fitter)
    if best.model.conserves_water:
        less = [
            (n, m) for n, m in reductions(best.model) if m.chain and whole.inputs.suffice_for(m)
        ]
        fits = fitter.stage("evidence").fit_all(whole, [m for _, m in less], REFIT)
        chosen.without = [(name, one) for (name, _), one in zip(less, fits, strict=True)]
    return chosen
