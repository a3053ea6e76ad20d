"""`hydrobit discover` and `hydrobit calibrate`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from hydrobit.cli.data import DataOptions
from hydrobit.cli.options import FitOptions, SearchOptions

if TYPE_CHECKING:
    from hydrobit.uses.fit import Job


def discover(
    *files: Path,
    data: DataOptions = DataOptions(),
    fit: FitOptions = FitOptions(),
    search: SearchOptions = SearchOptions(),
) -> None:
    """Find the model for one catchment.

    Parameters
    ----------
    files
        The catchment's data. Several files are joined on their dates.
    """
    from hydrobit.uses.fit import prepare

    _run(prepare(None, data.read(files), **fit.settings(), **search.settings()), fit, "Searching")


def calibrate(
    model: str,
    /,
    *files: Path,
    restarts: int | None = None,
    data: DataOptions = DataOptions(),
    fit: FitOptions = FitOptions(),
) -> None:
    """Fit one model.

    Parameters
    ----------
    model
        A name, a model.toml, or a structure typed as one line.
    files
        The catchment's data.
    restarts
        Independent searches. By default 1, 4 or 8, by effort.
    """
    from hydrobit.uses.fit import prepare

    _run(prepare(model, data.read(files), restarts=restarts, **fit.settings()), fit, "Fitting")


def _run(job: "Job", fit: FitOptions, label: str) -> None:
    from hydrobit.cli.terminal import introduce, progress_bar, say, show_result

    introduce(job.record)
    folder = fit.out or job.default_folder()
    command = shlex.join(["hydrobit", *sys.argv[1:]])
    try:
        with progress_bar(label) as progress:
            result = job.run(folder, fit.force, fit.workers, progress, command)
    except KeyboardInterrupt:
        say(f"The work so far is kept in {folder}. The same command resumes it.")
        raise
    show_result(result)
    print(f"Saved in {folder}. Open {folder / 'report.html'} for the report.")
