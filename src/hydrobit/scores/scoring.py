"""Scoring users' series."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from hydrobit.scores.pair import Pair
from hydrobit.scores.registry import SCORES, Score
from hydrobit.scores.series import aligned


def score(
    *,
    observed: Any,
    simulated: Any,
    scores: str | Iterable[str] | None = None,
    step_days: float | None = None,
    edges: ArrayLike | None = None,
) -> Any:
    """Score one simulation, or each column of a table, against observed flows.

    Parameters
    ----------
    observed
        A Series, array or list, with NaN for gaps.
    simulated
        The same, or a DataFrame or 2-D array with a column for each simulation. Pandas objects
        are matched on their dates, over the span that both cover.
    scores
        Names from SCORES, in a list or separated by commas. By default all.
    step_days
        The length of a step, for Dawson. By default that of the dates, or else one day.
    edges
        The bins of the scores in bits. By default they are chosen from the observations.

    Returns
    -------
    For one simulation, a dict with `n`, the number of observations, and each score. An undefined
    score is None, and then `undefined` maps its name to the reason. For a table, a DataFrame with
    a row for each simulation, and NaN where a score is undefined.
    """
    names = SCORES if scores is None else scores.split(",") if isinstance(scores, str) else scores
    chosen = [SCORES.named(name) for name in names]
    known, (block,) = aligned(observed, simulated, step_days=step_days, edges=edges)
    if block.ndim == 1:
        return scores_of(Pair(known, block.astype(float, copy=False)), chosen)
    pair = Pair(known, block)
    columns = {"n": np.full(pair.sets, known.n)} | {one.name: one(pair) for one in chosen}
    return pd.DataFrame(columns, index=getattr(simulated, "columns", None))


@np.errstate(all="ignore")
def scores_of(pair: Pair, chosen: list[Score]) -> dict[str, Any]:
    """The scores of one simulation, with the reason for each that is undefined."""
    result: dict[str, Any] = {"n": pair.observed.n}
    sound = pair.observed.n and math.isfinite(pair.error.mean_square)
    reasons = {}
    for one in chosen:
        value = one.function(pair) if sound else math.nan
        value = float(value if isinstance(value, float) else np.asarray(value).item())
        result[one.name] = value if math.isfinite(value) else None
        if result[one.name] is None:
            reasons[one.name] = f"it needs {one.needs}" if sound else _fault(pair)
    if reasons:
        result["undefined"] = reasons
    return result


def _fault(pair: Pair) -> str:
    if not pair.observed.n:
        return "there are no observations"
    if missing := np.count_nonzero(~np.isfinite(pair.simulated)):
        return f"the simulation has no finite value at {missing} of the observed steps"
    return "the errors are too large to square"
