"""`batch`: a fit for every catchment of a folder, each saved as it finishes."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from hydrobit import records
from hydrobit.batches import tasks as orders
from hydrobit.batches.table import climate, findings, table_of
from hydrobit.engine.compiled import worker_count
from hydrobit.errors import InputError, unknown, warn
from hydrobit.fitting.fitter import Progress, seed_of
from hydrobit.fitting.settings import Settings
from hydrobit.models import Model, ModelLike, model
from hydrobit.records.formats.folders import Catchments
from hydrobit.records.options import Options
from hydrobit.results import result as folders
from hydrobit.runtime import pools
from hydrobit.runtime.checkpoint import Journal, claim_of
from hydrobit.runtime.files import write_table, write_text
from hydrobit.scores import objective
from hydrobit.uses.fit import Folder, prepare

RESULTS, OVERVIEW = "results.csv", "overview.html"
OK, PENDING = "ok", "not finished"
_Place = tuple[dict[str, Any], dict[str, Any]]
"""A fit's row, and its identity."""


@dataclass
class Batch:
    """A batch that is checked and ready to run."""

    catchments: Catchments
    models: dict[str, Model | None]
    """By label. None stands for a discovery."""
    settings: Settings
    reading: dict[str, Any]
    out: Path
    rows: dict[tuple[str, str], dict[str, Any]] = field(default_factory=dict)
    kept: int = 0
    """How many results were there already."""
    _done: int = 0
    _saved: float = 0

    def run(
        self,
        force: bool = False,
        workers: int | None = None,
        scheduler: Any = None,
        progress: Progress | None = None,
        command: str | None = None,
    ) -> pd.DataFrame:
        from hydrobit.report.overview import overview

        if scheduler is not None and workers is not None:
            raise InputError(
                "--workers counts this machine's cores. Leave it out with a scheduler."
            )
        taken = [name for name in (RESULTS, OVERVIEW) if (self.out / name).exists()]
        if taken and not force and claim_of(self.out) is None:
            raise InputError(
                f"{self.out} holds a {taken[0]} that the batch would replace. "
                "Choose another --out, or replace it with --force."
            )
        self.rows = {
            (name, label): {"catchment": name, "status": PENDING, "model": label}
            | {"folder": f"{name}/{label}" if len(self.models) > 1 else name}
            for name in self.catchments
            for label in self.models
        }
        self.kept = self._done = 0
        identity = orders.plain(self.settings) | {
            "models": {label: chosen and str(chosen) for label, chosen in self.models.items()},
            "elements": orders.own_elements(),
            "version": version("hydrobit"),
        }
        local = pools.local(worker_count(workers), len(self.rows))
        tell = progress or (lambda *_: None)
        with (
            local if scheduler is None else pools.cluster(scheduler) as pool,
            Journal(self.out, identity, force),
        ):
            (self.out / OVERVIEW).unlink(missing_ok=True)
            try:
                tasks = self._tasks(force, pool.threads, command, tell)
                for (row, run), reply in pools.replies(pool, orders.fulfil, tasks):
                    self._settle(row, tell, self._receive(row, run, reply))
            finally:
                table = self._save()
            write_text(self.out / OVERVIEW, overview(table, command))
        return table

    def _tasks(
        self, force: bool, threads: int, command: str | None, tell: Progress
    ) -> Iterator[pools.Task[_Place]]:
        """The fits that are still to be done. Files are read here, and only when they are due."""
        for (name, label), row in self.rows.items():
            files, known = self.catchments[name]
            folder = self.out / row["folder"]
            try:
                if name.casefold() in (RESULTS, OVERVIEW):
                    raise InputError("The batch needs this name for a file of its own. Rename it.")
                record = replace(records.read(*files, **self.reading | known), name=name)
                seed = seed_of(self.settings.seed, name) % 2**32
                job = prepare(self.models[label], record, **vars(self.settings) | {"seed": seed})
                row |= climate(record)
                identity = job.identity
                folders.guard(folder, identity, force)
                outcome = findings(folder) if folders.finished(folder, identity) else None
            except Exception as error:  # Whatever one catchment does, the others go on.
                self._settle(row, tell, pools.reason(error))
                continue
            if outcome:
                self.kept += 1
                self._settle(row, tell, outcome)
            else:
                yield (row, identity), orders.pack(job, threads, command)

    def _receive(
        self, row: dict[str, Any], identity: dict[str, Any], reply: dict[str, bytes] | str
    ) -> dict[str, Any] | str:
        if isinstance(reply, str):
            return reply
        try:
            orders.deliver(self.out / row["folder"], identity, reply)
        except InputError as error:  # A full disk is no InputError, and stops the batch.
            return pools.reason(error)
        return findings(self.out / row["folder"])

    def _settle(self, row: dict[str, Any], tell: Progress, outcome: dict[str, Any] | str) -> None:
        row |= {"status": outcome} if isinstance(outcome, str) else {"status": OK, **outcome}
        self._done += 1
        # The table is rewritten whole, so the longer it is, the less often.
        if time.monotonic() - self._saved > len(self.rows) / 200:
            self._save()
        tell(self._done / len(self.rows), f"{self._done} of {len(self.rows)} done")

    def _save(self) -> pd.DataFrame:
        table = table_of(list(self.rows.values()))
        table["folder"] = table["folder"].where(table["status"] == OK)
        write_table(self.out / RESULTS, table)
        self._saved = time.monotonic()
        return table


def plan(
    folder: Folder, models: ModelLike | Sequence[ModelLike], out: Folder | None, **keywords: Any
) -> Batch:
    """Check what all catchments share, so that a slip is one error and not one for each."""
    source, fitting = Path(folder).expanduser(), [field.name for field in fields(Settings)]
    known = [*fitting, *(field.name for field in fields(Options))]
    for name in keywords.keys() - {*known}:
        raise unknown("option", name, known)
    settings = Settings(**{name: value for name, value in keywords.items() if name in fitting})
    settings = replace(settings, start=[model(start) for start in settings.start])
    chosen = [model(m) for m in (models if isinstance(models, list | tuple) else [models])]  # type: ignore[arg-type]
    if callable(settings.objective):
        raise InputError("A batch's objective is a score's name or a mix of them, not a function.")
    settings.check_for(searching=not chosen)
    if settings.objective != "all":
        objective(settings.objective)
    labelled: dict[str, Model | None] = {}
    for number, structure in enumerate(chosen, 1):
        structure.check_names({**settings.fixed, **settings.bounds})
        label = structure.name or f"model{number}"
        labelled[f"{label}-{number}" if label in labelled else label] = structure
    stem = re.sub(r"[^\w.]+", "-", source.resolve().stem).lower()[:80]
    target = Path(f"hydrobit-{stem}-batch" if out is None else out)
    if target.resolve() == source.resolve() or (target / RESULTS).resolve() == source.resolve():
        raise InputError(f"The results would lie among the data in {source}. Choose another --out.")
    reading = {name: value for name, value in keywords.items() if name not in fitting}
    found = records.catchments(source, reading.get("forcing"))
    return Batch(found, labelled or {"discovered": None}, settings, reading, target)


def batch(
    folder: Folder,
    *,
    model: ModelLike | Sequence[ModelLike] = (),
    out: Folder | None = None,
    force: bool = False,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Run `discover`, or `calibrate` for each given model, on every catchment.

    `folder` holds a file for each catchment, or is a manifest, or a CAMELS-US or Caravan tree.
    `scheduler` is a Dask scheduler's address or a client. Settings are those of `discover`,
    `calibrate` and `read`. The result is `results.csv`, whose `status` is `ok` or a reason.
    """
    table = plan(folder, model, out, **settings).run(force, workers, scheduler, progress)
    if failed := int((table["status"] != OK).sum()):
        warn(f"{failed} of {len(table)} fits failed. The column status says why.")
    return table
