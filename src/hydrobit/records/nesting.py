"""Gauges on one river, and the land between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter

import pandas as pd

from hydrobit.errors import InputError, unknown
from hydrobit.records.formats.names import bare
from hydrobit.records.record import Record
from hydrobit.records.variables import MAX_SERIES, numbered, variable

NEGATIVE = 0.05
"""Weather covers all the land above each gauge only if taking the upper parts away leaves less
negative rain than this share of the total. Rounding and other grids leave a little."""


@dataclass(frozen=True)
class Gauge:
    area: float
    """In km², of all the land above it."""
    above: dict[str, float | None]
    """The next gauges upstream, with the km from each."""
    nested_weather: bool = True
    """Whether its file's weather covers all that land, and not only the part below those gauges."""


def river(
    areas: Mapping[str, float | None], links: Mapping[str, tuple[str, float | None]]
) -> dict[str, Gauge]:
    """The gauges, upstream first, once it is certain that they form trees of nested areas."""
    above: dict[str, dict[str, float | None]] = {name: {} for name in areas}
    spelt = {bare(name): name for name in areas} | {name: name for name in areas}
    for name, (target, km) in links.items():
        if not (below := spelt.get(target) or spelt.get(bare(target))):
            raise unknown(f"gauge downstream of {name}:", target, areas)
        above[below][name] = km
    try:
        order = list(TopologicalSorter(above).static_order())
    except CycleError as error:
        cycle = " to ".join(error.args[1])
        raise InputError(f"The river runs in a cycle, from {cycle}. Correct downstream.") from None
    gauges: dict[str, Gauge] = {}
    for name in order:
        if not (area := areas[name]):
            raise InputError(f"The gauge {name} has no area. Give each one's in km².")
        if (inner := sum(gauges[other].area for other in above[name])) >= area:
            raise InputError(
                f"The areas do not nest: {name} has {area:g} km², and {' and '.join(above[name])} "
                f"above it {inner:g}. Each area covers all the land above its gauge."
            )
        if len(above[name]) > MAX_SERIES:
            raise InputError(f"Over {MAX_SERIES} gauges lie right above {name}. Leave some out.")
        gauges[name] = Gauge(area, above[name])
    return gauges


def on_shared_dates(own: Record, others: Sequence[Record]) -> Record:
    dates = own.dates
    for other in others:
        dates = dates.intersection(other.dates)
        if other.step != own.step or dates.empty:
            raise InputError(f"{own.name} and {other.name} need the same time step and dates.")
    return replace(own, data=own.data.loc[dates[0] : dates[-1]])


def _remainder(own: Record, above: Sequence[Record]) -> pd.DataFrame:
    """What is left of each series that all have, once the areas above are taken away."""
    names = [n for n in own.data if not variable(str(n)).is_observation]
    total, area = own.data[names] * (own.area or 0), own.area or 0
    for other in above:
        total = total - other.data.reindex(own.dates, columns=names) * (other.area or 0)
        area -= other.area or 0
    return (total / area).dropna(axis=1)


def looks_nested(own: Record, above: Sequence[Record]) -> bool:
    rain = _remainder(own, above)["precipitation"]
    return bool(-rain.clip(upper=0).sum() <= NEGATIVE * rain.sum())


def local(own: Record, above: Sequence[Record]) -> Record:
    """The record of the land below these gauges, from one that covers theirs too."""
    rest = _remainder(own, above)
    weather = {str(n): values.clip(*variable(str(n)).limits) for n, values in rest.items()}
    facts = {n: v for n, v in own.attributes.items() if not n.startswith("elevation_")}
    if "glacier" in facts:
        km2 = [(one.area or 0, one.attributes.get("glacier", 0)) for one in (own, *above)]
        area, ice = km2[0][0] - sum(a for a, _ in km2[1:]), km2[0][0] * km2[0][1]
        facts["glacier"] = min(max(ice - sum(a * share for a, share in km2[1:]), 0) / area, 1)
    # Snow and evaporation that were observed over the whole say little of a part.
    kept = [n for n in own.data if not str(n).startswith("observed_")]
    return replace(own, data=own.data[kept].assign(**weather), attributes=facts, covered={})


def with_inflows(
    own: Record, flows: Sequence["pd.Series[float]"], areas: Sequence[float]
) -> Record:
    series = {numbered("upstream", n): flow[own.dates] for n, flow in enumerate(flows, 1)}
    sizes = {numbered("inflow_area", n): area for n, area in enumerate(areas, 1)}
    return replace(own, data=own.data.assign(**series), attributes=own.attributes | sizes)
