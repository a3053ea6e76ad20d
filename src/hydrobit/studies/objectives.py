"""The experiment of Chadalawada and Babovic (2019): which objectives recover a known model?"""

from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from itertools import product
from pathlib import Path

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.fitting.fitter import seed_of
from hydrobit.fitting.settings import EffortName
from hydrobit.models.model import parse_model
from hydrobit.records import Record
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.files import to_csv
from hydrobit.runtime.keywords import Progress
from hydrobit.runtime.outputs import Outputs
from hydrobit.runtime.runner import cores
from hydrobit.scores import PAPER_OBJECTIVES
from hydrobit.studies.objectives_case import Case, case_of, glue_table
from hydrobit.studies.objectives_page import page
from hydrobit.studies.recovery import Trial, run_all, synthetic

YEARS = 5
METHODS = ("default", "paper")
# The paper's true values are not published. These lie well inside the ranges.
_SOIL = "soil(capacity=180, shape=2.2, smoothing=0.35, initial=0.5)"
TRUTHS = {
    "M04": f"evaporation(factor=1.05) > {_SOIL} > fast(rate=0.03, exponent=1.6)",
    "M12": f"evaporation(factor=1.05) > interception(capacity=2.5, smoothing=0.15) > {_SOIL}"
    " > split(share=0.4)[slow(rate=0.012), lag(time=2.7) > fast(linear, rate=0.25)]",
}


def study_objectives(
    weather: Record,
    out: Path,
    *,
    effort: EffortName = "standard",
    noise: float = 0,
    runs: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    force: bool = False,
    progress: Progress = lambda *_: None,
) -> pd.DataFrame:
    """Run the experiment, write its tables and page, and return each objective's true positives."""
    runs = (2 if effort == "quick" else 10) if runs is None else runs
    if not (0 <= noise <= 1 and 1 <= runs <= 1000):
        raise InputError("--noise is a share from 0 to 1, and --runs a count from 1 to 1000.")
    weather = replace(weather, data=weather.data[: round(YEARS * 365.25 / weather.step_days)])
    records = {
        name: synthetic(weather, parse_model(text), noise, seed) for name, text in TRUTHS.items()
    }
    Trial(records["M04"], {"effort": effort}).job()
    identity = {
        "data": weather.digest,
        "effort": effort,
        "noise": noise,
        "runs": runs,
        "seed": seed,
    }
    trials = {
        f"{truth} {method} {name} {run}": Trial(
            records[truth],
            {
                "method": method,
                "objective": name,
                "effort": effort,
                "seed": seed_of(seed, name, run),
            },
        )
        for truth, method, name, run in product(TRUTHS, METHODS, PAPER_OBJECTIVES, range(runs))
    }
    outputs = Outputs.in_folder(out, force, weather.files)
    outputs.check(["runs.csv", "best.csv", "ten_best.csv", "glue.csv", "report.html"])
    with Checkpoint(out, identity | {"version": version("hydrobit")}, force) as checkpoint:
        missing = {key: trial for key, trial in trials.items() if key not in checkpoint}
        with closing(run_all(missing, cores(workers))) as fresh:
            for done, (key, reply) in enumerate(fresh, len(trials) - len(missing) + 1):
                checkpoint.recall(key, reply.copy)
                progress(done / len(trials), f"{done} of {len(trials)} runs")
        results = {key: checkpoint.recall(key, dict) for key in trials}
        cases = []
        for truth, method in product(TRUTHS, METHODS):
            found = {
                name: [results[f"{truth} {method} {name} {run}"] for run in range(runs)]
                for name in PAPER_OBJECTIVES
            }
            cases.append(case_of(parse_model(TRUTHS[truth]), method, records[truth], found, seed))
        tables = {name: [getattr(c, name) for c in cases] for name in ("runs", "best", "ten_best")}
        tables["glue"] = list(map(glue_table, cases))
        files = {f"{name}.csv": to_csv(_stacked(cases, each)) for name, each in tables.items()}
        outputs.write(files | {"report.html": page(cases, noise)})
    hits = {
        f"{c.truth.name} {c.method}": c.best.set_index("objective")["true_positives"] for c in cases
    }
    return pd.DataFrame(hits).loc[list(PAPER_OBJECTIVES)]


def _stacked(cases: list[Case], tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    keys = [(case.truth.name, case.method) for case in cases]
    return pd.concat(list(tables), keys=keys, names=["truth", "method"]).reset_index(level=[0, 1])
