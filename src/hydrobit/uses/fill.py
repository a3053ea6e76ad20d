"""`fill`: a record of flows without gaps."""

from typing import Unpack

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.records.options import Options
from hydrobit.results.result import Result
from hydrobit.results.weather import Data
from hydrobit.runtime.keywords import File, check_keywords
from hydrobit.scores.error_model import ErrorModel, robust_regression
from hydrobit.uses.delivery import Delivery
from hydrobit.uses.saved import (
    calibration_flows,
    continued,
    files_of,
    gauged_record,
    observed_in,
    opened,
)
from hydrobit.uses.updating import FEWEST_CASES, MEMORY, groups, last_observed, rungs, thinned
lazy from hydrobit.report.use_pages import Page, fill_page


def fill(
    result: Result | File,
    record: Data | None = None,
    *,
    flow_unit: str | None = None,
    out: File | None = None,
    report: File | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """The observed flows with their gaps closed: `discharge`, `filled`, `lower` and `upper`.

    In a gap, the ensemble's flow is corrected by its errors at both edges, and has a 90% band.
    Observed flows stay as they are. `attrs["answer"]` says in words what was filled.

    Parameters
    ----------
    result
        A result or its folder.
    record
        Weather and observed flows. By default the result's own.
    flow_unit, out, report, force
        As for `forecast`.
    """
    check_keywords(options, Options)
    delivery = Delivery(out, report, force, files_of(result, record))
    result = opened(result)
    known = calibration_flows(result, "Filling gaps")
    record = gauged_record(result, record, options)
    unit, spoken = FlowUnit.of(record, flow_unit), FlowUnit.spoken(record, flow_unit)
    history, mean = continued(result, record), float(np.nanmean(known))
    fitted = _Errors(result.record, known, result.simulation["ensemble"].to_numpy(), mean)
    errors = _Errors(history, observed_in(history), result.ensemble.mean(history), mean)
    gaps = np.isnan(observed := observed_in(record))
    flows = pd.DataFrame(dict.fromkeys(("discharge", "lower", "upper"), observed), record.dates)
    flows.loc[gaps] = _bridged(fitted, errors, np.flatnonzero(gaps) + len(history) - len(record))
    answer = _answer(flows["discharge"].to_numpy(), gaps, spoken)

    def page() -> Page:
        return fill_page(record.name, answer, flows * spoken.factor, gaps, spoken.name)

    table = flows * unit.factor
    table.insert(1, "filled", gaps)
    delivery.write(table, page)
    table.attrs["answer"] = answer
    return table


class _Errors:
    """A simulation's errors in log flow, and what those at a gap's edges say of those within."""

    def __init__(self, record: Record, observed: Array, flow: Array, mean: float) -> None:
        self.observed, self.flow, self.mean = observed, flow.clip(0), mean
        self.rain, self.step_days = record.data["precipitation"].to_numpy(), record.step_days
        self.offset = 0.01 * mean
        self.logs = np.log(self.flow + self.offset)
        self.errors = np.log(observed + self.offset) - self.logs
        # The mean error outwards from each step, into the past and into the future.
        self._lasting = {}
        for side in (-1, 1):
            inwards = pd.Series(self.errors[::-side]).ewm(halflife=7 / self.step_days).mean()
            self._lasting[side] = inwards.to_numpy()[::-side]

    def terms(self, rows: Array, edges: dict[int, Array]) -> tuple[Array, Array]:
        """The terms and the signs of a hard step. `edges` has the side -1, 1, both or none."""
        logs, errors, level = self.logs, self.errors, self.flow[rows] + self.offset
        rise, fall = (logs[rows] - logs[(rows + s).clip(0, len(logs) - 1)] for s in (-1, 1))
        terms, signs = [rise, rise.clip(0), fall], [rise, fall]
        for rain in (self.rain[(rows - back).clip(0)] for back in range(3)):
            terms += [np.log1p(rain / self.step_days / 5), np.log1p(0.03 * rain / level)]
        for side, edge in edges.items():
            beyond = (edge + side).clip(0, len(logs) - 1)
            trend = np.nan_to_num(errors[edge] - errors[beyond])
            change, missed = logs[rows] - logs[edge], self.observed[edge] - self.flow[edge]
            # An error that keeps its size, and not its share, as the flow rises.
            kept = np.log1p(missed * np.minimum(np.exp(change), 1) / level)
            calm = 0.2 / (0.2 + abs(trend) + abs(logs[edge] - logs[beyond]))
            alike, low = np.exp(-2 * abs(change)), self.mean / (self.mean + self.flow[edge])
            terms += [errors[edge] * share for share in (1, calm, alike, low)]
            terms += [kept, trend, self._lasting[side][edge], change, change.clip(0), change * calm]
            signs += [errors[edge], change, trend]
        return np.column_stack(terms), np.column_stack(signs)

    def corrected(self, rows: Array, errors: Array) -> Array:
        return np.asarray(np.exp(self.logs[rows] + errors) - self.offset).clip(0)


def _bridged(fitted: _Errors, errors: _Errors, gaps: Array) -> Array:
    """The flow and its band in the `gaps`, as [gap, 3].

    For each pair of distances to the edges, a regression learns from every step of calibration,
    as if that step lay in such a gap.
    """
    steps, observed = len(errors.flow), errors.observed
    edges = {
        -1: last_observed(observed)[gaps],
        1: steps - 1 - last_observed(observed[::-1])[::-1][gaps],
    }
    keys = []
    for edge in edges.values():
        near = (edge >= 0) & (edge < steps) & (abs(edge - gaps) * errors.step_days <= MEMORY)
        keys.append(np.where(near, rungs(abs(edge - gaps), 2), 0))
    known, found = np.flatnonzero(~np.isnan(fitted.observed)), np.empty((len(gaps), 3))
    for distances, rows in groups(np.column_stack(keys)):
        reach, cases = {}, thinned(known)
        # The nearer edge comes first, in case calibration is too short for both.
        for distance, side in sorted(zip(distances, edges, strict=True)):
            usable = cases[np.isin(cases + side * distance, known)]
            if distance and len(usable) >= FEWEST_CASES:
                reach[side], cases = side * distance, usable
        terms, signs = fitted.terms(cases, {side: cases + far for side, far in reach.items()})
        # High flows count for more, or a good fit in logarithms would cost skill in plain flow.
        weights = (1 + fitted.flow[cases] / fitted.mean) ** 0.4
        wanted = fitted.errors[cases] * weights
        coefficients, unseen = robust_regression(terms * weights[:, None], wanted)
        spread = ErrorModel.fit(
            fitted.observed[cases],
            fitted.corrected(cases, unseen / weights),
            signs,
            0.1 * fitted.mean,
        )
        terms, signs = errors.terms(gaps[rows], {side: edges[side][rows] for side in reach})
        flow = errors.corrected(gaps[rows], terms @ coefficients)
        found[rows] = np.c_[flow, spread.around(flow, signs).band().T]
    return found


def _answer(flow: Array, gaps: Array, unit: FlowUnit) -> str:
    if not gaps.any():
        return "The record has no gaps."
    lengths = np.diff(np.flatnonzero(np.diff(np.r_[0, gaps, 0])))[::2]
    return (
        f"{gaps.sum():,} of {len(gaps):,} steps were filled, in {len(lengths):,} "
        f"gap{'s' * (len(lengths) > 1)} of up to {lengths.max():,} steps. The complete record "
        f"averages {unit.say(flow.mean())}, and the filled steps {unit.say(flow[gaps].mean())}. "
        "Filled flows are best guesses, so their peaks are too low for flood statistics."
    )
