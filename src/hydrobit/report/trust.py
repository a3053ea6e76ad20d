"""What a model can be trusted for, where it is weakest, and whether it beats its rivals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.engine.simulation import flow
from hydrobit.models.model import parse_model
from hydrobit.report import hydrology
from hydrobit.report.document import cell, counted
from hydrobit.report.view import ResultView
from hydrobit.scores.bands import student_95

TIE = 0.01
"""A smaller difference in NSE is none."""
GOOD = {"volumes": 0.1, "floods": 0.2, "low flows": 0.25}
"""The usual yearly error up to which each is called good. Up to twice that is fair."""


@dataclass(frozen=True)
class Use:
    """Something that a model is used for, and how it does there."""

    name: str
    error: float
    """As a multiple of what is still good."""
    text: str

    @property
    def grade(self) -> str:
        return "good" if self.error <= 1 else "fair" if self.error <= 2 else "poor"


def uses(result: ResultView) -> list[Use]:
    """Judged on the water years of the telling period. Without one, only the volume is."""
    period = hydrology.telling_period(result)
    steps, years = hydrology.scored(result), hydrology.water_years(result)
    steps, years = steps[steps["period"] == period], years[years["period"] == period]
    found = [_volumes(steps, years)]
    if steps["observed"].any() and len(floods := _errors(years, "maximum")):
        found.append(_usually("floods", "a year's largest", floods))
    mean = steps["observed"].mean()
    dry, dries = hydrology.nearly_dry(steps[["observed", "simulated"]], mean).mean()
    if dry >= 0.05:
        text = f"the river is nearly dry {dry:.0%} of the time, and the model {dries:.0%}"
        found.append(Use("low flows", abs(dries / dry - 1) / GOOD["low flows"], text))
    elif len(lows := _errors(years, "minimum")):
        found.append(_usually("low flows", "a year's driest week", lows))
    return found


def _volumes(steps: pd.DataFrame, years: pd.DataFrame) -> Use:
    observed, simulated = steps[["observed", "simulated"]].sum()
    if not observed:
        return Use(
            "volumes", simulated, f"the river was dry, and the model gave {simulated:,.0f} mm"
        )
    bias, yearly = simulated / observed - 1, (years["bias"].astype(float).dropna() / 100).abs()
    error, text = abs(bias), f"the total is {_off(bias)}"
    if len(yearly) > 1:
        error = max(error, yearly.median())
        text += f", and a year's is usually off by {yearly.median():.0%}"
    return Use("volumes", error / GOOD["volumes"], text)


def weakness(result: ResultView) -> str:
    """The fault that is largest against what would still be good."""
    period = hydrology.telling_period(result)
    nse = {name: by["simulated"]["nse"] for name, by in result.scores.items()}
    faults = [(use.error, f"{use.name.capitalize()}: {use.text}.") for use in uses(result)]
    largest = hydrology.floods(result, period).head(2)
    if len(largest) == 2:
        errors = largest["simulated"] / largest["observed"] - 1
        text = f"The two largest floods are {_off(errors.iloc[0])} and {_off(errors.iloc[1])}."
        faults.append((errors.abs().mean() / GOOD["floods"], text))
    if None not in nse.values():
        if (fall := nse["calibration"] - nse[period]) > 0:
            text = f"Its NSE falls from {cell(nse['calibration'], 2)} in calibration to "
            faults.append((fall / 0.1, f"{text}{cell(nse[period], 2)} on unseen years."))
        if nse[period] < 0.5:
            share = f"only {nse[period]:.0%}" if nse[period] >= 0.005 else "none"
            faults.append((np.inf, f"The fit is poor. It explains {share} of the flow's variance."))
    size, text = max(faults, key=lambda fault: fault[0])
    return text if size > 1 else f"None stands out. This comes nearest. {text}"


def rivals(result: ResultView) -> pd.DataFrame:
    """The other named models that were fitted, the best in the telling period first."""
    others = result.candidates.iloc[1:].dropna(subset="name")
    return others.sort_values(f"{hydrology.telling_period(result)}_nse", ascending=False)


def contest(result: ResultView) -> str:
    """The model against the best named one."""
    period = hydrology.telling_period(result)
    others, ours = rivals(result), result.scores[period]["simulated"]["nse"]
    if others.empty or ours is None:
        return "No other named model was fitted. Run discover to try them beside this one."
    best = others.iloc[0]
    name, theirs = best["name"], best[f"{period}_nse"]
    steps = hydrology.scored(result)
    rows = (steps["period"] == period).to_numpy()
    rival = flow(parse_model(best["model"]), result.record)[rows]
    observed, simulated = steps[["observed", "simulated"]].to_numpy()[rows].T
    years = round(rows.sum() * result.record.step_days / hydrology.YEAR)
    margin = nse_margin(observed, simulated, rival, years)
    gain, other = ours - theirs, "other " * bool(result.summary["model"]["name"])
    scores = f"{cell(ours, 2)} against {cell(theirs, 2)} for {name}, the best {other}named model"
    if np.isnan(margin):
        verdict = "A tie" if abs(gain) < TIE else "Undecided"
        return f"{verdict}: an NSE of {scores}. One year is too short to show a difference."
    verdict = "Better" if gain > 0 else "Worse"
    if abs(gain) < max(margin, TIE):
        verdict = "A tie" if margin < 0.1 else "Undecided"
    low, high = (cell(gain + side * margin, 2 if margin > 0.05 else 3) for side in (-1, 1))
    return (
        f"{verdict}: an NSE of {scores}. Over {counted(years, 'year')}, the 90% interval of the "
        f"difference is {low} to {high}."
    )


def nse_margin(observed: Array, first: Array, second: Array, years: int) -> float:
    """Half the 90% interval of a difference in NSE, from leaving out each year in turn.

    A bootstrap of three or four years would give an interval that is far too narrow.
    """
    if years < 2:
        return np.nan
    gained = (second - observed) ** 2 - (first - observed) ** 2
    blocks = np.array_split(np.arange(len(observed)), years)
    kept = (np.delete(np.c_[gained, observed], year, 0) for year in blocks)
    with np.errstate(all="ignore"):
        gains = [rest[:, 0].mean() / rest[:, 1].var() for rest in kept]
        return float(student_95(years - 1) * np.sqrt((years - 1) * np.var(gains)))


def _errors(years: pd.DataFrame, end: str) -> "pd.Series[float]":
    years = years[years[f"observed_{end}"] > 0]
    return (years[f"simulated_{end}"] / years[f"observed_{end}"] - 1).astype(float)


def _usually(name: str, what: str, errors: "pd.Series[float]") -> Use:
    size = errors.abs().median()
    if len(errors) == 1:
        text = f"{what.replace('a year', 'the year')} is {_off(errors.iloc[0])}"
    else:
        low, count = int((errors < 0).sum()), len(errors)
        side = f"low in {low}" if 2 * low >= count else f"high in {count - low}"
        text = f"{what} is usually off by {size:.0%}, and too {side} of {count} years"
    return Use(name, size / GOOD[name], text)


def _off(error: float) -> str:
    if abs(error) < 0.005:
        return "right to the nearest per cent"
    return f"{abs(error):,.0%} too {'high' if error > 0 else 'low'}"
