"""The result for a catchment without discharge: an ensemble of similar catchments' models."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hydrobit.discovery.donors import transfer
from hydrobit.engine.inputs import inputs_of
from hydrobit.engine.simulation import parameter_sets, run
from hydrobit.errors import InputError
from hydrobit.fitting.adaptation import adapted
from hydrobit.fitting.periods import Periods
from hydrobit.fitting.prior import Prior
from hydrobit.fitting.problem import Problem
from hydrobit.models.library import Library
from hydrobit.models.model import Model, parse_model
from hydrobit.records import Record
from hydrobit.results.assessment import described, ensemble_of, scored, simulation_of
from hydrobit.results.result import Result
from hydrobit.runtime.files import json_values
from hydrobit.scores import Predictive


def check(record: Record, prior: Prior, library: Library) -> None:
    if further := sorted({"precipitation_2", "upstream"}.intersection(record.data)):
        raise InputError(f"--ungauged fits nothing, so it cannot weigh {further[0]}. Leave it out.")
    for family in prior.learnt.families:
        try:
            inputs_of(record).check(parse_model(family.structure, library))
        except InputError:
            raise InputError(
                "--ungauged needs the series that the prior was learnt with: by default "
                "precipitation, temperature, and PET or --latitude."
            ) from None
    if len(record) * record.step_days < 365 or not prior.learnt.donors:
        raise InputError("--ungauged needs a year of weather or more, and a prior with donors.")


def ungauged(record: Record, periods: Periods, problem: Problem) -> Result:
    prior = problem.prior
    assert prior
    (donors, places), families = transfer(prior), prior.learnt.families

    lasting = {n: v for n, v in problem.facts.items() if n in ("glacier", "lasting_snow")}

    def models(number: int, at: np.ndarray) -> list[Model]:
        bare = parse_model(families[number].structure, problem.library)
        sets = prior.values(number, bare, at).tolist()
        # Donors have no ice, so this catchment's takes the typical values.
        space = problem.space(adapted(bare, problem.inputs.series, lasting))
        typical = space.model_at(space.typical)
        return [
            typical.with_parameters(dict(zip(bare.definitions, row, strict=True))) for row in sets
        ]

    pool = [member for number, own in enumerate(places) for member in models(number, own)]
    likeliest = int(np.argmax([family.share for family in families]))
    (model,) = models(likeliest, places[likeliest].mean(axis=0, keepdims=True))
    ensemble = ensemble_of(
        record, model, [(1 / len(pool), m) for m in pool], np.ones(len(record), bool)
    )
    whole, mean = run(model, record, parameter_sets(model)), ensemble.mean(record)
    scale, relative = (
        max(
            float(mean[periods.warm_up :].mean() if periods.warm_up < len(mean) else mean.mean()),
            1e-6,
        ),
        Predictive.from_dict(prior.learnt.ungauged_band),
    )
    band = replace(
        relative, offset=relative.offset * scale, flows=tuple(scale * f for f in relative.flows)
    )
    ensemble = replace(ensemble, band=band.widened(prior.width))
    simulation = simulation_of(record, ensemble, whole.flow.to_numpy(), mean)

    cautions = ["No discharge was used. The flows are those of similar catchments' models."]
    if prior.unlikeness > 1:
        cautions.append(
            f"The climate is {prior.unlikeness:.1f} times as far from the nearest donor's as is "
            "usual among the donors, so the band is widened, and may still be too narrow."
        )
    values = pd.DataFrame(one.parameters for one in models(likeliest, places[likeliest]))
    spread = values.quantile([0, 1]).to_numpy().T.tolist()
    summary = {
        "model": described(
            model, record, model.definitions, dict(zip(model.definitions, spread, strict=True))
        ),
        "ensemble": [{"weight": w, "structure": m.structure} for w, m in ensemble.members],
        "structures_tried": len(families),
        "evaluations": 0,
        "periods": periods.describe(record.dates),
        "scores": scored(record, periods, simulation, {"simulated": band, "ensemble": band}),
        "water_balance": whole.balance,
        "cautions": cautions,
        "evidence": [],
        "history": [],
        "processes": {},
        "ungauged": {
            "unlikeness": prior.unlikeness,
            "donors": donors,
            "attributes": list(prior.attributes),
        },
    }
    listed = [model, *pool]
    candidates = pd.DataFrame(
        {"structure": m.structure, "name": m.name, "parameters": len(m.parameters), "model": str(m)}
        | {"donor": donor, "ensemble_weight": bool(donor) / len(pool)}
        for m, donor in zip(listed, [None, *list(donors) * len(families)], strict=True)
    )
    return Result(
        record,
        ensemble,
        simulation,
        periods.labels(record),
        candidates,
        json_values(summary),
    )
