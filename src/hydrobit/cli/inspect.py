"""`hydrobit inspect`."""

from pathlib import Path
from typing import Annotated, Unpack

from cyclopts import Parameter

from hydrobit import records
from hydrobit.cli.options import Flag, data_of
from hydrobit.errors import warn
from hydrobit.records.options import Options
from hydrobit.runtime.files import to_json


def inspect(
    *files: Annotated[Path, Parameter(name="DATA")],
    json: Flag = False,
    **options: Unpack[Options],
) -> None:
    """Show what was read, in which units, and what looks wrong.

    Parameters
    ----------
    files
        One catchment's files, joined on their dates, or a data set's folder with --gauge.
    json
        Print the reading as JSON.
    """
    record = records.read(*data_of(files, options), **options)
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
