"""Adapting a structure to what is known of a catchment.

Elements and options declare which series or fact calls for them, so nothing here names one.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from hydrobit.engine.inputs import Inputs, inputs_of
from hydrobit.errors import InputError
from hydrobit.models.element import Role
from hydrobit.models.elements import BUILT_IN, snow
from hydrobit.models.elements.cemaneige import GRADIENT
from hydrobit.models.elements.routing import ZONES
from hydrobit.models.model import Model
from hydrobit.models.tree import Chain, Part, part, rebuild, stage_of, walk, with_option
from hydrobit.models.wiring import wire
from hydrobit.models.zones import zones_of
from hydrobit.records import Record
from hydrobit.records.variables import numbered, series_of

Facts = Mapping[str, float]
"""What is known of a catchment. A `given` parameter takes the fact of its own name."""
RISES = tuple(snow.RISES)
"""How far each fifth of the area lies above the mean height, in m."""


def facts_of(record: Record, inputs: Inputs, hypsometry: Sequence[float] = ()) -> dict[str, float]:
    facts: dict[str, float] = {"short_steps": 1} if inputs.step_days < 1 else {}
    if len(heights := tuple(hypsometry) or record.heights) == 1:
        raise InputError("--hypsometry needs two elevations or more.")
    if heights:
        middles = np.quantile(heights, (np.arange(len(RISES)) + 0.5) / len(RISES))
        facts |= zip(RISES, (middles - middles.mean()).round(9).tolist(), strict=True)
    if _snow_may_last(inputs, facts.get(RISES[-1], 600)):
        facts["lasting_snow"] = 1
    if {"temperature", "precipitation"} <= inputs.series.keys():
        facts["yearly_snowfall"] = _yearly_snowfall(inputs, [facts.get(name, 0) for name in RISES])
    if {"tmin", "tmax"} <= inputs.series.keys():
        facts["usual_range"] = round(
            max(np.mean(inputs.series["tmax"] - inputs.series["tmin"]), 1), 2
        )
    if glacier := record.attributes.get("glacier"):
        facts |= {"glacier": glacier, "thickness": _ice_thickness(glacier * (record.area or 50))}
    gauges = range(1, len(series_of("upstream", inputs.series)) + 1)
    areas = record.inflow_areas
    if gauges and not (record.area and len(areas) == len(gauges)):
        raise InputError("--inflow needs --area, and an --inflow-area for each of its gauges.")
    return facts | {numbered("area", n): areas[n - 1] / (record.area or 1) for n in gauges}


def _ice_thickness(area: float) -> float:
    """In m of water, from the km² of ice, by the scaling of Chen and Ohmura (1990).

    A large area is many glaciers, each far smaller, hence the limit. Were the thickness fitted,
    thick ice would stand in for precipitation that the gauges miss.
    """
    return round(min(max(0.9 * 28.5 * area**0.357, 20), 80), 1)


def _yearly_snowfall(inputs: Inputs, rises: list[float]) -> float:
    """In mm, as CemaNeige divides the precipitation of its layers."""
    air = inputs.series["temperature"] - 0.0048 * np.array(rises)[:, None]
    wetness = np.exp(GRADIENT * np.array(rises))
    solid = wetness @ ((3 - air) / 4).clip(0, 1) / wetness.sum()
    return float(365.25 * np.mean(solid * inputs.series["precipitation"]))


def with_facts(model: Model, record: Record) -> Model:
    """The model, with what the record tells of any given parameter that still lacks a value."""
    given = [name for name, parameter in model.definitions.items() if parameter.given]
    if not (lacking := given and [name for name in given if name not in model.parameters]):
        return model
    found = given_values(model, facts_of(record, inputs_of(record)))
    return model.with_parameters({name: found[name] for name in lacking if name in found})


def given_values(model: Model, facts: Facts) -> dict[str, float]:
    """The facts under the names of the model's parameters that take them."""
    return {names[own]: facts[own] for *_, names in model.parts() for own in names if own in facts}


def _snow_may_last(inputs: Inputs, rise: float) -> bool:
    """Whether more snow falls than a slow melt could remove, somewhat above this height in m."""
    if not {"temperature", "precipitation"} <= inputs.series.keys():
        return False
    air = inputs.series["temperature"] - 0.0065 * rise - 2
    return bool(inputs.series["precipitation"] @ (air < 1) > 2.5 * air.clip(0).sum())


def adapted(model: Model, weather: Collection[str], facts: Facts, *, trial: bool = False) -> Model:
    """The model with all that these series and facts call for. Its own parts get options that
    are a matter of choice only as a `trial`, which a search may undo."""
    known, own = {*weather, *facts}, {item.element for item in walk(model.chain)}

    def completed(item: Part) -> Part:
        for name, option in item.element.options.items():
            wanted = trial or not option.searched or item.element not in own
            item = with_option(item, name) if wanted and option.called_for_by in known else item
        return item

    for element in BUILT_IN.values():
        if element.called_for_by in known and all(p.element != element for p in walk(model.chain)):
            model = _with_part(model, part(element))
    chain = rebuild(model.chain, completed)
    if RISES[0] in facts and ignores_heights(chain):
        chain = _in_zones(chain, [facts[name] for name in RISES])
    return with_pet_fallback(Model(chain), weather)


def ignores_heights(chain: Chain) -> bool:
    """Whether some snow lies neither in bands of given heights nor in zones."""
    return any(
        item.element.role is Role.SNOW
        and "temperature" in item.equations.inputs
        and RISES[0] not in item.equations.parameters
        for item in chain
    )


def _in_zones(chain: Chain, heights: list[float]) -> Chain:
    """The snow and a soil right after it, run in zones."""
    start = next(i for i, item in enumerate(chain) if item.element.role is Role.SNOW)
    after = chain[start + 1 : start + 2]
    end = start + 1 + any(item.element.role is Role.SOIL and not item.branches for item in after)
    zoned = part(ZONES, branches=(chain[start:end],), zones=zones_of([round(h) for h in heights]))
    return (*chain[:start], zoned, *chain[end:])


def with_pet_fallback(model: Model, weather: Collection[str]) -> Model:
    """The model, with the option that stands in for any series that it needs and the data lack."""
    for element in BUILT_IN.values():
        for name, option in element.options.items():
            if option.stands_in_for in wire(model).weather.difference(weather):
                model = _with_part(model, part(element, (name,)))
    return model


def _with_part(model: Model, new: Part) -> Model:
    if any(item.element == new.element for item in walk(model.chain)):
        return Model(
            rebuild(model.chain, lambda item: new if item.element == new.element else item)
        )
    later = (i for i, item in enumerate(model.chain) if stage_of(item) > new.element.role)
    place = len(model.chain) if new.element.role is Role.CHANNEL else next(later, len(model.chain))
    return Model((*model.chain[:place], new, *model.chain[place:]))
