"""Which rows warm up, which calibrate and which validate."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError
from hydrobit.records import Record

LEAST_OBSERVATIONS = 60
_DATE = r"\d{4}(?:-\d\d?(?:-\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?)?)?)?"


@dataclass(frozen=True, eq=False)
class Periods:
    """Masks over a record's rows. They never overlap, and neither touches the warm-up."""

    calibration: Array
    validation: Array
    warm_up: int
    """The number of leading rows that are not scored."""

    @property
    def masks(self) -> dict[str, Array]:
        return {"calibration": self.calibration, "validation": self.validation}

    def describe(self, dates: pd.DatetimeIndex) -> dict[str, str | None]:
        """Each period's first and last date."""
        return {
            name: ":".join(dates[mask][[0, -1]].astype(str)) if mask.any() else None
            for name, mask in self.masks.items()
        }


def split(
    record: Record,
    calibration: str | None = None,
    validation: str | None = None,
    warm_up: float = 365,
) -> Periods:
    """By default, the first two thirds of the observed span after the warm-up calibrate."""
    if "discharge" not in record.data:
        raise InputError("Fitting needs discharge, which the data lack. Name it with --discharge.")
    if not 0 <= warm_up < 1e6:
        raise InputError(f"--warm-up is a number of days, 0 or more, not {warm_up}.")
    flows = record.data["discharge"].to_numpy(float)
    rows = np.arange(len(record))
    leading = round(warm_up / record.step_days)
    scored = rows >= leading
    observed = rows[scored & ~np.isnan(flows)]
    if len(observed):
        scored &= (rows >= observed[0]) & (rows <= observed[-1])
    fitting = None if calibration is None else _within(record, calibration, "--calibration")
    checking = None if validation is None else _within(record, validation, "--validation")
    if fitting is not None and checking is not None and (fitting & checking).any():
        raise InputError("--calibration and --validation overlap. Validation needs unseen dates.")
    if fitting is None:
        fitting = (
            np.cumsum(scored) <= round(scored.sum() * 2 / 3) if checking is None else ~checking
        )
    checking = ~fitting if checking is None else checking

    used = flows[observed[fitting[observed]]]
    if len(used) < LEAST_OBSERVATIONS:
        share = 1.5 if calibration is None and validation is None else 1
        raise InputError(
            f"Calibration has {len(used)} observed steps after the warm-up and needs "
            f"{LEAST_OBSERVATIONS}. Give a record of at least "
            f"{warm_up + share * LEAST_OBSERVATIONS * record.step_days:.0f} days with discharge, "
            "a longer --calibration or a shorter --warm-up."
        )
    if used.min() == used.max():
        raise InputError(
            f"Every observed discharge in calibration is {used[0]:g}, so no model can be fitted. "
            "Check the column, or choose another --calibration."
        )
    if validation is not None and not checking[observed].any():
        raise InputError(f"--validation {validation} has no observed discharge after the warm-up.")
    return Periods(fitting & scored, checking & scored, leading)


def _within(record: Record, period: str, option: str) -> Array:
    """Both ends count in full: `2001:2003` is three years. An end may be left out."""
    found = re.fullmatch(rf"\s*({_DATE})?\s*:\s*({_DATE})?\s*", str(period))
    try:
        if not found:
            raise ValueError
        start = pd.Period(found[1]).start_time if found[1] else record.dates[0]
        end = pd.Period(found[2]).end_time if found[2] else record.dates[-1]
    except ValueError:
        raise InputError(
            f"{option} {period!r} is no period. Write it like 2000-01-01:2008-12-31."
        ) from None
    inside = np.asarray((record.dates >= start) & (record.dates <= end))
    if not inside.any():
        first, last = record.dates[[0, -1]].astype(str)
        raise InputError(f"{option} {period} holds none of the record, which runs {first}:{last}.")
    return inside
