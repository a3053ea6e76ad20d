"""A structure's free parameters as a unit cube."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError
from hydrobit.fitting.adaptation import given_values
from hydrobit.models.element import Parameter
from hydrobit.models.model import Model

Ranges = Mapping[str, tuple[float, float]]
"""Ranges that replace the usual ones. A range of no width fixes its parameter."""


def _ranged(parameter: Parameter, name: str, low: float, high: float) -> Parameter:
    least, most = parameter.limits
    if not least <= low <= high <= most:
        raise InputError(
            f"{name} cannot range from {low:g} to {high:g}. "
            f"Give the lower end first, both within {least:g} and {most:g}."
        )
    return replace(parameter, low=low, high=high)


def _widened(p: Parameter, *, upward: bool) -> Parameter:
    """With one end of its outer range, and the same prior."""
    assert p.outer
    low, high = (p.low, p.outer[1]) if upward else (p.outer[0], p.high)
    return replace(p, low=low, high=high, spread=p.spread / (p.scaled(high) - p.scaled(low)))


@lru_cache(maxsize=1024)
def _spans(model: Model) -> dict[str, float]:
    """For each parameter that times unit hydrographs, the longest one's length over its value."""
    lags = (
        (names[lag.time], lag)
        for item, _, names in model.parts()
        for lag in item.equations.lags.values()
    )
    return {
        name: lag.span for name, lag in sorted(lags, key=lambda one: one[1].span) if not lag.steps
    }


class Space:
    def __init__(
        self,
        model: Model,
        step_days: float,
        ranges: Ranges,
        facts: Mapping[str, float] | None = None,
    ) -> None:
        self.model, self.parameters = model, model.definitions
        spans, known = _spans(model.bare), model.parameters
        for name, p in self.parameters.items():
            if name in ranges:
                self.parameters[name] = _ranged(p, name, *ranges[name])
            elif p.given:
                if (value := (known | given_values(model, facts or {})).get(name)) is None:
                    raise InputError(
                        f"{name} is a fact of the catchment, and cannot be fitted. Give "
                        "--hypsometry, --attribute or --inflow-area."
                    )
                self.parameters[name] = replace(p, low=value, high=value)
            elif p.outer and not p.low <= known.get(name, p.typical) <= p.high:
                self.parameters[name] = _widened(p, upward=known[name] > p.high)
            elif p.duration or name in spans:
                # Any lag that ends within its first step acts the same.
                shortest = min(step_days / spans.get(name, 1), p.high)
                self.parameters[name] = replace(p, low=max(p.low, shortest))
        self.free = {name: p for name, p in self.parameters.items() if p.low < p.high}
        self._columns = np.flatnonzero([name in self.free for name in self.parameters])
        self._fixed = np.array([p.low for p in self.parameters.values()], float)
        self._log = np.array([p.log for p in self.free.values()], bool)
        self._ends = np.array([(p.low, p.high) for p in self.free.values()], float).reshape(-1, 2).T
        self._scaled_ends = self._ends.copy()
        self._scaled_ends[:, self._log] = np.log(self._ends[:, self._log])
        self.beliefs: dict[object, Any] = {}
        self.typical = self.point({})
        self.spread = np.array([p.spread for p in self.free.values()], float)

    def __len__(self) -> int:
        return len(self.free)

    def point(self, values: Mapping[str, float]) -> Array:
        """The point of these values, and of typical ones where none is given."""
        places = [p.scaled(values.get(name, p.typical)) for name, p in self.free.items()]
        return np.array(places, float).clip(0, 1)

    def values(self, points: Array) -> Array:
        """All parameters [set, parameter] at points [set, free parameter]."""
        low, high = self._scaled_ends
        free = low + points * (high - low)
        np.exp(free, out=free, where=self._log)
        values = self._fixed[None].repeat(len(points), axis=0)
        values[:, self._columns] = np.minimum(np.maximum(free, self._ends[0]), self._ends[1])
        return values

    def beyond(self, values: Mapping[str, float], held: Collection[str]) -> Ranges:
        """Outer ranges for those values that lie on an end of their range, unless it is held."""
        return {
            name: (wide.low, wide.high)
            for name, p in self.free.items()
            if p.outer and name not in held and abs((place := p.scaled(values[name])) - 0.5) > 0.49
            for wide in [_widened(p, upward=place > 0.5)]
        }

    def model_at(self, point: Array) -> Model:
        values = self.values(point[None])[0].tolist()
        return self.model.with_parameters(dict(zip(self.parameters, values, strict=True)))
