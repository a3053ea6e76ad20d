"""Making do where the record has no potential evaporation."""

from collections.abc import Set

from hydrobit.models import Model, Role
from hydrobit.models.elements.forcing import EVAPORATION
from hydrobit.models.tree import Part, part, rebuild, walk
from hydrobit.models.wiring import wire


def suited(model: Model, weather: Set[str]) -> Model:
    """The model, with a fitted seasonal demand if it needs PET and there is none."""
    if "pet" in weather or "pet" not in wire(model).forcing:
        return model
    fitted = part(EVAPORATION, ("fitted",))
    if any(item.element is EVAPORATION for item in walk(model.path)):

        def exchange(item: Part) -> Part:
            return part(EVAPORATION, ("fitted",)) if item.element is EVAPORATION else item

        return Model(rebuild(model.path, exchange))
    place = sum(item.element.role is Role.PRECIPITATION for item in model.path[:1])
    return Model((*model.path[:place], fitted, *model.path[place:]))
