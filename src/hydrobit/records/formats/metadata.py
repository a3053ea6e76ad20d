"""What a source states outside its table: units, gap codes, the zone, the area and the latitude."""

import re
from dataclasses import replace

from hydrobit.errors import InputError
from hydrobit.records.formats.layout import has_values, split
from hydrobit.records.formats.names import roles, split_header, variables_in
from hydrobit.records.formats.table import Column, Table
from hydrobit.records.units import LARGEST_AREA, parse_unit, square_km
from hydrobit.records.variables import VARIABLES

_MAIN = {name: known for name, known in VARIABLES.items() if not known.spare}
ZONES = {"UTC": 0, "GMT": 0, "AST": -4, "EST": -5, "CST": -6, "MST": -7, "PST": -8, "HST": -10}
ZONES |= {"EDT": -4, "CDT": -5, "MDT": -6, "PDT": -7, "AKST": -9, "AKDT": -8, "CET": 1, "CEST": 2}
ZONES |= {"MEZ": 1, "MESZ": 2, "TU": 0, "AEST": 10, "NZST": 12}
FOREIGN_UNIT = r"(?:k|M)?J ?/ ?c?m.*|W ?/? ?m.*|[hk]?Pa|mb(?:ar)?|%|(?:[kg]g?|m)/(?:kg|m3)"
"""Those of radiation, pressure and humidity, which share their symbols with our variables."""

_IS = r"[ \t:=;,\"]*"
_NUMBER = r"(?P<number>-?\d[\d.,]*\d|-?\d)"
_AREA = (
    r"(?:(?:catchment|drainage|basin|watershed)[ _]?area|^\W*area|einzugsgebiet\w*|"
    r"(?:surface|superficie)(?: du)? b\w+(?: versant)?|avrinningsområde)"
)
_LATITUDE = r"(?<![a-z])(?:lat(?:itude?)?|geo_y|(?:geo)?breite)(?![a-z])"
_GAP = r"missing|no.?data|fill.?value|invalid|rinval|fehlwert|fehlkennung|manquant|ontbrekend"
_UNIT = r"(?:units?(?:[ _]?(?:of[ _]measure(?:ment)?|symbol|name))?|einheit|enhet|unité|unidade?)"
_ZONE = rf"(?<![A-Z])(?:TZ)?({'|'.join(ZONES)})(?![A-Za-z]) ?(?:([+-])(\d\d?):?(\d\d)?)?"


def read_metadata(table: Table) -> None:
    lines = _statements(table)
    _read_units(table, lines)
    _read_prefix(table)
    table.area = table.area or next(filter(None, map(_area, lines)), None)
    if table.latitude is None:
        table.latitude = next((d for d in map(_latitude, lines) if d is not None), None)
    # A small positive number after such words is more likely a count of the gaps.
    code = rf"(?i)(?:{_GAP}).*?(?<![\d.])(-\d+(?:[.,]\d+)?|9{{4,}}(?:\.\d+)?|999\.9+)(?![\d-])"
    codes = tuple(match[1] for line in lines if (match := re.search(code, line)))
    table.columns = [replace(column, gaps=column.gaps + codes) for column in table.columns]
    if table.offset is None:
        table.offset = _offset(lines)


def _statements(table: Table) -> list[str]:
    """One statement a line, also from small tables above the data and from constant columns."""
    lines = [line[:500].strip() for line in re.split(r"[\r\n]|\|\*\||;\*;", table.metadata)[:3000]]
    found = []
    for labels, values in zip(lines, [*lines[1:], ""], strict=True):
        for mark in "\t;,":
            first, second = split(labels, mark), split(values, mark)
            if len(first) == len(second) > 1 and not has_values(first):
                found += [f"{label}: {value}" for label, value in zip(first, second, strict=True)]
    for column in table.columns:
        if re.fullmatch(
            rf"(?i)\w*{_UNIT}|{_AREA}.*|{_LATITUDE}.*|parameter|variable", column.header
        ):
            labels = [label for label in column.text().unique() if label]
            if len(labels) == 1:
                found.append(f"{column.header}: {labels[0]}")
            elif any(map(parse_unit, labels[:50])):
                raise InputError(
                    f"{table.source} mixes the units {labels[:5]}. Choose its rows with "
                    f"--where {f'{column.header}={labels[0]}'!r}."
                )
    return [line.lstrip('#%"* \t') for line in (*lines, *found)]


def _read_prefix(table: Table) -> None:
    """A word before every series' name, as in creek_P and creek_Q, is no part of it."""
    series = [column for column in table.columns if "date" not in column.roles]
    parts = [column.header.partition("_") for column in series]
    if len(parts) > 1 and len({prefix for prefix, _, _ in parts}) == 1:
        for column, (_, _, rest) in zip(series, parts, strict=True):
            table.amend([column], meaning=column.meaning or rest)


def _area(line: str) -> float | None:
    pattern = (
        rf"(?i){_AREA}(?P<before>[^:=;,\t]{{0,30}}?)[ \t:=;,\"]+{_NUMBER}{_IS}(?P<after>[^;,\t]*)"
    )
    match = re.search(pattern, line)
    # 1,234 km² could be either of two areas, so it is left to the user to give.
    if not match or not re.fullmatch(r"(?![1-9]\d{0,2},\d{3}$)\d+([.,]\d+)?", match["number"]):
        return None
    size = square_km(match["before"].removeprefix(" in ")) or square_km(match["after"].strip('" '))
    area = float(match["number"].replace(",", ".")) * (size or 0)
    return area if 0 < area <= LARGEST_AREA else None


def _latitude(line: str) -> float | None:
    number = r"(-?\d+(?:[.,]\d+)?)\s?°?\s?([NS](?![a-z]))?(?![\d.'′]|[ :°]*\d)"
    match = re.search(rf"(?i){_LATITUDE}(?: ?[(\[][^)\]]*[)\]])?{_IS}{number}", line)
    if not match or re.search(r"(?i)lon\w*\W*$", line[: match.start()]):
        return None
    degrees = float(match[1].replace(",", "."))
    return None if abs(degrees) > 90 else -abs(degrees) if match[2] in ("S", "s") else degrees


def zone_in(text: str) -> int | None:
    """The seconds ahead of UTC that a text such as `time (UTC+1)` names."""
    if not (match := re.search(_ZONE, text.upper().replace("_", " "))):
        return None
    zone, sign, hours, minutes = match.groups("0")
    return ZONES[zone] * 3600 + (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)


def _offset(lines: list[str]) -> int | None:
    """Only a statement about the data's times counts, and not the zone of a date of export."""
    for line in lines:
        if match := re.fullmatch(r"utc_offset_seconds: (-?\d+)", line):
            return int(match[1])
    about = r"(?i)time.?zone|zeit(?:zone|bezug)|fuseau|^tz|times?(?:tamps)? (?:\w+ )?in\b"
    zones = {zone_in(line) for line in lines if re.search(about, line)} - {None}
    return zones.pop() if len(zones) == 1 else None


def _pieces(text: str) -> list[str]:
    return [piece.strip('" .') for piece in re.split(r"[;,\t:=()\[\]]|\bin (?=\S)| / ", text)]


def _unit_in(text: str) -> str:
    """Beside a number, a unit is that number's, as in `Mean flow (m3/s): 12`."""
    pieces = _pieces(text)
    if re.search("(?i)origin|convert", text) or any(re.fullmatch(_NUMBER, p) for p in pieces):
        return ""
    pieces += [split_header(piece)[1] for piece in pieces if roles(piece)]
    for words in map(str.split, re.findall(r"\b(?:in|en) (?=\S{2})([^;,\t:=()\[\]]+)", text)):
        pieces += [" ".join(words[:count]) for count in range(min(len(words), 5), 0, -1)]
    return next((p for p in pieces if parse_unit(p) or re.fullmatch(FOREIGN_UNIT, p)), "")


def _read_units(table: Table, lines: list[str]) -> None:
    headers = "|".join(re.escape(column.header) for column in table.columns if column.header)
    for line in lines:
        # A line may go through several series, as in `P in mm, Q in m3/s`.
        parts = re.split(r"((?:[,;:]| and) )", line)
        clauses = parts[:1]
        for joint, part in zip(parts[1::2], parts[2::2], strict=True):
            new = variables_in(part.partition(" ")[0]) or re.match(rf"(?:{headers})\b", part)
            if new and (_unit_in(clauses[-1]) or re.fullmatch(rf"(?i){_UNIT}", clauses[-1])):
                clauses.append(part)
            else:
                clauses[-1] += joint + part
        for clause in clauses:
            legend = re.fullmatch(rf"(?:\d+-\d+ +)?({headers})(?!\w)[\s:=;,]*(.+)", clause)
            if legend and legend[1] and (column := table.named(legend[1])[0]).holds_numbers():
                _read_legend(table, column, legend[2])
            _read_unit(table, clause)
    if unit := parse_unit(table.unit):
        fitting = [name for name, known in _MAIN.items() if unit.kind in known.unit_kinds]
        named = variables_in("\n".join(lines)).intersection(fitting)
        if unit.factor != 1000 or unit.kind != "depth":  # Metres are more often a water level.
            table.units = dict.fromkeys(fitting, table.unit) | table.units
            subjects = fitting if unit.kind == "volume" else named
            table.subject = min(subjects) if len(subjects) == 1 else None
    elif len(table.units) == 1:
        table.subject = min(table.units)


def _read_legend(table: Table, column: Column, text: str) -> None:
    """A line that explains one column, as in `RH = precipitation (in 0.1 mm)`."""
    unit = column.unit or ("" if parse_unit(column.stated_unit) else _unit_in(text))
    meaning = column.meaning or next((p for p in _pieces(text) if variables_in(p) and roles(p)), "")
    trace = re.search(r"\((-\d+) \w+ <", text)
    table.amend(
        [column], unit=unit, meaning=meaning, trace=float(trace[1]) if trace else column.trace
    )


def _read_unit(table: Table, line: str) -> None:
    match = re.match(rf"(?i)(?:c|parameter|\w+[ _,]+)?{_UNIT}{_IS}([^;,\t\"]+)", line)
    general = match and not variables_in(line[: match.start(1)]) and table.unit in ("", "m")
    if match and general and (parse_unit(match[1]) or re.fullmatch(r"\S+/\S+ *", match[1])):
        table.unit = match[1].strip()
    if not (unit := parse_unit(text := _unit_in(line))):
        return
    named = {name for piece in _pieces(line) for name in _MAIN if name in roles(piece)}
    if unit.text != "m":  # More often the height of a gauge.
        named |= variables_in(line)
    flow = unit.kind == "volume" and unit.seconds
    for name, known in _MAIN.items():
        if unit.kind in known.unit_kinds and (name in named or flow):
            table.units.setdefault(name, text)
