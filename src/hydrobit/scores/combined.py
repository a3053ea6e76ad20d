"""The 14 objectives that Chadalawada and Babovic (2019) compare. Each is the norm of its parts."""

import numpy as np

from hydrobit.scores import efficiencies as fit
from hydrobit.scores.duration_entropy import ced
from hydrobit.scores.observed import Array, Observed, quantile
from hydrobit.scores.pair import Pair
from hydrobit.scores.registry import SCORES, Parts, register

_BEFORE = set(SCORES)


@register("NS0", parts=True, power=2, transform="identity", needs=fit.VARIED)
def ns0(pair: Pair) -> Parts:
    """1 - nse."""
    return fit.nse(pair)


@register("MD0", parts=True, needs=fit.VARIED)
def md0(pair: Pair) -> Parts:
    """1 - md."""
    return fit.md(pair)


@register("RD0", parts=True, power=2, needs=fit.VARIED)
def rd0(pair: Pair) -> Parts:
    """1 - rd."""
    return fit.rd(pair)


@register("KG10", parts=True, needs=fit.BOTH_VARIED)
def kg10(pair: Pair) -> Parts:
    """1 - kge."""
    return fit.kge(pair)


@register("KG20", parts=True, needs=fit.BOTH_VARIED)
def kg20(pair: Pair) -> Parts:
    """1 - kge_2012."""
    return fit.kge_2012(pair)


@register("Mai0", parts=True, power=2, needs=fit.NOT_NEGATIVE)
def mai0(pair: Pair) -> Parts:
    """‖1 - nse, 1 - log_nse‖: high and low flows."""
    return [*fit.nse(pair), *fit.log_nse(pair)]


@register("Borsanyi", parts=True, needs=fit.BOTH_VARIED)
def borsanyi(pair: Pair) -> Parts:
    """‖1 - r, 1 - nse, 1 - ve, 1 - kge‖."""
    return [*fit.r(pair), *fit.nse(pair), *fit.ve(pair), *fit.kge(pair)]


@register("Price", parts=True, needs=fit.VARIED)
def price(pair: Pair) -> Parts:
    """‖1 - nse, 1 - modified_nse, 1 - a‖, with a = sd(s)/sd(o)."""
    return [*fit.nse(pair), *fit.modified_nse(pair), pair.shape_errors[1]]


@register("Vis_C1", parts=True, needs=fit.NOT_NEGATIVE)
def vis_c1(pair: Pair) -> Parts:
    """‖1 - nse, 1 - log_nse, 1 - ve‖."""
    return [*mai0(pair), *fit.ve(pair)]


@register("Vis_C2", parts=True, needs=fit.BOTH_VARIED)
def vis_c2(pair: Pair) -> Parts:
    """‖1 - r, 1 - nse, 1 - ve, mare‖. The paper does not say how it joins them; we use the norm."""
    return [*fit.r(pair), *fit.nse(pair), *fit.ve(pair), fit.mare(pair)]


@register("Vis_C3", parts=True, needs=fit.BOTH_VARIED)
def vis_c3(pair: Pair) -> Parts:
    """‖1 - r, 1 - ve‖."""
    return [*fit.r(pair), *fit.ve(pair)]


@register("Dawson", parts=True, needs=f"{fit.BOTH_VARIED}, and two consecutive observations")
def dawson(pair: Pair) -> Parts:
    """‖rmse, 1 - r², 1 - pi, mean e‖, with flows in mm a day.

    The paper does not say how it joins them; we use the norm. Its MAE is read as |mean e|.
    """
    days, (correlation,) = pair.observed.step_days, fit.r(pair)
    unexplained = -correlation * (2 + correlation)
    return [fit.rmse(pair) / days, unexplained, *fit.pi(pair), pair.error.mean / days]


def _high_and_low(observed: Observed) -> Array:
    flows, ordered = observed.values, observed.sorted
    chosen = np.array([flows >= quantile(ordered, 0.7), flows <= quantile(ordered, 0.2)])
    weights: Array = chosen / chosen.mean(axis=1, keepdims=True)
    return weights


@register("Madsen", parts=True)
def madsen(pair: Pair) -> Parts:
    """‖mean e, rmse, rmse where o ≥ its 70% quantile, rmse where o ≤ its 20% quantile‖.

    The paper does not say how it joins them; we use the norm. Its MAE is read as |mean e|.
    """
    extremes = pair.mean(fit.squared, pair.observed.derived(_high_and_low))
    return [pair.error.mean, fit.rmse(pair), *np.sqrt(extremes)]


@register("CED_KG10", parts=True, needs=fit.BOTH_VARIED)
def ced_kg10(pair: Pair) -> Parts:
    """‖ced, 1 - kge‖: the shape of the flow duration curve, and timing."""
    return [ced(pair), *fit.kge(pair)]


PAPER_OBJECTIVES = tuple(name for name in SCORES if name not in _BEFORE)
