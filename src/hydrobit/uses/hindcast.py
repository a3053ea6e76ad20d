"""`hindcast`: the forecasts that would have been made, and their skill at each lead."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.records.options import Options
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.keywords import File, check_keywords
from hydrobit.scores import band_scores, score
from hydrobit.scores.error_model import Distribution
from hydrobit.uses.delivery import Delivery
from hydrobit.uses.perturbed import PerturbedRun
from hydrobit.uses.saved import continued, files_of, gauged_record, observed_in, opened
from hydrobit.uses.updating import Updater, last_observed
lazy from hydrobit.report.use_pages import Page, hindcast_page


def hindcast(
    result: Result | File,
    record: Data | None = None,
    *,
    leads: Sequence[int] = (1, 3, 7),
    flow_unit: str | None = None,
    out: File | None = None,
    report: File | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Replay the past with its weather known: `observed`, `lead_1`, `lower_1`, `upper_1` and so on.

    `lead_N` is the forecast for that date from the flows observed until N steps before it.
    `attrs["scores"]` lists each lead's NSE, CRPS, bits and coverage, beside those of persistence
    and of the plain simulation, and `attrs["answer"]` says them in words.

    Parameters
    ----------
    result
        A result or its folder.
    record
        Weather and observed flows. By default the result's own.
    leads
        How many steps ahead to forecast.
    flow_unit, out, report, force
        As for `forecast`.
    """
    check_keywords(options, Options)
    wanted = np.unique(leads)
    if not len(wanted) or (wanted < 1).any() or (wanted % 1).any():
        raise InputError("--leads are whole numbers of steps from 1 up, such as 1,3,7.")
    delivery = Delivery(out, report, force, files_of(result, record))
    result = opened(result)
    updater = Updater(result, "A hindcast")
    record = gauged_record(result, record, options)
    if wanted[-1] >= len(record):
        raise InputError(f"--leads must be shorter than the data, which have {len(record)} steps.")
    unit, spoken = FlowUnit.of(record, flow_unit), FlowUnit.spoken(record, flow_unit)
    history = continued(result, record)
    flows, given = PerturbedRun.over(result, history).flows, observed_in(history)
    observed = updater.screened(given, flows, history.data["precipitation"].to_numpy())
    rows = np.arange(len(history) - len(record), len(history))
    period, scored = _scored(result, record)
    truth = given[rows][scored]

    table, skill = pd.DataFrame({"observed": given[rows]}, record.dates), []
    simulation = _skill(truth, *updater.simulation(flows.at(rows[scored])), unit)
    for lead in wanted.astype(int).tolist():
        steps = np.full(len(rows), lead)
        flow, spread = updater.forecast(flows, observed, rows - lead, steps, flows.at(rows))
        table[[f"lead_{lead}", f"lower_{lead}", f"upper_{lead}"]] = np.c_[flow, spread.band().T]
        latest = observed[last_observed(observed)[(rows[scored] - lead).clip(0)]]
        rivals = {
            "forecast": _skill(truth, flow[scored], spread.at(scored), unit),
            "persistence": _skill(truth, *updater.persistence(latest, lead), unit),
            "simulation": simulation,
        }
        skill += [{"lead": lead, "method": name, **found} for name, found in rivals.items()]
    answer = _answer(skill, period, len(truth), "day" if record.step_days == 1 else "step")

    def page() -> Page:
        shown = table * spoken.factor
        scores = pd.DataFrame(skill)
        scores["crps"] *= spoken.factor / unit.factor
        return hindcast_page(record.name, answer, shown, scores, spoken.name)

    delivery.write(found := table * unit.factor, page)
    found.attrs = {"answer": answer, "scores": skill}
    return found


def _scored(result: Result, record: Record) -> tuple[str, Array]:
    """The observed steps that say most: those that neither the model nor its correction saw."""
    periods = result.period.reindex(record.dates).fillna("new")
    known = ~np.isnan(observed_in(record))
    for name, kinds in (
        ("that the fit never saw", ("validation", "new")),
        ("that the fit never saw", ("unscored",)),
        ("of calibration, which flatter it", ("calibration",)),
    ):
        if (rows := known & periods.isin(kinds).to_numpy()).any():
            return name, rows
    return "of the warm-up", known


def _skill(truth: Array, flow: Array, spread: Distribution, unit: FlowUnit) -> dict[str, Any]:
    lower, upper = spread.band()
    return {
        "nse": score(observed=truth, simulated=flow, scores="nse")["nse"],
        "crps": spread.crps(truth) * unit.factor,
        "bits": spread.bits(truth),
        "coverage": band_scores(observed=truth, lower=lower, upper=upper)["coverage"],
    }


def _answer(skill: Sequence[dict[str, Any]], period: str, count: int, step: str) -> str:
    words = [f"The forecasts are scored on {count:,} {step}s {period}, with the weather known."]
    for first in sorted({0, len(skill) - 3}):
        own, held, plain = (
            "undefined" if row["nse"] is None else f"{row['nse']:.3f}"
            for row in skill[first : first + 3]
        )
        lead = skill[first]["lead"]
        words.append(
            f"At {lead} {step}{'s' * (lead > 1)} ahead the NSE is {own}, against {held} for "
            f"persistence and {plain} for the plain simulation, and the 90% band holds "
            f"{skill[first]['coverage']:.0%} of the flows."
        )
    return " ".join(words)
