"""Reading a long CSV file beside a bare pandas.read_csv, and how the cost grows with length."""

import time
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import hydrobit as hb

ROWS = 1_000_000


def write(path, length):
    random = np.random.default_rng(1)
    rain = random.gamma(0.1, 1.2, length)
    columns = {
        "precipitation": rain.round(2),
        "pet": random.uniform(0, 0.15, length).round(3),
        "temperature": random.normal(9, 7, length).round(1),
        "discharge": np.where(random.random(length) < 0.02, np.nan, 0.02 + 0.3 * rain).round(4),
    }
    dates = pd.date_range("1900-01-01", periods=length, freq="h", name="date")
    pd.DataFrame(columns, dates).to_csv(path)
    return path


def fastest(*works):
    """The best of five for each, in turns, so that a busy machine slows all alike."""
    best = [np.inf] * len(works)
    for _ in range(5):
        for place, work in enumerate(works):
            start = time.perf_counter()
            work()
            best[place] = min(best[place], time.perf_counter() - start)
    return best


def peak_bytes(path):
    tracemalloc.start()
    hb.read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows():
    with TemporaryDirectory() as folder:
        long = write(Path(folder, "long.csv"), ROWS)
        short = write(Path(folder, "short.csv"), ROWS // 10)
        ours, theirs, tenth = fastest(
            lambda: hb.read(long),
            lambda: pd.read_csv(long, parse_dates=["date"]),
            lambda: hb.read(short),
        )
        yield {
            "work": "Read a million-row CSV",
            "ours": ours,
            "peer": "pandas.read_csv with dates",
            "theirs": theirs,
            "target": 0.5,
        }
        # Linear growth gives 1 and quadratic 0.1. The margin is for the processor's caches.
        growth = {"peer": "10 × a tenth of the rows", "target": 0.8}
        yield growth | {"work": "Time to read a million rows", "ours": ours, "theirs": 10 * tenth}
        yield growth | {
            "work": "Peak memory to read a million rows",
            "ours": peak_bytes(long) / 1e6,
            "theirs": 10 * peak_bytes(short) / 1e6,
            "unit": "MB",
        }


if __name__ == "__main__":
    print(pd.DataFrame(rows()).to_string(index=False))
