"""The settings of a fit. Light to import, since the command line lists them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from hydrobit.errors import InputError, unknown

Effort = Literal["quick", "standard", "thorough"]
LibraryName = Literal["open", "superflex"]
MethodName = Literal["default", "paper"]
DEFAULT_OBJECTIVE = "nse=0.5,sqrt_nse=0.5"
_SEARCHING = (
    "library",
    "method",
    "start",
    "require",
    "forbid",
    "max_parameters",
    "hypsometry",
    "plain",
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The keywords of `calibrate` and `discover`. The command line's help describes each."""

    calibration: str | None = None
    validation: str | None = None
    warm_up: float = 365
    objective: str | Mapping[str, float] | Callable[..., float] = DEFAULT_OBJECTIVE
    effort: Effort = "standard"
    seed: int = 0
    fixed: Mapping[str, float] = field(default_factory=dict)
    bounds: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    restarts: int | None = None
    library: LibraryName | None = None
    method: MethodName = "default"
    start: Sequence[Any] = ()
    require: Sequence[str] = ()
    forbid: Sequence[str] = ()
    max_parameters: int | None = None
    hypsometry: Sequence[float] = ()
    plain: bool = False

    def __post_init__(self) -> None:
        for name in ("start", "require", "forbid", "hypsometry"):
            given = getattr(self, name)
            several = hasattr(given, "__iter__") and not isinstance(given, str)
            object.__setattr__(self, name, tuple(given) if several else (given,))
        for name in ("require", "forbid"):
            tidy = tuple("".join(text.lower().split()) for text in getattr(self, name))
            object.__setattr__(self, name, tidy)
        if isinstance(self.objective, str) and self.objective.lower() == "all":
            object.__setattr__(self, "objective", "all")
        library = self.library or ("superflex" if self.method == "paper" else "open")
        object.__setattr__(self, "library", library)
        for name, choices in (("effort", Effort), ("library", LibraryName), ("method", MethodName)):
            if getattr(self, name) not in get_args(choices):
                raise unknown(name, str(getattr(self, name)), get_args(choices))
        for name in ("restarts", "max_parameters"):
            if getattr(self, name) is not None and not 1 <= getattr(self, name) <= 1000:
                raise InputError(f"--{name.replace('_', '-')} must lie between 1 and 1000.")
        if self.method == "paper" and library == "open":
            raise InputError("--method paper works on the paper's library. Leave out --library.")
        shaping = self.require or self.forbid or self.max_parameters or self.hypsometry
        if shaping and library != "open":
            raise InputError(
                "--require, --forbid, --max-parameters and --hypsometry need --library open."
            )
        if both := {*self.fixed} & {*self.bounds} | {*self.require} & {*self.forbid}:
            raise InputError(f"The options contradict each other on {', '.join(sorted(both))}.")

    def check_for(self, *, searching: bool) -> None:
        """Refuse what would have no effect on a search, or on the fit of a given model."""
        if searching and self.restarts:
            raise InputError("--restarts belongs to calibrate, or to batch with --model.")
        if not searching and self.objective == "all":
            raise InputError("--objective all evolves structures, so it takes no given model.")
        for name in () if searching else _SEARCHING:
            if getattr(self, name) != getattr(Settings(), name):
                raise InputError(
                    f"--{name.replace('_', '-')} belongs to a search, not to a given model."
                )
