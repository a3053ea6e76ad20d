"""`hydrobit extremes`."""

from pathlib import Path
from typing import Unpack

from hydrobit.cli.options import Flag, number
from hydrobit.records.options import Options


def extremes(
    result: Path,
    /,
    *data: Path,
    return_periods: str | None = None,
    json: Flag = False,
    flow_unit: str | None = None,
    out: Path | None = None,
    report: Path | None = None,
    force: Flag = False,
    **options: Unpack[Options],
) -> None:
    """Estimate floods and low flows by return period.

    Parameters
    ----------
    result
        A result folder.
    data
        The weather, of which the first year warms up. By default the result's own.
    return_periods
        Years, separated by commas, up to ten times as many as the weather has. By default 2 to 100.
    json
        Print JSON instead of a table.
    flow_unit
        Such as m3/s. By default mm a day.
    out
        A CSV file for the table.
    report
        An HTML file for a page, or a PNG, SVG or PDF file for its figure.
    force
        Replace a file that hydrobit did not write, or that was changed since.
    """
    from hydrobit.cli.terminal import show_table
    from hydrobit.runtime.files import to_json
    from hydrobit.uses.extremes import extremes

    texts = None if return_periods is None else return_periods.split(",")
    table = extremes(
        result,
        data or None,
        return_periods=texts and [number(text, "--return-periods") for text in texts],  # type: ignore[arg-type]
        flow_unit=flow_unit,
        out=out,
        report=report,
        force=force,
        **options,
    )
    rows = table.reset_index().to_numpy().tolist()
    if json:
        found: dict[str, dict[str, dict[str, float]]] = {}
        for kind, years, *flows in rows:
            found.setdefault(kind, {})[f"{years:g}"] = dict(zip(table.columns, flows, strict=True))
        print(to_json(found), end="")
        return
    headings = ("Kind", "Years", f"Modelled ({flow_unit or 'mm/d'})", "Lower", "Upper", "Observed")
    show_table(headings, ([kind.replace("_", " "), *rest] for kind, *rest in rows))
    print(table.attrs["answer"])
