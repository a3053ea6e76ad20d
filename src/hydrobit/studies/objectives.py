"""The experiment of Chadalawada and Babovic (2019): which objectives recover a known model?"""

from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from hydrobit.engine.compiled import worker_count
from hydrobit.engine.inputs import forcing_of
from hydrobit.errors import InputError
from hydrobit.fitting.fitter import Progress, Workshop, one_thread_each, seed_of
from hydrobit.fitting.problem import Candidate
from hydrobit.fitting.settings import Effort
from hydrobit.models import Model, model
from hydrobit.records import Record
from hydrobit.runtime.checkpoint import Journal
from hydrobit.runtime.files import write_table, write_text
from hydrobit.scores import PAPER_OBJECTIVES
from hydrobit.studies.recovery import Trial, run_all, synthetic
from hydrobit.uncertainty.glue import Glue, glue_of, uniform_points, weigh
from hydrobit.uncertainty.pooling import pooled_glue, score_table

YEARS = 5
METHODS = ("default", "paper")
UNIFORM_SETS = 2000
# The paper's true values are not published. These lie well inside the ranges.
_SOIL = "soil(capacity=180, shape=2.2, smoothing=0.35, initial=0.5)"
TRUTHS = {
    "M04": f"evaporation(factor=1.05) > {_SOIL} > fast(rate=0.03, exponent=1.6)",
    "M12": f"evaporation(factor=1.05) > interception(capacity=2.5, smoothing=0.15) > {_SOIL}"
    " > split(share=0.4)[slow(rate=0.012), lag(time=2.7) > fast(linear, rate=0.25)]",
}


@dataclass(frozen=True)
class Case:
    """One truth under one method."""

    truth: Model
    method: str
    record: Record
    runs: pd.DataFrame
    """Each run's winner."""
    best: pd.DataFrame
    """Each objective's best model, with its true and false positives and every score."""
    ten_best: pd.DataFrame
    glues: Mapping[str, Glue]
    """From the `evolved` sets, if enough of them differ, and from `uniform` ones."""


def study_objectives(
    weather: Record,
    out: Path,
    *,
    effort: Effort = "standard",
    noise: float = 0,
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    force: bool = False,
    progress: Progress = lambda *_: None,
) -> pd.DataFrame:
    """Run the experiment, write its tables and page, and return each objective's true positives."""
    from hydrobit.studies.objectives_page import page

    runs = (2 if effort == "quick" else 10) if runs is None else runs
    if not (0 <= noise <= 1 and 1 <= runs <= 1000):
        raise InputError("--noise is a share from 0 to 1, and --runs a count from 1 to 1000.")
    weather = replace(weather, data=weather.data[: round(YEARS * 365.25 / weather.step_days)])
    records = {name: synthetic(weather, model(text), noise, seed) for name, text in TRUTHS.items()}
    Trial(records["M04"], {"effort": effort}).job()
    identity = {
        "data": weather.digest,
        "effort": effort,
        "noise": noise,
        "runs": runs,
        "seed": seed,
    }
    trials = {
        f"{truth} {method} {name} {run}": Trial(
            records[truth],
            {
                "method": method,
                "objective": name,
                "effort": effort,
                "seed": seed_of(seed, name, run),
            },
        )
        for truth, method, name, run in product(TRUTHS, METHODS, PAPER_OBJECTIVES, range(runs))
    }
    with Journal(out, identity | {"version": version("hydrobit")}, force) as journal:
        missing = [trial for key, trial in trials.items() if key not in journal]
        results = {}
        with closing(run_all(missing, worker_count(workers))) as fresh:
            for done, key in enumerate(trials, 1):
                results[key] = journal.recall(key, lambda: next(fresh))
                progress(done / len(trials), f"{done} of {len(trials)} runs")
        cases = []
        for truth, method in product(TRUTHS, METHODS):
            found = {
                name: [results[f"{truth} {method} {name} {run}"] for run in range(runs)]
                for name in PAPER_OBJECTIVES
            }
            with one_thread_each():
                cases.append(_case(model(TRUTHS[truth]), method, records[truth], found, seed))
        for name in ("runs", "best", "ten_best"):
            write_table(out / f"{name}.csv", _stacked(cases, (getattr(c, name) for c in cases)))
        write_table(out / "glue.csv", _stacked(cases, map(glue_table, cases)))
        write_text(out / "report.html", page(cases, noise))
    hits = {
        f"{c.truth.name} {c.method}": c.best.set_index("objective")["true_positives"] for c in cases
    }
    return pd.DataFrame(hits).loc[list(PAPER_OBJECTIVES)]


def _stacked(cases: list[Case], tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    keys = [(case.truth.name, case.method) for case in cases]
    return pd.concat(list(tables), keys=keys, names=["truth", "method"]).reset_index(level=[0, 1])


def glue_table(case: Case) -> pd.DataFrame:
    return pd.DataFrame(
        {"sets": origin, "tried": glue.tried, "behavioural": len(glue.sets)}
        | glue.summary()
        | {"least_uncertain": spread.idxmin(), "most_uncertain": spread.idxmax()}
        for origin, glue in case.glues.items()
        for spread in [glue.parameters["spread"]]
    )


def _case(
    truth: Model, method: str, record: Record, results: Mapping[str, list[Any]], seed: int
) -> Case:
    problem, workshop = Trial(record, {}).job().problem, Workshop(Journal(None, {}), seed)
    winners = {name: [Candidate.from_json(r["best"]) for r in rs] for name, rs in results.items()}
    found = {
        name: [Candidate.from_json(fit) for result in rs for fit in result["found"]]
        for name, rs in results.items()
    }

    def rows(fits: Mapping[str, list[Candidate]], counter: str) -> pd.DataFrame:
        return pd.DataFrame(
            {"objective": name, counter: number, "structure": fit.model.title}
            | {"true": fit.model.name == truth.name, "loss": fit.loss}
            | {"rmse_over_mean": fit.error, "model": str(fit.model)}
            for name, group in fits.items()
            for number, fit in enumerate(group, 1)
        )

    def ordered(fits: list[Candidate]) -> list[Candidate]:
        """By loss. Among perfect fits, whose losses are rounding noise, the smaller first."""
        return sorted(
            fits, key=lambda fit: (0, fit.size, fit.error) if fit.exact else (1, fit.loss)
        )

    runs = rows(winners, "run")
    best = score_table(problem, {name: ordered(fits)[0].model for name, fits in winners.items()})
    wrong = runs[~runs["true"]].groupby("objective")["structure"]
    best.insert(3, "true_positives", runs.groupby("objective")["true"].sum())
    best.insert(4, "false_positives", wrong.agg(lambda names: "; ".join(dict.fromkeys(names))))

    forcing, observed = forcing_of(record), record.data["discharge"]
    pool = [fit.model for fits in found.values() for fit in fits]
    space = problem.space(truth)
    points = uniform_points(space, UNIFORM_SETS, seed)
    weighed = weigh(problem, space, points, "sis", None, workshop)
    glues = {
        "evolved": pooled_glue(problem, truth.bare, pool, workshop, forcing, observed),
        "uniform": glue_of(space, points, *weighed, forcing, observed),
    }
    ten_best = rows({name: ordered(fits)[:10] for name, fits in found.items()}, "rank")
    known = {origin: glue for origin, glue in glues.items() if glue}
    return Case(truth, method, record, runs, best.reset_index(), ten_best, known)
