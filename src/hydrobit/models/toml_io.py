"""`model.toml`, and finding the model that a user means."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import tomli_w

from hydrobit.errors import InputError, unknown
from hydrobit.models.element import Element, Lag, Option, Parameter, Role
from hydrobit.models.elements import BUILT_IN, ELEMENTS, register
from hydrobit.models.model import Model, parse_model
from hydrobit.models.named import NAMED
from hydrobit.models.tree import walk

FORMAT = 1
_ENTRIES = ("format", "structure", "parameters", "elements", "calibrated_on", "band", "ensemble")
LARGEST_FILE = 5_000_000

ModelLike = Model | str | PathLike[str]


def model(source: ModelLike) -> Model:
    """A model from its name, its one-line text, a `model.toml` or a result folder."""
    if isinstance(source, Model):
        return source
    if path := model_file(source):
        return from_table(read_toml(path), path)
    if not isinstance(source, str):
        raise InputError(f"A model is a name, a line of text or a model.toml, not {source!r:.60}.")
    return parse_model(source)


def model_file(source: object) -> Path | None:
    """The file that `source` names, if it names one. A model's name wins over a folder's."""
    if isinstance(source, PathLike) or (isinstance(source, str) and source.endswith(".toml")):
        path = Path(source)
        return path / "model.toml" if path.is_dir() else path
    if (
        isinstance(source, str)
        and source not in NAMED
        and len(source) < 250
        and (Path(source) / "model.toml").is_file()
    ):
        try:
            parse_model(source)
        except InputError:
            return Path(source) / "model.toml"
    return None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over {LARGEST_FILE:,} bytes, too large for a model.")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from None
    if table.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{path} has format {table['format']!r}, and this hydrobit reads {FORMAT}. Upgrade it."
        )
    return table


def to_table(value: Model) -> dict[str, Any]:
    definitions = value.definitions
    table: dict[str, Any] = {"structure": value.structure}
    table["parameters"] = {
        name: {"value": number, "unit": definitions[name].unit}
        for name, number in value.parameters.items()
    }
    own = {item.element for item in walk(value.path) if item.element.name not in BUILT_IN}
    if own:
        table["elements"] = [element_table(e) for e in sorted(own, key=lambda e: e.name)]
    return table


def from_table(table: Mapping[str, Any], path: Path) -> Model:
    with _blaming(path):
        for name in sorted(table.keys() - set(_ENTRIES)):
            raise unknown("entry", name, _ENTRIES)
        register_elements(table)
        structure = parse_model(table["structure"])
        definitions, values = structure.definitions, {}
        structure.check_names(table.get("parameters", {}))
        for name, entry in table.get("parameters", {}).items():
            entry = entry if isinstance(entry, dict) else {"value": entry}
            if entry.get("unit", definitions[name].unit) != definitions[name].unit:
                raise InputError(f"Give {name} in {definitions[name].unit}, not {entry['unit']}.")
            if type(entry["value"]) not in (int, float):
                raise InputError(f"{name} must be a number, not {entry['value']!r}.")
            values[name] = entry["value"]
        return structure.with_parameters(values)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except KeyError as error:
        raise InputError(f"{path} lacks the entry {error}.") from None
    except (TypeError, AttributeError) as error:
        raise InputError(f"{path} is not laid out as a model.toml: {error}.") from None


def to_toml(value: Model, **tables: Any) -> str:
    return tomli_w.dumps({"format": FORMAT, **to_table(value), **tables})


def element_table(element: Element) -> dict[str, Any]:
    """A user's element as data, so that a saved model opens where it was never declared."""
    table = asdict(element, dict_factory=lambda items: {k: v for k, v in items if v is not None})
    return table | {"role": element.role.name.lower()}


def load_elements(path: Path) -> None:
    """Register the `[[elements]]` of a TOML file."""
    table = read_toml(path)
    with _blaming(path):
        register_elements({"elements": table["elements"]})


def register_elements(document: Mapping[str, Any]) -> None:
    def declared(table: Mapping[str, Any]) -> dict[str, Any]:
        fields = {key: tuple(v) if isinstance(v, list) else v for key, v in table.items()}
        for key, kind in (("lags", Lag), ("parameters", Parameter)):
            fields[key] = {name: kind(**entry) for name, entry in table.get(key, {}).items()}
        return fields

    for table in document.get("elements", []):
        fields: dict[str, Any] = declared(table) | {
            "role": Role[table["role"].upper()],
            "options": {n: Option(**declared(o)) for n, o in table.get("options", {}).items()},
        }
        element, known = Element(**fields), ELEMENTS.get(table["name"])
        if known is None or known.name in BUILT_IN or asdict(known) != asdict(element):
            register(element)
