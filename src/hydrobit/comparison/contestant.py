"""One model of a comparison, as a command with an output file."""

import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hydrobit import records
from hydrobit.comparison.plan import Native, Observations, Program
from hydrobit.cost.process import Job, run
from hydrobit.cost.size import compressed_bits
from hydrobit.cost.traffic import SOURCE
from hydrobit.errors import HydrobitError, InputError, warn
from hydrobit.runtime.files import to_csv, write
lazy from hydrobit.cost.model import size_bits, step_cost
lazy from hydrobit.models import source


@dataclass(frozen=True, eq=False)
class Site:
    """A folder that models run in, with the observations that are there."""

    folder: Path
    observed: "pd.Series[float]"
    sources: list[Path]
    record: records.Record | None = None

    @classmethod
    def read(cls, observations: Observations, folder: Path) -> Site:
        names = observations.record or [str(observations.file)]
        sources = [(folder / name).resolve() for name in names]
        if not observations.record:
            return cls(folder, _column(sources[0], observations.column), sources)
        try:
            record = records.read(*sources, **observations.options)
        except TypeError as error:
            raise InputError(f"Correct the options of the observations: {error}.") from error
        for note in record.warnings:
            warn(note)
        if "discharge" not in record.data:
            raise InputError(f"{sources[0]} has no discharge to compare the models with.")
        return cls(folder, record.data["discharge"], sources, record)


def simulate(program: Program, site: Site, time_limit: float, first: int) -> "pd.Series[float]":
    """Run the program without a meter. Its flow must be complete from row `first` on."""
    output = (site.folder / program.output).resolve()
    if output in site.sources:
        raise InputError("Its output is the file of observations. Let it write another.")
    before = output.stat().st_mtime_ns if output.exists() else None
    run(Job(program.command, site.folder, time_limit))
    if not output.is_file() or output.stat().st_mtime_ns == before:
        raise HydrobitError(f"The command did not write {program.output}. Correct `output`.")

    flow, observed = _column(output, program.column), site.observed
    if len(flow) != len(observed):
        raise InputError(
            f"{program.output} has {len(flow)} rows and the observations {len(observed)}. "
            "Write one row for each."
        )
    dated = all(isinstance(series.index, pd.DatetimeIndex) for series in (flow, observed))
    if dated and not (flow.index == observed.index).all():
        raise InputError(f"The dates in {program.output} are not those of the observations.")
    # Dropping such rows would let a model skip the floods that the others are scored on.
    gaps = (~np.isfinite(flow.to_numpy()) & observed.notna().to_numpy())[first:]
    if gaps.any():
        row = first + int(gaps.argmax()) + 1
        raise InputError(f"{program.output} has no number for step {row}, which is observed.")
    return flow.set_axis(observed.index)


def as_program(model: Program | Native, site: Site, scratch: Path) -> Program:
    """A hydrobit model runs through the command line, so that it is metered like any program."""
    if isinstance(model, Program):
        return model
    assert site.record
    weather, output = scratch / "weather.csv", scratch / "simulated.csv"
    write(weather, to_csv(site.record.data.drop(columns="discharge"), index=True))
    command = [sys.executable, "-m", "hydrobit", "simulate", "--force", "--out", str(output)]
    command += [f"--set={name}={value!r}" for name, value in model.parameters.items()]
    command += ["--", model.model, str(weather)]
    return Program(name=model.name, command=command, output=str(output), column="simulated")


def size_and_counts(model: Program | Native, site: Site) -> dict[str, Any]:
    """The columns that need no run."""
    if isinstance(model, Program):
        files = _own_files(model, site.folder)
        return {"size_bits": compressed_bits(files), "size_from": "files"} if files else {}
    assert site.record
    saved = site.folder / model.model
    tree = source.model(saved if saved.suffix == ".toml" else model.model)
    tree = tree.with_parameters(model.parameters)
    if missing := [name for name in tree.definitions if name not in tree.parameters]:
        raise InputError(
            f"It has no value for {', '.join(missing)}. Add `parameters`, "
            "or name the model.toml that hydrobit calibrate writes."
        )
    counts = step_cost(tree, site.record.step_days)
    counted = {f"formula_{name}": count for name, count in counts.items()}
    return {"size_bits": size_bits(tree), "size_from": "tree", **counted}


def fingerprint(model: Program | Native, site: Site, flow: "pd.Series[float]") -> str:
    """Changes with the model's entry, its files, those on its command line, and its flow."""
    digest = hashlib.sha256(model.model_dump_json().encode() + flow.to_numpy().tobytes())
    if isinstance(model, Program):
        paths = Job(model.command, site.folder).named_files() + _own_files(model, site.folder)
        files = {file.resolve() for path in paths for file in (path, *path.rglob("*"))}
        for file in sorted(files - {(site.folder / model.output).resolve()}):
            if file.is_file():
                with file.open("rb") as content:
                    digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


def _own_files(program: Program, folder: Path) -> list[Path]:
    """The listed files, or else the scripts on the command line and a local executable."""
    if program.files:
        return [folder / name for name in program.files]
    executable = (folder / program.command[0]).resolve()
    return [
        path
        for path in Job(program.command, folder).named_files()
        if SOURCE.search(path.name) or (path == executable and path.is_relative_to(folder))
    ]


def _column(path: Path, name: str | None) -> "pd.Series[float]":
    table = records.read_columns(path, [name] if name else [])
    column: pd.Series[float] = table.iloc[:, 0].astype(float)
    return column
