"""Noticing discharge that rises the day before the rain, as when it is dated a day early."""

import numpy as np

from hydrobit.fitting.problem import Problem

SUSPECT = 0.6
CLEAR = 0.85


def lead(problem: Problem) -> float:
    """How the flow's rises correlate with the next day's rain, over how they do with the rain of
    the same day or the one before. Rain that persists gives about 0.15 by itself."""
    flow = problem.observed.series
    rain = problem.inputs.series["precipitation"][-len(flow) :]
    rises = np.diff(flow).clip(0)[:-1]
    known = ~np.isnan(rises)
    if problem.inputs.step_days != 1 or known.sum() < 300:
        return 0
    with np.errstate(all="ignore"):
        before, same, after = (
            np.corrcoef(rises[known], days[known])[0, 1]
            for days in (rain[:-2], rain[1:-1], rain[2:])
        )
    return float(after / max(before, same, 0.2)) if after > 0.2 else 0
