"""Reading `model.toml`. It loads pydantic, which writing one does not need."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictFloat

from hydrobit.errors import InputError
from hydrobit.models.element import Element, Role
from hydrobit.models.library import Library
from hydrobit.models.model import Model, parse_model
from hydrobit.models.toml_io import FORMAT, MIGRATIONS
from hydrobit.runtime.schema import Schema, blaming, migrated, read_toml


def _role_by_name(table: Any) -> Any:
    role = str(table.get("role")).upper() if isinstance(table, dict) else ""
    return table | {"role": Role[role]} if role in Role.__members__ else table


OwnElement = Annotated[Element, BeforeValidator(_role_by_name)]


class Value(Schema):
    value: StrictFloat
    unit: str | None = None


BareOrWithUnit = Annotated[
    Value, BeforeValidator(lambda v: v if isinstance(v, dict) else {"value": v})
]


class ModelTable(Schema):
    structure: str
    parameters: dict[str, BareOrWithUnit] = {}
    elements: list[OwnElement] = []

    def model(self, library: Library) -> Model:
        """The file's own elements serve this model alone."""
        structure = parse_model(self.structure, library.plus(self.elements))
        structure.check_names(self.parameters)
        definitions = structure.definitions
        for name, entry in self.parameters.items():
            if entry.unit not in (None, definitions[name].unit):
                raise InputError(f"Give {name} in {definitions[name].unit}, not {entry.unit}.")
        return structure.with_parameters({n: entry.value for n, entry in self.parameters.items()})


class Member(ModelTable):
    weight: Annotated[float, Field(ge=0)]


class ModelFile(ModelTable):
    pet_source: Literal["oudin", "hargreaves", "given"] | None = None
    columns: dict[str, str] = {}
    rain_ratios: dict[str, Annotated[float, Field(gt=0)]] = {}
    calibrated_on: dict[str, float] = {}
    band: dict[str, Any] | None = None
    ensemble: list[Member] = []


class _ElementsFile(Schema, extra="ignore"):
    elements: list[OwnElement]


def read_model_file(path: Path) -> ModelFile:
    with blaming(path):
        return ModelFile.model_validate(migrated(read_toml(path), MIGRATIONS, FORMAT))


def read_elements(path: Path, inputs: Iterable[str] = ()) -> list[Element]:
    """The `[[elements]]` of a TOML file. Their formulas may read these further series."""
    with blaming(path):
        elements = _ElementsFile.model_validate(read_toml(path)).elements
        given = dict.fromkeys(inputs, "")
        return list(Library(replace(e, inputs={**given, **e.inputs}) for e in elements).own)
