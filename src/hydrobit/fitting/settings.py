"""The options of a fit, for Python and the command line alike. Light to import."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypedDict, cast

from hydrobit.errors import InputError
from hydrobit.records.options import Options
from hydrobit.runtime.keywords import File, Progress, RunOptions, only
lazy from hydrobit.models.source import ModelLike, OwnElements

EffortName = Literal["quick", "standard", "thorough"]
DEFAULT_OBJECTIVE = "nse=0.5,sqrt_nse=0.5"


class ElementOptions(TypedDict, total=False):
    """Which elements a model may use.

    Parameters
    ----------
    elements
        A TOML file that declares elements of your own. In Python, also a list of them.
    """

    elements: "OwnElements"  # In quotes, so that --help need not load the models.


class FitOptions(TypedDict, total=False):
    """How to fit.

    Parameters
    ----------
    calibration
        START:END, both inclusive, or several such stretches with commas. By default the first
        two thirds after the warm-up.
    validation
        START:END. By default all other observations after the warm-up.
    split
        dry-wet calibrates on the drier half of the water years and validates on the wetter.
    warm_up
        Days at the start of the record that are simulated but not scored.
    objective
        A score, a mix such as nse=0.5,log_nse=0.5, or for discover "all". In Python, also a
        function of observed and simulated flows.
    effort
        How many evaluations to spend.
    seed
        The same seed gives the same result.
    fixed
        Parameters to hold fixed, as NAME=VALUE.
    bounds
        Ranges that replace the usual ones, as NAME=LOW:HIGH.
    hypsometry
        Elevations in m at equal steps of area, lowest to highest, for the snow's bands.
    flow_unit
        The unit of the flows that are written, such as m3/s. By default mm per step.
    """

    calibration: str | None
    validation: str | None
    split: Literal["dry-wet", "wet-dry"] | None
    warm_up: float
    objective: str | Mapping[str, float] | Callable[..., float]
    effort: EffortName
    seed: int
    fixed: Mapping[str, float]
    bounds: Mapping[str, tuple[float, float]]
    hypsometry: Sequence[float]
    flow_unit: str | None


class GivenModelOptions(TypedDict, total=False):
    """How to fit a given model.

    Parameters
    ----------
    restarts
        How often to search afresh for a given model's parameters. By default 1, 4 or 8, by effort.
    """

    restarts: int | None


class SearchOptions(TypedDict, total=False):
    """Which structures to try.

    Parameters
    ----------
    library
        open (the default) builds structures from elements; superflex is the paper's M01 to M12
        with arithmetic.
    method
        paper is plain genetic programming at the paper's settings.
    start
        Models to start from. The result is never worse.
    require
        Elements, or options such as "snow(bands)", that the model must have.
    forbid
        Processes that the model must not have, in whichever element.
    max_parameters
        The most parameters that the model may have. By default 38.
    prior
        A file from `learn`, in place of the prior that comes with hydrobit.
    ungauged
        Fit nothing: take an ensemble from similar catchments. Any discharge only validates.
    plain
        Fit the objective as it stands, without the weights and prior that help on unseen years.
    """

    library: Literal["open", "superflex"] | None
    method: Literal["default", "paper"]
    start: "ModelLike | Sequence[ModelLike]"
    require: Sequence[str]
    forbid: Sequence[str]
    max_parameters: int | None
    prior: File | None
    ungauged: bool
    plain: bool


class Settings(FitOptions, GivenModelOptions, SearchOptions):
    """All that shapes a fit, besides its data and its elements."""


class CommonOptions(Options, ElementOptions, FitOptions, RunOptions):
    """The options that every fit takes."""


class CalibrateOptions(CommonOptions, GivenModelOptions):
    """The options of `calibrate`."""


class DiscoverOptions(CommonOptions, SearchOptions):
    """The options of `discover`."""


class BatchOptions(CalibrateOptions, SearchOptions):
    """The options of `batch`."""


class LearnOptions(Options, total=False):
    """The options of `learn`, which mean what they do for a fit."""

    calibration: str | None
    warm_up: float
    force: bool
    workers: int | None
    progress: Progress | None


class WeatherOptions(Options, ElementOptions):
    """The options for reading a model and its weather."""


DEFAULTS = Settings(
    warm_up=365,
    objective=DEFAULT_OBJECTIVE,
    effort="standard",
    seed=0,
    method="default",
    plain=False,
    ungauged=False,
    fixed={},
    bounds={},
    hypsometry=(),
    start=(),
    require=(),
    forbid=(),
)


def settings_from(options: Mapping[str, Any], *, searching: bool) -> Settings:
    """Every setting in one form, unless some contradict each other or do nothing."""
    found: dict[str, Any] = dict.fromkeys(Settings.__annotations__)
    found |= {**DEFAULTS, **only(Settings, options)}
    for name in (name for name, default in DEFAULTS.items() if default == ()):
        several = hasattr(found[name], "__iter__") and not isinstance(found[name], str)
        found[name] = tuple(found[name]) if several else (found[name],)
    for name in ("require", "forbid"):
        found[name] = tuple("".join(text.lower().split()) for text in found[name])
    if str(found["objective"]).lower() == "all":
        found["objective"] = "all"
    found["library"] = found["library"] or ("superflex" if found["method"] == "paper" else "open")
    for name in ("restarts", "max_parameters"):
        if found[name] is not None and not 1 <= found[name] <= 1000:
            raise InputError(f"--{name.replace('_', '-')} must lie between 1 and 1000.")
    if found["split"] and (found["calibration"] or found["validation"]):
        raise InputError("--split chooses the periods. Leave out --calibration and --validation.")
    if both := {*found["fixed"]} & {*found["bounds"]} | {*found["require"]} & {*found["forbid"]}:
        raise InputError(f"The options contradict each other on {', '.join(sorted(both))}.")
    (_check_search if searching else _check_given_model)(found)
    return cast(Settings, found)


def _check_search(settings: Mapping[str, Any]) -> None:
    if settings["restarts"]:
        raise InputError("--restarts belongs to calibrate, or to batch with --model.")
    if settings["library"] == "open" and settings["method"] == "paper":
        raise InputError("--method paper works on the paper's library. Leave out --library.")
    for name in ("require", "forbid", "max_parameters", "hypsometry", "prior", "ungauged"):
        if settings[name] and settings["library"] != "open":
            raise InputError(f"--{name.replace('_', '-')} works on the open library only.")

    for name in ("prior", "ungauged") if settings["plain"] else ():
        if settings[name]:
            raise InputError(f"--plain uses no prior, and so contradicts --{name}.")
    for name in (
        "calibration",
        "split",
        "start",
        "require",
        "forbid",
        "max_parameters",
        "fixed",
        "bounds",
    ):
        if settings["ungauged"] and settings[name]:
            option = "set" if name == "fixed" else name.replace("_", "-")
            raise InputError(f"--ungauged fits nothing, so it takes no --{option}.")


def _check_given_model(settings: Mapping[str, Any]) -> None:
    if settings["objective"] == "all":
        raise InputError("--objective all evolves structures, so it takes no given model.")
    for name in SearchOptions.__annotations__:
        if settings[name] != {**DEFAULTS, "library": "open"}.get(name):
            raise InputError(
                f"--{name.replace('_', '-')} belongs to a search, not to a given model."
            )
