"""A result's folder."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.records import Record
from hydrobit.runtime.checkpoint import claim_of
from hydrobit.runtime.outputs import Outputs
lazy from hydrobit.runtime.schema import Schema, blaming, migrated

FORMAT = 1
FILES = (
    "model.toml",
    "simulation.csv",
    "record.csv",
    "candidates.csv",
    "report.html",
    "summary.json",
)
TABLES = ("objectives", "glue_band", "glue_parameters", "observations")
WRITTEN = (*(f"{name}.csv" for name in TABLES), *FILES)
INTERRUPTED = "best-so-far.toml"


def write_files(outputs: Outputs, files: Mapping[str, str]) -> None:
    """`summary.json` is removed first and written last, since it marks a finished result."""
    outputs.check(WRITTEN)
    outputs.remove(["summary.json", *(name for name in WRITTEN if name not in files)])
    outputs.write({name: files[name] for name in WRITTEN if name in files})
    if outputs.wrote(INTERRUPTED) and outputs.may_write([INTERRUPTED]):
        outputs.remove([INTERRUPTED])


def of_another_kind(
    folder: Path, names: Iterable[str], force: bool, inputs: Iterable[Path | None]
) -> Outputs:
    """A folder for these files. It must not be a fit's, where some names would clash."""
    outputs = Outputs.in_folder(folder, force, inputs)
    if (folder / "summary.json").exists():
        raise InputError(f"{folder} holds a fit's result. Choose another --out.")
    outputs.check(names)
    return outputs


def finished(folder: Path, identity: Mapping[str, Any]) -> bool:
    """Whether the folder holds the whole result of this very run."""
    try:
        same = json.loads((folder / "summary.json").read_bytes())["run"] == identity
    except OSError, ValueError, KeyError, TypeError:
        return False
    return same and all((folder / name).exists() for name in FILES)


def available(folder: Path, identity: Mapping[str, Any]) -> bool:
    """Whether this run may use the folder without replacing anything else."""
    if folder.is_file() or claim_of(folder) not in (None, identity):
        return False
    return finished(folder, identity) or Outputs.in_folder(folder, False).may_write(WRITTEN)


def read_table(path: Path, *, dated: bool = False) -> pd.DataFrame:
    return pd.read_csv(path, index_col="date", parse_dates=True) if dated else pd.read_csv(path)


def read_summary(folder: Path) -> tuple[dict[str, Any], Record, "pd.Series[str]"]:
    """The summary, the record that was fitted, and each of its rows' period."""

    class About(Schema, extra="ignore"):
        name: str
        area: float | None
        latitude: float | None
        filled: dict[str, int]
        warnings: tuple[str, ...]
        attributes: dict[str, float] = {}
        unused: tuple[str, ...] = ()

    if not (folder / "summary.json").is_file():
        gauges = (folder / "network.json").is_file()
        within = " It holds a network, with each gauge's result in a folder of its name." * gauges
        raise InputError(f"{folder} holds no finished result.{within}")
    with blaming(folder):
        summary = migrated(json.loads((folder / "summary.json").read_bytes()), (), FORMAT)
        data, about = read_table(folder / "record.csv", dated=True), About(**summary["data"])
        step = pd.Timedelta(seconds=summary["data"]["step_seconds"])
        record = Record(data.drop(columns="period").astype(float), step, **dict(about))
        return {"format": FORMAT, **summary}, record, data["period"]
