"""Seconds for each use at default settings, as a command and in Python, on small and large data.

python benchmarks/commands.py [WORD]...

Words choose rows. A command is a new process, and writes its files. The Python call gets the same
files in a process that has imported everything, and writes nothing that it need not.
"""

import sys
import time
import warnings
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from skill import DATA, sample
from timing import process

import hydrobit as hb

SIZES = {"small": (7, 3), "large": (30, 12)}
"""The daily years of a record, and how many catchments are learnt from."""
USES = {
    "inspect": ("inspect", ["river.csv"], {}),
    "calibrate GR4J": ("calibrate", ["GR4J", "river.csv"], {}),
    "discover": ("discover", ["river.csv"], {}),
    "discover, two rain records": ("discover", ["rains.csv"], {"precipitation": ["rain", "other"]}),
    "discover, ungauged": ("discover", ["weather.csv"], {"ungauged": True}),
    "simulate": ("simulate", ["result", "weather.csv"], {}),
    "forecast": ("forecast", ["result"], {"weather": "coming.csv"}),
    "hindcast": ("hindcast", ["result"], {}),
    "scenario": ("scenario", ["result"], {"warming": 2}),
    "extremes": ("extremes", ["result"], {}),
    "fill": ("fill", ["result"], {}),
    "posterior of GR4J": ("posterior", ["GR4J", "river.csv"], {}),
    "sensitivity of GR4J": ("sensitivity", ["GR4J", "river.csv"], {}),
    "network of three gauges": ("network", ["gauges/manifest.csv"], {}),
    "learn": ("learn", ["region"], {"out": "prior.json", "force": True}),
}
WRITE_A_TABLE = ("simulate", "forecast", "hindcast", "fill")


def write_files(years, catchments):
    rows, rng = round(years * 365.25), np.random.default_rng(0)
    whole = hb.read(DATA / "catchments" / "ch_2034.csv").data.round(3)
    river = whole[:rows].copy()
    river.iloc[rows // 2 : rows // 2 + 60, river.columns.get_loc("discharge")] = np.nan
    river.to_csv("river.csv")
    other = river["precipitation"] * rng.lognormal(0, 0.3, rows)
    river.rename(columns={"precipitation": "rain"}).assign(other=other).to_csv("rains.csv")
    river.drop(columns="discharge").to_csv("weather.csv")
    whole[rows : rows + 15].drop(columns="discharge").to_csv("coming.csv")
    hb.discover("river.csv", out="result")
    for folder in ("region", "gauges"):
        Path(folder).mkdir()
    for path in sample("learn", "ch")[:catchments]:
        hb.read(path).data[:rows].to_csv(f"region/{path.stem}.csv")
    gauges = pd.read_csv(DATA / "severn" / "manifest.csv", dtype=str)[1:4]
    gauges.assign(downstream=[None, *gauges["name"][:2]], distance=None).to_csv(
        "gauges/manifest.csv", index=False
    )
    for file in gauges["file"]:
        pd.read_csv(DATA / "severn" / file)[:rows].to_csv(f"gauges/{file}", index=False)


def both_ways(number, name, arguments, options):
    words = [*arguments]
    for key, value in options.items():
        text = ",".join(value) if isinstance(value, list) else value
        words += [f"--{key}"] if value is True else [f"--{key}", text]
    if name not in ("inspect", "extremes", "learn"):
        words += ["--out", f"out{number}{'.csv' * (name in WRITE_A_TABLE)}"]
    command = process("-m", "hydrobit", name, *words)[0]
    function, started = getattr(hb, name), time.perf_counter()
    function(*arguments, **options)
    return {"command": command, "Python": time.perf_counter() - started}


def main():
    warnings.simplefilter("ignore", hb.HydrobitWarning)
    chosen = [use for use in USES if any(word in use for word in sys.argv[1:] or [""])]
    found = {use: {} for use in chosen}
    for size, amounts in SIZES.items():
        with TemporaryDirectory() as folder, chdir(folder):
            write_files(*amounts)
            for number, use in enumerate(chosen):
                times = both_ways(number, *USES[use])
                found[use] |= {f"{size}, {way}": seconds for way, seconds in times.items()}
    print(pd.DataFrame(found).T.round(2).to_string())


if __name__ == "__main__":
    main()
