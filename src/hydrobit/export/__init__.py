"""A model as stand-alone code, as LaTeX, and behind the Basic Model Interface."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, get_args

from hydrobit.errors import unknown

if TYPE_CHECKING:
    from hydrobit.models import ModelLike

Language = Literal["python", "c", "latex"]


def export(model: "ModelLike", to: Language, parameters: Mapping[str, float] | None = None) -> str:
    """The text of a Python script, a C99 program or a LaTeX document.

    Parameters that are not given come from the model. LaTeX needs no values.
    """
    from hydrobit import models
    from hydrobit.export.rendering import render

    if to not in get_args(Language):
        raise unknown("language", str(to), get_args(Language))
    return render(models.model(model), to, parameters or {})


source_code = export
"""Its name at the top level, where `export` is this package."""
