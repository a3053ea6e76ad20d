"""A fit that is checked and ready to run, with checkpoints and a folder."""

import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from hashlib import sha256
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from hydrobit.discovery import search
from hydrobit.discovery.selection import Selection
from hydrobit.engine.inputs import inputs_of
from hydrobit.errors import InputError
from hydrobit.fitting.adaptation import facts_of
from hydrobit.fitting.calibration import calibrated
from hydrobit.fitting.effort import EFFORTS
from hydrobit.fitting.fitter import Fitter, fitting
from hydrobit.fitting.periods import (
    MIN_OBSERVATIONS,
    MIN_UNDER_A_PRIOR,
    Periods,
    split,
    without_calibration,
)
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE, CommonOptions, Settings, settings_from
from hydrobit.fitting.timing import SUSPECT, lead
from hydrobit.models.library import Library
from hydrobit.models.model import Model
from hydrobit.models.source import ModelLike, library_with, model, model_file
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.results import folder as folders
from hydrobit.results import ungauged
from hydrobit.results.assessment import assess
from hydrobit.results.ensemble import Ensemble
from hydrobit.results.pet import with_sound_pet
from hydrobit.results.result import Result
from hydrobit.results.weather import Data, weather_for
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.files import json_values
from hydrobit.runtime.keywords import RunOptions, check_keywords
from hydrobit.runtime.outputs import Outputs
from hydrobit.runtime.runner import cores
from hydrobit.scores import Pair, objective
from hydrobit.uncertainty.every_objective import under_every_objective
lazy from hydrobit.fitting.prior_file import read_prior

version = cache(metadata.version)
_MOVED = (
    "The discharge rises the day before the rain, so one of the two is dated a day off. The "
    "discharge was moved a day later, in the fit and in every file of this result."
)


@dataclass(frozen=True)
class Job:
    """Without a model it is a discovery. It can be pickled, and run on another machine."""

    record: Record
    settings: Settings
    periods: Periods
    problem: Problem
    model: Model | None
    sources: tuple[Path, ...] = ()
    """The files that it was made from, which nothing may replace."""

    @property
    def identity(self) -> dict[str, Any]:
        """All that the result depends on."""
        found = shared_identity(self.settings, self.problem.library)
        if self.settings["objective"] != "all":
            found["objective"] = self.problem.objective.name
        if callable(self.settings["objective"]):
            # A function is known by what it returns.
            observed = self.problem.observed
            probe = Pair(observed, np.roll(np.nan_to_num(observed.series), 1) * 1.1 + 0.01)
            found["objective"] += f" = {self.problem.objective.loss(probe)[0]:.9g}"
        if self.problem.prior:
            found["prior_digest"] = sha256(
                self.problem.prior.learnt.model_dump_json().encode()
            ).hexdigest()
        found |= {"model": self.model and str(self.model), "data": self.record.digest}
        found["place"] = self.record.area, self.record.latitude
        return dict(json_values(found | {"attributes": self.record.attributes}))

    def default_folder(self) -> Path:
        """In the working directory: the first of name, name-2, ... that this run may use."""
        label = self.record.name + (
            f"-{self.problem.name_of(self.model) or 'model'}" if self.model else ""
        )
        stem, identity = "hydrobit-" + re.sub(r"[^\w.]+", "-", label).lower()[:80], self.identity
        names = (Path(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
        return next(folder for folder in names if folders.available(folder, identity))

    def run(self, command: str | None = None, **options: Unpack[RunOptions]) -> Result:
        out, force, identity = options.get("out"), options.get("force", False), self.identity
        threads = options.get("workers")
        if threads is not None:
            cores(threads)
        outputs = None if out is None else Outputs.in_folder(Path(out), force, self.sources)
        if outputs:
            if not force and folders.finished(outputs.folder, identity):
                return Result.load(outputs.folder)
            outputs.check(folders.WRITTEN)
        with (
            Checkpoint(outputs.folder if outputs else None, identity, force) as checkpoint,
            fitting(self.settings["seed"], threads, checkpoint, options.get("progress")) as fitter,
        ):
            try:
                result = self._result(fitter)
            except KeyboardInterrupt:
                leader, careful = fitter.history.leader, outputs and replace(outputs, force=False)
                if leader and careful and careful.may_write([folders.INTERRUPTED]):
                    careful.write({folders.INTERRUPTED: Ensemble(leader.model).to_toml()})
                raise
            result.summary.update(json_values(self._provenance(identity, command)))
            if outputs:
                folders.write_files(outputs, result.files())
                checkpoint.discard()
        return result

    def _result(self, fitter: Fitter) -> Result:
        problem = self.problem
        if problem.prior and self.settings["ungauged"]:
            return ungauged.ungauged(self.record, self.periods, problem)
        if problem.prior and lead(problem) > SUSPECT and "upstream" not in problem.inputs.series:
            moved = self._a_day_later()
            if search.bits_gained(problem, moved.problem, self.settings, fitter) > max(
                4, problem.count / 20
            ):
                result = assess(moved.record, moved.periods, moved._select(fitter), fitter)
                result.summary["cautions"].insert(0, _MOVED)
                result.summary["discharge_moved_steps"] = 1
                return result
        return assess(self.record, self.periods, self._select(fitter), fitter)

    def _a_day_later(self) -> Job:
        """Each discharge value keeps its period, so that none moves into calibration."""
        data = self.record.data
        record = replace(self.record, data=data.assign(discharge=data["discharge"].shift()))
        masks = (np.r_[False, mask[:-1]] for mask in self.periods.masks.values())
        periods = Periods(*masks, warm_up=self.periods.warm_up)  # type: ignore[misc]
        posed = Problem.from_record(record, periods.calibration, self.problem.objective)
        problem = replace(self.problem, inputs=posed.inputs, targets=posed.targets)
        return replace(self, record=record, periods=periods, problem=problem)

    def _select(self, fitter: Fitter) -> Selection:
        problem, settings = self.problem, self.settings
        if settings["objective"] == "all":
            return under_every_objective(problem, settings, fitter, self.record)
        if self.model is None:
            return search.search(problem, settings, fitter)
        effort = EFFORTS[settings["effort"]]
        effort = replace(effort, restarts=settings["restarts"] or effort.restarts)
        if not np.isfinite((best := calibrated(problem, self.model, fitter, effort)).loss):
            raise InputError(f"{problem.objective.name} is undefined for every set tried.")
        return Selection(problem, [best])

    def _provenance(self, identity: dict[str, Any], command: str | None) -> dict[str, Any]:
        record, packages = self.record, ("hydrobit", "numpy", "pandas", "llvmlite", "symengine")
        facts = ["name", "digest", "area", "latitude", "attributes", "filled", "warnings", "unused"]
        return {
            "format": folders.FORMAT,
            "command": command,
            "settings": {name: identity[name] for name in self.settings},
            "data": {name: getattr(record, name) for name in facts}
            | {"step_seconds": record.step.total_seconds()},
            "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
            "run": identity,
        }


def shared_identity(settings: Mapping[str, Any], library: Library) -> dict[str, Any]:
    """What a result depends on besides its catchment and its model."""
    starts, own = [str(start) for start in settings["start"]], [repr(e) for e in library.own]
    prior = settings["prior"] and str(settings["prior"])
    return {
        **settings,
        "prior": prior,
        "start": starts,
        "elements": own,
        "version": version("hydrobit"),
    }


def resolved(
    given: list[ModelLike], options: Mapping[str, Any]
) -> tuple[list[Model], Settings, Library]:
    """The given models, the settings with their starts as models, and all elements of either."""
    settings = settings_from(options, searching=not given)
    library = library_with(options.get("elements"), options.get("input", ()))
    models = [model(source, elements=library) for source in (*given, *settings["start"])]  # type: ignore[misc]
    settings["start"] = models[len(given) :]
    return models[: len(given)], settings, library.plus(e for m in models for e in m.own_elements)


def prepare(source: ModelLike | None, data: Data, options: Mapping[str, Any]) -> Job:
    """Check everything before any work starts."""
    check_keywords(options, CommonOptions, Settings)
    given, settings, library = resolved([] if source is None else [source], options)
    record = with_sound_pet(weather_for(data, options, given[0] if given else None))
    FlowUnit.of(record, settings["flow_unit"])
    ranges = {name: (v, v) for name, v in settings["fixed"].items()} | {**settings["bounds"]}
    ranges = given[0].spelt(ranges) if given else ranges
    goal = objective(DEFAULT_OBJECTIVE if settings["objective"] == "all" else settings["objective"])
    under_prior = not given and settings["library"] == "open" and not settings["plain"]
    if settings["ungauged"]:
        periods = without_calibration(record, settings["validation"], settings["warm_up"])
        problem = Problem(inputs_of(record), (), goal, library=library)
    else:
        dates = settings["calibration"], settings["validation"]
        least = MIN_UNDER_A_PRIOR if under_prior else MIN_OBSERVATIONS
        periods = split(record, *dates, settings["warm_up"], settings["split"], least)
        problem = Problem.from_record(
            record, periods.calibration, goal, ranges=ranges, library=library
        )
    problem = replace(problem, facts=facts_of(record, problem.inputs, settings["hypsometry"]))
    prior_file = Path(settings["prior"]) if settings["prior"] else None
    if under_prior:
        problem = problem.with_prior(read_prior(prior_file), record)

    def checked(structure: Model) -> Model:
        structure = problem.adapted(structure)
        problem.inputs.check(structure)
        problem.space(structure)
        return structure

    settings["start"] = [checked(start) for start in settings["start"]]  # type: ignore[arg-type, union-attr]
    if structure := checked(given[0]) if given else None:
        structure.check_names(ranges)
        if settings["hypsometry"] and not wire(structure).totals["swe"]:
            raise InputError("--hypsometry needs a model with snow, such as GR4J_snow.")
        for name in (t.output for t in problem.targets if not wire(structure).totals[t.output]):
            raise InputError(f"--observed {name} needs a model that has it, such as GR4J_snow.")
    elif problem.prior and settings["ungauged"]:
        ungauged.check(record, problem.prior, library)
    else:
        search.check(problem, settings)
    starts = options.get("start", ())
    named = (
        source,
        options.get("elements"),
        *(starts if isinstance(starts, list | tuple) else [starts]),
    )
    sources = (*record.files, *filter(None, [prior_file, *map(model_file, named)]))
    return Job(record, settings, periods, problem, structure, sources)
