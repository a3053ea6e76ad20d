"""A forecast, a hindcast and climate scenarios, each as a whole process on a saved result."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import process, row

import hydrobit as hb


def commands(folder):
    """Write the example's result and the weather, and give each command's arguments."""
    record, rng = hb.example(), np.random.default_rng(0)
    hb.discover(record, out=(result := folder / "result"))
    weather = record.data.drop(columns="discharge")

    def write(name, table, start):
        dates = pd.date_range(start, periods=len(table), name="date")
        table.set_axis(dates).round(2).to_csv(folder / f"{name}.csv")
        return folder / f"{name}.csv"

    state, today = folder / "state.json", write("today", record.data[31:32], "1989-02-01")
    hb.forecast(result, past=write("past", record.data[:31], "1989-01-01"), save_state=state)
    members = [write(f"member{n}", weather[n : n + 15], "1989-02-02") for n in range(50)]
    climates = []
    for number in range(30):
        days = (rng.integers(10, size=(100, 1)) * 365.25).astype(int) + np.arange(366)
        table = weather.iloc[days.clip(max=len(weather) - 1).ravel()].drop(columns="pet")
        table["temperature"] += np.linspace(0, 4, len(table))
        climates.append(write(f"climate{number}", table[:36525], "1979-01-01"))
    resumed = "--from-state", state, "--save-state", state
    return {
        "forecast": [result, today, *resumed, "--weather", *members, "--out", folder / "f.csv"],
        "hindcast": [result, "--leads", "1,3,7", "--out", folder / "h.csv"],
        "scenario": [result, "--weather", *climates, "--out", folder / "scenarios"],
    }


def rows():
    with tempfile.TemporaryDirectory() as folder:
        arguments = commands(Path(folder))
        for command, work, limit in (
            ("forecast", "Forecast of 50 members for 15 days, from a saved state", 2),
            ("hindcast", "Hindcast of ten daily years at three leads", 5),
            ("scenario", "30 climate scenarios of 100 years", 30),
        ):
            runs = (process("-m", "hydrobit", command, *arguments[command]) for _ in range(3))
            seconds, memory, _ = min(runs)
            yield row(work, seconds, "limit", limit, 1)
        yield row("Their peak memory", memory, "limit", 1024, 1, "MB")


if __name__ == "__main__":
    print(pd.DataFrame(rows()).to_string())
