"""How often a 90% interval holds the truth, for `posterior` and for the report of `calibrate`.

python benchmarks/intervals.py [--truths 200] [--model GR4J]

Each truth lies near the model's typical values. Its flow, on ten years of one of the catchments'
weather, gets errors of 10 to 30% that persist with a correlation of 0.5 to 0.95 from day to day.
For half of the truths the errors' median is zero, and for the others their mean.
"""

import argparse
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from skill import DATA, table

import hydrobit as hb
from hydrobit.fitting.space import Space


def held(seed, name):
    centred = seed // 7 % 2
    rng, files = np.random.default_rng(seed), sorted((DATA / "catchments").glob("*.csv"))
    record = hb.read(files[seed % len(files)]).part(0, 3653)
    space = Space(hb.model(name), 1, {})
    point = space.typical + rng.uniform(-0.6, 0.6, len(space)) * space.spread.clip(max=0.25)
    truth = space.model_at(point.clip(0.02, 0.98))
    size, persistence = rng.uniform(0.1, 0.3), rng.uniform(0.5, 0.95)
    fresh = rng.normal(0, size * np.sqrt(1 - persistence**2), len(record))
    errors = lfilter([1], [1, -persistence], fresh)
    flow = hb.simulate(truth, record) * np.exp(errors - centred * size**2 / 2)
    record = replace(record, data=record.data.assign(discharge=flow))
    fit = hb.calibrate(name, record, workers=1)
    found = hb.posterior(fit, workers=1)
    spans = {
        "report": {n: d["interval"] for n, d in fit.summary["model"]["parameter_details"].items()},
        "posterior": found.parameters[["lower", "upper"]].T.to_dict("list"),
    }
    return {
        (kind, "mean" if centred else "median", n): ends[n][0] <= value <= ends[n][1]
        for kind, ends in spans.items()
        for n, value in truth.parameters.items()
    } | {("converged", "", ""): found.summary["converged"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--truths", type=int, default=200)
    parser.add_argument("--model", default="GR4J")
    given = parser.parse_args()
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    rows = table(partial(held, name=given.model), range(given.truths), None)
    shares = pd.Series(rows.mean().to_numpy(), pd.MultiIndex.from_tuples(rows.columns))
    print(
        shares.groupby(level=[0, 1]).mean().round(3).to_string(),
        shares.groupby(level=0).mean().round(3).to_string(),
        sep="\n",
    )
