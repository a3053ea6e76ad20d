"""`hydrobit extremes`."""

from pathlib import Path
from typing import Unpack

import hydrobit as hb
from hydrobit.cli.options import Flag, UseOptions, number
lazy from hydrobit.cli.terminal import show_table
lazy from hydrobit.runtime.files import to_json


def extremes(
    result: Path,
    /,
    *data: Path,
    return_periods: str | None = None,
    json: Flag = False,
    out: Path | None = None,
    **options: Unpack[UseOptions],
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
    out
        A CSV file for the table.
    """
    texts = None if return_periods is None else return_periods.split(",")
    table = hb.extremes(
        result,
        data or None,
        return_periods=texts and [number(text, "--return-periods") for text in texts],  # type: ignore[arg-type]
        out=out,
        **options,
    )
    rows = table.reset_index().to_numpy().tolist()
    if json:
        found: dict[str, dict[str, dict[str, float]]] = {}
        for kind, years, *flows in rows:
            found.setdefault(kind, {})[f"{years:g}"] = dict(zip(table.columns, flows, strict=True))
        print(to_json(found), end="")
        return
    unit = options.get("flow_unit") or "mm/d"
    headings = ("Kind", "Years", f"Modelled ({unit})", "Lower", "Upper", "Observed")
    show_table(headings, ([kind.replace("_", " "), *rest] for kind, *rest in rows))
    print(table.attrs["answer"])
