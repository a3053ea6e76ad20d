"""The elements that come with hydrobit."""

from hydrobit.models.element import Element
from hydrobit.models.elements import (
    arithmetic,
    cemaneige,
    forcing,
    gauges,
    gr,
    hbv,
    hymod,
    routing,
    snow,
    soil,
    stores,
)

BUILT_IN = {
    value.name: value
    for module in (
        forcing,
        gauges,
        snow,
        soil,
        stores,
        routing,
        gr,
        cemaneige,
        hbv,
        hymod,
        arithmetic,
    )
    for value in vars(module).values()
    if isinstance(value, Element)
}
