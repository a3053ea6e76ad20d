"""What every benchmark shares."""

import os
import subprocess
import sys
import time
import timeit
from dataclasses import replace
from pathlib import Path

import hydrobit as hb


def fastest(work, number=1, repeat=7):
    """Seconds for one call: the best of several, after one that compiles."""
    work()
    return min(timeit.repeat(work, number=number, repeat=repeat)) / number


def process(*arguments, cwd=None):
    """Wall seconds, processor seconds, peak MB and output of a new Python process."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    child = subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    output = child.stdout.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    if status:
        raise RuntimeError(f"{command} failed")
    return (
        time.perf_counter() - started,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
        output,
    )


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
