"""The memory meter: bits that a program loads and stores, counted by Valgrind's Lackey."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from hydrobit.cost.process import CommandError, Job, run
from hydrobit.errors import HydrobitError, warn

_LINE = re.compile(rb"==(\d+)== +(.*)")
_WIDTH = re.compile(rb"[IFVD](\d+) +(\d+) +(\d+) +\d+$")
_INSTRUCTIONS = re.compile(rb"guest instrs: +(\d+)$")


@dataclass
class _Process:
    # Valgrind announces each program that a process starts. A forked copy starts none.
    announcements: int = 0
    counts: Counter[str] = field(default_factory=Counter)

    @property
    def bits(self) -> int:
        return self.counts["load_bits"] + self.counts["store_bits"]


def visits(job: Job) -> Counter[tuple[str, ...]]:
    """Counts of one run, by ("load_bits",), ("store_bits",) and ("instructions",)."""
    processes: defaultdict[bytes, _Process] = defaultdict(_Process)

    def add(line: bytes) -> None:
        if not (parts := _LINE.match(line.replace(b",", b""))):
            return
        process, text = processes[parts[1]], parts[2]
        if text.startswith(b"Command:"):
            process.announcements += 1
        elif row := _WIDTH.match(text):
            width, loads, stores = map(int, row.groups())
            process.counts.update(load_bits=width * loads, store_bits=width * stores)
        elif row := _INSTRUCTIONS.match(text):
            process.counts.update(instructions=int(row[1]))

    try:
        run(job, _valgrind, add)
    except CommandError as error:
        if error.errors.startswith("valgrind:") or "signal 4." in str(error):
            raise HydrobitError(
                "Valgrind cannot run this program. Build it without AVX-512 (-march=native), "
                f"update Valgrind, or use --meter io. {error}"
            ) from error
        raise
    if not any(process.counts for process in processes.values()):
        raise HydrobitError("Valgrind reported no counts. Update it, or use --meter io.")
    _warn_of_limits(list(processes.values()))
    total = sum((process.counts for process in processes.values()), Counter[str]())
    return Counter({(name,): count for name, count in total.items()})


def _valgrind(log: Path) -> list[str]:
    return [
        "valgrind",
        "--command-line-only=yes",
        "--tool=lackey",
        "--detailed-counts=yes",
        "--trace-children=yes",
        "--vgdb=no",
        f"--log-file={str(log).replace('%', '%%')}",
        "--",
    ]


def _warn_of_limits(everyone: list[_Process]) -> None:
    """Lackey reports only when a process ends. Its counters are copied by fork and lost at exec."""
    copies = [process for process in everyone if not process.announcements]
    total = sum(process.bits for process in everyone)
    # A copy inherited no more than it ends with, and the largest count was really made.
    beside_largest = total - max(process.bits for process in everyone)
    if (share := min(sum(copy.bits for copy in copies), beside_largest) / total) > 0.01:
        warn(
            f"The memory count is an upper bound, and up to {share:.0%} of it is counted twice: "
            "a forked worker starts with its parent's count. Use threads or spawned processes."
        )
    if any(process.announcements > 1 for process in everyone):
        warn(
            "A process replaced itself with another program (exec), and its memory visits until "
            "then are not counted. That is harmless if it was only a launcher."
        )
    if not all(process.counts for process in everyone):
        warn("A child process was killed, so its memory visits are not counted.")
