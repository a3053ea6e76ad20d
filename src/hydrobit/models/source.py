"""Finding the model that a user means."""

import os
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from hydrobit.errors import InputError
from hydrobit.models.element import Element
from hydrobit.models.library import Library, default_library
from hydrobit.models.model import Model, parse_model
from hydrobit.runtime.keywords import File
lazy from hydrobit.models.toml_schema import read_elements, read_model_file
lazy from hydrobit.runtime.schema import blaming

ModelLike = Model | File
OwnElements = File | Sequence[Element] | Library | None


def model(source: ModelLike, *, elements: OwnElements = None) -> Model:
    """The model that a name, a line of text or a file stands for.

    Parameters
    ----------
    source
        A name such as "GR4J", a one-line text, a `model.toml` or a result folder.
    elements
        Elements of your own for the text to name, or a TOML file that declares them.
    """
    if isinstance(source, Model):
        return source
    if path := model_file(source):
        saved, library = read_model_file(path), library_with(elements)
        with blaming(path):
            return saved.model(library)
    if not isinstance(source, str):
        raise InputError(f"A model is a name, a line of text or a model.toml, not {source!r:.60}.")
    return parse_model(source, library_with(elements))


def library_with(elements: OwnElements, inputs: Iterable[str] = ()) -> Library:
    """The registered elements and these. Those of a file may read the further `inputs`."""
    if isinstance(elements, Library):
        return elements
    if isinstance(elements, str | PathLike):
        elements = read_elements(Path(elements), inputs)
    return default_library().plus(elements) if elements else default_library()


def model_file(source: object) -> Path | None:
    """The file that `source` names, if it names one. A result folder wins over a model's name."""
    if isinstance(source, PathLike) or (isinstance(source, str) and source.endswith(".toml")):
        path = Path(source)
        return path / "model.toml" if path.is_dir() else path
    # Unlike pathlib, os.path takes a text that is too long for a file's name.
    if isinstance(source, str) and os.path.isfile(os.path.join(source, "model.toml")):  # noqa: PTH113, PTH118
        return Path(source, "model.toml")
    return None
