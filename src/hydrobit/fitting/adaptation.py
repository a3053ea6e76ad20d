"""Adapting a structure to what is known of a catchment."""

from collections.abc import Collection

from hydrobit.models.elements import BUILT_IN
from hydrobit.models.model import Model
from hydrobit.models.tree import Part, part, rebuild, walk
from hydrobit.models.wiring import wire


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
    place = sum(item.element.role < new.element.role for item in model.chain[:1])
    return Model((*model.chain[:place], new, *model.chain[place:]))
