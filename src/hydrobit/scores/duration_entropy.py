"""Scores that compare the entropies of flow duration curves."""

import math
from typing import Any, NamedTuple

import numpy as np

from hydrobit.scores.duration import segments
from hydrobit.scores.observed import Array, Observed
from hydrobit.scores.pair import Pair
from hydrobit.scores.registry import register

MAX_BINS = 100
# Every edge of every count of bins that Knuth's rule tries, as a share of the range.
_COUNTS = np.arange(2, MAX_BINS + 1)
_SHARES = np.concatenate([np.arange(1, count + 1) / count for count in _COUNTS])
_STARTS = np.cumsum(_COUNTS) - _COUNTS
_LOG_GAMMAS = np.array([math.lgamma(count / 2) for count in _COUNTS])


def knuth(ordered: Array) -> int:
    """The most probable number of equal bins for a sorted sample (Knuth 2006), from 2 to 100.

    Rounded flows would drive the rule to ever more bins, so it stops at one per distinct value.
    """
    n = len(ordered)
    counts = _COUNTS[: max(np.count_nonzero(np.diff(ordered)), 1)]
    starts = _STARTS[: len(counts)]
    ends = ordered.searchsorted(_across(ordered[0], ordered[-1], _SHARES[: counts.sum()]))
    ends[starts + counts - 1] = n
    filled = ends.copy()
    filled[1:] -= ends[:-1]
    filled[starts] = ends[starts]
    log_gamma = np.append(0, np.log(np.arange(n) + 0.5).cumsum())  # ln Γ(k + ½) - ln Γ(½)
    prior = n * np.log(counts) + _LOG_GAMMAS[: len(counts)]
    prior -= list(map(math.lgamma, (n + counts / 2).tolist()))
    return int(counts[np.argmax(prior + np.add.reduceat(log_gamma[filled], starts))])


def _across(low: Any, high: Any, shares: Array) -> Array:
    edges: Array = low + (high - low) * shares.astype(low.dtype)
    return edges


def _equal(low: Array, high: Array, bins: int) -> Array:
    """The inner edges of equal bins for each row of the columns `low` and `high`."""
    return _across(low, high, np.arange(1, bins) / bins)


def _below(curves: Array, edges: Array) -> Array:
    """How many flows of each sorted curve lie below each of its edges."""
    return np.array([curve.searchsorted(own) for curve, own in zip(curves, edges, strict=True)])


def _entropy(below: Array, n: int) -> Array:
    """Entropy as a share of its maximum, from the numbers of flows below the inner edges."""
    shares = np.ones((*below.shape[:-1], below.shape[-1] + 1))
    shares[..., :-1] = reached = below / n
    shares[..., 1:] -= reached
    bits: Array = -(shares * np.log2(np.maximum(shares, 1 / n))).sum(axis=-1)
    return bits / math.log2(shares.shape[-1])


def _bins(observed: Observed) -> int:
    return knuth(observed.sorted)


@register()
def suse(pair: Pair) -> Array:
    """Scaled and unscaled entropy difference: the larger of the two |H(s) - H(o)|.

    H is -Σ p log₂ p / log₂ B over B equal bins, with B from o by Knuth's rule. Unscaled, each
    series is binned over its own range; scaled, over the range of both. From 0 to 1, and blind to
    timing. Gaps in o are dropped, and zero flows need no rule. Pechlivanidis et al. (2014).
    """
    n, bins = pair.observed.n, pair.observed.derived(_bins)
    curves, observed = pair.sorted, pair.observed.sorted.astype(pair.sorted.dtype)
    low, high = curves[:, :1], curves[:, -1:]
    shared = _equal(np.minimum(low, observed[0]), np.maximum(high, observed[-1]), bins)
    own = _equal(observed[:1], observed[-1:], bins)
    simulated = _entropy(_below(curves, np.stack([_equal(low, high, bins), shared], axis=1)), n)
    unscaled = simulated[:, 0] - _entropy(observed.searchsorted(own), n)
    scaled = simulated[:, 1] - _entropy(observed.searchsorted(shared), n)
    difference: Array = np.maximum(abs(unscaled), abs(scaled))
    return difference


class _Segment(NamedTuple):
    part: slice
    bins: int
    edges: Array


def _segment_entropies(curves: Array, parts: list[_Segment]) -> Array:
    """The unscaled and the scaled entropy of each segment of each curve, as [k, curves]."""
    groups = []
    for part, bins, edges in parts:
        flows = curves[:, part]
        groups.append((part, _equal(flows[:, :1], flows[:, -1:], bins)))
        groups.append((part, np.broadcast_to(edges, (len(curves), len(edges)))))
    # One search of each whole curve serves all of its segments.
    below = _below(curves, np.hstack([edges for _, edges in groups]))
    pieces = np.split(below, np.cumsum([edges.shape[1] for _, edges in groups[:-1]]), axis=1)
    return np.array(
        [
            _entropy(piece.clip(part.start, part.stop) - part.start, part.stop - part.start)
            for (part, _), piece in zip(groups, pieces, strict=True)
        ]
    )


def _observed_segments(
    observed: Observed, precision: np.dtype[Any]
) -> tuple[list[_Segment], Array]:
    curve, parts = observed.sorted.astype(precision), []
    for index, part in enumerate(segments(observed.n)):
        if len(flows := curve[part]):
            bins = knuth(observed.sorted[part])
            if index == 0:
                inner = np.quantile(flows, np.arange(1, bins) / bins).astype(precision)
            else:
                inner = _equal(flows[:1], flows[-1:], bins)
            # The highest observed flow still belongs inside.
            edges = np.concatenate([flows[:1], inner, np.nextafter(flows[-1:], np.inf)])
            parts.append(_Segment(part, bins, edges))
    return parts, _segment_entropies(curve[None], parts)


@register()
def ced(pair: Pair) -> Array:
    """Conditioned entropy difference: the largest SUSE of four segments of the sorted flows.

    The segments are the exceedances 0-2, 2-20, 20-70 and 70-100%. Scaled bins span the observed
    segment, with one more on each side. They are equal in width, but in the low segment equal in
    observed count. From 0 to 1, and blind to timing. Gaps in o are dropped, and zero flows need
    no rule. Pechlivanidis et al. (2014).
    """
    parts, observed = pair.observed.derived(_observed_segments, pair.sorted.dtype)
    difference: Array = np.abs(_segment_entropies(pair.sorted, parts) - observed).max(axis=0)
    return difference
