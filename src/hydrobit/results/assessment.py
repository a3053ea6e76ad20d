"""From a finished search to its findings. Only here is the validation discharge read."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.cost.model import size_bits, step_cost
from hydrobit.discovery.selection import description_bits, independent_days
from hydrobit.engine.compiled import machine
from hydrobit.engine.inputs import Array, forcing_of
from hydrobit.engine.simulation import parameter_sets, run
from hydrobit.fitting.fitter import Workshop
from hydrobit.fitting.local_search import spreads
from hydrobit.fitting.periods import Periods
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models import Model
from hydrobit.records import Record
from hydrobit.results.checks import cautions
from hydrobit.results.ensemble import Forecaster, weather_seen
from hydrobit.results.findings import Findings
from hydrobit.scores import SCORES, Observed, Pair, Predictive, band_scores, score
from hydrobit.scores.front import non_dominated

BRIEF = ("nse", "kge", "log_nse")
ALLOWANCE = 1.1
"""The band is this much wider than in calibration, since a model's errors grow on unseen years."""


@dataclass
class Outcome:
    """What a search hands over."""

    problem: Problem
    """The problem that the candidates' losses belong to."""
    ranking: list[Candidate]
    """One fit of each structure, the chosen one first."""
    members: list[tuple[float, Model]] = field(default_factory=list)
    without: list[tuple[str, Candidate]] = field(default_factory=list)
    """The chosen model refitted without each of its processes."""
    found: list[Candidate] = field(default_factory=list)
    """Every fit along the way."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: dict[str, Any] = field(default_factory=dict)


def assess(record: Record, periods: Periods, outcome: Outcome, workshop: Workshop) -> Findings:
    best, problem = outcome.ranking[0], outcome.problem
    model, observed = best.model, record.data["discharge"].to_numpy(float)
    masks = {name: m for name, m in periods.masks.items() if not np.isnan(observed[m]).all()}
    whole = run(model, record, parameter_sets(model, None)[0])

    members = tuple(outcome.members)
    seen = weather_seen(record.data[periods.calibration], record.step)
    forecaster = Forecaster(model, members, None, seen)
    simulated = whole.flow.to_numpy()
    ensemble = forecaster.ensemble(record) if members else simulated

    def band_around(flow: Array) -> Predictive:
        return Predictive.fit(
            observed=observed[periods.calibration], simulated=flow[periods.calibration]
        )

    band = band_around(ensemble)
    below, above = (tuple(ALLOWANCE * reach for reach in side) for side in (band.below, band.above))
    forecaster = replace(forecaster, band=replace(band, below=below, above=above))
    columns = {"observed": observed, "simulated": simulated, **forecaster.with_band(ensemble)}
    simulation = pd.DataFrame(columns, record.data.index)

    series = {"simulated": simulated, "baseline": _baseline(record, periods.calibration)}
    scores: dict[str, dict[str, Any]] = {period: {} for period in masks}
    for name, flow in (series | ({"ensemble": ensemble} if members else {})).items():
        predictive = band_around(flow)
        for period, mask in masks.items():
            # Gaps mark the other rows, so that no score takes a break for a step.
            pair = {"observed": np.where(mask, observed, np.nan), "simulated": flow}
            names = [*BRIEF, "rmse", "bias"] if name == "baseline" else None
            found = score(**pair, scores=names, step_days=record.step_days)
            found["code_length"] = predictive.code_length(**pair)
            found.get("undefined", {}).pop("code_length", None)
            scores[period][name] = found
    for period, mask in masks.items():
        limits = {name: columns[name][mask] for name in ("observed", "lower", "upper")}
        own = scores[period].get("ensemble", scores[period]["simulated"])
        scores[period]["ensemble"] = own | band_scores(**limits)

    candidates = _table(record, masks, outcome.ranking, problem, workshop)
    weights = pd.Series([w for w, _ in members], [m.structure for _, m in members], float)
    candidates["ensemble_weight"] = (
        candidates["structure"].map(weights.groupby(level=0).sum()).fillna(0)
    )
    candidates["model"] = [str(candidate.model) for candidate in outcome.ranking]

    space, fitted = problem.space(model), scores["calibration"]["simulated"]
    intervals = spreads(problem, space, model, independent_days(problem, best))
    summary = {
        "model": {
            "name": model.name,
            "structure": model.structure,
            "parameters": model.parameters,
            "parameter_details": {
                name: {key: asdict(p)[key] for key in ("meaning", "unit", "low", "high")}
                | {"interval": intervals.get(name)}
                for name, p in space.parameters.items()
            },
            "conserves_water": model.conserves_water,
            "size_bits": size_bits(model),
            **step_cost(model, record.step_days),
            "description_length_bits": size_bits(model) + fitted["n"] * fitted["code_length"],
        },
        "ensemble": [{"weight": weight, "structure": m.structure} for weight, m in members],
        "structures_tried": len(candidates),
        "evaluations": workshop.evaluations,
        "periods": periods.describe(record.dates),
        "scores": scores,
        "water_balance": whole.balance,
        "cautions": list(
            cautions(model, problem, record, periods.calibration, whole.balance, scores)
        ),
        "evidence": _evidence(record, masks, outcome, workshop),
        "history": workshop.history,
        **outcome.notes,
    }
    kinds = {"warm-up": np.arange(len(record)) < periods.warm_up, **periods.masks}
    labels = np.select(list(kinds.values()), list(kinds), "unscored")
    rows = pd.Series(labels, record.data.index, dtype=str, name="period")
    return Findings(record, forecaster, simulation, rows, candidates, summary, outcome.tables)


def _baseline(record: Record, calibration: Array) -> Array:
    """The mean flow of each calendar day in calibration."""
    flows = record.data["discharge"].where(calibration)
    days = np.asarray(record.dates.month * 32 + record.dates.day)
    return flows.groupby(days).transform("mean").fillna(flows.mean()).to_numpy(float)


def _table(
    record: Record,
    masks: dict[str, Array],
    candidates: list[Candidate],
    problem: Problem,
    workshop: Workshop,
) -> pd.DataFrame:
    """Each candidate's scores in double precision, with its size and cost."""
    forcing, discharge = forcing_of(record), record.data["discharge"].to_numpy(float)
    observed = {name: Observed(discharge[mask], record.step_days) for name, mask in masks.items()}

    def row(candidate: Candidate) -> dict[str, Any]:
        model = candidate.model
        values = np.array([list(model.parameters.values())])
        if len(candidates) == 1:  # Its detailed kernels are compiled already.
            flow = machine(model, 1, details=True).trace(values[0], forcing).flow
        else:
            flow = machine(model, 1).run(values, forcing)
        pairs = {period: Pair(observed[period], flow[mask]) for period, mask in masks.items()}
        return {
            "structure": model.structure,
            "name": model.name,
            "parameters": candidate.size,
            "loss": candidate.loss,
            **{f"{p}_{name}": SCORES[name](pair)[0] for p, pair in pairs.items() for name in BRIEF},
            "size_bits": size_bits(model),
            **step_cost(model, record.step_days),
        }

    table = pd.DataFrame(workshop.map(problem, row, candidates))
    bits = np.array(description_bits(problem, candidates))
    table.insert(4, "excess_bits", bits - bits[0])
    table["on_front"] = non_dominated(table[["loss", "size_bits", "operations"]].to_numpy(float))
    return table


def _evidence(
    record: Record, masks: dict[str, Array], outcome: Outcome, workshop: Workshop
) -> list[dict[str, Any]]:
    """For each process: what the best model without it loses."""
    if not outcome.without:
        return []
    fits = [outcome.ranking[0], *(candidate for _, candidate in outcome.without)]
    table = _table(record, masks, fits, outcome.problem, workshop)
    rows = pd.DataFrame({"process": [name for name, _ in outcome.without]})
    rows["bits"] = table["excess_bits"].to_numpy()[1:]
    for period in masks:
        skill = table[f"{period}_nse"].to_numpy()
        rows[f"{period}_nse_lost"] = skill[0] - skill[1:]
    rows["supported"] = rows["bits"] > 0
    rows = rows.sort_values("bits", kind="stable").drop_duplicates("process")[::-1]
    return [{str(key): value for key, value in row.items()} for row in rows.to_dict("records")]
