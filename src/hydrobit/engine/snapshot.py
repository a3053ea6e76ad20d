"""A saved state, and whether a run can continue from it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
lazy from pydantic import TypeAdapter

from hydrobit.engine.compiled import State, compiled
from hydrobit.engine.inputs import Array, inputs_from
from hydrobit.errors import InputError
from hydrobit.models.model import Model
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.runtime.files import to_json, write
from hydrobit.runtime.keywords import File
lazy from hydrobit.runtime.schema import blaming, migrated, read_small

FORMAT = 1


@dataclass(frozen=True)
class Snapshot:
    """A model's state between two steps."""

    structure: str
    next_date: str
    step_seconds: float
    values: dict[str, float | list[float]]

    def to_json(self) -> str:
        return to_json({"format": FORMAT, **vars(self)})

    def save(self, path: File) -> None:
        write(Path(path), self.to_json())

    @classmethod
    def load(cls, path: File) -> Self:
        with blaming(Path(path)):
            fields = migrated(json.loads(read_small(Path(path))), (), FORMAT)
            pd.Timestamp(fields["next_date"])
            return TypeAdapter(cls).validate_python(fields)

    def state_for(self, model: Model, record: Record, sets: Array) -> State:
        """Its values, once it is certain that these sets can go on from them."""
        if (self.structure, self.step_seconds) != (model.structure, record.step.total_seconds()):
            raise InputError(
                f"The state belongs to {self.structure} at steps of {self.step_seconds} s. "
                "Continue with the same structure and time step."
            )
        if pd.Timestamp(self.next_date) != record.dates[0]:
            raise InputError(
                f"The state continues at {self.next_date}, but the data start at "
                f"{record.dates[0]}. Give data that start there."
            )
        wiring, engine = wire(model), compiled(model, len(sets))
        # One dry step with a little demand shows a store that is fuller than it can be.
        calm = {name: [1e-3 * (name == "pet")] for name in wiring.weather}
        inputs = inputs_from(calm, record.step_days, 1, 0)
        for name, fresh in engine.run(sets[:1], inputs.part(0, 0)).state.items():
            value = np.array(self.values.get(name, np.nan))
            negative = (value < (0 if value.ndim else wiring.storages.get(name, -np.inf))).any()
            if value.ndim != fresh.ndim - 1 or negative or not np.isfinite(value).all():
                raise InputError(f"The state has no usable value for {name}. Save it again.")
        losses = tuple(f"{s.label}_{name}" for s in wiring.stages for name in s.equations.losses)
        for name, loss in engine.run(
            sets, inputs, state=self.values, outputs=losses
        ).series.items():
            if loss.min() < -1e-9:
                raise InputError(
                    f"The state makes {name} negative, so a storage exceeds its capacity. "
                    "Continue with the parameters that it was saved with."
                )
        return self.values
