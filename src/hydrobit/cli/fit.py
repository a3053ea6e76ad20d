"""`hydrobit discover` and `hydrobit calibrate`."""

from pathlib import Path
from typing import Any, Unpack

from hydrobit.cli.options import data_of
from hydrobit.fitting.settings import CalibrateOptions, DiscoverOptions
from hydrobit.runtime.keywords import RunOptions, only
lazy from hydrobit.cli.terminal import as_typed, introduce, progress_bar, say, show_result
lazy from hydrobit.uses.job import prepare


def discover(*files: Path, **options: Unpack[DiscoverOptions]) -> None:
    """Find the model for one catchment.

    Parameters
    ----------
    files
        The catchment's data. Several files are joined on their dates.
    """
    _run(None, data_of(files, options), options)


def calibrate(model: str, /, *files: Path, **options: Unpack[CalibrateOptions]) -> None:
    """Fit one model.

    Parameters
    ----------
    model
        A name, a model.toml, or a structure typed as one line.
    files
        The catchment's data.
    """
    _run(model, data_of(files, options), options)


def _run(model: str | None, files: list[Path], options: Any) -> None:
    job = prepare(model, files, options)
    introduce(job.record)
    folder = options["out"] = options.get("out") or job.default_folder()
    try:
        with progress_bar("Fitting" if model else "Searching") as options["progress"]:
            result = job.run(as_typed(), **only(RunOptions, options))
    except KeyboardInterrupt:
        say(f"The work so far is kept in {folder}. The same command resumes it.")
        raise
    show_result(result)
    print(f"Saved in {folder}. Open {folder / 'report.html'} for the report.")
