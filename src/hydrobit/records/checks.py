"""Whether a record, as a whole, can be true."""

from collections.abc import Iterator

import numpy as np

from hydrobit.errors import InputError
from hydrobit.records.evaporation import radiation_limit
from hydrobit.records.formats.names import key
from hydrobit.records.record import Record
from hydrobit.records.units import parse_unit
from hydrobit.records.variables import VARIABLES, series_of

_LOWEST_RATIO, _HIGHEST_RATIO = 0.002, 1.5
_HOTTEST_MONTH = 41  # °C. Only Death Valley has had a warmer one.
_WETTEST = 20  # mm a day, more than almost any river carries for a month.
LIKE_A_VOLUME = "As m3/s, it would fit the climate better than as mm."
_UNITS = "--discharge-unit (mm, m3/s, l/s or ft3/s)"


def runoff_ratio(record: Record) -> float | None:
    """Discharge over precipitation, in the steps that have both."""
    if record.discharge is None or record.precipitation is None:
        return None
    flow = record.discharge.to_numpy()
    observed = ~np.isnan(flow)
    rain = record.precipitation.to_numpy().sum(where=observed)
    return float(flow.sum(where=observed) / rain) if rain > 0 else None


def data_warnings(record: Record, name: str) -> Iterator[str]:
    """Warnings of what is unlikely in one variable. What is impossible or unclear is refused."""
    if check := _CHECKS.get(name):
        yield from check(record, record.data[name].count() * record.step_days)
    elif name in series_of("precipitation", record.data) and record.precipitation is not None:
        own, first = record.data[name].sum(), record.precipitation.sum()
        if len(record) * record.step_days >= 90 and not first / 6 <= own <= 6 * first:
            raise InputError(
                f"{_where(record, name)} adds up to {own:.4g} mm, and the first record to "
                f"{first:.4g}. State each one's unit in its header, as in 'rain (in)'."
            )


def _where(record: Record, name: str) -> str:
    return f"{record.origins[name].source}: {name} in {record.origins[name].column!r}"


def _precipitation(record: Record, days: float) -> Iterator[str]:
    rain, origin = record.data["precipitation"].to_numpy(), record.origins["precipitation"]
    yearly = rain.mean() / record.step_days * 365.25
    found = f"{_where(record, 'precipitation')} is {yearly:.0f} mm a year"
    if not origin.unit and yearly < 150 and days >= 30:
        daily = np.bincount((np.arange(len(rain)) * record.step_days).astype(int), rain)
        # A desert has few wet days, and not many that are all slight. The river may tell sooner.
        slight = np.count_nonzero(daily) >= 20 and daily.max() < 8
        if (slight and days >= 180) or (daily.max() < 8 and 5 < (runoff_ratio(record) or 0) < 26):
            raise InputError(f"{found} and looks like inches. Give --precipitation-unit in or mm.")
    tenths = not origin.unit and yearly > 3000 and days >= 30 and rain.max() > 150
    if tenths and not (rain % 1).any():
        raise InputError(f"{found} and looks like tenths. Give --precipitation-unit 0.1mm or mm.")
    if days >= 365 and not 80 < yearly < 8000:
        yield f"Precipitation is {yearly:.0f} mm a year. Check --precipitation-unit."
    if rain.max() > 600:
        yield (
            f"Precipitation is {rain.max():g} mm at {record.dates[int(rain.argmax())]}. "
            "If that marks a gap, give it as --missing."
        )


def _pet(record: Record, days: float) -> Iterator[str]:
    daily = record.data["pet"].to_numpy().mean() / record.step_days
    limit = radiation_limit(record.latitude) if days >= 365 else 12
    remedy = "Check --pet-unit, or use --pet oudin with temperature and --latitude."
    column = record.origins["pet"].column
    if daily > limit:
        yield (
            f"PET averages {daily:.1f} mm a day, {daily / limit:.1f} times the radiation "
            f"limit of {limit:.1f}. {remedy}"
        )
    elif from_era5_land(record):
        yield "Caravan's PET from ERA5-Land is known to be far too high. A fit replaces it."
    elif days >= 365 and daily < 0.2:
        yield f"PET is only {daily * 365.25:.0f} mm a year. {remedy}"
    if key(column) in ("et", "evapotranspiration"):
        yield f"{column!r} was taken as potential evaporation. Check that it is not the actual."


def from_era5_land(record: Record) -> bool:
    """Whether the PET is Caravan's from ERA5-Land, and no option asked for it."""
    origin = record.origins.get("pet")
    names = ("potentialevaporationsum", "potentialevaporationsumera5land")
    return origin is not None and key(origin.column) in names and not origin.named


def _extremes(record: Record, days: float) -> Iterator[str]:
    if "tmax" in record.data and (record.data["tmin"] > record.data["tmax"]).mean() > 0.05:
        raise InputError(f"{_where(record, 'tmin')} lies above tmax. Check --tmin and --tmax.")
    yield from ()


def _upstream(record: Record, days: float) -> Iterator[str]:
    """A river carries about as much water from each km² above a gauge as from its whole area."""
    if record.discharge is None or record.discharge.count() * record.step_days < 30:
        return
    for name in series_of("upstream", record.data):
        ratio = record.data[name][record.discharge.notna()].mean() / (record.discharge.mean() or 1)
        found = f"{_where(record, name)} is {ratio:.3g} times the discharge, each as a depth"
        remedy = "Check --inflow-unit and --inflow-area."
        if not 0.1 < ratio < 10 or (not record.origins[name].unit and not 1 / 3 < ratio < 3):
            raise InputError(f"{found}. {remedy}")
        if not 0.5 < ratio < 2:
            yield f"{found}. {remedy}"


def _temperature(record: Record, days: float) -> Iterator[str]:
    air = record.data["temperature"].to_numpy()
    month = min(len(air), round(30 / record.step_days))
    hot = np.count_nonzero(air > _HOTTEST_MONTH) > month / 5  # It spares most records the search.
    if hot and days >= 20 and not record.origins["temperature"].unit:
        warmest = record.data["temperature"].rolling(month).mean().max()
        if warmest > _HOTTEST_MONTH:
            raise InputError(
                f"{_where(record, 'temperature')} averages {warmest:.0f} over a month, and looks "
                "like Fahrenheit. Give --temperature-unit F, 0.1C or C."
            )
    if abs(record.latitude or 0) > 25 and days >= 365:
        months = record.dates.month
        contrast = air[months == 7].mean() - air[months == 1].mean()
        if contrast * np.sign(record.latitude or 0) < -3:
            yield (
                f"The seasons are those of the other hemisphere than latitude {record.latitude:g}. "
                "Degrees south are negative."
            )
    if (mean := air.mean()) > 33:
        yield f"Temperature averages {mean:.0f} °C. If it is Fahrenheit, give --temperature-unit F."


def _discharge(record: Record, days: float) -> Iterator[str]:
    origin, ratio = record.origins["discharge"], runoff_ratio(record)
    unit, where = parse_unit(origin.unit), _where(record, "discharge")
    flow = record.data["discharge"].to_numpy()
    peak = np.nanmax(flow)
    spike = (
        f"{where} reaches {peak:g} mm at {record.dates[int(np.nanargmax(flow))]}. "
        f"Check {_UNITS}, or give the value as --missing if it marks a gap."
    )
    impossible = peak > VARIABLES["precipitation"].limits[1]
    if impossible and np.nanmedian(flow) < peak / 1000:  # One value is at fault, and not the unit.
        raise InputError(spike)
    if ratio:
        found = f"{where} gives a runoff ratio of {ratio:.3g}"
        unlikely = not _LOWEST_RATIO <= ratio <= _HIGHEST_RATIO
        # A few days may hold a flood without its rain, or rain without its flood.
        if unit is None and unlikely and days >= 30:
            raise InputError(f"{found} if it is in mm. Give {_UNITS}, and --area for a volume.")
        if unit and unit.kind == "volume":
            found += f" from {unit.text} over {record.area:g} km²"
            if ratio < 1e-4 or (ratio > 20 and days >= 365):
                raise InputError(f"{found}, which is impossible. Check --area and the unit.")
        if unlikely or (days >= 365 and not 0.01 < ratio <= 1):
            yield f"{found}. Check {_UNITS} and --area; gauges in mountains also miss rain."
    if unit is None:
        yield from _unstated_discharge(record, days, ratio)
    if impossible:
        raise InputError(spike)
    if peak > 900:
        yield spike
    elif days >= 30 and peak == np.nanmin(flow):
        yield f"{where} never changes."


def _unstated_discharge(record: Record, days: float, ratio: float | None) -> Iterator[str]:
    """Only the plain layout's `discharge` is in mm by definition."""
    plain, area = key(record.origins["discharge"].column) == "discharge", record.area
    where = _where(record, "discharge")
    question = f"{where} states no unit. Give {_UNITS}, and --area for a volume."
    doubt = f"{where} states no unit and was read as mm. If it is a volume, give {_UNITS}."
    factor = None if area is None else 86.4 * record.step_days / area  # From m³/s to mm.
    if ratio is None:
        daily = record.data["discharge"].mean() / record.step_days
        if not plain and (area is not None or (daily > _WETTEST and days >= 30)):
            raise InputError(question)
        yield from [doubt] * (not plain)
    elif factor is None:
        return
    elif plain:
        expected = _budyko(record) if days >= 365 else None
        if expected and abs(ratio - expected) > 0.2 and abs(ratio * factor - expected) < 0.1:
            yield f"{question} {LIKE_A_VOLUME}"
    elif 0.05 < ratio * factor < 1 and not 0.85 < factor < 1.15:
        raise InputError(f"Both mm and m3/s would give a likely runoff ratio: {question}")
    else:
        yield doubt


def _budyko(record: Record) -> float | None:
    """The runoff ratio that the climate suggests, by the curve of Budyko (1974)."""
    if record.pet is None or record.precipitation is None or not record.pet.any():
        return None
    aridity = record.pet.mean() / record.precipitation.mean()
    return float(1 - np.sqrt(aridity * np.tanh(1 / aridity) * (1 - np.exp(-aridity))))


_CHECKS = {
    "precipitation": _precipitation,
    "pet": _pet,
    "temperature": _temperature,
    "discharge": _discharge,
    "tmin": _extremes,
    "upstream": _upstream,
}
