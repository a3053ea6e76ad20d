"""Files, units and time axis to one checked Record."""

from hydrobit.records.reading import example, read, read_columns
from hydrobit.records.record import VARIABLES, Record
from hydrobit.records.summary import describe

__all__ = ["VARIABLES", "Record", "describe", "example", "read", "read_columns"]
