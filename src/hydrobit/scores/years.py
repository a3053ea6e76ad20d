"""Water years."""

import numpy as np

from hydrobit.records import Record
from hydrobit.scores.observed import Array

WHOLE_YEAR = 0.8
"""The share of a water year that must be observed for the year to count."""


def first_month(record: Record) -> int:
    """A water year starts in October, or south of the equator in April."""
    return 4 if (record.latitude or 0) < 0 else 10


def water_years(record: Record) -> Array:
    """Each step's water year, which is named by its end."""
    return np.asarray(record.dates.year + (record.dates.month >= first_month(record)))
