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
subprocess.run(sys.argv[1:], check=True)
seconds = time.perf_counter() - started
print("\\n", seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024, end="")
"""


def process(*arguments, python=sys.executable):
    """Wall seconds, peak MB and output of a new Python process."""
    command = [sys.executable, "-c", _WATCH, python, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    output, _, figures = done.stdout.rpartition("\n")
    return *map(float, figures.split()), output


def peer(name, *arguments):
    """Wall seconds and the numbers that a function of peers.py gives in a new process.
    holmes-rs has no build for our Python, and runs in an environment of its own."""
    python = os.environ["HYDROBIT_HOLMES"] if name.startswith("holmes") else sys.executable
    script = Path(__file__).with_name("peers.py")
    seconds, _, output = process(script, name, *arguments, python=python)
    return seconds, [float(word) for word in output.splitlines()[-1].split()]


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
