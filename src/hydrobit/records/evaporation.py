"""Potential evaporation where no series of it is given."""

import math

import numpy as np
import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.axis import Axis
from hydrobit.records.formats.table import Floats, Table
from hydrobit.records.period import day_of_common_year
from hydrobit.records.units import DAY, MONTH, parse_unit


def oudin(temperature: "pd.Series[float]", step_days: float, latitude: float) -> Floats:
    """Oudin et al. (2005) from each day's mean temperature, spread evenly over its steps."""
    days = pd.DatetimeIndex(temperature.index).normalize()
    mean = temperature.groupby(days).transform("mean").to_numpy()
    latent_heat = 2.501 - 0.002361 * mean  # MJ/kg
    radiation = _extraterrestrial_radiation(np.asarray(days.day_of_year), math.radians(latitude))
    return np.asarray(radiation / latent_heat * np.maximum(mean + 5, 0) / 100 * step_days + 0.0)


def hargreaves(weather: pd.DataFrame, step_days: float, latitude: float) -> Floats:
    """Hargreaves and Samani (1985), as equation 52 of Allen et al. (1998)."""
    days = pd.DatetimeIndex(weather.index).normalize()
    each = weather.groupby(days)
    mean = each["temperature"].transform("mean").to_numpy()
    low, high = each["tmin"].transform("min").to_numpy(), each["tmax"].transform("max").to_numpy()
    radiation = _extraterrestrial_radiation(np.asarray(days.day_of_year), math.radians(latitude))
    warmth = np.maximum(mean + 17.8, 0) * np.sqrt(np.maximum(high - low, 0))
    return np.asarray(0.0023 * 0.408 * radiation * warmth * step_days + 0.0)


def _extraterrestrial_radiation(day_of_year: Floats, latitude: float) -> Floats:
    """In MJ/m² a day, by equations 21 to 25 of Allen et al. (1998)."""
    angle = 2 * np.pi * day_of_year / 365
    declination = 0.409 * np.sin(angle - 1.39)
    sunset = np.arccos(np.clip(-np.tan(latitude) * np.tan(declination), -1, 1))
    sine, cosine = np.sin(latitude) * np.sin(declination), np.cos(latitude) * np.cos(declination)
    height = sunset * sine + cosine * np.sin(sunset)
    return np.asarray(24 * 60 * 0.082 / np.pi * (1 + 0.033 * np.cos(angle)) * height)


def seasonal(table: Table, axis: Axis) -> Floats:
    """HBV-light's evaporation in mm a day: for each month, each calendar day or each step."""
    column = table.likely("pet")[0]
    means = table.numbers(column)
    means = means[: len(means) - int(np.isfinite(means)[::-1].argmax())]
    if (bad := ~(means >= 0)).any():
        raise table.fault(column, bad.argmax(), "is not a mean evaporation. Correct it.")
    unit = parse_unit(column.stated_unit)
    # No month evaporates 20 mm a day, so such a table holds the months' totals.
    if len(means) == 12 and ((unit and unit.seconds == MONTH) or means.max() > 20):
        means = means / np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
    means = means * (unit.factor if unit else 1)
    dates = axis.index()
    day = day_of_common_year(dates.to_numpy())
    if len(means) == 12:
        daily = np.interp(day + 0.5, (np.arange(12) + 0.5) * 365 / 12, means, period=365)
    elif len(means) in (365, 366):
        daily = means[day if len(means) == 365 else day + (np.asarray(dates.month) > 2)]
    elif len(means) == axis.length:
        return means
    else:
        raise InputError(
            f"{table.source} has {len(means)} values without dates. "
            f"It needs 12, 365, or one for each of the {axis.length} steps."
        )
    return np.asarray(daily * (axis.step / DAY))


def radiation_limit(latitude: float | None) -> float:
    """The mm a day that a year's mean net radiation could evaporate under clear skies.

    Sunlight above the atmosphere averages 340 W/m², or 12 mm a day, and falls with latitude as
    the second Legendre polynomial. About half of it is left as net radiation at the ground.
    """
    sine = math.sin(math.radians(latitude or 0))
    return 0.5 * 12 * (1 - 0.477 * (3 * sine**2 - 1) / 2)
