"""What every benchmark shares."""

import os
import subprocess
import sys
import timeit
from dataclasses import replace
from pathlib import Path

import hydrobit as hb


def fastest(work, number=1, repeat=7):
    """Seconds for one call: the best of several, after one that compiles."""
    work()
    return min(timeit.repeat(work, number=number, repeat=repeat)) / number


# A child's peak memory starts at its parent's, so a small process stands in between.
_WATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
seconds = time.perf_counter() - started
print("\\n", seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, end="")
"""


def process(*arguments):
    """Wall seconds, peak MB and output of a new Python process."""
    command = [sys.executable, "-c", _WATCH, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    output, _, figures = done.stdout.rpartition("\n")
    return *map(float, figures.split()), output


def row(work, ours, peer, theirs, target, unit="s"):
    """`target` is the least that theirs / ours should be."""
    return {
        "work": work,
        "ours": ours,
        "peer": peer,
        "theirs": theirs,
        "target": target,
        "unit": unit,
    }


def catchment(name, steps):
    record = hb.read(Path(os.environ["HYDROBIT_DATA"]) / "catchments" / f"{name}.csv")
    return replace(record, data=record.data[-steps:])
