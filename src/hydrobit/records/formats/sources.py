"""Open a file, a DataFrame or a Dataset as a Table."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
lazy from charset_normalizer import from_bytes

from hydrobit.errors import HydrobitError, InputError, optional, unknown
from hydrobit.records.formats import agencies
from hydrobit.records.formats.netcdf import from_dataset
from hydrobit.records.formats.table import MAX_STEPS, Table, check_rows, from_frame
from hydrobit.records.formats.text import parse_text
from hydrobit.records.options import Options, named_columns

MAX_BYTES = 2 * 10**9
_NETCDF = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_NOT_READ = {
    rb"\x1f\x8b|BZh\d1AY|7z\xbc|Rar!": "an archive. Unpack it",
    rb"\xd0\xcf\x11\xe0": "an old workbook. Save it as xlsx or CSV",
    rb"GRIB": "GRIB. Download or convert it as NetCDF",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML. Download the data as CSV",
    rb"\s*\[?\s*\{\s*\"": "JSON. Download the data as CSV",
}


def open_table(
    source: Any, options: Options, names: Sequence[str] = (), keys: Sequence[str] = ()
) -> Table:
    """Series among which `names` are expected, or with `keys` a list that has one such column."""
    named = named_columns(options).values()
    expected = [*names, *named, *(piece.strip() for one in named for piece in one.split(","))]
    expected = list({*expected, *(part for name in expected for part in re.split("[,+:]", name))})
    with warnings.catch_warnings():
        # The libraries warn of styles and conventions, which say nothing about the values.
        for kind in (UserWarning, RuntimeWarning, FutureWarning):
            warnings.simplefilter("ignore", kind)
        if isinstance(source, Path):
            table = _from_file(source, options, expected, keys)
        elif isinstance(source, pd.DataFrame | pd.Series):
            table = from_frame(pd.DataFrame(source), "the DataFrame")
        elif hasattr(source, "data_vars"):
            table = from_dataset(source, "the Dataset", options, expected)
        else:
            raise InputError(
                f"Cannot read a {type(source).__name__}. Give a path, a DataFrame or a Dataset."
            )
    if not len(table):
        raise InputError(f"{table.source} has no rows of data.")
    if not keys:
        agencies.interpret(table, Path(table.source))
    return table


def _check_size(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} holds over the limit of 2 GB. Save one catchment's columns.")


def _content(path: Path) -> bytes:
    """Of NetCDF only the signature is read, since a grid may be larger than the memory."""
    try:
        with path.open("rb") as file:
            if (start := file.peek(4)[:4]) in _NETCDF:
                return start
            _check_size(str(path), path.stat().st_size)
            return file.read(path.stat().st_size if path.is_file() else MAX_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def as_text(content: bytes) -> str:
    encodings = ["utf_8", "utf_16", "cp1252", "latin_1"]
    return str(from_bytes(content, cp_isolation=encodings, threshold=9).best() or "")


def _from_file(path: Path, options: Options, names: Sequence[str], keys: Sequence[str]) -> Table:
    content, source = _content(path), str(path)
    for signature, problem in _NOT_READ.items():
        if re.match(signature, content[:200]):
            raise InputError(f"{source} is {problem}.")
    # Rows of several gauges may be many more than one gauge's steps.
    whole = not (options.get("gauge") or options.get("where"))
    if content.startswith(b"PAR1"):
        parquet = optional("pyarrow.parquet", "formats")
        with _damaged(source, "Parquet"):
            size = parquet.read_metadata(io.BytesIO(content))
            _check_size(source, 8 * size.num_rows * size.num_columns)
            check_rows(source, size.num_rows * whole)
            frame = pd.read_parquet(io.BytesIO(content))
        return from_frame(frame, source)
    if content in _NETCDF:
        optional("netCDF4", "formats")
        xarray = optional("xarray", "formats")
        lazily = {"decode_times": False, "decode_timedelta": False, "cache": False}
        with _damaged(source, "NetCDF"), xarray.open_dataset(path, **lazily) as data:
            return from_dataset(data, source, options, names)
    if content.startswith(b"PK\x03\x04"):
        return _from_workbook(content, source, options, names, keys)
    if whole and len(content) > 8 * MAX_STEPS:
        check_rows(source, content.count(b"\n") - 1000)  # Some of the lines are no rows.
    if not content.isascii():
        content = as_text(content).encode()
    content, first_row = agencies.add_header(content)
    return parse_text(content, source, options, names, keys, first_row)


@contextmanager
def _damaged(source: str, kind: str) -> Iterator[None]:
    """The libraries raise errors of every type for a damaged file."""
    try:
        yield
    except HydrobitError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0][:120]
        raise InputError(f"{source} cannot be read as {kind} ({reason}). Save it again.") from error


def _from_workbook(
    content: bytes, source: str, options: Options, names: Sequence[str], keys: Sequence[str]
) -> Table:
    """Sheets have titles and rows of units as text files do, so they take the same road."""
    optional("openpyxl", "formats")
    with _damaged(source, "xlsx"), ZipFile(io.BytesIO(content)) as archive:
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError(f"{source} is an archive. Unpack it, and give the files in it.")
        _check_size(source, sum(part.file_size for part in archive.infolist()))
    with _damaged(source, "xlsx"), pd.ExcelFile(io.BytesIO(content), engine="openpyxl") as book:
        sheets = [str(name) for name in book.sheet_names]
        if (chosen := options.get("sheet")) is not None and chosen not in sheets:
            raise unknown("sheet", chosen, sheets)
        for sheet in book.book.worksheets:
            _check_size(source, 8 * (sheet.max_row or 1) * (sheet.max_column or 1))
        grids = {
            name: pd.read_excel(book, name, header=None, dtype=object)
            for name in ([chosen] if chosen else sheets)
        }
    texts = {
        name: grid.replace(r"\s", " ", regex=True).to_csv(sep="\t", header=False, index=False)
        for name, grid in grids.items()
    }
    tables, faults = {}, []
    for name, text in texts.items():
        try:
            # A lone column may hold lines of text that were pasted in.
            cells = options | {"separator": "tab"} if grids[name].shape[1] > 1 else options
            tables[name] = parse_text(text.encode(), source, cells, names, keys)
        except InputError as error:
            faults.append(error)
    if not tables:
        raise faults[0]
    known = [
        name
        for name, table in tables.items()
        if len([c for c in table.columns if c.roles or any(c in table.named(n) for n in names)]) > 1
    ] or list(tables)
    if len(known) > 1:
        remedy = "Keep one of them" if keys else "Choose one with --sheet"
        raise InputError(f"{source} has data in the sheets {known}. {remedy}.")
    table = tables[known[0]]
    notes = (n for n in texts if n != known[0] and re.search("(?i)meta|info|about|read.?me", n))
    table.metadata = "\n".join([table.metadata, *(texts[name] for name in notes)])
    return table
