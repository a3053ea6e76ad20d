"""The same calls in this version and in 0.1.0, each in a new process."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from timing import row

# It prints seconds, and uses only what both versions have.
SETS = """
import timeit, numpy as np, pandas as pd, hydrobit as hb
record, rng, sets = hb.example(), np.random.default_rng(1), {{}}
for name, p in hb.model("M04").definitions.items():
    at = rng.random(1024)
    at = at if {whole} else (p.scaled(p.typical) + p.spread * (2 * at - 1)).clip(0, 1)
    sets[name] = p.low * (p.high / p.low) ** at if p.log else p.low + (p.high - p.low) * at
sets = pd.DataFrame(sets)
run = lambda: hb.simulate("M04", record, sets, precision="{precision}", workers=1)
print(min(timeit.repeat(run, number=1, repeat=8)))
"""


def command(python, *arguments, cache=None):
    with TemporaryDirectory() as folder:
        more = {"XDG_CACHE_HOME": folder} if cache == "empty" else {}
        out = ["--out", f"{folder}/out"] if len(arguments) > 1 else []
        started = time.perf_counter()
        words = [python, "-m", "hydrobit", *arguments, *out]
        subprocess.run(words, check=True, capture_output=True, env=os.environ | more)
        return time.perf_counter() - started


def rows():
    if not (released := os.environ.get("HYDROBIT_RELEASE")):
        return
    both = sys.executable, released
    for work, arguments, cache, target in (
        ("`discover`", ("discover", "--example"), None, 3),
        ("`discover`, the first time on a machine", ("discover", "--example"), "empty", 1),
        ("`calibrate GR4J`", ("calibrate", "GR4J", "--example"), None, 1),
        ("`calibrate HBV`", ("calibrate", "HBV", "--example"), None, 1),
        ("`--help`", ("--help",), None, 0.95),
    ):
        ours, theirs = (min(command(p, *arguments, cache=cache) for _ in range(3)) for p in both)
        yield row(work, ours, "0.1.0", theirs, target)
    for whole in (False, True):
        for precision in ("single", "double"):
            script = SETS.format(whole=whole, precision=precision)
            ours, theirs = (float(subprocess.check_output([p, "-c", script])) for p in both)
            work = f"M04, 1,024 sets, {precision}{', whole ranges' * whole}"
            yield row(work, ours, "0.1.0", theirs, 1.5)
