"""A table's dates, from one column or several."""

import re
from dataclasses import dataclass
from datetime import timedelta, timezone
from functools import reduce
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrobit.errors import InputError
from hydrobit.records.formats.metadata import ZONES, zone_in
from hydrobit.records.formats.table import COMPACT_DAY, Column, Table
from hydrobit.records.options import Options, named_columns
from hydrobit.records.units import DAY

Seconds = NDArray[np.int64]

_CLOCK = (
    r"(?i)(\d\d?)(?::?(\d\d)(?::(\d\d(?:\.\d+)?))?)?\s*([ap]m)?"
    r"\s*(z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?"
)
_AFTER_DAY = r"(?:[T\s]\s*\d\d?:\d\d.*|T\d\d)$"
# The time before the day, and the time without its colon.
_RESPELT = {
    r"^(\d\d?:\d\d(?::\d\d)?) (.*\d.*)$": r"\2 \1",
    r"^(\d{8})[T ](\d\d)(\d\d)$": r"\1 \2:\3",
}
_ORDERS = {"dmy": "%d-%m-%Y", "mdy": "%m-%d-%Y", "ymd": "%Y-%m-%d"}
_SPELLED = ("%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%d%b%Y", "%Y%m%d", "%Y-%m")
_COMPACT = {4: "%Y", 6: "%y%m%d", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_LAST_SHORT_YEAR = 2040  # 41 is 1941.
_LIKE_A_DATE = (
    r"\s*(?:[\d:]+ )?"
    r"(\d+[-/.]\d+[-/.]\d|\d{1,4}\W{0,2}[A-Za-z]{3,9}\W{0,2}\d\d|[A-Za-z]{3,9}\W+\d+\W+\d\d"
    rf"|{COMPACT_DAY}(?:[0-2]\d(?:[0-5]\d){{0,2}})?(?:\b|T))"
)
_NOT_A_DATE = "is not a date like the others. Correct it, or give the form as --date-format."
_PARTS = ("year", "month", "day", "day of year", "clock", "minute")


@dataclass(frozen=True, eq=False)
class Stamps:
    """Each row's clock time in seconds from 1970, and its offset from UTC where that is given."""

    clock: Seconds
    offsets: Seconds | None
    columns: list[Column]


def stamp_text(seconds: Any, step: int = 0) -> str:
    text = str(np.datetime64(int(seconds), "s")).replace("T", " ").removesuffix(":00")
    return text[:-6] if step >= DAY else text


def read_stamps(table: Table, options: Options) -> Stamps | None:
    """The dates, if there are any. Empty rows and a footer are dropped from the table."""
    if not (columns := _date_columns(table, options)):
        return None
    places = [table.columns.index(column) for column in columns]
    _drop_undated(table, columns[0])
    columns = [table.columns[place] for place in places]
    form, offsets, times = options.get("date_format"), None, []
    if not form:
        days = _day_columns(columns)
        columns, times = columns[:days], columns[days:]
    if form and (len(columns) > 1 or columns[0].cells.dtype.kind != "M"):
        clock = _from_format(table, columns, form)
    elif len(columns) > 1:
        clock = _from_parts(table, columns, options.get("date_order"))
    elif columns[0].cells.dtype.kind == "M":
        local = pd.DatetimeIndex(columns[0].cells)
        clock = _seconds(local.tz_localize(None))
        if local.tz is not None:
            offsets = clock - _seconds(local.tz_convert(None))
    elif columns[0].is_numeric or columns[0].text().str.fullmatch(r"[0-9]+(\.[0-9]+)?").all():
        clock = _from_numbers(table, columns[0])
    else:
        clock, offsets = _from_text(table, columns[0], options.get("date_order"))

    unspent = [column for column in table.likely("clock") if column not in columns]
    if unspent and not times and not (clock % DAY).any() and not pd.Index(clock).is_unique:
        times = unspent[:1] + table.likely("minute")[: unspent[0].is_numeric]
    if times:
        columns += times
        time, offsets = _times_of_day(table, times[0], times[0].text())
        clock = clock + time
        for part, seconds in zip(times[1:], (60, 1), strict=False):
            clock = clock + seconds * np.nan_to_num(table.numbers(part)).astype(np.int64)
    for zones in table.likely("zone")[:1]:
        hours = zones.text().map(ZONES)
        offsets = offsets if hours.hasnans else np.asarray(hours * 3600, dtype=np.int64)
    stated = [*(zone_in(column.header) for column in columns), table.offset]
    if offsets is None and (zone := next((z for z in stated if z is not None), None)) is not None:
        offsets = np.full(len(clock), zone)
    if name := options.get("zone"):
        clock, offsets = _in_zone(table, columns[0], clock, offsets, name)
    return Stamps(clock, offsets, columns)


def _in_zone(
    table: Table, column: Column, clock: Seconds, offsets: Seconds | None, name: str
) -> tuple[Seconds, Seconds]:
    """Times without a zone are in this one, and the others are moved to it."""
    try:
        fixed = None if "/" in name else zone_in(name)
        zone = ZoneInfo(name) if fixed is None else timezone(timedelta(seconds=fixed))
    except KeyError, ValueError, OSError:
        raise InputError(
            f"Unknown --zone {name!r}. Give one like UTC+1 or Europe/Berlin."
        ) from None
    if offsets is None:
        local = pd.DatetimeIndex(clock.astype("M8[s]"))
        summer = ~local.duplicated("first" if clock[0] <= clock[-1] else "last")
        zoned = local.tz_localize(zone, ambiguous=summer, nonexistent="NaT")
    else:
        zoned = pd.DatetimeIndex((clock - offsets).astype("M8[s]"), tz="UTC").tz_convert(zone)
    problem = f"is a time that the clocks of {name} skip. Give a fixed --zone, such as UTC+1."
    clock = _checked(table, column, zoned.tz_localize(None), problem)
    return clock, clock - _seconds(zoned.tz_convert(None))


def _date_columns(table: Table, options: Options) -> list[Column]:
    given = named_columns(options).get("date", "")
    if given and (named := table.named(given)[:1] or table.listed(given, ",")):
        return named
    if dated := [c for c in table.likely("date") if _holds_dates(c, numbers=c.header != "T")]:
        # Of a date and a date with its time, the second tells the rows apart.
        return [max(dated, key=lambda column: column.cells.iloc[:200].nunique())]
    for parts in (("year", "month", "day"), ("year", "day of year")):
        if all(found := [table.likely(part) for part in parts]):
            return [columns[0] for columns in found]
    years, days = table.likely("year"), table.likely("day")
    if years and days and days[0].is_numeric and 31 < days[0].cells.max() <= 366:
        return [years[0], days[0]]
    unnamed = [column for column in table.columns if not column.roles]
    by_name = [column for column in table.likely("date") if column.roles["date"] < 2]
    if dated := [column for column in unnamed if _holds_dates(column, numbers=False)] or by_name:
        return dated[:1]
    if all(found := [table.likely(part) for part in ("year", "month")]):
        return [columns[0] for columns in found]
    first = [column.cells.dropna() for column in table.columns[:3] if not column.header]
    ranges = zip(first, (1600, 1, 1), (2300, 12, 31), strict=False)
    fit = [c.dtype.kind in "if" and c.isin(range(low, high + 1)).all() for c, low, high in ranges]
    return table.columns[:3] if fit == [True] * 3 else []


def _day_columns(columns: list[Column]) -> int:
    """How many of the columns give the day. The others give the time."""
    if len(columns) == 1 or _holds_dates(columns[0], numbers=True):
        return 1
    second = pd.to_numeric(columns[1].cells, errors="coerce")
    last = pd.to_numeric(columns[:3][-1].cells, errors="coerce")
    return 2 if "day of year" in columns[1].roles or last.max() <= 2400 > second.max() > 31 else 3


def _from_format(table: Table, columns: list[Column], form: str) -> Seconds:
    """Several columns are joined by commas."""
    if form == "%s":
        return _checked(table, columns[0], pd.to_datetime(table.numbers(columns[0]), unit="s"))
    texts = (column.text().str.removesuffix(".0") for column in columns)
    try:
        dates = _parse(reduce(lambda left, right: left + "," + right, texts), form).tz_localize(
            None
        )
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {form!r} cannot be used: {error}") from None
    return _checked(table, columns[0], dates, f"does not have the --date-format {form}.")


def _holds_dates(column: Column, *, numbers: bool) -> bool:
    """`numbers` allows any large number, such as a spreadsheet's count of days."""
    if column.cells.dtype.kind == "M":
        return True
    first = column.cells.iloc[:200].dropna()
    if column.is_numeric and numbers:
        return bool(len(first) and first.min() >= 10_000)
    return 2 * sum(bool(re.match(_LIKE_A_DATE, str(cell))) for cell in first) > len(first)


def _drop_undated(table: Table, dates: Column) -> None:
    if dates.is_numeric or dates.cells.dtype.kind == "M":
        dated = dates.cells.notna().to_numpy()
    else:
        dated = dates.text().str.contains(r"^[^\s\d]{0,12} ?\d").to_numpy(bool)
    if dated.all():
        return
    if not dated.any():
        raise table.fault(dates, 0, "is not a date. Name the column of dates with --date.")
    undated = np.flatnonzero(~dated)
    cells = [Column("", column.cells.iloc[undated]).text().to_numpy() for column in table.columns]
    headers = [column.header for column in table.columns]
    cells_by_row = np.array(cells, dtype=object).T
    blank = (cells_by_row == "").all(axis=1) | (cells_by_row == np.array(headers)).all(axis=1)
    if len(used := undated[~blank]):
        if used[0] < np.flatnonzero(dated)[-1] or len(used) > 20:
            above = "If it is above the table, pass over those lines with --skip."
            raise table.fault(dates, used[0], f"is not a date. Correct it. {above}")
        table.warnings.append(
            f"{table.source}: the lines from row {dates.cells.index[used[0]]} on have no date "
            "and were left out as a footer."
        )
    table.keep(dated)


def _seconds(dates: Any) -> Seconds:
    """Rounded, because spreadsheets store 01:00 as 00:59:59.999."""
    ticks = np.asarray(dates)
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[np.datetime_data(ticks.dtype)[0]]
    seconds: Seconds = ticks.view(np.int64) + per_second // 2
    seconds //= per_second
    return seconds


def _checked(table: Table, column: Column, dates: Any, problem: str = _NOT_A_DATE) -> Seconds:
    if (bad := np.asarray(pd.isna(dates))).any():
        raise table.fault(column, bad.argmax(), problem)
    return _seconds(dates)


def _parse(text: Any, form: str) -> pd.DatetimeIndex:
    dates = pd.DatetimeIndex(pd.to_datetime(text, format=form, errors="coerce"))
    if "%y" in form:
        dates = dates.where(dates.year <= _LAST_SHORT_YEAR, dates - pd.DateOffset(years=100))
    return dates


def _from_parts(table: Table, columns: list[Column], order: str | None) -> Seconds:
    if all(column.roles.keys() & _PARTS for column in columns):
        columns = sorted(columns, key=lambda c: min(map(_PARTS.index, c.roles.keys() & _PARTS)))
    elif order and len(columns) == 3:
        columns = [columns[order.index(part)] for part in "ymd"]
    year, *rest = (table.numbers(column) for column in columns)
    if len(rest) == 1 and "month" in columns[1].roles:
        rest.append(np.ones(len(year)))
    year = np.where(year < 100, year + np.where(year <= _LAST_SHORT_YEAR % 100, 2000, 1900), year)
    digits = year * 1000 + rest[0] if len(rest) == 1 else year * 10_000 + rest[0] * 100 + rest[1]
    whole = np.all([(part % 1 == 0) & (part > 0) for part in (year, *rest)], axis=0)
    whole &= (rest[-1] <= (366 if len(rest) == 1 else 31)) & (year < 10_000) & (rest[0] <= 366)
    text = np.where(whole, digits, 0).astype(np.int64).astype(str)
    text = np.strings.zfill(text, 7 if len(rest) == 1 else 8)
    dates = _parse(text, "%Y%j" if len(rest) == 1 else "%Y%m%d")
    problem = "is not a day of that row's month and year. Correct the row"
    problem += "." if columns[0].roles else ", or give the columns' order as --date-order."
    return _checked(table, columns[-1], dates.where(dates.year == year), problem)


def _from_numbers(table: Table, column: Column) -> Seconds:
    values = column.cells.to_numpy(float)
    if values.min() >= 1000 and values.max() < 80_000 and np.median(values) > 2200:
        table.warnings.append(f"{table.source}: dates were read as spreadsheet day numbers.")
        minutes = np.round((values - 25569) * 1440)  # Day 25569 is 1 January 1970.
        return np.asarray(minutes * 60, dtype=np.int64)
    digits = len(f"{np.median(values):.0f}")
    if digits == 13:  # Milliseconds from 1970.
        return _checked(table, column, pd.to_datetime(values, unit="ms", errors="coerce"))
    problem = "is not a date. Name the dates' column with --date, or their form with --date-format."
    if digits not in _COMPACT or not (np.abs(values) < 1e15).all():
        raise table.fault(column, 0, problem)
    text = pd.Series(values.astype(np.int64)).astype(str).str.zfill(digits)
    dates = _parse(text, _COMPACT[digits]).where((values % 1 == 0) & (text.str.len() == digits))
    return _checked(table, column, dates, problem)


def _from_text(table: Table, column: Column, order: str | None) -> tuple[Seconds, Seconds | None]:
    text = column.text()
    for pattern, usual in _RESPELT.items():
        if re.match(pattern, text.iloc[0]):
            text = text.str.replace(pattern, usual, regex=True)
    days = text.str.replace(_AFTER_DAY, "", regex=True)
    codes, distinct = pd.factorize(days)
    dates = _days(table, column, pd.Index(distinct), order)
    clock = _checked(table, column, dates[codes])
    times = text.str.replace(r"^.*?(?:[T\s]\s*(\d\d?:\d\d.*)|T(\d\d))?$", r"\1\2", regex=True)
    time, offsets = _times_of_day(table, column, times)
    return clock + time, offsets


def _days(table: Table, column: Column, text: "pd.Index[str]", order: str | None) -> Any:
    """One format must fit the whole column, so that day and month never swap from row to row."""
    dotted = "." in text[0]
    text = text.str.replace(r"[-/.,\s]+", "-", regex=True).str.strip("-")
    text = text.str.replace(r"([A-Za-z]{3})[A-Za-z]+", r"\1", regex=True)
    short = 2 * np.count_nonzero(text.str.contains(r"\d{4}")) < len(text)
    orders = [order] if order else ["dmy", "ymd"] if dotted else list(_ORDERS)
    forms = [_ORDERS[name] for name in orders] + list(_SPELLED)
    if not short:
        forms.insert(0, _ORDERS["ymd"])
    readings = []
    for form in dict.fromkeys(forms):
        form = form.replace("%Y", "%y") if short else form
        if _parse(text[[0, len(text) // 2, -1]], form).notna().any():
            readings.append(_parse(text, form))
    whole = [dates for dates in readings if not dates.hasnans]
    if not whole:
        return min(
            readings,
            key=lambda dates: np.count_nonzero(dates.isna()),
            default=_parse(text, "%Y%m%d"),
        )
    spans = [(dates.max() - dates.min()).days for dates in whole]
    if short:  # Days mistaken for years scatter the rows over decades.
        whole = [d for d, span in zip(whole, spans, strict=True) if span <= max(366, min(spans))]
    for other in whole[1:]:
        if not other.equals(whole[0]):
            different = text[int((other != whole[0]).argmax())]
            raise InputError(
                f"{table.source}: dates such as {different} do not show which part is the day "
                "and which the month. Give --date-order dmy, mdy or ymd."
            )
    return whole[0]


def _times_of_day(
    table: Table, column: Column, text: "pd.Series[str]"
) -> tuple[Seconds, Seconds | None]:
    if column.is_numeric:  # Hours, or hours and minutes run together.
        hours = np.nan_to_num(table.numbers(column))
        if hours.max() > 24:
            hours = hours // 100 + hours % 100 / 60
        if (bad := (hours < 0) | (hours > 24)).any():
            raise table.fault(column, bad.argmax(), "is not an hour of the day. Correct it.")
        time, offsets = np.round(hours * 3600).astype(np.int64), None
    else:
        codes, distinct = pd.factorize(text)
        parsed = [_time_of_day(cell) for cell in distinct]
        time, offsets = np.array(parsed, dtype=float)[codes].T
        zoned = ~np.isnan(offsets)
        if (bad := np.isnan(time) | (zoned != zoned[0])).any():
            raise table.fault(column, bad.argmax(), "has no time like the others. Correct it.")
        time, offsets = time.astype(np.int64), offsets.astype(np.int64) if zoned[0] else None
    # A day's total stamped 24:00 belongs to that day.
    return time * (not (time == DAY).all()), offsets


def _time_of_day(text: str) -> tuple[float, float]:
    """Seconds from midnight and the offset from UTC. Libraries refuse the agencies' 24:00."""
    if text in ("", "--:--"):
        return 0, np.nan
    if not (match := re.fullmatch(_CLOCK, text)):
        return np.nan, np.nan
    hour, minute, second, half, utc, sign, zone_hours, zone_minutes = match.groups("0")
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "pm")
    time = hours * 3600 + int(minute) * 60 + round(float(second))
    offset = (int(zone_hours) * 3600 + int(zone_minutes) * 60) * (-1 if sign == "-" else 1)
    valid = time <= DAY and int(minute) < 60
    return time if valid else np.nan, np.nan if utc == sign == "0" else offset
