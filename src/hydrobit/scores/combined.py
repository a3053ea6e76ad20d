"""The 14 objectives that Chadalawada and Babovic (2019) compare. Each is the norm of its parts."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from hydrobit.scores import efficiencies as fit
from hydrobit.scores.duration_entropy import ced
from hydrobit.scores.observed import Array, Observed, quantile
from hydrobit.scores.pair import Pair
from hydrobit.scores.registry import Parts, register

_RULES = (
    "At least 0. Gaps and zero flows are treated as in its parts. "
    "Chadalawada and Babovic (2019), table 1."
)
_names: list[str] = []


def _objective[F: Callable[[Pair], Any]](name: str, **traits: Any) -> Callable[[F], F]:
    def add(function: F) -> F:
        function.__doc__ = f"{inspect.getdoc(function)}\n\n{_RULES}"
        _names.append(name)
        return register(name, parts=True, **traits)(function)

    return add


@_objective("NS0", power=2, transform="identity", needs=fit.VARIED)
def ns0(pair: Pair) -> Parts:
    """1 - nse."""
    return fit.nse(pair)


@_objective("MD0", needs=fit.VARIED)
def md0(pair: Pair) -> Parts:
    """1 - md."""
    return fit.md(pair)


@_objective("RD0", power=2, needs=fit.VARIED)
def rd0(pair: Pair) -> Parts:
    """1 - rd."""
    return fit.rd(pair)


@_objective("KG10", needs=fit.BOTH_VARIED)
def kg10(pair: Pair) -> Parts:
    """1 - kge."""
    return fit.kge(pair)


@_objective("KG20", needs=fit.BOTH_VARIED)
def kg20(pair: Pair) -> Parts:
    """1 - kge_2012."""
    return fit.kge_2012(pair)


@_objective("Mai0", power=2, needs=fit.NOT_NEGATIVE)
def mai0(pair: Pair) -> Parts:
    """‖1 - nse, 1 - log_nse‖: high and low flows."""
    return [*fit.nse(pair), *fit.log_nse(pair)]


@_objective("Borsanyi", needs=fit.BOTH_VARIED)
def borsanyi(pair: Pair) -> Parts:
    """‖1 - r, 1 - nse, 1 - ve, 1 - kge‖."""
    return [*fit.r(pair), *fit.nse(pair), *fit.ve(pair), *fit.kge(pair)]


@_objective("Price", needs=fit.VARIED)
def price(pair: Pair) -> Parts:
    """‖1 - nse, 1 - modified_nse, 1 - a‖, with a = sd(s)/sd(o)."""
    return [*fit.nse(pair), *fit.modified_nse(pair), pair.shape_errors[1]]


@_objective("Vis_C1", needs=fit.NOT_NEGATIVE)
def vis_c1(pair: Pair) -> Parts:
    """‖1 - nse, 1 - log_nse, 1 - ve‖."""
    return [*mai0(pair), *fit.ve(pair)]


@_objective("Vis_C2", needs=fit.BOTH_VARIED)
def vis_c2(pair: Pair) -> Parts:
    """‖1 - r, 1 - nse, 1 - ve, mare‖. The paper does not say how it joins them; we use the norm."""
    return [*fit.r(pair), *fit.nse(pair), *fit.ve(pair), fit.mare(pair)]


@_objective("Vis_C3", needs=fit.BOTH_VARIED)
def vis_c3(pair: Pair) -> Parts:
    """‖1 - r, 1 - ve‖."""
    return [*fit.r(pair), *fit.ve(pair)]


@_objective("Dawson", needs=f"{fit.BOTH_VARIED}, and two consecutive observations")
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


@_objective("Madsen")
def madsen(pair: Pair) -> Parts:
    """‖mean e, rmse, rmse where o ≥ its 70% quantile, rmse where o ≤ its 20% quantile‖.

    The paper does not say how it joins them; we use the norm. Its MAE is read as |mean e|.
    """
    extremes = pair.mean(fit.squared, pair.observed.derived(_high_and_low))
    return [pair.error.mean, fit.rmse(pair), *np.sqrt(extremes)]


@_objective("CED_KG10", needs=fit.BOTH_VARIED)
def ced_kg10(pair: Pair) -> Parts:
    """‖ced, 1 - kge‖: the shape of the flow duration curve, and timing."""
    return [ced(pair), *fit.kge(pair)]


PAPER_OBJECTIVES = tuple(_names)
