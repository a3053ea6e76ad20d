"""`batch`: a fit for every catchment of a folder, each saved as it finishes."""

import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import pandas as pd

from hydrobit import records
from hydrobit.batches.table import findings, table_of
from hydrobit.errors import HydrobitError, InputError, warn
from hydrobit.fitting.fitter import seed_of
from hydrobit.fitting.settings import BatchOptions, Settings
from hydrobit.models.library import Library
from hydrobit.models.model import Model
from hydrobit.models.source import ModelLike, model_file
from hydrobit.records.formats.folders import Catchments
from hydrobit.records.options import Options
from hydrobit.records.reading import overlaid
from hydrobit.records.record import climate
from hydrobit.results import folder as folders
from hydrobit.results.weather import weather_for
from hydrobit.runtime import pools
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.files import to_csv
from hydrobit.runtime.keywords import File, Progress, RunOptions, check_keywords, only
from hydrobit.runtime.outputs import Outputs
from hydrobit.runtime.runner import cores
from hydrobit.scores import objective
from hydrobit.uses.job import Job, prepare, resolved, shared_identity
lazy from hydrobit.report.overview import overview

if TYPE_CHECKING:
    from distributed import Client


RESULTS, OVERVIEW = "results.csv", "overview.html"
OK, PENDING = "ok", "not finished"
Row = dict[str, Any]
_Place = tuple[Row, Outputs, dict[str, Any]]
"""A fit's row, its folder and its identity."""


def run_task(
    job: Job, identity: dict[str, Any], workers: int, command: str | None, parent: str
) -> dict[str, str]:
    """What a worker runs. It returns the result's files, and needs none of the client's."""
    if changed := [key for key, value in job.identity.items() if identity.get(key) != value]:
        raise HydrobitError(
            f"The worker disagrees on {', '.join(changed)}. Install the same hydrobit everywhere."
        )
    return job.run(command, workers=workers).files(parent)


@dataclass
class Batch:
    """A batch that is checked and ready to run."""

    catchments: Catchments
    models: dict[str, Model | None]
    """By label. None stands for a discovery."""
    settings: Settings
    library: Library
    reading: Options
    outputs: Outputs
    rows: dict[tuple[str, str], Row] = field(default_factory=dict)
    kept: int = 0
    """How many results were there already."""
    _done: int = 0
    _saved: float = 0

    def run(
        self, scheduler: Any, command: str | None = None, **options: Unpack[RunOptions]
    ) -> pd.DataFrame:
        if scheduler is not None and options.get("workers") is not None:
            raise InputError(
                "--workers counts this machine's cores. Leave it out with a scheduler."
            )
        self.outputs.check([RESULTS, OVERVIEW])
        self.rows = {
            (name, label): {"catchment": name, "status": PENDING, "model": label}
            | {"folder": f"{name}/{label}" if len(self.models) > 1 else name}
            for name in self.catchments
            for label in self.models
        }
        identity = shared_identity(self.settings, self.library)
        identity["models"] = {label: given and str(given) for label, given in self.models.items()}
        local = pools.processes(cores(options.get("workers")), len(self.rows))
        tell = options.get("progress") or (lambda *_: None)
        with (
            local if scheduler is None else pools.cluster(scheduler) as runner,
            Checkpoint(self.outputs.folder, identity, self.outputs.force),
        ):
            self.outputs.remove([OVERVIEW])
            try:
                tasks = self._tasks(runner.cores_each, command, tell)
                for place, reply in pools.replies(runner, run_task, tasks):
                    self._settle(place[0], tell, self._receive(place, reply))
            finally:
                table = self._save()
            self.outputs.write({OVERVIEW: overview(table, command)})
        return table

    def _tasks(
        self, workers: int, command: str | None, tell: Progress
    ) -> Iterator[pools.Task[_Place]]:
        """The fits that are still to be done. Files are read here, and only when they are due."""
        for (name, label), row in self.rows.items():
            (files, known), given = self.catchments[name], self.models[label]
            try:
                if name.casefold() in (RESULTS, OVERVIEW):
                    raise InputError("The batch needs this name for a file of its own. Rename it.")
                record = replace(
                    weather_for(files, overlaid(self.reading, known), given), name=name
                )
                seed = seed_of(self.settings["seed"], name) % 2**32
                job = prepare(
                    given, record, {**self.settings, "seed": seed, "elements": self.library}
                )
                row |= climate(record)
                folder, identity = self.outputs.folder / row["folder"], job.identity
                if folders.finished(folder, identity):
                    self._settle(row, tell, findings(folder, self.library))
                    self.kept += 1
                    continue
                outputs = Outputs.in_folder(
                    folder, self.outputs.force, self.outputs.inputs + job.sources
                )
                outputs.check(folders.WRITTEN)
            except Exception as error:  # Whatever one catchment does, the others go on.
                self._settle(row, tell, pools.failure(error))
                continue
            parent = "../" * (1 + (len(self.models) > 1)) + OVERVIEW
            yield (row, outputs, identity), (job, identity, workers, command, parent)

    def _receive(self, place: _Place, reply: dict[str, str] | HydrobitError) -> Row | HydrobitError:
        if isinstance(reply, HydrobitError):
            return reply
        _, outputs, identity = place
        try:
            # Changed data make another run, which replaces the last unless its files were edited.
            with Checkpoint(outputs.folder, identity, force=True):
                folders.write_files(outputs, reply)
        except InputError as error:  # A full disk is no InputError, and stops the batch.
            return error
        return findings(outputs.folder, self.library)

    def _settle(self, row: Row, tell: Progress, outcome: Row | HydrobitError) -> None:
        row |= {"status": OK, **outcome} if isinstance(outcome, dict) else {"status": str(outcome)}
        self._done += 1
        # The table is rewritten whole, so the longer it is, the less often.
        if time.monotonic() - self._saved > len(self.rows) / 200:
            self._save()
        tell(self._done / len(self.rows), f"{self._done} of {len(self.rows)} done")

    def _save(self) -> pd.DataFrame:
        table = table_of(list(self.rows.values()))
        table["folder"] = table["folder"].where(table["status"] == OK)
        self.outputs.write({RESULTS: to_csv(table)})
        self._saved = time.monotonic()
        return table


def plan(
    folder: File, models: ModelLike | Sequence[ModelLike], options: Mapping[str, Any]
) -> Batch:
    """Check what all catchments share, so that a slip is one error and not one for each."""
    check_keywords(options, BatchOptions)
    given = list(models) if isinstance(models, list | tuple) else [models]
    chosen, settings, library = resolved(given, options)  # type: ignore[arg-type]
    if settings["objective"] != "all":
        if callable(settings["objective"]):
            raise InputError("A batch's objective is a score's name or a mix, not a function.")
        objective(settings["objective"])
    labelled: dict[str, Model | None] = {}
    for number, structure in enumerate(chosen, 1):
        structure.check_names({**settings["fixed"], **settings["bounds"]})
        label = structure.name or f"model{number}"
        labelled[f"{label}-{number}" if label in labelled else label] = structure
    source = Path(folder).expanduser()
    stem = re.sub(r"[^\w.]+", "-", source.resolve().stem).lower()[:80]
    target = Path(options.get("out") or f"hydrobit-{stem}-batch")
    if target.resolve() == source.resolve():
        raise InputError(f"The results would lie among the data in {source}. Choose another --out.")
    found = records.catchments(source, options.get("forcing"))
    inputs = [
        source,
        *map(model_file, given),
        *(f for files, _ in found.values() for f in files if f.name == RESULTS),
    ]
    outputs = Outputs.in_folder(target, options.get("force", False), inputs)
    return Batch(
        found, labelled or {"discovered": None}, settings, library, only(Options, options), outputs
    )


def batch(
    folder: File,
    *,
    model: ModelLike | Sequence[ModelLike] = (),
    scheduler: "str | Client | None" = None,
    **options: Unpack[BatchOptions],
) -> pd.DataFrame:
    """Run `discover`, or `calibrate` for each given model, on every catchment.

    The result is the table `results.csv`, whose `status` is `ok` or the reason for a failure.

    Parameters
    ----------
    folder
        A folder with a file for each catchment, a manifest, or a CAMELS-US or Caravan tree.
    model
        Models to calibrate in place of a search.
    scheduler
        A Dask scheduler's address or a client. By default the batch runs on this machine.
    """
    table = plan(folder, model, options).run(scheduler, **only(RunOptions, options))
    if failed := int((table["status"] != OK).sum()):
        warn(f"{failed} of {len(table)} fits failed. The column status says why.")
    return table
