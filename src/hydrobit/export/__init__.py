"""A model as stand-alone code, as LaTeX, and behind the Basic Model Interface."""

from collections.abc import Mapping
from typing import Literal, get_args

from hydrobit.errors import unknown
lazy from hydrobit.export.rendering import render
lazy from hydrobit.models import source
lazy from hydrobit.models.source import ModelLike

Language = Literal["python", "c", "latex"]


def source_code(
    model: ModelLike, to: Language, parameters: Mapping[str, float] | None = None
) -> str:
    """The text of a Python script, a C99 program or a LaTeX document.

    Parameters
    ----------
    model
        A name, a one-line text, a `model.toml` or a result folder.
    to
        "python", "c" or "latex".
    parameters
        Values by name. The model's own fill the rest, and LaTeX needs none.
    """
    if to not in get_args(Language):
        raise unknown("language", str(to), get_args(Language))
    return render(source.model(model), to, parameters or {})
