"""Stores that carry runoff to the river."""

from dataclasses import replace

from hydrobit.models import laws
from hydrobit.models.element import Element, Option, Parameter, Role

_RATE = Parameter("Outflow at 1 mm", "mm^(1-exponent)/d", 1e-4, 10, 0.05, log=True)

FAST = Element(
    name="fast",
    role=Role.ROUTING,
    summary="The fast store of SUPERFLEX, with a power law",
    source="Fenicia et al. (2014)",
    storages={"storage": "0"},
    formulas={"outflow": f"rate * {laws.power('storage', 'exponent')}"},
    parameters={
        "rate": _RATE,
        "exponent": Parameter("Growth with storage", "-", 0.1, 10, 1.5, log=True, off=1),
        "smoothing": Parameter("Storage that limits evaporation", "mm", 0.01, 2, 0.5, log=True),
    },
    options={
        "linear": Option(
            "Outflow in proportion to storage",
            {"outflow": "rate * storage"},
            parameters={"rate": replace(_RATE, unit="1/d")},
        ),
        "evaporating": Option(
            "Evaporates",
            {"evaporation": f"demand * {laws.tessier('storage', 'smoothing')}"},
            losses=("evaporation",),
        ),
    },
    searched=False,
)


def _linear(name: str, low: float, high: float, typical: float) -> Element:
    return Element(
        name=name,
        role=Role.ROUTING,
        summary=f"The {name} store of SUPERFLEX, which is linear",
        source="Fenicia et al. (2014)",
        storages={"storage": "0"},
        formulas={"outflow": "rate * storage"},
        parameters={"rate": Parameter("Outflow per mm", "1/d", low, high, typical, log=True)},
        searched=False,
    )


SLOW = _linear("slow", 1e-7, 1, 0.01)
RIPARIAN = _linear("riparian", 0.05, 4, 1)

# Stating a power law by its residence time at a common flow keeps rate and exponent independent.
_POWER_LAW = f"2 * {laws.power('storage / (2 * time)', 'exponent')}"
_EXPONENT = Parameter("Growth of outflow with storage", "-", 1, 8, 2.4, log=True, off=1)
_EVAPORATING = Option(
    "Plants draw on it when the soil is dry",
    {"evaporation": f"reach * demand * {laws.monod('storage / (storage + 5)', '1')}"},
    losses=("evaporation",),
)
_LEAKING = Option(
    "Loses water to deep groundwater",
    {"leakage": "leak * storage / (storage + 5)"},
    losses=("leakage",),
    processes=("exchange",),
)
_LOSSES = {
    "reach": Parameter(
        "Share of unmet demand in reach", "-", 0.003, 1, 0.1, log=True, off=0.003, most=1
    ),
    "leak": Parameter("Fastest leakage", "mm/d", 0.003, 5, 0.15, log=True, off=0.003),
}

STORE = Element(
    name="store",
    role=Role.ROUTING,
    summary="A store for storm flow, with a power law",
    source="Wittenberg (1999)",
    storages={"storage": "0"},
    formulas={"drained": _POWER_LAW, "outflow": "drained"},
    parameters={
        "time": Parameter("Residence time at 2 mm a day", "d", 0.02, 300, 4, log=True, off=0.02),
        "exponent": _EXPONENT,
        "threshold": Parameter("Storage that spills", "mm", 1, 400, 30, log=True, off=400),
        "spill_rate": Parameter("Spill per mm over it", "1/d", 0.01, 10, 0.4, log=True, off=0.01),
        "percolation": Parameter("Fastest percolation", "mm/d", 0.02, 30, 1.5, log=True, off=0.02),
        **_LOSSES,
    },
    options={
        "linear": Option("Outflow in proportion to storage", {"drained": "storage / time"}),
        "threshold": Option(
            "Spills above a threshold",
            {"outflow": "drained + spill_rate * max(storage - threshold, 0)"},
        ),
        "percolation": Option(
            "Percolates to a second branch",
            {"recharge": "percolation * storage / (storage + 2)"},
            outflows=("recharge",),
        ),
        "evaporating": _EVAPORATING,
        "leaking": _LEAKING,
    },
)

GROUNDWATER = Element(
    name="groundwater",
    role=Role.ROUTING,
    summary="A linear store for base flow, which starts at a flow of 0.3 mm a day",
    source="Maillet (1905)",
    storages={"storage": "start"},
    formulas={"outflow": "storage / time", "start": "0.3 * time"},
    parameters={
        "time": Parameter("Residence time at 2 mm a day", "d", 3, 700, 30, log=True),
        "exponent": _EXPONENT,
        **_LOSSES,
    },
    options={
        "power": Option(
            "Outflow as a power of storage",
            {"outflow": _POWER_LAW, "start": "2 * time * 0.15**(1 / exponent)"},
        ),
        "evaporating": _EVAPORATING,
        "leaking": _LEAKING,
    },
)

HILLSLOPE = Element(
    name="hillslope",
    role=Role.ROUTING,
    summary="A store with a power law, whose saturated foot sheds inflow at once",
    source="the saturated area of Beven and Kirkby (1979)",
    storages={"storage": "2 * time * 0.15**(1 / exponent)"},
    formulas={"drained": _POWER_LAW, "outflow": "drained + inflow * drained / (drained + half)"},
    parameters={
        "time": Parameter("Residence time at 2 mm a day", "d", 1, 700, 8, log=True),
        "exponent": _EXPONENT,
        "half": Parameter("Drainage at which half is shed", "mm/d", 0.3, 300, 8, log=True, off=300),
    },
    processes=("store",),
)

CASCADE = Element(
    name="cascade",
    role=Role.ROUTING,
    summary="Three equal linear stores in a row, each solved by implicit Euler",
    source="Nash (1957)",
    storages={"upper": "0", "middle": "0", "lower": "0"},
    formulas={
        "rate": "3 / time",
        "first": "(upper + dt * inflow) / (1 + dt * rate)",
        "second": "(middle + dt * rate * first) / (1 + dt * rate)",
        "third": "(lower + dt * rate * second) / (1 + dt * rate)",
        "outflow": "rate * third",
    },
    updates={"upper": "first", "middle": "second", "lower": "third"},
    parameters={"time": Parameter("Mean travel time", "d", 0.01, 60, 0.8, log=True, off=0.01)},
)
