"""Sobol indices: how much of an output's variance each parameter, or group of them, explains."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
lazy from scipy.stats import qmc, sobol_indices

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError, warn
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.space import Space
from hydrobit.scores import SCORES, Pair
from hydrobit.scores.bands import student_95
from hydrobit.uncertainty.blocks import measured

REPLICATES = 8
"""Independently scrambled Sobol' sequences, whose disagreement gives the intervals."""
MAX_RUNS = 20_000_000
SIGNATURES: dict[str, Callable[[Array], Array]] = {
    "mean": lambda flows: np.full(len(flows), 1 / len(flows), flows.dtype) @ flows,
    "peak": lambda flows: flows.max(axis=0),
    **{
        f"q{n}": partial(np.quantile, q=1 - n / 100, axis=0)  # The flow exceeded n% of the time.
        for n in (5, 50, 95)
    },
    "flashiness": lambda flows: np.abs(np.diff(flows, axis=0)).sum(axis=0) / flows.sum(axis=0),
}
_COLUMNS = [f"{kind}{end}" for kind in ("first", "total") for end in ("", "_lower", "_upper")]


@dataclass(frozen=True, eq=False)
class Sensitivity:
    """Sobol indices with 90% intervals. `first` is the share of the variance that something
    explains alone, and `total` includes its interactions."""

    parameters: pd.DataFrame
    """By output and parameter."""
    processes: pd.DataFrame
    """By output and part of the model, whose parameters vary together."""
    seasons: pd.DataFrame
    """By month and parameter, for that month's mean flow."""
    runs: int
    """How many parameter sets were simulated."""


def sobol(
    outputs: Callable[[Array], Array],
    groups: Sequence[Sequence[int]],
    runs: int,
    fitter: Fitter,
) -> tuple[Array, int]:
    """The `_COLUMNS` as [output, group, column] by the estimators of Saltelli et al. (2010), and
    the runs made. `outputs` turns points of the unit cube into [output, point]."""
    size, each = 1 + max(map(max, groups)), REPLICATES * (len(groups) + 2)
    if not 16 * each <= runs <= MAX_RUNS:
        raise InputError(f"--samples must lie between {16 * each:,} and {MAX_RUNS:,} here.")
    base, found = 2 ** round(np.log2(runs / each)), []
    for number in range(REPLICATES):
        rng = np.random.default_rng(fitter.stage(f"replicate {number}").seed)
        first, second = np.hsplit(qmc.Sobol(2 * size, rng=rng).random(base), 2)
        mixed = (np.where(np.isin(np.arange(size), group), second, first) for group in groups)
        points = np.vstack([first, second, *mixed])
        found.append(outputs(points).astype(np.float32).reshape(-1, len(groups) + 2, base))
        fitter.progress((number + 1) / REPLICATES, f"{(number + 1) * len(points):,} runs")

    def indices(values: Array) -> Array:
        """As [kind, output, group]. One output at a time keeps SciPy's copies small."""
        each = (
            sobol_indices(func={"f_A": v[:1], "f_B": v[1:2], "f_AB": v[2:, None]}, n=v.shape[-1])
            for v in (one.astype(float) for one in values)
        )
        return np.stack([np.reshape([r.first_order, r.total_order], (2, -1)) for r in each], 1)

    whole = _defined(np.concatenate(found, axis=2))
    reach = np.std([indices(one) for one in np.split(whole, REPLICATES, 2)], 0, ddof=1)
    best, reach = indices(whole), student_95(REPLICATES - 1) * reach / np.sqrt(REPLICATES)
    table = np.stack([best, best - reach, best + reach], axis=-1).clip(0, 1)
    return np.concatenate(table, axis=-1), base * each


def _defined(values: Array) -> Array:
    """An output that is undefined for a few sets, such as a dry river's KGE, takes its mean."""
    lacking = ~np.isfinite(values)
    if (share := lacking.mean(axis=(1, 2)).max()) > 0.05:
        raise InputError(
            f"An output is undefined for {share:.0%} of the sets. Choose other --scores, or "
            "narrow the ranges with --bounds."
        )
    if share:
        warn(f"An output is undefined for {share:.2%} of the sets, which count as its mean.")
    means = values.mean(axis=(1, 2), where=~lacking, keepdims=True)
    return np.where(lacking, means, values)


def sensitivity_of(
    problem: Problem, space: Space, names: Sequence[str], months: Array, runs: int, fitter: Fitter
) -> Sensitivity:
    """For scores and signatures in the observed rows of calibration, whose `months` are given."""
    seen = np.unique(months)
    means = (months == seen[:, None]).astype(np.float32)
    means /= means.sum(axis=1, keepdims=True)

    def measure(name: str, pair: Pair) -> Array:
        return SIGNATURES[name](pair.simulated) if name in SIGNATURES else SCORES[name](pair)

    @np.errstate(all="ignore")
    def outputs(pair: Pair) -> Array:
        return np.vstack([*(measure(name, pair) for name in names), means @ pair.simulated])

    free = {name: (place,) for place, name in enumerate(space.free)}
    parts: Mapping[str, tuple[int, ...]] = {
        label: own
        for _, label, known in space.model.parts()
        if (own := tuple(free[name][0] for name in known.values() if name in free))
    }
    groups = list(dict.fromkeys([*free.values(), *parts.values()]))
    quiet = replace(fitter, progress=Fitter.progress)
    each = partial(measured, problem, space, measure=outputs, fitter=quiet)
    found, made = sobol(each, groups, runs, fitter)

    def table(
        rows: slice, labels: Sequence[object], of: Mapping[str, tuple[int, ...]], *titles: str
    ) -> pd.DataFrame:
        values = found[rows][:, [groups.index(group) for group in of.values()]]
        index = pd.MultiIndex.from_product([list(labels), list(of)], names=titles)
        return pd.DataFrame(values.reshape(len(index), -1), index, _COLUMNS)

    asked, monthly = slice(len(names)), slice(len(names), None)
    return Sensitivity(
        table(asked, names, free, "output", "parameter"),
        table(asked, names, parts, "output", "process"),
        table(monthly, seen.tolist(), free, "month", "parameter"),
        made,
    )
