"""What a catchment's weather says of it, in a few numbers."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hydrobit.engine.inputs import Array, Inputs

DESCRIPTORS = (
    *("log_precipitation", "log_aridity", "temperature", "root_snow_share", "summer_rain"),
    *("autumn_rain", "temperature_spread", "wet_days", "log_storm_depth"),
)


@dataclass(frozen=True)
class Climate:
    descriptors: tuple[float, ...]
    """In the order of `DESCRIPTORS`, from daily means, with NaN for what the data do not tell."""
    southern: bool

    @classmethod
    def of(cls, inputs: Inputs, latitude: float | None) -> Self:
        """From whole years where there are any, since a part of one has another climate."""
        per_day = max(round(1 / inputs.step_days), 1)
        days = len(inputs) // per_day
        days = round(days // 365.25 * 365.25) or days

        def daily(name: str) -> Array:
            if name not in inputs.series or not days:
                return np.full(max(days, 1), np.nan)
            return np.asarray(inputs.series[name][-days * per_day :].reshape(days, -1).mean(axis=1))

        rain, pet, air, summer, autumn = map(
            daily, ("precipitation", "pet", "temperature", "summer", "autumn")
        )
        # Without a latitude, the season of warmth tells the hemisphere.
        warmth = np.nansum((pet if np.isnan(air[0]) else air) * (summer - summer.mean()))
        southern = bool(warmth < 0 if latitude is None else latitude < 0)
        sign, mean = -1 if southern else 1, rain.mean()
        with np.errstate(all="ignore"):
            found = np.array(
                [
                    np.log(mean),
                    np.log(pet.mean() / mean),
                    air.mean(),
                    np.sqrt((rain * (air < 0) + 0 * air).mean() / mean),
                    sign * (rain * summer).mean() / mean,
                    sign * (rain * autumn).mean() / mean,
                    air.std(),
                    (rain > 1).mean(),
                    np.log((rain * rain).mean() / mean),
                ]
            )
        return cls(tuple(np.where(np.isfinite(found), found, np.nan).tolist()), southern)
