"""Flux laws, elements, the tree and its text form, and the named models."""

from hydrobit.models.element import Element, Lag, Option, Parameter, Role
from hydrobit.models.elements import ELEMENTS, register
from hydrobit.models.named import NAMED, SUPERFLEX
from hydrobit.models.storage import ModelLike, model
from hydrobit.models.value import Model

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
