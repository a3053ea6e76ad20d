"""Skill on unseen years.

python benchmarks/skill.py us|europe|development|swiss-development [--flow year] [--effort quick]
python benchmarks/skill.py efforts|hourly

`us` and `europe` are test catchments: run them only to report a result. Try changes on the two
development sets, with a `--prior` that was learnt without their catchments.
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
from hydrobit.results.checks import unseen_water
from hydrobit.runtime.runner import cores
from hydrobit.scores import paper_bins

DATA = Path(os.environ["HYDROBIT_DATA"])
TABLE = DATA / "sample" / "catchments.csv"
US, US_TEST, US_EARLY = "1999-10-01:2008-09-30", "1989-10-01:1999-09-30", "1981-10-01:1989-09-30"
FLOWS = {
    "all": {},
    "two-years": {"calibration": "2002-10-01:2004-09-30"},
    "year": {"calibration": "2003-10-01:2004-09-30"},
    "season": {"calibration": "2004-03-01:2004-05-31"},
    "none": {"calibration": None, "ungauged": True},
}
FACTOR = 31.8888888  # The paper's m³/s for 1 mm an hour.


def sample(folder, prefix):
    return sorted((DATA / "sample" / folder).glob(f"{prefix}_*"))


def cases(name):
    """Each catchment's file and periods. The development sets are every other one's half."""
    swiss, french = {"calibration": "2001:2010"}, sorted((DATA / "catchments").glob("fr_*"))
    return {
        "us": [(p, {"calibration": US, "validation": US_TEST}) for p in sample("test", "us")],
        "europe": [(p, swiss | {"validation": "2011:2020"}) for p in sample("test", "ch")]
        + [(path, {}) for path in french],
        "development": [
            (p, {"calibration": US, "validation": US_EARLY}) for p in sample("learn", "us")[3::6]
        ],
        "swiss-development": [
            (p, swiss | {"validation": "1991:2000"}) for p in sample("learn", "ch")[1::2]
        ],
    }[name]


def scored(case, settings, save=None):
    path, own = case
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    record = hb.read(path, attributes=TABLE if path.suffix == ".parquet" else None)
    started = time.process_time()
    try:
        result = hb.discover(record, workers=1, **own | settings)
    except hb.InputError as error:
        print(f"{path.stem} is left out: {error}")
        return {"id": path.stem}
    seconds, found = time.process_time() - started, result.scores["validation"]
    if save:
        result.save(save / path.stem, force=True)
    rivals = result.candidates.dropna(subset="name").set_index("name")
    return {
        "id": path.stem,
        "single": found["simulated"]["nse"],
        "ensemble": found["ensemble"]["nse"],
        "kge": found["simulated"]["kge"],
        "log_nse": found["simulated"]["log_nse"],
        **{
            f"nse_{n}": rivals["validation_nse"][n]
            for n in ("GR4J", "GR4J_snow")
            if n in rivals.index
        },
        "coverage": found["ensemble"]["coverage"],
        "cancelling": min(sum(t.values()) for t in unseen_water(result.summary["water_balance"])),
        "parameters": len(result.parameters),
        "core_seconds": seconds,
        "moved": result.summary.get("discharge_moved_steps", 0),
        "structure": result.model.structure,
    }


def table(work, items, workers):
    with get_context("spawn").Pool(cores(workers)) as pool:
        return pd.DataFrame(pool.map(work, items, 1))


def summarise(rows):
    """Means are of paired differences, with scores under 0.2 counted as 0.2."""
    rows = rows.join(
        pd.read_csv(TABLE, index_col="id").filter(like="nse_").dropna(axis=1, how="all")
    )
    print(rows.median(numeric_only=True).dropna().round(3).to_string())
    floored = rows.select_dtypes("number").clip(lower=0.2).dropna(axis=1, how="all")
    for rival in floored.columns.intersection(["nse_fixed", "nse_GR4J_snow"]):
        for own in ("single", "ensemble"):
            gains = floored[own] - floored[rival]
            print(f"{own} over {rival}: {gains.mean():+.4f} ± {gains.sem():.4f}")
    print(
        f"Gains and losses cancel by over 5% of the rain in {(rows.cancelling > 0.05).mean():.0%}."
    )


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
    for name in ("simulated", "ensemble"):
        pair = {"observed": flows.observed.round(6), "simulated": flows[name]}
        print(name, hb.score(**pair, scores="nse,information_loss", edges=paper_bins()))


def stretch(case, settings):
    """Three months of warm-up and a year of calibration, scored on the two years after them."""
    first, effort = case
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    hours = [round(first * 8766), round((first + 1.25) * 8766), round((first + 3.25) * 8766)]
    record = dornbirnerach().part(hours[0], hours[2])
    options = {
        "calibration": f":{record.dates[hours[1] - hours[0]]:%F}",
        "warm_up": 91,
        "workers": 1,
    }
    result = hb.discover(record, effort=effort, **options | settings)
    found = {"single": result.scores["validation"]["simulated"]["nse"]}
    found["ensemble"] = result.scores["validation"]["ensemble"]["nse"]
    rival = hb.calibrate("GR4J", record, **options).scores["validation"]["simulated"]["nse"]
    return {"flow": "hourly", "effort": effort, **found, "nse_GR4J": rival}


def efforts(settings, workers):
    """Whether more effort does worse: on 16 US test basins, and on five hourly stretches."""
    both, found = ("quick", "thorough"), []
    for flow in ("year", "two-years", "all"):
        for effort in both:
            work = partial(scored, settings=settings | FLOWS[flow] | {"effort": effort})
            found.append(table(work, cases("us")[::5], workers).assign(flow=flow, effort=effort))
    stretches = [(first, effort) for first in (0, 1.6, 3.2, 4.8, 6.4) for effort in both]
    rows = pd.concat([*found, table(partial(stretch, settings=settings), stretches, workers)])
    scores = rows[["single", "ensemble", "nse_GR4J", "nse_GR4J_snow"]].clip(lower=0.2)
    print(scores.groupby([rows.flow, rows.effort], sort=False).mean().round(3).to_string())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sets = ("us", "europe", "development", "swiss-development", "efforts", "hourly")
    parser.add_argument("cases", choices=sets)
    parser.add_argument("--flow", choices=FLOWS, default="all", help="how much of it calibrates")
    for name in ("--effort", "--objective", "--prior"):
        parser.add_argument(name, default=argparse.SUPPRESS)
    parser.add_argument("--seed", type=int, default=argparse.SUPPRESS)
    parser.add_argument("--plain", action="store_true", default=argparse.SUPPRESS)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, help="a CSV file for the rows")
    parser.add_argument("--save", type=Path, help="a folder for the results")
    settings = vars(parser.parse_args())
    name, flow, workers, out, save = map(settings.pop, ("cases", "flow", "workers", "out", "save"))
    if name == "hourly":
        return hourly(settings)
    if name == "efforts":
        return efforts(settings, workers)
    work = partial(scored, settings=settings | FLOWS[flow], save=save)
    rows = table(work, cases(name), workers).set_index("id")
    if out:
        rows.to_csv(out)
    return summarise(rows)


if __name__ == "__main__":
    main()
