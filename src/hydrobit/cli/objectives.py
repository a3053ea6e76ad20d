"""`hydrobit study objectives`."""

from dataclasses import replace
from pathlib import Path

from hydrobit.cli.data import DataOptions
from hydrobit.cli.options import Flag
from hydrobit.fitting.settings import Effort


def objectives(
    *files: Path,
    effort: Effort = "standard",
    noise: float = 0,
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    out: Path = Path("hydrobit-objectives"),
    force: Flag = False,
    data: DataOptions = DataOptions(),
) -> None:
    """See which of the paper's 14 objectives recover a known model.

    Parameters
    ----------
    files
        Weather, of which the first five years are used. By default the example's.
    effort
        How many evaluations each run may spend.
    noise
        Autocorrelated error on the true flow, as a share of it, such as 0.05.
    runs
        Runs of each objective. By default 10, or 2 at quick effort.
    seed
        The same seed gives the same result.
    workers
        Cores to use. By default all.
    out
        The folder for the tables and the page.
    force
        Replace a different study in that folder.
    """
    from hydrobit.cli.terminal import progress_bar, show_frame
    from hydrobit.studies.objectives import study_objectives

    weather = (data if files else replace(data, example=True)).read(files)
    with progress_bar("Evolving") as progress:
        hits = study_objectives(
            weather,
            out,
            effort=effort,
            noise=noise,
            runs=runs,
            seed=seed,
            workers=workers,
            force=force,
            progress=progress,
        )
    print("Runs that end on the true structure:\n")
    show_frame(hits.reset_index())
    print(f"Saved in {out}. Open {out / 'report.html'} for the tables and figures.")
