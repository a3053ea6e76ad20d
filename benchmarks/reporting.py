"""Writing the report of ten daily years in a new process, imports included."""

import os
import subprocess
import sys
import tempfile

import pandas as pd

import hydrobit as hb

PROGRAM = """
import sys, time, hydrobit
from hydrobit.runtime.files import write
from pathlib import Path
result = hydrobit.load(sys.argv[1])
start = time.perf_counter()
from hydrobit.report import page
write(Path(sys.argv[1]) / "again.html", page(result))
print(time.perf_counter() - start)
"""


def seconds(folder, cache):
    # Python's own compiled files go beside the cache, as installing with pip would leave them.
    settings = {"XDG_CACHE_HOME": f"{folder}/{cache}", "PYTHONPYCACHEPREFIX": f"{folder}/python"}
    environment = os.environ | settings | {"PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", PROGRAM, folder], env=environment))


def rows():
    with tempfile.TemporaryDirectory() as folder:
        hb.discover(hb.example(), effort="quick", out=folder)
        seconds(folder, "warm")
        for work, caches in (
            ("Report of ten daily years", ["warm"] * 3),
            ("The first such report on a machine", ["empty", "void"]),
        ):
            ours = min(seconds(folder, cache) for cache in caches)
            yield {"work": work, "ours": ours, "peer": "limit", "theirs": 2, "target": 1}


if __name__ == "__main__":
    print(pd.DataFrame(rows()).to_string())
