"""Corrections to the weather."""

from hydrobit.models.element import Element, Option, Parameter, Role, share

_WAVE = "max(1 + summer_swing * summer + autumn_swing * autumn, 0)"


def _swings(spread: float) -> dict[str, Parameter]:
    return {
        "summer_swing": share("Excess in June over the mean", -1, 1, 0, spread=spread),
        "autumn_swing": share("Excess in September", -1, 1, 0, spread=spread),
    }


PRECIPITATION = Element(
    name="precipitation",
    role=Role.PRECIPITATION,
    summary="Corrects the measured precipitation",
    source="Kavetski and Fenicia (2011)",
    formulas={
        "scale": "factor",
        "season": "1",
        "outflow": "inflow * scale * season",
        "correction": "outflow - inflow",
    },
    gains=("correction",),
    parameters={
        "factor": Parameter("True over measured", "-", 0.5, 2, 1, log=True),
        "exponent": share("Growth with intensity", -0.4, 0.4, 0, spread=0.15),
        **_swings(0.06),
    },
    options={
        "intensity": Option(
            "The correction depends on intensity",
            {"scale": "factor * ((inflow + 1) / 11)**exponent"},
        ),
        "seasonal": Option("The correction follows the season", {"season": _WAVE}),
    },
)

_LEAVES = "1 - dormancy / (1 + exp((warmed - leaf_point) / 2.5))"

EVAPORATION = Element(
    name="evaporation",
    role=Role.DEMAND,
    summary="Turns potential evaporation into the demand that stores meet",
    source="Fenicia et al. (2014)",
    memories={"warmth": "5"},
    formulas={"outflow": "inflow", "unmet_demand": "factor * demand"},
    updates={"warmth": "warmed"},
    parameters={
        "factor": Parameter("Demand over potential evaporation", "-", 0.1, 3, 1, spread=0.1),
        "mean": Parameter("Yearly mean demand", "mm/d", 0.1, 8, 1.8, log=True),
        "dormancy": share("Share of demand lost without leaves", -1, 1, 0.2, off=0),
        "leaf_point": Parameter("Warmth at which leaves come out", "°C", -5, 20, 8),
        "leaf_time": Parameter("Time over which warmth builds", "d", 3, 120, 20, log=True),
        **_swings(0.12),
    },
    options={
        "leaves": Option(
            "The factor follows the warmth of past weeks, as leaves do",
            {
                "warmed": "temperature + (warmth - temperature) * exp(-dt / leaf_time)",
                "unmet_demand": f"factor * demand * ({_LEAVES})",
            },
            group="season",
        ),
        "seasonal": Option(
            "The factor follows the season",
            {"unmet_demand": f"factor * demand * {_WAVE}"},
            group="season",
        ),
        "fitted": Option(
            "A fitted yearly wave stands in for potential evaporation",
            {"unmet_demand": f"mean * {_WAVE}"},
            group="season",
            parameters=_swings(0.5),
            stands_in_for="pet",
        ),
    },
)
