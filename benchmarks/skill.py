"""Skill on unseen years.

python benchmarks/skill.py us|europe|development|swiss-development [--flow year] [--effort quick]
python benchmarks/skill.py efforts|hourly|rain|glaciers|snow|severn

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
from hydrobit.records.formats.folders import attribute_table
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
QUIET = ("ignore", hb.HydrobitWarning)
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
        "cancelling": min(
            sum(t.values()) for t in unseen_water(result.summary["water_balance"], result.model)
        ),
        "parameters": len(result.parameters),
        "core_seconds": seconds,
        "moved": result.summary.get("discharge_moved_steps", 0),
        "structure": result.model.structure,
    }


def table(work, items, workers):
    with get_context("spawn").Pool(cores(workers), warnings.simplefilter, QUIET) as pool:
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
    print(scores.groupby([rows.flow, rows.effort], sort=False).mean().round(4).to_string())


def rain_records(case, settings):
    """Maurer's rain alone, with the other products, and with its own days in a random order."""
    path, own = case
    more = pd.read_parquet(DATA / "sample" / "second_rain" / path.name).set_index("date")
    data = pd.read_parquet(path).set_index("date").join(more)
    data["noise"] = np.random.default_rng(0).permutation(data["precipitation"])
    facts, row = attribute_table(TABLE)[path.stem], {}
    for name, others in (("alone", []), ("products", [*more]), ("noise", ["noise"])):
        record = hb.read(data, precipitation=["precipitation", *others], **facts)
        found = hb.discover(record, workers=1, **own | settings).scores["validation"]
        row |= {f"{name}, {kind}": found[kind]["nse"] for kind in ("simulated", "ensemble")}
    return row


def rain(settings, workers):
    second = {path.name for path in sample("second_rain", "us")}
    chosen = [case for case in cases("us") if case[0].name in second]
    rows = table(partial(rain_records, settings=settings), chosen, workers)
    gains = rows - np.tile(rows.iloc[:, :2], 3)
    print(len(rows), "basins\n", pd.DataFrame({"NSE": rows.median(), "gain": gains.median()}))


def glacier(name, settings):
    record = hb.read(DATA / "sample" / "test" / f"{name}.parquet", attributes=TABLE)
    periods = {"calibration": "1996:2010", "validation": "2011:2020"}
    result = hb.discover(record, workers=1, **periods | settings)
    balance, found = result.summary["water_balance"], result.scores["validation"]
    return {kind: found[kind]["nse"] for kind in ("simulated", "ensemble")} | {
        "into storage": -balance["storage"] / balance["precipitation"],
        "into ice": -balance.get("snow_ice", 0) / balance["precipitation"],
    }


def glaciers(settings, workers):
    names = ["ch_2268", "ch_2269", "ch_2219", "ch_2262"]
    rows = table(partial(glacier, settings=settings), names, workers).set_axis(names)
    print(pd.concat([rows, rows.agg(["median"])]).round(3))


def snow_water(case, settings):
    path, own = case
    row, swe = {}, pd.read_parquet(path).set_index("date")["swe"]
    for name, observed in (("flow", {}), ("both", {"swe": "swe"})):
        record = hb.read(path, attributes=TABLE, observed=observed)
        result = hb.discover(record, workers=1, **own | settings)
        errors = (hb.run(result).details["swe"] - swe)[result.period == "validation"]
        row[f"nse, {name}"] = result.scores["validation"]["simulated"]["nse"]
        row[f"swe, {name}"] = np.sqrt(np.square(errors).mean())
    return row


def snow(settings, workers):
    """Where there is no glacier, and over 100 mm of snow lie in a usual winter."""

    def snowy(path):
        peaks = pd.read_parquet(path).set_index("date")["swe"].resample("YS").max()
        return (
            peaks.median() > 100 and not attribute_table(TABLE)[path.stem]["attribute"]["glacier"]
        )

    chosen = [case for case in cases("europe") if case[0].stem[:2] == "ch" and snowy(case[0])]
    rows = table(partial(snow_water, settings=settings), chosen, workers)
    rows["NSE lost"] = rows["nse, flow"] - rows["nse, both"]
    rows["ratio of errors"] = rows["swe, both"] / rows["swe, flow"]
    print(len(rows), "catchments\n", rows.agg(["median", "mean"]).round(3).to_string())


def severn(settings, workers):
    options = {"calibration": "1996:2005", "validation": "2006:", "workers": workers} | settings
    started = time.perf_counter()
    river = hb.network(DATA / "severn" / "manifest.csv", **options)
    print(f"{time.perf_counter() - started:.0f} s\n", river.table.filter(like="validation"))
    print("Lumped:", hb.discover(DATA / "severn" / "54057.csv", latitude=51.95, **options))


def main():
    warnings.simplefilter(*QUIET)
    studies = {study.__name__: study for study in (efforts, rain, glaciers, snow, severn)}
    parser = argparse.ArgumentParser(description=__doc__)
    sets = ("us", "europe", "development", "swiss-development", "hourly", *studies)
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
    if name in studies:
        return studies[name](settings, workers)
    work = partial(scored, settings=settings | FLOWS[flow], save=save)
    rows = table(work, cases(name), workers).set_index("id")
    if out:
        rows.to_csv(out)
    return summarise(rows)


if __name__ == "__main__":
    main()
