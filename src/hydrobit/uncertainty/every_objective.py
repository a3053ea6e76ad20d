"""The paper's workflow: a winner for each objective, ranked by SIS, and GLUE on their pool."""

from dataclasses import replace

import pandas as pd

from hydrobit.discovery.search import evolved
from hydrobit.discovery.selection import Selection, ranked
from hydrobit.engine.inputs import inputs_of
from hydrobit.fitting.effort import POLISH
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.settings import Settings
from hydrobit.records import Record
from hydrobit.scores import PAPER_OBJECTIVES, objective
from hydrobit.uncertainty.pooling import pooled_glue, score_table

SHARE = 0.15
"""Of the open library's usual children, for each objective."""


def under_every_objective(
    problem: Problem, settings: Settings, fitter: Fitter, record: Record
) -> Selection:
    outcomes, count = {}, len(PAPER_OBJECTIVES)
    for number, name in enumerate(PAPER_OBJECTIVES):
        stage = fitter.stage(name, number / count, (number + 1) / count)
        outcomes[name] = evolved(
            replace(problem, objective=objective(name)), settings, stage, SHARE
        )
    table = score_table(problem, {name: o.ranking[0].model for name, o in outcomes.items()})
    winner = outcomes[table.index[0]]
    best = winner.ranking[0]
    better = table["sis"][table["sis"] < 0]
    members = [
        (sis / better.sum(), outcomes[str(name)].ranking[0].model) for name, sis in better.items()
    ]

    others = {c.model.structure: c.model for o in outcomes.values() for c in o.ranking[::-1]}
    others.pop(best.model.structure)
    judged = fitter.runner.map(winner.problem.evaluate, others.values())
    ranking = [best, *(c for c in ranked(winner.problem, [best, *judged]) if c is not best)]

    tables: dict[str, pd.DataFrame] = {"objectives": table}
    notes: dict[str, object] = {"best_objective": table.index[0]}
    # Refitting it under each objective fills the pool where few searches met this structure.
    refits = [
        fitter.stage(f"pool {name}").fit_all(o.problem, [best.model], POLISH)
        for name, o in outcomes.items()
    ]
    pool = [fit.model for fits in (*refits, *(o.found for o in outcomes.values())) for fit in fits]
    found = pooled_glue(
        winner.problem, best.model, pool, fitter, inputs_of(record), record.data["discharge"]
    )
    if found:
        tables |= {"glue_band": found.band, "glue_parameters": found.parameters}
        notes["glue"] = {"tried": found.tried, "behavioural": len(found.sets), **found.summary()}
    return Selection(winner.problem, ranking, members, tables=tables, notes=notes)
