"""How often the search ends on the true structure, with each of the twelve as the truth.

python benchmarks/recovery.py [--noise 0.05] [--runs 10] [--seed 1]
"""

import argparse
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

import hydrobit as hb
from hydrobit.fitting.effort import Budget
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import Candidate
from hydrobit.models.named import SUPERFLEX
from hydrobit.runtime.runner import cores
from hydrobit.studies.recovery import Trial, run_all, synthetic

# The structures with fewer parameters that each one becomes with parts switched off.
NESTED = {
    "M05": ["M04"],
    "M06": ["M05", "M04"],
    "M07": ["M05", "M04"],
    "M11": ["M09", "M10"],
    "M12": ["M11", "M09", "M10"],
}


def draw_truth(name, catchments, rng):
    """Uniform over the search's ranges, on five years of a random catchment's weather.

    A truth is kept if a tenth or more of the rain runs off and no nested structure refits it
    within 1% of the mean flow.
    """
    while True:
        record = hb.read(rng.choice(catchments))
        first = int(rng.integers(len(record) - 1826))
        weather = replace(record, data=record.data[first : first + 1826])
        plain = Trial(synthetic(weather, hb.model("direct")), {}).job().problem
        space = plain.space(hb.model(name))
        truth = space.model_at(rng.random(len(space)))
        record = synthetic(weather, truth)
        if record.discharge.sum() < 0.1 * record.precipitation.sum():
            continue
        problem = Trial(record, {"objective": "nse"}).job().problem
        smaller = [hb.model(other) for other in NESTED.get(name, [])]
        shared = [
            m.with_parameters({k: v for k, v in truth.parameters.items() if k in m.definitions})
            for m in smaller
        ]
        refits = Fitter(0).fit_all(problem, shared + smaller * 3, Budget(40))
        if all(refit.error > 0.01 for refit in refits):
            return weather, truth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.05, 0.2])
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true")
    options = parser.parse_args()
    catchments = sorted((Path(os.environ["HYDROBIT_DATA"]) / "catchments").glob("*.csv"))
    rng = np.random.default_rng(options.seed)
    cases = [draw_truth(name, catchments, rng) for name in SUPERFLEX for _ in range(options.runs)]
    print("| Noise | " + " | ".join(SUPERFLEX) + " | All |")
    for noise in options.noise:
        trials = {n: Trial(synthetic(*case, noise, n), {"seed": n}) for n, case in enumerate(cases)}
        hits = Counter()
        for number, result in run_all(trials, cores(None)):
            truth, best = cases[number][1], Candidate.from_json(result["best"], None)
            hits[truth.name] += best.model.name == truth.name
            if options.verbose and best.model.name != truth.name:
                values = {name: float(f"{v:.2g}") for name, v in truth.parameters.items()}
                print(
                    f"{truth.name} taken for {best.model.title}, error {best.error:.1e}: {values}"
                )
        cells = " | ".join(str(hits[name]) for name in SUPERFLEX)
        print(f"| {noise:.0%} | {cells} | {hits.total() / len(cases):.0%} |", flush=True)


if __name__ == "__main__":
    main()
