"""The cells of a table in text."""

import io
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.formats.layout import (
    COMMENT,
    TOKEN,
    Layout,
    check_width,
    has_values,
    list_layout,
    series_layout,
    split,
)
from hydrobit.records.formats.names import roles
from hydrobit.records.formats.table import COMPACT_DAY, Column, Table, decimal_mark
from hydrobit.records.options import Options

HEAD_BYTES = 1 << 18  # The layout is settled on the start of the file.
_FOOT_BYTES = 2000


def parse_text(
    content: bytes,
    source: str,
    options: Options,
    names: Sequence[str] = (),
    keys: Sequence[str] = (),
    first_row: int = 1,
) -> Table:
    """The table in UTF-8 text: series among which are `names`, or a list with one of `keys`."""
    if b"\r" in content:
        content = re.sub(rb"\r+\n|\r", b"\n", content.replace(b"\r\n", b"\n"))
    *skipped, content = content.split(b"\n", skip := int(options.get("skip") or 0))
    lines = content[:HEAD_BYTES].decode(errors="replace").split("\n")
    longest = max(lines, key=len)
    if len(content) > HEAD_BYTES:
        lines.pop()
    if b"\0" in content or len(longest) > HEAD_BYTES // 4:
        check_width(source, 0 if b"\0" in content else max(map(longest.count, ",;\t")))
        raise InputError(f"{source} is not a table. Save it as CSV, xlsx, Parquet or NetCDF.")
    given, decimal = options.get("separator"), options.get("decimal")
    given = {"tab": "\t", "space": " "}.get(str(given), given)
    layout = (
        list_layout(lines, source, keys)
        if keys
        else series_layout(lines, source, names, given, decimal)
    )
    separator = layout.separator
    foot = content[-_FOOT_BYTES:].decode(errors="replace").split("\n")[1:]
    notes = takewhile(lambda line: not has_values(split(line, separator)), reversed(foot))
    above = b"\n".join(skipped).decode(errors="replace").splitlines() + lines[: layout.top]
    remarks = [line for line in lines[layout.top + 1 : layout.start] if re.match(COMMENT, line)]
    table = Table(source, [], "\n".join([*above, *remarks, *notes]))
    table.decimal = decimal or decimal_mark(cell for row in layout.sample for cell in row)

    first_row += skip + layout.start
    offset = 0
    for _ in range(layout.start):
        offset = content.find(b"\n", offset) + 1 or len(content)
    if any(content.find(mark, offset) >= 0 for mark in (b"#", b"`", b"%")):
        content, offset = re.sub(f"(?m)^{COMMENT}.*".encode(), b"", content[offset:]), 0
    if separator == " ":
        content, offset = _unalign(content[offset:].decode(), source, first_row).encode(), 0
        if layout.header:
            width = max(line.count(b"\t") for line in content.split(b"\n")) + 1
            layout = _fit_aligned(layout, lines[layout.top], width, source)
    else:  # Some rows have a flag or a remark that the others lack.
        widest = max(lines[layout.start :], key=lambda line: line.count(separator), default="")
        layout = replace(layout, widest=len(split(widest, separator)))
        check_width(source, layout.widest)
    header, units = _fit_header(layout, separator)
    frame = _cells(content, offset, layout, table, first_row, as_text=bool(keys))
    named_end = max((i for i, name in enumerate(header) if name), default=len(layout.kinds) - 1)
    for place in range(frame.shape[1]):
        name, unit = ("".join(row[place : place + 1]) for row in (header, units))
        column = Column(name, frame[place], place + 1, unit)
        if not name and not (used := column.filled()).any():
            continue
        # Words beside the table are remarks, unless a stray separator may have pushed them there.
        beyond = place >= len(header) > 0
        torn = place > named_end and separator == "," and column.is_numeric and used.mean() < 0.5
        if torn or (beyond and (column.holds_numbers() or frame[place - 1][used].notna().all())):
            raise _too_wide(source, frame.index[int(used.argmax())])
        table.columns.append(column)
    if separator != " " and not keys:
        _check_short_rows(table, content, offset, separator)
    return table


def _fit_aligned(layout: Layout, line: str, width: int, source: str) -> Layout:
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
        "Give each column one name, or pass over the header with --skip and give columns by number."
    )


def _fit_header(layout: Layout, separator: str) -> tuple[list[str], list[str]]:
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
    rows = [line.split() if plain else split(line, " ") for line in lines]
    width = max(map(len, rows))
    short = [i for i, row in enumerate(rows) if 0 < len(row) < width and has_values(row)]
    if short:
        full = [
            [token.span() for token in TOKEN.finditer(line.expandtabs())]
            for line, row in zip(lines, rows, strict=True)
            if len(row) == width
        ]
        spans = [(min(a for a, _ in c), max(b for _, b in c)) for c in zip(*full, strict=False)]
        for i in short:
            rows[i] = [""] * width
            for token in TOKEN.finditer(lines[i].expandtabs()):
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
    content: bytes, offset: int, layout: Layout, table: Table, first_row: int, *, as_text: bool
) -> pd.DataFrame:
    width = max(len(layout.header), layout.widest, *map(len, layout.sample))
    separator = layout.separator.replace(" ", "\t")
    # A gauge's name keeps its leading zeros.
    keywords: dict[str, Any] = {"dtype": str} if as_text else {}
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
        except ValueError, pd.errors.ParserWarning:
            if content.count(b'"', offset) % 2:
                raise InputError(f"{table.source} has a quotation mark that never ends.") from None
            lines = content[offset:].decode(errors="replace").split("\n")
            wide = (n for n, line in enumerate(lines) if len(split(line, separator)) > width)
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


def _check_short_rows(table: Table, content: bytes, offset: int, separator: str) -> None:
    """A row that lacks a separator may have its values under the wrong names."""
    last = next((column for column in table.columns[::-1] if column.holds_numbers()), None)
    if last is None or not last.cells.hasnans:
        return
    # In blocks that stay in the processor's cache, which is several times quicker.
    blocks = np.array_split(np.frombuffer(content, np.uint8, offset=offset), 1 + len(table) // 5000)
    marks = sum(np.count_nonzero(block == ord(separator)) for block in blocks)
    if marks >= (table.columns[-1].number - 1) * len(table):
        return
    separators = last.number - 1
    for row, line in zip(last.cells.index, content[offset:].split(b"\n"), strict=False):
        if line.count(separator.encode()) < separators and line[:1].isdigit():
            table.warnings.append(
                f"{table.source}, row {row} has fewer cells than the header. "
                "Its last cells were taken as missing: check that no other is."
            )
            return
