"""Comparing any programs and hydrobit models by loss, cost and size, all in bits."""

import hashlib
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from hydrobit import scores
from hydrobit.comparison import contestant
from hydrobit.comparison.contestant import Site
from hydrobit.comparison.plan import Native, Plan, Program, read_plan
from hydrobit.cost.meter import check_repeats, cost, meters
from hydrobit.cost.process import TIME_LIMIT, check_time_limit
from hydrobit.errors import HydrobitError, HydrobitWarning, InputError
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.files import to_csv, to_json
from hydrobit.runtime.keywords import File
from hydrobit.runtime.outputs import Outputs
from hydrobit.runtime.runner import threads
from hydrobit.scores.front import non_dominated
lazy from hydrobit.report.charts import stacked
lazy from hydrobit.report.comparison import loss_against_cost, page
lazy from hydrobit.report.figure import Figure

Progress = Callable[[str], None]
FILES = (
    "simulations.csv",
    "summary.json",
    "table.csv",
    "report.html",
    "figure4.png",
    "figure3.png",
)
COLUMNS = (
    *("model", "information_loss", "io_bits", "memory_bits", "size_bits", "nse", "code_length"),
    *("shuffled", "description_bits", "pareto", "io_runtime_bits", "io_spread_bits"),
    *("memory_spread_bits", "formula_operations", "formula_memory_bits", "size_from"),
    *("status", "notes"),
)


@dataclass(frozen=True)
class Metering:
    """How costs are measured. `meter` is "io", "memory", "both" or "none"."""

    meter: str = "both"
    repeats: int = 1
    time_limit: float = TIME_LIMIT

    def __post_init__(self) -> None:
        check_repeats(self.repeats)
        check_time_limit(self.time_limit)
        self.names()

    def names(self) -> list[str]:
        return [] if self.meter == "none" else meters(self.meter)

    @property
    def identity(self) -> dict[str, Any]:
        """What the results depend on. A longer time limit only completes them."""
        return {"meter": self.meter, "repeats": self.repeats}


@dataclass(frozen=True, eq=False)
class Comparison:
    """A row of `table` and a column of `simulations` for each model."""

    table: pd.DataFrame
    observed: "pd.Series[float]"
    simulations: pd.DataFrame
    summary: dict[str, Any]
    unit: str = "unit of the observations"
    title: str = "Comparison of models"
    flood: Figure | None = None

    def figure(self) -> Figure:
        """Loss against cost: figure 4 of Azmi et al. (2021), and the same with better measures."""
        return stacked(*loss_against_cost(self.table, self.summary["entropy"]))

    def save(self, folder: File, *, force: bool = False) -> None:
        """Write the tables, the figures and the report."""
        flows = pd.concat([self.observed.rename("observed"), self.simulations], axis=1)
        found, more = (
            (self.table, self.observed, self.simulations, self.summary),
            [self.flood] if self.flood else [],
        )
        contents = (
            to_csv(flows, index=flows.index.name == "date"),
            to_json(self.summary),
            to_csv(self.table),
            page(self.title, *found, unit=self.unit, more=more),
            *(figure.image("png", dpi=150) for figure in (self.figure(), *more)),
        )
        Outputs.in_folder(Path(folder), force).write(dict(zip(FILES, contents, strict=False)))


def compare(
    path: File,
    *,
    meter: str = "both",
    repeats: int = 1,
    time_limit: float = TIME_LIMIT,
    out: File | None = None,
    force: bool = False,
    progress: Progress = lambda message: None,
) -> Comparison:
    """Run, score and meter the models of a TOML file. Its commands run with your rights.

    A model that fails gets the reason as its `status`, and the others go on.

    Parameters
    ----------
    path
        The TOML file. Paths in it start from its folder.
    meter
        "io" uses strace, "memory" uses Valgrind; or "both" or "none".
    repeats
        Runs of each model under each meter.
    time_limit
        Seconds that one run may take.
    out
        The folder to save in. A rerun meters only the models that are new or have changed.
    force
        Replace a different result in that folder.
    progress
        A function that is told which model runs.
    """
    path = Path(path).resolve()
    plan, metering = read_plan(path), Metering(meter, repeats, time_limit)
    site = Site.read(plan.observations, path.parent)
    judge = Judge(plan, site, metering)
    identity = {
        "models file": path.name,
        "observations": hashlib.sha256(site.observed.to_numpy().tobytes()).hexdigest(),
        "scoring": plan.observations.model_dump(),
        **metering.identity,
    }
    if out is not None:
        Outputs.in_folder(Path(out), force, [path, *site.sources]).check(FILES[:-1])
    with Checkpoint(None if out is None else Path(out), identity, force) as checkpoint:
        result = evaluate(plan, judge, checkpoint, progress)
        if out is not None:
            result.save(out, force=force)
    return result


def evaluate(plan: Plan, judge: Judge, checkpoint: Checkpoint, progress: Progress) -> Comparison:
    site, metering = judge.site, judge.metering
    rows, flows = [], {}
    for number, model in enumerate(plan.models, 1):
        progress(f"Model {model.name} ({number} of {len(plan.models)})")
        row: dict[str, Any] = {"model": model.name, "status": "ok", "notes": ""}
        # The row fills as the work goes, so that a meter's failure does not lose the scores.
        with TemporaryDirectory(prefix="hydrobit-") as scratch:
            try:
                row |= contestant.size_and_counts(model, site)
                program = contestant.as_program(model, site, Path(scratch))
                flows[model.name] = flow = judge.simulate(program, site)
                row |= judge.score(flow, judge.predictive(model, flow))
                row["description_bits"] = (
                    row.get("size_bits", math.nan) + judge.scored.count() * row["code_length"]
                )
                key = contestant.fingerprint(model, site, flow)
                for name in metering.names():
                    columns, notes = checkpoint.recall(
                        f"{name} {key}", partial(judge.measure, program, name, program is model)
                    )
                    row |= columns | {"notes": " ".join([row["notes"], *notes]).strip()}
            except (HydrobitError, OSError, ValueError) as error:
                row["status"] = " ".join(str(error).split())
        rows.append(row)

    table = pd.DataFrame(rows, columns=list(COLUMNS))
    front = ["code_length", *(f"{name}_bits" for name in metering.names()[-1:]), "size_bits"]
    table["pareto"] = non_dominated(table[front].fillna({"size_bits": math.inf}))
    summary = {
        "steps": len(site.observed),
        "scored_steps": judge.scored.count(),
        "bins": len(judge.edges) - 1,
        "uniform": math.log2(len(judge.edges) - 1),
        "entropy": judge.entropy,
        "pareto_over": front,
        **metering.identity,
    }
    unit = "mm per step" if plan.observations.record else Comparison.unit
    return Comparison(table, site.observed, pd.DataFrame(flows, site.observed.index), summary, unit)


class Judge:
    """Scores and meters every model on the same rows and bins."""

    def __init__(self, plan: Plan, site: Site, metering: Metering) -> None:
        self.site, self.metering, self.rules = site, metering, plan.observations
        self.first = self.rules.warm_up_rows + self.rules.calibration_rows
        self.scored = site.observed.iloc[self.first :]
        if self.scored.count() < 2:
            raise InputError(
                f"Under two observations are left to score, of {len(site.observed)} rows. "
                "Lower warm_up_rows or calibration_rows, or give a longer record."
            )
        paper = self.rules.bins == "paper"
        self.edges = scores.paper_bins() if paper else scores.choose_bins(self.scored.to_numpy())
        self.entropy = scores.entropy(self.scored.to_numpy(), self.edges)
        folder = self.rules.calibration_folder
        self.calibration = Site.read(self.rules, site.folder / folder) if folder else None
        folders = self.rules.sample_folders or ()
        self.samples = [Site.read(self.rules, site.folder / sample) for sample in folders]
        if len({len(sample.observed) for sample in self.samples}) == 1:
            raise InputError("The two sample_folders must differ in their number of rows.")

    def simulate(self, program: Program, site: Site) -> "pd.Series[float]":
        return contestant.simulate(program, site, self.metering.time_limit, self.rules.warm_up_rows)

    def predictive(
        self, model: Program | Native, flow: "pd.Series[float]"
    ) -> scores.Predictive | None:
        """The spread of the model's errors in the calibration period, if there is one."""
        if site := self.calibration:
            with TemporaryDirectory(prefix="hydrobit-") as scratch:
                flow = self.simulate(contestant.as_program(model, site, Path(scratch)), site)
            rows = slice(self.rules.warm_up_rows, None)
        elif self.rules.calibration_rows:
            site, rows = self.site, slice(self.rules.warm_up_rows, self.first)
        else:
            return None
        observed, simulated = site.observed.to_numpy()[rows], flow.to_numpy()[rows]
        return scores.Predictive.fit(observed=observed, simulated=simulated)

    def score(
        self, flow: "pd.Series[float]", predictive: scores.Predictive | None
    ) -> dict[str, Any]:
        pair: dict[str, Any] = {
            "observed": self.scored.to_numpy(),
            "simulated": flow.to_numpy()[self.first :],
        }
        bits = scores.bits(**pair, edges=self.edges, predictive=predictive)
        return bits | {"nse": scores.score(**pair)["nse"]}

    def measure(self, program: Program, name: str, own: bool) -> tuple[dict[str, float], list[str]]:
        """One meter's columns, and what it warned of. Only a user's `own` program has samples."""
        sites = self.samples if name == "memory" and self.samples and own else [self.site]

        def metered(site: Site) -> Any:
            options: Any = {
                "repeats": self.metering.repeats,
                "time_limit": self.metering.time_limit,
            }
            steps = len(self.site.observed)
            return cost(program.command, meter=name, steps=steps, folder=site.folder, **options)[
                name
            ]

        with (
            warnings.catch_warnings(record=True, action="always", category=HydrobitWarning) as said,
            threads(len(sites)) as runner,
        ):
            found = runner.map(metered, sites)
        counts, lengths = found[0], [len(site.observed) for site in (*sites, self.site)]
        if len(sites) > 1:
            # A start-up and a cost for each step give a straight line through the two samples.
            weight = (lengths[2] - lengths[0]) / (lengths[1] - lengths[0])
            weights = np.array([1 - weight, weight])
            counts = {
                "total_bits": float(weights @ [one["total_bits"] for one in found]),
                "spread_bits": math.hypot(*(weights * [one["spread_bits"] for one in found])),
            }
        columns = {f"{name}_bits": counts["total_bits"]}
        columns[f"{name}_spread_bits"] = counts["spread_bits"]
        if name == "io":
            columns["io_runtime_bits"] = counts["parts"]["runtime"]
        return columns, list(dict.fromkeys(str(warning.message) for warning in said))
