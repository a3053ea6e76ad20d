"""`hydrobit forecast` and `hydrobit hindcast`."""

from pathlib import Path
from typing import Annotated, Unpack

from cyclopts import Parameter

import hydrobit as hb
from hydrobit.cli.options import Flag, UseOptions, number
lazy from hydrobit.cli.terminal import show_table

Files = Annotated[tuple[Path, ...], Parameter(consume_multiple=True, negative=())]


def forecast(
    result: Path,
    /,
    *past: Path,
    out: Path,
    weather: Files = (),
    days: int | None = None,
    threshold: float | None = None,
    members: Flag = False,
    from_state: Path | None = None,
    save_state: Path | None = None,
    **options: Unpack[UseOptions],
) -> None:
    """Forecast the flow from today's stores and the latest observed flows.

    Parameters
    ----------
    result
        A result folder.
    past
        The weather and the flows since the result's record, until the forecast starts.
    out
        The CSV file for the forecast and its 90% band.
    weather
        The coming weather, one file for each member. Without any, each past year is a member.
    days
        How far to look with past years' weather. By default 90.
    threshold
        Add the chance of passing this flow, which is in the unit of the output.
    members
        Add each member's forecast.
    from_state
        Continue from a state that --save-state wrote. PAST then needs only what has come since.
    save_state
        Write the state to this JSON file, which may be that of --from-state.
    """
    table = hb.forecast(
        result,
        weather or None,
        past=past or None,
        days=days,
        threshold=threshold,
        members=members,
        from_state=from_state,
        save_state=save_state,
        out=out,
        **options,
    )
    print(table.attrs["answer"])


def hindcast(
    result: Path,
    /,
    *data: Path,
    out: Path,
    leads: str = "1,3,7",
    **options: Unpack[UseOptions],
) -> None:
    """Replay the past, and score the forecasts at each lead.

    Parameters
    ----------
    result
        A result folder.
    data
        Weather and observed flows. By default the result's own.
    out
        The CSV file for each lead's forecasts and 90% band.
    leads
        How many steps ahead to forecast, separated by commas.
    """
    table = hb.hindcast(
        result,
        data or None,
        leads=[number(text, "--leads") for text in leads.split(",")],  # type: ignore[misc]
        out=out,
        **options,
    )
    rows = ([*row.values()] for row in table.attrs["scores"])
    show_table(("Lead", "Method", "NSE", "CRPS", "Bits a step", "In the band"), rows)
    print(table.attrs["answer"])
