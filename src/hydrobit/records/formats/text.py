"""Find the table in a text: its separator, its header and what stands above it."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.formats.names import is_called, roles
from hydrobit.records.formats.table import COMPACT_DAY, MISSING_WORDS, Column, Table, decimal_mark
from hydrobit.records.units import parse_unit

HEAD_BYTES = 1 << 18  # The layout is settled on the start of the file.
MAX_COLUMNS = 2000
_SAMPLE_ROWS = 30
_LOOK_AHEAD = 8
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?\.?[-/ ]?{_MONTH}[-/ ]?\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}|\d{{4}}-{_MONTH}-\d\d"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt)|[+-]\d\d(?::?\d\d)?)?"
_DATE = re.compile(rf"(?:{_DAY})(?:[t ]\s*{_TIME})?", re.I)
_NUMBER = re.compile(rf"[+−-]?[.,]?\d[\d.,'\xa0\u202f]*(?:e[+-]?\d+)?|{_TIME}", re.I)
# One cell of aligned text. Quoted text, a date with its time and a name with its unit have spaces.
_TOKEN = re.compile(
    rf'"[^"]*"|(?:{_DAY})(?: {_TIME})?(?!\S)|\S+ [(\[][^()\[\]]{{1,40}}[)\]]|\S+', re.I
)
_COMMENT = r"(?:#(?![A-Z/0]+[!?]|N/A)|```|//|%)"


@dataclass(frozen=True)
class _Layout:
    header: list[str]
    units: list[str]
    top: int  # Lines above the header.
    start: int  # Lines above the data.
    kinds: str  # Of a typical row's cells.
    sample: list[list[str]]


@lru_cache(maxsize=4096)
def _kind(cell: str) -> str:
    """d for a date, n for a number, - for a gap and w for words."""
    if _DATE.fullmatch(cell):
        return "d"
    if _NUMBER.fullmatch(cell):
        return "n"
    return "-" if re.fullmatch(MISSING_WORDS, cell) else "w"


def _kinds(row: Sequence[str]) -> str:
    return "".join(map(_kind, row))


def _has_values(row: Sequence[str]) -> bool:
    return any(_kind(cell) in "dn" for cell in row)


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in _TOKEN.findall(line.strip())]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _sample(lines: list[str]) -> list[str]:
    """The last lines that may be data: the furthest from any preamble."""
    found: list[str] = []
    for line in reversed(lines):
        if re.search(r"\d", line) and not re.match(_COMMENT, line):
            found.append(line)
            if len(found) == _SAMPLE_ROWS:
                break
    return found


def _separator(sample: list[str], decimal: str | None) -> str:
    """The one that leaves the fewest values torn apart or run together."""
    damage = {}
    for separator in "\t;,| ":
        rows = [_split(line, separator) for line in sample]
        whole = [row for row in rows if len(row) > 1 and _has_values(row)]
        if whole and not (separator == decimal == "," and '"' not in sample[0]):
            broken = sum(c[:1].isdigit() and _kind(c) == "w" for row in whole for c in row)
            damage[separator] = broken + 3 * (len(rows) - len(whole)), len(whole)
    best = min(damage, key=lambda separator: damage[separator][0], default="\t")
    lone = [_kind(line.strip()) in "dn" for line in sample]
    return best if best in damage and (2 * damage[best][1] > sum(lone) or not lone[0]) else "\t"


def _layout(lines: list[str], separator: str, names: Sequence[str], source: str) -> _Layout:
    sample = [_split(line, separator) for line in _sample(lines)]
    sample = [row for row in sample if _has_values(row)]
    if not sample:
        raise InputError(f"{source} has no rows of data. It needs a header and rows of values.")
    if max(map(len, sample)) > MAX_COLUMNS:
        raise InputError(f"{source} has over {MAX_COLUMNS} columns. Save those of one catchment.")
    dated = [row for row in sample if "d" in _kinds(row) and "n" in _kinds(row)]
    counts = Counter(map(_kinds, dated or sample))
    kinds = max(counts, key=lambda kinds: counts[kinds] * (kinds.count("n") + kinds.count("d")))
    anchor = kinds.index("d" if "d" in kinds else "n")

    def recognised(row: list[str]) -> int:
        return sum(bool(roles(c)) or any(is_called(c, name) for name in names) for c in row)

    def is_data(row: list[str]) -> bool:
        return _kinds(row[anchor : anchor + 1]) == kinds[anchor] and (
            2 * sum(a == b for a, b in zip(_kinds(row), kinds, strict=False)) > len(kinds)
            or not any(a == "w" != b for a, b in zip(_kinds(row), kinds, strict=False))
        )

    # The header is the line above the data that names the most known columns, else the nearest.
    # All below it but units is data, so that a faulty first row is reported and not skipped.
    rows: list[list[str]] = []
    best, top, first = 0.0, None, None
    width = len(kinds.rstrip("-")) - 1
    for number, line in enumerate(lines):
        if first is not None and number > first + _LOOK_AHEAD:
            break
        rows.append(row := _split(re.sub(r"^[#%]+ *(?!N/A)", "", line), separator))
        comment = re.match(_COMMENT, line)
        if is_data(row) and len(row) >= width and not comment:
            if first is None and (any(row[anchor + 1 :]) or top is not None or len(kinds) == 1):
                first = number
        elif "w" in _kinds(row) and "d" not in _kinds(row):
            known = recognised(row) if len(row) >= min(width, 2) else 0
            merit = known + 0.5 * (sum(map(bool, row)) >= width and not _has_values(row))
            # Metadata can look like data, so a better header may still follow it.
            better = merit >= best if first is None else known > max(best, 1)
            if merit and better and (known or not comment) and (len(row) >= width or known > 1):
                best, top, first = merit, number, None
    if top is None:
        start = first or 0
        while start and _kinds(rows[start - 1]).strip("-dn") == "" and lines[start - 1].strip():
            start -= 1
        return _Layout([], [], start, start, kinds, sample)
    start, below = top + 1, []
    for number in range(top + 1, len(rows)):
        row, words = rows[number], "w" in _kinds(rows[number])
        dashes = len(kinds) > 1 and not re.search(r"\w", lines[number])  # A rule, or no units.
        # In a lone column, a word that is no unit is a faulty value.
        label = words and (len(kinds) > 1 or _unit_count(row) or re.match(_COMMENT, lines[number]))
        if _has_values(row) or (any(row) and not (label or dashes)):
            break
        if any(row):
            start = number + 1
            # In aligned text, the date's column often has no unit to hold its place.
            padding = [""] * (len(rows[top]) - len(row)) * (separator == " ")
            below.append(padding + [cell.strip("[]() ") for cell in row])
    if top and len(rows[top - 1]) == len(rows[top]) > 1:
        above = [cell.strip("[]() ") for cell in rows[top - 1]]
        below += [above] * (_unit_count(above) == sum(map(bool, above)))
    units = max(below, key=_unit_count, default=[])
    return _Layout(rows[top], units, top, start, kinds, sample)


def _unit_count(row: list[str]) -> int:
    return sum(parse_unit(cell) is not None for cell in row)


def parse_text(
    content: bytes,
    source: str,
    names: Sequence[str] = (),
    decimal: str | None = None,
    first_row: int = 1,
) -> Table:
    """The table in UTF-8 text. `names` are columns that the user expects."""
    if b"\r" in content:
        content = re.sub(rb"\r+\n|\r", b"\n", content.replace(b"\r\n", b"\n"))
    lines = content[:HEAD_BYTES].decode(errors="replace").split("\n")
    if len(content) > HEAD_BYTES:
        lines.pop()
    if b"\0" in content or max(map(len, lines), default=HEAD_BYTES) > HEAD_BYTES // 4:
        raise InputError(f"{source} is not a table. Save it as CSV, xlsx, Parquet or NetCDF.")
    separator = _separator(_sample(lines), decimal)
    layout = _layout(lines, separator, names, source)
    table = Table(source, [], "\n".join(lines[: layout.top]))
    table.decimal = decimal or decimal_mark(cell for row in layout.sample for cell in row)

    first_row += layout.start
    offset = 0
    for _ in range(layout.start):
        offset = content.find(b"\n", offset) + 1 or len(content)
    if any(content.find(mark, offset) >= 0 for mark in (b"#", b"`", b"%")):
        content, offset = re.sub(f"(?m)^{_COMMENT}.*".encode(), b"", content[offset:]), 0
    if separator == " ":
        content, offset = _unalign(content[offset:].decode(), source, first_row).encode(), 0
        if layout.header:
            width = max(line.count(b"\t") for line in content.split(b"\n")) + 1
            layout = _fit_aligned(layout, lines[layout.top], width, source)
    header, units = _fit_header(layout, separator)
    frame = _cells(content, offset, separator.replace(" ", "\t"), layout, table, first_row)
    for place, cells in enumerate(frame[name] for name in frame):
        if place < len(header) and header[place]:
            table.columns.append(Column(header[place], cells, "".join(units[place : place + 1])))
        elif (used := (column := Column("", cells)).filled()).any():
            named_end = max((i for i, name in enumerate(header) if name), default=place)
            stray = (
                place > named_end and separator == "," and column.is_numeric and used.mean() < 0.5
            )
            if place >= len(header) > 0 or stray:
                raise _too_wide(source, cells.index[int(used.argmax())])
            table.columns.append(column)
    if separator != " ":
        _check_short_rows(table, content[offset:] if frame.iloc[:, -1].hasnans else b"", separator)
    return table


def _fit_aligned(layout: _Layout, line: str, width: int, source: str) -> _Layout:
    """Spaces also stand inside names, so the names are counted against the values."""
    names = layout.header
    # A date and its time are one cell, although they may have two names.
    merged = [
        n for i, n in enumerate(names) if not (i and "clock" in roles(n) and "d" in layout.kinds)
    ]
    spaced = re.split(r"\s{2,}|\t", line.strip("#% \t"))
    for count in (width, width - 1):
        for header in (names, merged, spaced):
            if len(header) == count:
                return replace(layout, header=header, units=layout.units[-count:])
    raise InputError(
        f"{source} has {len(names)} names in its header for {width} columns of values. "
        "Give each column one name, without spaces."
    )


def _fit_header(layout: _Layout, separator: str) -> tuple[list[str], list[str]]:
    header, units, kinds = layout.header, layout.units, layout.kinds
    if separator == "\t" and len(header) > len(kinds) == sum(map(bool, header)):
        return [name for name in header if name], units  # Extra tabs that line the names up.
    if header and len(header) == len(kinds) - 1:
        numbered = all(row[0].isdigit() for row in layout.sample) and kinds[1] == "d"
        dated = kinds[0] == "d" or re.fullmatch(COMPACT_DAY, layout.sample[0][0])
        if numbered or (dated and not any("date" in roles(n) for n in header[:1])):
            return ["", *header], [""] * (len(kinds) - len(units)) + units  # As R writes it.
    return header, units


def _unalign(body: str, source: str, first_row: int) -> str:
    """Aligned text with tabs between its cells. An empty cell is known only by its position."""
    lines = body.split("\n")
    plain = not re.search(r'[:"(\[]|[A-Za-z]{3}', body)
    rows = [line.split() if plain else _split(line, " ") for line in lines]
    width = max(map(len, rows))
    short = [i for i, row in enumerate(rows) if 0 < len(row) < width and _has_values(row)]
    if short:
        full = [
            [token.span() for token in _TOKEN.finditer(line.expandtabs())]
            for line, row in zip(lines, rows, strict=True)
            if len(row) == width
        ]
        spans = [(min(a for a, _ in c), max(b for _, b in c)) for c in zip(*full, strict=False)]
        for i in short:
            rows[i] = [""] * width
            for token in _TOKEN.finditer(lines[i].expandtabs()):
                under = [
                    k for k, (a, b) in enumerate(spans) if a < token.end() and token.start() < b
                ]
                if len(under) != 1 or rows[i][under[0]] or "  " not in lines[i].expandtabs():
                    raise InputError(
                        f"{source}, row {first_row + i} has fewer than the {width} values of "
                        "other rows, and they do not line up. Write NA for a missing value."
                    )
                rows[i][under[0]] = token[0]
    return "\n".join("\t".join(row) for row in rows)


def _cells(
    content: bytes, offset: int, separator: str, layout: _Layout, table: Table, first_row: int
) -> pd.DataFrame:
    width = max(len(layout.header), *map(len, layout.sample))
    keywords: dict[str, Any] = {}
    if "d" in layout.kinds:
        place = layout.kinds.index("d")
        stamps = [cell for row in layout.sample for cell in row[place : place + 1]]
        if all(re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", s) for s in stamps):
            keywords |= {"parse_dates": [place], "date_format": "ISO8601"}
    stream = io.BytesIO(content)
    stream.seek(offset)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        warnings.simplefilter("error", pd.errors.ParserWarning)
        try:
            frame: pd.DataFrame = pd.read_csv(
                stream,
                sep=separator,
                header=None,
                names=range(width),
                index_col=False,
                decimal=table.decimal or ".",
                skip_blank_lines=False,
                skipinitialspace=b'"' in content,
                **keywords,
            )
        except (ValueError, pd.errors.ParserWarning):
            if content.count(b'"', offset) % 2:
                raise InputError(f"{table.source} has a quotation mark that never ends.") from None
            lines = content[offset:].decode(errors="replace").split("\n")
            wide = (n for n, line in enumerate(lines) if len(_split(line, separator)) > width)
            raise _too_wide(table.source, first_row + next(wide, 0)) from None
    if table.decimal == ",":
        # pandas parses in chunks, so a column of text may hold numbers that are already read.
        for name in frame.columns[frame.dtypes == "object"]:
            frame[name] = frame[name].map(_with_comma, na_action="ignore")
    return frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))


def _with_comma(cell: Any) -> Any:
    return repr(cell).replace(".", ",") if isinstance(cell, float) else cell


def _too_wide(source: str, row: int) -> InputError:
    return InputError(
        f"{source}, row {row} has more cells than the header. Look for a stray separator; "
        "with decimal commas, separate the columns by semicolons."
    )


def _check_short_rows(table: Table, body: bytes, separator: str) -> None:
    """A row that lacks a separator may have its values under the wrong names."""
    separators = len(table.columns) - 1
    if not body or body.count(separator.encode()) >= separators * len(table):
        return
    for row, line in zip(table.columns[0].cells.index, body.split(b"\n"), strict=False):
        if line.count(separator.encode()) < separators and line[:1].isdigit():
            table.warnings.append(
                f"{table.source}, row {row} has fewer cells than the header. "
                "Its last cells were taken as missing: check that no other is."
            )
            return
