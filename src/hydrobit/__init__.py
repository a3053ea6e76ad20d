"""Find the rainfall-runoff model of a catchment, and measure it in bits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hydrobit.errors import InputError as InputError

# Names load on first use, so that `hydrobit --help` does not wait for pandas.
_HOMES = {
    "HydrobitError": "errors",
    "HydrobitWarning": "errors",
    "InputError": "errors",
    "Record": "records",
    "example": "records",
    "inspect": "records",
    "read": "records",
    "Predictive": "scores",
    "bits": "scores",
    "score": "scores",
    "Element": "models",
    "Lag": "models",
    "Model": "models",
    "Option": "models",
    "Parameter": "models",
    "Role": "models",
    "model": "models",
    "register": "models",
    "simulate": "workflows.simulate",
    "run": "workflows.simulate",
    "forecast": "workflows.simulate",
    "calibrate": "workflows.fitting",
    "discover": "workflows.fitting",
    "Result": "workflows.result",
    "load": "workflows.result",
    "glue": "workflows.uncertainty",
    "pareto": "workflows.uncertainty",
    "source_code": "export",
    "batch": "workflows.batch",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hydrobit' has no attribute {name!r}")
    return getattr(import_module(f"hydrobit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
