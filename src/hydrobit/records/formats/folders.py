"""The catchments of a folder, a manifest or a data set, and the facts kept beside their files."""

import io
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.errors import InputError, unknown
from hydrobit.records.formats.agencies import is_ptq
from hydrobit.records.formats.sources import as_text, content_of
from hydrobit.records.formats.table import Table, from_frame
from hydrobit.records.options import Options
from hydrobit.records.record import ATTRIBUTE

Catchments = dict[str, tuple[tuple[Path, ...], dict[str, Any]]]

_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".dly", ".rdb", ".xlsx", ".parquet", ".nc"}
_NOT_DATA = re.compile(r"(?i)[.~]|readme|licen[cs]e|.*attributes")
_CAMELS_US = re.compile(r"(\d+)_(?:streamflow_qc|lump_\w+_forcing_leap)\.txt")
_CAMELS = re.compile(r"CAMELS_[A-Z]+_(?:hydromet_timeseries|obs_based)_([A-Za-z0-9]+)")
_FORCINGS = ("daymet", "maurer_extended", "nldas_extended", "maurer", "nldas")


def catchments(path: str | Path, forcing: str | None = None) -> Catchments:
    """Each catchment's files and options for `read`, by name. No series is read.

    `path` is a folder with a file for each catchment, a manifest (file, area, latitude), or a
    CAMELS or Caravan tree. The options carry all that is known from other files, so that copies
    of the listed files under the same names give the same record on another machine.
    """
    path = Path(path)
    if (path / "manifest.csv").is_file():
        path /= "manifest.csv"
    found = _in_folder(path, forcing) if path.is_dir() else _in_manifest(path)
    if not found:
        raise InputError(f"{path} holds no catchment's files. Give a folder of tables.")
    facts = cache(attribute_table)
    return {
        name: (with_companions(files), side_facts(files[0], facts) | options)
        for name, (files, options) in sorted(found.items())
    }


def choose(folder: Path, options: Options) -> tuple[tuple[Path, ...], dict[str, Any]]:
    """The one catchment of a folder that the options ask for."""
    found = catchments(folder, options.get("forcing"))
    names = list(found)
    if options.get("gauge") is not None:
        gauge = str(options.get("gauge")).lstrip("0")
        names = [n for n in names if n == options.get("gauge")] or [
            n for n in names if gauge in (n.lstrip("0"), n.rpartition("_")[2].lstrip("0"))
        ]
    if len(names) != 1:
        shown = ", ".join(list(found)[:5]) + ", ..." * (len(found) > 5)
        cause = "several catchments" if names else f"no gauge {options['gauge']}"
        raise InputError(f"{folder} holds {cause}. Choose with --gauge from: {shown}.")
    return found[names[0]]


def name_of(path: Path) -> str:
    if match := _CAMELS_US.fullmatch(path.name):
        return match[1]
    return path.stem


def with_companions(files: tuple[Path, ...]) -> tuple[Path, ...]:
    """HBV-light keeps the evaporation in a file beside the others."""
    if len(files) == 1 and is_ptq(files[0]) and files[0].is_file():
        return (*files, *sorted(files[0].parent.glob("[Ee][Vv][Aa][Pp].[TtDd][XxAa][Tt]"))[:1])
    return files


def _in_folder(folder: Path, forcing: str | None) -> Catchments:
    if camels_us := _camels_us(folder, forcing):
        return camels_us
    for pattern in ("*", "timeseries/csv/*/*", "timeseries/netcdf/*/*", "time*series/**/CAMELS*"):
        files = [
            file
            for file in sorted(folder.glob(pattern))
            if file.suffix.lower() in _SUFFIXES and not _NOT_DATA.match(file.name)
            if "simul" not in str(file.relative_to(folder).parent) and file.is_file()
        ]
        in_tree = pattern != "*" or not any(folder.glob("time*series"))
        if files and in_tree:
            break
    files = [file for file in files if is_ptq(file)] or files
    repeats = Counter(file.stem.casefold() for file in files)
    return {f.stem if repeats[f.stem.casefold()] == 1 else f.name: ((f,), {}) for f in files}


def _camels_us(folder: Path, forcing: str | None) -> Catchments:
    def find(pattern: str) -> list[Path]:
        below = ("", "usgs_streamflow/*/", "basin_mean_forcing/*/*/")
        return sorted(
            file
            for root in (folder, *folder.glob("basin_dataset_public*"))
            for place in below
            for file in root.glob(place + pattern)
        )

    products: dict[str, list[Path]] = {}
    for file in find("[0-9]*_lump_*_forcing_leap.txt"):
        product = file.name.split("_")[2].replace("cida", "daymet")
        products.setdefault(product if file.parent == folder else file.parts[-3], []).append(file)
    if not products:
        return {}
    forcing = forcing or next((name for name in _FORCINGS if name in products), min(products))
    if forcing not in products:
        raise unknown("forcing", forcing, products)
    flows = {name_of(file): (file,) for file in find("[0-9]*_streamflow_qc.txt")}
    return {name_of(f): ((f, *flows.get(name_of(f), ())), {}) for f in products[forcing]}


def _list(path: Path) -> Table:
    """A table of gauges: mostly words, and so unlike a table of series."""
    text = re.sub(r"\A(#.*\n|\s*\n)+", "", as_text(content_of(path)))
    separator = max(",;\t", key=text.partition("\n")[0].count)
    try:
        frame = pd.read_csv(io.StringIO(text), sep=separator, dtype=str, skipinitialspace=True)
    except ValueError as error:
        raise InputError(f"{path} is not a table of catchments: {str(error).strip()}") from error
    if not isinstance(frame.index, pd.RangeIndex):
        raise InputError(f"{path} has rows with more cells than its header.")
    return from_frame(frame, str(path), first_row=2)


def _first(table: Table, *names: str) -> Any:
    return next((column for name in names for column in table.named(name)), None)


def _facts(table: Table) -> list[dict[str, Any]]:
    """Each row's area, latitude and attributes, where it has them."""
    columns = {
        "area": _first(table, "area", "area_km2", "area_gages2"),
        "latitude": _first(table, "latitude", "lat", "gauge_lat"),
    }
    columns |= {c.header: c for c in table.columns if re.fullmatch(ATTRIBUTE, c.header)}
    values = {name: table.numbers(column) for name, column in columns.items() if column}
    found: list[dict[str, Any]] = []
    for row in range(len(table)):
        known = {name: float(each[row]) for name, each in values.items() if ~np.isnan(each[row])}
        place: dict[str, Any] = {
            name: known.pop(name) for name in ("area", "latitude") if name in known
        }
        found.append(place | {"attribute": known} if known else place)
    return found


def _in_manifest(path: Path) -> Catchments:
    table = _list(path)
    if not (files := _first(table, "file", "path")):
        raise InputError(
            f"{path} is not a manifest. Give a folder, or a table of file, area and latitude."
        )
    words = {*Options.__annotations__, "name"} - {"area", "latitude", "fill", "input", "attribute"}
    extra = {name: list(column.text()) for name in words if (column := _first(table, name))}
    found: Catchments = {}
    for row, (file, facts) in enumerate(zip(files.text(), _facts(table), strict=True)):
        if not file:
            continue
        options = facts | {name: cells[row] for name, cells in extra.items() if cells[row]}
        name = options.pop("name", None)
        if name is None and (name := name_of(Path(file))) in found and name == Path(file).stem:
            raise table.fault(files, row, "repeats a name. Add a column `name` to the manifest.")
        if not re.fullmatch(r"[^./\\:][^/\\:]*", name):  # It becomes the name of a folder.
            raise table.fault(files, row, f"gives the name {name!r}, which no folder can have.")
        earlier, known = found.get(name, ((), {}))
        found[name] = (*earlier, path.parent / file), known | options
    return found


def attribute_table(path: Path) -> dict[str, dict[str, Any]]:
    """The options that a table gives for each of its gauges."""
    table = _list(path)
    gauges = _first(table, "gauge_id", "id", "name")
    return dict(zip(gauges.text(), _facts(table), strict=True)) if gauges else {}


def side_facts(path: Path, attributes: Any = attribute_table) -> dict[str, Any]:
    """Area and latitude from the table of attributes that a data set keeps near its series."""
    if match := _CAMELS.match(path.name):
        gauge = match[1]
        patterns = [f"{at}CAMELS_*_topographic_attributes.csv" for at in ("", "static_attributes/")]
    elif match := re.fullmatch(r"([a-z]+)_\w+", path.stem):  # Caravan
        gauge = path.stem
        patterns = [f"{at}attributes_other_{match[1]}.csv" for at in ("", "attributes/*/")]
    else:
        return {}
    for folder in path.absolute().parents[:4]:
        for file in (file for pattern in patterns for file in folder.glob(pattern)):
            if facts := attributes(file).get(gauge):
                return dict(facts)
    return {}
