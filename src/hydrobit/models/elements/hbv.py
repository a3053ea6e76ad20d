"""HBV as in HBV-light: one elevation zone and the standard response routine."""

from hydrobit.models import laws
from hydrobit.models.element import Element, Lag, Option, Parameter, Role, share

_SOURCE = "Seibert and Vis (2012)"

SNOW = Element(
    name="hbv_snow",
    role=Role.SNOW,
    summary="HBV's snow routine, with refreezing",
    source=_SOURCE,
    storages={"pack": "0", "liquid": "0"},
    formulas={
        "solid": laws.where("temperature < TT", "inflow", "0"),
        "correction": "(SFCF - 1) * solid",
        "available": "pack + dt * SFCF * solid",
        "melted": "min(available, dt * CFMAX * max(temperature - TT, 0))",
        "refrozen": "min(liquid, dt * CFR * CFMAX * max(TT - temperature, 0))",
        "frozen": "available - melted + refrozen",
        "wetted": "max(liquid - refrozen + melted + dt * (inflow - solid), 0)",
        "held": "min(wetted, CWH * frozen)",
        "outflow": "(wetted - held) / dt",
    },
    updates={"pack": "frozen", "liquid": "held"},
    gains=("correction",),
    parameters={
        "TT": Parameter("Threshold temperature", "°C", -3, 3, 0),
        "CFMAX": Parameter("Melt per degree", "mm/°C/d", 0.5, 10, 3, log=True),
        "SFCF": Parameter("Snowfall correction", "-", 0.4, 1.6, 1),
        "CFR": share("Refreezing over melt", 0, 0.1, 0.05),
        "CWH": share("Liquid water held per mm of snow", 0, 0.2, 0.1),
    },
    options={
        "light": Option(
            "Nothing evaporates if snow lay the step before, as in the HBV-light program",
            {"unmet_demand": laws.where("pack > 0", "0", "demand")},
        )
    },
    processes=("snow",),
    prefixed=False,
    searched=False,
)

SOIL = Element(
    name="hbv_soil",
    role=Role.SOIL,
    summary="HBV's soil routine",
    source=_SOURCE,
    storages={"storage": "LP * FC"},
    formulas={
        "recharge": "inflow * (storage / FC)**BETA",
        "soaked": "storage + dt * (inflow - recharge)",
        "filled": "min(soaked, FC)",
        "dried": "min(filled, dt * demand * min(filled / (LP * FC), 1))",
        "outflow": "recharge + max(soaked - FC, 0) / dt",
        "evaporation": "dried / dt",
    },
    updates={"storage": "max(filled - dried, 0)"},
    losses=("evaporation",),
    parameters={
        "FC": Parameter("Field capacity", "mm", 20, 1500, 250, log=True),
        "LP": share("Wetness above which evaporation is potential", 0.2, 1, 0.7),
        "BETA": Parameter("Shape of the recharge law", "-", 0.5, 8, 2.5, log=True),
    },
    options={
        "light": Option(
            "Takes water 1 mm at a time, and evaporates from the mean of its moisture before and "
            "after, as the HBV-light program does",
            {
                "filled": "min(soak(storage, dt * inflow, FC, BETA), FC, storage + dt * inflow)",
                "dried": "min(filled, dt * demand * min((storage + filled) / (2 * LP * FC), 1))",
                "outflow": "max(inflow - (filled - storage) / dt, 0)",
            },
        )
    },
    processes=("soil",),
    prefixed=False,
    searched=False,
)

RESPONSE = Element(
    name="hbv_response",
    role=Role.ROUTING,
    summary="HBV's two groundwater boxes and triangular routing",
    source=_SOURCE,
    storages={"upper": "0", "lower": "0"},
    formulas={
        "recharged": "upper + dt * inflow",
        "percolated": "min(recharged, dt * PERC)",
        "shallow": "recharged - percolated",
        "deep": "lower + percolated",
        "peak": f"{laws.per_step('K0')} * max(shallow - UZL, 0)",
        "quick": f"min(shallow, peak + {laws.per_step('K1')} * shallow)",
        "base": f"{laws.per_step('K2')} * deep",
        "generated": "(quick + base) / dt",
    },
    lags={"outflow": Lag("generated", laws.TRIANGLE, "MAXBAS")},
    updates={"upper": "shallow - quick", "lower": "deep - base"},
    parameters={
        "PERC": Parameter("Fastest percolation", "mm/d", 0.01, 10, 1.5, log=True),
        "UZL": Parameter("Threshold of peak flow", "mm", 0, 100, 25),
        "K0": Parameter("Recession of peak flow", "1/d", 0.03, 0.99, 0.3, log=True, most=1),
        "K1": Parameter("Recession of the upper box", "1/d", 0.01, 0.6, 0.12, log=True, most=1),
        "K2": Parameter("Recession of the lower box", "1/d", 5e-4, 0.2, 0.02, log=True, most=1),
        "MAXBAS": Parameter("Base of the triangle", "d", 1 / 1440, 7, 2, duration=True, most=366),
    },
    processes=("groundwater", "lag", "store"),
    prefixed=False,
    searched=False,
)
