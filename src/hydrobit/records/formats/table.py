"""Any source as named columns of cells, and cells as numbers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrobit.errors import InputError
from hydrobit.records.formats.names import is_called, roles, split_header

Floats = NDArray[np.float64]

MISSING_CODES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999)
# The last seven are the USGS's reasons for a gap, such as ice or failed equipment.
MISSING_WORDS = r"(?i)|-+|–|—|\.|\*+|na|-?nan|#?n/a|<na>|null|none|missing|no ?data"
MISSING_WORDS += "|ice|eqp|ssn|dis|bkw|rat|mnt"
COMPACT_DAY = r"(?:18|19|20)\d\d[01]\d[0-3]\d"
_GROUPED = r"[+-]?[1-9]\d{0,2}(?:[%s]\d{3})+(?:[%s]\d*)?"
_PLAIN = r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"


@dataclass(frozen=True, eq=False)
class Column:
    """Cells are indexed by their row in the source. `unit` is one stated outside the header."""

    header: str
    cells: "pd.Series[Any]"
    unit: str = ""

    @property
    def stated_unit(self) -> str:
        return self.unit or split_header(self.header)[1]

    @property
    def is_numeric(self) -> bool:
        return self.cells.dtype.kind in "iuf"

    def filled(self) -> NDArray[np.bool_]:
        typed = self.cells.dtype.kind in "iufM"
        return (self.cells.notna() if typed else self.text() != "").to_numpy(bool)

    def text(self) -> "pd.Series[str]":
        return self.cells.astype(str).where(self.cells.notna(), "").str.strip()


@dataclass(eq=False)
class Table:
    source: str
    columns: list[Column]
    preamble: str = ""
    decimal: str | None = None
    area: float | None = None
    latitude: float | None = None
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def named(self, name: str) -> list[Column]:
        exact = [column for column in self.columns if column.header == name]
        return exact or [column for column in self.columns if is_called(column.header, name)]

    def likely(self, role: str) -> list[Column]:
        """The columns whose names suggest a role, the likeliest first."""
        found = [column for column in self.columns if role in roles(column.header)]
        return sorted(found, key=lambda column: roles(column.header)[role])

    def keep(self, rows: NDArray[np.bool_] | slice) -> None:
        self.columns = [Column(c.header, c.cells.iloc[rows], c.unit) for c in self.columns]

    def fault(self, column: Column, position: Any, problem: str) -> InputError:
        """The error for one cell."""
        cell = column.cells.iloc[int(position)]
        shown = "" if pd.isna(cell) else f"{cell:.12g}" if isinstance(cell, float) else str(cell)
        where = f"{self.source}, row {column.cells.index[int(position)]}"
        if column.header:
            where += f", column {column.header[:40]!r}"
        return InputError(f"{where}: {shown[:40]!r} {problem}")

    def numbers(self, column: Column, missing: str | float | None = None) -> Floats:
        """A column's values, with NaN for every way of writing a gap."""
        code = "" if missing is None else str(missing).strip()
        if column.is_numeric:
            values: Floats = column.cells.to_numpy(float, na_value=np.nan) + 0.0  # -0.0 becomes 0.0
        else:
            values = self._parse(column, code) + 0.0
        if re.fullmatch(_PLAIN, code := code.replace(",", ".")):
            values[(values == float(code)) | (values == np.float32(code))] = np.nan
        low = np.flatnonzero(values <= max(MISSING_CODES))
        codes = np.concatenate([MISSING_CODES, np.array(MISSING_CODES, np.float32)])
        values[low[np.isin(values[low], codes)]] = np.nan
        if (infinite := np.isinf(values)).any():
            raise self.fault(column, infinite.argmax(), "is not finite. Correct it or empty it.")
        return values

    def _parse(self, column: Column, code: str) -> Floats:
        text = column.text().str.normalize("NFKC").str.replace("−", "-")
        gap = text.str.fullmatch(MISSING_WORDS) | text.isin([code, *map(str, MISSING_CODES)])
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
            raise self.fault(
                column,
                bad.argmax(),
                f"is not a number{among}. Correct it, or give it as --missing if it marks a gap.",
            )
        return np.array(text.mask(gap, "nan").to_numpy(object), dtype=float)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that the numbers show, which those like 1,234 and 1.234 do not."""
    votes = {".": 0, ",": 0}
    for cell in cells:
        match = re.fullmatch(r"[+−-]?(?:\d{1,3}(?:[ '.,]\d{3})+|\d*)([.,])\d+([eE][+-]?\d+)?", cell)
        if match and not re.fullmatch(r"[+−-]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*", cell):
            votes[match[1]] += 1
    return max(votes, key=votes.__getitem__) if any(votes.values()) else None


def from_frame(
    frame: pd.DataFrame, source: str, units: dict[str, str] | None = None, first_row: int = 1
) -> Table:
    if frame.index.dtype.kind not in "iuf" or frame.index.name is not None:
        names = ["" if name is None else name for name in frame.index.names]
        if frame.index.name not in frame.columns:
            frame = frame.rename_axis(names).reset_index(allow_duplicates=True)
    frame = frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
    return Table(
        source,
        [
            Column(str(name).strip(), cells, (units or {}).get(str(name), ""))
            for name, cells in frame.items()
        ],
    )


def listing(columns: Iterable[Column]) -> str:
    """Column names for a message."""
    headers = [repr(column.header[:40]) for column in columns if column.header]
    return ", ".join(headers[:15] + ["..."] * (len(headers) > 15)) or "none with a name"
