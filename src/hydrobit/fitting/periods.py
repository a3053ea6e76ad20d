"""Which rows warm up, which calibrate and which validate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError
from hydrobit.records import Record
from hydrobit.records.period import period_span
from hydrobit.scores.years import WHOLE_YEAR, water_years

MIN_OBSERVATIONS = 60
MIN_UNDER_A_PRIOR = 10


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

    def labels(self, record: Record) -> "pd.Series[str]":
        kinds = {"warm-up": np.arange(len(record)) < self.warm_up, **self.masks}
        codes = np.select(list(kinds.values()), [*range(len(kinds))], len(kinds))
        labels = pd.Series([*kinds, "unscored"], dtype=str, name="period")
        return labels.take(codes).set_axis(record.data.index)

    def describe(self, dates: pd.DatetimeIndex) -> dict[str, str | None]:
        """Each period as it could be typed: the first and last date of each of its stretches."""
        found = {}
        for name, mask in self.masks.items():
            edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
            ends = dates[(edges - np.arange(2)).ravel()].astype(str).to_numpy().reshape(-1, 2)
            found[name] = ",".join(map(":".join, ends)) or None
        return found


def split(
    record: Record,
    calibration: str | None = None,
    validation: str | None = None,
    warm_up: float = 365,
    by_climate: str | None = None,
    least: int = MIN_OBSERVATIONS,
) -> Periods:
    """By default, the first two thirds of the observed span after the warm-up calibrate."""
    if "discharge" not in record.data:
        raise InputError(
            "Fitting needs discharge, which the data lack. Name it with --discharge, "
            "or for a river without a gauge give discover --ungauged."
        )
    flows = record.data["discharge"].to_numpy(float)
    rows = np.arange(len(record))
    leading = _warm_up_rows(record, warm_up)
    scored = rows >= leading
    observed = rows[scored & ~np.isnan(flows)]
    if len(observed):
        scored &= (rows >= observed[0]) & (rows <= observed[-1])
    fitting = None if calibration is None else _within(record, calibration, "--calibration")
    checking = None if validation is None else _within(record, validation, "--validation")
    if by_climate:
        halves = dict(
            zip(("dry", "wet"), _dry_and_wet(record, scored & ~np.isnan(flows)), strict=True)
        )
        fitting, checking = (halves[name] for name in by_climate.split("-"))
    if fitting is not None and checking is not None and (fitting & checking).any():
        raise InputError("--calibration and --validation overlap. Validation needs unseen dates.")
    if fitting is None:
        fitting = (
            np.cumsum(scored) <= round(scored.sum() * 2 / 3) if checking is None else ~checking
        )
    checking = ~fitting if checking is None else checking

    used = flows[observed[fitting[observed]]]
    if len(used) < least:
        share = 1.5 if calibration is None and validation is None else 1
        gauged = record.dates[~np.isnan(flows)].astype(str)
        span = f" Discharge runs from {gauged[0]} to {gauged[-1]}." if len(gauged) else ""
        raise InputError(
            f"Calibration has {len(used)} observed steps after the warm-up and needs "
            f"{least}.{span} Give a record of at least "
            f"{warm_up + share * least * record.step_days:.0f} days with discharge, "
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


def without_calibration(record: Record, validation: str | None, warm_up: float) -> Periods:
    """Whatever discharge there is after the warm-up validates."""
    leading, none = _warm_up_rows(record, warm_up), np.zeros(len(record), bool)
    checking = ~none if validation is None else _within(record, validation, "--validation")
    checking = checking & (np.arange(len(record)) >= leading) & ("discharge" in record.data)
    return Periods(none, checking, leading)


def _warm_up_rows(record: Record, warm_up: float) -> int:
    if not 0 <= warm_up < 1e6:
        raise InputError(f"--warm-up is a number of days, 0 or more, not {warm_up}.")
    return round(warm_up / record.step_days)


def _dry_and_wet(record: Record, observed: Array) -> tuple[Array, Array]:
    """The rows of the drier and of the wetter half of the water years that are mostly observed."""
    years = water_years(record)
    rain = record.data["precipitation"].groupby(years).mean()
    rain = rain[pd.Series(observed).groupby(years).sum() * record.step_days > WHOLE_YEAR * 365.25]
    if len(rain) < 2:
        raise InputError("--split needs two observed water years or more after the warm-up.")
    order = rain.sort_values(kind="stable").index
    return np.isin(years, order[: len(order) // 2]), np.isin(years, order[len(order) // 2 :])


def _within(record: Record, period: str, option: str) -> Array:
    seconds, inside = record.dates.to_numpy("M8[s]").astype(np.int64), np.zeros(len(record), bool)
    for stretch in str(period).split(","):
        start, end = period_span(stretch, option)
        if not (rows := (seconds >= start) & (seconds < end)).any():
            first, last = record.dates[[0, -1]].astype(str)
            raise InputError(
                f"{option} {stretch} holds none of the record, which runs {first}:{last}."
            )
        inside |= rows
    return inside
