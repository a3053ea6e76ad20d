"""Elevation zones of given heights and areas."""

from collections.abc import Sequence
from typing import NamedTuple

from hydrobit.errors import InputError

MAX_ZONES = 30


class Zone(NamedTuple):
    height: float
    """In m. The record's temperature belongs to the zones' mean height."""
    area: float
    """In any unit, since only its share of all zones counts."""


def zones_of(heights: Sequence[float] = (), areas: Sequence[float] = ()) -> tuple[Zone, ...]:
    """From the lowest to the highest. Without areas, all are equal."""
    areas = areas or [1.0] * len(heights)
    if len(areas) != len(heights) or len(heights) > MAX_ZONES or min(areas, default=1) <= 0:
        raise InputError(f"Give up to {MAX_ZONES} heights, and a positive area for each.")
    return tuple(sorted(map(Zone, heights, areas, strict=True)))


def zones_text(zones: Sequence[Zone]) -> list[str]:
    lists = zip(("heights", "areas"), zip(*zones, strict=True), strict=False)
    return [f"{name}={list(values)}" for name, values in lists]
