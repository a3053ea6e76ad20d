"""Running a model on a record, with dated pandas objects outside."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import State, compiled
from hydrobit.engine.inputs import Array, Inputs, inputs_of
from hydrobit.engine.snapshot import Snapshot
from hydrobit.errors import ON_COMMAND_LINE, HydrobitError, InputError
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records import Record


@dataclass(frozen=True, eq=False)
class Run:
    """One simulation in full."""

    details: pd.DataFrame
    """`simulated`, then every flux in mm per step and every storage in mm at the step's end.
    `swe` is all the snow."""
    state: Snapshot
    """The state after the last step. `state.save(path)` writes it for `from_state`."""
    balance: dict[str, float]
    """Totals in mm. Gains count positive and losses negative, so that all add up to `residual`."""

    @property
    def flow(self) -> "pd.Series[float]":
        """The discharge in mm per step."""
        return self.details["simulated"]


def parameter_sets(
    model: Model, parameters: Mapping[str, Any] | pd.DataFrame | None = None
) -> Array:
    """Checked values as [set, parameter]. The model's own stand in for those not given."""
    if parameters is not None and not hasattr(parameters, "items"):
        raise InputError("Give parameters by name: a dict, or a DataFrame with a row for each set.")
    if isinstance(parameters, pd.DataFrame) and parameters.columns.has_duplicates:
        raise InputError("Two columns of the parameter sets have the same name. Drop one.")
    given = {} if parameters is None else model.spelt({str(k): v for k, v in parameters.items()})
    definitions, known = model.definitions, model.parameters | given
    if not given.keys() <= definitions.keys():
        model.check_names(given)
    if missing := [name for name in definitions if name not in known]:
        raise InputError(
            f"{model.title} needs a value for {', '.join(missing)}. "
            f"Give each {'with --set NAME=VALUE' if ON_COMMAND_LINE.get() else 'in `parameters`'}, "
            "or calibrate the model first."
        )
    count = len(parameters) if isinstance(parameters, pd.DataFrame) else 1
    sets = np.empty((count, len(definitions)))
    for column, name in enumerate(definitions):
        try:
            sets[:, column] = known[name]
        except TypeError, ValueError:
            raise InputError(
                f"{name} must be one number; give several sets as a DataFrame."
            ) from None
    least, most = np.array([p.limits for p in definitions.values()]).reshape(-1, 2).T
    possible = (sets >= least) & (sets <= most)
    if not possible.all():
        row, column = np.argwhere(~possible)[0]
        name, definition = list(definitions.items())[column]
        raise InputError(
            f"{name} cannot be {sets[row, column]:g}. "
            f"Its usual range is {definition.low:g} to {definition.high:g} {definition.unit}."
        )
    return sets


def flows(
    model: Model,
    inputs: Inputs,
    sets: Array,
    *,
    state: State | None = None,
    precision: int = 64,
    workers: int | None = 1,
) -> Array:
    """The discharge [time, set], if it is possible."""
    engine = compiled(model, len(sets), max(precision, inputs.least_precision))
    return _possible(model, engine.run(sets, inputs, state=state, workers=workers).discharge)


def flow(model: Model, record: Record, lead_in: Record | None = None) -> Array:
    """The discharge of a model that has all its values."""
    inputs, sets = inputs_of(record, wire(model).inputs), parameter_sets(model)
    return flows(model, inputs, sets, state=state_after(model, lead_in, sets))[:, 0]


def state_after(model: Model, lead_in: Record | None, sets: Array) -> State | None:
    if lead_in is None:
        return None
    return compiled(model, len(sets)).run(sets, inputs_of(lead_in), outputs=(), workers=None).state


def with_first_ice(model: Model, state: State, inputs: Inputs) -> State:
    """The state with as much ice as at the start. Ice never settles, so no spin-up may melt it."""
    if not (names := wire(model).totals["ice"]):
        return state
    fresh = compiled(model, 1).run(parameter_sets(model), inputs.part(0, 0)).state
    return {**state, **{name: fresh[name] for name in names}}


def _possible(model: Model, discharge: Array) -> Array:
    # In built-in elements no flow is negative, and what is not finite stays to the last row.
    if not np.isfinite(shown := discharge if model.own_elements else discharge[-1]).all():
        raise HydrobitError(f"{model.title} overflows with these parameters. Use smaller ones.")
    if model.own_elements and shown.min() < -1e-6:
        raise InputError(f"{model.title} gives a negative flow. Check its values and formulas.")
    return discharge


def run(model: Model, record: Record, sets: Array, state: State | None = None) -> Run:
    """The one parameter set in `sets`, with every flux and storage."""
    engine, inputs, wiring = compiled(model, 1), inputs_of(record), wire(model)
    outputs = tuple(wiring.outputs)
    initial = state or engine.run(sets, inputs.part(0, 0), outputs=outputs).state
    whole = engine.run(sets, inputs, state=state, outputs=outputs)
    details = {name: series[:, 0] for name, series in whole.series.items()}
    details = {"simulated": _possible(model, details.pop("discharge")), **details}

    balance, stored = {"precipitation": float(record.data["precipitation"].sum())}, 0.0
    for stage in (stage for stage in wiring.stages if stage.part):
        equations = stage.equations
        for own in (*equations.outputs, *equations.details) if stage.zone else ():
            name = f"{stage.part}_{own}"
            details[name] = details.get(name, 0) + stage.area * details[f"{stage.label}_{own}"]
        for own, sign in equations.signs.items():
            balance[f"{stage.part}_{own}"] = sign * float(details[f"{stage.part}_{own}"].sum())
        for own in equations.storages:
            name = f"{stage.label}_{own}"
            change = stage.area * float(details[name][-1] - np.asarray(initial[name]).item())
            if own in stage.element.sources:
                balance[f"{stage.part}_{own}"] = balance.get(f"{stage.part}_{own}", 0) - change
            else:
                stored += change
    if packs := wiring.totals["swe"]:
        details["swe"] = np.sum([area * details[name] for name, area in packs.items()], axis=0)
    balance |= {"discharge": -float(details["simulated"].sum()), "storage": -float(stored)}
    balance["residual"] = sum(balance.values())
    final = {name: value[..., 0].tolist() for name, value in whole.state.items()}
    following = (record.dates[-1] + record.step).isoformat()
    snapshot = Snapshot(model.structure, following, record.step.total_seconds(), final)
    return Run(pd.DataFrame(details, record.data.index), snapshot, balance)
