"""Corrections to the weather."""

from hydrobit.models.element import Element, Option, Parameter, Role

_WAVE = "max(1 + summer_swing * summer + autumn_swing * autumn, 0)"
_SWINGS = {
    "summer_swing": Parameter("Excess in June over the yearly mean", "-", -1, 1, 0, spread=0.15),
    "autumn_swing": Parameter("Excess in September", "-", -1, 1, 0, spread=0.15),
}

PRECIPITATION = Element(
    name="precipitation",
    role=Role.PRECIPITATION,
    summary="Corrects the measured precipitation",
    source="Kavetski and Fenicia (2011)",
    formulas={"outflow": "inflow * scale * season", "correction": "outflow - inflow"}
    | {"scale": "factor", "season": "1"},
    gains=("correction",),
    parameters={
        "factor": Parameter("True over measured", "-", 0.5, 2, 1, log=True, spread=0.15),
        "exponent": Parameter("Growth with intensity", "-", -0.4, 0.4, 0, spread=0.15),
        **_SWINGS,
    },
    options={
        "intensity": Option(
            "The correction depends on intensity",
            {"scale": "factor * ((inflow + 1) / 11)**exponent"},
        ),
        "seasonal": Option("The correction follows the season", {"season": _WAVE}),
    },
)

EVAPORATION = Element(
    name="evaporation",
    role=Role.DEMAND,
    summary="Turns potential evaporation into the demand that stores meet",
    source="Fenicia et al. (2014)",
    formulas={"outflow": "inflow", "unmet_demand": "factor * demand"},
    parameters={
        "factor": Parameter("Demand over potential evaporation", "-", 0.1, 3, 1, spread=0.1),
        "mean": Parameter("Yearly mean demand", "mm/d", 0.1, 8, 1.8, log=True),
        **_SWINGS,
    },
    options={
        "seasonal": Option(
            "The factor follows the season, as leaves do",
            {"unmet_demand": f"factor * demand * {_WAVE}"},
            group="season",
        ),
        "fitted": Option(
            "A fitted yearly wave stands in for potential evaporation",
            {"unmet_demand": f"mean * {_WAVE}"},
            group="season",
            searched=False,
        ),
    },
)
