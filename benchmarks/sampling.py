"""The posterior beside spotpy's DREAM, and Sobol indices."""

import json
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from searching import command
from timing import peer, process, row

import hydrobit as hb


def rows():
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    record = hb.example()
    for _ in range(2):  # The first one loads the sampler, as the peer's imports are left out too.
        started = time.perf_counter()
        found = hb.posterior("GR4J", record, calibration="1980:1988")
        seconds = time.perf_counter() - started
    ours, (theirs, draws) = found.parameters["effective_draws"].min(), peer("dream_gr4j")[1]
    yield row("An effective draw of GR4J", seconds / ours, "DREAM on grsuite", theirs / draws, 50)

    with TemporaryDirectory() as folder:
        fit, out = Path(folder, "fit"), Path(folder, "posterior")
        size = len(hb.discover(record, max_parameters=20, out=fit).parameters)
        seconds, memory, _ = process("-m", "hydrobit", "posterior", fit, "--out", out)
        rhat = pd.read_csv(out / "parameters.csv")["rhat"].max()
        assert json.loads((out / "posterior.json").read_bytes())["converged"]
        yield row(f"Posterior of {size} parameters (R-hat {rhat:.3f})", seconds, "limit", 60, 1)
        yield row("The same, memory", memory, "limit", 1000, 1, "MB")
        for label, model in (("GR4J", ("GR4J", "--example")), ("that model", (fit,))):
            seconds, memory = command("sensitivity", *model, "--samples", 1_000_000)
            yield row(f"Sobol indices of {label}, a million runs", seconds, "limit", 60, 1)
            yield row("The same, memory", memory, "limit", 1000, 1, "MB")
