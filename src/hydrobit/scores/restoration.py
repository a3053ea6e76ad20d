"""Giving a simulation's extremes back the variance that a best guess lacks.

A model that is fitted for small errors hedges, so its floods are too low. Each function compares
the observed and the simulated flows of calibration, with gaps in all other steps, and returns
a rising curve from a simulated extreme to the one to expect.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd

from hydrobit.scores.observed import Array

Curve = Callable[[Array], Array]
PEAKS_A_YEAR = 4
WEEK = 7
"""Days. A peak is the highest flow within a week to either side, and a low flow a week's mean."""


def restored_floods(observed: Array, simulated: Array, step_days: float) -> Curve:
    """The power law that gives the largest simulated peaks the observed ones' mean and spread.

    Both are taken in logarithms. The peaks need not be those of the same storms. Beyond them the
    law is not known, so a flood keeps the ratio of the nearest one.
    """
    known = ~np.isnan(observed)
    count = max(round(PEAKS_A_YEAR * known.sum() * step_days / 365.25), PEAKS_A_YEAR)
    peaks = [_peaks(flow[known], step_days) for flow in (observed, simulated)]
    # A river that seldom runs has few floods, and the trickles between them say nothing.
    count = min(count, len(peaks[1]), max(int(np.sum(peaks[0] > observed[known].mean())), 1))
    offset = 0.1 * observed[known].mean() + 1e-12
    wanted, given = (np.log(flow[:count] + offset) for flow in peaks)
    power = np.clip((wanted.std() + 1e-9) / (given.std() + 1e-9), 0.5, 2)
    factor = np.exp(wanted.mean() - power * given.mean())

    def curve(flow: Array) -> Array:
        held = flow.clip(peaks[1][count - 1], peaks[1][0]) + 1e-12
        return np.asarray(flow / held * np.maximum(factor * (held + offset) ** power - offset, 0))

    return curve


def restored_low_flows(observed: Array, simulated: Array, step_days: float) -> Curve:
    """Quantile mapping of weekly means. Below the lowest one, flows keep its ratio."""
    known = ~np.isnan(observed)
    weeks = np.array([weekly(flow[known], step_days) for flow in (observed, simulated)])
    wanted, given = np.sort(weeks[:, ~np.isnan(weeks[0])])
    knots, tied = np.unique(np.r_[0, given], return_inverse=True)
    values = np.bincount(tied, np.r_[0, wanted]) / np.bincount(tied)
    return lambda flow: np.interp(flow, knots, values)


def weekly(flow: Array, step_days: float) -> Array:
    """The mean over the week around each step. A week with a gap has none."""
    means = pd.Series(flow).rolling(max(round(WEEK / step_days), 1), center=True).mean()
    return means.to_numpy().clip(0)


def _peaks(flow: Array, step_days: float) -> Array:
    """From the highest down. A flat top counts once."""
    reach = pd.Series(flow).rolling(2 * round(WEEK / step_days) + 1, 1, center=True)
    tops = (flow == reach.max().to_numpy()) & (np.diff(flow, prepend=-1) > 0)
    return np.asarray(np.sort(flow[tops])[::-1])
