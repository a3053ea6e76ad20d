"""From a finished search to its result. Only here is the validation discharge read."""

import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.cost.model import size_bits, step_cost
from hydrobit.discovery.selection import Selection, description_bits, independent_days
from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, inputs_of
from hydrobit.engine.simulation import parameter_sets, run
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.local_search import intervals
from hydrobit.fitting.periods import Periods
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.records.record import OUDIN
from hydrobit.records.variables import variable
from hydrobit.results.checks import cautions
from hydrobit.results.ensemble import Ensemble
from hydrobit.results.result import Result
from hydrobit.runtime.files import to_json
from hydrobit.runtime.runner import Runner
from hydrobit.scores import SCORES, Observed, Pair, Predictive, band_scores, score
from hydrobit.scores.baseline import calendar_mean
from hydrobit.scores.front import non_dominated

BRIEF = ("nse", "kge", "log_nse")
ALLOWANCE = 1.1
"""The band is this much wider than in calibration, since a model's errors grow on unseen years."""


def assess(record: Record, periods: Periods, chosen: Selection, fitter: Fitter) -> Result:
    best, problem = chosen.ranking[0], chosen.problem
    model, observed = best.model, record.data["discharge"].to_numpy(float)
    masks = {name: m for name, m in periods.masks.items() if not np.isnan(observed[m]).all()}
    whole = run(model, record, parameter_sets(model))

    members = tuple(chosen.members)
    ensemble = Ensemble(model, members, None, _extremes(record, periods.calibration))
    if "pet" in record.origins:
        ensemble = replace(
            ensemble, pet_source="oudin" if record.origins["pet"].column == OUDIN else "given"
        )
    simulated = whole.flow.to_numpy()
    mean = ensemble.mean(record) if members else simulated

    def band_around(flow: Array) -> Predictive:
        return Predictive.fit(
            observed=observed[periods.calibration], simulated=flow[periods.calibration]
        )

    band = band_around(mean)
    below, above = (tuple(ALLOWANCE * reach for reach in side) for side in (band.below, band.above))
    ensemble = replace(ensemble, band=replace(band, below=below, above=above))
    columns = {"observed": observed, "simulated": simulated, **ensemble.with_band(mean)}
    simulation = pd.DataFrame(columns, record.data.index)

    baseline = calendar_mean(record.data["discharge"].where(periods.calibration))
    series = {"simulated": simulated, "baseline": baseline}
    scores: dict[str, dict[str, Any]] = {period: {} for period in masks}
    for name, flow in (series | ({"ensemble": mean} if members else {})).items():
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

    candidates = _table(record, masks, chosen.ranking, problem, fitter.runner)
    weights = pd.Series([w for w, _ in members], [m.structure for _, m in members], float)
    candidates["ensemble_weight"] = (
        candidates["structure"].map(weights.groupby(level=0).sum()).fillna(0)
    )
    candidates["model"] = [str(candidate.model) for candidate in chosen.ranking]

    space, fitted = problem.space(model), scores["calibration"]["simulated"]
    spans = intervals(problem, model, independent_days(problem, best))
    summary = {
        "model": {
            "name": model.name,
            "structure": model.structure,
            "parameters": model.parameters,
            "parameter_details": {
                name: {key: asdict(p)[key] for key in ("meaning", "unit", "low", "high")}
                | {"interval": spans.get(name)}
                for name, p in space.parameters.items()
            },
            "conserves_water": model.conserves_water,
            "size_bits": size_bits(model),
            **step_cost(model, record.step_days),
            "description_length_bits": size_bits(model) + fitted["n"] * fitted["code_length"],
        },
        "ensemble": [{"weight": weight, "structure": m.structure} for weight, m in members],
        "structures_tried": len(candidates),
        "evaluations": fitter.history.evaluations,
        "periods": periods.describe(record.dates),
        "scores": scores,
        "water_balance": whole.balance,
        "cautions": list(
            cautions(model, problem, record, periods.calibration, whole.balance, scores)
        ),
        "evidence": _evidence(record, masks, chosen, fitter.runner),
        "history": fitter.history.entries,
        **chosen.notes,
    }
    kinds = {"warm-up": np.arange(len(record)) < periods.warm_up, **periods.masks}
    labels = np.select(list(kinds.values()), list(kinds), "unscored")
    rows = pd.Series(labels, record.data.index, dtype=str, name="period")
    plain = json.loads(to_json(summary))
    return Result(record, ensemble, simulation, rows, candidates, plain, chosen.tables)


def _extremes(record: Record, calibration: Array) -> dict[str, float]:
    seen = {"step_seconds": record.step.total_seconds()}
    for name, values in record.data[calibration].items():
        if not variable(str(name)).is_observation:
            seen |= {f"{name}_least": float(values.min()), f"{name}_most": float(values.max())}
    return seen


def _table(
    record: Record,
    masks: dict[str, Array],
    candidates: list[Candidate],
    problem: Problem,
    runner: Runner,
) -> pd.DataFrame:
    """Each candidate's scores in double precision, with its size and cost."""
    inputs, discharge = inputs_of(record), record.data["discharge"].to_numpy(float)
    observed = {name: Observed(discharge[mask], record.step_days) for name, mask in masks.items()}

    def row(candidate: Candidate) -> dict[str, Any]:
        model = candidate.model
        # A lone model's detailed kernels are compiled already.
        outputs = tuple(wire(model).outputs) if len(candidates) == 1 else ("discharge",)
        flow = compiled(model, 1).run(parameter_sets(model), inputs, outputs=outputs).discharge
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

    table = pd.DataFrame(runner.map(row, candidates))
    bits = np.array(description_bits(problem, candidates))
    table.insert(4, "excess_bits", bits - bits[0])
    table["on_front"] = non_dominated(table[["loss", "size_bits", "operations"]].to_numpy(float))
    return table


def _evidence(
    record: Record, masks: dict[str, Array], chosen: Selection, runner: Runner
) -> list[dict[str, Any]]:
    """For each process: what the best model without it loses."""
    if not chosen.without:
        return []
    fits = [chosen.ranking[0], *(candidate for _, candidate in chosen.without)]
    table = _table(record, masks, fits, chosen.problem, runner)
    rows = pd.DataFrame({"process": [name for name, _ in chosen.without]})
    rows["bits"] = table["excess_bits"].to_numpy()[1:]
    for period in masks:
        skill = table[f"{period}_nse"].to_numpy()
        rows[f"{period}_nse_lost"] = skill[0] - skill[1:]
    rows["supported"] = rows["bits"] > 0
    rows = rows.sort_values("bits", kind="stable").drop_duplicates("process")[::-1]
    return [{str(key): value for key, value in row.items()} for row in rows.to_dict("records")]
