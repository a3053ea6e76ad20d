"""Every element that a model can name."""

import keyword

from hydrobit.errors import InputError
from hydrobit.models.element import Element
from hydrobit.models.elements import (
    arithmetic,
    forcing,
    gr4j,
    hbv,
    hymod,
    routing,
    snow,
    soil,
    stores,
)
from hydrobit.models.equations import parse, resolve

BUILT_IN = {
    value.name: value
    for module in (forcing, snow, soil, stores, routing, gr4j, hbv, hymod, arithmetic)
    for value in vars(module).values()
    if isinstance(value, Element)
}
ELEMENTS = dict(BUILT_IN)


def register(element: Element) -> Element:
    """Make an element of your own known to the model text and to the open search."""
    names = (element.name, *element.options, *element.parameters, *element.formulas)
    for name in (*names, *element.storages, *element.memories, *element.lags):
        plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        if not plain or not parse(name).is_Symbol:
            raise InputError(
                f"{name!r} is no usable name. Use letters, digits and underscores, "
                "and avoid constants such as e and pi."
            )
    if element.name in BUILT_IN or element.name != element.name.lower():
        raise InputError(f"Call the element {element.name!r} by a new name in lower case.")
    for name, p in element.parameters.items():
        if not p.low <= p.typical <= p.high or p.low == p.high or (p.log and p.low <= 0):
            raise InputError(
                f"The range of {name} must hold its typical value, and be positive if logarithmic."
            )
    for options in ((), *((option,) for option in element.options)):
        resolve(element, options)
    ELEMENTS[element.name] = element
    return element
