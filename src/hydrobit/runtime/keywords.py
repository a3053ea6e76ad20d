"""Options are declared once, as TypedDicts. Functions unpack them, and commands list them."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any, Literal, TypedDict, cast, get_args, get_origin

from hydrobit.errors import unknown

File = str | PathLike[str]
Progress = Callable[[float, str], None]
"""Is told the share of the work that is done, and a line on where it stands."""


class RunOptions(TypedDict, total=False):
    """Where and how to run. None of it changes the result.

    Parameters
    ----------
    out
        The result folder. A command's default is a new one, named after the data.
    force
        Replace another run's result, or files that hydrobit did not write.
    workers
        Cores to use. By default all.
    progress
        A function that is told the share done and a line of text.
    """

    out: File | None
    force: bool
    workers: int | None
    progress: Progress | None


def only[Declared](declaration: type[Declared], options: Mapping[str, Any]) -> Declared:
    """Those of the options that are given and belong to the declaration."""
    names = declaration.__annotations__
    return cast(Declared, {k: v for k, v in options.items() if k in names and v is not None})


def check_keywords(options: Mapping[str, Any], *declarations: type) -> None:
    """Refuse a name that no declaration has, and a value that is not among its choices."""
    if not options:
        return
    types = {name: kind for one in declarations for name, kind in one.__annotations__.items()}
    for name, value in options.items():
        if name not in types:
            raise unknown("option", name, types)
        for kind in (types[name], *get_args(types[name])) if value is not None else ():
            if get_origin(kind) is Literal and value not in get_args(kind):
                raise unknown(name.replace("_", " "), str(value), get_args(kind))
