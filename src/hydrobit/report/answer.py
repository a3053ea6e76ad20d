"""What a result comes to, in plain words and one table."""

from typing import Any

import numpy as np
import pandas as pd

from hydrobit.report.document import Block, Items, Table, Tiles, cell
from hydrobit.report.hydrology import telling_period
from hydrobit.report.view import ResultView

TIE = 0.01
"""A smaller difference in NSE is none."""
_BRIEF = {"nse": "NSE", "kge": "KGE", "log_nse": "log NSE"}


def searched(result: ResultView) -> bool:
    """Whether the structure was discovered, and not given."""
    return result.summary["run"].get("model") is None


def lead(result: ResultView) -> str:
    model, period = result.model, telling_period(result)
    labels = [label for _, label, _ in model.parts()]
    size = f"{counted(len(model.parameters), 'parameter')} in {counted(len(labels), 'part')}"
    name = result.summary["model"]["name"]
    what = f"{name or 'a model'} with {size} ({', '.join(labels)})"
    if searched(result):
        tried = counted(result.summary["structures_tried"], "structure")
        opening = f"Of {tried} tried, the search chose {what}."
    else:
        opening = f"This is a fit of {what}."
    nse = {kind: cell(scores["nse"], 2) for kind, scores in result.scores[period].items()}
    where = "On data that the fit never saw" if period == "validation" else "In calibration"
    against = f"{nse['baseline']} for the mean flow of the time of year"
    if len(named := _named(result)):
        best = named.iloc[0]
        rival = "best other" if name else "best"
        theirs, ours = best[f"{period}_nse"], result.scores[period]["simulated"]["nse"]
        against += f" and {cell(theirs, 2)} for {best['name']}, the {rival} named model"
        if ours is not None and theirs > ours - TIE:
            against += ", which is a tie" if theirs < ours + TIE else ", which does better"
    return f"{opening} {where}, its NSE is {nse['simulated']}, against {against}."


def blocks(result: ResultView, rivals: int) -> list[Block]:
    """Headline figures, cautions, and the skill beside that of the best named `rivals`."""
    period, summary = telling_period(result), result.summary
    scores = result.scores[period]
    tiles: dict[str, Any] = {
        f"NSE in {period}": cell(scores["simulated"]["nse"], 2),
        f"KGE in {period}": cell(scores["simulated"]["kge"], 2),
        f"Volume error in {period} (%)": cell(scores["simulated"]["bias"], 1),
        "Observations inside the 90% band": f"{scores['ensemble']['coverage']:.0%}",
    }
    if (size := summary["model"].get("prior_bits")) is None:
        tiles["Size in bits"] = round(summary["model"]["size_bits"])
    else:
        tiles["Size in bits, under the prior"] = round(size)
    filled = (
        f"{counted(n, 'value')} of {name} filled in." for name, n in result.record.filled.items()
    )
    cautions = [*summary["cautions"], *result.record.warnings, *filled]
    if unused := result.record.unused:
        cautions.append(f"These columns were not used: {', '.join(unused)}.")
    clear = (
        "The checks found no parameter on a bound, no short warm-up, no large gain or loss of "
        "water, and no large fall in skill from calibration to validation."
    )
    return [
        Tiles(tiles),
        Items(cautions, "Be careful") if cautions else clear,
        _skill(result, rivals),
    ]


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def _named(result: ResultView) -> pd.DataFrame:
    others = result.candidates.iloc[1:].dropna(subset="name")
    return others.sort_values(f"{telling_period(result)}_nse", ascending=False)


def _skill(result: ResultView, rivals: int) -> Table:
    period, members = telling_period(result), len(result.summary["ensemble"])
    columns = {(period, score): f"{title}, {period}" for score, title in _BRIEF.items()}
    columns |= {("calibration", "nse"): "NSE, calibration"}

    def own(series: str) -> list[Any]:
        return [result.scores[when][series].get(score) for when, score in columns]

    rows = {"This model": own("simulated")}
    if members:
        rows[f"Ensemble of {members}"] = own("ensemble")
    named = _named(result).head(rivals)
    for _, rival in named.iterrows():
        rows[rival["name"]] = [rival[f"{when}_{score}"] for when, score in columns]
    rows["Calendar-day mean"] = own("baseline")
    frame = pd.DataFrame(list(rows.values()), pd.Index(rows, name="Model"), list(columns.values()))

    spans = []
    for name, scores in result.scores.items():
        steps = np.flatnonzero(result.period == name)
        first, last = result.record.dates[steps[[0, -1]]].date
        around = ", in several stretches" if np.ptp(steps) >= len(steps) else ""
        count = counted(scores["simulated"]["n"], "observation")
        spans.append(f"{name.capitalize()}: {count} from {first} to {last}{around}.")
    brief = " The best named models are shown."
    if result.summary["settings"]["library"] == "open" and "processes" in result.summary:
        brief = " The best named models are shown, each fitted as calibrate fits it."
    return Table(frame, f"1 is a perfect score. {' '.join(spans)}{brief * bool(len(named))}", 3)
