"""GR4J, GR5J, GR6J and GR4H. At other steps than their own, the stores keep their recessions."""

from dataclasses import replace

import numpy as np

from hydrobit.models import laws
from hydrobit.models.element import Element, Lag, Parameter, Role

_SOURCE = "Perrin et al. (2003), with the initial states of airGR"
# airGR's calibration has nearly no bounds, and some rivers' optima lie far outside the usual ones.
_ANY_SIZE, _ANY_EXCHANGE = (1e-3, 22_000), (-300, 300)

PRODUCTION = Element(
    name="gr4j_production",
    role=Role.SOIL,
    summary="GR4J's interception and production store",
    source=_SOURCE,
    storages={"storage": "0.3 * x1"},
    formulas={
        "net_rain": "dt * max(inflow - demand, 0)",
        "net_demand": "dt * max(demand - inflow, 0)",
        "x": "storage / x1",
        # A step has net rain or net demand, never both, so one curve serves the two laws.
        "curve": "tanh((net_rain + net_demand) / x1)",
        "change": "curve * "
        + laws.where("net_rain > 0", "x1 * (1 - x**2)", "storage * (2 - x)")
        + f" / (1 + curve * {laws.where('net_rain > 0', 'x', '1 - x')})",
        "stored": "min(change, net_rain)",
        "dried": "min(change, net_demand, storage)",
        "filled": "storage + stored - dried",
        "kept": "filled * (1 + dt * (4 * filled / (9 * x1))**4)**(-1/4)",
        "outflow": "(runoff + percolation) / dt",
        "runoff": "net_rain - stored",
        "percolation": "filled - kept",
        "evaporation": "min(inflow, demand) + dried / dt",
    },
    updates={"storage": "kept"},
    losses=("evaporation",),
    parameters={
        "x1": Parameter(
            "Production capacity", "mm", 10, 20_000, 350, True, 1e-3, spread=0.2, outer=_ANY_SIZE
        )
    },
    processes=("interception", "soil"),
    prefixed=False,
    searched=False,
)

ROUTING = Element(
    name="gr4j_routing",
    role=Role.ROUTING,
    summary="GR4J's unit hydrographs, routing store and groundwater exchange",
    source=_SOURCE,
    storages={"storage": "0.5 * x3"},
    lags={
        "routed": Lag("to_store", laws.RISING_CURVE, "x4"),
        "direct": Lag("to_river", laws.S_CURVE, "x4", span=2),
    },
    formulas={
        "to_store": "0.9 * inflow",
        "to_river": "inflow - to_store",
        "potential": "x2 * (storage / x3)**(7/2)",
        "filled": "max(storage + dt * (routed + potential), 0)",
        "kept": "filled * (1 + dt * (filled / x3)**4)**(-1/4)",
        "quick": "max(direct + potential, 0)",
        "outflow": "(filled - kept) / dt + quick",
        "exchange": "(filled - storage) / dt - routed + quick - direct",
    },
    updates={"storage": "kept"},
    gains=("exchange",),
    parameters={
        "x2": Parameter(
            "Groundwater exchange", "mm/d", -25, 15, -1, spread=0.05, outer=_ANY_EXCHANGE
        ),
        "x3": Parameter(
            "Routing capacity", "mm", 0.3, 5000, 40, log=True, spread=0.2, outer=_ANY_SIZE
        ),
        "x4": Parameter("Base of the unit hydrograph", "d", 0.04, 20, 1.5, log=True, most=366),
    },
    processes=("exchange", "lag", "store"),
    prefixed=False,
    searched=False,
)

# airGR holds these shares in single precision, which shows in the seventh digit of a flood.
_ROUTED, _EXPONENTIAL = float(np.float32(0.9)), float(np.float32(0.4))
_THRESHOLD = {
    "x5": Parameter(
        "Filling at which the exchange turns", "-", -3, 3, 0.3, spread=0.1, outer=(-10, 10)
    )
}
_TURNING = {"potential": "x2 * (storage / x3 - x5)"}

GR5J_ROUTING = replace(
    ROUTING,
    name="gr5j_routing",
    summary="GR5J's one unit hydrograph, routing store, and exchange that can change its sign",
    source="Le Moine (2008), with the initial states of airGR",
    lags={"delayed": Lag("inflow", laws.S_CURVE, "x4", span=2)},
    formulas={
        **ROUTING.formulas,
        **_TURNING,
        "routed": f"{_ROUTED} * delayed",
        "direct": "delayed - routed",
    },
    parameters={**ROUTING.parameters, **_THRESHOLD},
)

GR6J_ROUTING = replace(
    ROUTING,
    name="gr6j_routing",
    summary="GR6J's unit hydrographs, exchange, routing store and exponential store",
    source="Pushpalatha et al. (2011), with the initial states of airGR",
    storages={**ROUTING.storages, "level": "0"},
    signed=("level",),
    lags={
        "delayed": Lag("to_store", laws.RISING_CURVE, "x4"),
        "direct": ROUTING.lags["direct"],
    },
    formulas={
        **ROUTING.formulas,
        **_TURNING,
        "to_store": f"{_ROUTED} * inflow",
        "routed": f"(1 - {_EXPONENTIAL}) * delayed",
        "raised": "level + dt * (delayed - routed + potential)",
        "height": "raised / x6 + log(dt)",
        "power": "exp(min(max(height, -33), 33))",
        # airGR takes the asymptotes of log(1 + exp(height)) beyond ±7.
        "drained": "x6 * Piecewise((height + 1 / power, height > 7), (power, height < -7),"
        " (log(1 + power), True))",
        "outflow": "(filled - kept + drained) / dt + quick",
        "exchange": f"{ROUTING.formulas['exchange']} + potential",
    },
    updates={**ROUTING.updates, "level": "raised - drained"},
    parameters={
        **ROUTING.parameters,
        "x2": Parameter(
            "Groundwater exchange", "mm/d", -15, 15, -0.3, spread=0.045, outer=_ANY_EXCHANGE
        ),
        **_THRESHOLD,
        "x6": Parameter(
            "Scale of the exponential store", "mm", 0.05, 500, 8, log=True, outer=_ANY_SIZE
        ),
    },
    processes=(*ROUTING.processes, "groundwater"),
)

_HOURLY = "Mathevet (2005), with the initial states of airGR"
GR4H_PRODUCTION = replace(
    PRODUCTION,
    name="gr4h_production",
    summary="GR4H's interception and production store",
    source=_HOURLY,
    formulas={
        **PRODUCTION.formulas,
        "kept": "filled * (1 + 24 * dt * (4 * filled / (21 * x1))**4)**(-1/4)",
    },
)

GR4H_ROUTING = replace(
    ROUTING,
    name="gr4h_routing",
    summary="GR4H's unit hydrographs, routing store and groundwater exchange",
    source=_HOURLY,
    lags={
        "routed": Lag("to_store", laws.rising_curve("5/4"), "x4", span=1 / 24),
        "direct": Lag("to_river", laws.s_curve("5/4"), "x4", span=2 / 24),
    },
    formulas={
        **ROUTING.formulas,
        "to_store": f"{_ROUTED} * inflow",
        "potential": "24 * x2 * (storage / x3)**(7/2)",
        "kept": "filled * (1 + 24 * dt * (filled / x3)**4)**(-1/4)",
    },
    parameters={
        "x2": Parameter(
            "Groundwater exchange", "mm/h", -10, 10, -0.3, spread=0.08, outer=_ANY_EXCHANGE
        ),
        "x3": Parameter("Routing capacity", "mm", 1, 3000, 100, log=True, outer=_ANY_SIZE),
        "x4": Parameter("Base of the unit hydrograph", "h", 0.5, 240, 6, log=True, most=8784),
    },
)
