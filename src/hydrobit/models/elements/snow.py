"""Snow."""

from hydrobit.models.element import Element, Option, Parameter, Role, share
from hydrobit.models.elements.forcing import by_range

_QUINTILES = ("-1.2816", "-0.5244", "0", "0.5244", "1.2816")  # Mid-band normal quantiles.

RISES = {
    f"rise_{band}": Parameter(f"Band {band} above the mean height", "m", -4e3, 4e3, 0, given=True)
    for band in "abcde"
}
_DEEP = "max(remaining - 1500 * area, 0)"
_SLIDING = {
    "slid": f"{_DEEP} * min(dt * max(temperature + 5, 0) / 1000, 1)",
    "kept": "remaining - slid",
    "outflow": "(wetted - held + slid) / dt",
}
# Ice covers the share rank**(1 / extent - 1) of the ground, which is all of it at the summit and
# `extent` of it on average. So a shrinking glacier retreats uphill.
_GLACIER = {
    "extent": "min(glacier * (ice / (1000 * thickness * glacier + 1e-9))**(3/4), 1) + 1e-9",
    "icy": "extent * (rank**(1 / extent) - max(rank - area, 0)**(1 / extent))",
    "bare": "exp(-remaining / (area * ice_cover))",
    "ablation": "dt * bare * ice_factor * strength * max(felt - melt_point, 0)",
    # Growth beyond 2% flows down to warmer ground. Else the ice could hide invented rain.
    "surplus": "max(ice - 1020 * thickness * glacier, 0)",
    "advanced": "surplus * min(dt * max(temperature + 5, 0) / 1000, 1/2)",
    "ice_melt": "icy * min(ablation, ice / (2 * extent)) + area * advanced",
    "firn": f"({_DEEP} + min(remaining, 1500 * area) * icy / area) * min(dt / 1000, 1)",
    "kept": "remaining - firn",
    "outflow": "(wetted - held + ice_melt) / dt",
}

SNOW = Element(
    name="snow",
    role=Role.SNOW,
    summary="Holds precipitation as snow, and melts it by degree-days",
    source="Hock (2003); Valéry et al. (2014)",
    storages={"pack": "0", "liquid": "0", "ice": "1000 * thickness * glacier"},
    memories={"warmth": "0"},
    formulas={
        "area": "1",
        "height": "0",
        "rank": "1",
        "shift": "0",
        "air": "temperature - height + shift",
        "solid_share": "min(max(1/2 + (threshold - air) / 4, 0), 1)",
        "snowfall": "area * inflow * solid_share",
        "rain": "area * inflow * (1 - solid_share)",
        "available": "pack + dt * snowfall",
        "felt": "air",
        "strength": "melt_factor",
        "covered": "1",
        "melted": "min(available, dt * area * covered * strength * max(felt - melt_point, 0))",
        "wetted": "dt * rain + melted",
        "held": "0",
        "remaining": "available - melted",
        "kept": "remaining",
        "outflow": "(wetted - held) / dt",
    },
    updates={"pack": "kept", "liquid": "held", "warmth": "felt", "ice": "ice + firn - ice_melt"},
    sources=("ice",),
    parameters={
        "threshold": Parameter("Temperature at which half is snow", "°C", -4, 5, 0),
        "melt_point": Parameter("Temperature at which melt starts", "°C", -4, 5, 0),
        "melt_factor": Parameter("Melt per degree", "mm/°C/d", 0.5, 12, 3, log=True),
        "spread": Parameter("Spread of temperature with height", "°C", 0, 7, 1.5, off=0),
        "radiation": share(
            "Excess of melt in June over the mean", -1, 1, 0.2, off=0, seasonal=True
        ),
        "full_cover": Parameter("Pack that covers 63%", "mm", 1, 1000, 25, log=True, off=1),
        "inertia": Parameter("Time for the pack to warm", "d", 0.1, 20, 0.5, log=True, off=0.1),
        "retention": share("Liquid water held per mm of snow", 0, 0.4, 0.04, off=0),
        "catch": Parameter("True over measured snowfall", "-", 0.4, 2.5, 1, log=True, spread=0.08),
        "rain_melt": Parameter(
            "Further melt per degree and mm of rain", "1/°C", 0, 0.4, 0.06, off=0
        ),
        "width": Parameter("Range of mixed rain and snow", "°C", 1, 16, 6, log=True),
        "glacier": share("Share of the area under ice at the start", 0, 1, 0.1, given=True),
        "thickness": Parameter(
            "Mean depth of the ice, as water", "m", 10, 300, 60, log=True, given=True
        ),
        "ice_factor": Parameter("Melt of ice over that of snow", "-", 0.7, 4, 1.6, log=True),
        "ice_cover": Parameter("Pack that hides 63% of the ice", "mm", 5, 1000, 100, log=True),
        "lapse_rate": Parameter("Cooling with height", "°C/km", 3, 9, 6),
        **RISES,
    },
    options={
        "bands": Option(
            "Five elevation bands of fitted spread",
            group="bands",
            bands=tuple(f"{quantile} * spread" for quantile in _QUINTILES),
        ),
        "hypsometry": Option(
            "Five elevation bands at given heights",
            group="bands",
            bands=tuple(f"lapse_rate * {rise} / 1000" for rise in RISES),
            searched=False,
            called_for_by="rise_a",
        ),
        "sliding": Option(
            "Snow beyond 1,500 mm slides downhill and melts, so that none piles up",
            _SLIDING,
            group="lasting",
            searched=False,
            called_for_by="lasting_snow",
        ),
        "glacier": Option(
            "Ice melts where its snow has gone, is fed by old snow, and retreats as it shrinks",
            _GLACIER,
            group="lasting",
            searched=False,
            called_for_by="glacier",
        ),
        "radiation": Option(
            "Melt follows the sun's height", {"strength": "melt_factor * (1 + radiation * summer)"}
        ),
        "cover": Option(
            "A thin pack covers part of the ground",
            {"covered": "1 - 0.95 * exp(-available / (area * full_cover))"},
        ),
        "inertia": Option(
            "A cold pack must warm before it melts",
            {"felt": "air + (warmth - air) * exp(-dt / inertia)"},
        ),
        "retention": Option(
            "The pack holds liquid water",
            {
                "wetted": "liquid + dt * rain + melted",
                "held": "min(wetted, retention * (available - melted))",
            },
        ),
        "undercatch": Option(
            "Gauges miss part of the snow",
            {
                "snowfall": "catch * area * inflow * solid_share",
                "correction": "(catch - 1) * area * inflow * solid_share",
            },
            gains=("correction",),
        ),
        "rain": Option(
            "Rainy weather melts faster",
            {
                "rate": "strength + rain_melt * inflow",
                "melted": "min(available, dt * area * covered * rate * max(felt - melt_point, 0))",
            },
        ),
        "mixed": Option(
            "Rain turns to snow over a fitted range of temperatures",
            {"solid_share": "min(max(1/2 + (threshold - air) / width, 0), 1)"},
        ),
        "ground": Option(
            "The ground, which lags the air, warms autumn's snow and cools that of spring",
            {"shift": "ground_heat * (autumn - summer)"},
            parameters={
                "ground_heat": Parameter(
                    "Warmth in autumn", "°C", -4, 4, 0.4, off=0, spread=0.1, seasonal=True
                )
            },
        ),
        "range": by_range(
            "Snowfall and melt feel the day's range of temperature as well as its mean",
            {"air": "temperature - height + shift + tilt * (tmax - tmin - usual_range)"},
            tilt=Parameter("Warmth per degree of range", "-", -1, 1, 0, off=0, spread=0.06),
        ),
    },
)

WINTER = Element(
    name="winter",
    role=Role.SNOW,
    summary="Snow by the calendar, for records without temperature",
    source="the degree-day store, with the season for temperature",
    storages={"pack": "0"},
    formulas={
        "mildness": "mild + mild_summer * summer + mild_autumn * autumn",
        "snowfall": "inflow * solid_share / (1 + exp(mildness))",
        "available": "pack + dt * snowfall",
        "thaw": "melt_rate * exp(melt_summer * summer + melt_autumn * autumn)",
        "melted": "available * min(dt * thaw, 1)",
        "outflow": "inflow - snowfall + melted / dt",
    },
    updates={"pack": "available - melted"},
    parameters={
        "solid_share": share("Share that falls as snow in deep winter", 0, 1, 0.4, off=0),
        "mild": Parameter("Log-odds of rain, in the yearly mean", "-", -6, 10, 1.5),
        "mild_summer": Parameter(
            "Their excess in June", "-", -10, 10, 4, spread=0.4, seasonal=True
        ),
        "mild_autumn": Parameter(
            "Their excess in September", "-", -10, 10, 2, spread=0.4, seasonal=True
        ),
        "melt_rate": Parameter("Usual melt per mm of snow", "1/d", 0.002, 0.5, 0.04, log=True),
        "melt_summer": Parameter("Log of its excess in June", "-", -4, 4, 1, seasonal=True),
        "melt_autumn": Parameter("Log of its excess in September", "-", -4, 4, 0, seasonal=True),
    },
    processes=("snow",),
    stands_in_for="temperature",
)
