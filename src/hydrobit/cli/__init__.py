"""The `hydrobit` command."""

import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError

from hydrobit.cli.bit_by_bit import bit_by_bit
from hydrobit.cli.objectives import objectives
from hydrobit.errors import HydrobitError, HydrobitWarning, InputError

app = App(
    name="hydrobit",
    help="Find the rainfall-runoff model of a catchment, and measure it in bits.",
    help_format="plaintext",
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
_COMMANDS = [
    ("fit", "discover"),
    ("fit", "calibrate"),
    ("simulate", "simulate"),
    ("score", "score"),
    ("inspect", "inspect"),
    ("models", "models"),
    ("uncertainty", "glue"),
    ("uncertainty", "pareto"),
    ("cost", "cost"),
    ("compare", "compare"),
    ("export", "export"),
    ("batch", "batch"),
]
for place, (module, name) in enumerate(_COMMANDS):
    app.command(getattr(import_module(f"hydrobit.cli.{module}"), name), sort_key=place)
study = App(name="study", help="Repeat the experiments of the two papers.")
study.command(bit_by_bit)
study.command(objectives)
app.command(study)


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", HydrobitWarning)
            warnings.showwarning = lambda message, *_, **__: _say(f"Warning: {message}")
            return int(app(list(arguments), exit_on_error=False, print_error=False) or 0)
    except (CycloptsError, InputError) as error:
        _say(f"Error: {error}")
        return 2
    except (HydrobitError, OSError) as error:
        _say(f"Error: {error}")
        return 1
    except KeyboardInterrupt:
        _say("Interrupted.")
        return 130


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def main() -> None:
    sys.exit(run(sys.argv[1:]))
