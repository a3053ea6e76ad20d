"""From a finished search to its result. Only here is the validation discharge read."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.cost.model import size_bits, step_cost
from hydrobit.discovery.selection import (
    Selection,
    description_bits,
    prior_bits,
    process_probabilities,
)
from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, inputs_of
from hydrobit.engine.simulation import parameter_sets, run
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.periods import Periods
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.element import Parameter
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records import Record, rain_records
from hydrobit.records.record import PET_FORMULAS
from hydrobit.records.variables import VARIABLES, series_of, variable
from hydrobit.results import further
from hydrobit.results.checks import cautions
from hydrobit.results.ensemble import Ensemble
from hydrobit.results.result import Result
from hydrobit.runtime.files import json_values
from hydrobit.runtime.runner import Runner
from hydrobit.scores import SCORES, Observed, Pair, Predictive, band_scores
from hydrobit.scores.baseline import calendar_mean
from hydrobit.scores.front import non_dominated
from hydrobit.scores.scoring import scores_of
from hydrobit.uncertainty.intervals import intervals

BRIEF = ("nse", "kge", "log_nse")


def allowance(count: float) -> float:
    """How much wider the band is than in calibration. A model's errors grow on unseen years, and
    more so the fewer independent observations it was fitted to."""
    return 1.03 + 12 / count


def assess(record: Record, periods: Periods, chosen: Selection, fitter: Fitter) -> Result:
    best, problem = chosen.ranking[0], chosen.problem
    best = replace(best, model=chosen.projection or best.model)
    model, observed = best.model, record.data["discharge"].to_numpy(float)
    masks = _observed_periods(record, periods)
    whole = run(model, record, parameter_sets(model))
    ensemble = ensemble_of(record, model, chosen.members, periods.calibration)
    baseline = calendar_mean(
        np.where(periods.calibration, observed, np.nan), record.dates.to_numpy()
    )
    flows = {"simulated": whole.flow.to_numpy(), "baseline": baseline}
    flows |= {"ensemble": ensemble.mean(record)} if chosen.members else {}
    fitted_to = observed[rows := periods.calibration]
    bands = {n: Predictive.fit(observed=fitted_to, simulated=f[rows]) for n, f in flows.items()}
    flows.setdefault("ensemble", flows["simulated"])
    bands.setdefault("ensemble", bands["simulated"])
    ensemble = replace(ensemble, band=bands["ensemble"].widened(allowance(problem.count)))
    simulation = simulation_of(record, ensemble, flows["simulated"], flows["ensemble"])
    scores = scored(record, periods, simulation.assign(baseline=baseline), bands)

    # A rival keeps the bits of its fit under the prior, and shows the skill of its own.
    rivals = [
        replace(c, model=chosen.rivals.get(c.model.structure, c.model)) for c in chosen.ranking
    ]
    listed = [best, *rivals[1:]]
    table = _table(record, masks, listed, problem, fitter.runner)
    weights: dict[str, float] = defaultdict(float)
    for weight, member in chosen.members:
        weights[member.structure] += weight
    table["ensemble_weight"] = [weights[structure] for structure in table["structure"]]
    table["model"] = [str(candidate.model) for candidate in listed]
    candidates = pd.DataFrame(table)

    fitted, spans = (
        scores["calibration"]["simulated"],
        intervals(problem, model, chosen.members),
    )
    about = described(model, record, problem.space(model).parameters, spans)
    about["name"] = problem.name_of(model)
    about["prior_bits"] = prior_bits(problem, best)
    about["description_length_bits"] = about["size_bits"] + fitted["n"] * fitted["code_length"]
    weighed = [*chosen.ranking, *(candidate for _, candidate in chosen.without)]
    chances = process_probabilities(problem, weighed) if len(weighed) > 1 else {}
    summary = {
        "model": about,
        "ensemble": [{"weight": weight, "structure": m.structure} for weight, m in chosen.members],
        "structures_tried": len(candidates),
        "evaluations": fitter.history.evaluations,
        "periods": periods.describe(record.dates),
        "scores": scores,
        "water_balance": whole.balance,
        "cautions": list(
            cautions(model, problem, record, periods.calibration, whole.balance, scores)
        ),
        "evidence": _evidence(record, masks, chosen, fitter.runner),
        "processes": {name: {"probability": chance} for name, chance in chances.items()},
        "history": fitter.history.entries,
        **chosen.notes,
    }
    tables = dict(chosen.tables)
    if len(problem.targets) > 1:
        tables["observations"] = further.observations(record, problem, model, whole)
        summary["observations"] = further.observation_scores(tables["observations"], periods.masks)
    if rain := further.rain_contributions(record, model):
        summary["rain_records"] = rain
    plain = json_values(summary)
    return Result(record, ensemble, simulation, periods.labels(record), candidates, plain, tables)


def ensemble_of(
    record: Record, model: Model, members: list[tuple[float, Model]], seen: Array
) -> Ensemble:
    """Still without its band."""
    origins, several = record.origins, len(series_of("precipitation", record.data)) > 1
    ratios = rain_records.ratios(rain_records.measured(record)) if several else {}
    formulas = {origin: word for word, origin in PET_FORMULAS.items()}
    source = formulas.get(origins["pet"].column, "given") if "pet" in origins else None
    columns = {
        name: origin.column
        for name, origin in origins.items()
        if not variable(name).is_observation
        if name in ratios or name not in VARIABLES or (origin.named and variable(name).spare)
    }
    return Ensemble(model, tuple(members), None, _extremes(record, seen), source, columns, ratios)


def simulation_of(
    record: Record, ensemble: Ensemble, simulated: Array, mean: Array
) -> pd.DataFrame:
    columns = {"observed": record.data.get("discharge", np.nan), "simulated": simulated}
    return pd.DataFrame(columns | ensemble.with_band(mean), record.data.index)


def _observed_periods(record: Record, periods: Periods) -> dict[str, Array]:
    flows = record.discharge
    known = False if flows is None else ~np.isnan(flows.to_numpy())
    return {name: mask for name, mask in periods.masks.items() if (mask & known).any()}


def scored(
    record: Record, periods: Periods, flows: pd.DataFrame, bands: Mapping[str, Predictive]
) -> dict[str, dict[str, Any]]:
    """The scores in each period of each flow that has a distribution of its errors."""
    scores: dict[str, dict[str, Any]] = {}
    series = dict(zip(flows.columns, flows.to_numpy(float).T, strict=True))
    for period, mask in _observed_periods(record, periods).items():
        # Gaps mark the other rows, so that no score takes a break for a step.
        observed = Observed(np.where(mask, series["observed"], np.nan), record.step_days)
        scores[period] = {}
        for name, band in bands.items():
            if name == "ensemble" and np.array_equal(series[name], series["simulated"]):
                scores[period][name] = dict(scores[period]["simulated"])
                continue
            names = (*BRIEF, "rmse", "bias", "code_length") if name == "baseline" else SCORES
            by_band = replace(SCORES["code_length"], function=band.code_length_of)
            chosen = [by_band if one == by_band.name else SCORES[one] for one in names]
            scores[period][name] = scores_of(Pair(observed, series[name]), chosen)
        limits = {name: series[name][mask] for name in ("observed", "lower", "upper")}
        scores[period]["ensemble"] |= band_scores(**limits)
    return scores


def described(
    model: Model, record: Record, ranges: Mapping[str, Parameter], spans: Mapping[str, list[float]]
) -> dict[str, Any]:
    return {
        "name": model.name,
        "structure": model.structure,
        "parameters": model.parameters,
        "parameter_details": {
            name: {key: getattr(p, key) for key in ("meaning", "unit", "low", "high")}
            | {"interval": spans.get(name)}
            for name, p in ranges.items()
        },
        "conserves_water": model.conserves_water,
        "size_bits": size_bits(model),
        **step_cost(model, record.step_days),
    }


def _extremes(record: Record, calibration: Array) -> dict[str, float]:
    seen = {"step_seconds": record.step.total_seconds()}
    for name, values in zip(record.data, record.data.to_numpy(float)[calibration].T, strict=True):
        if not variable(str(name)).is_observation:
            seen |= {f"{name}_least": float(values.min()), f"{name}_most": float(values.max())}
    return seen


def _table(
    record: Record,
    masks: dict[str, Array],
    candidates: list[Candidate],
    problem: Problem,
    runner: Runner,
) -> dict[str, Any]:
    """Columns of each candidate's scores in double precision, with its size and cost."""
    bits = description_bits(problem, candidates)
    inputs, discharge = inputs_of(record), record.data["discharge"].to_numpy(float)
    observed = {name: Observed(discharge[mask], record.step_days) for name, mask in masks.items()}

    def row(number: int) -> dict[str, Any]:
        model = (candidate := candidates[number]).model
        # A lone model's detailed kernels are compiled already.
        outputs = tuple(wire(model).outputs) if len(candidates) == 1 else ("discharge",)
        flow = compiled(model, 1).run(parameter_sets(model), inputs, outputs=outputs).discharge
        pairs = {period: Pair(observed[period], flow[mask]) for period, mask in masks.items()}
        return {
            "structure": model.structure,
            "name": problem.name_of(model),
            "parameters": candidate.size,
            "loss": candidate.loss,
            "excess_bits": bits[number] - bits[0],
            **{f"{p}_{name}": SCORES[name](pair)[0] for p, pair in pairs.items() for name in BRIEF},
            "size_bits": size_bits(model),
            **step_cost(model, record.step_days),
        }

    rows = runner.map(row, range(len(candidates)))
    table = {name: [one[name] for one in rows] for name in rows[0]}
    costs = np.transpose([table[name] for name in ("loss", "size_bits", "operations")])
    return table | {"on_front": non_dominated(costs)}


def _evidence(
    record: Record, masks: dict[str, Array], chosen: Selection, runner: Runner
) -> list[dict[str, Any]]:
    """For each process: what the best model without it loses."""
    if not chosen.without:
        return []
    fits = [chosen.ranking[0], *(candidate for _, candidate in chosen.without)]
    table = _table(record, masks, fits, chosen.problem, runner)
    bits = np.array(description_bits(chosen.problem, fits, edit_bits=0))
    rows = pd.DataFrame({"process": [name for name, _ in chosen.without]})
    rows["bits"] = bits[1:] - bits[0]
    for period in masks:
        skill = np.array(table[f"{period}_nse"])
        rows[f"{period}_nse_lost"] = skill[0] - skill[1:]
    rows["supported"] = rows["bits"] > 0
    rows = rows.sort_values("bits", kind="stable").drop_duplicates("process")[::-1]
    return [{str(key): value for key, value in row.items()} for row in rows.to_dict("records")]
