"""`hydrobit score`."""

from pathlib import Path
from typing import Any, Unpack

lazy import pandas as pd

import hydrobit as hb
from hydrobit.cli.options import Flag
from hydrobit.errors import InputError
from hydrobit.records.options import TableOptions
from hydrobit.runtime.files import to_json
lazy from hydrobit.records import read_flows
lazy from hydrobit.results.folder import read_summary
lazy from hydrobit.scores import SCORES, Predictive, regular_bins
lazy from hydrobit.scores.observed import Array

_YARDSTICKS = {
    "shuffled": "Information loss of the simulation in random order",
    "entropy": "Information loss of a model that knows nothing",
    "uniform": "log₂ of the number of bins",
}


def score(
    file: Path,
    /,
    *,
    observed: str = "observed",
    simulated: str = "simulated",
    scores: str | None = None,
    bins: str | None = None,
    json: Flag = False,
    **options: Unpack[TableOptions],
) -> None:
    """Score a simulation against observed flows.

    Parameters
    ----------
    file
        A table with the columns observed and simulated, and dates if the step is not a day.
        A result's folder or its simulation.csv is scored over the result's own periods.
    observed
        The column of observed flows.
    simulated
        The column of simulated flows.
    scores
        Only these scores, separated by commas: nse,kge,bias.
    bins
        LOW:HIGH:WIDTH, the centres and width of the bins for the scores in bits. The paper's
        are 0:150:1. By default they are chosen from the observations.
    json
        Print JSON.
    """
    edges = None if bins is None else _edges(bins)
    names = None if scores is None else [SCORES.named(n).name for n in scores.split(",")]
    file = file / "simulation.csv" if file.is_dir() else file
    flows = read_flows(file, observed, simulated, **options)
    try:
        if periods := _by_period(file, flows, names, edges):
            shown = list(periods)[-1]
            result = periods[shown] | {"period": shown, "periods": periods}
            text = "\n".join(f"{name.capitalize()}\n{_text(one)}" for name, one in periods.items())
        else:
            text = _text(result := _scored(flows, names, edges))
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    print(to_json(result) if json else text, end="")


def _scored(flows: pd.DataFrame, names: list[str] | None, edges: Array | None) -> dict[str, Any]:
    pair: dict[str, Any] = {name: flows[name] for name in flows.columns} | {"edges": edges}
    result: dict[str, Any] = hb.score(**pair, scores=names)
    if result.get("information_loss") is not None:
        bits = hb.bits(**pair)
        result |= {name: bits[name] for name in _YARDSTICKS}
    return result


def _by_period(
    file: Path, flows: pd.DataFrame, names: list[str] | None, edges: Array | None
) -> dict[str, dict[str, Any]]:
    """The scores of calibration and validation, if the file is a result's simulation."""
    if file.name != "simulation.csv" or not file.with_name("summary.json").is_file():
        return {}
    if not file.with_name("record.csv").is_file():
        return {}
    period = read_summary(file.parent)[2].reindex(flows.index)
    # Gaps mark the other rows, so that no score takes a break for a step.
    parts = {
        name: flows.assign(observed=observed)
        for name in ("calibration", "validation")
        if (observed := flows["observed"].where(period == name)).notna().any()
    }
    found = {name: _scored(part, names, edges) for name, part in parts.items()}
    if "calibration" in found and "code_length" in found["calibration"]:
        # As in the result, the errors of calibration set the code for both periods.
        fitted = flows[period == "calibration"]
        spread = Predictive.fit(observed=fitted["observed"], simulated=fitted["simulated"])
        for name, part in parts.items():
            length = spread.code_length(observed=part["observed"], simulated=part["simulated"])
            found[name]["code_length"] = length
            found[name].get("undefined", {}).pop("code_length", None)
    return found


def _edges(text: str) -> Array:
    try:
        low, high, width = map(float, text.split(":"))
    except ValueError:
        raise InputError(f"--bins takes LOW:HIGH:WIDTH, such as 0:150:1, not {text!r}.") from None
    return regular_bins(low, high, width)


def _text(result: dict[str, Any]) -> str:
    result = dict(result)
    reasons = result.pop("undefined", {})
    lines = [f"{'n':<17}{result.pop('n'):>10}  Observed steps"]
    for name, value in result.items():
        if value is None:
            lines.append(f"{name:<17}{'-':>10}  Undefined: {reasons[name]}")
        else:
            summary = _YARDSTICKS.get(name) or SCORES[name].doc.partition("\n")[0]
            meaning = summary.split(": ")[0].split(". ")[0].rstrip(".")
            lines.append(f"{name:<17}{value:>10.4g}  {meaning}")
    return "\n".join(lines) + "\n"
