"""A Pareto front over several scores, across structures."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
lazy from pymoo.algorithms.moo.nsga2 import NSGA2
lazy from pymoo.core.problem import Problem as Box

from hydrobit.discovery.search import evolved
from hydrobit.engine.inputs import Array
from hydrobit.errors import optional
from hydrobit.fitting.effort import EFFORTS, POLISH
from hydrobit.fitting.fitter import Fitter, seed_of
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.settings import Settings
from hydrobit.models.model import Model
from hydrobit.scores import objective
from hydrobit.scores.front import non_dominated

POPULATION = 64


def front(
    problem: Problem, scores: Sequence[str], settings: Settings, fitter: Fitter
) -> list[Model]:
    """Structures are evolved for each score and for their mix. NSGA-II then spreads the
    parameters of the best ones along the front, and the fronts of all structures are merged."""
    optional("pymoo", "pareto")
    goals = [objective(name) for name in scores]
    goals.append(objective(dict.fromkeys(scores, 1.0)))
    structures: dict[str, Model] = {}
    for number, goal in enumerate(goals):
        stage = fitter.stage(goal.name, number / (len(goals) + 1), (number + 1) / (len(goals) + 1))
        found = evolved(replace(problem, objective=goal), settings, stage, 1 / len(goals))
        structures |= {c.model.structure: c.model for c in found.ranking[:2]}

    def losses(model: Model, points: Array) -> Array:
        pair = problem.pairs(problem.space(model), points)[0]
        return np.column_stack([goal.loss(pair) for goal in goals[:-1]]).clip(max=1e100)

    def spread(model: Model) -> list[list[float]]:
        space, seed = problem.space(model), seed_of(fitter.seed, model.structure) % 2**32
        fits = [
            fit(replace(problem, objective=goal, prior=None), model, POLISH, seed).model
            for goal in goals
        ]
        ends = np.array([space.point(end.parameters) for end in fits])
        # Blends of the best fits for each score lie near the front already.
        blends = np.random.default_rng(seed).dirichlet([0.5] * len(ends), POPULATION - len(ends))
        algorithm = NSGA2(POPULATION, sampling=np.vstack([ends, blends @ ends]).clip(0, 1))
        box = Box(n_var=len(space), n_obj=len(scores), xl=0.0, xu=1.0)
        algorithm.setup(
            box, termination=("n_gen", EFFORTS[settings["effort"]].pareto_generations), seed=seed
        )
        while algorithm.has_next():
            children = algorithm.ask()
            if children is None:
                break
            children.set("F", losses(model, children.get("X")))
            algorithm.tell(infills=children)
        return list(algorithm.opt.get("X").tolist())

    models, measured = [], []
    for structure, model in structures.items():
        points = np.array(fitter.checkpoint.recall(f"front {structure}", partial(spread, model)))
        models += [problem.space(model).model_at(point) for point in points]
        measured.append(losses(model, points))
    best = non_dominated(np.vstack(measured))
    return [model for model, kept in zip(models, best, strict=True) if kept]
