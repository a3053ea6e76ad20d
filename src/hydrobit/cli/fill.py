"""`hydrobit fill`."""

from pathlib import Path
from typing import Unpack

import hydrobit as hb
from hydrobit.cli.options import UseOptions


def fill(
    result: Path,
    /,
    *data: Path,
    out: Path,
    **options: Unpack[UseOptions],
) -> None:
    """Close the gaps in a record of flows.

    Parameters
    ----------
    result
        A result folder.
    data
        Weather and observed flows. By default the result's own.
    out
        The CSV file for the complete record, with its flags and its 90% band.
    """
    table = hb.fill(result, data or None, out=out, **options)
    print(table.attrs["answer"])
