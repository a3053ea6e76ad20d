"""Series on regular time axes: putting rows in order, joining and changing the step."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrobit.errors import InputError
from hydrobit.records.formats.dates import Seconds, Stamps, stamp_text
from hydrobit.records.formats.table import MAX_STEPS, Column, Floats, Table
from hydrobit.records.options import option_for
from hydrobit.records.record import Origin
from hydrobit.records.units import DAY
from hydrobit.records.variables import Variable

STEP_LIMITS = "It must be regular, from a minute to a day."
_SHORTEST_STEP = 60


@dataclass(frozen=True)
class Axis:
    """Seconds from 1970, on a clock that is `offset` ahead of UTC where that is known."""

    start: int
    step: int
    length: int
    offset: int | None = None

    def __post_init__(self) -> None:
        if self.length > MAX_STEPS:
            raise InputError(
                f"From {self.text(0)} to {self.text(self.length - 1)} there are {self.length:,} "
                f"steps, over the limit of {MAX_STEPS:,}. Look for a mistyped year, or split it."
            )

    @property
    def end(self) -> int:
        """The first moment after the last step."""
        return self.start + self.length * self.step

    def text(self, position: int | np.integer) -> str:
        return stamp_text(self.start + int(position) * self.step, self.step)

    def between(self, start: int, end: int) -> Axis:
        """The whole steps of this grid from start to end."""
        first = start + (self.start - start) % self.step
        return replace(self, start=first, length=max(0, (end - first) // self.step))

    def index(self) -> pd.DatetimeIndex:
        start, step = pd.Timestamp(self.start, unit="s"), f"{self.step}s"
        step = {60: "min", 3600: "h", DAY: "D"}.get(self.step, step)
        return pd.date_range(start, periods=self.length, freq=step, unit="us", name="date")


@dataclass(frozen=True, eq=False)
class Series:
    """One variable in mm per step or °C, with NaN for a gap."""

    axis: Axis
    values: Floats
    origin: Origin


@dataclass(frozen=True, eq=False)
class Placement:
    """Where each row of a table falls on an axis. None when the rows already are the steps."""

    axis: Axis
    positions: NDArray[np.int64] | None = None
    days: NDArray[np.int64] | None = None
    """For how many days each row stands, if the rows are further apart than a day."""
    monthly: bool = False
    moments: Seconds | None = None
    """The times of readings that follow no step."""

    def hold(self, placed: Floats) -> Floats:
        """Each row's value on all of its days."""
        assert self.positions is not None and self.days is not None
        starts, first = np.unique(self.positions, return_index=True)
        steps = np.arange(self.axis.length)
        row = np.searchsorted(starts, steps, "right") - 1
        return np.where(steps - starts[row] < self.days[first][row], placed[starts[row]], np.nan)

    def gather(self, values: Floats, *, add: bool) -> Floats:
        """Each step's sum, or its mean over time by the trapezoidal rule."""
        assert self.positions is not None and self.moments is not None
        known = np.flatnonzero(~np.isnan(values))
        times, first = np.unique(self.moments[known], return_index=True)
        steps, values, axis = self.positions[known[first]], values[known[first]], self.axis
        found = np.asarray(np.bincount(steps, values, axis.length), float)
        if not add and len(times):
            edges = axis.start + axis.step * np.arange(axis.length + 1)
            knots = np.union1d(times, edges)
            level = np.interp(knots, times, values)
            areas = np.diff(knots) * (level[1:] + level[:-1]) / 2
            found = np.add.reduceat(areas, np.searchsorted(knots, edges[:-1])) / axis.step
        return np.where(np.bincount(steps, minlength=axis.length) > 0, found, np.nan)

    def place(self, table: Table, column: Column, values: Floats) -> Floats:
        if self.positions is None:
            return values
        placed = np.full(self.axis.length, np.nan)
        known = np.flatnonzero(~np.isnan(values))
        placed[self.positions[known[::-1]]] = values[known[::-1]]
        if len(differing := known[placed[self.positions[known]] != values[known]]):
            position = self.positions[differing[0]]
            raise table.fault(
                column,
                differing[0],
                f"conflicts with {placed[position]:g} in another row for "
                f"{self.axis.text(position)}. {conflict_remedy(table, self.positions)}",
            )
        return placed


def conflict_remedy(table: Table, moments: Seconds) -> str:
    """Rows of one date may belong to several series, which some column then tells apart."""
    for column in table.columns:
        labels = column.text()
        few = 1 < labels.nunique() <= min(len(labels) // 2, 1000) and "date" not in column.roles
        if few and not pd.MultiIndex.from_arrays([moments, labels]).has_duplicates:
            choices = [f"{column.label}={one.removesuffix('.0')}" for one in labels.unique() if one]
            return f"Choose its rows with --where {' or '.join(map(repr, choices[:5]))}."
    return "Keep one of them."


def place_rows(table: Table, stamps: Stamps, asked: int | None = None) -> Placement:
    """The step that is `asked` for serves a single row, and rows that follow none."""
    times, offset = stamps.clock, None
    if stamps.offsets is not None:  # Standard time, which has no jumps.
        offset = int(stamps.offsets.min())
        times = times - stamps.offsets + offset
    gaps = np.diff(times)
    regular = len(gaps) > 0 and gaps[0] > 0 and bool((gaps == gaps[0]).all())
    step = int(gaps[0]) if regular else usual_step(times, asked or DAY)
    if step >= DAY - 3600:  # Days are joined by their date, whatever the hour of the reading.
        if offset is not None and 13 * 3600 <= stamps.clock[0] % DAY <= 23 * 3600:
            table.warnings.append(
                f"{table.source}: days are stamped late, as {stamp_text(stamps.clock[0])}, and "
                "were given that date. If that is midnight at the gauge, give its --zone."
            )
        times, offset = stamps.clock - stamps.clock % DAY, None
        step = int(gaps.min()) if len(gaps := _gaps(times)) else DAY
        regular = bool((np.diff(times) == DAY).all())
    if step > DAY:
        return _place_on_days(times // DAY)
    if step < _SHORTEST_STEP:
        raise InputError(f"{table.source} has a time step of {step_text(step)}. {STEP_LIMITS}")
    if regular:
        return Placement(Axis(int(times[0]), step, len(times), offset))

    phases = times % step
    if (stray := phases != np.bincount(phases).argmax()).any():
        if asked:
            start = int(times.min()) // asked * asked
            positions = (times - start) // asked
            axis = Axis(start, asked, int(positions.max()) + 1, offset)
            return Placement(axis, positions, moments=times)
        raise table.fault(
            stamps.columns[-1],
            stray.argmax(),
            f"is off the usual step of {step_text(step)}. Correct it, or give --step 1d or "
            "another step to gather the readings in.",
        )
    start = int(times.min())
    positions = (times - start) // step
    axis = Axis(start, step, int(positions.max()) + 1, offset)
    for position in np.flatnonzero(np.bincount(positions) > 1)[:1]:
        moment = pd.Timestamp(start + int(position) * step, unit="s")
        # Two equal rows in the hour that clocks repeat are two hours, and not a copy.
        night = moment.day_name() == "Sunday" and 0 < moment.hour < 4
        if step < DAY and offset is None and night:
            raise InputError(
                f"{table.source}: {axis.text(position)} occurs twice, as when the clocks go back. "
                "Give the times' --zone, such as Europe/Berlin."
            )
        table.warnings.append(
            f"{table.source}: rows that repeat a date, first {axis.text(position)}, count once."
        )
    return Placement(axis, positions)


def _place_on_days(days: NDArray[np.int64]) -> Placement:
    months = days.astype("M8[D]").astype("M8[M]")
    usual = usual_step(days)
    if monthly := 28 <= usual <= 31 and len(set(months)) == len(set(days)):
        days = months.astype("M8[D]").astype(np.int64)
        lengths = (months + np.timedelta64(1, "M")).astype("M8[D]").astype(np.int64) - days
    else:
        starts = np.unique(days)
        following = np.append(starts[1:], starts[-1] + usual)[np.searchsorted(starts, days)]
        # Ten-day periods, and the last in a year, may be a little longer than the others.
        lengths = np.where(following - days < 1.5 * usual, following - days, usual)
    axis = Axis(int(days.min()) * DAY, DAY, int((days + lengths).max() - days.min()))
    return Placement(axis, days - days.min(), lengths, monthly)


def _gaps(times: Seconds) -> Seconds:
    gaps = np.diff(np.sort(times)).astype(np.int64)
    return gaps[gaps > 0]


def usual_step(times: Seconds, lone_step: int = DAY) -> int:
    gaps, counts = np.unique(_gaps(times), return_counts=True)
    return int(gaps[counts.argmax()]) if len(gaps) else lone_step


def step_text(seconds: int) -> str:
    for name, length in (("day", DAY), ("hour", 3600), ("minute", 60), ("second", 1)):
        if seconds % length == 0:
            return f"{seconds // length} {name}{'s' * (seconds != length)}"
    raise AssertionError(seconds)


def on_clock(series: Series, offset: int | None) -> Series:
    """The same moments on another clock, if both clocks are known."""
    if offset is None or series.axis.offset is None:
        return series
    start = series.axis.start + offset - series.axis.offset
    return replace(series, axis=replace(series.axis, start=start, offset=offset))


def resample(series: Series, axis: Axis, variable: Variable) -> Floats:
    """The series on another axis. A stamp is taken as the start of its step."""
    own = series.axis
    fine, coarse = sorted((own.step, axis.step))
    if coarse % fine or (own.step >= axis.step and (own.start - axis.start) % fine):
        raise InputError(
            f"{series.origin.source}: steps of {step_text(own.step)} from {own.text(0)} do not "
            f"fit steps of {step_text(axis.step)} from {axis.text(0)}. Give a common --step."
        )
    parts = coarse // fine
    share = parts if variable.is_water else 1
    if own.step > axis.step:
        steps = (axis.start - own.start + np.arange(axis.length) * axis.step) // own.step
        inside = (steps >= 0) & (steps < own.length)
        return np.where(inside, series.values[steps.clip(0, own.length - 1)] / share, np.nan)
    shift = (own.start - axis.start) // fine
    if parts == 1 and shift == 0 and own.length == axis.length:
        return series.values
    values = np.full(Axis(axis.start, fine, axis.length * parts).length, np.nan)
    shared = series.values[max(0, -shift) : max(0, len(values) - shift)]
    values[max(0, shift) : max(0, shift) + len(shared)] = shared
    if parts == 1:
        return values
    blocks = values.reshape(-1, parts)
    count = np.isfinite(blocks).sum(axis=1)
    # Flow and temperature change slowly enough to be averaged from most of a step. Rain does not.
    enough = count >= parts * (1 if variable.is_water and not variable.is_observation else 0.8)
    return np.where(enough, np.nansum(blocks, axis=1) * (share / count.clip(1)), np.nan)


def splice(pieces: list[Series], variable: Variable) -> Series:
    """One variable from several files, such as one for each year."""
    first = pieces[0]
    if len(pieces) == 1:
        return first
    pieces = [on_clock(piece, first.axis.offset) for piece in pieces]
    axis = first.axis.between(min(p.axis.start for p in pieces), max(p.axis.end for p in pieces))
    values = np.full(axis.length, np.nan)
    for piece in pieces:
        more = resample(piece, axis, variable)
        differing = np.abs(more - values) > 1e-9
        if piece.axis.step != axis.step or differing.any():
            choice = f"{Path(first.origin.source).name}:{first.origin.column}"
            cause = f"on {axis.text(differing.argmax())}" if differing.any() else "in its step"
            raise InputError(
                f"{piece.origin.source} disagrees with an earlier file on {variable.name}, "
                f"{cause}. Name the column to use, as in {option_for(variable.name)} {choice!r}."
            )
        values = np.where(np.isnan(values), more, values)
    sources = tuple(dict.fromkeys(name for piece in pieces for name in piece.origin.sources))
    return Series(axis, values, replace(first.origin, sources=sources))
