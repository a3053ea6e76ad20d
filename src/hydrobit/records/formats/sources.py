"""Open a file, a DataFrame or a Dataset as a Table."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd

from hydrobit.errors import HydrobitError, InputError, optional, unknown
from hydrobit.records.formats import agencies
from hydrobit.records.formats.names import roles
from hydrobit.records.formats.table import Table, from_frame
from hydrobit.records.formats.text import parse_text
from hydrobit.records.options import Options, named_columns

MAX_BYTES = 2 * 10**9


def open_table(source: Any, options: Options, names: Sequence[str] = ()) -> Table:
    if isinstance(source, Path):
        table = _from_file(source, options, [*names, *named_columns(options).values()])
    elif isinstance(source, pd.DataFrame | pd.Series):
        table = from_frame(pd.DataFrame(source), "the DataFrame")
    elif hasattr(source, "data_vars"):
        table = _from_dataset(source, "the Dataset", options)
    else:
        raise InputError(
            f"Cannot read a {type(source).__name__}. Give a path, a DataFrame or a Dataset."
        )
    if not len(table):
        raise InputError(f"{table.source} has no rows of data.")
    return table


def _check_size(source: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{source} holds over the limit of 2 GB. Save one catchment's columns.")


def content_of(path: Path) -> bytes:
    try:
        _check_size(str(path), path.stat().st_size)
        with path.open("rb") as file:
            return file.read(path.stat().st_size if path.is_file() else MAX_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def as_text(content: bytes) -> str:
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "cp1252", "latin_1"]
    return str(from_bytes(content, cp_isolation=encodings, threshold=9).best() or "")


def _from_file(path: Path, options: Options, names: Sequence[str]) -> Table:
    content, source = content_of(path), str(path)
    if content.startswith(b"PAR1"):
        parquet = optional("pyarrow.parquet", "formats")
        with _damaged(source, "Parquet"):
            size = parquet.read_metadata(io.BytesIO(content))
            _check_size(source, 8 * size.num_rows * size.num_columns)
            frame = pd.read_parquet(io.BytesIO(content))
        return from_frame(frame, source)
    if content.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")):
        optional("netCDF4", "formats")
        xarray = optional("xarray", "formats")
        with _damaged(source, "NetCDF"), xarray.open_dataset(path, decode_timedelta=False) as data:
            return _from_dataset(data, source, options)
    if content.startswith(b"PK\x03\x04"):
        return _from_workbook(content, source, options, names)
    if not content.isascii():
        content = as_text(content).encode()
    content, first_row = agencies.add_header(content)
    table = parse_text(content, source, names, options.get("decimal"), first_row)
    agencies.interpret(table, path)
    return table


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


def _from_workbook(content: bytes, source: str, options: Options, names: Sequence[str]) -> Table:
    """Sheets have titles and rows of units as text files do, so they take the same road."""
    optional("openpyxl", "formats")
    with _damaged(source, "xlsx"), ZipFile(io.BytesIO(content)) as archive:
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
    tables, faults = {}, []
    for name, grid in grids.items():
        text = grid.replace(r"\s", " ", regex=True).to_csv(sep="\t", header=False, index=False)
        try:
            tables[name] = parse_text(text.encode(), source, names, options.get("decimal"))
        except InputError as error:
            faults.append(error)
    if not tables:
        raise faults[0]
    known = [
        name
        for name, table in tables.items()
        if sum(bool(roles(c.header)) for c in table.columns)
        + sum(map(len, map(table.named, names)))
        > 1
    ] or list(tables)
    if len(known) > 1:
        raise InputError(f"{source} has data in the sheets {known}. Choose one with --sheet.")
    agencies.interpret(tables[known[0]], Path(source))
    return tables[known[0]]


def _from_dataset(data: Any, source: str, options: Options) -> Table:
    times = [
        name
        for name in data.dims
        if name == options.get("date") or data[name].dtype.kind == "M" or "date" in roles(str(name))
    ]
    if not times:
        raise InputError(f"{source} has no dimension of time. Name it with --date.")
    time = times[0]
    for dimension in set(data.dims) - {time}:
        labels = [str(label).lstrip("0") for label in data[dimension].to_numpy().astype(str)]
        if options.get("gauge") is not None and str(options.get("gauge")).lstrip("0") in labels:
            data = data.isel({dimension: labels.index(str(options.get("gauge")).lstrip("0"))})
    data = data.squeeze([name for name, size in data.sizes.items() if size == 1 and name != time])
    series = {str(name): v for name, v in data.variables.items() if v.dims == (time,)}
    for name, variable in data.data_vars.items():
        wanted = roles(str(name)) or name in named_columns(options).values()
        if wanted and time in variable.dims and variable.ndim > 1:
            raise InputError(
                f"{source}: {name!r} has the dimensions {variable.dims}. Choose one of its "
                "gauges with --gauge, or average a grid over the catchment first."
            )
    _check_size(source, sum(variable.nbytes for variable in series.values()))
    frame = pd.DataFrame({name: variable.to_numpy() for name, variable in series.items()})
    units = {name: str(variable.attrs.get("units", "")) for name, variable in series.items()}
    table = from_frame(frame, source, units)
    facts = dict(data.attrs) | {
        f"{name} ({variable.attrs.get('units', '')})": variable.to_numpy()
        for name, variable in data.variables.items()
        if variable.ndim == 0
    }
    table.preamble = "\n".join(f"{name}: {value}" for name, value in facts.items())
    agencies.interpret(table, Path(source))
    return table
