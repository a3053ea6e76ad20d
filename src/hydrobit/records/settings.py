"""Whether the reading options can be right, before any file is opened."""

import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from hydrobit.errors import InputError, unknown
from hydrobit.records.conversion import given_unit
from hydrobit.records.options import Options, inflow_areas
from hydrobit.records.record import ATTRIBUTE
from hydrobit.records.units import LARGEST_AREA
from hydrobit.records.variables import VARIABLES, variable
from hydrobit.runtime.keywords import check_keywords, only


def checked(given: Mapping[str, Any]) -> Options:
    check_keywords(given, Options)
    options = only(Options, given)
    area: Any = options.get("area")
    latitude: Any = options.get("latitude")
    if area is not None and not (isinstance(area, Real) and float(area) > 0):
        raise InputError(f"--area is {area!r}. Give a positive number of km².")
    if area is not None and float(area) > LARGEST_AREA:
        raise InputError(
            f"--area {float(area):g} is larger than the Amazon basin and would give an impossible "
            "runoff ratio. Give it in km², not m²."
        )
    if latitude is not None and not (isinstance(latitude, Real) and abs(float(latitude)) <= 90):
        raise InputError(f"--latitude is {latitude!r}. Give degrees north, from -90 to 90.")
    for name, value in options.get("attribute", {}).items():
        if not re.fullmatch(ATTRIBUTE, name):
            raise InputError(
                f"Unknown attribute {name!r}. Choose from: elevation, slope, forest, sand, clay, "
                "glacier, longitude, and elevation_0 to elevation_100."
            )
        ranges = {"elevation": (-500, 9000), "slope": (0, 90), "longitude": (-180, 360)}
        low, high = ranges.get(name.partition("_")[0], (0, 1))
        if not (isinstance(value, Real) and low <= float(value) <= high):
            raise InputError(f"The attribute {name} is {value!r}. Give it within {low} and {high}.")
    for name in options.get("input", {}):
        if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or name in ("date", "period"):
            raise InputError(f"--input cannot be called {name!r}. Give it a name for formulas.")
    for name in options.get("observed", {}).keys() - {"swe", "evaporation"}:
        raise unknown("observation", name, ("swe", "evaporation"))
    if not all(above > 0 for above in inflow_areas(options)):
        raise InputError("--inflow-area takes a positive number of km² for each --inflow.")
    if area is not None and sum(inflow_areas(options)) >= area:
        raise InputError(
            f"The area above the --inflow, {sum(inflow_areas(options)):g} km², must be part of "
            f"the catchment's --area, {area:g} km². Leave out a gauge that lies above another."
        )
    if not str(options.get("skip", 0)).isdecimal():
        raise InputError(f"--skip is {options['skip']!r}. Give a number of lines.")
    separator = options.get("separator", "tab")
    if separator not in ("tab", "space") and not re.fullmatch(r"[\t !#-/:-@|~^]", str(separator)):
        raise InputError(f"--separator is {separator!r}. Give one mark, tab or space.")
    if "point" in options:
        point: Any = options["point"]
        numbers = isinstance(point, Sequence) and all(isinstance(one, Real) for one in point)
        if not (numbers and len(point) == 2 and abs(point[0]) <= 90 and abs(point[1]) <= 360):
            raise InputError(f"--point is {point!r}. Give latitude and longitude in degrees.")
        if "outline" in options:
            raise InputError("Give either --outline or --point.")
    for known in (*VARIABLES.values(), variable("upstream")):
        given_unit(known, options)
    return options
