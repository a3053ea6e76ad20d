"""Signatures of the flow duration curve, and the index that ranks candidates by them."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from hydrobit.errors import InputError
from hydrobit.scores.observed import Array, quantile
from hydrobit.scores.pair import Pair
from hydrobit.scores.registry import SCORES, register

SIGNATURES = ("fhv", "fmv", "fms", "flv")
FLOOR = 1e-6


@lru_cache(maxsize=64)
def segments(n: int) -> tuple[slice, slice, slice, slice]:
    """The low, middle, medium-high and high flows among n sorted in rising order."""
    exceedance = np.arange(n, 0, -1) / (n + 1)
    low, middle, medium = (
        np.count_nonzero(part) for part in (exceedance > 0.7, exceedance > 0.2, exceedance >= 0.02)
    )
    return slice(0, low), slice(low, middle), slice(middle, medium), slice(medium, n)


def _curves(pair: Pair, part: slice = slice(None)) -> tuple[Array, Array]:
    return pair.sorted[:, part], pair.observed.sorted[part].astype(pair.sorted.dtype)


def _excess(simulated: Array, observed: Array) -> Array:
    """By how many per cent the sums along the last axis differ."""
    excess: Array = 100 * (simulated - observed).sum(-1, dtype=float) / observed.sum(dtype=float)
    return excess


def _log(flows: Array) -> Array:
    logarithms: Array = np.log(np.maximum(flows, FLOOR))
    return logarithms


@register(signed=True, needs="at least 50 observations, and one above zero")
def fhv(pair: Pair) -> Array:
    """Bias of the high flows in per cent: 100 Σ(S - O) / ΣO over exceedances below 2%.

    Best at 0. S and O are sorted separately, after gaps in o are dropped. Zero flows need no
    rule. Yilmaz et al. (2008).
    """
    return _excess(*_curves(pair, segments(pair.observed.n)[3]))


@register(signed=True, needs="an observed flow above zero at exceedances from 2 to 20%")
def fmv(pair: Pair) -> Array:
    """Bias of the medium flows in per cent: 100 Σ(S - O) / ΣO over exceedances from 2 to 20%.

    Best at 0. S and O are sorted separately, after gaps in o are dropped. Zero flows need no
    rule. After Ley et al. (2016).
    """
    return _excess(*_curves(pair, segments(pair.observed.n)[2]))


@register(signed=True, needs="observed flows that differ between 20 and 70% exceedance")
def fms(pair: Pair) -> Array:
    """Bias of the curve's middle slope in per cent: 100 (ln(S₀.₂/S₀.₇) / ln(O₀.₂/O₀.₇) - 1).

    Best at 0. S₀.₂ is the flow exceeded 20% of the time. Gaps in o are dropped, and logarithms
    floor flows at 1e-6. Yilmaz et al. (2008).
    """
    slopes = (_log(quantile(curve, 0.8)) - _log(quantile(curve, 0.3)) for curve in _curves(pair))
    return _excess(*(slope[..., None] for slope in slopes))


@register(signed=True, needs="observed flows that vary at exceedances above 70%")
def flv(pair: Pair) -> Array:
    """Bias of the low flows in per cent: 100 (1 - Σln(S/S_min) / Σln(O/O_min)) above 70%.

    Best at 0. S and O are sorted separately, after gaps in o are dropped. Logarithms floor flows
    at 1e-6. Yilmaz et al. (2008).
    """
    logarithms = map(_log, _curves(pair, segments(pair.observed.n)[0]))
    return 0 - _excess(*(curve - curve[..., :1] for curve in logarithms))


def signatures(pair: Pair) -> Array:
    """fhv, fmv, fms and flv as [4, sets], NaN where undefined."""
    return np.array([SCORES[name](pair) for name in SIGNATURES])


def sis(signatures: ArrayLike) -> Array:
    """The standardised signature index sum of each candidate in a pool [4, candidates].

    It adds up the z-scores of the absolute signatures, so the lowest wins and 0 is the pool's
    average. A signature that no candidate has, such as flv on a river that runs dry, is left out.
    A candidate that lacks another one gets +inf and does not count towards the average.
    """
    sizes = np.abs(np.asarray(signatures, dtype=float))
    if sizes.ndim != 2 or len(sizes) != len(SIGNATURES):
        raise InputError(f"SIS needs signatures of shape [4, candidates], not {sizes.shape}.")
    sizes = sizes[np.isfinite(sizes).any(axis=1)]
    sound = np.isfinite(sizes).all(axis=0) & (len(sizes) > 0)
    index = np.where(sound, 0.0, np.inf)
    if sound.sum() > 1:
        pool = sizes[:, sound]
        pool = pool[np.ptp(pool, axis=1) > 0]
        deviations = pool - pool.mean(axis=1, keepdims=True)
        index[sound] = (deviations / pool.std(axis=1, ddof=1, keepdims=True)).sum(axis=0)
    return index
