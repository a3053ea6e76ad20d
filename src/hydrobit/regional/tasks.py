"""What a worker does for one catchment while a prior is learnt."""

from dataclasses import dataclass

import numpy as np

from hydrobit.discovery import founders
from hydrobit.discovery.grammar import Grammar
from hydrobit.discovery.selection import description_bits
from hydrobit.engine.inputs import Array
from hydrobit.fitting.derivatives import curvature_at
from hydrobit.fitting.effort import Budget
from hydrobit.fitting.error_weights import with_error_weights
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.prior import features
from hydrobit.fitting.problem import Problem
from hydrobit.models.model import Model

TRIAL = Budget(3)
SAMPLED_STEPS = 400


@dataclass(frozen=True)
class Fit:
    model: Model
    bits: float
    places: Array
    """In the learnt ranges, as they would be north of the equator."""
    covariance: Array


def refit(problem: Problem, models: list[Model], budget: Budget) -> list[Fit]:
    """Fit each family under the problem's prior, with weights from their earlier fits."""
    problem = with_error_weights(problem, models) if models[0].parameters else problem
    assert problem.prior
    found, fits = [fit(problem, model, budget, 0) for model in models], []
    for candidate, bits in zip(found, description_bits(problem, found), strict=True):
        space = problem.space(candidate.model)
        point, belief = space.point(candidate.model.parameters), problem.prior.over(space)
        precision = problem.count / 2 * curvature_at(problem, space, point) + belief.precision
        signs = np.array([problem.prior.sign(parameter) for parameter in space.free.values()])
        covariance = np.linalg.inv(precision) * np.outer(signs, signs)
        fits.append(Fit(candidate.model, bits, 0.5 + signs * (point - 0.5), covariance))
    return fits


def weigh_processes(
    problem: Problem, models: list[Model], number: int
) -> dict[tuple[str, str], float]:
    """For each process that one edit drops from a family or adds to it, the bits that the model
    takes with the process beyond those without."""
    problem = with_error_weights(problem, models)
    grammar = Grammar(problem.library, frozenset(problem.inputs.series), max_parameters=99)
    parent = fit(
        problem, founders.without_idle_processes(problem, grammar, models[number]), TRIAL, 0
    )
    before, children = features(parent.model), dict[tuple[str, str], Model]()
    for edit in grammar.moves.neighbours(parent.model).values():
        dropped, added = before - (after := features(child := edit())), after - before
        # An element that is dropped takes its options along, and comes first among them.
        if bool(dropped) != bool(added) and added.total() < 2 and grammar.allows(child):
            children.setdefault(("kept", min(dropped)) if dropped else ("added", min(added)), child)
    own, *lengths = description_bits(
        problem, [parent, *(fit(problem, c, TRIAL, 0) for c in children.values())]
    )
    return {
        key: (own - bits) * (1 if key[0] == "kept" else -1)
        for key, bits in zip(children, lengths, strict=True)
    }


def from_donors(problem: Problem, models: list[Model], transferred: list[Array]) -> Array:
    """Some observed flows, and those that other catchments' models give, over the latter's mean."""
    assert problem.prior
    runs = [
        problem.simulate(model, problem.prior.values(number, model, places))[0]
        for number, (model, places) in enumerate(zip(models, transferred, strict=True))
    ]
    simulated = np.hstack(runs).mean(axis=1)
    both = np.array([problem.observed.values, simulated[problem.observed.known]]) / max(
        simulated.mean(), 1e-6
    )
    return np.asarray(both[:, :: max(both.shape[1] // SAMPLED_STEPS, 1)])
