"""Further measured water: more rain gauges or products, and the flow at gauges upstream."""

from hydrobit.models import laws
from hydrobit.models.element import Element, Option, Parameter, Role, share
from hydrobit.records.variables import MAX_SERIES, numbered

_FURTHER = list(enumerate(("second", "third", "fourth", "fifth", "sixth")[: MAX_SERIES - 1], 2))


def _rain_record(n: int) -> Option:
    return Option(
        f"Rain record {n} takes a share from those before it",
        {
            f"taken_{n}": f"share_{n} * precipitation_{n}",
            f"mixed_{n}": f"(1 - share_{n}) * mixed_{n - 1} + timed_{n}",
            f"record_{n}": f"share_{n} * (precipitation_{n} - mixed_{n - 1})",
        },
        parameters={
            f"share_{n}": share(f"Share of record {n}", 0, 1, 1 / n, off=0, spread=0.3),
            f"delay_{n}": Parameter(
                f"How early record {n} is dated", "d", 0, 1, 0.2, off=0, spread=0.3, most=30
            ),
        },
        gains=(f"record_{n}",),
        lags={f"timed_{n}": laws.delayed(f"taken_{n}", f"delay_{n}")},
        called_for_by=f"precipitation_{n}",
    )


GAUGES = Element(
    name="gauges",
    role=Role.GAUGES,
    summary="Blends further records of precipitation with the first, each with its own timing",
    source="the weighted mean of gauges, with fitted weights",
    formulas={f"mixed_{n}": f"mixed_{n - 1}" for n, _ in _FURTHER}
    | {"mixed_1": "inflow", "outflow": f"mixed_{MAX_SERIES}"},
    options={name: _rain_record(n) for n, name in _FURTHER},
    inputs={f"precipitation_{n}": "mm/d" for n, _ in _FURTHER},
    sources=tuple(f"record_{n}" for n, _ in _FURTHER),
    called_for_by="precipitation_2",
)


def _upstream(n: int) -> Option:
    """The first gauge's formulas are the element's own, and each further gauge is an option."""
    series, area, delay, gauged = (numbered(x, n) for x in ("upstream", "area", "delay", "gauged"))
    return Option(
        f"Adds the flow at upstream gauge {n}",
        {
            gauged: f"{area} * {series}",
            f"arriving_{n}": f"arriving_{n + 1} + routed_{n}",
            f"above_{n}": f"above_{n + 1} + {area}",
        },
        parameters={
            area: share(f"Share of the area above gauge {n}", 0, 1, 0.5, given=True),
            delay: Parameter(f"Travel time from gauge {n}", "d", 0, 6, 0.3, off=0, most=366),
        },
        gains=(gauged,),
        lags={f"routed_{n}": laws.delayed(gauged, delay)},
        searched=False,
        called_for_by=series,
    )


_FIRST = _upstream(1)
REACH = Element(
    name="reach",
    role=Role.CHANNEL,
    summary="Replaces the runoff of the land above a gauge by its flow, delayed and flattened",
    source="lag and route (Meyer 1941)",
    storages={"channel": "0", "plain": "0"},
    formulas={
        **{f"{x}_{n}": f"{x}_{n + 1}" for x in ("arriving", "above") for n, _ in _FURTHER},
        **{f"{x}_{MAX_SERIES + 1}": "0" for x in ("arriving", "above")},
        **_FIRST.formulas,
        "in_bed": "arriving_1",
        "released": "(channel + dt * in_bed) / (time + dt)",
        "replaced": "-min(above_1, 1) * inflow",
        "outflow": "inflow + replaced + released",
    },
    updates={"channel": "time * released", "plain": "plain_time * returned"},
    gains=(*_FIRST.gains, "replaced"),
    lags=_FIRST.lags,
    parameters={
        **_FIRST.parameters,
        "time": Parameter("Residence time in the channel", "d", 0.005, 10, 0.1, True, off=0.005),
    },
    options={
        **{name: _upstream(n) for n, name in _FURTHER},
        "floodplain": Option(
            "Flow over the banks is held back on the floodplain",
            {
                "spilt": "spill * max(arriving_1 - bankfull, 0)",
                "returned": "(plain + dt * spilt) / (plain_time + dt)",
                "in_bed": "arriving_1 - spilt + returned",
            },
            parameters={
                "bankfull": Parameter("Flow that fills the banks", "mm/d", 0.1, 100, 4, log=True),
                "spill": share("Share of the excess that spills", 0, 1, 0.6, off=0, spread=0.3),
                "plain_time": Parameter("Residence time on the plain", "d", 0.1, 30, 3, log=True),
            },
            called_for_by="upstream",
        ),
    },
    inputs={numbered("upstream", n): "mm/d" for n in range(1, MAX_SERIES + 1)},
    sources=("replaced", *(numbered("gauged", n) for n in range(1, MAX_SERIES + 1))),
    searched=False,
    called_for_by="upstream",
)
