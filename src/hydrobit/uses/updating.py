"""Correcting the ensemble's flow by the flows that were observed before.

Two things are learnt from the past. An ensemble Kalman smoother (Evensen and van Leeuwen, 2000)
weighs the perturbed lanes so that their stores explain the latest flows, and the same weights
give the change in any later flow. The latest errors themselves also tend to last. A regression
for each lead, fitted in calibration, decides how far to trust each.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.results.result import Result
from hydrobit.scores.error_model import Distribution, ErrorModel, robust_regression
from hydrobit.uses.perturbed import Flows, PerturbedRun
from hydrobit.uses.saved import calibration_flows

MEMORY = 120
"""Days after which an observation no longer counts."""
FEWEST_CASES = 100
MAX_CASES = 10_000
WINDOW = 5
"""The days at which the smoother looks back."""
MISMATCH = 0.3
"""The relative error between an observed flow and one from the right stores."""


class Origins(NamedTuple):
    """What is known at each step from which a forecast starts."""

    flow: Array
    """The ensemble's."""
    observed: Array
    flow_before: Array
    observed_before: Array
    bias: Array
    """The relative error of the last month's volume."""
    weights: Array
    """The smoother's, as [row, lane]."""


def rungs(distances: Array, in_octave: int) -> Array:
    """Distances in steps, rounded to a geometric ladder so that few fits serve them all."""
    return np.asarray(np.rint(2 ** (np.rint(in_octave * np.log2(distances)) / in_octave)), int)


def groups(keys: Array) -> Iterator[tuple[Array, Array]]:
    """Each distinct row of `keys`, with the rows that have it."""
    distinct, found = np.unique(keys, axis=0, return_inverse=True)
    return ((key, np.flatnonzero(found == number)) for number, key in enumerate(distinct))


def thinned(rows: Array) -> Array:
    return rows[:: len(rows) // MAX_CASES + 1]


def last_observed(observed: Array) -> Array:
    """For each step, the latest one with an observation, or -1."""
    return np.maximum.accumulate(np.where(np.isnan(observed), -1, np.arange(len(observed))))


@dataclass(frozen=True)
class _Rule:
    coefficients: Array | None
    errors: ErrorModel


class Updater:
    """The corrections that a result's calibration period supports."""

    def __init__(self, result: Result, purpose: str) -> None:
        self._observed = calibration_flows(result, purpose)
        self._known = np.flatnonzero(~np.isnan(self._observed))
        self._step_days, self._mean = result.record.step_days, float(np.nanmean(self._observed))
        self.offset = 0.1 * self._mean
        self._flows = PerturbedRun.over(result, result.record.part(0, self._known[-1] + 1)).flows
        self._starts = thinned(self._known)
        self._origins = self.origins(self._flows, self._observed, self._starts)
        self._rules: dict[int, _Rule] = {}

    def screened(self, observed: Array, flows: Flows, rain: Array) -> Array:
        """The observations, with gaps for those that no weather could explain.

        Those are flows beyond ten times the simulated and the mean flow together, plus twice the
        heaviest recent rain, and a river's drop to a tenth of its lowest flow outside a drought.
        """
        recent = pd.Series(rain).rolling(round(3 / self._step_days), 1).max().to_numpy()
        least = np.nanmin(self._observed)
        high = observed > 10 * (flows.flow + self._mean) + 2 * recent
        low = (observed < 0.1 * least) & (flows.flow > max(3 * least, self.offset))
        return np.where(high | low | (observed < 0), np.nan, observed)

    def origins(self, flows: Flows, observed: Array, rows: Array) -> Origins:
        """Nothing after a row is read."""
        flow, observed = flows.flow, observed[: len(flows.flow)]
        errors, sizes = observed - flow, np.maximum(observed, flow) + self.offset
        # With anomalies A and errors e in units of the mismatch, the weights are Aᵀ (A Aᵀ + I)⁻¹ e.
        seen = (rows[:, None] - np.rint(np.arange(WINDOW) / self._step_days).astype(int)).clip(0)
        scale = np.nan_to_num(1 / (MISMATCH * sizes[seen]))[..., None]
        a, e = flows.anomalies[seen] * scale, np.nan_to_num(errors[seen])[..., None] * scale
        weights = (a.mT @ np.linalg.solve(a @ a.mT + np.eye(WINDOW), e))[..., 0]
        volumes = pd.DataFrame({"errors": errors, "sizes": sizes})
        missed, whole = volumes.ewm(halflife=21 / self._step_days).mean().to_numpy()[rows].T
        before = np.where(np.isnan(observed[(rows - 1).clip(0)]), rows, (rows - 1).clip(0))
        latest = flow[rows], observed[rows], flow[before], observed[before]
        return Origins(*latest, missed / whole, weights)

    def forecast(
        self, past: Flows, observed: Array, issued: Array, leads: Array, targets: Flows
    ) -> tuple[Array, Distribution]:
        """Each target's flow, from what was observed until the row `issued`, `leads` before it.

        After a gap, the forecast starts from the last observation and has a longer lead.
        """
        latest = np.where(issued < 0, -1, last_observed(observed)[issued.clip(0)])
        leads = leads + issued - latest
        keys = np.where((latest < 0) | (leads * self._step_days > MEMORY), 0, rungs(leads, 4))
        starts, places = np.unique(latest.clip(0), return_inverse=True)
        origins = self.origins(past, observed, starts)
        flow, knots = np.empty(len(keys)), np.empty((len(keys), len(Distribution.ODDS)))
        for key, rows in groups(keys):
            rule, target = self._rule(int(key)), targets.at(rows)
            flow[rows], signs = target.flow, self._plain_signs(target)
            if rule.coefficients is not None:
                terms, signs = self._terms(Origins(*(v[places[rows]] for v in origins)), target)
                flow[rows] = np.maximum(target.flow + terms @ rule.coefficients, 0)
            knots[rows] = rule.errors.around(flow[rows], signs).knots
        return flow, Distribution(knots, self.offset)

    def simulation(self, targets: Flows) -> tuple[Array, Distribution]:
        """The ensemble as it stands, with its errors' distribution."""
        return targets.flow, self._rule(0).errors.around(targets.flow, self._plain_signs(targets))

    def persistence(self, latest: Array, lead: int) -> tuple[Array, Distribution]:
        """The last observed flow as a forecast, with its errors' distribution."""
        pairs = self._observed[self._known], self._observed[(self._known - lead).clip(0)]
        seen, held = pairs[0], np.where(np.isnan(pairs[1]), self._mean, pairs[1])
        latest = np.where(np.isnan(latest), self._mean, latest)
        errors = ErrorModel.fit(seen, held, np.empty((len(seen), 0)), self.offset)
        return latest, errors.around(latest, np.empty((len(latest), 0)))

    def _rule(self, lead: int) -> _Rule:
        """Lead 0 stands for no updating, which is also what too few cases get."""
        if lead not in self._rules:
            cases = np.flatnonzero(np.isin(self._starts + lead, self._known))
            if lead and len(cases) < FEWEST_CASES:
                return self._rule(0)
            target = self._flows.at(self._starts[cases] + lead)
            observed = self._observed[self._starts[cases] + lead]
            coefficients, flow, signs = None, target.flow, self._plain_signs(target)
            if lead:
                terms, signs = self._terms(Origins(*(v[cases] for v in self._origins)), target)
                coefficients, unseen = robust_regression(terms, observed - flow)
                flow = np.maximum(flow + unseen, 0)
            errors = ErrorModel.fit(observed, flow, signs, self.offset)
            self._rules[lead] = _Rule(coefficients, errors)
        return self._rules[lead]

    def _plain_signs(self, target: Flows) -> Array:
        spread = np.linalg.norm(target.anomalies, axis=1)
        change = np.log((target.flow + self.offset) / (target.flow_before + self.offset))
        return np.column_stack([spread / (target.flow + self.offset), change])

    def _terms(self, origin: Origins, target: Flows) -> tuple[Array, Array]:
        """What may predict the error, and the signs of how large the rest will be."""
        offset, error = self.offset, origin.observed - origin.flow
        level, start = target.flow + offset, origin.flow + offset
        size = np.maximum(origin.observed, origin.flow) + offset
        # An error made in a flood recedes with it.
        receded = error * np.minimum(level / start, 1)
        earlier = origin.observed_before - origin.flow_before
        earlier *= np.minimum(level / (origin.flow_before + offset), 1)
        unrest = abs(np.log((origin.observed + offset) / (origin.observed_before + offset)))
        unrest += abs(np.log(start / (origin.flow_before + offset)))
        rise, calm = target.flow - target.flow_before, 0.3 / (0.3 + unrest)
        terms = [
            np.vecdot(origin.weights, target.anomalies),
            receded,
            receded - earlier,
            error * calm,
            error * np.sqrt(self._mean / size),
            origin.bias * level,
            # Once its start is corrected, a hydrograph's rises and falls need other sizes.
            (target.flow - origin.flow) * calm,
            rise.clip(min=0),
            rise.clip(max=0),
            target.rain_before,
        ]
        signs = [*self._plain_signs(target).T, error / size, unrest, np.log(level / start)]
        return np.column_stack(terms), np.column_stack(signs)
