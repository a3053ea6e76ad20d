"""The bins in which flows are counted for the scores in bits."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hydrobit.errors import InputError
from hydrobit.scores.observed import Array, Observed
from hydrobit.scores.series import numbers

MAX_BINS = 2000
_COARSE = 14  # Without these last bits, a single-precision float has 512 values to an octave.


def regular_bins(low: float, high: float, width: float) -> Array:
    """The edges of bins of one width, centred on low, low + width, and so on up to high."""
    if not (-math.inf < low < high < math.inf and 0 < width <= high - low):
        raise InputError("Bins need LOW below HIGH, and a positive WIDTH that fits between them.")
    if (high - low) / width > MAX_BINS - 1:
        raise InputError(f"There can be at most {MAX_BINS} bins. Choose a larger width.")
    count = math.ceil((high - low) / width - 1e-9) + 1
    # Rounding puts an edge meant as 0.15 on 0.15, where a flow typed as 0.15 lies too.
    edges = low + width * (np.arange(count + 1) - 0.5)
    return edges.round(9 - math.floor(math.log10(width)))


def paper_bins() -> Array:
    """The edges of Azmi et al. (2021): 151 bins of 1 m³/s, centred on 0 to 150."""
    return regular_bins(0, 150, 1)


def checked(edges: ArrayLike) -> Array:
    values = numbers(edges).astype(float)
    if values.ndim != 1 or not 2 <= len(values) <= MAX_BINS + 1:
        raise InputError(f"Bin edges must be a list of 2 to {MAX_BINS + 1} numbers.")
    if not (values[1:] > values[:-1]).all():
        raise InputError("Each bin edge must lie above the one before it.")
    return values


def edges_of(observed: Observed) -> Array:
    """The edges given with the observations, or else ones chosen from them alone.

    There are about √n bins, at most 100, of equal width in ln(o + ε), so that droughts and floods
    are both resolved. Zero flow has its own. Each edge then moves to halfway between the observed
    values on either side, so that no bin is empty or finer than the gauge's rounding.
    """
    if observed.edges is not None:
        return checked(observed.edges)
    flows = np.unique(observed.sorted)
    if len(flows) < 2 or not observed.epsilon > 0:
        return np.array([-np.inf, np.inf])
    count = min(max(round(math.sqrt(observed.n)), 2), 100)
    low, high = np.maximum(flows[[0, -1]], 0) + observed.epsilon
    above = flows.searchsorted(np.geomspace(low, high, count + 1)[1:-1] - observed.epsilon)
    if flows[0] == 0:
        above = np.append(above, 1)
    above = np.unique(above.clip(1, len(flows) - 1))
    middles = (flows[above - 1] + flows[above]) / 2
    return np.concatenate([flows[:1], middles, flows[-1:]])


def inner_edges(observed: Observed, precision: np.dtype[Any]) -> Array:
    """The edges between bins. The end bins take everything beyond the range."""
    return observed.derived(edges_of)[1:-1].astype(precision)


def observed_bins(observed: Observed, precision: np.dtype[Any]) -> Array:
    """The bin of each observation, when rounded as the simulations are."""
    return locate(observed.values.astype(precision), inner_edges(observed, precision))


def locate(flows: Array, inner: Array) -> Array:
    """The bin of each flow. One that lies on an edge goes to the upper bin."""
    if flows.size < 10_000 or not len(inner) or not 0 < inner[0] <= inner[-1] < 1e38:
        return inner.searchsorted(flows, side="right")
    # Positive floats are ordered like their bits, so the leading bits index a table. That is
    # several times faster than a search, which is left to the few flows near an edge.
    marks = _leading_bits(inner)
    first = marks[0] - 1
    table = marks.searchsorted(np.arange(first, marks[-1] + 2))
    table[marks - first] = -1
    bins: Array = table.take(_leading_bits(flows) - first, mode="clip")
    near = np.flatnonzero(bins < 0)
    bins.put(near, inner.searchsorted(flows.take(near), side="right"))
    return bins


def _leading_bits(flows: Array) -> Array:
    return flows.astype(np.float32, copy=False).view(np.int32) >> _COARSE
