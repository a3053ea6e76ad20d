"""A prior as `learn` writes it: JSON, with a line for each parameter, process and donor."""

import json
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from hydrobit.engine.inputs import Array
from hydrobit.fitting.climate import DESCRIPTORS
from hydrobit.runtime.schema import Schema, blaming, migrated

FORMAT = 1
SHIPPED = Path(__file__).with_name("default_prior.json")
Probability = Annotated[float, Field(gt=0, lt=1)]


class Scale(Schema):
    """A descriptor's mean and standard deviation over the catchments."""

    mean: float
    deviation: Annotated[float, Field(gt=0)]


class ParameterPrior(Schema):
    """A normal distribution of a parameter's place in its range, from 0 to 1."""

    low: float
    high: float
    log: bool
    typical: float
    """The value that its element declares, which tells parameters of one name apart."""
    mean: float
    """In the mean climate."""
    deviation: Annotated[float, Field(gt=0)]
    slopes: Annotated[list[float], Field(min_length=len(DESCRIPTORS), max_length=len(DESCRIPTORS))]
    """How the mean moves with each descriptor, per standard deviation of that."""
    correlations: list[float]
    """With each of the parameters before it."""


class Family(Schema):
    structure: str
    share: Probability
    parameters: dict[str, ParameterPrior]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.parameters)}

    @cached_property
    def coefficients(self) -> Array:
        """The means [parameter] are these [1 + descriptor, parameter] times 1 and the climate."""
        return np.array([[p.mean, *p.slopes] for p in self.parameters.values()]).T

    @cached_property
    def covariance(self) -> Array:
        lower = np.zeros((len(self.parameters),) * 2)
        for row, parameter in enumerate(self.parameters.values()):
            lower[row, :row] = parameter.correlations
        deviations = np.array([p.deviation for p in self.parameters.values()])
        return np.asarray((lower + lower.T + np.eye(len(lower))) * np.outer(deviations, deviations))

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if any(p.low >= p.high or (p.log and p.low <= 0) for p in self.parameters.values()):
            raise ValueError("a range must rise, and be positive if logarithmic")
        if np.linalg.eigvalsh(self.covariance).min() <= 0:
            raise ValueError("no distribution has these correlations")
        return self


class Donor(Schema):
    """One of the catchments that were learnt from."""

    descriptors: dict[str, float]
    places: list[list[int]]
    """For each family, each fitted parameter's place in its range, in per cent."""


class LearntPrior(Schema):
    about: str = ""
    step_days: float = 1
    descriptors: dict[str, Scale] = {}
    """Those of the climate, and the attributes that some donor has."""
    usual_distance: float = 1
    """Nineteen in twenty donors have another one this near in climate."""
    families: list[Family] = []
    kept: dict[str, Probability] = {}
    """How often each process of the families belongs in a catchment's model."""
    added: dict[str, Probability] = {}
    """How often each other process does."""
    ungauged_band: dict[str, Any] = {}
    """The errors of flows from donors, in units of the mean simulated flow."""
    donors: dict[str, Donor] = {}

    @model_validator(mode="after")
    def _whole(self) -> Self:
        sizes = [len(family.parameters) for family in self.families]
        if any(list(map(len, donor.places)) != sizes for donor in self.donors.values()):
            raise ValueError("each donor needs a place for each parameter of each family")
        return self

    def but(self, **changes: Any) -> Self:
        return self.model_construct(
            **{n: getattr(self, n) for n in type(self).model_fields} | changes
        )

    def standardised(self, descriptors: dict[str, float]) -> Array:
        """Each of its descriptors in standard deviations from the mean, and NaN if unknown."""
        return np.array(
            [
                (descriptors.get(n, np.nan) - s.mean) / s.deviation
                for n, s in self.descriptors.items()
            ]
        )

    @cached_property
    def donor_descriptors(self) -> Array:
        rows = [self.standardised(donor.descriptors) for donor in self.donors.values()]
        return np.array(rows).reshape(len(rows), len(self.descriptors))

    def to_json(self) -> str:
        return _lines({"format": FORMAT, **self.model_dump()}, "") + "\n"


def _lines(value: Any, indent: str, key: str = "") -> str:
    """JSON in which only the tables of many rows are spread over lines."""
    inner = indent + "  "
    if key == "families" and value:
        return "[\n" + ",\n".join(inner + _lines(item, inner) for item in value) + f"\n{indent}]"
    spread = key in ("", "parameters", "kept", "added", "donors") or (key, indent) == (
        "descriptors",
        "  ",
    )
    if spread and isinstance(value, dict) and value:
        rows = (
            f"{inner}{json.dumps(k)}: {_lines(v, inner, '-' if key else k)}"
            for k, v in value.items()
        )
        return "{\n" + ",\n".join(rows) + f"\n{indent}}}"
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


def read_prior(path: Path | None = None) -> LearntPrior:
    """The prior in a file, or else the one that comes with hydrobit."""
    if path is None:
        return _shipped()
    with blaming(path):
        prior = LearntPrior.model_validate(migrated(json.loads(path.read_bytes()), (), 0))
        if not prior.families or tuple(prior.descriptors)[: len(DESCRIPTORS)] != DESCRIPTORS:
            raise ValueError("it lacks the families or the descriptors that `learn` writes")
        return prior


@cache
def _shipped() -> LearntPrior:
    return read_prior(SHIPPED)
