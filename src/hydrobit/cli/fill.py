"""`hydrobit fill`."""

from pathlib import Path
from typing import Unpack

from hydrobit.cli.options import Flag
from hydrobit.records.options import Options


def fill(
    result: Path,
    /,
    *data: Path,
    out: Path,
    flow_unit: str | None = None,
    report: Path | None = None,
    force: Flag = False,
    **options: Unpack[Options],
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
    flow_unit
        Such as m3/s. By default mm per step.
    report
        An HTML file for a page, or a PNG, SVG or PDF file for its figure.
    force
        Replace a file that hydrobit did not write, or that was changed since.
    """
    from hydrobit.uses.fill import fill

    table = fill(
        result, data or None, flow_unit=flow_unit, out=out, report=report, force=force, **options
    )
    print(table.attrs["answer"])
