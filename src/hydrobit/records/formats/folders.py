"""The catchments of a folder, a manifest or a data set, and the facts kept beside their files."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from hydrobit.errors import InputError, unknown
from hydrobit.records.formats.agencies import is_ptq
from hydrobit.records.formats.names import key
from hydrobit.records.formats.sources import open_table
from hydrobit.records.formats.table import MISSING_WORDS, Column, Floats, Table, decimal_mark
from hydrobit.records.options import Options
from hydrobit.records.record import ATTRIBUTE
from hydrobit.records.units import square_km

Catchments = dict[str, tuple[tuple[Path, ...], dict[str, Any]]]

_SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".dly", ".rdb", ".xlsx", ".parquet", ".nc"}
_NOT_DATA = re.compile(r"(?i)[.~]|readme|licen[cs]e|.*attributes")
_CAMELS_US = re.compile(r"(\d+)_(?:streamflow_qc|lump_\w+_forcing_leap)\.txt")
_CAMELS = re.compile(r"(?i)CAMELS_\w+?_(?:timeseries|obs_based)_([A-Z0-9]+)")
_CAMELS_NAMES = {"elev_mean": "elevation", "elev_min": "elevation_0", "elev_max": "elevation_100"}
_CAMELS_NAMES |= {
    f"elev_{word}{n}": f"elevation_{n}"
    for word in ("percentile", "")
    for n in (5, 10, 25, 50, 75, 90, 95)
}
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
    return {
        name: (with_companions(files), side_facts(files[0]) | options)
        for name, (files, options) in sorted(found.items())
    }


def choose(folder: Path, options: Options) -> tuple[tuple[Path, ...], dict[str, Any]]:
    """The one catchment of a folder that the options ask for."""
    found = catchments(folder, options.get("forcing"))
    names = list(found)
    if options.get("gauge") is not None:
        gauge = str(options.get("gauge")).lstrip("0")
        names = [n for n in names if n == options.get("gauge")] or [
            n for n in names if gauge in (part.lstrip("0") for part in (n, *n.split("_")))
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
    trees = ["timeseries/csv/*/*", "timeseries/netcdf/*/*", "time*series/**/CAMELS*"]
    trees.append(f"Catchment_Timeseries/**/camels_*_hydromet_{forcing or 'daily'}_*")
    for pattern in ("*", *trees):
        files = [
            file
            for file in sorted(folder.glob(pattern))
            if file.suffix.lower() in _SUFFIXES and not _NOT_DATA.match(file.name)
            if "simul" not in str(file.relative_to(folder).parent) and file.is_file()
        ]
        in_tree = pattern != "*" or not any(folder.glob("*[Tt]ime*series"))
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


def _list(path: Path, *keys: str) -> tuple[Table, Column]:
    """A table of catchments, and the first of the `keys` that it has as a column."""
    table = open_table(path, {}, keys=keys)
    # Spreadsheets bring spaces that never break, which nobody can type as part of a name.
    table.columns = [replace(c, cells=c.text().str.replace("\xa0", " ")) for c in table.columns]
    if (column := _first(table, *keys)) is None:
        raise InputError(f"{path} needs a column {' or '.join(keys)}.")
    return table, column


def _first(table: Table, *names: str) -> Any:
    return next((column for name in names for column in table.named(name)), None)


def _numbers(table: Table, column: Column) -> Floats:
    try:
        mark = decimal_mark(column.text()) or table.decimal
        return replace(table, decimal=mark).numbers(column)
    except InputError as error:  # No option applies to a list, so its remedy would not work.
        problem = re.split(r"\. (?:Give|Correct)", error.args[0])[0]
        raise InputError(f"{problem}. Write it like 1234.5, or leave it empty.") from None


def _areas(table: Table) -> Floats | None:
    """In km², from a column such as `area`, `Area (ha)` or `drainage_area_mi2`."""
    pattern = r"(?i)(?:(?:catchment|drainage|basin)[ _]?)?area(?:_gages2|_calc)?(?: in |_)?(.*)"
    for column in sorted(table.columns, key=lambda column: key(column.header) != "area"):
        if match := re.fullmatch(pattern, column.header):
            if size := square_km(unit := column.unit or match[1].strip() or "km2"):
                return _numbers(table, column) * size
            if unit[0] in "([":
                raise InputError(
                    f"{table.source}: give {column.header!r} in km2, ha, mi2 or acres."
                )
    return None


def _facts(table: Table) -> list[dict[str, Any]]:
    """Each row's area, latitude and attributes, where it has them."""
    columns = {"latitude": _first(table, "latitude", "lat", "gauge_lat")}
    columns["longitude"] = _first(table, "lon", "long", "gauge_lon")
    columns |= {
        c.header.lower(): c for c in table.columns if re.fullmatch(ATTRIBUTE, c.header, re.I)
    }
    columns |= {name: c for header, name in _CAMELS_NAMES.items() for c in table.named(header)}
    values = {name: _numbers(table, column) for name, column in columns.items() if column}
    if (areas := _areas(table)) is not None:
        values["area"] = areas
    found: list[dict[str, Any]] = []
    for row in range(len(table)):
        known = {name: float(each[row]) for name, each in values.items() if ~np.isnan(each[row])}
        place: dict[str, Any] = {
            name: known.pop(name) for name in ("area", "latitude") if name in known
        }
        found.append(place | {"attribute": known} if known else place)
    return found


def _in_manifest(path: Path) -> Catchments:
    table, files = _list(path, "file", "path")
    typed = {"area", "latitude", "fill", "input", "attribute", "observed", "where", "point"}
    words = {*Options.__annotations__, "name"} - typed
    extra = {name: list(column.text()) for name in words if (column := _first(table, name))}
    found: Catchments = {}
    for row, (file, facts) in enumerate(zip(files.text(), _facts(table), strict=True)):
        if not file:
            continue
        options = facts | {name: cells[row] for name, cells in extra.items() if cells[row]}
        if "outline" in options:
            options["outline"] = str(path.parent / options["outline"])
        name = options.pop("name", None)
        if name is None and (name := name_of(Path(file))) in found and name == Path(file).stem:
            raise table.fault(files, row, "repeats a name. Add a column `name` to the manifest.")
        if not re.fullmatch(r"[^./\\:][^/\\:]*", name):  # It becomes the name of a folder.
            raise table.fault(files, row, f"gives the name {name!r}, which no folder can have.")
        earlier, known = found.get(name, ((), {}))
        found[name] = (*earlier, path.parent / file), known | options
    return found


def links(path: Path) -> dict[str, tuple[str, float | None]]:
    """For each of a manifest's gauges that has one, the next gauge downstream and the km to it."""
    table, files = _list(path, "file", "path")
    if not (below := _first(table, "downstream")):
        raise InputError(f"{path} needs a column downstream, with the name of the next gauge.")
    named, way = _first(table, "name"), _first(table, "distance", "distance_km")
    unit = way and way.stated_unit.lower()
    if unit and unit not in ("km", "m"):
        raise InputError(f"{path}: give {way.header!r} in km.")
    km = _numbers(table, way) / (1000 if unit == "m" else 1) if way else np.full(len(table), np.nan)
    found = {}
    for row, (file, target) in enumerate(zip(files.text(), below.text(), strict=True)):
        if file and not re.fullmatch(MISSING_WORDS, target):
            name = (named and named.text().iloc[row]) or name_of(Path(file))
            if km[row] < 0:
                raise table.fault(way, row, "is no distance. Give it in km, or leave it empty.")
            found[name] = target, None if np.isnan(km[row]) else float(km[row])
    return found


def attribute_table(path: Path) -> dict[str, dict[str, Any]]:
    """The options that a table gives for each of its gauges."""
    return _attribute_table(path, path.read_bytes() if path.is_file() else b"")


@lru_cache(maxsize=16)
def _attribute_table(path: Path, _content: bytes) -> dict[str, dict[str, Any]]:
    """Every catchment of a batch asks for the same table."""
    table, gauges = _list(path, "gauge_id", "id", "name")
    return dict(zip(gauges.text(), _facts(table), strict=True))


def side_facts(path: Path) -> dict[str, Any]:
    """Area, latitude and heights from the tables that a data set keeps near its series."""
    if match := _CAMELS.match(path.name):
        gauge = match[1]
        patterns = [
            f"{at}{path.name[:7]}*_topographic_attributes.csv" for at in ("", "*ttributes/")
        ]
    elif match := re.fullmatch(r"([A-Za-z]+)_[\w-]+", path.stem):  # Caravan
        gauge = path.stem
        patterns = [f"{at}attributes_other_{match[1].lower()}.csv" for at in ("", "attributes/*/")]
    else:
        return {}
    for folder in path.absolute().parents[:4]:
        for file in (file for pattern in patterns for file in folder.glob(pattern)):
            if facts := attribute_table(file).get(gauge):
                return _with_glacier(dict(facts), file, gauge)
    return {}


def _with_glacier(facts: dict[str, Any], topography: Path, gauge: str) -> dict[str, Any]:
    """CAMELS-CH lists the km² of ice, inside Switzerland and outside, in a table of its own."""
    path = topography.with_name(topography.name.replace("topographic", "glacier"))
    if path == topography or not path.is_file() or "area" not in facts:
        return facts
    table, gauges = _list(path, "gauge_id")
    columns = table.named("glac_area") + table.named("glac_area_neighbours")
    ice = sum(np.nansum(_numbers(table, column)[gauges.text() == gauge]) for column in columns)
    share = {"glacier": min(float(ice) / facts["area"], 1)}
    return facts | {"attribute": facts.get("attribute", {}) | share}
