"""Fitting to weather whose errors drift from season to season.

Gauges come and go, and no formula for PET suits every summer. A plain fit bends its slow
parameters to such errors, which other years do not share. Here each series of water has an unknown
factor that wanders around 1, as in Bayesian total error analysis (Kavetski et al., 2006). The flow
is nearly linear in these factors, so they are integrated out and never estimated: the errors get
the covariance I + ZᵀZ, where each row of Z is the weighted response to one knot of one factor.
"""

from dataclasses import replace

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.problem import LANES, Problem
from hydrobit.models.model import Model
from hydrobit.records.variables import series_of

DRIFTS = {"precipitation": 0.27, "pet": 0.67}
"""Each factor's standard deviation, over the square root of 1 - NSE. At an NSE of 0.8, the rain of
half a year is thus in doubt by 12% and the demand by 30%."""
KNOT_DAYS = 183
MAX_KNOTS = 2 * LANES - 1
STEP = 0.02


def with_drift(problem: Problem, model: Model) -> Problem:
    """The problem that excuses the errors which drifting weather would give this fitted model.
    Its objective must be one sum of squares."""
    (discharge, *others), square, hats = problem.targets, problem.squares[0], _hats(problem)
    responses = [
        deviation * _response(problem, model, names, hats)
        for kind, deviation in DRIFTS.items()
        if (names := series_of(kind, problem.inputs.series))
    ]
    # The floor under the loss is no error of the weather's, so a perfect fit has no drift.
    misfit = problem.objective.loss(problem.pair_of(model))[0] + 1e-12
    count = problem.count * misfit / (misfit + problem.floor)
    rows = np.vstack(responses) * np.sqrt(count * square.weights, dtype=float)
    # By Woodbury's identity, the inverse covariance is I - UᵀU for these rows U.
    rows = np.linalg.inv(np.linalg.cholesky(np.eye(len(rows)) + rows @ rows.T)) @ rows
    return replace(problem, targets=(replace(discharge, excused=rows.astype(np.float32)), *others))


def _hats(problem: Problem) -> Array:
    """As [time, knot], the weights that interpolate between knots. A first knot has none."""
    steps, scored = len(problem.inputs), len(problem.observed.series)
    spacing = max(KNOT_DAYS / problem.inputs.step_days, scored / (MAX_KNOTS - 3))
    knots = np.append(-np.inf, np.arange(-spacing, scored + spacing, spacing))
    distances = np.arange(scored - steps, scored)[:, None] - knots
    return np.asarray((1 - np.abs(distances) / spacing).clip(0), np.float32)


def _response(problem: Problem, model: Model, names: list[str], hats: Array) -> Array:
    """As [knot, time], the derivative of the transformed flow by a factor on these series."""
    series, factors = problem.inputs.series, 1 + STEP * hats
    drifting = {name: series[name][:, None].astype(np.float32) * factors for name in names}
    problem = replace(problem, inputs=replace(problem.inputs, series={**series, **drifting}))
    sets = np.tile(list(model.parameters.values()), (hats.shape[1], 1))
    block = problem.simulate(model, sets)[0][problem.observed.known]
    flows = problem.observed.transformed(problem.squares[0].transform, block).T
    return np.asarray((flows[1:] - flows[0]) / STEP)
