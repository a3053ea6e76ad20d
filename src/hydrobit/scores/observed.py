"""The observations, and whatever follows from them alone."""

import math
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hydrobit.errors import InputError, unknown

Array = NDArray[Any]

_ONES = np.ones(1 << 14)


def quick_sum(values: Array) -> Any:
    """For a short series, a dot product takes a third of the time of NumPy's own sum."""
    return values.dot(_ONES[: len(values)]) if len(values) <= len(_ONES) else values.sum()


class Observed:
    """Observed flows with NaN for gaps. Build it once and score any number of blocks against it.

    The flows are not copied, and must not change afterwards.
    `values` are the flows without the gaps, and `known` marks their rows. `edges` are the bins
    of the scores in bits; without them, bins are chosen from the observations.
    """

    def __init__(
        self, values: ArrayLike, step_days: float = 1.0, edges: ArrayLike | None = None
    ) -> None:
        self.series = self.values = np.asarray(values, float, "C")
        if self.series.ndim != 1:
            raise InputError(f"Observed flows must be one series, not shape {self.series.shape}.")
        if not 0 < step_days < math.inf:
            raise InputError(f"The time step must be positive, not {step_days} days.")
        self.step_days, self.edges = step_days, edges
        total = quick_sum(self.values)
        if not math.isfinite(total):
            if np.isinf(self.series).any():
                raise InputError("An observed flow is infinite. Mark gaps as NaN.")
            self.values = self.series[self.known]
            total = self.values.sum()
        self.n = len(self.values)
        self.mean = total / self.n if self.n else np.float64("nan")
        # The rounding of a sum must not lend a constant series a variance.
        if self.n and self.values[0] == self.values[-1] and np.ptp(self.values) == 0:
            self.mean = self.values[0]
        self.anomalies = self.values - self.mean
        self.variance = self.anomalies.dot(self.anomalies) / self.n if self.n else self.mean
        self._derived: dict[Hashable, Any] = {}

    def derived[T](self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(self, *arguments)`, worked out only once."""
        key = (compute, arguments)
        if key not in self._derived:
            self._derived[key] = compute(self, *arguments)
        return cast(T, self._derived[key])

    @cached_property
    def known(self) -> Array:
        known: Array = ~np.isnan(self.series)
        return known

    @cached_property
    def sorted(self) -> Array:
        return np.sort(self.values)

    @cached_property
    def epsilon(self) -> float:
        """The 10% quantile of the positive flows, which keeps logarithms and ratios finite."""
        positive = self.sorted[self.sorted > 0]
        return float(quantile(positive, 0.1)) if len(positive) else math.nan

    @cached_property
    def shift(self) -> float:
        """What relative scores add to both series: epsilon if any flow is zero."""
        return 0.0 if self.values.all() else self.epsilon

    def transformed(self, kind: str, flows: Any) -> Any:
        """Flows of any shape under the transform `identity`, `sqrt` or `log`, as ln(flow + ε)."""
        match kind:
            case "identity":
                return flows
            case "sqrt":
                return np.sqrt(flows)
            case "log":
                return np.log(flows + self.epsilon)
        raise unknown("transform", kind, ["identity", "sqrt", "log"])

    def slope(self, kind: str, flows: Array) -> Any:
        """The transform's derivative. That of the root is kept finite at zero."""
        if kind == "sqrt":
            return 0.5 / np.sqrt(flows + 1e-5 * float(self.mean))
        return 1 / (flows + self.epsilon) if kind == "log" else 1


def quantile(ordered: Array, level: float) -> Any:
    """The linearly interpolated quantile along the last axis, which is sorted already."""
    position = level * (ordered.shape[-1] - 1)
    below, above = ordered[..., math.floor(position)], ordered[..., math.ceil(position)]
    return below + (above - below) * (position % 1)
