"""From sources to one Record."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records.assembly import assemble
from hydrobit.records.checks import LIKE_A_VOLUME
from hydrobit.records.formats import folders
from hydrobit.records.formats.grids import read_outline
from hydrobit.records.formats.sources import open_table
from hydrobit.records.options import Options
from hydrobit.records.record import Record
from hydrobit.records.selection import one_column_each, select
from hydrobit.records.settings import checked
from hydrobit.runtime.keywords import File

if TYPE_CHECKING:
    import xarray


type Source = Record | File | pd.DataFrame | pd.Series[float] | xarray.Dataset
EXAMPLE = Path(__file__).parent / "fulda" / "fulda.csv"
EXAMPLE_FACTS = Options(area=2976.41, latitude=51.0)


def read(*sources: Source, **options: Unpack[Options]) -> Record:
    """Read one catchment's weather and discharge, in mm per step and °C.

    Parameters
    ----------
    *sources
        Files, a data set's folder, pandas DataFrames or xarray Datasets, joined on their dates.
        A Record is returned as it is.
    **options
        The command's data options, such as `discharge="Q"`, `discharge_unit="m3/s"`, `area` in
        km², `latitude` and `fill=True`. `hydrobit.records.options.Options` lists them all.

    Raises
    ------
    InputError
        For data that cannot be right. What is only doubtful is in the record's `warnings`.
    """
    return read_for(None, *sources, **options)


def read_for(
    needed: Collection[str] | None,
    *sources: Source,
    usual: Mapping[str, str] | None = None,
    **options: Unpack[Options],
) -> Record:
    """As `read`, but only the `needed` variables set the record's span or can be refused.

    Any other is kept if it is sound over that span, and else left out with a warning. Where no
    option names a variable, its `usual` column is read, if there is one.
    """
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    if len(sources) == 1 and isinstance(sources[0], Record):
        if any(value is not False and value != {} for value in given.values()):
            raise InputError(f"A Record is already read: give {', '.join(given)} with its source.")
        return sources[0]
    if not sources:
        raise InputError("There is nothing to read. Give the catchment's data files.")
    opened: list[Any] = []
    for source in sources:
        if not isinstance(source, str | os.PathLike):
            opened.append(source)
        elif (path := Path(source).expanduser()).is_dir():
            files, known = folders.choose(path, checked(given))
            opened, given = [*opened, *files], overlaid(known, given)
        else:
            opened += folders.with_companions((path,)) if len(sources) == 1 else [path]
            given = overlaid(folders.side_facts(path), given)
    settings = checked(given)
    expected = [*(usual or {}), *(usual or {}).values()]
    tables = [open_table(source, settings, expected) for source in opened]
    select(tables, settings)
    given = one_column_each(tables, given, usual or {})
    places = [(table.area, table.latitude) for table in tables]
    if "outline" in settings:
        outline, area = read_outline(settings)
        places.append((area, outline.centroid.y))
    if "point" in settings:
        places.append((None, settings["point"][0]))
    for place in places:
        stated = zip(("area", "latitude"), place, strict=True)
        given = {fact: value for fact, value in stated if value is not None} | given
    name = folders.name_of(opened[0]) if isinstance(opened[0], Path) else "catchment"
    if "attributes" in given:
        if name not in (listed := folders.attribute_table(Path(given["attributes"]))):
            raise InputError(f"{given['attributes']} has no row with the id {name!r}.")
        given = overlaid(listed[name], given)
    record = assemble(tables, checked(given), name, needed)
    # One sound catchment in 300 looks so too. An area that was typed may be meant for converting,
    # which one from a table of attributes is not.
    for warning in record.warnings if options.get("area") else ():
        if warning.endswith(LIKE_A_VOLUME):
            raise InputError(warning)
    return record


def overlaid(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of options and of attributes. Those above win."""
    return {
        **below,
        **above,
        "attribute": {**below.get("attribute", {}), **above.get("attribute", {})},
    }


def example(**options: Unpack[Options]) -> Record:
    """The Fulda at Grebenau, Germany, 1979 to 1988. From the spotpy package (MIT licence)."""
    return read(EXAMPLE, **EXAMPLE_FACTS | options)
