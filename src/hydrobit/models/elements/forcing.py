"""Corrections to the weather."""

from hydrobit.models import laws
from hydrobit.models.element import Element, Option, Parameter, Role, share

_WAVE = "max(1 + summer_swing * summer + autumn_swing * autumn, 0)"


_CLEARNESS = "(max(tmax - tmin, 1) / usual_range)"


def by_range(summary: str, formulas: dict[str, str], **parameters: Parameter) -> Option:
    """An option that reads how far the day's range of temperature is from the usual one."""
    usual = Parameter("Mean daily range of temperature", "°C", 1, 30, 10, log=True, given=True)
    return Option(
        summary,
        formulas,
        parameters=parameters | {"usual_range": usual},
        called_for_by="usual_range",
    )


def _swings(spread: float) -> dict[str, Parameter]:
    return {
        "summer_swing": share(
            "Excess in June over the mean", -1, 1, 0, spread=spread, seasonal=True
        ),
        "autumn_swing": share("Excess in September", -1, 1, 0, spread=spread, seasonal=True),
    }


def _delay(typical: float, spread: float) -> Parameter:
    return Parameter("How early it is dated", "d", 0, 1, typical, off=0, spread=spread, most=30)


LATE = Element(
    name="late",
    role=Role.TIMING,
    summary="Moves a share of the precipitation to the next step, as where the gauges' days differ",
    source="the offset between the days of rain gauges and of river gauges",
    storages={"held": "0"},
    formulas={"moved": "share", "outflow": "(1 - moved) * inflow + held / dt"},
    updates={"held": "dt * moved * inflow"},
    parameters={"share": share("Share that belongs to the next step", 0, 1, 0.3, off=0)},
    options={
        "hours": Option(
            "Moves all of it, by up to a day",
            lags={"outflow": laws.delayed("inflow", "delay")},
            parameters={"delay": _delay(0.02, 0.1)},
            group="timing",
            called_for_by="short_steps",
        ),
        "storms": Option(
            "Heavy rain reaches the river sooner, so less of it is moved",
            {"moved": "min(max(share + haste * (1/2 - inflow / (inflow + 20)), 0), 1)"},
            parameters={
                "haste": Parameter(
                    "Share of drizzle less that of a downpour", "-", -1, 2, 0.3, off=0, spread=0.12
                )
            },
            group="timing",
        ),
    },
    called_for_by="precipitation_2",
)

PRECIPITATION = Element(
    name="precipitation",
    role=Role.PRECIPITATION,
    summary="Corrects the measured precipitation",
    source="Kavetski and Fenicia (2011)",
    formulas={
        "scale": "factor",
        "season": "1",
        "sky": "1",
        "outflow": "inflow * scale * season * sky",
        "correction": "outflow - inflow",
    },
    gains=("correction",),
    parameters={
        "factor": Parameter("True over measured", "-", 0.5, 2, 1, log=True),
        "exponent": share("Growth with intensity", -0.4, 0.4, 0, spread=0.15),
        **_swings(0.06),
        "catch": Parameter("Further factor on snowfall", "-", 0.4, 2.5, 1, log=True, spread=0.1),
    },
    options={
        "intensity": Option(
            "The correction depends on intensity",
            {"scale": "factor * ((inflow + 1) / 11)**exponent"},
        ),
        "seasonal": Option("The correction follows the season", {"season": _WAVE}),
        "undercatch": Option(
            "The correction is another in frost, since gauges miss part of the snow",
            {
                "solid_share": "min(max(1/2 - temperature / 6, 0), 1)",
                "outflow": "inflow * scale * season * sky * (1 + (catch - 1) * solid_share)",
            },
        ),
        "range": by_range(
            "The correction follows the day's range of temperature, which cloud narrows",
            {"sky": f"{_CLEARNESS}**clearness"},
            clearness=Parameter(
                "Growth with the daily range", "-", -1, 1, -0.05, off=0, spread=0.08
            ),
        ),
    },
)

_LEAVES = "1 - dormancy / (1 + exp((warmed - leaf_point) / 2.5))"

EVAPORATION = Element(
    name="evaporation",
    role=Role.DEMAND,
    summary="Turns potential evaporation into the demand that stores meet",
    source="Fenicia et al. (2014)",
    memories={"warmth": "5"},
    formulas={"outflow": "inflow", "offered": "demand", "unmet_demand": "factor * offered"},
    updates={"warmth": "warmed"},
    parameters={
        "factor": Parameter("Demand over potential evaporation", "-", 0.1, 3, 1, spread=0.1),
        "mean": Parameter("Yearly mean demand", "mm/d", 0.1, 8, 1.8, log=True),
        "dormancy": share("Share of demand lost without leaves", -1, 1, 0.2, off=0),
        "leaf_point": Parameter("Warmth at which leaves come out", "°C", -5, 20, 8),
        "leaf_time": Parameter("Time over which warmth builds", "d", 3, 120, 20, log=True),
        **_swings(0.12),
        "damping": share("Share of demand lost in rain", 0, 1, 0.2, off=0),
    },
    options={
        "leaves": Option(
            "The factor follows the warmth of past weeks, as leaves do",
            {
                "warmed": "temperature + (warmth - temperature) * exp(-dt / leaf_time)",
                "unmet_demand": f"factor * offered * ({_LEAVES})",
            },
            group="season",
        ),
        "seasonal": Option(
            "The factor follows the season",
            {"unmet_demand": f"factor * offered * {_WAVE}"},
            group="season",
        ),
        "overcast": Option(
            "Rainy weather evaporates less",
            {"unmet_demand": "factor * offered * (1 - damping * inflow / (inflow + 3))"},
            group="season",
        ),
        "fitted": Option(
            "A fitted yearly wave stands in for potential evaporation",
            {"unmet_demand": f"mean * {_WAVE}"},
            group="season",
            parameters=_swings(0.5),
            stands_in_for="pet",
        ),
        "range": by_range(
            "Days with a wide range of temperature are sunny, as in Hargreaves' formula",
            {"offered": f"demand * {_CLEARNESS}**clearness"},
            clearness=Parameter(
                "Growth with the daily range", "-", -1, 2, 0.25, off=0, spread=0.15
            ),
        ),
    },
)
