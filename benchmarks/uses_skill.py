"""The skill of forecasts, design floods, filled gaps and scenarios on unseen years.

python benchmarks/uses_skill.py FOLDER [--only forecast,extremes,fill,scenario] [--out rows.csv]

FOLDER holds one saved result for each catchment. Everything is scored on its validation period.
"""

import argparse
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats

import hydrobit as hb
from hydrobit.scores.years import water_years

LEADS = (1, 3, 7, 15)


def forecast(result):
    scores = pd.DataFrame(hb.hindcast(result, leads=LEADS).attrs["scores"])
    for lead, rows in scores.set_index("method").groupby("lead"):
        own, plain, held = (rows.loc[name] for name in ("forecast", "simulation", "persistence"))
        yield f"lead {lead}: NSE", own.nse
        yield f"lead {lead}: NSE of persistence", held.nse
        yield f"lead {lead}: NSE of the simulation", plain.nse
        yield f"lead {lead}: NSE is over 0.01 below the simulation's", own.nse < plain.nse - 0.01
        yield f"lead {lead}: CRPS over the simulation's", own.crps / plain.crps
        yield f"lead {lead}: bits saved on the simulation", plain.bits - own.bits
        yield f"lead {lead}: share in the band", own.coverage


def plain_gev(maxima, years):
    """The textbook fit by L-moments, without hydrobit's own code or its pull on the shape."""
    mean, spread, skew = stats.lmoment(np.asarray(maxima), [1, 2, 3])
    c = 2 / (3 + skew) - np.log(2) / np.log(3)
    k = 7.859 * c + 2.9554 * c**2
    scale = spread * k / ((1 - 2**-k) * special.gamma(1 + k))
    return stats.genextreme.isf(1 / years, k, mean - scale * (1 - special.gamma(1 + k)) / k, scale)


def extremes(result):
    record, year = result.record, water_years(result.record)
    whole = record.discharge.groupby(year).count() >= 330
    whole &= (result.period != "warm-up").groupby(year).mean() > 0.7
    maxima = result.simulation.groupby(year).max()[whole]
    share = {p: (result.period == p).groupby(year).mean()[whole] > 0.9 for p in result.scores}
    if min(years.sum() for years in share.values()) < 7:
        return
    # The unseen years' weather alone, after one year that warms up.
    rows = np.flatnonzero(result.period == "validation")
    unseen = hb.extremes(result, record.part(rows[0] - 365, rows[-1] + 1), return_periods=[2])
    flood = plain_gev(maxima.observed[share["validation"]], 2)
    yield "2-year flood over the observed", unseen.modelled["floods", 2] / flood
    raw = plain_gev(maxima.ensemble[share["validation"]], 2)
    yield "2-year flood over the observed, unrestored", raw / flood
    low = unseen.loc["low_flows", 2]
    yield "2-year low flow over the observed", low.modelled / (low.observed or np.nan)

    table = hb.extremes(result, return_periods=[20])
    found, truth = table.loc["floods", 20], plain_gev(maxima.observed, 20)
    own = abs(np.log(found.modelled / truth))
    short = abs(np.log(plain_gev(maxima.observed[share["calibration"]], 20) / truth))
    yield "20-year flood over that of all observed years", found.modelled / truth
    yield "20-year flood: absolute log error", own
    yield "20-year flood: that of the calibration years alone", short
    yield "20-year flood: closer than those", own < short
    yield "20-year flood: within the interval", found.lower <= truth <= found.upper
    yield "20-year flood: upper over lower limit", found.upper / found.lower
    low = table.loc["low_flows", 20]
    yield "20-year low flow: within the interval", low.lower <= low.observed <= low.upper


def fill(result):
    """A gap of 3 to 30 days is hidden in every 60 days of validation."""
    observed, rng = result.record.discharge.to_numpy(), np.random.default_rng(0)
    hidden = np.zeros(len(observed), bool)
    for start in np.flatnonzero(result.period == "validation")[15:-30:60]:
        hidden[start : start + rng.integers(3, 31)] = True
    hidden &= ~np.isnan(observed)
    data = result.record.data.assign(discharge=np.where(hidden, np.nan, observed))
    table, truth = hb.fill(result, replace(result.record, data=data))[hidden], observed[hidden]
    offset = 0.01 * np.nanmean(observed)
    for name, scale in (("log flow", lambda q: np.log(q + offset)), ("flow", lambda q: q)):
        own, plain = (
            np.mean((scale(flow) - scale(truth)) ** 2)
            for flow in (table.discharge, result.simulation.ensemble[hidden])
        )
        yield f"fill: squared error in {name} over the simulation's", own / plain
        yield f"fill: worse than the simulation in {name}", own > plain
    yield "fill: share in the band", np.mean((table.lower <= truth) & (truth <= table.upper))


def scenario(result):
    yield "no change: largest change (%)", hb.scenario(result).structures.abs().max(axis=None)
    changes = hb.scenario(result, warming=2).changes.loc["scenario"]
    if changes.baseline["snow"] < 1:
        yield "2 °C without snow: change of mean flow (%)", changes.change["mean"]
        yield "2 °C without snow: some structure adds flow", changes.most["mean"] > 0


def main():
    parts = {function.__name__: function for function in (forecast, extremes, fill, scenario)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default=",".join(parts))
    parser.add_argument("--out", type=Path, help="a CSV file for the rows")
    settings = parser.parse_args()
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    rows = {}
    for summary in sorted(settings.folder.glob("*/summary.json")):
        result = hb.load(summary.parent)
        found = (pair for name in settings.only.split(",") for pair in parts[name](result))
        rows[summary.parent.name] = dict(found)
    table = pd.DataFrame.from_dict(rows, "index").astype(float)
    if settings.out:
        table.to_csv(settings.out)
    print(table.agg(["median", "mean", "count"]).T.round(3).to_string())


if __name__ == "__main__":
    main()
