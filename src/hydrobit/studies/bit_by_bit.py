"""The experiment of Azmi, Ehret, Weijs, Ruddell and Perdigão (2021), HESS 25, 1103."""

import hashlib
import json
import os
import sys
from dataclasses import replace
from importlib import resources
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from hydrobit import records, scores
from hydrobit.comparison.comparison import FILES, Comparison, Judge, Metering, Progress, evaluate
from hydrobit.comparison.contestant import Site
from hydrobit.comparison.plan import read_plan
from hydrobit.cost.process import TIME_LIMIT
from hydrobit.errors import HydrobitError, InputError, optional, warn
from hydrobit.report.comparison import event
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.outputs import Outputs
from hydrobit.studies import fitting

SOURCE = (
    "https://raw.githubusercontent.com/KIT-HYD/model-evaluation/"
    "0a37147dace75e353048e2ae87b87a9954c67451/strace/data/"
)
DIGESTS = {
    "p_ebni.csv": "77b680ecfb73b7a3ab36ad9f54baf2cc221a743dcfe3278e2b68ef50d5c41ea6",
    "q_host.csv": "97297bd4358585b278c38fd3a736f4ad3d8fdb34c7062c9f921cea21aa52fee7",
}
CALIBRATION_ROWS = 43848
_SAMPLES = {"short-sample": 4, "long-sample": 200}
"""The folders in which memory visits are counted, and the stretches that each holds."""
_EVENT = slice("2002-06-06 12:00", "2002-06-09 12:00")

# Each model's program and arguments, and the paper's loss and I/O where its text gives them.
MODELS: dict[str, tuple[str, float | None, int]] = {
    "00": ("mean.py steps.txt 4.8646", None, 1776),
    "01": ("perfect.py flow.csv", 0, 1808),
    "02": ("bucket.py rain.csv 64", 2.80, 1797),
    "02a": ("bucket.py rain.csv 120", 2.88, 1797),
    "02b": ("bucket_minutes.py rain_minutes.csv", None, 4217),
    "02c": ("bucket_integers.py rain.csv", None, 1755),
    "02d": ("bucket_iterated.py rain.csv", None, 1798),
    "03": ("two_buckets.py rain.csv", 2.76, 1798),
    "04": ("lstm.py rain.csv lstm.json", 3.03, 6083),
    "05": ("autoregressive.py flow.csv", 0.67, 1817),
    "06": ("perceptron.py flow.csv perceptron.json", 0.68, 5971),
}
# Data that are part of a model, and so of its size. The perfect model is the observations.
_CARRIED = {"01": "flow.csv", "04": "lstm.json", "06": "perceptron.json"}


def bit_by_bit(
    *,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] = "bit-by-bit",
    meter: str = "both",
    repeats: int = 1,
    time_limit: float = TIME_LIMIT,
    seed: int = 1,
    whole: bool = False,
    force: bool = False,
    progress: Progress = lambda message: None,
) -> Comparison:
    """Fit, run and meter the paper's eleven models, and save the result in `out`.

    `data` is a folder with p_ebni.csv and q_host.csv. Without it they are downloaded once.
    Memory visits are counted on two samples of the years, unless the `whole` is asked for.
    """
    metering, out = Metering(meter, repeats, time_limit), Path(out).resolve()
    if not 0 <= seed < 2**63:
        raise InputError(f"--seed must be from 0 to 2^63 - 1, not {seed}.")
    hourly = read_data(download() if data is None else Path(data))
    calibration, validation = hourly.iloc[:CALIBRATION_ROWS], hourly.iloc[CALIBRATION_ROWS:]
    rain, flow = calibration["rain"].to_numpy(), calibration["flow"].to_numpy()

    identity = {"study": "bit-by-bit", "seed": seed, "whole": whole, **metering.identity}
    Outputs.in_folder(out, force).check(FILES)
    with Checkpoint(out, identity, force) as checkpoint:
        weights = {}
        if find_spec("torch"):
            progress("Training the networks")
            weights["04"] = checkpoint.recall("lstm", lambda: fitting.train_lstm(rain, flow, seed))
            weights["06"] = checkpoint.recall("ann", lambda: fitting.train_perceptron(flow, seed))
        else:
            warn(
                "Models 04 (LSTM) and 06 (neural network) are left out, because they need "
                "PyTorch. Install hydrobit with its extra: pip install '.[neural]'"
            )
        folder = out / "models"
        periods = {".": validation, "calibration": calibration}
        periods |= {} if whole else {name: _sample(validation, n) for name, n in _SAMPLES.items()}
        for home, period in periods.items():
            Outputs.in_folder(folder / home, force).write(_files(period, weights))
        Outputs.in_folder(folder, force).write({"models.toml": _plan(weights, whole)})
        plan = read_plan(folder / "models.toml")
        site = Site.read(plan.observations, folder)
        site = replace(site, observed=site.observed.set_axis(validation.index))
        result = evaluate(plan, Judge(plan, site, metering), checkpoint, progress)

        published = [MODELS[name][1:] for name in result.table["model"]]
        result.table[["paper_information_loss", "paper_io_bits"]] = pd.DataFrame(published)
        result.summary.update(
            seed=seed,
            missing=[name for name in MODELS if name not in set(result.table["model"])],
            entropy_of_ten_years=scores.entropy(hourly["flow"].to_numpy(), scores.paper_bins()),
            retention_hours={"paper": 64, **fitting.retention(rain, flow)},
            autoregression={
                "paper": [0.0536, 1.9916, -1.3130, 0.3104],
                "fitted": fitting.autoregression(flow),
            },
        )
        shown = validation.loc[_EVENT]
        flood = event(shown["rain"], shown["flow"], result.simulations.loc[_EVENT])
        result = replace(result, unit="m³/s", title="Bit by bit: the Dornbirnerach", flood=flood)
        result.save(out, force=force)
    return result


def download() -> Path:
    """Fetch the two files into the user's cache, unless they are there with the right digests."""
    pooch = optional("pooch", "download")
    cache = pooch.create(pooch.os_cache("hydrobit"), SOURCE, registry=DIGESTS)
    try:
        for name in DIGESTS:
            cache.fetch(name)
    except (OSError, ValueError) as error:
        reason = "its digest is wrong" if type(error) is ValueError else type(error).__name__
        raise HydrobitError(
            f"Cannot download {SOURCE}{name} ({reason}). Put {' and '.join(DIGESTS)} "
            "in a folder, and give that as --data."
        ) from error
    return Path(cache.abspath)


def read_data(folder: Path) -> pd.DataFrame:
    """Hourly rain in mm and flow in m³/s, once it is certain that they are the paper's."""
    for name, digest in DIGESTS.items():
        if not (folder / name).is_file():
            raise InputError(f"{folder} has no {name}. Leave out --data to download it.")
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != digest:
            raise InputError(
                f"{folder / name} is not the paper's file. Leave out --data to download that, "
                "or use hydrobit compare for other data."
            )
    rain, flow = (records.read_columns(folder / name, []).iloc[:, 0].to_numpy() for name in DIGESTS)
    hours = pd.date_range("1996-01-01", periods=len(rain), freq="h", name="date")
    return pd.DataFrame({"rain": rain, "flow": flow}, hours)


def _sample(period: pd.DataFrame, stretches: int) -> pd.DataFrame:
    """Stretches of 12 hours, spread evenly, so that they have the whole period's share of rain."""
    starts = np.linspace(0, len(period) - 12, stretches).astype(int)
    return period.take((starts[:, None] + np.arange(12)).ravel())


def _files(period: pd.DataFrame, weights: dict[str, Any]) -> dict[str, str]:
    """The programs and all that they read."""
    programs = resources.files("hydrobit.studies.programs")
    scripts = {line.split()[0] for line, *_ in MODELS.values()}
    files = {script: (programs / script).read_text("utf-8") for script in scripts}
    for name, column in period.items():
        files[f"{name}.csv"] = "".join(f"{value:g}\n" for value in column)
    files["rain_minutes.csv"] = "".join(f"{rain / 60:g}\n" * 60 for rain in period["rain"])
    files["steps.txt"] = f"{len(period)}\n"
    return files | {_CARRIED[name]: json.dumps(layers) for name, layers in weights.items()}


def _plan(weights: dict[str, Any], whole: bool) -> str:
    programs = [
        {
            "name": name,
            "command": [sys.executable, *line.split(), f"model-{name}.csv"],
            "output": f"model-{name}.csv",
            "files": [line.split()[0], *_CARRIED.get(name, "").split()],
        }
        for name, (line, *_) in MODELS.items()
        if name in weights or ".json" not in line
    ]
    observations = {"file": "flow.csv", "bins": "paper", "calibration_folder": "calibration"}
    samples = {} if whole else {"sample_folders": list(_SAMPLES)}
    return tomli_w.dumps({"observations": observations | samples, "program": programs})
