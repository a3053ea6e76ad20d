"""One fit as JSON and bytes, there and back, so that a worker needs none of the client's files."""

import json
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.errors import HydrobitError
from hydrobit.fitting.settings import Settings
from hydrobit.models import ELEMENTS
from hydrobit.models import toml_io as storage
from hydrobit.models.elements import BUILT_IN
from hydrobit.records import Record
from hydrobit.results import result as folders
from hydrobit.runtime.checkpoint import Journal
from hydrobit.runtime.files import to_json, write_bytes
from hydrobit.runtime.pools import reason
from hydrobit.uses.fit import Job, prepare

_FILES = (*folders.FILES, *(f"{name}.csv" for name in folders.TABLES))


def plain(settings: Settings) -> dict[str, Any]:
    given = {field.name: getattr(settings, field.name) for field in fields(Settings)}
    return given | {"start": [str(storage.model(start)) for start in settings.start]}


def own_elements() -> Any:
    own = (element for name, element in ELEMENTS.items() if name not in BUILT_IN)
    return json.loads(to_json([storage.element_table(element) for element in own]))


def pack(job: Job, threads: int, command: str | None) -> tuple[bytes, bytes]:
    record = job.record
    order = {
        "identity": job.identity,
        "settings": plain(job.settings),
        "threads": threads,
        "command": command,
        "columns": list(record.data),
        "start": record.dates[0].isoformat(),
        "step": record.step.isoformat(),
        "facts": {name: getattr(record, name) for name in ("name", "area", "latitude", "filled")},
        "warnings": record.warnings,
    }
    return to_json(order).encode(), record.data.to_numpy("<f8").tobytes()


def _unpack(order: dict[str, Any], numbers: bytes) -> Job:
    identity, step = order["identity"], pd.Timedelta(order["step"])
    if own_elements() != identity["elements"]:
        # A cluster's workers outlive a batch, and an earlier one's elements would join the search.
        for name in ELEMENTS.keys() - BUILT_IN.keys():
            ELEMENTS.pop(name, None)
        storage.register_elements(identity)
    values = np.frombuffer(numbers, "<f8").reshape(-1, len(order["columns"]))
    dates = pd.date_range(order["start"], periods=len(values), freq=step, name="date", unit="us")
    data = pd.DataFrame(values, dates, order["columns"], copy=True)
    record = Record(data, step, **order["facts"], warnings=tuple(order["warnings"]))
    job = prepare(identity["model"], record, **order["settings"])
    if changed := [key for key, value in job.identity.items() if identity.get(key) != value]:
        raise HydrobitError(
            f"The worker disagrees on {', '.join(changed)}. Install the same hydrobit everywhere."
        )
    return job


def fulfil(text: bytes, numbers: bytes) -> dict[str, bytes] | str:
    """What a worker runs. The reply is the result folder's files, or the reason for a failure."""
    try:
        order = json.loads(text)
        result = _unpack(order, numbers).run(workers=order["threads"], command=order["command"])
        with TemporaryDirectory(prefix="hydrobit-") as folder:
            result.write(Path(folder))
            return {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    except Exception as error:
        return reason(error)


def deliver(folder: Path, identity: dict[str, Any], files: dict[str, bytes]) -> None:
    """Write a reply. `summary.json` goes first and comes last, since it marks a finished result."""
    with Journal(folder, identity, force=True):
        (folder / "summary.json").unlink(missing_ok=True)
        for name in sorted(_FILES, key=lambda name: name == "summary.json"):
            if name in files:
                write_bytes(folder / name, files[name])
            else:
                (folder / name).unlink(missing_ok=True)
