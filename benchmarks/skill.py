"""Skill on unseen years, beside published models.

python benchmarks/skill.py us|europe|hourly|development [--effort quick] [--seed 1]

`development` validates the US basins on years that `us` does not score. Try changes there.
"""

import argparse
import os
import time
import warnings
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import hydrobit as hb
from hydrobit.runtime.runner import cores
from hydrobit.scores import paper_bins

DATA = Path(os.environ["HYDROBIT_DATA"])
LATE, MIDDLE, EARLY = "1999-10-01:2008-09-30", "1989-10-01:1999-09-30", "1981-01-01:1989-09-30"
FACTOR = 31.8888888  # The paper's m³/s for 1 mm an hour.


def scored(case, settings):
    path, own = case
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    record, started = hb.read(path), time.process_time()
    result = hb.discover(record, workers=1, **own | settings)
    found = result.scores["validation"]
    row = {
        "id": path.stem,
        "single": found["simulated"]["nse"],
        "ensemble": found["ensemble"]["nse"],
        "kge": found["simulated"]["kge"],
        "log_nse": found["simulated"]["log_nse"],
        "coverage": found["ensemble"]["coverage"],
        "parameters": len(result.parameters),
        "structures": result.summary["structures_tried"],
        "core_seconds": time.process_time() - started,
    }
    if not own:
        # The rival is fitted both for the score that it is judged on and for our own objective.
        fits = [
            hb.calibrate("GR4J_snow", record, workers=1, **o) for o in ({"objective": "nse"}, {})
        ]
        row["gr4j_snow"] = max(fit.scores["validation"]["simulated"]["nse"] for fit in fits)
    return row


def table(cases, settings):
    with get_context("spawn").Pool(cores(None)) as pool:
        return pd.DataFrame(pool.map(partial(scored, settings=settings), cases, 1)).set_index("id")


def files(*patterns):
    return sorted(path for pattern in patterns for path in (DATA / "catchments").glob(pattern))


def us(settings):
    own = {"calibration": LATE, "validation": MIDDLE, "objective": "nse"}
    published = pd.read_csv(DATA / "camels_us_published_scores.csv", index_col="id")
    rows = table([(path, own) for path in files("us_*")], settings)
    rows = rows.join(published.filter(like="nse_"))
    print(f"The ensemble beats the HBV ensemble in {(rows.ensemble > rows.nse_hbv_ub).mean():.0%}.")
    return rows


def development(settings):
    splits = [{"calibration": a, "validation": b} for a, b in ((LATE, EARLY), (EARLY, LATE))]
    return table([(p, {"objective": "nse"} | s) for p in files("us_*") for s in splits], settings)


def europe(settings):
    rows = table([(path, {}) for path in files("fr_*", "ch_*")], settings)
    print(f"The single model beats GR4J with snow in {(rows.single > rows.gr4j_snow).mean():.0%}.")
    return rows


def dornbirnerach():
    rain, flow = (
        np.loadtxt(DATA / "dornbirnerach" / name) for name in ("p_ebni.csv", "q_host.csv")
    )
    dates = pd.date_range("1996-01-01", periods=len(rain), freq="h")
    return hb.read(pd.DataFrame({"precipitation": rain, "discharge": flow / FACTOR}, dates))


def hourly(settings):
    result = hb.discover(dornbirnerach(), calibration="1996:2000", validation="2001:", **settings)
    print(result.model.structure)
    flows = result.simulation[result.period == "validation"] * FACTOR
    rows = {
        name: hb.score(
            observed=flows.observed.round(6),
            simulated=flows[name],
            scores="nse,information_loss",
            edges=paper_bins(),
        )
        for name in ("simulated", "ensemble")
    }
    return pd.DataFrame(rows).T


def main():
    sets = {function.__name__: function for function in (us, europe, hourly, development)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=sets)
    parser.add_argument("--effort", default=argparse.SUPPRESS)
    parser.add_argument("--objective", default=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--plain", action="store_true", default=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help="a CSV file for the rows")
    settings = vars(parser.parse_args())
    out = settings.pop("out")
    rows = sets[settings.pop("cases")](settings)
    if out:
        rows.to_csv(out)
    if len(rows) > 2:
        summaries = {"median": rows.median(), "mean, from 0.2 up": rows.clip(lower=0.2).mean()}
        rows = pd.concat([rows, pd.DataFrame(summaries).T])
    print(rows.round(3).to_string())


if __name__ == "__main__":
    main()
