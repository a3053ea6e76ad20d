"""`hydrobit network`."""

from pathlib import Path
from typing import Literal, Unpack

import hydrobit as hb
from hydrobit.fitting.settings import BatchOptions
lazy from hydrobit.cli.terminal import progress_bar, show_frame


def network(
    manifest: Path,
    /,
    *,
    model: str | None = None,
    weather_covers: Literal["all", "local"] | None = None,
    **options: Unpack[BatchOptions],
) -> None:
    """Find a model for each area between the gauges of one river.

    Parameters
    ----------
    manifest
        A batch's manifest with areas, and the columns downstream and distance in km.
    model
        Calibrate this model in each area, in place of a search.
    weather_covers
        Whether a file's weather is that of all the land above its gauge, or only of the local
        area below the next gauges. By default all, unless that would leave negative rain.
    """
    out = options["out"] = options.get("out") or "hydrobit-network"
    with progress_bar("Fitting") as options["progress"]:
        found = hb.network(manifest, model=model, weather_covers=weather_covers, **options)
    show_frame(found.table.drop(columns="structure").round(3).reset_index())
    print(f"Saved in {out}. Open {Path(out, 'overview.html')} for more.")
