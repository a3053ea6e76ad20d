"""GLUE: a band from all the parameter sets that behave well enough."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, Inputs
from hydrobit.errors import InputError
from hydrobit.fitting.calibration import calibrated
from hydrobit.fitting.effort import Effort
from hydrobit.fitting.fitter import Fitter, seed_of
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.space import Space
from hydrobit.scores import (
    SCORES,
    Pair,
    band_scores,
    objective,
    signatures,
    sis,
    weighted_quantiles,
)
from hydrobit.uncertainty.blocks import measured
lazy from hydrobit.uncertainty.sampler import CHAINS, sample

MAX_SAMPLES = 10_000_000
MAX_VALUES = 20_000_000
"""The flows that a band is made from. More behavioural sets are resampled by weight to fit."""
PINNED = 0.45
"""A parameter is pinned down if 90% of the weight lies in less than this share of its range,
which is half of what sets drawn at random cover."""
MARGINS = 0.03, 0.1
"""By default a set may lose as much NSE as the best one lacks, within these limits."""
LEAST_NSE = 0.3
FEWEST_SETS = 200
_LEVELS = (0.05, 0.5, 0.95)


@dataclass(frozen=True, eq=False)
class Glue:
    """The behavioural parameter sets, and the band that they make."""

    band: pd.DataFrame
    """Observed flow and the weighted 5, 50 and 95% quantiles, for every row of the record."""
    parameters: pd.DataFrame
    """Each parameter's quantiles in its unit and scaled to 0..1, and whether it is pinned down."""
    sets: pd.DataFrame
    """The behavioural sets, with their likelihood and weight."""
    tried: int
    """How many sets were drawn."""
    scores: dict[str, dict[str, float | None]] = field(default_factory=dict)
    """The `summary` of each period."""

    def summary(self, rows: Array | slice = slice(None)) -> dict[str, float | None]:
        """The share of observations outside the band, and its mean width."""
        band = self.band[rows]
        found = band_scores(observed=band["observed"], lower=band["lower"], upper=band["upper"])
        outside = None if found["coverage"] is None else 1 - found["coverage"]
        return {"outside": outside, "width": found["width"]}


class Weighed(NamedTuple):
    """Points of the unit cube with their likelihoods and weights, and how many were tried."""

    points: Array
    values: Array
    weights: Array
    tried: int


def uniform_points(space: Space, samples: int, seed: int) -> Array:
    if not 2 <= samples <= MAX_SAMPLES:
        raise InputError(f"--samples must lie between 2 and {MAX_SAMPLES:,}.")
    return np.random.default_rng(seed_of(seed)).random((samples, len(space)), np.float32)


def weigh(
    problem: Problem,
    space: Space,
    points: Array,
    likelihood: str,
    threshold: float | None,
    fitter: Fitter,
) -> Weighed:
    """Each set's likelihood, and its weight: the margin by which it beats the threshold.

    The threshold is 0 for SIS, and for a score by default that which the best tenth meets.
    """
    by_sis = likelihood.lower() == "sis"
    score = None if by_sis else SCORES.named(likelihood)

    def measure(pair: Pair) -> Array:
        if score is None:
            return signatures(pair)
        return np.array([score(pair), objective(score.name).loss(pair)])

    found = measured(problem, space, points, measure, fitter)
    if score is None:
        values = losses = sis(found)
        limit = threshold or 0.0
    else:
        values, losses = found
        limit = float(np.quantile(losses, 0.1, method="higher"))
        limit = limit if threshold is None else abs(threshold - score.best)
        if threshold is not None and score.best == 1 and threshold > 1:
            limit = 0
    weights = np.where(np.isfinite(losses) & (losses < limit), limit - losses, 0)
    if not weights.any():
        best = values[np.nan_to_num(losses, nan=np.inf).argmin()]
        raise InputError(
            f"No parameter set meets the threshold: the best {likelihood} of {len(points):,} is "
            f"{best:.4g}. Relax --threshold, or draw more --samples."
        )
    return Weighed(points, values, weights / weights.sum(), len(points))


def near_the_best(
    problem: Problem,
    space: Space,
    points: Array,
    threshold: float | None,
    effort: Effort,
    fitter: Fitter,
) -> tuple[Weighed, float]:
    """Sets that are uniform over all whose NSE is near the best, and the threshold.

    In a large model, no set drawn at random is near it. Chains then wander from the best fit and
    never cross the threshold, which gives the same distribution but for thin far tails.
    """
    # The best set must be one that could have been drawn, so it may not leave the usual ranges.
    ranges = {name: (p.low, p.high) for name, p in space.free.items() if p.outer}
    problem = replace(problem, objective=objective("nse"), targets=problem.targets[:1])
    problem = replace(problem, ranges={**problem.ranges, **ranges})
    fit = calibrated(problem, space.model, fitter.stage("best", 0, 0), effort)
    best = 1 - fit.loss
    if threshold is None and best < LEAST_NSE:
        raise InputError(
            f"The best NSE of {space.model.title} is {best:.2f}, so no band from it would mean "
            "much. Choose another model, or give a --threshold."
        )
    limit = best - float(np.clip(fit.loss, *MARGINS)) if threshold is None else threshold
    if limit >= best:
        raise InputError(f"No set meets the threshold: the best NSE is {best:.4g}. Relax it.")

    def skill(of: Array) -> Array:
        return 1 - measured(problem, space, of, problem.objective.loss, fitter.stage("skill", 0, 0))

    tried = len(points)
    if np.count_nonzero((values := skill(points)) > limit) < FEWEST_SETS:

        def inside(of: Array) -> Array:
            return np.where(1 - problem.loss(space, of) > limit, 0, -np.inf)

        centre = space.point(fit.model.parameters).clip(1e-4, 1 - 1e-4)
        offsets = np.random.default_rng(fitter.seed).random((4 * CHAINS, len(space))) - centre
        for _ in range(40):
            offsets[np.isinf(inside(centre + offsets))] /= 2
        chains = sample(inside, centre + offsets, effort.posterior_steps // 8, fitter)
        points = chains.points.reshape(-1, len(space))
        values, tried = skill(points), tried + chains.evaluations
    weights = np.where(values > limit, values - limit, 0)
    return Weighed(points, values, weights / weights.sum(), tried), limit


def glue_of(space: Space, weighed: Weighed, inputs: Inputs, observed: pd.Series) -> Glue:
    points, values, weights = (column[weighed.weights > 0] for column in weighed[:3])
    points, tried = points.astype(float), weighed.tried
    sets = space.values(points)
    scaled = weighted_quantiles(points.T, weights, _LEVELS)
    table = pd.DataFrame(
        space.values(scaled).T, list(space.parameters), ["lower", "median", "upper"]
    )
    table = table.loc[list(space.free)].rename_axis("parameter")
    table.insert(0, "unit", [parameter.unit for parameter in space.free.values()])
    table[["scaled_lower", "scaled_median", "scaled_upper"]] = scaled.T
    table["spread"] = scaled[2] - scaled[0]
    table["pinned"] = table["spread"] < PINNED

    chosen, shares = _thinned(weights, max(MAX_VALUES // len(inputs), 128))
    flows = compiled(space.model, 32).run(sets[chosen], inputs).discharge
    band = pd.DataFrame(
        weighted_quantiles(flows, shares, _LEVELS).T, observed.index, table.columns[1:4]
    )
    band.insert(0, "observed", observed)
    behavioural = pd.DataFrame(sets, columns=list(space.parameters))
    return Glue(band, table, behavioural.assign(likelihood=values, weight=weights), tried)


def _thinned(weights: Array, most: int) -> tuple[Array, Array]:
    """Systematic resampling, which keeps the weighted distribution."""
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    drawn = np.searchsorted(weights.cumsum(), (np.arange(most) + 0.5) / most)
    chosen, counts = np.unique(drawn, return_counts=True)
    return chosen, counts
