"""Peak memory while tracing a million system calls: python benchmarks/tracing.py

The peer is the paper's method: strace writes a log, and awk sums it. Exits with 1 if the count
is wrong, or if hydrobit and strace together need 200 MB.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from hydrobit.cost.meter import cost

CALLS = 1_000_000
COMMAND = ["dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={CALLS // 2}", "status=none"]


def main() -> int:
    start = time.perf_counter()
    written = cost(COMMAND, meter="io", repeats=1)["io"]["write_bits"]
    ours = time.perf_counter() - start
    users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = sum(resource.getrusage(user).ru_maxrss for user in users) / 1024

    with TemporaryDirectory() as folder:
        log = Path(folder) / "log"
        start = time.perf_counter()
        subprocess.run(["strace", "-o", log, "-e", "trace=read,write", *COMMAND], check=True)
        subprocess.run(["awk", "-F=", "{sum += $2}", log], check=True)
        peer = time.perf_counter() - start
        logged = log.stat().st_size / 2**20

    print(f"Bits written: {written:,.0f}, of {4 * CALLS:,}")
    print(f"Peak memory of hydrobit and strace: {peak:.0f} MB, and no log")
    print(f"Log of the paper's method: {logged:.0f} MB")
    print(f"Time, as a ratio to the paper's method: {ours / peer:.2f}")
    return int(written != 4 * CALLS or peak >= 200)


if __name__ == "__main__":
    sys.exit(main())
