"""`hydrobit glue` and `hydrobit pareto`."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar, Unpack

from hydrobit.cli.options import data_of
from hydrobit.fitting.settings import CommonOptions, DiscoverOptions
from hydrobit.runtime.keywords import File

T = TypeVar("T")


def _in_folder(run: Callable[..., T], stem: str, options: Mapping[str, Any]) -> tuple[T, File]:
    """Run in --out, or else in the first of stem, stem-2, ... that holds no other run."""
    from hydrobit.runtime.checkpoint import AnotherRunError

    if out := options.get("out"):
        return run(**options), out
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    while True:
        with suppress(AnotherRunError):
            return run(**{**options, "out": (out := next(names))}), out


def glue(
    model: str,
    /,
    *files: Path,
    likelihood: str = "sis",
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
        sis, as in the paper, or any score.
    threshold
        What a set must beat. By default 0 for SIS, and for a score that of the best tenth.
    samples
        Sets to draw uniformly. By default 2,000, 20,000 or 200,000, by effort.
    """
    from hydrobit.cli.terminal import introduce, progress_bar, show_frame
    from hydrobit.uses.job import prepare
    from hydrobit.uses.uncertainty import glue

    introduce(prepare(model, data := data_of(files, options), options).record)
    with progress_bar("Sampling") as options["progress"]:
        sample = partial(
            glue, model, data, likelihood=likelihood, threshold=threshold, samples=samples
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
    from hydrobit.cli.terminal import introduce, progress_bar, show_frame
    from hydrobit.uses.job import prepare
    from hydrobit.uses.uncertainty import pareto

    introduce(prepare(None, data := data_of(files, options), options).record)
    with progress_bar("Searching") as options["progress"]:
        front, out = _in_folder(partial(pareto, data, scores), "hydrobit-pareto", options)
    show_frame(front.drop(columns="model")[:: max(len(front) // 12, 1)])
    print(f"{len(front)} models of {front['structure'].nunique()} structures are saved in {out}.")
