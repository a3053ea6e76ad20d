"""`hydrobit study`."""

from pathlib import Path
from typing import Unpack

from hydrobit import records
from hydrobit.cli.compare import DEFAULTS, MeterOptions, show
from hydrobit.cli.options import Flag, data_of
from hydrobit.fitting.settings import EffortName
from hydrobit.records.options import Options
lazy from hydrobit.cli.terminal import progress_bar, show_frame
lazy from hydrobit.studies import bit_by_bit as study
lazy from hydrobit.studies.objectives import study_objectives


def objectives(
    *files: Path,
    effort: EffortName = "standard",
    noise: float = 0,
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    out: Path = Path("hydrobit-objectives"),
    force: Flag = False,
    **options: Unpack[Options],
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
    options.setdefault("example", not files)  # type: ignore[typeddict-item]
    weather = records.read(*data_of(files, options), **options)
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


def bit_by_bit(
    *,
    data: Path | None = None,
    out: Path = Path("bit-by-bit"),
    seed: int = 1,
    whole: Flag = False,
    options: MeterOptions = DEFAULTS,
) -> int:
    """Fit, run and meter the eleven models of Azmi et al. (2021).

    Valgrind takes most of the time, so --meter io is much quicker.
    A rerun goes on where the last one stopped.

    Parameters
    ----------
    data
        A folder with p_ebni.csv and q_host.csv. Without it they are downloaded once.
    out
        The folder for the table, the figures and the programs.
    seed
        For training the two networks.
    whole
        Count memory visits on all five years, and not on two samples. That takes far longer.
    """
    result = study.bit_by_bit(data=data, out=out, seed=seed, whole=whole, **options.keywords())
    hours = result.summary["retention_hours"]
    print(
        f"Calibrated K: {hours['information_loss']} h by information loss, {hours['nse']} h by "
        f"NSE. The paper's: {hours['paper']} h."
    )
    for source, weights in result.summary["autoregression"].items():
        print(f"AR(3), {source + ':':<7} {', '.join(f'{weight:.4f}' for weight in weights)}")
    print()
    return show(result, out)
