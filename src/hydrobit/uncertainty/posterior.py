"""The posterior of one model's parameters, and the band that it gives."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, Inputs
from hydrobit.fitting.calibration import calibrated
from hydrobit.fitting.effort import Effort
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import LANES, Problem
from hydrobit.fitting.space import Space
from hydrobit.models.model import Model
from hydrobit.scores import Predictive
from hydrobit.uncertainty.glue import MAX_VALUES
from hydrobit.uncertainty.likelihood import Likelihood
lazy from hydrobit.uncertainty.sampler import CHAINS, sample

BAND_DRAWS = 512
FORGOTTEN = 0.1
"""Weather long before calibration is skipped if no two starts' log odds change by this much."""
_LEVELS = (0.05, 0.5, 0.95)


@dataclass(frozen=True, eq=False)
class Posterior:
    """What the calibration period tells of a model's parameters."""

    model: Model
    """With the values at the posterior's mode."""
    draws: pd.DataFrame
    """A row for each `chain` and `draw`, and a column for each free parameter."""
    parameters: pd.DataFrame
    """Each one's unit, its 5, 50 and 95% quantiles, `rhat`, and its `effective_draws`."""
    band: pd.DataFrame
    """Dated: `observed`, `median`, the 90% band of the parameters alone from `parameters_lower`
    to `parameters_upper`, and with the errors from `lower` to `upper`."""
    summary: dict[str, Any]
    """Whether it has `converged`, the `errors`' behaviour, and the band's `scores` by period."""

    def to_dict(self) -> dict[str, Array]:
        """Each parameter's draws as [chain, draw], which ArviZ's `from_dict` takes."""
        return {str(name): own.unstack().to_numpy() for name, own in self.draws.items()}


def posterior_of(
    problem: Problem,
    model: Model,
    effort: Effort,
    fitter: Fitter,
    inputs: Inputs,
    observed: "pd.Series[float]",
) -> Posterior:
    if not problem.space(model).free.keys() <= model.parameters.keys():
        model = calibrated(problem, model, fitter.stage("start", 0, 0), effort).model
    space, rng = problem.space(model), np.random.default_rng(fitter.seed)
    likelihood, mode, covariance = Likelihood.around(problem, space, space.point(model.parameters))
    # The chains start wider apart than the curvature suggests, or R-hat could not fail.
    starts = rng.multivariate_normal(mode, 1.5 * covariance, 8 * CHAINS, method="eigh")
    starts = 1 - np.abs(1 - np.abs(starts) % 2)
    densities = likelihood.log_density(space, starts)
    # A curved valley leaves some far up its sides, so only the likelier half is kept.
    likely = np.sort(np.argsort(-densities)[: len(starts) // 2])
    starts, brief = starts[likely], likelihood.with_lead_in()
    forgets = np.ptp(brief.log_density(space, starts) - densities[likely]) < FORGOTTEN
    density = partial((brief if forgets else likelihood).log_density, space)
    chains = sample(density, starts, effort.posterior_steps, fitter)

    points = chains.points.reshape(-1, len(space))
    rows = pd.MultiIndex.from_product(
        [range(n) for n in chains.points.shape[:2]], names=["chain", "draw"]
    )
    draws = pd.DataFrame(space.values(points), rows, list(space.parameters))[list(space.free)]
    table = draws.quantile(_LEVELS).set_axis(["lower", "median", "upper"]).T
    table.insert(0, "unit", [parameter.unit for parameter in space.free.values()])
    table["rhat"], table["effective_draws"] = chains.rhat, chains.effective.round()
    count = int(np.clip(MAX_VALUES // len(inputs), 2 * LANES, BAND_DRAWS))
    band = _band(problem, space, mode, rng.choice(points, count), inputs, rng)
    summary = {
        "converged": chains.converged,
        "evaluations": chains.evaluations,
        "errors": vars(likelihood.errors) | {"share_that_counts": likelihood.worth},
    }
    return Posterior(
        space.model_at(mode),
        draws,
        table.rename_axis("parameter"),
        pd.DataFrame({"observed": observed, **band}),
        summary,
    )


def _band(
    problem: Problem,
    space: Space,
    mode: Array,
    points: Array,
    inputs: Inputs,
    rng: np.random.Generator,
) -> dict[str, Array]:
    """Each draw's flow gets one quantile of the errors in calibration."""
    best = problem.pairs(space, mode[None])[0].simulated[:, 0].astype(float)
    errors = Predictive.fit(observed=problem.observed.values, simulated=best)
    levels = rng.permutation((np.arange(len(points)) + 0.5) / len(points))
    engine = compiled(space.model, LANES, inputs.least_precision)
    flows = engine.run(space.values(points), inputs).discharge
    noisy = np.empty_like(flows)
    for column, level in enumerate(levels):
        noisy[:, column] = errors.quantile(flows[:, column], level).clip(max=1e30)
    low, median, high = np.quantile(flows, _LEVELS, axis=1)
    lower, upper = np.quantile(noisy, _LEVELS[::2], axis=1)
    band = {"median": median, "parameters_lower": low, "parameters_upper": high}
    return band | {"lower": np.minimum(lower, low), "upper": np.maximum(upper, high)}
