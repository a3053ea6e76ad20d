"""`posterior` and `sensitivity`, and the folder that every study of many sets runs in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Unpack
lazy from tempfile import TemporaryDirectory

import numpy as np

from hydrobit.engine.inputs import inputs_of
from hydrobit.errors import InputError, unknown, warn
from hydrobit.fitting.effort import EFFORTS
from hydrobit.fitting.fitter import Fitter, fitting
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE, CommonOptions
from hydrobit.fitting.space import Space
from hydrobit.models.source import ModelLike, model_file
from hydrobit.records.flow_units import FlowUnit
from hydrobit.results.folder import of_another_kind, read_summary
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.files import to_csv, to_json
from hydrobit.runtime.keywords import File
from hydrobit.scores import SCORES, band_scores
from hydrobit.uncertainty.posterior import Posterior, posterior_of
from hydrobit.uncertainty.sensitivity import SIGNATURES, Sensitivity, sensitivity_of
from hydrobit.uses.job import Job, prepare
lazy from hydrobit.fitting.prior_file import read_prior
lazy from hydrobit.report.sampling_pages import posterior_page, sensitivity_page

POSTERIOR_FILES = "draws.csv", "parameters.csv", "band.csv", "report.html", "posterior.json"
SENSITIVITY_FILES = "parameters.csv", "processes.csv", "seasons.csv", "report.html"


@contextmanager
def running(
    job: Job, options: Mapping[str, Any], names: Sequence[str], own: dict[str, Any]
) -> Iterator[tuple[Fitter, Callable[..., None]]]:
    """A fitter, and a function that saves the contents of these files if there is a folder."""
    if job.settings["objective"] != DEFAULT_OBJECTIVE:
        raise InputError(
            "--objective has no part here. glue takes --likelihood, and pareto and sensitivity "
            "take --scores."
        )
    if job.settings["ungauged"]:
        raise InputError("--ungauged belongs to discover and batch.")
    out, force, seed = options.get("out"), options.get("force", False), job.settings["seed"]
    outputs = of_another_kind(Path(out), names, force, job.sources) if out else None

    def save(*contents: str | bytes) -> None:
        if outputs:
            outputs.write(dict(zip(names, contents, strict=True)))
            checkpoint.discard()

    with (
        Checkpoint(outputs.folder if outputs else None, job.identity | own, force) as checkpoint,
        fitting(seed, options.get("workers"), checkpoint, options.get("progress")) as fitter,
    ):
        yield fitter, save


def free_space(job: Job) -> Space:
    assert job.model is not None
    if not len(space := job.problem.space(job.model)):
        raise InputError("Every parameter is fixed, so there is nothing to sample.")
    return space


def job_for(model: Result | ModelLike, record: Data | None, options: Mapping[str, Any]) -> Job:
    """Without data, a result's own record and periods serve."""
    source = model.model if isinstance(model, Result) else model
    if record is not None:
        return prepare(source, record, options)
    if isinstance(model, Result):
        summary, own = model.summary, model.record
    elif (path := model_file(model)) and path.with_name("summary.json").is_file():
        summary, own, _ = read_summary(path.parent)
    else:
        raise InputError("Give the catchment's data, or a result in place of the model.")
    dates = ("calibration", "validation", "split")
    kept = ("warm_up", *(() if any(map(options.get, dates)) else dates))
    return prepare(source, own, {n: summary["settings"].get(n) for n in kept} | {**options})


def posterior(
    model: Result | ModelLike,
    record: Data | None = None,
    *,
    prior: File | None = None,
    plain: bool = False,
    **options: Unpack[CommonOptions],
) -> Posterior:
    """Sample the posterior of one model's parameters, given the calibration period.

    Parameters
    ----------
    model
        A name, a one-line text, a `model.toml`, a result or its folder.
    record
        A Record, or whatever `read` takes. By default a result's own, with its periods.
    prior
        A file from `learn`, in place of the prior that comes with hydrobit.
    plain
        Take a prior that is uniform over the ranges instead.
    """
    job = job_for(model, record, options)
    if plain and prior:
        raise InputError("--plain uses no learnt prior, and so contradicts --prior.")
    if len(job.problem.targets) > 1:
        warn("The posterior rests on the discharge alone, and not on the further observations.")
    problem, space = replace(job.problem, targets=job.problem.targets[:1]), free_space(job)
    if not plain:
        problem = problem.with_prior(read_prior(Path(prior) if prior else None), job.record)
    job = replace(job, problem=problem, sources=(*job.sources, *([Path(prior)] if prior else [])))
    as_netcdf = all(map(find_spec, ("xarray", "netCDF4")))
    names = ("posterior.nc",) * as_netcdf + POSTERIOR_FILES
    with running(job, options, names, {"study": "posterior"}) as (fitter, save):
        effort, observed = EFFORTS[job.settings["effort"]], job.record.data["discharge"]
        found = posterior_of(problem, space.model, effort, fitter, inputs_of(job.record), observed)
        found.summary["scores"] = {
            period: _coverage(found, mask)
            for period, mask in job.periods.masks.items()
            if observed[mask].count()
        }
        if options.get("out"):
            unit = FlowUnit.of(job.record, job.settings["flow_unit"])
            tables = (found.draws, found.parameters, found.band * unit.factor)
            save(
                *([_netcdf(found)] if as_netcdf else []),
                *(to_csv(table, index=True) for table in tables),
                posterior_page(job.record, space.model, *tables[:2], found.band, found.summary),
                to_json({"model": str(found.model), **found.summary}),
            )
    if not found.summary["converged"]:
        worst = found.parameters["rhat"]
        warn(
            f"The chains have not converged: R-hat is {worst.max():.2f} for {worst.idxmax()}. "
            "Do not rely on the intervals. Give more --effort, or fix a parameter with --set."
        )
    return found


def _coverage(found: Posterior, rows: Any) -> dict[str, Any]:
    band = found.band[rows]
    return {
        kind or "whole": band_scores(
            observed=band["observed"], lower=band[f"{prefix}lower"], upper=band[f"{prefix}upper"]
        )
        for kind, prefix in (("", ""), ("parameters", "parameters_"))
    }


def _netcdf(found: Posterior) -> bytes:
    """ArviZ's own layout: a group `posterior` with the dimensions chain and draw."""
    with TemporaryDirectory() as folder:
        found.draws.to_xarray().to_netcdf(path := Path(folder, "draws.nc"), group="posterior")
        return path.read_bytes()


def sensitivity(
    model: Result | ModelLike,
    record: Data | None = None,
    *,
    scores: str | Sequence[str] = ("kge", "mean"),
    samples: int | None = None,
    **options: Unpack[CommonOptions],
) -> Sensitivity:
    """Sobol indices of a model's parameters and processes, over their ranges.

    Parameters
    ----------
    model, record
        As for `posterior`.
    scores
        Any scores, and the signatures mean, peak, q5, q50, q95 and flashiness.
    samples
        About how many sets to run. By default 20,000, 200,000 or 2 million, by effort.
    """
    names = []
    for name in map(str.strip, scores.split(",") if isinstance(scores, str) else scores):
        if name.lower() not in SIGNATURES and name not in SCORES:
            raise unknown("score or signature", name, [*SIGNATURES, *SCORES])
        names.append(name.lower() if name.lower() in SIGNATURES else SCORES[name].name)
    job = job_for(model, record, options)
    problem, space = replace(job.problem, targets=job.problem.targets[:1]), free_space(job)
    runs = EFFORTS[job.settings["effort"]].sobol_runs if samples is None else samples
    scored = job.record.dates[
        len(problem.inputs) - len(problem.observed.series) : len(problem.inputs)
    ]
    months, names = np.asarray(scored.month)[problem.observed.known], list(dict.fromkeys(names))
    own = {"study": "sensitivity", "scores": names, "samples": runs}
    with running(job, options, SENSITIVITY_FILES, own) as (fitter, save):
        found = sensitivity_of(problem, space, names, months, runs, fitter)
        if options.get("out"):
            tables = found.parameters, found.processes, found.seasons
            page = sensitivity_page(job.record, space.model, *tables, found.runs)
            save(*(to_csv(table, index=True) for table in tables), page)
    return found
