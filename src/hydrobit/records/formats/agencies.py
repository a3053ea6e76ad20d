"""What the field's formats leave unsaid: CAMELS, Caravan, MOPEX, USGS, GRDC and HBV-light."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.formats.names import key, roles
from hydrobit.records.formats.table import Column, Table

_CAMELS_US_FLOW = rb" *\d{8,15} +\d{4} +\d\d? +\d\d? +-?[\d.]+( +[A-Za-z:<>]+)? *\r?\n"
_MOPEX = rb"\d{4}[ \d]\d[ \d]\d( *-?\d*\.\d{4}){5} *\r?\n"
_IMPLIED_UNITS = {
    "dischargespec": "mm/d",  # CAMELS-GB and HBV-light
    "dischargespecobs": "mm/d",  # CAMELS-DE
    "dischargevol": "m3/s",
    "dischargevolobs": "m3/s",
}
_NUMBER = r"[ \t:=;,\"]+(-?\d+(?:[.,]\d+)?)[ \t\"]*"
_AREA = r"(?:catchment |drainage |basin )?area"
_SQUARE_KM = r"km\^?[2²]"


def add_header(content: bytes) -> tuple[bytes, int]:
    """Name the columns of formats that have no header. Also gives the first line's number."""
    if re.match(_CAMELS_US_FLOW, content):
        rows = [line.split()[:5] for line in content.splitlines()]
        header = b"gauge\tyear\tmonth\tday\tdischarge (ft3/s)"
    elif re.match(_MOPEX, content):
        edges = [0, 4, 6, 8, 18, 28, 38, 48, 58]
        spans = list(pairwise(edges))
        rows = [[line[a:b].strip() for a, b in spans] for line in content.splitlines()]
        header = b"year\tmonth\tday\tP (mm/d)\tPET (mm/d)\tQ (mm/d)\tTmax (C)\tTmin (C)"
    else:
        return content, 1
    return b"\n".join([header, *(b"\t".join(row) for row in rows)]), 0


def interpret(table: Table, path: Path) -> None:
    """Give columns the names and units that their format implies; take area and latitude."""
    headers = {key(column.header) for column in table.columns}
    table.columns = [
        replace(column, unit=_IMPLIED_UNITS.get(key(column.header), column.unit))
        for column in table.columns
    ]
    _read_preamble(table)
    if "GRDC" in table.preamble:
        _grdc(table)
    elif {"agencycd", "siteno"} <= headers:
        _usgs(table)
    elif {"mnth", "prcpmmday"} <= headers:
        if match := re.fullmatch(r"\s*(-?\d+\.?\d*)\s+-?[\d.]+\s+(\d+\.?\d*)\s*", table.preamble):
            table.latitude, table.area = float(match[1]), float(match[2]) / 1e6
    elif "totalprecipitationsum" in headers:  # Caravan
        table.columns = [
            replace(column, unit="mm/d") if column.header == "streamflow" else column
            for column in table.columns
        ]
    elif is_ptq(path) and len(table.columns) == 4 and not table.likely("discharge"):
        names = ["date", "precipitation", "temperature", "discharge"]
        table.columns = [Column(n, c.cells) for n, c in zip(names, table.columns, strict=True)]
    elif len(table.columns) == 1 and re.match("(?i)evap", path.name):
        table.columns = [Column("pet", table.columns[0].cells, "mm/d")]


def is_ptq(path: Path) -> bool:
    """HBV-light's file of precipitation, temperature and discharge."""
    return bool(re.fullmatch(r"(?i)ptq.*\.(txt|dat)", path.name))


def _stated(table: Table, pattern: str) -> str | None:
    match = re.search(rf"(?im)^[#% \t\"]*(?:{pattern})[ \t;,\"]*$", table.preamble)
    return next(group for group in match.groups() if group) if match else None


def _read_preamble(table: Table) -> None:
    area = _stated(
        table, rf"{_AREA}[ _(\[]*{_SQUARE_KM}[)\]]?{_NUMBER}|{_AREA}{_NUMBER}{_SQUARE_KM}"
    )
    # 1,234 km² could be either of two areas, so it is left to the user to give.
    if area and not re.fullmatch(r"-.*|[0.]+|\d{1,3},\d{3}", area):
        table.area = float(area.replace(",", "."))
    latitude = _stated(table, rf"(?:gauge_)?lat(?:itude)? ?(?:\([^)\n]*\))?{_NUMBER}°? ?N?")
    if latitude and abs(degrees := float(latitude.replace(",", "."))) <= 90:
        table.latitude = degrees
    unit = _stated(table, r"units?(?: of measure)?[ \t\"]*[:=;,\t][ \t\"]*([^\s;,\"]+)")
    measured = [
        column
        for column in table.columns
        if not roles(column.header).keys() & {"date", "clock", "year", "month", "day", "gauge"}
        and not re.search("(?i)flag|quality|^$", column.header)
    ]
    if unit and (len(measured) == 1 or "GRDC" in table.preamble):
        table.columns = [
            replace(c, unit=c.stated_unit or unit) if c in measured else c for c in table.columns
        ]


def _grdc(table: Table) -> None:
    """In the older layout, Calculated holds the centre's corrections of Original."""
    columns = [c for name in ("Value", "Calculated", "Original") for c in table.named(name)]
    if columns:
        values = pd.Series(table.numbers(columns[0]), columns[0].cells.index)
        values = values.fillna(pd.Series(table.numbers(columns[-1]), values.index))
        table.columns.append(Column("discharge", values, columns[0].unit or "m3/s"))


def _usgs(table: Table) -> None:
    if (table.named("agency_cd")[0].text() == "agency_cd").any():
        raise InputError(f"{table.source} holds several sites' tables. Download one at a time.")
    table.columns = [
        # Parameter 00060 is discharge and statistic 00003 its daily mean.
        Column(f"discharge ({column.header})", column.cells, "ft3/s")
        if re.fullmatch(r"(\w+_)?00060(_00003)?", column.header)
        else replace(column, unit="")
        for column in table.columns
    ]
