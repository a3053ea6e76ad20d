"""Calibrate the GR models to KGE beside grsuite, on the same ten years of many catchments.

python benchmarks/gr_models.py [EVERY]

It takes every record in `catchments/`, or one in EVERY, and three hourly years for GR4H.
"""

import sys
import time
import warnings

import grsuite
import numpy as np
import pandas as pd
from skill import DATA, dornbirnerach

import hydrobit as hb

DAILY = ("GR4J", "GR5J", "GR6J", "CemaNeigeGR4J")


def timed(fit):
    """The quicker of two runs, so that neither program is charged for compiling."""
    times = []
    for _ in range(2):
        started = time.perf_counter()
        kge = fit()
        times.append(time.perf_counter() - started)
    return kge, min(times)


def compared(model, data):
    """The first year is the warm-up. Snow lies in one layer, since no heights are given."""
    record, first, last = hb.read(data), f"{data.index[0].year + 1}-01-01", data.index[-1]
    series = [data[name].to_numpy() for name in ("precipitation", "pet", "discharge")]
    snow = {}
    if model.startswith("CemaNeige"):
        snow = {
            "temperature": data.temperature.to_numpy(),
            "hypsometry": np.ones(101),
            "n_layers": 1,
        }
    river = grsuite.Catchment(data.index.to_numpy(), *series, **snow)

    def ours():
        found = hb.calibrate(model, record, objective="kge", calibration=f"{first}:")
        return found.scores["calibration"]["simulated"]["kge"]

    kge, seconds = timed(ours)
    theirs, their_seconds = timed(
        lambda: river.calibrate(model, "KGE", period=(first, last.isoformat())).score
    )
    return {"model": model, "gain": kge - theirs, "time": seconds / their_seconds}


def rows(every):
    for path in sorted((DATA / "catchments").glob("*.csv"))[::every]:
        data = hb.read(path).data[["precipitation", "pet", "temperature", "discharge"]]
        end = data.index[-1].year - 1
        for model in DAILY:
            yield {"id": path.stem} | compared(model, data.loc[str(end - 9) : str(end)])
    data = dornbirnerach().data.loc[:"1998"]
    pet = (1.5 - 1.3 * np.cos(2 * np.pi * data.index.dayofyear / 365.25)) / 24
    yield {"id": "dornbirnerach"} | compared("GR4H", data.assign(pet=pet))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    table = pd.DataFrame(rows(int(sys.argv[1]) if sys.argv[1:] else 1))
    summary = table.groupby("model", sort=False).agg(
        fits=("gain", "size"),
        mean_gain=("gain", "mean"),
        least_gain=("gain", "min"),
        median_time=("time", "median"),
        longest_time=("time", "max"),
    )
    print(summary.round(4), table[table.gain < -0.001].round(4), sep="\n")
