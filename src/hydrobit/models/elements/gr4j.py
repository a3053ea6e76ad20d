"""GR4J. At steps under a day, percolation and routing follow the same recession curves."""

from hydrobit.models import laws
from hydrobit.models.element import Element, Lag, Parameter, Role

_SOURCE = "Perrin et al. (2003), with the initial states of airGR"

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
    parameters={"x1": Parameter("Production capacity", "mm", 10, 5000, 350, log=True)},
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
        "x2": Parameter("Groundwater exchange", "mm/d", -15, 10, -1, spread=0.08),
        "x3": Parameter("Routing capacity", "mm", 1, 2000, 40, log=True),
        "x4": Parameter("Base of the unit hydrograph", "d", 0.04, 12, 1.5, log=True, most=366),
    },
    processes=("exchange", "lag", "store"),
    prefixed=False,
    searched=False,
)
