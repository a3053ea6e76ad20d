"""`hydrobit posterior`, `sensitivity`, `glue` and `pareto`."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Unpack

import hydrobit as hb
from hydrobit.cli.options import Flag, data_of
from hydrobit.fitting.settings import CommonOptions, DiscoverOptions
from hydrobit.runtime.keywords import File
lazy from hydrobit.cli.terminal import introduce, progress_bar, show_frame
lazy from hydrobit.runtime.checkpoint import AnotherRunError
lazy from hydrobit.uses.job import prepare
lazy from hydrobit.uses.sampling import job_for


def _in_folder[T](run: Callable[..., T], stem: str, options: Mapping[str, Any]) -> tuple[T, File]:
    """Run in --out, or else in the first of stem, stem-2, ... that holds no other run."""
    if out := options.get("out"):
        return run(**options), out
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    while True:
        with suppress(AnotherRunError):
            return run(**{**options, "out": (out := next(names))}), out


def _data(model: str, files: Sequence[Path], options: Any) -> list[Path] | None:
    data = data_of(files, options) if files or "example" in options else None
    introduce(job_for(model, data, options).record)
    return data


def posterior(
    model: str,
    /,
    *files: Path,
    prior: Path | None = None,
    plain: Flag = False,
    **options: Unpack[CommonOptions],
) -> None:
    """Find how sure one model's parameters are, by sampling their posterior.

    Parameters
    ----------
    model
        A name, a model.toml, a result folder, or a structure typed as one line.
    files
        The catchment's data. By default a result's own, with its periods.
    prior
        A file from `learn`, in place of the prior that comes with hydrobit.
    plain
        Take a prior that is uniform over the ranges instead.
    """
    sample = partial(hb.posterior, model, _data(model, files, options), prior=prior, plain=plain)
    with progress_bar("Sampling") as options["progress"]:
        found, out = _in_folder(sample, "hydrobit-posterior", options)
    show_frame(found.parameters.astype({"effective_draws": int}).reset_index())
    for period, band in found.summary["scores"].items():
        print(f"In {period}, the 90% band holds {band['whole']['coverage']:.0%} of the flows.")
    print(f"Saved in {out}. Open {Path(out, 'report.html')} for the report.")


def sensitivity(
    model: str,
    /,
    *files: Path,
    scores: str = "kge,mean",
    samples: int | None = None,
    **options: Unpack[CommonOptions],
) -> None:
    """Find which parameters and processes matter, by Sobol indices.

    Parameters
    ----------
    model
        A name, a model.toml, a result folder, or a structure typed as one line.
    files
        The catchment's data. By default a result's own, with its periods.
    scores
        Any scores, and the signatures mean, peak, q5, q50, q95 and flashiness, between commas.
    samples
        About how many sets to run. By default 20,000, 200,000 or 2 million, by effort.
    """
    data = _data(model, files, options)
    with progress_bar("Running") as options["progress"]:
        study = partial(hb.sensitivity, model, data, scores=scores, samples=samples)
        found, out = _in_folder(study, "hydrobit-sensitivity", options)
    totals = found.parameters["total"].unstack("output", sort=False).round(3)
    show_frame(totals.add_prefix("total index, ").reset_index())
    print(f"{found.runs:,} runs are summed up in {out}. Open {Path(out, 'report.html')} for more.")


def glue(
    model: str,
    /,
    *files: Path,
    likelihood: str | None = None,
    threshold: float | None = None,
    samples: int | None = None,
    **options: Unpack[CommonOptions],
) -> None:
    """Make a GLUE band, and see which parameters the data pin down.

    Parameters
    ----------
    model
        A name, a model.toml, or a structure typed as one line.
    files
        The catchment's data.
    likelihood
        By default, the sets whose NSE is near the best one are found. With sis, as in the paper,
        or with any score, sets are only drawn at random.
    threshold
        What a set must beat. By default an NSE up to 0.1 under the best, 0 for SIS, and for a
        given score that of the best tenth.
    samples
        Sets to draw uniformly. By default 2,000, 20,000 or 200,000, by effort.
    """
    introduce(prepare(model, data := data_of(files, options), options).record)
    with progress_bar("Sampling") as options["progress"]:
        sample = partial(
            hb.glue, model, data, likelihood=likelihood, threshold=threshold, samples=samples
        )
        found, out = _in_folder(sample, "hydrobit-glue", options)
    shown = ["unit", "lower", "median", "upper", "spread", "pinned"]
    show_frame(found.parameters[shown].reset_index())
    print(f"{len(found.sets):,} of {found.tried:,} sets are behavioural.")
    for period, band in found.scores.items():
        print(f"In {period}, {band['outside']:.1%} lie outside a band {band['width']:.3g} mm wide.")
    print(f"Saved in {out}.")


def pareto(
    *files: Path,
    scores: str = "nse,log_nse",
    **options: Unpack[DiscoverOptions],
) -> None:
    """Find the models that no other beats on all of several scores.

    Parameters
    ----------
    files
        The catchment's data.
    scores
        Two to four scores, separated by commas.
    """
    introduce(prepare(None, data := data_of(files, options), options).record)
    with progress_bar("Searching") as options["progress"]:
        front, out = _in_folder(partial(hb.pareto, data, scores), "hydrobit-pareto", options)
    show_frame(front.drop(columns="model")[:: max(len(front) // 12, 1)])
    print(f"{len(front)} models of {front['structure'].nunique()} structures are saved in {out}.")
