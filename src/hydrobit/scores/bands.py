"""Uncertainty bands: building one from weighted simulations, and scoring one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hydrobit.errors import InputError
from hydrobit.scores.observed import Array
from hydrobit.scores.pair import TILE, Pair
from hydrobit.scores.series import aligned, numbers


def band_scores(*, observed: Any, lower: Any, upper: Any) -> dict[str, float | None]:
    """The share of observations inside a band, limits included, and its mean width at them.

    Both are None if there is no observation, or if the band has a gap at one.
    """
    known, limits = aligned(observed, lower, upper)
    if any(limit.ndim != 1 for limit in limits):
        raise InputError("The lower and the upper limit of a band must each be one series.")
    low, high = (Pair(known, limit).simulated[:, 0] for limit in limits)
    if (low > high).any():
        raise InputError("The band's lower limit lies above its upper one. Are they swapped?")
    if not known.n or not np.isfinite([low, high]).all():
        return {"coverage": None, "width": None}
    inside = (low <= known.values) & (known.values <= high)
    return {"coverage": float(inside.mean()), "width": float((high - low).mean(dtype=float))}


def student_95(freedom: ArrayLike) -> Array:
    """The 95% quantile of Student's t. Loading SciPy's would take longer than a small fit."""
    known = {np.inf: 1.645, 20: 1.725, 10: 1.812, 7: 1.895, 5: 2.015, 4: 2.132, 3: 2.353}
    known |= {2: 2.920, 1: 6.314}
    return np.asarray(np.interp(np.divide(1, freedom), 1 / np.array([*known]), [*known.values()]))


def weighted_quantiles(block: ArrayLike, weights: ArrayLike, levels: ArrayLike) -> Array:
    """Quantiles over the sets of a block [time, sets] at each step, as [levels, time].

    Each set stands at the middle of its weight, with the lowest at level 0 and the highest at 1,
    and levels in between are interpolated. Equal weights thus give NumPy's usual quantiles.
    Sets of weight zero are ignored. A step where another has a gap is NaN.
    """
    flows, shares, wanted = numbers(block), numbers(weights), np.atleast_1d(numbers(levels))
    if flows.ndim != 2 or shares.shape != flows.shape[1:]:
        raise InputError("Quantiles need a block [time, sets] and one weight for each set.")
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.any()):
        raise InputError("Weights must be finite and not negative, and one must be above zero.")
    if not ((wanted >= 0) & (wanted <= 1)).all():
        raise InputError(f"Quantile levels lie between 0 and 1, unlike {wanted.tolist()}.")
    kept = np.flatnonzero(shares)
    kept = kept.repeat(2) if len(kept) == 1 else kept
    shares = shares[kept].astype(float)
    result = np.empty((len(wanted), len(flows)))
    height = max(TILE // len(kept), 1)
    for top in range(0, len(flows), height):
        tile = flows[top : top + height, kept]
        order, rows = tile.argsort(), np.arange(len(tile))
        places = shares[order].cumsum(axis=1) - shares[order] / 2
        places -= places[:, :1].copy()
        for index, level in enumerate(wanted):
            target = level * places[:, -1]
            above = np.count_nonzero(places < target[:, None], axis=1).clip(1, len(kept) - 1)
            start, end = places[rows, above - 1], places[rows, above]
            low, high = tile[rows, order[rows, above - 1]], tile[rows, order[rows, above]]
            share = (target - start) / np.maximum(end - start, np.finfo(float).tiny)
            result[index, top : top + height] = low + (high - low) * share
        result[:, top + np.flatnonzero(np.isnan(tile).any(axis=1))] = np.nan
    return result
