"""Calibration, discovery and GLUE, mostly through the command line in a new process."""

import json
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
from timing import peer, process, row

import hydrobit as hb
from hydrobit.engine import compiled
from hydrobit.engine.compiler import jit


def command(*arguments):
    """Wall seconds, MB, and the folder's summary and candidates if it has them."""
    with TemporaryDirectory() as folder:
        seconds, memory, _ = process("-m", "hydrobit", *arguments, "--out", folder)
        if not (Path(folder) / "summary.json").exists():
            return seconds, memory
        summary = json.loads((Path(folder) / "summary.json").read_bytes())
        return seconds, memory, summary, pd.read_csv(Path(folder) / "candidates.csv")


def kernel_share():
    """The share of a default search's processor time that is spent in compiled code."""
    spent, function = [], jit.Function

    def timed(address):
        def call(*arguments):
            started = time.process_time()
            function(address)(*arguments)
            spent.append(time.process_time() - started)

        return call

    compiled._compiled.cache_clear()
    with patch.object(jit, "Function", timed), warnings.catch_warnings(action="ignore"):
        started = time.process_time()
        hb.discover(hb.example(), workers=1)
    compiled._compiled.cache_clear()
    return sum(spent) / (time.process_time() - started)


def rows():
    for model in ("GR4J", "GR5J", "GR6J"):
        ours, theirs = (
            min(peer(f"{who}_calibration", model)[1] for _ in range(3))
            for who in ("hydrobit", "grsuite")
        )
        for place, when in enumerate(("first in a process", "again")):
            work = f"Calibrating {model}, {when} (KGE {ours[2]:.4f})"
            yield row(work, ours[place], f"grsuite ({theirs[2]:.4f})", theirs[place], 3)

    seconds, memory, _, table = command(
        "discover", "--example", "--library", "superflex", "--objective", "nse"
    )
    theirs, (nse,) = peer("sce_m04")
    m04 = table.set_index("name").loc["M04", "calibration_nse"]
    yield row(
        f"All twelve, two cores (M04's NSE {m04:.4f})",
        seconds,
        f"SuperflexPy and SCE-UA, M04 alone ({nse:.4f})",
        theirs,
        3,
    )
    yield row("The same, memory", memory, "limit", 500, 1, "MB")

    seconds, _, summary, _ = command(
        "discover", "--example", "--objective", "kge", "--effort", "quick"
    )
    theirs, (count, their_kge) = peer("holmes_library")
    kge = summary["scores"]["calibration"]["simulated"]["kge"]
    each = seconds / summary["structures_tried"]
    yield row(
        f"Fitting a library, per structure (KGE {kge:.3f})",
        each,
        f"holmes-rs ({their_kge:.3f})",
        theirs / count,
        5,
    )

    yield row(
        "`discover --effort quick`",
        command("discover", "--example", "--effort", "quick")[0],
        "limit",
        5,
        1,
    )
    seconds, memory, summary, _ = command("discover", "--example", "--workers", 2)
    yield row(f"`discover`, {summary['structures_tried']} structures", seconds, "limit", 30, 1)
    yield row("The same, memory", memory, "limit", 1000, 1, "MB")
    yield row(
        "The same, two cores",
        seconds,
        "one core",
        command("discover", "--example", "--workers", 1)[0],
        1.85,
    )
    yield row(
        "The same, share of time outside kernels", 100 - 100 * kernel_share(), "limit", 40, 1, "%"
    )

    seconds, memory = command("glue", "M04", "--example", "--samples", 1_000_000)
    yield row(f"GLUE on a million sets ({seconds:.0f} s), memory", memory, "limit", 1000, 1, "MB")
    yield row(
        "`study objectives --effort quick`",
        command("study", "objectives", "--effort", "quick")[0],
        "limit",
        60,
        1,
    )
