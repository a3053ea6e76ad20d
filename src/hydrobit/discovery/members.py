"""A small ensemble that stands for all the good structures of a search."""

from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import cycle

import numpy as np

from hydrobit.discovery.selection import description_bits
from hydrobit.fitting.drift import with_drift
from hydrobit.fitting.effort import MEMBER, PROJECTION
from hydrobit.fitting.error_weights import with_error_weights
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.model import Model
from hydrobit.runtime.runner import Runner
from hydrobit.scores import Observed, objective

Members = list[tuple[float, Model]]

TEMPERING = 0.1
"""A family keeps half the weight if it is this many bits behind for each observation."""
LEAST_WEIGHT = 0.2
NEARLY_TRUE = 2
"""A leader whose squared error is this many times smaller than the ensemble's is left as it is."""
TOLERANCE = 0.15
"""A loss this share above the best leaves a structure 1/e of the best one's weight."""
ALIKE = 0.05
"""Two flows are alike if their squared distance is this share of the leader's squared error."""
DRAWS = 20
MAX_VALUES = 50_000_000


def of_each_family(problem: Problem, ranking: list[Candidate]) -> list[tuple[float, Candidate]]:
    """The best structure of each family, weighted by its evidence, tempered.

    The errors of unlike structures partly cancel, while near twins add nothing. Evidence as it
    stands would give the leader nearly all the weight, and lose that gain.
    """
    assert problem.prior
    best: dict[Model, tuple[float, Candidate]] = {}
    for bits, candidate in zip(description_bits(problem, ranking), ranking, strict=True):
        if candidate is ranking[0] or candidate.model.conserves_water:
            best.setdefault(problem.prior.nearest_founder(candidate.model)[1], (bits, candidate))
    lengths, candidates = zip(*best.values(), strict=True)
    weights = np.exp2((min(lengths) - np.array(lengths)) / (TEMPERING * problem.count + 2))
    kept = [i for i, weight in enumerate(weights) if weight >= LEAST_WEIGHT or not i]
    members = [(float(weights[i] / weights[kept].sum()), candidates[i]) for i in kept]
    return members if len(members) > 1 else []


def refitted(problem: Problem, members: Members, fitter: Fitter) -> Members:
    """The members, refitted so that drifting errors of the weather do not bend them.

    No one account of the other errors is right, and fits under two of them err in different ways.
    So the members take turns: errors whose variance grows with the flow, and those of its root.
    """
    weights, models = [weight for weight, _ in members], [model for _, model in members]
    accounts = [
        with_error_weights(replace(problem, objective=objective(name)), models, by_flow=by_flow)
        for name, by_flow in (("nse", True), ("sqrt_nse", False))
    ]

    def refit(account: Problem, model: Model, seed: int) -> Candidate:
        return fit(with_drift(account, model), model, MEMBER, seed)

    tasks = [partial(refit, account, model) for account, model in zip(cycle(accounts), models)]
    fits = fitter.run_all(problem, [*tasks])
    return [(weight, one.model) for weight, one in zip(weights, fits, strict=True)]


def projected(problem: Problem, members: Members, fitter: Fitter) -> Model:
    """The first member, refitted to the mean of all in place of the observations.

    This is projection predictive inference (as in the R package projpred). The mean holds less of
    the calibration years' noise, so one readable model gets much of the ensemble's skill.
    Further observations are replaced too: the mean has heeded them, and they would count twice.
    """
    means = [problem.mean_of(members, number) for number in range(len(problem.targets))]
    own, theirs = (
        np.square(flow - problem.observed.values).sum()
        for flow in (problem.mean_of(members[:1]), means[0])
    )
    leader, smooth = members[0][1], []
    if theirs > NEARLY_TRUE * own:
        return leader
    for target, mean in zip(problem.targets, means, strict=True):
        series = target.observed.series.copy()
        series[target.observed.known] = mean
        smooth.append(replace(target, observed=Observed(series, problem.inputs.step_days)))
    (one,) = fitter.fit_all(replace(problem, targets=tuple(smooth)), [leader], PROJECTION)
    return one.model


def herded(
    problem: Problem, ranking: list[Candidate], runner: Runner
) -> list[tuple[float, Candidate]]:
    """Weigh every structure by its loss, then draw the few whose mean is closest to that of all.

    Errors of different structures partly cancel, so breadth counts for more than rank.
    The draws are kernel herding: each adds the flow f that brings the mean of all draws nearest
    to the weighted mean m. With k draws of sum s, it minimises |f|² + 2 f·s - 2 (k + 1) f·m.
    """
    best = ranking[0]
    pool = [
        c
        for c in ranking[: min(MAX_VALUES // problem.observed.n, 2000)]
        if c.model.conserves_water or c is best
    ]
    pool = [candidate for candidate in pool if np.isfinite(candidate.loss)]
    if best.exact or len(pool) < 2:
        return []
    losses = np.array([candidate.loss for candidate in pool])
    excess = (losses - losses.min()) / (abs(losses.min()) + 1e-12) * 2 / problem.objective.power
    weights = np.exp(-np.log1p(excess) / TOLERANCE)
    flows = np.array(runner.map(lambda c: problem.pair_of(c.model).simulated[:, 0], pool))
    flows = np.sqrt(flows)
    error = np.square(flows[0] - np.sqrt(problem.observed.values)).sum()
    flows -= flows[0].copy()
    products = (flows @ flows.T).astype(float)
    squares = np.diagonal(products)
    # A search breeds many near twins of its leader. Together they count as one.
    distances = (squares[:, None] + squares - 2 * products).clip(0)
    eligible, weights = weights > 0.02, weights / np.exp(-distances / (ALIKE * error)).sum(axis=1)
    to_mean = products @ weights / weights.sum()
    drawn = [0]
    while len(drawn) < DRAWS:
        misses = squares + 2 * products[:, drawn].sum(axis=1) - 2 * (len(drawn) + 1) * to_mean
        drawn.append(int(np.where(eligible, misses, np.inf).argmin()))
    return [(count / DRAWS, pool[index]) for index, count in Counter(drawn).most_common()]
