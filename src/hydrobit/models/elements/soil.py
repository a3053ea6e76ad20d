"""The canopy, the surface and the soil: where rain is divided into runoff and evaporation."""

from hydrobit.models import laws
from hydrobit.models.element import Element, Option, Parameter, Role, share

INTERCEPTION = Element(
    name="interception",
    role=Role.CANOPY,
    summary="Wets the canopy, which evaporates first",
    source="Fenicia et al. (2014)",
    storages={"storage": "0"},
    capacity="capacity",
    formulas={
        "x": "storage / capacity",
        "outflow": f"inflow * {laws.hyperbolic('x', 'smoothing')}",
        "evaporation": f"demand * {laws.monod('x', 'smoothing')}",
    },
    losses=("evaporation",),
    parameters={
        "capacity": Parameter("Largest storage", "mm", 0.1, 20, 3, log=True, off=0.1, spread=0.15),
        "smoothing": Parameter("Softness of the threshold", "-", 0.001, 1, 0.25, log=True),
    },
)

INFILTRATION = Element(
    name="infiltration",
    role=Role.SURFACE,
    summary="Sheds rain that falls faster than the ground takes it",
    source="Horton (1933)",
    memories={"cold": "0"},
    formulas={
        "open": "1",
        "outflow": "open * min(inflow, capacity * tanh(inflow / capacity))",
        "excess": "inflow - outflow",
    },
    updates={"cold": "cooled"},
    outflows=("outflow", "excess"),
    parameters={
        "capacity": Parameter(
            "Fastest infiltration", "mm/d", 5, 3000, 150, log=True, off=3000, spread=0.15
        ),
        "sealed": share("Share of the ground that frost seals", 0, 1, 0.15, off=0),
        "frost_point": Parameter("Ground temperature that seals half of it", "°C", -10, 6, -2),
        "frost_time": Parameter("Time for the ground to cool", "d", 3, 120, 25, log=True),
    },
    options={
        "frost": Option(
            "Frozen ground takes less",
            {
                "cooled": "temperature + (cold - temperature) * exp(-dt / frost_time)",
                "open": "1 - sealed / (1 + exp((cooled - frost_point) / 1.5))",
            },
        )
    },
)


def _shape(typical: float) -> Parameter:
    return Parameter("Shape of the runoff law", "-", 0.001, 10, typical, log=True, spread=0.2)


def _runoff(summary: str, law: str, shape: float = 2.5) -> Option:
    return Option(summary, {"share": law}, group="law", parameters={"shape": _shape(shape)})


SOIL = Element(
    name="soil",
    role=Role.SOIL,
    summary="Evaporates, and sheds a share of the inflow that grows as a power of wetness",
    source="Fenicia et al. (2011, 2014)",
    storages={"storage": "initial * capacity"},
    capacity="capacity",
    formulas={
        "x": "storage / capacity",
        "share": laws.power("x", "shape"),
        "outflow": "inflow * share",
        "evaporation": f"demand * {laws.monod('x', 'smoothing')}",
    },
    losses=("evaporation",),
    parameters={
        "capacity": Parameter("Largest storage", "mm", 0.1, 1e4, 250, log=True, spread=0.07),
        "shape": _shape(2.5),
        "smoothing": Parameter(
            "Wetness that limits evaporation", "-", 0.01, 10, 0.25, log=True, spread=0.45
        ),
        "initial": share("Wetness at the start", 0, 1, 0.5),
        "drainage": Parameter("Drainage when full", "mm/d", 1e-6, 2, 0.05, log=True, off=1e-3),
        "sensitivity": Parameter("Effect of intensity", "d/mm", 0, 0.1, 0.01, off=0, spread=0.15),
        "steepness": Parameter("Steepness of the runoff law", "-", 1, 30, 7, log=True),
        "midpoint": share("Wetness at which runoff rises fastest", 0.1, 1, 0.85),
        "percolation": Parameter("Percolation when full", "mm/d", 0.02, 50, 3, True, off=0.02),
        "percolation_exponent": Parameter("Its growth with wetness", "-", 1, 16, 5, log=True),
    },
    options={
        "linear": _runoff("Runoff in proportion to wetness", "x"),
        "hyperbolic": _runoff("Runoff near saturation", laws.hyperbolic("x", "shape"), 0.15),
        "reflected": _runoff(
            "Runoff from a range of depths", laws.reflected_power("x", "shape"), 0.2
        ),
        "monod": _runoff("Runoff from slight wetness on", laws.monod("x", "shape"), 5),
        "tessier": _runoff(
            "Runoff that levels off exponentially",
            f"{laws.tessier('x', 'shape')} / {laws.tessier('1', 'shape')}",
            5,
        ),
        "logistic": _runoff("Runoff past a wetness", laws.logistic("x", "steepness", "midpoint")),
        "intensity": _runoff(
            "Runoff that rises with intensity too",
            laws.power("x", "shape / (1 + sensitivity * inflow)"),
            3.5,
        ),
        "drainage": Option(
            "Drains to its outflow between storms", {"outflow": "inflow * share + drainage * x"}
        ),
        "percolation": Option(
            "Percolates to a second branch",
            {"recharge": f"percolation * {laws.power('x', 'percolation_exponent')}"},
            outflows=("recharge",),
        ),
    },
)

LAYERS = Element(
    name="layers",
    role=Role.SOIL,
    summary="A thin topsoil that wets and dries first, over a subsoil that percolates",
    source="the two tension zones of Burnash et al. (1973)",
    storages={"upper": "0.3 * top", "lower": "0.6 * capacity"},
    memories={"cold": "0"},
    formulas={
        "frozen": "0",
        "mean": "weight * upper / top + (1 - weight) * lower / capacity",
        "wetness": "min(mean + frozen + dt * inflow / (2 * (top + capacity)), 1)",
        "shed": "dt * inflow * min(wetness**(shape / (1 + sensitivity * inflow)), 1)",
        "wetted": "max(upper + dt * inflow - shed, 0)",
        "dried": "min(wetted, dt * demand * min(wetted / top, 1))",
        "rest": "wetted - dried",
        "seeped": "max(rest - top, rest * (1 - exp(-dt / seep_time)))",
        "filled": "min(lower + seeped, capacity)",
        "x": "filled / capacity",
        "drawn": f"min(filled, max(dt * demand - dried, 0) * {laws.monod('x', 'smoothing')})",
        "moist": "filled - drawn",
        "kept": "moist / (1 + dt * percolation / capacity * x**(percolation_exponent - 1))",
        "outflow": "(shed + max(lower + seeped - capacity, 0)) / dt",
        "recharge": "max(moist - kept, 0) / dt",
        "evaporation": "(dried + drawn) / dt",
    },
    updates={"upper": "rest - seeped", "lower": "kept", "cold": "cooled"},
    outflows=("outflow", "recharge"),
    losses=("evaporation",),
    parameters={
        "top": Parameter("Capacity of the topsoil", "mm", 2, 200, 16, log=True),
        "capacity": Parameter("Capacity of the subsoil", "mm", 20, 3000, 240, log=True),
        "weight": share("Weight of the topsoil in wetness", 0, 1, 0.23),
        "shape": Parameter("Shape of the runoff law", "-", 0.3, 30, 4, log=True),
        "sensitivity": Parameter("Effect of intensity", "d/mm", 0, 0.1, 0.012, off=0),
        "seep_time": Parameter("Time to seep down", "d", 0.5, 200, 13, log=True),
        "smoothing": Parameter("Wetness that limits evaporation", "-", 0.01, 10, 0.4, log=True),
        "percolation": Parameter("Percolation when full", "mm/d", 0.02, 50, 2.5, True, off=0.02),
        "percolation_exponent": Parameter("Its growth with wetness", "-", 1, 16, 6, log=True),
        "sealed": share("Wetness that frost adds", 0, 0.4, 0.06, off=0),
    },
    options={
        "frost": Option(
            "Frozen ground sheds more",
            {
                "cooled": "temperature + (cold - temperature) * exp(-dt / 20)",
                "frozen": "sealed / (1 + exp((cooled + 2) / 1.5))",
            },
        )
    },
    processes=("soil",),
)
