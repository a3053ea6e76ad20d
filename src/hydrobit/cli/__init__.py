"""The `hydrobit` command."""

import gc
import io
import os
import sys
import warnings
from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from typing import Any

from cyclopts import App, CycloptsError

from hydrobit.cli import studies
from hydrobit.cli.options import with_options
from hydrobit.errors import ON_COMMAND_LINE, HydrobitError, HydrobitWarning, InputError

_COMMANDS = [
    ("fit", "discover"),
    ("fit", "calibrate"),
    ("simulate", "simulate"),
    ("forecast", "forecast"),
    ("forecast", "hindcast"),
    ("scenario", "scenario"),
    ("extremes", "extremes"),
    ("fill", "fill"),
    ("score", "score"),
    ("inspect", "inspect"),
    ("models", "models"),
    ("uncertainty", "posterior"),
    ("uncertainty", "sensitivity"),
    ("uncertainty", "glue"),
    ("uncertainty", "pareto"),
    ("cost", "cost"),
    ("compare", "compare"),
    ("export", "export"),
    ("batch", "batch"),
    ("network", "network"),
    ("learn", "learn"),
]


def application(wanted: Collection[str] | None = None) -> App:
    """Making a command's options is slow, so only the `wanted` ones get theirs. By default all."""
    app = App(
        name="hydrobit",
        help="Find the rainfall-runoff model of a catchment, and measure it in bits.",
        help_format="plaintext",
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )

    def complete(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        return with_options(function) if wanted is None or name in wanted else function

    for place, (module, name) in enumerate(_COMMANDS):
        function = getattr(import_module(f"hydrobit.cli.{module}"), name)
        app.command(complete(name, function), sort_key=place)
    study = App(name="study", help="Repeat the experiments of the two papers.")
    study.command(studies.bit_by_bit)
    study.command(complete("objectives", studies.objectives))
    app.command(study)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status."""
    token = ON_COMMAND_LINE.set(True)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", HydrobitWarning)
            warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
            app = application(arguments)
            status = app(list(arguments), exit_on_error=False, print_error=False)
            sys.stdout.flush()
            return int(status or 0)
    except (CycloptsError, InputError) as error:
        _say(f"Error: {error}")
        return 2
    except BrokenPipeError:  # The reader has all that it wants, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (HydrobitError, OSError) as error:
        _say(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        _say("Interrupted.")
        return 130
    finally:
        ON_COMMAND_LINE.reset(token)


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def main() -> None:
    gc.set_threshold(100_000)  # Most objects are made by imports, and never become garbage.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = run(sys.argv[1:])
    if "torch" not in sys.modules:  # Its extensions list all that is not freed as leaked.
        gc.freeze()  # Else Python spends a tenth of a search's time collecting garbage as it exits.
    sys.exit(status)
