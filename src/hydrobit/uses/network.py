"""`network`: a model for each area between the gauges of one river, upstream first."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from hydrobit.errors import HydrobitError, InputError, warn
from hydrobit.fitting.settings import BatchOptions
from hydrobit.models.source import ModelLike
from hydrobit.models.source import model as model_of
from hydrobit.records import Record, catchments, nesting
from hydrobit.records.flow_units import FlowUnit
from hydrobit.records.formats.folders import links
from hydrobit.records.options import Options
from hydrobit.records.reading import overlaid
from hydrobit.records.variables import numbered
from hydrobit.results.folder import of_another_kind
from hydrobit.results.network import INDEX, Network
from hydrobit.results.pet import with_sound_pet
from hydrobit.results.result import Result
from hydrobit.results.weather import weather_for
from hydrobit.runtime.files import to_csv
from hydrobit.runtime.keywords import File, Progress, RunOptions, check_keywords, only
from hydrobit.uses.job import Job, prepare
lazy from hydrobit.report.network_page import network_page

FILES = ("results.csv", "simulation.csv", "overview.html", INDEX)
SLOWEST_WAVE = 15
"""In km a day. It bounds the travel time along a reach of known length."""


class _Choices(TypedDict):
    weather_covers: Literal["all", "local"] | None


def network(
    manifest: File,
    *,
    model: ModelLike | None = None,
    weather_covers: Literal["all", "local"] | None = None,
    **options: Unpack[BatchOptions],
) -> Network:
    """Find a model for each area between nested gauges, with the flow from upstream as an input.

    Parameters
    ----------
    manifest
        A batch's manifest with areas, and the columns `downstream` and `distance` in km.
    model
        A model to calibrate in each area, in place of a search.
    weather_covers
        Whether a file's weather is that of all the land above its gauge, or only of the local
        area below the next gauges. By default all, unless that would leave negative rain.
    """
    check_keywords({"weather_covers": weather_covers, **options}, BatchOptions, _Choices)
    for name in ("inflow", "inflow_area", "ungauged", "area"):
        if options.get(name):
            raise InputError(f"A network takes no --{name.replace('_', '-')}.")
    path = Path(manifest) / "manifest.csv" if Path(manifest).is_dir() else Path(manifest)
    listed, reading = catchments(path, options.get("forcing")), only(Options, options)
    gauges = nesting.river({n: known.get("area") for n, (_, known) in listed.items()}, links(path))
    outputs, out = None, options.get("out")
    if out:
        if Path(out).resolve() == path.resolve().parent:
            raise InputError(f"{out} holds the data. Choose another --out.")
        if taken := [name for name in gauges if name.casefold() in FILES]:
            raise InputError(f"The network needs the name {taken[0]} for a file. Rename the gauge.")
        files = (file for files, _ in listed.values() for file in files)
        outputs = of_another_kind(Path(out), FILES, options.get("force", False), [path, *files])

    given = model and model_of(model, elements=options.get("elements"))
    whole: dict[str, Record] = {}
    own: dict[str, Record] = {}
    for name, gauge in gauges.items():
        data, known = listed[name]
        record = with_sound_pet(weather_for(data, overlaid(reading, known), given or None))
        above = [whole[other] for other in gauge.above]
        whole[name] = own[name] = nesting.on_shared_dates(replace(record, name=name), above)
        nested = weather_covers == "all" or not above or nesting.looks_nested(own[name], above)
        if not (nested or weather_covers):
            weather_covers = "local"
            warn(f"The rain of {name} cannot include that above it. All weather counts as local.")
    for name, gauge in gauges.items():
        gauges[name] = replace(gauge, nested_weather=weather_covers != "local")
        if gauge.above and weather_covers != "local":
            own[name] = nesting.local(whole[name], [whole[other] for other in gauge.above])

    fitting = {k: v for k, v in options.items() if k not in reading and v is not None}
    results: dict[str, Result] = {}
    for name in gauges:  # Whatever would stop a later gauge stops the work before it starts.
        flows = [whole[other].data.get("discharge") for other in gauges[name].above]
        _job(name, gauges, own[name], [q.fillna(0) for q in flows if q is not None], given, fitting)
    for number, (name, gauge) in enumerate(gauges.items()):
        runs = [results[other].simulation for other in gauge.above]
        flows = [run["observed"].fillna(run["ensemble"]) for run in runs]
        job, running = (
            _job(name, gauges, own[name], flows, given, fitting),
            only(RunOptions, options),
        )
        running["out"] = Path(out, name) if out else None
        if tell := running.get("progress"):
            running["progress"] = partial(_told, tell, name, number, len(gauges))
        if outputs and outputs.force:  # Else no gauge's finished result can be replaced.
            outputs.remove([INDEX])
        results[name] = job.run(**running)
    found = Network(gauges, results)
    if outputs:
        outputs.write(_files(found, path.resolve().parent.name, options.get("flow_unit")))
    return found


def _told(tell: Progress, name: str, done: int, count: int, share: float, text: str) -> None:
    tell((done + share) / count, f"{name}: {text}")


def _job(
    name: str,
    gauges: Mapping[str, nesting.Gauge],
    record: Record,
    flows: list[Any],
    model: Any,
    options: Mapping[str, Any],
) -> Job:
    above = gauges[name].above
    bounds = {
        f"reach_{numbered('delay', number)}": (0, km / SLOWEST_WAVE)
        for number, km in enumerate(above.values(), 1)
        if km is not None
    }
    bounds = {k: v for k, v in bounds.items() if k not in options.get("fixed", {})}
    record = nesting.with_inflows(record, flows, [gauges[other].area for other in above])
    try:
        return prepare(model, record, {**options, "bounds": bounds | options.get("bounds", {})})
    except HydrobitError as error:
        raise type(error)(f"{name}: {error.args[0]}") from None


def _files(found: Network, title: str, flow_unit: str | None) -> dict[str, str]:
    factors = [FlowUnit.of(result.record, flow_unit).factor for result in found.results.values()]
    texts = (
        to_csv(found.table, index=True),
        to_csv(found.simulation * factors, index=True),
        network_page(title, found.table, found.simulation, found.results),
        found.index(),
    )
    return dict(zip(FILES, texts, strict=True))
