"""What can go wrong, in the kinds that the command's exit status tells apart.

Messages are written with options as the command line spells them, such as `--warm-up`.
"""

import re
import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType

ON_COMMAND_LINE = ContextVar("on_command_line", default=False)
_OPTION = re.compile(r"(?<![^\s(])--(?!help)([a-z]+(?:-[a-z]+)*)(?![\w/=]|\.\w)")


def as_caller_spells(message: str) -> str:
    """In Python, the option `--warm-up` is the keyword `warm_up`."""
    if ON_COMMAND_LINE.get():
        return message
    return _OPTION.sub(lambda option: f"`{option[1].replace('-', '_')}`", message)


class HydrobitError(Exception):
    """The work failed. The message names the cause and the remedy. Exit status 1."""

    def __str__(self) -> str:
        return as_caller_spells(super().__str__())


class InputError(HydrobitError, ValueError):
    """The input or the usage is wrong. Exit status 2."""


class HydrobitWarning(UserWarning):
    """The work is done, but something about it deserves a look."""


def warn(message: str) -> None:
    warnings.warn(as_caller_spells(message), HydrobitWarning, stacklevel=3)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    close = get_close_matches(name, names, n=1)
    guess = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(names) or 'none'}.")


def optional(module: str, extra: str) -> ModuleType:
    """Import a module that comes with one of the package's extras."""
    try:
        return import_module(module)
    except ImportError as error:
        raise HydrobitError(
            f"This needs {module}. Install hydrobit with its extra: pip install '.[{extra}]'"
        ) from error
