"""The cost of any program: repeated runs under each meter, less a baseline, per time step."""

import math
import os
import shlex
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import variance
from typing import Any

from hydrobit.cost.memory import visits
from hydrobit.cost.process import TIME_LIMIT, Job
from hydrobit.cost.traffic import PARTS, traffic
from hydrobit.errors import HydrobitError, InputError, unknown, warn

Command = str | Sequence[str | os.PathLike[str]]
Counts = Counter[tuple[str, ...]]

PAGE_CACHE = Path("/proc/sys/vm/drop_caches")
# Each meter's system package, its function, and what it counts.
_METERS: dict[str, tuple[str, Callable[[Job], Counts], tuple[str, ...]]] = {
    "io": ("strace", traffic, ("read_bits", "write_bits")),
    "memory": ("valgrind", visits, ("load_bits", "store_bits", "instructions")),
}


def cost(
    command: Command,
    *,
    meter: str = "both",
    repeats: int = 3,
    steps: int = 1,
    baseline: Command | None = None,
    time_limit: float = TIME_LIMIT,
    drop_cache: bool = False,
    folder: str | os.PathLike[str] = ".",
) -> dict[str, Any]:
    """Measure the bits that a program moves, children and threads included.

    Parameters
    ----------
    command
        The program and its arguments. One string is split into words, and no shell sees it.
    meter
        "io" (strace), "memory" (Valgrind) or "both".
    repeats
        Runs under each meter.
    steps
        Every count is divided by this number of time steps.
    baseline
        A command whose counts are subtracted, such as an interpreter that does nothing.
    time_limit
        Seconds that one run may take.
    drop_cache
        Empty the whole system's page cache before each run. Needs root.
    folder
        Where the commands start.

    Returns
    -------
    dict
        Under "io", `read_bits`, `write_bits`, and their split into `parts` and `files`. Under
        "memory", `load_bits`, `store_bits` and `instructions`. All are means over the repeats.
        Each meter also has `total_bits` and its standard deviation `spread_bits`.
    """
    check_repeats(repeats)
    if not steps >= 1:
        raise InputError(f"--steps must be 1 or more, not {steps}.")
    jobs = [(1, Job(_words(command), Path(folder).resolve(), time_limit))]
    if baseline is not None:
        jobs.append((-1, Job(_words(baseline), Path(folder).resolve(), time_limit)))

    result: dict[str, Any] = {"repeats": repeats, "steps": steps}
    for name in meters(meter):
        _, measure, quantities = _METERS[name]
        sums: Counts = Counter()
        variances = 0.0
        for sign, job in jobs:
            totals = []
            for _ in range(repeats):
                if drop_cache:
                    _drop_cache()
                counts = measure(job)
                sums.update({key: sign * count for key, count in counts.items()})
                totals.append(counts.total() - counts["instructions",])
            variances += variance(totals) if repeats > 1 else math.nan
        result[name] = _means(sums, quantities, repeats * steps)
        result[name]["spread_bits"] = math.sqrt(variances) / steps
        if name == "io":
            result[name] |= _split(sums, repeats * steps)
        if result[name]["total_bits"] < 0:
            warn(f"The baseline costs more than the command, so the {name} count is negative.")
    return result


def meters(choice: str) -> list[str]:
    """The names of the chosen meters, once it is certain that their tools are there."""
    if choice not in (*_METERS, "both"):
        raise unknown("meter", choice, [*_METERS, "both"])
    names = list(_METERS) if choice == "both" else [choice]
    if sys.platform != "linux":
        raise HydrobitError("The meters need Linux. Run this in a container or under WSL.")
    for name in names:
        if not shutil.which(tool := _METERS[name][0]):
            raise HydrobitError(
                f"The {name} meter needs {tool}, which is not on the PATH. Install it "
                f"(apt install {tool}, or dnf install {tool}), or choose another --meter."
            )
    return names


def check_repeats(repeats: int) -> None:
    if not 1 <= repeats <= 1000:
        raise InputError(f"--repeats must be from 1 to 1000, not {repeats}.")


def _words(command: Command) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else list(map(str, command))
    except ValueError as error:
        raise InputError(f"Cannot split {command!r} into words: {error}.") from error


def _means(sums: Counts, quantities: Sequence[str], divisor: int) -> dict[str, Any]:
    means = {
        quantity: sum(count for key, count in sums.items() if key[0] == quantity) / divisor
        for quantity in quantities
    }
    return means | {"total_bits": means[quantities[0]] + means[quantities[1]]}


def _split(sums: Counts, divisor: int) -> dict[str, Any]:
    parts = dict.fromkeys(PARTS, 0)
    files = []
    for (direction, part, file), count in sums.most_common():
        parts[part] += count
        if count:
            access = direction.removesuffix("_bits")
            files.append({"file": file, "part": part, "access": access, "bits": count / divisor})
    return {"parts": {part: count / divisor for part, count in parts.items()}, "files": files}


def _drop_cache() -> None:
    try:
        with PAGE_CACHE.open("w") as control:
            os.sync()
            control.write("3")
    except OSError as error:
        raise HydrobitError(
            f"Cannot drop the page cache: {error.strerror}. That needs root, outside a container. "
            "Leave out --drop-cache: the counts do not depend on the cache."
        ) from error
