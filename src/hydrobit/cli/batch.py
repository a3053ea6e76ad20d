"""`hydrobit batch`."""

import logging
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from hydrobit.cli.options import FitOptions, SearchOptions
from hydrobit.records.options import Options

_AS_FOUND = Options()
_SHOWN = 10


def batch(
    folder: Path,
    /,
    *,
    model: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    restarts: int | None = None,
    scheduler: str | None = None,
    data: Annotated[Options, Parameter(name="*", group="Data", negative=())] = _AS_FOUND,
    fit: FitOptions = FitOptions(),
    search: SearchOptions = SearchOptions(),
) -> int:
    """Find or fit a model for each of many catchments.

    Parameters
    ----------
    folder
        A folder with a file for each catchment, a manifest, or a CAMELS-US or Caravan tree.
    model
        Calibrate this model in place of a search. Repeat it for more.
    restarts
        Independent searches for each given model. By default 1, 4 or 8, by effort.
    scheduler
        The address of a Dask scheduler. By default the batch runs on this machine's cores.
    """
    from hydrobit.batches.batch import OK, OVERVIEW, RESULTS, plan
    from hydrobit.cli.terminal import progress_bar, say, show_frame

    settings = fit.settings() | search.settings() | asdict(data)
    work = plan(folder, model, fit.out, restarts=restarts, **settings)
    command = shlex.join(["hydrobit", *sys.argv[1:]])
    say(f"Catchments: {len(work.catchments)}. Results go to {work.out}.")
    logging.disable(logging.ERROR)  # Dask logs a traceback for each connection that it loses.
    try:
        with progress_bar("Fitting") as progress:
            table = work.run(fit.force, fit.workers, scheduler, progress, command)
    except KeyboardInterrupt:
        say(f"Finished catchments are kept in {work.out}. The same command does the rest.")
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
    print(f"Every fit is listed in {work.out / RESULTS}. Open {work.out / OVERVIEW} for more.")
    return int(len(failed) > 0)
