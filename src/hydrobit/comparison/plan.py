"""The file that describes a comparison: observations, and a list of models."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from hydrobit.runtime.schema import Schema, blaming, read_toml

Words = Annotated[list[str], Field(min_length=1)]
Rows = Annotated[int, Field(ge=0)]


class _Table(Schema, strict=True):
    pass


class Observations(_Table):
    """Observed flow: a column of a `file`, or the discharge of a `record` in mm per step."""

    file: str | None = None
    column: str | None = None
    record: Words | None = None
    options: dict[str, Any] = {}
    bins: Literal["auto", "paper"] = "auto"
    warm_up_rows: Rows = 0
    calibration_rows: Rows = 0
    calibration_folder: str | None = None
    sample_folders: Annotated[list[str], Field(min_length=2, max_length=2)] | None = None
    """The same files for two short periods of different length, to meter memory visits in."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        misplaced = self.options if self.file else self.column
        if bool(self.file) == bool(self.record) or misplaced:
            raise ValueError("give either file (with column) or record (with options)")
        if self.calibration_rows and self.calibration_folder:
            raise ValueError("give either calibration_rows or calibration_folder")
        return self


class Program(_Table):
    """A model in any language: a command that writes simulated flow to `output`."""

    name: Annotated[str, Field(min_length=1)]
    command: Words
    output: str
    column: str | None = None
    files: Words | None = None


class Native(_Table):
    """A hydrobit model: a name, a model.toml or a structure."""

    name: Annotated[str, Field(min_length=1)]
    model: str
    parameters: dict[str, float] = {}


class Plan(_Table):
    observations: Observations
    program: list[Program] = []
    hydrobit: list[Native] = []

    @property
    def models(self) -> list[Program | Native]:
        return [*self.program, *self.hydrobit]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [model.name for model in self.models]
        if not names:
            raise ValueError("add a [[program]] or a [[hydrobit]] table for each model")
        if len(set(names)) < len(names) or not all(map(str.isprintable, names)):
            raise ValueError("give each model a name of its own, on one line")
        if {"date", "observed"} & set(names):
            raise ValueError("date and observed name columns of the result, so rename the model")
        if self.hydrobit and not self.observations.record:
            raise ValueError("a hydrobit model needs weather, so give the observations as record")
        return self


def read_plan(path: Path) -> Plan:
    with blaming(path):
        return Plan.model_validate(read_toml(path))
