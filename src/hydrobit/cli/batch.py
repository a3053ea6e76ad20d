"""`hydrobit batch`."""

import logging
from pathlib import Path
from typing import Annotated, Unpack

from cyclopts import Parameter

from hydrobit.fitting.settings import BatchOptions
from hydrobit.runtime.keywords import RunOptions, only
lazy from hydrobit.batches.batch import OK, OVERVIEW, RESULTS, plan
lazy from hydrobit.cli.terminal import as_typed, progress_bar, say, show_frame

_SHOWN = 10


def batch(
    folder: Path,
    /,
    *,
    model: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    scheduler: str | None = None,
    **options: Unpack[BatchOptions],
) -> int:
    """Find or fit a model for each of many catchments.

    Parameters
    ----------
    folder
        A folder with a file for each catchment, a manifest, or a CAMELS-US or Caravan tree.
    model
        Calibrate this model in place of a search. Repeat it for more.
    scheduler
        The address of a Dask scheduler. By default the batch runs on this machine's cores.
    """
    work = plan(folder, model, options)
    out = work.outputs.folder
    say(f"Catchments: {len(work.catchments)}. Results go to {out}.")
    logging.disable(logging.ERROR)  # Dask logs a traceback for each connection that it loses.
    try:
        with progress_bar("Fitting") as options["progress"]:
            table = work.run(scheduler, as_typed(), **only(RunOptions, options))
    except KeyboardInterrupt:
        say(f"Finished catchments are kept in {out}. The same command does the rest.")
        raise
    finally:
        logging.disable(logging.NOTSET)
    good, failed = table[table["status"] == OK], table[table["status"] != OK]
    if len(good):
        scores = {
            "calibration_nse": "Median calibration NSE",
            "validation_nse": "Median validation NSE",
            "validation_kge": "Median validation KGE",
        }
        medians = good[list(scores)].astype(float).groupby(good["model"], sort=False).median()
        show_frame(medians.round(3).rename(columns=scores).reset_index(names="Model"))
    for row in failed.head(_SHOWN).to_dict("records"):
        which = f" ({row['model']})" if model else ""
        say(f"Error: {row['catchment']}{which}: {row['status']}")
    print(f"New: {len(good) - work.kept}. Kept: {work.kept}. Failed: {len(failed)}.")
    print(f"Every fit is listed in {out / RESULTS}. Open {out / OVERVIEW} for more.")
    return int(len(failed) > 0)
