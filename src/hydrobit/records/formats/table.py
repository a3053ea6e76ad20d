"""Any source as named columns of cells, and cells as numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrobit.errors import InputError
from hydrobit.records.formats.names import is_called, roles, split_header

Floats = NDArray[np.float64]

MAX_STEPS = 10_000_000
MISSING_CODES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999)
MISSING_WORDS = r"(?i)|-+|–|—|\.|\*+|na|-?nan|#?n/a|<na>|null|none|missing|no ?data"
MISSING_WORDS += "|l[üu]e?cke|lacune"
# The USGS's reasons for a gap, such as ice or failed equipment.
MISSING_WORDS += "|ice|eqp|ssn|dis|bkw|rat|mnt|fld|tst"
# These stand for a value only among numbers: in a header, they are names.
_GAP_MARKS, _ZERO_MARKS = "|m|pr", r"(?i)dry|zfl|t|tr|trace"
COMPACT_DAY = r"(?:1[6-9]|2[0-2])\d\d[01]\d[0-3]\d"
_GROUPED = r"[+-]?[1-9]\d{0,2}(?:[%s]\d{3})+(?:[%s]\d*)?"
_NUMBER = r"[+−-]?(?:\d+(?:[ ',.]\d{3})*)?[.,]?\d+(?:[eE][+-]?\d+)?"
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


@dataclass(frozen=True, eq=False)
class Column:
    """Cells are indexed by their row in the source, and `number` counts columns from 1."""

    header: str
    cells: "pd.Series[Any]"
    number: int = 0
    unit: str = ""
    """One stated outside the header."""
    meaning: str = ""
    """What the file or its format says that the column is."""
    gaps: tuple[str, ...] = ()
    """Further codes for a gap."""
    trace: float | None = None
    """The code for an amount too small to measure."""

    @property
    def label(self) -> str:
        return self.header or f"column {self.number}"

    @property
    def roles(self) -> dict[str, int]:
        """A column that is known by its header outranks one that is known by its meaning."""
        return roles(self.header) or {name: 9 + rank for name, rank in roles(self.meaning).items()}

    @property
    def stated_unit(self) -> str:
        return self.unit or split_header(self.header)[1]

    @property
    def is_numeric(self) -> bool:
        return self.cells.dtype.kind in "iuf"

    def holds_numbers(self) -> bool:
        """Also where gaps in words or decimal commas have kept them as text."""
        if self.cells.dtype.kind in "iufM":
            return self.is_numeric and bool(self.cells.notna().any())
        cells = self.cells.iloc[:: len(self.cells) // 500 + 1].dropna()
        found = [c for c in map(str.strip, map(str, cells)) if not re.fullmatch(MISSING_WORDS, c)]
        return 2 * sum(bool(re.fullmatch(_NUMBER, cell)) for cell in found) > len(found)

    def filled(self) -> NDArray[np.bool_]:
        typed = self.cells.dtype.kind in "iufM"
        return (self.cells.notna() if typed else self.text() != "").to_numpy(bool)

    def text(self) -> "pd.Series[str]":
        return self.cells.astype(str).where(self.cells.notna(), "").str.strip()


@dataclass(eq=False)
class Table:
    source: str
    columns: list[Column]
    metadata: str = ""
    """All that the source says outside the table."""
    decimal: str | None = None
    area: float | None = None
    latitude: float | None = None
    offset: int | None = None
    """Seconds that the clock is ahead of UTC."""
    unit: str = ""
    """A unit that is stated without saying of what."""
    units: dict[str, str] = field(default_factory=dict)
    """The units that are stated for variables."""
    subject: str | None = None
    """The variable that the metadata are about."""
    added_days: NDArray[np.int64] | None = None
    """The days, counted from 1970, that the source's calendar does not have."""
    unread: list[str] = field(default_factory=list)
    """Series of the source that were not loaded."""
    numbered: bool = True
    """Whether a bare number in an option means a column of this table."""
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def named(self, name: str) -> list[Column]:
        """The columns with a header or a number, which may follow `FILE:`."""
        own = name.removeprefix(f"{self.source}:").removeprefix(f"{Path(self.source).name}:")
        number = own.removeprefix("column ") if self.numbered or own != name else ""
        return (
            [column for column in self.columns if column.header == own != ""]
            or [column for column in self.columns if number == str(column.number)]
            or [column for column in self.columns if is_called(column.header, own)]
        )

    def listed(self, names: str, separator: str) -> list[Column]:
        """One column for each name of a list. None unless the table has them all."""
        found = [self.named(name.strip()) for name in names.split(separator)]
        return [columns[0] for columns in found] if all(found) else []

    def likely(self, role: str) -> list[Column]:
        """The columns whose names suggest a role, the likeliest first."""
        found = [column for column in self.columns if role in column.roles]
        return sorted(found, key=lambda column: column.roles[role])

    def keep(self, rows: NDArray[Any] | slice) -> None:
        self.columns = [replace(column, cells=column.cells.iloc[rows]) for column in self.columns]

    def amend(self, columns: Iterable[Column], **changes: Any) -> None:
        numbers = {column.number for column in columns}
        self.columns = [replace(c, **changes) if c.number in numbers else c for c in self.columns]

    def fault(self, column: Column, position: Any, problem: str) -> InputError:
        """The error for one cell."""
        cell = column.cells.iloc[int(position)]
        shown = "" if pd.isna(cell) else f"{cell:.12g}" if isinstance(cell, float) else str(cell)
        where = f"{self.source}, row {column.cells.index[int(position)]}"
        if column.header:
            where += f", column {column.header[:40]!r}"
        return InputError(f"{where}: {shown[:40]!r} {problem}")

    def numbers(self, column: Column, lowest: float = 0) -> Floats:
        """A column's values, with NaN for every way of writing a gap.

        A usual code for a gap, such as -99, is a value if it is whole and not under `lowest`.
        """
        if column.is_numeric:
            values: Floats = column.cells.to_numpy(float, na_value=np.nan) + 0.0  # -0.0 becomes 0.0
        else:
            values = self._parse(column) + 0.0
        for code in (code.replace(",", ".") for code in column.gaps):
            if re.fullmatch(_PLAIN, code):
                values[(values == float(code)) | (values == np.float32(code))] = np.nan
        if column.trace is not None:
            values[values == column.trace] = 0
        low = np.flatnonzero(values <= max(MISSING_CODES))
        usual = [code for code in MISSING_CODES if code < lowest or code % 1]
        values[low[np.isin(values[low], [*usual, *np.array(usual, np.float32)])]] = np.nan
        if (infinite := np.isinf(values)).any():
            raise self.fault(column, infinite.argmax(), "is not finite. Correct it or empty it.")
        return values

    def gap_remedy(self, column: Column, position: Any) -> str:
        cell = column.cells.iloc[int(position)]
        code = f"{cell:.12g}" if isinstance(cell, float) else str(cell).strip()[:40]
        return f"Correct it, or give --missing {f'{column.label}={code}'!r} if it marks a gap."

    def _parse(self, column: Column) -> Floats:
        text = column.text().str.normalize("NFKC").str.replace("−", "-")
        gap = text.str.fullmatch(MISSING_WORDS + _GAP_MARKS) | text.isin(column.gaps)
        coded = text.isin(list(map(str, MISSING_CODES)))
        codes, text = text[coded], text.mask(coded | text.str.fullmatch(_ZERO_MARKS), "0")
        mark = self.decimal or decimal_mark(text[text.str.contains("[.,]")].unique())
        if mark is None and (unclear := text.str.fullmatch(r"[+-]?\d+,\d{3}")).any():
            raise self.fault(
                column, unclear.argmax(), "is ambiguous. Give --decimal , or --decimal . to say."
            )
        thousands = ". '’" if mark == "," else ", '’"
        grouped = text.str.fullmatch(_GROUPED % (thousands, mark or "."))
        text = text.mask(grouped, text.str.replace(f"[{thousands}]", "", regex=True))
        if mark == ",":
            text = text.str.replace(".", "?").str.replace(",", ".")
        if (bad := ~(gap | text.str.fullmatch(_PLAIN))).any():
            among = " with a decimal comma, as the others are" if mark == "," else ""
            remedy = self.gap_remedy(column, bad.argmax())
            raise self.fault(column, bad.argmax(), f"is not a number{among}. {remedy}")
        text[coded] = codes.to_numpy()
        return np.array(text.mask(gap, "nan").to_numpy(object), dtype=float)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the numbers show, which those like 1,234 and 1.234 do not."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        match = re.fullmatch(r"[+−-]?(?:\d{1,3}(?:[ '.,]\d{3})+|\d*)([.,])\d+([eE][+-]?\d+)?", cell)
        if match and not re.fullmatch(r"[+−-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*", cell):
            votes[match[1]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def from_frame(frame: pd.DataFrame, source: str) -> Table:
    if frame.index.dtype.kind not in "iuf" or frame.index.name is not None:
        names = ["" if name is None else name for name in frame.index.names]
        if frame.index.name not in frame.columns:
            frame = frame.rename_axis(names).reset_index(allow_duplicates=True)
    series = frame.set_axis(pd.RangeIndex(1, len(frame) + 1)).items()
    return Table(
        source, [Column(str(name).strip(), cells, n) for n, (name, cells) in enumerate(series, 1)]
    )


def check_rows(source: str, rows: int) -> None:
    if rows > MAX_STEPS:
        raise InputError(
            f"{source} has more rows than the limit of {MAX_STEPS:,} steps. Split it, or choose "
            "one of its gauges with --gauge."
        )


def listing(columns: Iterable[Column]) -> str:
    """Column names for a message."""
    labels = [repr(column.label[:60]) for column in columns]
    return ", ".join(labels[:40] + ["..."] * (len(labels) > 40)) or "none"
