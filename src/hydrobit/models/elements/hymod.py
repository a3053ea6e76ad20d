"""The five-parameter HYMOD."""

from hydrobit.models import laws
from hydrobit.models.element import Element, Parameter, Role, share

_SOURCE = "Boyle (2001); Wagener et al. (2001)"

SOIL = Element(
    name="hymod_soil",
    role=Role.SOIL,
    summary="HYMOD's soil, with a Pareto distribution of capacities",
    source=_SOURCE,
    storages={"storage": "0"},
    formulas={
        "largest": "cmax / (1 + bexp)",
        "level": "1 - (1 - storage / largest)**(1 / (1 + bexp))",
        "raised": "min(level + dt * inflow / cmax, 1)",
        "room": f"largest * {laws.reflected_power('raised', '1 + bexp')} - storage",
        "stored": "min(max(room, 0), dt * inflow)",
        "filled": "storage + stored",
        "dried": "filled * min(dt * demand / largest, 1)",
        "outflow": "max(inflow - stored / dt, 0)",
        "evaporation": "dried / dt",
    },
    updates={"storage": "filled - dried"},
    losses=("evaporation",),
    parameters={
        "cmax": Parameter("Largest capacity", "mm", 1, 2000, 350, log=True, spread=0.15),
        "bexp": Parameter("Spread of capacities", "-", 0.02, 3, 0.4, log=True),
    },
    processes=("soil",),
    prefixed=False,
    searched=False,
)

ROUTING = Element(
    name="hymod_routing",
    role=Role.ROUTING,
    summary="HYMOD's three quick stores beside one slow store",
    source=_SOURCE,
    storages={"slow": "0", "first": "0", "second": "0", "third": "0"},
    formulas={
        "quick_share": laws.per_step("Rq"),
        "slow_share": laws.per_step("Rs"),
        "in_slow": "slow + dt * (1 - alpha) * inflow",
        "in_first": "first + dt * alpha * inflow",
        "in_second": "second + quick_share * in_first",
        "in_third": "third + quick_share * in_second",
        "outflow": "(quick_share * in_third + slow_share * in_slow) / dt",
    },
    updates={
        "slow": "in_slow * (1 - slow_share)",
        **{name: f"in_{name} * (1 - quick_share)" for name in ("first", "second", "third")},
    },
    parameters={
        "alpha": share("Share of quick flow", 0.01, 0.99, 0.6),
        "Rs": Parameter("Recession of the slow store", "1/d", 5e-4, 0.2, 0.02, log=True, most=1),
        "Rq": Parameter("Recession of the quick stores", "1/d", 0.1, 0.99, 0.6, most=1),
    },
    processes=("cascade", "groundwater", "split"),
    prefixed=False,
    searched=False,
)
