"""`calibrate` and `discover`: from a record and settings to a result, with checkpoints."""

import json
import platform
import re
from dataclasses import dataclass, fields, replace
from importlib.metadata import version
from itertools import count
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from hydrobit import models
from hydrobit.discovery import search as discovery
from hydrobit.engine.compiled import worker_count
from hydrobit.errors import InputError, unknown, warn
from hydrobit.fitting.calibration import calibrated
from hydrobit.fitting.fitter import Progress, Workshop, one_thread_each
from hydrobit.fitting.periods import Periods, split
from hydrobit.fitting.pet_fallback import suited
from hydrobit.fitting.problem import Problem, pose
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE, Settings
from hydrobit.models import Model, ModelLike
from hydrobit.models import toml_io as storage
from hydrobit.models.elements import BUILT_IN
from hydrobit.records import Record
from hydrobit.records.options import Options
from hydrobit.results import result as folders
from hydrobit.results.assessment import Outcome, assess
from hydrobit.results.result import Result
from hydrobit.runtime.checkpoint import Journal
from hydrobit.runtime.files import to_json, write_text
from hydrobit.scores import Pair, objective
from hydrobit.uncertainty.every_objective import under_every_objective
from hydrobit.uses.simulate import as_record

Folder = str | PathLike[str]


@dataclass(frozen=True)
class Job:
    """A fit that is checked and ready to run. Without a model it is a discovery."""

    record: Record
    settings: Settings
    periods: Periods
    problem: Problem
    model: Model | None

    @property
    def identity(self) -> dict[str, Any]:
        """All that the result depends on."""
        settings = {field.name: getattr(self.settings, field.name) for field in fields(Settings)}
        settings["start"] = [str(start) for start in self.settings.start]
        if self.settings.objective != "all":
            settings["objective"] = self.problem.objective.name
        if callable(self.settings.objective):
            # A function is known by what it returns.
            observed = self.problem.observed
            probe = Pair(observed, np.roll(np.nan_to_num(observed.series), 1) * 1.1 + 0.01)
            settings["objective"] += f" = {self.problem.objective.loss(probe)[0]:.9g}"
        own = [storage.element_table(e) for n, e in models.ELEMENTS.items() if n not in BUILT_IN]
        identity = {"model": self.model and str(self.model), "data": self.record.digest, **settings}
        return dict(
            json.loads(to_json(identity | {"elements": own, "version": version("hydrobit")}))
        )

    def default_folder(self) -> Path:
        """In the working directory: the first of name, name-2, ... that this run may use."""
        label = self.record.name + (f"-{self.model.name or 'model'}" if self.model else "")
        stem, identity = "hydrobit-" + re.sub(r"[^\w.]+", "-", label).lower()[:80], self.identity
        names = (Path(f"{stem}-{number}" if number > 1 else stem) for number in count(1))
        return next(folder for folder in names if folders.available(folder, identity))

    def run(
        self,
        out: Folder | None = None,
        force: bool = False,
        workers: int | None = None,
        progress: Progress | None = None,
        command: str | None = None,
    ) -> Result:
        folder, identity = None if out is None else Path(out), self.identity
        threads = worker_count(workers)
        if folder:
            folders.guard(folder, identity, force)
        with Journal(folder, identity, force) as journal, one_thread_each():
            if folder and not force and folders.finished(folder, identity):
                return Result.load(folder)
            workshop = Workshop(journal, self.settings.seed, threads, progress or (lambda *_: None))
            try:
                findings = assess(self.record, self.periods, self._search(workshop), workshop)
            except KeyboardInterrupt:
                if folder and workshop.leader:
                    write_text(folder / folders.INTERRUPTED, storage.to_toml(workshop.leader.model))
                raise
            summary = json.loads(to_json(findings.summary | self._provenance(identity, command)))
            result = Result(**vars(findings) | {"summary": summary})
            if folder:
                result.write(folder)
                journal.discard()
        return result

    def _search(self, workshop: Workshop) -> Outcome:
        settings = self.settings
        if settings.objective == "all":
            return under_every_objective(self.problem, settings, workshop, self.record)
        if self.model is None:
            return discovery.search(self.problem, settings, workshop)
        best = calibrated(self.problem, self.model, workshop, settings.effort, settings.restarts)
        if not np.isfinite(best.loss):
            raise InputError(f"{self.problem.objective.name} is undefined for every set tried.")
        return Outcome(self.problem, [best])

    def _provenance(self, identity: dict[str, Any], command: str | None) -> dict[str, Any]:
        record, packages = self.record, ("hydrobit", "numpy", "pandas", "llvmlite", "symengine")
        return {
            "format": folders.FORMAT,
            "command": command,
            "settings": {field.name: identity[field.name] for field in fields(Settings)},
            "data": {
                **{k: getattr(record, k) for k in ("name", "digest", "area", "latitude", "filled")},
                "step_seconds": record.step.total_seconds(),
                "warnings": record.warnings,
            },
            "versions": {"python": platform.python_version()} | {p: version(p) for p in packages},
            "run": identity,
        }


def prepare(model: ModelLike | None, data: Any, **keywords: Any) -> Job:
    """Check everything before any work starts. Keywords are settings, or options of `read`."""
    reading = {field.name for field in fields(Options)}
    known = [*(field.name for field in fields(Settings)), *sorted(reading)]
    for name in keywords.keys() - {*known}:
        raise unknown("option", name, known)
    settings = Settings(**{k: v for k, v in keywords.items() if k not in reading})
    record = as_record(data, **{k: v for k, v in keywords.items() if k in reading})
    periods = split(record, settings.calibration, settings.validation, settings.warm_up)
    settings.check_for(searching=model is None)
    ranges = {name: (value, value) for name, value in settings.fixed.items()} | {**settings.bounds}
    goal = objective(DEFAULT_OBJECTIVE if settings.objective == "all" else settings.objective)
    problem = pose(record, periods.calibration, goal, ranges)

    def checked(source: ModelLike) -> Model:
        structure = suited(models.model(source), problem.forcing.known)
        problem.forcing.check(structure)
        problem.space(structure)
        return structure

    structure = None if model is None else checked(model)
    if structure:
        structure.check_names(ranges)
    else:
        settings = replace(settings, start=[checked(start) for start in settings.start])
        discovery.check(problem, settings)
    return Job(
        record,
        settings,
        periods,
        problem,
        structure,
    )


def _with_warnings(result: Result) -> Result:
    for caution in result.summary["cautions"]:
        warn(caution)
    return result


def calibrate(
    model: ModelLike,
    record: Any,
    *,
    out: Folder | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Fit one model's parameters to the calibration period.

    Settings mirror the command's options: `objective`, `calibration`, `validation`, `warm_up`,
    `effort`, `seed`, `restarts`, `fixed={name: value}` and `bounds={name: (low, high)}`.
    With `out` the result is saved there, and an interrupted run resumes.
    """
    return _with_warnings(prepare(model, record, **settings).run(out, force, workers, progress))


def discover(
    record: Any,
    *,
    out: Folder | None = None,
    force: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Find the structure and parameters that explain a catchment's discharge.

    Settings are those of `calibrate`, and `library`, `method`, `start`, `require`, `forbid`,
    `max_parameters`, `hypsometry` and `plain`.
    """
    return _with_warnings(prepare(None, record, **settings).run(out, force, workers, progress))
