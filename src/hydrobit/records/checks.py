"""Whether a record, as a whole, can be true."""

from collections.abc import Iterator

import numpy as np

from hydrobit.errors import InputError
from hydrobit.records.evaporation import radiation_limit
from hydrobit.records.formats.names import key
from hydrobit.records.record import Record
from hydrobit.records.units import parse_unit
from hydrobit.records.variables import VARIABLES

_LOWEST_RATIO, _HIGHEST_RATIO = 0.002, 1.5
_UNITS = "--discharge-unit (mm, m3/s, l/s or ft3/s)"


def runoff_ratio(record: Record) -> float | None:
    """Discharge over precipitation, in the steps that have both."""
    if record.discharge is None or record.precipitation is None:
        return None
    flow = record.discharge.to_numpy()
    observed = ~np.isnan(flow)
    rain = record.precipitation.to_numpy().sum(where=observed)
    return float(flow.sum(where=observed) / rain) if rain > 0 else None


def data_warnings(record: Record) -> Iterator[str]:
    """Warnings of what is unlikely. What is impossible is refused."""
    days = len(record) * record.step_days
    if record.discharge is not None:
        yield from _discharge(record, record.discharge.count() * record.step_days)
    if record.pet is not None:
        daily = record.pet.to_numpy().mean() / record.step_days
        limit = radiation_limit(record.latitude) if days >= 365 else 12
        remedy = "Check --pet-unit, or use --pet oudin with temperature and --latitude."
        column = record.origins["pet"].column
        if daily > limit:
            yield (
                f"PET averages {daily:.1f} mm a day, {daily / limit:.1f} times the radiation "
                f"limit of {limit:.1f}. {remedy}"
            )
        elif key(column) in ("potentialevaporationsum", "potentialevaporationsumera5land"):
            yield f"Caravan's PET from ERA5-Land is known to be far too high. {remedy}"
        elif days >= 365 and daily < 0.2:
            yield f"PET is only {daily * 365.25:.0f} mm a year. {remedy}"
        if key(column) in ("et", "evapotranspiration"):
            yield f"{column!r} was taken as potential evaporation. Check that it is not the actual."
    if record.precipitation is not None:
        rain = record.precipitation.to_numpy()
        yearly = rain.mean() / record.step_days * 365.25
        if days >= 365 and not 80 < yearly < 8000:
            yield f"Precipitation is {yearly:.0f} mm a year. Check --precipitation-unit."
        if rain.max() > 600:
            yield (
                f"Precipitation is {rain.max():g} mm at {record.dates[int(rain.argmax())]}. "
                "If that marks a gap, give it as --missing."
            )
    if record.temperature is not None and abs(record.latitude or 0) > 25 and days >= 365:
        months, air = record.dates.month, record.temperature.to_numpy()
        contrast = air[months == 7].mean() - air[months == 1].mean()
        if contrast * np.sign(record.latitude or 0) < -3:
            yield (
                f"The seasons are those of the other hemisphere than latitude {record.latitude:g}. "
                "Degrees south are negative."
            )
    if record.temperature is not None and (mean := record.temperature.to_numpy().mean()) > 33:
        yield f"Temperature averages {mean:.0f} °C. If it is Fahrenheit, give --temperature-unit F."


def _discharge(record: Record, days: float) -> Iterator[str]:
    origin, ratio = record.origins["discharge"], runoff_ratio(record)
    unit = parse_unit(origin.unit)
    where = f"{origin.source}: discharge in {origin.column!r}"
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
    if unit is None and record.area is not None and key(origin.column) != "discharge":
        yield f"{where} states no unit and was read as mm. If it is a volume, give {_UNITS}."
    flow = record.data["discharge"].to_numpy()
    if (peak := np.nanmax(flow)) > 900:
        message = (
            f"{where} reaches {peak:g} mm at {record.dates[int(np.nanargmax(flow))]}. "
            f"Check {_UNITS}, or give the value as --missing if it marks a gap."
        )
        if peak > VARIABLES["precipitation"].limits[1]:
            raise InputError(message)
        yield message
    elif days >= 30 and peak == np.nanmin(flow):
        yield f"{where} never changes."
