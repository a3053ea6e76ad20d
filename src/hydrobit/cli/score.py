"""`hydrobit score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydrobit.cli.options import Flag
from hydrobit.errors import InputError
from hydrobit.runtime.files import to_json

if TYPE_CHECKING:
    from hydrobit.scores.observed import Array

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
) -> None:
    """Score a simulation against observed flows.

    Parameters
    ----------
    file
        A table with the columns observed and simulated, and dates if the step is not a day.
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
    from hydrobit import scores as scoring
    from hydrobit.records import read_columns

    edges = None if bins is None else _edges(bins)
    names = None if scores is None else [scoring.SCORES.named(n).name for n in scores.split(",")]
    table = read_columns(file, list(dict.fromkeys([observed, simulated])))
    flows: dict[str, Any] = {
        "observed": table[observed],
        "simulated": table[simulated],
        "edges": edges,
    }
    try:
        result = scoring.score(**flows, scores=names)
    except InputError as error:
        raise InputError(f"{file}: {error}") from error
    if result.get("information_loss") is not None:
        bits = scoring.bits(**flows)
        result |= {name: bits[name] for name in _YARDSTICKS}
    print(to_json(result) if json else _text(result), end="")


def _edges(text: str) -> "Array":
    from hydrobit.scores import regular_bins

    try:
        low, high, width = map(float, text.split(":"))
    except ValueError:
        raise InputError(f"--bins takes LOW:HIGH:WIDTH, such as 0:150:1, not {text!r}.") from None
    return regular_bins(low, high, width)


def _text(result: dict[str, Any]) -> str:
    from hydrobit.scores import SCORES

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
