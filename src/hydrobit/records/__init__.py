"""Files, units and time axis to one checked Record."""

lazy from hydrobit.records.formats.folders import catchments
lazy from hydrobit.records.frames import read_columns, read_flows
lazy from hydrobit.records.reading import EXAMPLE, EXAMPLE_FACTS, example, read, read_for
lazy from hydrobit.records.record import Record
lazy from hydrobit.records.summary import describe, inspect

__all__ = [
    "EXAMPLE",
    "EXAMPLE_FACTS",
    "Record",
    "catchments",
    "describe",
    "example",
    "inspect",
    "read",
    "read_columns",
    "read_flows",
    "read_for",
]
