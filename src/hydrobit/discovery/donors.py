"""An ungauged catchment's models, taken from the donors that are most like it."""

from typing import NamedTuple

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.fitting.prior import FARTHEST, Prior

DONORS = 12
MAX_REGRESSED = 600
NOISE = 0.5


class Transfer(NamedTuple):
    donors: dict[str, float]
    """The nearest ones, with the root mean square difference of their standardised descriptors."""
    places: list[Array]
    """For each family, [donor, parameter] in the learnt ranges."""


def transfer(prior: Prior, leave_out: str | None = None) -> Transfer:
    """Gaussian-process regression of the donors' parameters on the descriptors that are known.

    With the kernel matrix K, the weights a = K⁻¹ x give the estimate k·a at the catchment. Each
    near donor adds its own leave-one-out residual, aᵢ / (K⁻¹)ᵢᵢ, so that the models differ as
    real catchments do and each keeps a set of parameters that belong together.
    """
    learnt, known = prior.learnt, ~np.isnan(prior.descriptors)
    names, own = list(learnt.donors), prior.descriptors[known].clip(-FARTHEST, FARTHEST)
    theirs = np.nan_to_num(learnt.donor_descriptors[:, known]).clip(-FARTHEST, FARTHEST)
    away = np.linalg.norm(theirs - own, axis=1)
    rows = [row for row in away.argsort(kind="stable") if names[row] != leave_out][:MAX_REGRESSED]
    points = np.vstack([own, theirs[rows]])
    products = points @ points.T
    squares = np.diagonal(products)
    apart = np.sqrt((squares[:, None] + squares - 2 * products).clip(0))
    # Near catchments are alike, parameters follow the descriptors a little, and the mean is free.
    kernel = 2 * np.exp(-apart / 3) + 0.01 * products + 10
    inverse, places = np.linalg.inv(kernel[1:, 1:] + NOISE * np.eye(len(rows))), []
    for number in range(len(learnt.families)):
        weights = (
            inverse @ np.array([learnt.donors[names[row]].places[number] for row in rows]) / 100
        )
        residuals = (weights / np.diagonal(inverse)[:, None])[:DONORS]
        places.append((kernel[0, 1:] @ weights + residuals).clip(0, 1))
    return Transfer(
        {names[row]: float(away[row] / known.sum() ** 0.5) for row in rows[:DONORS]}, places
    )
