"""Scores that compare the flows step by step.

Those registered with `parts` return their distance from a perfect score, not the score.
"""

from typing import Any

import numpy as np

from hydrobit.scores.observed import Array, Observed
from hydrobit.scores.pair import Pair
from hydrobit.scores.registry import Parts, register

VARIED = "observations that vary"
BOTH_VARIED = "observations and a simulation that both vary"
FLOWING = "an observed flow above zero"
NOT_NEGATIVE = "observations that vary, and no negative simulated flow"


def squared(simulated: Array, observed: Array) -> Array:
    error: Array = simulated - observed
    error *= error
    return error


@register(best=1, parts=True, power=2, transform="identity", needs=VARIED)
def nse(pair: Pair) -> Parts:
    """Nash-Sutcliffe efficiency: 1 - Σe² / Σ(o - ō)².

    At most 1, and 0 for the observed mean. Floods weigh most. Gaps in o are dropped, and zero
    flows need no rule. Nash and Sutcliffe (1970).
    """
    return [pair.error.mean_square / pair.observed.variance]


def _under(observed: Observed, kind: str, precision: np.dtype[Any]) -> tuple[Array, Any]:
    # Rounded as the simulation is, so that equal flows stay exactly equal.
    flows = observed.transformed(kind, observed.values.astype(precision))
    return flows, (flows.astype(float) - flows[0]).var()


def _transformed_nse(pair: Pair, kind: str) -> Parts:
    observed = pair.observed
    flows, variance = observed.derived(_under, kind, pair.simulated.dtype)
    error = pair.mean(lambda s, o: squared(observed.transformed(kind, s), o), against=flows)
    return [error / variance]


@register(best=1, parts=True, power=2, transform="sqrt", needs=NOT_NEGATIVE)
def sqrt_nse(pair: Pair) -> Parts:
    """NSE of √o and √s, which balances high and low flows.

    At most 1. Gaps in o are dropped, and zero flows need no rule. Oudin et al. (2006).
    """
    return _transformed_nse(pair, "sqrt")


@register(best=1, parts=True, power=2, transform="log", needs=NOT_NEGATIVE)
def log_nse(pair: Pair) -> Parts:
    """NSE of ln(o + ε) and ln(s + ε), in which low flows weigh most.

    At most 1. Gaps in o are dropped. ε is the 10% quantile of the positive o, so zero flows are
    allowed and the unit does not matter. Krause et al. (2005).
    """
    return _transformed_nse(pair, "log")


@register(best=1, parts=True, needs=VARIED)
def modified_nse(pair: Pair) -> Parts:
    """NSE with absolute errors: 1 - Σ|e| / Σ|o - ō|.

    At most 1. Gaps in o are dropped, and zero flows need no rule. Legates and McCabe (1999).
    """
    return [pair.absolute_error / np.abs(pair.observed.anomalies).mean()]


@register(best=1, parts=True, power=2, needs=BOTH_VARIED)
def r(pair: Pair) -> Parts:
    """Pearson's correlation: cov(s, o) / (sd(s) sd(o)).

    From -1 to 1, and blind to bias. Gaps in o are dropped, and zero flows need no rule.
    Pearson (1895).
    """
    return pair.shape_errors[:1]


@register(best=1, parts=True, needs=BOTH_VARIED, smooth=True)
def kge(pair: Pair) -> Parts:
    """Kling-Gupta efficiency: 1 - ‖r - 1, a - 1, b - 1‖, with a = sd(s)/sd(o), b = mean(s)/ō.

    At most 1. Gaps in o are dropped, and zero flows need no rule. Gupta et al. (2009).
    """
    return [*pair.shape_errors, pair.error.mean / pair.observed.mean]


@register(best=1, parts=True, needs=BOTH_VARIED, smooth=True)
def kge_2012(pair: Pair) -> Parts:
    """KGE with a/b, the ratio of the coefficients of variation, in place of a.

    At most 1. Gaps in o are dropped, and zero flows need no rule. Kling et al. (2012).
    """
    correlation, spread, volume = kge(pair)
    return [correlation, (spread - volume) / (1 + volume), volume]


@register(best=1, parts=True, needs=FLOWING)
def ve(pair: Pair) -> Parts:
    """Volumetric efficiency: 1 - Σ|e| / Σo, the share of water that comes at the right time.

    At most 1. Gaps in o are dropped, and zero flows need no rule. Criss and Winston (2008).
    """
    return [pair.absolute_error / pair.observed.mean]


def _potential_error(pair: Pair, power: int) -> Array:
    mean = float(pair.observed.mean)
    deviations = np.abs(pair.observed.anomalies)
    return pair.mean(lambda s, deviation: (np.abs(s - mean) + deviation) ** power, None, deviations)


@register(best=1, parts=True, needs=VARIED)
def md(pair: Pair) -> Parts:
    """Modified index of agreement: 1 - Σ|e| / Σd, with d = |s - ō| + |o - ō|.

    From 0 to 1. Gaps in o are dropped, and zero flows need no rule. Willmott et al. (1985).
    """
    return [pair.absolute_error / _potential_error(pair, 1)]


@register(best=1, parts=True, power=2, needs=VARIED)
def rd(pair: Pair) -> Parts:
    """Relative index of agreement: 1 - Σ(e/o)² / Σ(d/ō)², with d = |s - ō| + |o - ō|.

    At most 1. Gaps in o are dropped. If any o is zero, ε is added to both series.
    Krause et al. (2005).
    """
    observed = pair.observed
    weights = ((observed.mean + observed.shift) / (observed.values + observed.shift)) ** 2
    return [pair.mean(squared, weights) / _potential_error(pair, 2)]


def _persistence(observed: Observed) -> Array:
    change = np.diff(observed.series, prepend=np.nan)[observed.known]
    weights: Array = ~np.isnan(change) * observed.n / np.nansum(change**2)
    return weights


@register(
    best=1, parts=True, power=2, needs="a change between two consecutive observations", smooth=True
)
def pi(pair: Pair) -> Parts:
    """Persistence index: 1 - Σe² / Σ(o - previous o)².

    At most 1, and 0 for repeating the last observation. Both sums take the observed steps whose
    previous step was observed too. Zero flows need no rule. Kitanidis and Bras (1980).
    """
    return [pair.mean(squared, pair.observed.derived(_persistence))]


@register(smooth=True)
def rmse(pair: Pair) -> Any:
    """Root mean squared error: √mean(e²), in the unit of the flows.

    At least 0. Gaps in o are dropped, and zero flows need no rule. Legates and McCabe (1999).
    """
    return pair.error.mean_square**0.5


@register()
def mae(pair: Pair) -> Array:
    """Mean absolute error: mean |e|, in the unit of the flows.

    At least 0. Gaps in o are dropped, and zero flows need no rule. Legates and McCabe (1999).
    """
    return pair.absolute_error


@register(needs=FLOWING)
def mare(pair: Pair) -> Array:
    """Mean absolute relative error: mean(|e| / o).

    At least 0. Gaps in o are dropped. If any o is zero, ε is added to both series.
    Dawson et al. (2007).
    """
    weights = 1 / (pair.observed.values + pair.observed.shift)
    return pair.mean(lambda simulated, observed: np.abs(simulated - observed), weights)


@register(signed=True, needs=FLOWING)
def bias(pair: Pair) -> Any:
    """Volume error in per cent: 100 Σe / Σo. Positive means too much water.

    Best at 0. Gaps in o are dropped, and zero flows need no rule. Yilmaz et al. (2008).
    """
    return 100 * pair.error.mean / pair.observed.mean
