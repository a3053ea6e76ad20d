"""Empirical Bayes: from many catchments' fits to the prior that explains them."""

from collections.abc import Mapping, Sequence

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.climate import DESCRIPTORS
from hydrobit.fitting.prior import distances
from hydrobit.fitting.prior_file import Family, LearntPrior, Scale
from hydrobit.scores import Predictive

RIDGE = 30
"""The earlier prior's slopes weigh as much as this many catchments."""
EARLIER = 10
"""So do its means, its covariance and its probabilities."""
SUREST = 0.85
"""No process is more probable than this before the data are seen."""


def scales(descriptors: Sequence[Mapping[str, float]]) -> dict[str, Scale]:
    found = {}
    for name in dict.fromkeys([*DESCRIPTORS, *sorted(set().union(*descriptors))]):
        values = [row[name] for row in descriptors if name in row] or [0]
        found[name] = Scale(
            mean=round(float(np.mean(values)), 4), deviation=round(float(np.std(values)), 4) or 1
        )
    return found


def updated(
    earlier: Family, regressors: Array, places: Array, posterior: Array, share: float
) -> Family:
    """One step of expectation-maximisation for a normal distribution with a linear mean.

    `places` [catchment, parameter] are the fits, and `posterior` their mean covariance. Ridge
    regression gives the mean. The covariance is that of the residuals, each from the regression
    without its own catchment, plus the posterior's, since the fits are drawn to the mean.
    """
    penalties = np.diag([EARLIER, *[RIDGE] * len(DESCRIPTORS)])
    solver = np.linalg.inv(regressors.T @ regressors + penalties) @ regressors.T
    coefficients = earlier.coefficients + solver @ (places - regressors @ earlier.coefficients)
    leverages = (regressors * solver.T).sum(axis=1, keepdims=True)
    residuals = (places - regressors @ coefficients) / (1 - leverages)
    scatter = residuals.T @ residuals + len(places) * posterior + EARLIER * earlier.covariance
    covariance = scatter / (len(places) + EARLIER)
    deviations = np.sqrt(np.diagonal(covariance))
    # Shrinking them a little keeps the rounded correlations possible.
    correlations = 0.98 * covariance / np.outer(deviations, deviations)
    parameters = {
        name: known.model_copy(
            update={
                "mean": round(float(coefficients[0, i]), 3),
                "deviation": max(round(float(deviations[i]), 3), 0.002),
                "slopes": (coefficients[1:, i].round(3) + 0.0).tolist(),
                "correlations": (correlations[i, :i].round(3) + 0.0).tolist(),
            }
        )
        for i, (name, known) in enumerate(earlier.parameters.items())
    }
    return Family(structure=earlier.structure, share=round(share, 3), parameters=parameters)


def mixture(bits: Array, earlier: Array) -> Array:
    """How often each alternative holds, from its description lengths [catchment, alternative]."""
    likelihoods = np.exp2(bits.min(axis=1, keepdims=True) - bits)
    shares = earlier
    for _ in range(50):
        weights = likelihoods * shares
        counts = (weights / weights.sum(axis=1, keepdims=True)).sum(axis=0)
        shares = (counts + EARLIER * earlier) / (len(bits) + EARLIER)
    return shares


def frequency(extra_bits: Sequence[float], earlier: float) -> float:
    """How often a process belongs, from the bits that a model with it takes beyond one without."""
    lengths = np.column_stack([np.clip(extra_bits, -99, 99), np.zeros(len(extra_bits))])
    return round(
        float(np.clip(mixture(lengths, np.array([earlier, 1 - earlier]))[0], 0.002, SUREST)), 3
    )


def usual_distance(prior: LearntPrior) -> float:
    climates = prior.donor_descriptors[:, : len(DESCRIPTORS)]
    nearest = [np.sort(distances(climates, row))[1] for row in climates]
    return round(max(float(np.quantile(nearest, 0.95)), 0.1), 3)


def ungauged_band(pairs: Sequence[Array]) -> Predictive:
    """A band that covers nine in ten observations in the median catchment.

    Each pair is one catchment's observed and simulated flows, over its mean simulated flow.
    """
    observed, simulated = np.hstack(pairs)
    pooled = Predictive.fit(observed=observed, simulated=simulated)

    def miss(band: Predictive) -> float:
        inside = [(band.quantile(s, 0.05) <= o) & (o <= band.quantile(s, 0.95)) for o, s in pairs]
        return abs(float(np.median([each.mean() for each in inside])) - 0.9)

    return min(map(pooled.widened, np.geomspace(0.5, 2, 41)), key=miss)
