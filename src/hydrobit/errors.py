"""What can go wrong, in the kinds that the command's exit status tells apart."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class HydrobitError(Exception):
    """The work failed. The message names the cause and the remedy. Exit status 1."""


class InputError(HydrobitError, ValueError):
    """The input or the usage is wrong. Exit status 2."""


class HydrobitWarning(UserWarning):
    """The work is done, but something about it deserves a look."""


def warn(message: str) -> None:
    warnings.warn(message, HydrobitWarning, stacklevel=3)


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
