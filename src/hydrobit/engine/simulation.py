"""Running a model on a record, with dated pandas objects outside."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.engine.compiled import State, machine
from hydrobit.engine.inputs import Array, forcing_of
from hydrobit.errors import HydrobitError, InputError
from hydrobit.models import Model
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.runtime.files import to_json, write_text

STATE_FORMAT = 1


@dataclass(frozen=True)
class Snapshot:
    """A model's state between two steps."""

    structure: str
    next_date: str
    step_seconds: float
    values: State

    def save(self, path: str | PathLike[str]) -> None:
        write_text(Path(path), to_json({"format": STATE_FORMAT, **vars(self)}))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Snapshot":
        try:
            fields = json.loads(Path(path).read_bytes())
            if fields.pop("format") != STATE_FORMAT:
                raise ValueError("its format is newer than this hydrobit")
            pd.Timestamp(fields["next_date"])
            return cls(**fields)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{path} is no state from --save-state: {error}.") from None


@dataclass(frozen=True, eq=False)
class Run:
    """One simulation in full."""

    details: pd.DataFrame
    """`simulated`, then every flux in mm per step and every storage in mm at the step's end."""
    state: Snapshot
    balance: dict[str, float]
    """Totals in mm. Gains count positive and losses negative, so that all add up to `residual`."""

    @property
    def flow(self) -> "pd.Series[float]":
        return self.details["simulated"]


def parameter_sets(model: Model, parameters: Mapping[str, Any] | pd.DataFrame | None) -> Array:
    """Checked values as [set, parameter]. The model's own stand in for those not given."""
    if parameters is not None and not hasattr(parameters, "items"):
        raise InputError("Give parameters by name: a dict, or a DataFrame with a row for each set.")
    if isinstance(parameters, pd.DataFrame) and parameters.columns.has_duplicates:
        raise InputError("Two columns of the parameter sets have the same name. Drop one.")
    given = {} if parameters is None else {str(k): v for k, v in parameters.items()}
    definitions, known = model.definitions, model.parameters | given
    if not given.keys() <= definitions.keys():
        model.check_names(given)
    if missing := [name for name in definitions if name not in known]:
        raise InputError(
            f"{model.title} needs a value for {', '.join(missing)}. "
            "Give each with --set NAME=VALUE, or calibrate the model first."
        )
    count = len(parameters) if isinstance(parameters, pd.DataFrame) else 1
    sets = np.empty((count, len(definitions)))
    for column, name in enumerate(definitions):
        try:
            sets[:, column] = known[name]
        except (TypeError, ValueError):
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


def flows(model: Model, record: Record, sets: Array, bits: int = 64, workers: int = 1) -> Array:
    forcing = forcing_of(record, wire(model).series)
    result = machine(model, len(sets), max(bits, forcing.least_bits)).run(sets, forcing, workers)
    # What is not finite stays in the stores, so the last row shows it.
    if not np.isfinite(result[-1]).all():
        raise HydrobitError(f"{model.title} overflows with these parameters. Use smaller ones.")
    return result


def run(model: Model, record: Record, values: Array, state: Snapshot | None = None) -> Run:
    engine, forcing = machine(model, 1, details=True), forcing_of(record)
    if state:
        _check_state(state, model, record, engine.trace(values, forcing.part(0, 0)).initial)
    trace = engine.trace(values, forcing, state.values if state else None)
    details = pd.DataFrame({"simulated": trace.flow, **trace.series}, record.data.index)

    balance = {"precipitation": float(record.data["precipitation"].sum())}
    stored = 0.0
    for stage in wire(model).stages:
        for sign, names in ((1, stage.equations.gains), (-1, stage.equations.losses)):
            for name in (f"{stage.label}_{own}" for own in names):
                if state and sign < 0 and trace.series[name].min() < -1e-9:
                    raise InputError(
                        f"The state makes {name} negative, so a storage exceeds its capacity. "
                        "Continue with the parameters that it was saved with."
                    )
                balance[name] = sign * float(trace.series[name].sum())
        for name in (f"{stage.label}_{own}" for own in stage.equations.storages):
            stored += float(np.subtract(trace.final[name], trace.initial[name]))
    balance |= {"discharge": -float(trace.flow.sum()), "storage": -stored}
    balance["residual"] = sum(balance.values())
    following = (record.dates[-1] + record.step).isoformat()
    return Run(
        details,
        Snapshot(model.structure, following, record.step.total_seconds(), trace.final),
        balance,
    )


def _check_state(state: Snapshot, model: Model, record: Record, fresh: State) -> None:
    if state.structure != model.structure or state.step_seconds != record.step.total_seconds():
        raise InputError(
            f"The state belongs to {state.structure} at steps of {state.step_seconds} s. "
            "Continue with the same structure and time step."
        )
    if pd.Timestamp(state.next_date) != record.dates[0]:
        raise InputError(
            f"The state continues at {state.next_date}, but the data start at {record.dates[0]}. "
            "Give data that start there."
        )
    for name, first in fresh.items():
        try:
            value = np.array(state.values[name], float)
        except (KeyError, TypeError, ValueError):
            value = np.array(np.nan)
        water = not name.rstrip("0123456789").endswith(_memories(model))
        if (
            value.ndim != np.ndim(first)
            or not np.isfinite(value).all()
            or (water and (value < 0).any())
        ):
            raise InputError(f"The state has no usable value for {name}. Save it again.")


def _memories(model: Model) -> tuple[str, ...]:
    return tuple(
        f"{label}_{name}" for item, label, _ in model.parts() for name in item.element.memories
    )
