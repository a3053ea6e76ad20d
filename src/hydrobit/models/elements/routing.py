"""Splits, lags and the channel."""

from hydrobit.models import laws
from hydrobit.models.element import Element, Lag, Option, Parameter, Role, share

SPLIT = Element(
    name="split",
    role=Role.JUNCTION,
    summary="Sends a share to the first branch and the rest to the second",
    source="Fenicia et al. (2011)",
    formulas={"first": "share * inflow", "second": "inflow - first"},
    outflows=("first", "second"),
    parameters={"share": share("Share of the first branch", 0, 1, 0.4, spread=0.4)},
)


DIVIDE = Element(
    name="divide",
    role=Role.JUNCTION,
    summary="Sends more of the flow to the first branch as the flow grows",
    source="the quick paths that open in large storms",
    formulas={"first": "share * inflow**2 / (inflow + half)", "second": "max(inflow - first, 0)"},
    outflows=("first", "second"),
    parameters={
        "share": share("Largest share of the first branch", 0, 1, 0.6, spread=0.3),
        "half": Parameter("Inflow that gives half of that share", "mm/d", 0.1, 200, 6, log=True),
    },
    processes=("split",),
)


def _shape(summary: str, arrived: str) -> Option:
    return Option(summary, group="shape", lags={"outflow": Lag("inflow", arrived, "time")})


LAG = Element(
    name="lag",
    role=Role.ROUTING,
    summary="Delays water by a rising half-triangle",
    source="Fenicia et al. (2011)",
    lags={"outflow": Lag("inflow", laws.HALF_TRIANGLE, "time")},
    parameters={
        "time": Parameter(
            "Length of the lag", "d", 1 / 1440, 10, 1.6, True, 0, duration=True, most=366
        )
    },
    options={
        "triangle": _shape("A symmetric triangle", laws.TRIANGLE),
        "uniform": _shape("Spread evenly", "t"),
        "falling": _shape("A falling half-triangle", "1 - (1 - t)**2"),
        "late": _shape("Nearly all at the end, as a pure delay", "t**5"),
    },
)

ZONES = Element(
    name="zones",
    role=Role.JUNCTION,
    summary="Runs its branch in zones of given heights and areas, with shared parameters",
    source="Bergström (1976)",
    formulas={"air": "temperature - lapse_rate * rise / 1000"},
    outflows=("air",),
    inputs={"rise": "m"},
    parameters={"lapse_rate": Parameter("Cooling with height", "°C/km", 3, 9, 6)},
    searched=False,
)

EXCHANGE = Element(
    name="exchange",
    role=Role.CHANNEL,
    summary="Gains or loses groundwater across the divide, in proportion to the flow",
    source="Le Moine et al. (2007)",
    formulas={"outflow": "factor * inflow", "groundwater": "outflow - inflow"},
    gains=("groundwater",),
    parameters={"factor": Parameter("Flow after over before", "-", 0.2, 2.5, 1, True, spread=0.12)},
)

CHANNEL = Element(
    name="channel",
    role=Role.CHANNEL,
    summary="Loses water through the river's bed, so that it can run dry",
    source="the bed losses of dry-land rivers",
    formulas={"seepage": "min(inflow, wanted)", "wanted": "loss", "outflow": "inflow - seepage"},
    losses=("seepage",),
    parameters={
        "loss": Parameter("Largest loss", "mm/d", 1e-3, 3, 0.03, log=True, off=1e-3),
    },
    options={
        "thirsty": Option(
            "The loss follows unmet demand",
            {"wanted": "loss * demand"},
            parameters={
                "loss": Parameter("Loss over unmet demand", "-", 1e-3, 3, 0.03, log=True, off=1e-3)
            },
        ),
    },
)

RIVERBANK = Element(
    name="riverbank",
    role=Role.CHANNEL,
    summary="Plants along the river draw on it for demand that the soil left unmet",
    source="the evaporation of riparian zones",
    formulas={
        "wanted": "reach * demand",
        "evaporation": "inflow * wanted / (inflow + wanted + 1e-6)",
        "outflow": "max(inflow - evaporation, 0)",
    },
    losses=("evaporation",),
    parameters={
        "reach": share("Share of unmet demand in reach", 0.001, 1, 0.1, log=True, off=0.001)
    },
)
