"""Comparing and pooling what searches under different objectives have found."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Inputs
from hydrobit.engine.simulation import parameter_sets
from hydrobit.errors import InputError
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import Problem
from hydrobit.models.model import Model
from hydrobit.scores import SCORES, Pair, signatures, sis
from hydrobit.uncertainty.glue import Glue, glue_of, weigh


def score_table(problem: Problem, winners: Mapping[str, Model]) -> pd.DataFrame:
    """Every score of each objective's winner in calibration, the lowest SIS first."""
    runs = [
        compiled(m, 1).run(parameter_sets(m), problem.inputs).discharge for m in winners.values()
    ]
    pair = Pair(problem.observed, np.hstack(runs)[-len(problem.observed.series) :])
    columns = {
        "sis": sis(signatures(pair)),
        "name": [model.name for model in winners.values()],
        "parameters": [len(model.parameters) for model in winners.values()],
        **{name: score(pair) for name, score in SCORES.items()},
        "model": [str(model) for model in winners.values()],
    }
    return pd.DataFrame(columns, pd.Index(winners, name="objective")).sort_values(
        "sis", kind="stable"
    )


def pooled_glue(
    problem: Problem,
    winner: Model,
    found: Iterable[Model],
    fitter: Fitter,
    inputs: Inputs,
    observed: "pd.Series[float]",
) -> Glue | None:
    """GLUE as in the paper, on the sets of the winner's structure. None if too few differ."""
    space = problem.space(winner)
    same = [model for model in found if model.structure == winner.structure]
    points = np.unique([space.point(model.parameters) for model in same], axis=0)
    if len(points) < 3:
        return None
    try:
        return glue_of(space, weigh(problem, space, points, "sis", None, fitter), inputs, observed)
    except InputError:
        return None
