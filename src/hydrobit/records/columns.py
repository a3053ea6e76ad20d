"""Which of a dated table's columns are the variables."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hydrobit.errors import InputError
from hydrobit.records.axis import Placement, Series, place_rows
from hydrobit.records.conversion import converted, given_unit
from hydrobit.records.formats.dates import Stamps
from hydrobit.records.formats.metadata import FOREIGN_UNIT
from hydrobit.records.formats.names import key, split_header
from hydrobit.records.formats.table import Column, Table, listing
from hydrobit.records.options import Options, named_columns, option_for
from hydrobit.records.period import period_span
from hydrobit.records.units import DAY, parse_unit
from hydrobit.records.variables import Variable

_NO_SERIES = {"date", "year", "month", "day", "day of year", "clock", "minute", "gauge"}


@dataclass(eq=False)
class DatedTable:
    table: Table
    stamps: Stamps
    options: Options
    used: set[int] = field(default_factory=set)
    """The numbers of the columns that were read."""
    subject: str | None = None
    """The variable of a table whose one column of values has no telling name."""

    @cached_property
    def placement(self) -> Placement:
        asked = parse_unit(f"mm/{self.options.get('step')}")
        return place_rows(
            self.table, self.stamps, min(asked.seconds or DAY, DAY) if asked else None
        )

    @cached_property
    def free(self) -> Table:
        """The columns that are no dates and that no option names."""
        named = [c for name in named_columns(self.options).values() for c in self._named(name)]
        taken = {column.number for column in (*named, *self.stamps.columns)}
        columns = [c for c in self.table.columns if c.number not in taken]
        return replace(self.table, columns=columns)

    @cached_property
    def value_column(self) -> Column | None:
        """The table's one column of measurements, if it has only one."""
        found = self.table.likely("value") or [
            column
            for column in self.table.columns
            if column not in self.stamps.columns and not column.roles.keys() & _NO_SERIES
            if not re.search("(?i)flag|quality", column.header) and column.holds_numbers()
        ]
        return found[0] if len(found) == 1 else None

    def unused(self) -> list[str]:
        spent = self.used | {column.number for column in self.stamps.columns}
        # An unnamed first column beside named ones is the row numbers that R and pandas write.
        first = self.table.columns[0]
        spent |= {1} if not first.header and self.table.columns[-1].header else set()
        columns = [c for c in self.table.columns if c.number not in spent and c.holds_numbers()]
        return [c.label for c in columns if not c.roles.keys() <= _NO_SERIES or not c.roles] + (
            self.table.unread
        )

    def adopt(self, candidates: list[str]) -> None:
        """Take a lone `Value` as what its unit, the metadata or the one given unit show."""
        column = self.value_column
        if column is None or column not in self.free.columns:
            return
        unit = parse_unit(column.stated_unit)
        if unit and unit.kind == "volume":
            self.subject = "discharge"
        elif not column.header or "value" in column.roles:
            self.subject = self.table.subject or (candidates[0] if len(candidates) == 1 else None)

    def names(self, known: Variable) -> bool:
        """Whether a header or an option gives this table a column for the variable."""
        if name := named_columns(self.options).get(known.name):
            return bool(self._named(name))
        return bool(self._candidates(known) or self._extremes(known))

    def _candidates(self, known: Variable) -> list[Column]:
        """A Q in J/cm² is radiation, and a P in hPa is pressure."""
        return [
            column
            for column in self.free.likely(known.name)
            if not (known.unit_kinds and re.fullmatch(FOREIGN_UNIT, column.stated_unit))
        ]

    def series(self, known: Variable) -> Series | None:
        try:
            return self._series(known)
        except InputError:
            if (part := self._within_period()) is None:
                raise
        return part._series(known)  # A fault outside the period is no concern of the reader's.

    def _within_period(self) -> DatedTable | None:
        if self.options.get("period") is None:
            return None
        first, last = period_span(str(self.options["period"]), "--period")
        clock, offsets = self.stamps.clock, self.stamps.offsets
        margin = 0 if offsets is None else DAY  # The period may be on another file's clock.
        rows = (clock >= first // DAY * DAY - margin) & (clock < last + margin)
        if rows.all() or not rows.any():
            return None
        (table := replace(self.table)).keep(rows)
        numbers = [column.number for column in self.stamps.columns]
        columns = [column for column in table.columns if column.number in numbers]
        stamps = Stamps(clock[rows], None if offsets is None else offsets[rows], columns)
        return replace(self, table=table, stamps=stamps)

    def _named(self, name: str) -> list[Column]:
        return self.table.named(name) or self.table.listed(name, "+")

    def _series(self, known: Variable) -> Series | None:
        columns, joint = self._choose(known)
        if not columns:
            return None
        parts = [self._converted(column, known) for column in columns]
        total = parts[0].values if len(parts) == 1 else np.sum([p.values for p in parts], axis=0)
        if np.isnan(total).all():
            self.table.warnings.append(f"{self.table.source}: {listing(columns)} is empty.")
            return None
        if known.volume and known.name not in named_columns(self.options):
            self._check_twin(columns[0], parts[0], known)
        self.used.update(column.number for column in columns)
        origin = replace(parts[0].origin, column=joint.join(column.label for column in columns))
        return Series(parts[0].axis, total / len(parts) if joint == " and " else total, origin)

    def _converted(self, column: Column, known: Variable) -> Series:
        table = self.table
        if table.unit and column is self.value_column:
            table = replace(table, units={known.name: table.unit} | table.units)
        return converted(table, column, known, self.placement, self.options)

    def _choose(self, known: Variable) -> tuple[list[Column], str]:
        """The columns, and what joins their names: a sum's plus, or a mean's `and`."""
        if name := named_columns(self.options).get(known.name):
            if not (columns := self.table.named(name)):
                return self.table.listed(name, "+"), "+"
        elif known.name == self.subject and self.value_column:
            columns = [self.value_column]
        elif not (columns := self._likeliest(known)):
            return self._extremes(known), " and "
        if len(columns) > 1:
            choice = (
                columns[0].label if columns[0].header != columns[1].header else columns[0].number
            )
            raise InputError(
                f"{self.table.source}: the columns {listing(columns)} could each be {known.name}. "
                f"Choose one by its name or number, as in {option_for(known.name)} {choice!r}."
            )
        return (columns if name else self._with_other_parts(columns[0], known)), "+"

    def _extremes(self, known: Variable) -> list[Column]:
        named = named_columns(self.options)
        ends = [
            self._named(named[end]) if end in named else self.free.likely(end)
            for end in ("tmin", "tmax") * (known.name == "temperature")
        ]
        return ends[0] + ends[1] if list(map(len, ends)) == [1, 1] else []

    def _likeliest(self, known: Variable) -> list[Column]:
        """Of discharge as a depth and as a volume, the depth is taken: it needs no area."""
        given, name = given_unit(known, self.options), known.name
        split = bool(self.free.likely(f"{name} 1"))

        def rank(column: Column) -> tuple[bool | int, ...]:
            unit = parse_unit(column.stated_unit)
            other_kind = unit is not None and unit.kind != (given.kind if given else "depth")
            return (
                not column.filled().any(),
                column.roles[name],
                other_kind and known.is_observation,
                split and f"{name} 0" in column.roles,  # Beside rain and snow stands their total.
            )

        columns = self._candidates(known)
        if len(columns) < 2:
            return columns
        best = min(map(rank, columns))
        columns = [column for column in columns if rank(column) == best][: 1 if best[0] else None]
        # A bare symbol, such as a spreadsheet's PR, yields to a whole word with its unit.
        whole = [c for c in columns if parse_unit(c.stated_unit) and len(_name(c)) > 3]
        symbols = [c for c in columns if not parse_unit(c.stated_unit) and len(_name(c)) < 3]
        return whole if whole and len(whole) + len(symbols) == len(columns) else columns

    def _with_other_parts(self, column: Column, known: Variable) -> list[Column]:
        """Rain needs its snowfall. Snow may instead be what lies, or a height of fresh snow."""
        role = f"{known.name} 1"
        if f"{known.name} 0" not in column.roles:
            return [column]
        for other in (one for one in self.free.likely(role)[:1] if one.holds_numbers()):
            if other.roles[role] > 0 or parse_unit(other.stated_unit) != parse_unit(
                column.stated_unit
            ):
                raise InputError(
                    f"{self.table.source}: if {other.label!r} is falling snow as water, give "
                    f"{option_for(known.name)} {f'{column.label}+{other.label}'!r}. If it is not, "
                    f"give --ignore {other.label!r}."
                )
            return [column, other]
        return [column]

    def _check_twin(self, column: Column, series: Series, known: Variable) -> None:
        """Discharge as a depth and as a volume must tell of the same river."""
        for other in self.free.likely(known.name):
            unit = parse_unit(other.stated_unit)
            if other is column or not unit or unit.kind != "volume" or not other.is_numeric:
                continue
            depth = parse_unit(series.origin.unit)
            if depth is None or depth.kind != "depth" or self.placement.positions is not None:
                return
            volume = self.table.numbers(other) * unit.to_millimetres(series.axis.step, 1, "")
            both = (volume > 0) & (series.values > 0)
            if not both.any():
                return
            implied, area = volume[both].sum() / series.values[both].sum(), self.options.get("area")
            pair = f"{self.table.source}: {column.label!r} and {other.label!r}"
            remedy = f"Choose one, as in {option_for(known.name)} {other.label!r}"
            if area and not 1 / 1.5 < implied / area < 1.5:
                raise InputError(
                    f"{pair} disagree: they imply {implied:.4g} km², not {area:g}. {remedy}, or "
                    "correct --area."
                )
            if (
                np.abs(volume[both] / implied - series.values[both]).sum()
                > 0.1 * series.values[both].sum()
            ):
                self.table.warnings.append(f"{pair} disagree, and the first was read. {remedy}.")


def _name(column: Column) -> str:
    return key(split_header(column.header)[0])
