"""Series on regular time axes: putting rows in order, joining and changing the step."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrobit.errors import InputError
from hydrobit.records.formats.dates import Seconds, Stamps, stamp_text
from hydrobit.records.formats.table import Column, Floats, Table
from hydrobit.records.record import Origin
from hydrobit.records.units import DAY
from hydrobit.records.variables import Variable

MAX_STEPS = 10_000_000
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

    def between(self, start: int, end: int) -> "Axis":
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
                f"{self.axis.text(position)}. Keep one of them"
                + (", or add UTC offsets if the clocks changed." * (self.axis.step < DAY) or "."),
            )
        return placed


def place_rows(table: Table, stamps: Stamps, lone_step: int = DAY) -> Placement:
    """A single row does not show its step, and is given `lone_step`."""
    times, offset = stamps.clock, None
    if stamps.offsets is not None:  # Standard time, which has no jumps.
        offset = int(stamps.offsets.min())
        times = times - stamps.offsets + offset
    gaps = np.diff(times)
    regular = len(gaps) > 0 and gaps[0] > 0 and bool((gaps == gaps[0]).all())
    step = int(gaps[0]) if regular else usual_step(times, lone_step)
    if step >= DAY - 3600:  # Days are joined by their date, whatever the hour of the reading.
        times, offset = stamps.clock - stamps.clock % DAY, None
        step = int(gaps.min()) if len(gaps := _gaps(times)) else DAY
        regular = bool((np.diff(times) == DAY).all())
    if not _SHORTEST_STEP <= step <= DAY:
        raise InputError(
            f"{table.source} has a time step of {step_text(step)}. "
            "It must be regular, from a minute to a day."
        )
    if regular:
        return Placement(Axis(int(times[0]), step, len(times), offset))

    phases = times % step
    if (stray := phases != np.bincount(phases).argmax()).any():
        raise table.fault(
            stamps.columns[-1],
            stray.argmax(),
            f"is off the usual step of {step_text(step)}. Make the time step regular.",
        )
    start = int(times.min())
    positions = (times - start) // step
    axis = Axis(start, step, int(positions.max()) + 1, offset)
    for position in np.flatnonzero(np.bincount(positions) > 1)[:1]:
        moment = pd.Timestamp(start + int(position) * step, unit="s")
        # Two equal rows in the hour that clocks repeat are two hours, and not a copy.
        if step < DAY and offset is None and moment.day_name() == "Sunday" and 0 < moment.hour < 4:
            raise InputError(
                f"{table.source}: {axis.text(position)} occurs twice, as when the clocks go back. "
                "Add UTC offsets to the times, or give them in standard time."
            )
        table.warnings.append(
            f"{table.source}: rows that repeat a date, first {axis.text(position)}, count once."
        )
    return Placement(axis, positions)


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
            cause = f"on {axis.text(differing.argmax())}" if differing.any() else "in its step"
            raise InputError(
                f"{piece.origin.source} disagrees with an earlier file on {variable.name}, "
                f"{cause}. Name the column to use with --{variable.name}, or remove the other."
            )
        values = np.where(np.isnan(values), more, values)
    sources = tuple(dict.fromkeys(name for piece in pieces for name in piece.origin.sources))
    return Series(axis, values, replace(first.origin, sources=sources))
