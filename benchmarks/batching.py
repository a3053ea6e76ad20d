"""A batch's throughput, memory and overhead on two cores.

Needs Linux, the extra `cluster`, and HYDROBIT_DATA. Every fit is a quick search of the paper's
library.
"""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd
import psutil
from distributed import Client, get_task_stream
from timing import row

import hydrobit as hb

SHORT = 1096
IN_TURN = """
import pathlib, sys, hydrobit
for file in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    hydrobit.discover(file, out=f"{sys.argv[2]}/{file.stem}", effort="quick", library=sys.argv[3])
"""


def timed(cores, *arguments):
    """Seconds that a new Python takes, held to that many cores."""
    chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    command = ["taskset", "-c", chosen, sys.executable, "-W", "ignore", *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start


def throughput(files, home, library):
    (data := home / "whole").mkdir()
    for file in files:
        (data / file.name).symlink_to(file)
    batch = ("-m", "hydrobit", "batch", data, "--effort", "quick", "--library", library, "--out")
    two = timed(2, *batch, home / "two")
    work = f"Batch of {len(files)} catchments on two cores"
    yield row(work, two, "the batch on one core", timed(1, *batch, home / "one"), 1.8)
    # One process for all, so that the peer too starts and compiles only once.
    in_turn = timed(2, "-c", IN_TURN, data, home / "turn", library)
    yield row(work, two, "discover on each in turn", in_turn, 1)


@contextmanager
def cluster(home):
    """A client, and the processes of its scheduler and two workers, all on loopback."""
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    file = home / "scheduler.json"
    # As docs/batch.md advises. The profiler's history is Dask's memory, not the batch's.
    settings = os.environ | {"DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False"}
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *quiet]
            process = stack.enter_context(
                psutil.Popen(command, stderr=subprocess.DEVNULL, env=settings)
            )
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            if scheduler.poll() is not None:
                raise RuntimeError("The scheduler did not start.")
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        single = ("--nthreads", "1", "--no-nanny", "--local-directory", home)
        workers = [start("worker", address, *single) for _ in range(2)]
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2, timeout=60)
        yield client, scheduler, workers


def write_short(files, folder, count):
    """Different three-year pieces of the records, each with discharge throughout."""
    folder.mkdir()
    pieces = []
    for file in files:
        table = pd.read_csv(file)
        for first in range(0, len(table) - SHORT, 365):
            piece = table[first : first + SHORT]
            if piece["discharge"].notna().all() and (piece["discharge"] > 0).mean() > 0.5:
                pieces.append((first, file.stem, piece))
    for first, name, piece in sorted(pieces, key=lambda entry: entry[:2])[:count]:
        piece.to_csv(folder / f"{name}_{first}.csv", index=False)


def endurance(files, home, library, count):
    write_short(files, home / "short", count)
    with cluster(home) as (client, scheduler, workers):
        watched, memory = {"client": [psutil.Process()], "workers": workers}, []

        def sample(*_):
            memory.append({k: sum(p.memory_info().rss for p in v) for k, v in watched.items()})

        settings = {"effort": "quick", "library": library, "progress": sample}
        scheduling = -sum(scheduler.cpu_times()[:2])
        with get_task_stream(client) as stream:
            table = hb.batch(home / "short", out=home / "many", scheduler=client, **settings)
        scheduling += sum(scheduler.cpu_times()[:2])
    if len(table) != count or (table["status"] != "ok").any():
        raise RuntimeError(f"Not all {count} short catchments were fitted.")
    for name in watched:
        sizes = [entry[name] / 2**20 for entry in memory]
        early, late = median(sizes[count // 6 : count // 3]), median(sizes[-count // 6 :])
        work = f"Memory of the {name} at the end of {count} catchments"
        yield row(work, late, "the same a quarter of the way", early, 0.9, unit="MB")
    spans = [s for task in stream.data for s in task["startstops"] if s["action"] == "compute"]
    busy = sum(span["stop"] - span["start"] for span in spans)
    offered = len(workers) * (max(s["stop"] for s in spans) - min(s["start"] for s in spans))
    overhead = 100 * (offered - busy + scheduling) / offered
    yield row("Workers' idle time plus the scheduler's CPU", overhead, "limit", 5, 1, unit="%")


def rows(catchments=60, short=600, library="superflex"):
    files = sorted((Path(os.environ["HYDROBIT_DATA"]).resolve() / "catchments").glob("*.csv"))
    with TemporaryDirectory() as home:
        yield from throughput(files[:catchments], Path(home), library)
    with TemporaryDirectory() as home:
        yield from endurance(files, Path(home), library, short)
