"""How often the open search finds the processes of a truth from its own library.

python benchmarks/processes.py [--truths 40] [--seed 1]

A truth is a founder after up to four random edits, with parameters drawn from the prior, on ten
years of a random catchment's weather. Its flow gets 10% autocorrelated noise. A process matters
if the truth, refitted without it, misses the exact flow by over 10% of the mean flow.
"""

import argparse
import warnings
from functools import partial
from random import Random

import numpy as np
from skill import sample, table

import hydrobit as hb
from hydrobit.discovery import founders
from hydrobit.discovery.moves import reductions
from hydrobit.discovery.search import grammar_of
from hydrobit.fitting.effort import POLISH
from hydrobit.fitting.local_search import fit
from hydrobit.models.tree import walk
from hydrobit.studies.recovery import synthetic
from hydrobit.uses.job import prepare


def processes(model):
    return {name for item in walk(model.chain) for name in item.processes}


def draw_truth(seed):
    rng = Random(seed)
    while True:
        weather = hb.read(rng.choice(sample("learn", "us")), period="1998-10-01:")
        job = prepare(None, weather, {})
        grammar = grammar_of(job.problem, job.settings)
        model = rng.choice(
            [*founders.families(job.problem, grammar), *founders.plain(job.problem, grammar)]
        )
        for _ in range(rng.randint(0, 4)):
            children = [edit() for edit in grammar.moves.neighbours(model).values()]
            model = rng.choice([child for child in children if grammar.allows(child)])
        space = job.problem.space(model.bare)
        belief = job.problem.belief(space)
        point = np.random.default_rng(seed).multivariate_normal(
            belief.mean, np.linalg.inv(belief.precision)
        )
        truth = space.model_at(point.clip(0, 1))
        if hb.simulate(truth, weather).sum() > 0.1 * weather.precipitation.sum():
            return weather, truth


def trial(seed, settings):
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    weather, truth = draw_truth(seed)
    exact = prepare(truth, synthetic(weather, truth), {}).problem
    errors = {}
    for _, less in reductions(truth):
        if less.chain and (lost := processes(truth) - processes(less)):
            error = fit(exact, less, POLISH, 0).error
            errors |= {name: min(error, errors.get(name, error)) for name in lost}
    matter = {name for name, error in errors.items() if error > 0.1}
    result = hb.discover(synthetic(weather, truth, 0.1, seed), workers=1, **settings)
    sure = {n for n, about in result.summary["processes"].items() if about["probability"] > 0.9}
    missed, wrong = matter - processes(result.model), sure - processes(truth)
    counts = {"matter": len(matter), "missed": len(missed), "sure": len(sure), "wrong": len(wrong)}
    return counts | {"names": f"missed {sorted(missed)}, wrong {sorted(wrong)}"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--truths", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--prior")
    options = parser.parse_args()
    seeds = range(1000 * options.seed, 1000 * options.seed + options.truths)
    rows = table(partial(trial, settings={"prior": options.prior}), seeds, options.workers)
    print(*rows.pop("names"), sep="\n")
    total = rows.sum()
    print(f"Found {1 - total.missed / total.matter:.0%} of {total.matter} processes that matter.")
    print(
        f"Of {total.sure} with a probability over 0.9, {1 - total.wrong / total.sure:.0%} are true."
    )


if __name__ == "__main__":
    main()
