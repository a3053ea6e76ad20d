"""Tracing a million system calls, beside the paper's way of logging them all and then adding up."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from timing import process, row

CALLS = 1_000_000
COMMAND = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={CALLS // 2}", "status=none"]
SCRIPT = f"""
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from hydrobit.cost.meter import cost

assert cost({COMMAND}, meter="io", repeats=1)["io"]["write_bits"] == {4 * CALLS}
print(sum(getrusage(user).ru_maxrss for user in (RUSAGE_SELF, RUSAGE_CHILDREN)) / 1024)
"""


def rows():
    seconds, _, peak = process("-c", SCRIPT)
    yield row("Tracing a million system calls, memory", float(peak), "limit", 200, 1, "MB")
    with TemporaryDirectory() as folder:
        log, started = Path(folder) / "log", perf_counter()
        subprocess.run(["strace", "-o", log, "-e", "trace=read,write", *COMMAND], check=True)
        subprocess.run(["awk", "-F=", "{sum += $2}", log], check=True)
        yield row("The same, time", seconds, "strace and awk", perf_counter() - started, 1)
