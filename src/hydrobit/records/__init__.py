"""Files, units and time axis to one checked Record."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hydrobit.records.folders import catchments as catchments
    from hydrobit.records.reading import example as example
    from hydrobit.records.reading import read as read
    from hydrobit.records.reading import read_columns as read_columns
    from hydrobit.records.record import VARIABLES as VARIABLES
    from hydrobit.records.record import Record as Record
    from hydrobit.records.summary import describe as describe
    from hydrobit.records.summary import inspect as inspect

# Names load on first use, so that the command line can list the options without pandas.
_HOMES = {
    "Record": "record",
    "VARIABLES": "record",
    "catchments": "folders",
    "describe": "summary",
    "example": "reading",
    "inspect": "summary",
    "read": "reading",
    "read_columns": "reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
