"""Find the table in a text: its separator, its header and where its rows start."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, product

from hydrobit.errors import InputError
from hydrobit.records.formats.names import is_called, roles
from hydrobit.records.formats.table import COMPACT_DAY, MISSING_WORDS
from hydrobit.records.units import parse_unit, square_km

MAX_COLUMNS = 2000
_SEPARATORS = "\t;,| "
_LONG_RUN = 25  # So many like rows are no longer metadata.
_SAMPLE_ROWS = 30
_LOOK_AHEAD = 8
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = (
    rf"\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|\d\d?\.?[-/ ]?{_MONTH}[-/ ]?\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}|\d{{4}}-{_MONTH}-\d\d"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|gmt)|[+-]\d\d(?::?\d\d)?)?"
_DATE = re.compile(
    rf"(?:{_DAY})(?:[t ]\s*{_TIME})?|{_TIME} (?:{_DAY})|{COMPACT_DAY}[t ](?:\d{{4}}|{_TIME})", re.I
)
_NUMBER = re.compile(rf"[+−-]?[.,]?\d[\d.,'\xa0\u202f]*(?:e[+-]?\d+)?|{_TIME}", re.I)
# One cell of aligned text. Quoted text, a date with its time and a name with its unit have spaces.
TOKEN = re.compile(
    rf'"[^"]*"|(?:{_DAY})(?: {_TIME})?(?!\S)|[^\s(\[]\S* [(\[][^()\[\]]{{1,40}}[)\]]|\S+', re.I
)
# A value with more behind it, or several values: the marks in such a cell are the separator.
_RUN_ON = re.compile(r"[+-]?\d.*[\t;,| ]|(?:[^\t;,|]*[\t;,|]){2,40}?-?\d")
COMMENT = r"(?:#(?![A-Z/0]+[!?]|N/A)|```|//|%)"


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    units: list[str]
    top: int  # Lines above the header.
    start: int  # Lines above the data.
    kinds: str  # Of a typical row's cells.
    sample: list[list[str]]
    widest: int = 0  # Cells in a row.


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


def has_values(row: Sequence[str]) -> bool:
    return any(_kind(cell) in "dn" for cell in row)


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in TOKEN.findall(line.strip())]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]


def _sample(lines: list[str]) -> list[str]:
    """The last lines that may be data: the furthest from any preamble."""
    found: list[str] = []
    for line in reversed(lines):
        if re.search(r"\d", line) and not re.match(COMMENT, line):
            found.append(line)
            if len(found) == _SAMPLE_ROWS:
                break
    return found


def _separator(sample: list[str], decimal: str | None) -> str:
    """The one that leaves the fewest values torn apart or run together."""
    damage = {}
    for separator in _SEPARATORS:
        rows = [split(line, separator) for line in sample]
        whole = [row for row in rows if len(row) > 1 and has_values(row)]
        if whole and not (separator == decimal == "," and '"' not in sample[0]):
            broken = sum(_kind(c) == "w" and bool(_RUN_ON.match(c)) for row in whole for c in row)
            damage[separator] = broken + 3 * (len(rows) - len(whole)), len(whole)
    best = min(damage, key=lambda separator: damage[separator][0], default="\t")
    lone = [_kind(line.strip()) in "dn" for line in sample]
    return best if best in damage and (2 * damage[best][1] > sum(lone) or not lone[0]) else "\t"


def check_width(source: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{source} has over {MAX_COLUMNS} columns. Save those of one catchment.")


def series_layout(
    lines: list[str], source: str, names: Sequence[str], separator: str | None, decimal: str | None
) -> Layout:
    """The table is the long run of like rows. `names` are columns that the user expects."""
    mark = separator or _separator(_sample(lines), decimal)
    sample = [row for line in _sample(lines) if has_values(row := split(line, mark))]
    if not sample:
        raise InputError(f"{source} has no rows of data. It needs a header and rows of values.")
    check_width(source, max(map(len, sample)))
    dated = [row for row in sample if "d" in _kinds(row) and "n" in _kinds(row)]
    counts = Counter(map(_kinds, dated or sample))
    kinds = max(counts, key=lambda kinds: counts[kinds] * (kinds.count("n") + kinds.count("d")))
    anchor, width = kinds.index("d" if "d" in kinds else "n"), len(kinds.rstrip("-")) - 1

    def recognised(row: list[str]) -> int:
        named = {cell for cell in row for name in names if is_called(cell, name)}
        return len(named) + len({min(roles(c)) for c in row if roles(c) and c not in named})

    def is_data(row: list[str]) -> bool:
        pairs = list(zip(_kinds(row), kinds, strict=False))
        alike = 2 * sum(a == b for a, b in pairs) > len(kinds)
        anchored = _kinds(row[anchor : anchor + 1]) == kinds[anchor] and len(row) >= width
        return anchored and (alike or not any(a == "w" != b for a, b in pairs))

    rows: list[list[str]] = []
    like: list[bool | None] = []  # None for a line that neither joins nor breaks a run.
    run = 0
    for line in lines:
        rows.append(row := split(re.sub(r"^[#%]+ *(?!N/A)", "", line), mark))
        like.append(None if re.match(COMMENT, line) or not any(row) else is_data(row))
        if (run := 0 if like[-1] is False else run + bool(like[-1])) == _LONG_RUN:
            break
    floor = _below_metadata(rows, like, anchor, recognised)

    # The header is the line above the data that names the most known columns, else the nearest.
    # All below it but units is data, so that a faulty first row is reported and not skipped.
    best, top, first = 0.0, None, None
    for number, row in enumerate(rows[floor:], floor):
        if first is not None and number > first + _LOOK_AHEAD:
            break
        if like[number]:
            if first is None and (any(row[anchor + 1 :]) or top is not None or len(kinds) == 1):
                first = number
            continue
        comment = re.match(COMMENT, lines[number])
        stated = row[:1] and (row[0].endswith(":") or (has_values(row) and _is_word(row, anchor)))
        if first is None and best < 2 and not comment:
            # Below a weak header, a statement or an empty line shows that it was a title.
            best, top = (0, None) if stated else (best if any(row) else min(best, 0.5), top)
        if "w" in _kinds(row) and "d" not in _kinds(row):
            known = recognised(row) if len(row) >= min(width, 2) else 0
            merit = known + 0.5 * (sum(map(bool, row)) >= width and not has_values(row))
            # Metadata can look like data, so a better header may still follow it.
            better = merit >= best if first is None else known > max(best, 1)
            fits = len(row) >= width and not row[0].endswith(":")
            if merit and better and (known or not comment) and (fits or known > 1):
                best, top, first = merit, number, None
    if top is None:
        start = first or floor
        while (
            start > floor and lines[start - 1].strip("#% \t") and "w" not in _kinds(rows[start - 1])
        ):
            start -= 1
        return Layout(mark, [], [], start, start, kinds, sample)
    units, start = _units(lines, rows, top, len(kinds), mark)
    return Layout(mark, rows[top], units, top, start, kinds, sample)


def _is_word(row: list[str], place: int) -> bool:
    return any(_kind(cell) == "w" and not cell[0].isdigit() for cell in row[place : place + 1])


def _below_metadata(
    rows: list[list[str]],
    like: list[bool | None],
    anchor: int,
    recognised: Callable[[list[str]], int],
) -> int:
    """The line after the last short run of rows that only look like the table's.

    One stray line does not part two runs, and nothing below a sure header is metadata: rows
    that are faulty must be reported.
    """
    counted = [number for number, one in enumerate(like) if one is not None]
    runs = [list(run) for alike, run in groupby(counted, like.__getitem__) if alike]
    longest = max(reversed(runs), key=len, default=[0])
    for run in reversed([run for run in runs if run[0] < longest[0]]):
        between = [rows[n] for n in range(run[-1], longest[0]) if like[n] is False]
        labels = [row for row in between if _is_word(row, anchor) or _is_word(row, 0)]
        if len(labels) > 1 or any(row[0].endswith(":") or recognised(row) for row in labels):
            above = (row for row in rows[: run[-1]] if not has_values(row))
            return 0 if any(recognised(row) > 1 for row in above) else run[-1] + 1
    return 0


def _units(
    lines: list[str], rows: list[list[str]], top: int, width: int, separator: str
) -> tuple[list[str], int]:
    """The row of units next to the header, and the line where the data start."""
    start, below = top + 1, []
    for number in range(top + 1, len(rows)):
        row, words = rows[number], "w" in _kinds(rows[number])
        dashes = width > 1 and not re.search(r"\w", lines[number])  # A rule, or no units.
        # In a lone column, a word that is no unit is a faulty value.
        label = words and (width > 1 or _unit_count(row) or re.match(COMMENT, lines[number]))
        if has_values(row) or (any(row) and not (label or dashes)):
            break
        if any(row):
            start = number + 1
            # In aligned text, the date's column often has no unit to hold its place.
            padding = [""] * (len(rows[top]) - len(row)) * (separator == " ")
            below.append(padding + [cell.strip("[]() ") for cell in row])
    if top and len(rows[top - 1]) == len(rows[top]) > 1:
        above = [cell.strip("[]() ") for cell in rows[top - 1]]
        below += [above] * (_unit_count(above) == sum(map(bool, above)))
    return max(below, key=_unit_count, default=[]), start


def list_layout(lines: list[str], source: str, keys: Collection[str]) -> Layout:
    """A list of gauges may be all words, so its header is known by one of its `keys`."""
    found = []
    for (top, line), mark in product(enumerate(lines[:100]), _SEPARATORS):
        row = split(line, mark)
        keyed = any(is_called(cell, key) for key in keys for cell in row)
        if keyed and not re.match(COMMENT, line):
            # A title may hold a key too, so spaces part the columns only if nothing else does.
            found.append((mark != " ", sum(map(bool, row)), -top, mark))
    if not found:
        raise InputError(
            f"{source} is not a table of catchments. It needs a column {' or '.join(keys)}."
        )
    top, mark = -max(found)[2], max(found)[3]
    header, *rows = (split(line, mark) for line in [*lines, ""][top : top + 500])
    units = [cell.strip("[]() ") for cell in rows[0]]
    stated = any(map(square_km, units)) and not has_values(units)
    return Layout(mark, header, units * stated, top, top + 1 + stated, "w" * len(header), rows)


def _unit_count(row: list[str]) -> int:
    return sum(parse_unit(cell) is not None for cell in row)
