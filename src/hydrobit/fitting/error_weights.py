"""Weighting a sum of squares so that a few badly measured storms cannot decide a fit.

Rain gauges miss some storms and exaggerate others, and errors come in spells. Giving each step
the inverse of the error variance around it is the likelihood for such errors. It costs a little
NSE in calibration and gains more on unseen years.
"""

from dataclasses import replace

import numpy as np

from hydrobit.fitting.problem import Problem
from hydrobit.models.model import Model

WINDOW_DAYS = 135
FLOOR = 1.0
"""A share of the mean error variance that every step is assumed to have."""
LEAST_FLOW = 0.2
"""Errors grow no smaller below about this share of the mean flow."""


def with_error_weights(problem: Problem, pilots: list[Model], *, by_flow: bool = False) -> Problem:
    """The problem with weights from the errors of the pilots' mean flow. `by_flow` also takes
    the errors' variance to grow in proportion to that flow.

    Only sums of squares can be weighted. Steps under a day are left alone too: they resolve the
    floods, and weighting those down cost skill on unseen years.
    """
    observed, squares = problem.observed, problem.objective.squares
    if not squares or problem.inputs.step_days < 1:
        return problem
    flow = problem.mean_of([(1, pilot) for pilot in pilots])
    half = WINDOW_DAYS // 2
    steps = np.arange(observed.n)
    first, last = (steps - half).clip(0), (steps + half + 1).clip(max=observed.n)
    weights = {}
    for kind in squares:
        errors = observed.transformed(kind, flow) - observed.transformed(kind, observed.values)
        errors = np.square(errors) + 1e-30
        sums = np.concatenate([[0], errors.cumsum()])
        inverse = 1 / ((sums[last] - sums[first]) / (last - first) / errors.mean() + FLOOR)
        inverse /= flow / (flow.mean() or 1) + LEAST_FLOW if by_flow else 1
        # Scaled so that the pilots' weighted loss equals their plain one.
        weights[kind] = inverse * errors.mean() / (inverse * errors).mean()
    discharge, *others = problem.targets
    return replace(problem, targets=(replace(discharge, weights=weights), *others))
