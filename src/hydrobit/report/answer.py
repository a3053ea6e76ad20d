"""What a result comes to, in plain words and one table."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from hydrobit.report import portrait, trust
from hydrobit.report.document import Block, Findings, Items, Table, Tiles, cell, counted, listed
from hydrobit.report.hydrology import telling_period
from hydrobit.report.view import ResultView

_BRIEF = {"nse": "NSE", "kge": "KGE", "log_nse": "log NSE"}


def searched(result: ResultView) -> bool:
    """Whether the structure was discovered, and not given."""
    return result.summary["run"].get("model") is None


def lead(result: ResultView) -> str:
    model, period = result.model, telling_period(result)
    name = result.summary["model"]["name"]
    what = f"{name or 'a model'} with {counted(len(model.parameters), 'parameter')}"
    if searched(result):
        tried = counted(result.summary["structures_tried"], "structure")
        opening = f"Of {tried} tried, the search chose {what}."
    else:
        opening = f"This is a fit of {what}."
    nse = {kind: cell(scores["nse"], 2) for kind, scores in result.scores[period].items()}
    where = "On data that the fit never saw" if period == "validation" else "In calibration"
    against = f"{nse['baseline']} for the mean flow of the time of year"
    return f"{opening} {where}, its NSE is {nse['simulated']}, against {against}."


def findings(result: ResultView) -> Findings:
    """What the first screen says."""
    graded = Markup('<b class="{0}">{1} for {2}:</b> {3}.')
    judged = trust.uses(result)
    uses = Markup(" ").join(
        graded.format(use.grade, use.grade.capitalize(), use.name, use.text) for use in judged
    )
    if rest := [name for name in trust.GOOD if name not in {use.name for use in judged}]:
        uses += f" There are too few observations to judge {listed(rest)}."
    where = "On unseen years" if telling_period(result) == "validation" else "In calibration only"
    weakness = trust.weakness(result)
    if count := len(_cautions(result)):
        weakness += f" See also {counted(count, 'caution')} below."
    return Findings(
        {
            "The river": portrait.river(result),
            "The model": portrait.water(result),
            where: uses,
            "Main weakness": weakness,
            "Against the usual": trust.contest(result),
        }
    )


def _cautions(result: ResultView) -> list[str]:
    filled = (
        f"{counted(n, 'value')} of {name} filled in." for name, n in result.record.filled.items()
    )
    cautions = [*result.summary["cautions"], *result.record.warnings, *filled]
    if unused := result.record.unused:
        cautions.append(f"These columns were not used: {', '.join(unused)}.")
    return cautions


def blocks(result: ResultView, rivals: int) -> list[Block]:
    """Headline figures, cautions, and the skill beside that of the best named `rivals`."""
    period, summary = telling_period(result), result.summary
    scores = result.scores[period]
    bias, whose = scores["simulated"]["bias"], "ensemble's " * bool(summary["ensemble"])
    tiles: dict[str, Any] = {
        f"NSE in {period}": cell(scores["simulated"]["nse"], 2),
        f"KGE in {period}": cell(scores["simulated"]["kge"], 2),
        f"Too {'little' if (bias or 0) < 0 else 'much'} flow in {period}": bias
        and f"{abs(bias):.1f}%",
        f"Observations inside the {whose}90% band": f"{scores['ensemble']['coverage']:.0%}",
    }
    if (size := summary["model"].get("prior_bits")) is None:
        tiles["Size in bits"] = round(summary["model"]["size_bits"])
    else:
        tiles["Size in bits, under the prior"] = round(size)
    cautions = _cautions(result)
    clear = (
        "The checks found no parameter on a bound, no short warm-up, no large gain or loss of "
        "water, and no large fall in skill from calibration to validation."
    )
    return [
        Tiles(tiles),
        Items(cautions, "Be careful") if cautions else clear,
        _skill(result, rivals),
    ]


def _skill(result: ResultView, rivals: int) -> Table:
    period, members = telling_period(result), len(result.summary["ensemble"])
    columns = {(period, score): f"{title}, {period}" for score, title in _BRIEF.items()}
    columns |= {("calibration", "nse"): "NSE, calibration"}

    def own(series: str) -> list[Any]:
        return [result.scores[when][series].get(score) for when, score in columns]

    rows = {"This model": own("simulated")}
    if members:
        rows[f"Ensemble of {members}"] = own("ensemble")
    named = trust.rivals(result).head(rivals)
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
    caption = f"1 is a perfect score. {' '.join(spans)}{brief * bool(len(named))}"
    return Table(frame, caption, 3)
