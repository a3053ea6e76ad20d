"""The paper's workflow: a winner for each objective, ranked by SIS, and GLUE on their pool."""

from dataclasses import replace

import pandas as pd

from hydrobit.discovery.search import evolved
from hydrobit.discovery.selection import ranked
from hydrobit.engine.inputs import forcing_of
from hydrobit.fitting.fitter import Workshop
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.settings import Settings
from hydrobit.records import Record
from hydrobit.results.assessment import Outcome
from hydrobit.scores import PAPER_OBJECTIVES, objective
from hydrobit.uncertainty.pooling import pooled_glue, score_table

SHARE = 0.15
"""Of the open library's usual children, for each objective."""


def under_every_objective(
    problem: Problem, settings: Settings, workshop: Workshop, record: Record
) -> Outcome:
    outcomes = {}
    for number, name in enumerate(PAPER_OBJECTIVES):
        with workshop.stage(number / len(PAPER_OBJECTIVES), (number + 1) / len(PAPER_OBJECTIVES)):
            outcomes[name] = evolved(
                replace(problem, objective=objective(name)), settings, workshop, SHARE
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
    judged = workshop.map(problem, winner.problem.judge, others.values())
    ranking = [best, *(c for c in ranked(winner.problem, [best, *judged]) if c is not best)]

    tables: dict[str, pd.DataFrame] = {"objectives": table}
    notes: dict[str, object] = {"best_objective": table.index[0]}
    # Refitting it under each objective fills the pool where few searches met this structure.
    refits = [
        workshop.fit_all(o.problem, [best.model], "pool", 20, 1e-3) for o in outcomes.values()
    ]
    pool = [fit.model for fits in (*refits, *(o.found for o in outcomes.values())) for fit in fits]
    found = pooled_glue(
        winner.problem, best.model, pool, workshop, forcing_of(record), record.data["discharge"]
    )
    if found:
        tables |= {"glue_band": found.band, "glue_parameters": found.parameters}
        notes["glue"] = {"tried": found.tried, "behavioural": len(found.sets), **found.summary()}
    return Outcome(winner.problem, ranking, members, tables=tables, notes=notes)
