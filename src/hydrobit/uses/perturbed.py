"""The ensemble's flow, and how errors in the weather would change it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, Inputs, inputs_of
from hydrobit.engine.simulation import parameter_sets
from hydrobit.errors import HydrobitError
from hydrobit.records import Record
from hydrobit.records.variables import variable
from hydrobit.results.result import Result
from hydrobit.uses.saved import inputs_read

LANES = 32
"""The first lane has the weather as it is given."""
_ERRORS = {"precipitation": (0.4, 1), "temperature": (1.5, 3), "pet": (0.2, 20), "inflow": (0.1, 3)}
"""Each input's standard error, relative for water, and the days that one error lasts."""


class Flows(NamedTuple):
    """What the models say of each row, in mm per step."""

    simulated: Array
    """The chosen model's flow."""
    flow: Array
    """The ensemble's."""
    anomalies: Array
    """How each perturbed lane differs from their mean, scaled so that A Aᵀ is a covariance."""
    flow_before: Array
    rain_before: Array

    def at(self, rows: Array) -> Flows:
        return Flows(*(values[rows] for values in self))


@dataclass(frozen=True)
class PerturbedRun:
    """Every structure, run in lanes whose stores drift apart as their weather's errors add up."""

    result: Result
    flows: Flows
    states: Sequence[Mapping[str, Array]]
    last_rain: float

    @classmethod
    def over(cls, result: Result, record: Record) -> Self:
        simulated, lanes, states = _run(result, _perturbed(result, [record], 0))
        rain = record.data["precipitation"].to_numpy()[:, None]
        return cls(result, _flows(simulated, lanes, rain, lanes[0, 0], 0), states, rain[-1, 0])

    def onwards(self, members: Sequence[Record]) -> Flows:
        """The rows of the first step for each member of the weather, then those of the next."""
        inputs = _perturbed(self.result, members, len(self.flows.flow))
        states = [{k: np.tile(v, len(members)) for k, v in one.items()} for one in self.states]
        simulated, lanes, _ = _run(self.result, inputs, states)
        rain = np.column_stack([member.data["precipitation"] for member in members])
        return _flows(simulated, lanes, rain, self.flows.flow[-1], self.last_rain)


def _perturbed(result: Result, records: Sequence[Record], start: int) -> Inputs:
    """Each record's lanes side by side. All records get the same errors.

    A step's errors depend only on its number from `start`, so a longer run repeats a shorter one.
    """
    given, series = [inputs_of(record) for record in records], {}
    days = (start + np.arange(len(given[0]))) * given[0].step_days
    for name in inputs_read(result):
        kind = variable(name).units_of or name  # All rain records err alike.
        size, lasting = _ERRORS.get(kind, (0, 1))
        spells, water = (days // lasting).astype(int), variable(name).is_water
        rng = np.random.default_rng(list(kind.encode()))
        noise = rng.normal(-water * size**2 / 2, size, (spells[-1] + 1, LANES))[spells, None]
        noise[..., 0] = 0
        values = np.column_stack([one.series[name] for one in given])[..., None]
        series[name] = (values * np.exp(noise) if water else values + noise).reshape(len(days), -1)
    return replace(given[0], series={**given[0].series, **series})


def _run(
    result: Result, inputs: Inputs, states: Sequence[Mapping[str, Array]] = ()
) -> tuple[Array, Array, list[dict[str, Array]]]:
    members, width = list(result.ensemble.weighted), inputs.series["precipitation"].shape[1]
    if result.model not in (model for _, model in members):
        members.append((0, result.model))
    lanes, ends = np.zeros((len(inputs), width)), []
    for number, (weight, model) in enumerate(members):
        # One count of lanes serves past and future, so each element is compiled once.
        sets, state = parameter_sets(model).repeat(width, 0), states[number] if states else None
        run = compiled(model, LANES).run(sets, inputs, state=state)
        lanes += weight * run.discharge
        ends.append(run.state)
        if model == result.model:
            simulated = run.discharge[:, ::LANES].copy()
    if not np.isfinite(lanes).all():
        raise HydrobitError("The ensemble overflows on this weather. Check its values and units.")
    return simulated, lanes, ends


def _flows(simulated: Array, lanes: Array, rain: Array, flow: float, last_rain: float) -> Flows:
    plain, others = lanes[:, ::LANES], lanes.reshape(-1, LANES)[:, 1:]
    anomalies = (others - others.mean(axis=1, keepdims=True)) / np.sqrt(LANES - 2)
    before = (np.insert(v[:-1], 0, first, 0) for v, first in ((plain, flow), (rain, last_rain)))
    return Flows(simulated.ravel(), plain.ravel(), anomalies, *(one.ravel() for one in before))
