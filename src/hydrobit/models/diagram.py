"""A model's stores and fluxes as a picture."""

from collections.abc import Mapping

from hydrobit.models.drawing import draw
from hydrobit.models.model import Model


def diagram(model: Model, totals: Mapping[str, str] | None = None) -> str:
    """The model as an SVG image.

    `totals` adds a text to each flux, by its name in a detailed run, such as `soil_evaporation`,
    and to `precipitation` and `discharge`.
    """
    return draw(model.chain, model.title, totals or {})
