"""The structures that the open search starts from, fitted to one catchment."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hydrobit.discovery.grammar import Grammar, size_of
from hydrobit.discovery.moves import reductions
from hydrobit.errors import InputError
from hydrobit.fitting.effort import BRIEF, MEMBER, REFIT
from hydrobit.fitting.error_weights import with_error_weights
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.element import Element, Role
from hydrobit.models.model import Model, parse_model
from hydrobit.models.named import FAMILIES, PLAIN
from hydrobit.models.tree import Part, rebuild, walk, with_option
from hydrobit.scores import Observed

OUTSIDER_BITS = 7
"""The length of a founder that is none of the prior's families: a plain, named or user's model."""
IDLE = 3e-4
"""A process is idle if it explains under this share of the variance of the model's own flow."""


def families(problem: Problem, grammar: Grammar) -> dict[Model, float]:
    """The prior's families as the data and the user's conditions allow them, with their bits."""
    learnt = problem.prior.learnt.families if problem.prior else []
    shares = {family.structure: family.share for family in learnt} or dict.fromkeys(FAMILIES, 0.2)
    found = _allowed(problem, grammar, {text: -math.log2(share) for text, share in shares.items()})
    if not (found := found or plain(problem, grammar)):
        raise InputError(
            "No meaningful model meets --require, --forbid and --max-parameters with these "
            "data. Relax one of them. Snow needs temperature."
        )
    if problem.observes("swe"):
        return {_with_detailed_snow(grammar, model): bits for model, bits in found.items()}
    return found


def plain(problem: Problem, grammar: Grammar) -> dict[Model, float]:
    return _allowed(problem, grammar, dict.fromkeys(PLAIN, OUTSIDER_BITS))


def _allowed(problem: Problem, grammar: Grammar, lengths: dict[str, float]) -> dict[Model, float]:
    adapted = ((grammar.adapted(parse_model(t, problem.library)), b) for t, b in lengths.items())
    return {repaired: bits for model, bits in adapted if (repaired := grammar.repaired(model))}


def _with_detailed_snow(grammar: Grammar, model: Model) -> Model:
    """With every option of its snow that makes sense. Discharge alone seldom shows which of them
    matter, so the families have few. Observed snow water does, and the search drops the rest."""
    for item in (item for item in walk(model.chain) if item.element.role is Role.SNOW):
        for name in grammar.moves.options.get(item.element, ()):
            if not item.element.options[name].group:
                richer = Model(rebuild(model.chain, partial(_with_option_of, item.element, name)))
                model = richer if grammar.allows(richer) else model
    return model


def _with_option_of(element: Element, name: str, item: Part) -> Part:
    return with_option(item, name) if item.element == element else item


def without_stand_ins(model: Model) -> Model:
    """An element that stands in for a series fits the calendar, and so must earn its place."""
    guesses = {item.element.name for item in walk(model.chain) if item.element.stands_in_for}
    return next((less for name, less in reductions(model) if name in guesses), model)


def fitted(
    problem: Problem, models: Sequence[Model], fitter: Fitter
) -> tuple[Problem, list[Candidate]]:
    """The problem with error weights from these models' mean flow, and their fits under it."""
    fits = fitter.stage("unweighted").fit_all(problem, models, BRIEF)
    if problem.prior:
        problem = with_error_weights(problem, [fit.model for fit in fits])
    return problem, fitter.stage("weighted").fit_all(problem, [fit.model for fit in fits], REFIT)


def without_idle_processes(problem: Problem, grammar: Grammar, model: Model) -> Model:
    """The fitted model less what does nothing in this weather, such as snow without frost.

    The data cannot speak against such a process, so the prior alone would keep it.
    """
    whole = replace(problem, targets=(replace(problem.targets[0], observed=_every_row(problem)),))

    def flows(of: Model) -> np.ndarray:
        flow = whole.pair_of(of).simulated[:, 0]
        return np.array([flow, np.sqrt(flow)])

    reference, checked = flows(model), set[str]()
    while True:
        for name, less in reductions(model):
            complete = len(less.parameters) == len(less.definitions)
            if name not in checked and complete and grammar.allows(less):
                checked.add(name)
                if (np.square(flows(less) - reference).mean(1) < IDLE * reference.var(1)).all():
                    model = less
                    break
        else:
            return model


def pruned(problem: Problem, grammar: Grammar, model: Model) -> Model | None:
    """The fitted model within the limit on parameters, less the processes that it misses least.

    A process is missed more once others have gone, so only the cheapest is judged again.
    """
    costs: dict[str, float] = {}
    while (size := size_of(model)) > grammar.max_parameters:
        roomy, loss = replace(grammar, max_parameters=size - 1), problem.evaluate(model).loss
        smaller = {name: less for name, less in reductions(model) if roomy.allows(less)}
        refits: dict[str, Model] = {}
        if not smaller:
            break
        while (name := min(smaller, key=lambda name: costs.get(name, -math.inf))) not in refits:
            refit = fit(problem, smaller[name], MEMBER, 0)
            saved = size - max(size_of(refit.model), grammar.max_parameters)
            refits[name], costs[name] = refit.model, (refit.loss - loss) / saved
        model = refits[name]
    return grammar.repaired(model)


def _every_row(problem: Problem) -> Observed:
    rows = max(
        len(problem.inputs) - round(365 / problem.inputs.step_days), len(problem.observed.series)
    )
    return Observed(np.zeros(rows))
