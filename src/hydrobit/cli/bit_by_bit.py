"""`hydrobit study bit-by-bit`."""

from pathlib import Path

from hydrobit.cli.compare import DEFAULTS, MeterOptions, show


def bit_by_bit(
    *,
    data: Path | None = None,
    out: Path = Path("bit-by-bit"),
    seed: int = 1,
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
    """
    from hydrobit.studies import bit_by_bit as study

    result = study.bit_by_bit(data=data, out=out, seed=seed, **options.keywords())
    hours = result.summary["retention_hours"]
    print(
        f"Calibrated K: {hours['information_loss']} h by information loss, {hours['nse']} h by "
        f"NSE. The paper's: {hours['paper']} h."
    )
    for source, weights in result.summary["autoregression"].items():
        print(f"AR(3), {source + ':':<7} {', '.join(f'{weight:.4f}' for weight in weights)}")
    print()
    return show(result, out)
