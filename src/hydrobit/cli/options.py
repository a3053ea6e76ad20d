"""Making a command's options from the declarations that the Python functions unpack."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, TypedDict, Unpack, get_args, get_origin

from cyclopts import Parameter

from hydrobit import records
from hydrobit.errors import InputError
from hydrobit.fitting import settings
from hydrobit.records.options import Name, Names, Options
from hydrobit.runtime.keywords import File, RunOptions

Flag = Annotated[bool, Parameter(negative=())]
Assignments = Annotated[tuple[str, ...], Parameter(name="--set", negative=())]


class _Delivery(TypedDict, total=False):
    """What every use of a result takes for its table and its page.

    Parameters
    ----------
    flow_unit
        Such as m3/s. By default mm per step, and for extremes mm a day.
    report
        An HTML file for a page, or a PNG, SVG or PDF file for its figure.
    force
        Replace a file that hydrobit did not write, or that was changed since.
    """

    flow_unit: str | None
    report: File | None
    force: bool


class UseOptions(Options, _Delivery):
    """The options of `forecast`, `hindcast`, `extremes` and `fill`."""


class _Example(TypedDict, total=False):
    """What every command that reads a catchment's files takes in their place.

    Parameters
    ----------
    example
        Use the Fulda at Grebenau, 1979 to 1988, in place of files.
    """

    example: bool


_GROUPS = {
    Options: "Data",
    settings.ElementOptions: "Parameters",
    settings.GivenModelOptions: "Parameters",
    settings.FitOptions: "Fitting",
    settings.SearchOptions: "Search",
    RunOptions: "Running",
    _Example: "Data",
}
_OF_A_USE = {Options: "Data", _Delivery: "Output"}


def number(text: str, option: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{option}: {text!r} is not a number. Use a point for decimals.")
    return value


def _by_name(form: str, read: Callable[[str, str], Any], texts: Sequence[str], option: str) -> Any:
    found = {}
    for text in texts:
        name, sign, value = (piece.strip() for piece in text.partition("="))
        if not sign or (":" in form and value.count(":") != 1):
            raise InputError(f"{option} takes {form}, not {text!r}.")
        if name in found:
            raise InputError(f"{option} names {name} twice. Give it once.")
        found[name] = read(value, f"{option} {name}")
    return found


def _numbers(separator: str, text: str, option: str) -> tuple[float, ...]:
    return tuple(
        number(piece, option) for piece in text.split(separator) if piece or separator == ":"
    )


assigned = partial(_by_name, "NAME=VALUE", number, option="--set")
_REPEATED = tuple[str, ...]
_TYPED_AS: dict[Any, tuple[Any, Callable[..., Any] | None]] = {
    Mapping[str, float]: (_REPEATED, assigned),
    Mapping[str, str]: (_REPEATED, partial(_by_name, "NAME=COLUMN", lambda column, _: column)),
    Mapping[str, tuple[float, float]]: (
        _REPEATED,
        partial(_by_name, "NAME=LOW:HIGH", partial(_numbers, ":")),
    ),
    Sequence[float]: (str, partial(_numbers, ",")),
    Sequence[str]: (_REPEATED, None),
    File | None: (Path, None),
    Name | None: (str, None),
    Names | None: (str, None),
    Names: (_REPEATED, None),
    "inflow_area": (str, None),
    "missing": (_REPEATED, None),
    "where": (_REPEATED, partial(_by_name, "COLUMN=VALUE", lambda value, _: value)),
    "start": (_REPEATED, None),
    "objective": (str, None),
    "elements": (Path, None),
}
"""By an option's name or its type in Python: its type as text, and what reads that text."""


@cache
def _option(name: str, in_python: Any, group: str) -> tuple[inspect.Parameter, Any]:
    """The keyword that Cyclopts turns into an option, and what reads its text, if anything."""
    kind, read = _TYPED_AS.get(name) or _TYPED_AS.get(in_python, (in_python, None))
    option = "--set" if name == "fixed" else f"--{name.replace('_', '-')}"
    default = settings.DEFAULTS.get(name) or None
    signed = name in ("point", "missing") or name.endswith("_unit")
    shown = Parameter(name=option, group=group, negative=(), allow_leading_hyphen=signed)
    marked = Annotated[kind if default else kind | None, shown]  # type: ignore[valid-type]
    keyword = inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=marked
    )
    return keyword, read and partial(read, option=option)


def with_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function with a keyword for each option that its `**options` unpack."""
    parameters = list(inspect.signature(function).parameters.values())
    if get_origin(parameters[-1].annotation) is not Unpack:
        return function
    wanted = dict(get_args(parameters.pop().annotation)[0].__annotations__)
    wanted |= _Example.__annotations__ if any(p.name == "files" for p in parameters) else {}
    doc, readers = inspect.getdoc(function) or "", {}
    for declaration, group in (_OF_A_USE if "report" in wanted else _GROUPS).items():
        if wanted.keys() & declaration.__annotations__.keys():
            doc += "\n" + str(inspect.getdoc(declaration)).partition("----------\n")[2]
        for name in (n for n in declaration.__annotations__ if n in wanted and n != "progress"):
            parameter, readers[name] = _option(name, wanted[name], group)
            parameters.append(parameter)

    def command(*arguments: Any, **given: Any) -> Any:
        return function(
            *arguments, **{k: r(v) if (r := readers.get(k)) else v for k, v in given.items()}
        )

    command.__name__, command.__doc__ = function.__name__, doc
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return command


def data_of(files: Sequence[Path], options: Any) -> list[Path]:
    """The files to read. `--example` is taken out of the options, and its facts are put in."""
    if bool(options.pop("example", False)) == bool(files):
        raise InputError("Give either the catchment's data files or --example.")
    if not files:
        options.update(records.EXAMPLE_FACTS | options)
    return list(files or [records.EXAMPLE])
