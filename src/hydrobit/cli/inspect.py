"""`hydrobit inspect`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from hydrobit import records
from hydrobit.cli.data import DataOptions
from hydrobit.errors import warn
from hydrobit.runtime.files import to_json


def inspect(
    *files: Annotated[Path, Parameter(name="DATA")],
    data: DataOptions | None = None,
    json: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Show what was read, in which units, and what looks wrong.

    Parameters
    ----------
    files
        One catchment's files, joined on their dates, or a data set's folder with --gauge.
    json
        Print the reading as JSON.
    """
    record = (data or DataOptions()).read(files)
    reading = records.inspect(record)
    if json:
        print(to_json(reading), end="")
    else:
        print(*records.describe(record), sep="\n")
        variables = reading["variables"]
        print("\nTotals in mm and mean temperature in °C:")
        print("year    steps", *(f"{variable:>13}" for variable in variables))
        for year in reading["years"]:
            cells = ("gaps" if year[name] is None else f"{year[name]:.1f}" for name in variables)
            print(f"{year['year']} {year['steps']:8}", *(f"{cell:>13}" for cell in cells))
        if gaps := variables.get("discharge", {}).get("gaps"):
            print("\nLongest gaps in discharge:")
            for gap in gaps:
                print(f"{gap['start']} to {gap['end']}  {gap['steps']:,} missing")
    for message in record.warnings:
        warn(message)
