"""What a result needs in order to run on new weather. It is the content of `model.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from hydrobit.engine.inputs import Array
from hydrobit.engine.simulation import flow
from hydrobit.errors import InputError
from hydrobit.models.library import Library
from hydrobit.models.model import Model
from hydrobit.models.toml_io import model_table, to_toml
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.scores import Predictive
lazy from hydrobit.models.toml_schema import read_model_file
lazy from hydrobit.runtime.schema import blaming


@dataclass(frozen=True)
class Ensemble:
    model: Model
    members: tuple[tuple[float, Model], ...] = ()
    """Weights and models. Without any, the model stands alone."""
    band: Predictive | None = None
    """The spread of observations around the members' mean."""
    calibrated_on: Mapping[str, float] = field(default_factory=dict)
    """The time step, and the least and most of each input, during calibration."""
    pet_source: str | None = None
    """`oudin`, `hargreaves` or `given`."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The headers that further inputs were read from, which new weather is searched for."""
    rain_ratios: Mapping[str, float] = field(default_factory=dict)
    """Each rain record's total over the first one's, if there are several."""

    @property
    def weather(self) -> frozenset[str]:
        """The series that any of its models reads."""
        return wire(self.model).weather.union(*(wire(one).weather for _, one in self.members))

    @property
    def weighted(self) -> tuple[tuple[float, Model], ...]:
        """The members, or else the model alone with all the weight."""
        return self.members or ((1.0, self.model),)

    def mean(self, record: Record, lead_in: Record | None = None) -> Array:
        return np.asarray(sum(weight * flow(m, record, lead_in) for weight, m in self.weighted))

    def with_band(self, mean: Array) -> dict[str, Array]:
        if self.band is None:
            raise InputError("Only the model.toml of a result has an ensemble and a band.")
        lower, upper = (self.band.quantile(mean, level) for level in (0.05, 0.95))
        return {"ensemble": mean, "lower": lower, "upper": upper}

    def to_toml(self) -> str:
        return to_toml(
            self.model,
            pet_source=self.pet_source,
            calibrated_on=dict(self.calibrated_on),
            columns=dict(self.columns),
            rain_ratios=dict(self.rain_ratios),
            band=self.band and self.band.to_dict(),
            ensemble=[{"weight": weight, **model_table(m)} for weight, m in self.members],
        )

    @classmethod
    def load(cls, path: Path, library: Library) -> Self:
        saved = read_model_file(path)
        with blaming(path):
            members = tuple((member.weight, member.model(library)) for member in saved.ensemble)
            if members and abs(sum(weight for weight, _ in members) - 1) > 1e-6:
                raise InputError("The ensemble's weights must add up to 1.")
            band = None if saved.band is None else Predictive.from_dict(saved.band)
            seen = saved.calibrated_on, saved.pet_source, saved.columns, saved.rain_ratios
            return cls(saved.model(library), members, band, *seen)
