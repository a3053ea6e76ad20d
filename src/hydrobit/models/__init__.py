"""Flux laws, elements, the tree and its text form, and the named models."""

from hydrobit.models.element import Element, Lag, Option, Parameter, Role
from hydrobit.models.elements import ELEMENTS, register
from hydrobit.models.model import Model
from hydrobit.models.named import NAMED, SUPERFLEX
from hydrobit.models.toml_io import ModelLike, model

__all__ = [
    "ELEMENTS",
    "NAMED",
    "SUPERFLEX",
    "Element",
    "Lag",
    "Model",
    "ModelLike",
    "Option",
    "Parameter",
    "Role",
    "model",
    "register",
]
