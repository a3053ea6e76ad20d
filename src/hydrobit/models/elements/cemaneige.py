"""CemaNeige, without hysteresis. As in airGR, its parameters count in time steps."""

import numpy as np

from hydrobit.models import laws
from hydrobit.models.element import Element, Option, Parameter, Role, share
from hydrobit.models.elements.snow import RISES

GRADIENT = 0.00041
"""The precipitation grows by this share with each m of height."""
_WEIGHTS = " + ".join(f"exp({GRADIENT} * {rise})" for rise in RISES)
# airGR holds these shares in single precision.
_COVERING, _SLOWEST = float(np.float32(0.9)), float(np.float32(0.1))

CEMANEIGE = Element(
    name="cemaneige_snow",
    role=Role.SNOW,
    summary="CemaNeige's snow pack, which melts once it is warm and as far as it covers the ground",
    source="Valéry et al. (2014)",
    storages={"pack": "0"},
    memories={"thermal_state": "0"},
    formulas={
        "area": "1",
        "falling": "area * inflow",
        "air": "temperature",
        "solid_share": "min(max((3 - air) / 4, 0), 1)",
        "available": "pack + dt * falling * solid_share",
        "warmed": "min(cn1 * thermal_state + (1 - cn1) * air, 0)",
        "potential": laws.where("warmed >= 0", "min(area * cn2 * max(air, 0), available)", "0"),
        "covered": f"min(available / ({_COVERING} * area * yearly_snowfall + 1e-20), 1)",
        "melted": f"potential * min((1 - {_SLOWEST}) * covered + {_SLOWEST}, 1)",
        "outflow": "falling * (1 - solid_share) + melted / dt",
    },
    updates={"pack": "available - melted", "thermal_state": "warmed"},
    parameters={
        "cn1": share("Weight of the last step's thermal state", 0, 1, 0.4, spread=0.4),
        "cn2": Parameter("Melt per degree and step", "mm/°C", 0.02, 100, 3, log=True),
        "yearly_snowfall": Parameter("Mean snowfall in a year", "mm", 0, 5000, 100, given=True),
        **RISES,
    },
    options={
        "layers": Option(
            "Five layers at given heights, which are colder and wetter the higher they lie",
            {
                "falling": f"inflow * exp({GRADIENT} * height) / ({_WEIGHTS})",
                # A wave through Valéry's lapse rate of each calendar day, within 0.07 °C/km.
                "lapse_rate": "5.589 + 0.823 * summer - 0.175 * autumn - 0.436 * summer**2",
                "air": "temperature - lapse_rate * height / 1000",
            },
            bands=tuple(RISES),
            searched=False,
            called_for_by="rise_a",
        ),
        "hydrotel": Option(
            "Snow falls in the part of the day's range that is below 0 °C, as airGR has it under "
            "1,500 m where the range is known",
            {"solid_share": "min(max((temperature - air - tmin) / (tmax - tmin + 1e-12), 0), 1)"},
            searched=False,
        ),
    },
    processes=("snow",),
    prefixed=False,
    searched=False,
)
