"""Scoring ten daily years, beside holmes-rs and beside a search on NSE."""

import timeit
from tempfile import NamedTemporaryFile

import numpy as np
import pandas as pd
from timing import peer

import hydrobit as hb
from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import inputs_of
from hydrobit.scores import SCORES, Observed, Pair, objective

STEPS = 3650


def fastest(work, number=1):
    return min(timeit.repeat(work, number=number, repeat=15)) / number


def kge_rows(observed, simulations):
    # The peer gets each series contiguous, and we get the engine's layout.
    with NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, np.vstack([observed, simulations]))
        _, (of_all, of_one, *theirs) = peer("holmes_kge", file.name)
    one, block = simulations[0], simulations.T.copy()
    ours = hb.score(observed=observed, simulated=block, scores="kge").kge
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)
    yield {
        "work": "KGE of 1,000 series",
        "ours": fastest(lambda: hb.score(observed=observed, simulated=block, scores="kge")),
        "peer": "holmes-rs",
        "theirs": of_all,
        "target": 4,
    }
    yield {
        "work": "KGE of one series",
        "ours": fastest(lambda: hb.score(observed=observed, simulated=one, scores="kge"), 100),
        "peer": "holmes-rs",
        "theirs": of_one,
        "target": 1.5,
    }


def objective_rows(record, random):
    """An evaluation is simulating 64 sets and scoring them."""
    m04 = hb.model("M04")
    typical = [parameter.typical for parameter in m04.definitions.values()]
    sets = typical * random.uniform(0.7, 1, (64, len(typical)))
    engine, inputs = compiled(m04, len(sets), 32), inputs_of(record).part(0, STEPS)
    observed = Observed(record.discharge.to_numpy()[:STEPS], record.step_days)

    def evaluation(name):
        loss = objective(name).loss
        return fastest(lambda: loss(Pair(observed, engine.run(sets, inputs).discharge)))

    times = {name: evaluation(name) for name in SCORES}
    slowest = max(times, key=times.get)
    for name in dict.fromkeys(["CED_KG10", "information_loss", "code_length", slowest]):
        yield {
            "work": f"Simulating 64 sets and scoring {name}",
            "ours": times[name],
            "peer": "the same with NSE",
            "theirs": times["nse"],
            "target": 1 / 3,
        }


def rows():
    random, record = np.random.default_rng(0), hb.example()
    observed = record.discharge.to_numpy()[:STEPS].copy()
    yield from kge_rows(observed, observed * random.lognormal(0, 0.3, (1000, STEPS)))
    yield from objective_rows(record, random)


if __name__ == "__main__":
    print(pd.DataFrame(rows()).assign(ratio=lambda table: table.theirs / table.ours).to_string())
