"""Options that several commands share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from hydrobit.errors import InputError
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE, Effort, LibraryName, MethodName

Assignments = Annotated[tuple[str, ...], Parameter(name="--set", negative=())]
Flag = Annotated[bool, Parameter(negative=())]


def number(text: str, context: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{context}: {text!r} is not a number. Use a point for decimals.")
    return value


def pairs(option: str, form: str, texts: Sequence[str]) -> dict[str, list[float]]:
    """Texts of the form NAME=VALUE or NAME=LOW:HIGH."""
    found = {}
    for text in texts:
        name, sign, values = (piece.strip() for piece in text.partition("="))
        if not sign or values.count(":") != form.count(":"):
            raise InputError(f"{option} takes {form}, not {text!r}.")
        if name in found:
            raise InputError(f"{option} names {name} twice. Give it once.")
        found[name] = [number(value, f"{option} {name}") for value in values.split(":")]
    return found


def assigned(texts: Sequence[str]) -> dict[str, float]:
    return {name: values[0] for name, values in pairs("--set", "NAME=VALUE", texts).items()}


@Parameter(name="*", group="Fitting", negative=())
@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """How to fit.

    Parameters
    ----------
    calibration
        START:END, both inclusive. By default the first two thirds after the warm-up.
    validation
        START:END. By default all other observations after the warm-up.
    warm_up
        Days at the start of the record that are simulated but not scored.
    objective
        A score, a mix such as nse=0.5,log_nse=0.5, or for discover "all".
    effort
        How many evaluations to spend.
    seed
        The same seed gives the same result.
    fixed
        NAME=VALUE holds a parameter fixed. Repeat it for more.
    bounds
        NAME=LOW:HIGH replaces a parameter's range. Repeat it for more.
    elements
        A TOML file that declares elements of your own.
    workers
        Cores to use. By default all.
    out
        The result folder. By default a new one, named after the data.
    force
        Replace a different result in that folder.
    """

    calibration: str | None = None
    validation: str | None = None
    warm_up: float = 365
    objective: str = DEFAULT_OBJECTIVE
    effort: Effort = "standard"
    seed: int = 0
    fixed: Assignments = ()
    bounds: tuple[str, ...] = ()
    elements: Path | None = None
    workers: int | None = None
    out: Path | None = None
    force: bool = False

    def settings(self) -> dict[str, Any]:
        """The keywords of `hydrobit.calibrate`, without those that say where and how to run."""
        use_elements(self.elements)
        plain = ("calibration", "validation", "warm_up", "objective", "effort", "seed")
        bounds = pairs("--bounds", "NAME=LOW:HIGH", self.bounds)
        return {name: getattr(self, name) for name in plain} | {
            "fixed": assigned(self.fixed),
            "bounds": {name: tuple(ends) for name, ends in bounds.items()},
        }


@Parameter(name="*", group="Search", negative=())
@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    """Which structures to try.

    Parameters
    ----------
    library
        open (the default) builds structures from elements; superflex is the paper's M01 to M12
        with arithmetic.
    method
        paper is plain genetic programming at the paper's settings.
    start
        A model to start from. The result is never worse. Repeat it for more.
    require
        An element, or an option such as "snow(bands)", that the model must have.
    forbid
        An element or option that the model must not have. "snow" covers every snow element.
    max_parameters
        The most parameters that the model may have. By default 30.
    hypsometry
        Elevations in m at equal steps of area, lowest to highest, separated by commas.
    plain
        Fit the objective as it stands, without the weights and prior that help on unseen years.
    """

    library: LibraryName | None = None
    method: MethodName = "default"
    start: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    forbid: tuple[str, ...] = ()
    max_parameters: int | None = None
    hypsometry: str = ""
    plain: bool = False

    def settings(self) -> dict[str, Any]:
        heights = [number(text, "--hypsometry") for text in self.hypsometry.split(",") if text]
        return {f.name: getattr(self, f.name) for f in fields(self)} | {"hypsometry": heights}


def use_elements(path: Path | None) -> None:
    if path:
        from hydrobit.models.toml_io import load_elements

        load_elements(path)
