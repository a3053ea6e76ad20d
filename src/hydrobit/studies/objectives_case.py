"""One true model under one method, in the objectives study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hydrobit.engine.inputs import inputs_of
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import Candidate
from hydrobit.models.model import Model
from hydrobit.records import Record
from hydrobit.studies.recovery import Trial
from hydrobit.uncertainty.glue import Glue, glue_of, uniform_points, weigh
from hydrobit.uncertainty.pooling import pooled_glue, score_table

UNIFORM_SETS = 2000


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


def glue_table(case: Case) -> pd.DataFrame:
    return pd.DataFrame(
        {"sets": origin, "tried": glue.tried, "behavioural": len(glue.sets)}
        | glue.summary()
        | {"least_uncertain": spread.idxmin(), "most_uncertain": spread.idxmax()}
        for origin, glue in case.glues.items()
        for spread in [glue.parameters["spread"]]
    )


def case_of(
    truth: Model, method: str, record: Record, results: Mapping[str, list[Any]], seed: int
) -> Case:
    problem, fitter = Trial(record, {}).job().problem, Fitter(seed)
    winners = {
        name: [Candidate.from_json(r["best"], problem.library) for r in rs]
        for name, rs in results.items()
    }
    found = {
        name: [
            Candidate.from_json(fit, problem.library) for result in rs for fit in result["found"]
        ]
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

    inputs, observed = inputs_of(record), record.data["discharge"]
    pool = [fit.model for fits in found.values() for fit in fits]
    space = problem.space(truth)
    points = uniform_points(space, UNIFORM_SETS, seed)
    weighed = weigh(problem, space, points, "sis", None, fitter)
    glues = {
        "evolved": pooled_glue(problem, truth.bare, pool, fitter, inputs, observed),
        "uniform": glue_of(space, weighed, inputs, observed),
    }
    ten_best = rows({name: ordered(fits)[:10] for name, fits in found.items()}, "rank")
    known = {origin: glue for origin, glue in glues.items() if glue}
    return Case(truth, method, record, runs, best.reset_index(), ten_best, known)
