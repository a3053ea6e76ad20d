"""The Pareto front."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def non_dominated(points: ArrayLike) -> NDArray[np.bool_]:
    """Mark the rows of `points` [n, k] that no other row beats, with every column minimised.

    A row beats another if it is nowhere worse and somewhere better, so equal rows stay or go
    together. A row that holds NaN is off the front and beats nothing.
    """
    values = np.asarray(points, dtype=float)
    kept = np.asarray(~np.isnan(values).any(axis=1))
    for row, point in enumerate(values):
        if kept[row]:
            kept &= ~((values >= point).all(axis=1) & (values > point).any(axis=1))
    return kept
