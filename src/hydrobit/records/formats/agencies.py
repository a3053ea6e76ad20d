"""What the field's formats leave unsaid: CAMELS, Caravan, MOPEX, USGS, GRDC and HBV-light."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.formats.names import key
from hydrobit.records.formats.table import Table
from hydrobit.records.variables import VARIABLES

_CAMELS_US_FLOW = rb" *\d{8,15} +\d{4} +\d\d? +\d\d? +-?[\d.]+( +[A-Za-z:<>]+)? *\r?\n"
_MOPEX = rb"\d{4}[ \d]\d[ \d]\d( *-?\d*\.\d{4}){5} *\r?\n"
_IMPLIED = {
    "dischargespec": ("", "mm"),  # CAMELS-GB, by the day or the hour, and HBV-light
    "dischargespecobs": ("", "mm/d"),  # CAMELS-DE
    "dischargevol": ("", "m3/s"),
    "dischargevolobs": ("", "m3/s"),
    # Of the products in CAMELS-GB 2, those that the first version has.
    "precipitationcehgear": ("precipitation", "mm"),
    "petchess": ("pet", "mm"),
    "temperaturechess": ("temperature", "°C"),
}
"""By header: the meaning and the unit."""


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
    """Give columns the names and units that their format implies."""
    headers = {key(column.header) for column in table.columns}
    for column in table.columns:
        if implied := _IMPLIED.get(key(column.header)):
            table.amend([column], meaning=implied[0], unit=column.stated_unit or implied[1])
    if "GRDC" in table.metadata and table.named("Calculated"):
        _old_grdc(table)
    elif {"agencycd", "siteno"} <= headers:
        _usgs(table)
    elif {"mnth", "prcpmmday"} <= headers:  # CAMELS-US
        if match := re.fullmatch(r"\s*(-?\d+\.?\d*)\s+-?[\d.]+\s+(\d+\.?\d*)\s*", table.metadata):
            table.latitude, table.area = float(match[1]), float(match[2]) / 1e6
    elif "totalprecipitationsum" in headers:  # Caravan
        table.amend([c for c in table.columns if c.header == "streamflow"], unit="mm/d")
    elif is_ptq(path) and len(table.columns) == 4:
        table.units["discharge"] = "mm"
        if not table.likely("discharge"):
            names = ["date", "precipitation", "temperature", "discharge"]
            table.columns = [
                replace(c, header=n) for n, c in zip(names, table.columns, strict=True)
            ]
    elif len(table.columns) == 1 and re.match("(?i)evap", path.name):
        table.amend(table.columns, header="pet", unit="mm/d")
    elif path.name == "record.csv" and {"date", "period"} <= headers:  # A result's own.
        table.units = {name: known.unit for name, known in VARIABLES.items()} | {"inflow": "mm"}


def is_ptq(path: Path) -> bool:
    """HBV-light's file of precipitation, temperature and discharge."""
    return bool(re.fullmatch(r"(?i)ptq.*\.(txt|dat)", path.name))


def _old_grdc(table: Table) -> None:
    """Calculated holds the centre's corrections of Original. Flag 99 advises against both."""
    calculated, *original = table.named("Calculated") + table.named("Original")
    values = pd.Series(table.numbers(calculated), calculated.cells.index)
    for column in original:
        values = values.fillna(pd.Series(table.numbers(column), values.index))
    for flags in table.named("Flag"):
        values = values.mask(table.numbers(flags) == 99)
    table.amend([calculated], cells=values, meaning="discharge", unit="m3/s")


def _usgs(table: Table) -> None:
    table.amend(table.columns, unit="")  # The row below the header holds widths.
    if (table.named("agency_cd")[0].text() == "agency_cd").any():
        raise InputError(f"{table.source} holds several sites' tables. Download one at a time.")
    # Parameter 00060 is discharge and statistic 00003 its daily mean.
    flows = [c for c in table.columns if re.fullmatch(r"(\w+_)?00060(_00003)?", c.header)]
    table.amend(flows, meaning="discharge", unit="ft3/s")
