"""The I/O meter: bits that pass through the read and write system calls, counted by strace."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from hydrobit.cost.process import CommandError, Job, run
from hydrobit.errors import HydrobitError

PARTS = ("runtime", "program", "input", "output", "messages")

_READS = ("read", "readv", "pread64", "preadv", "preadv2", "recv", "recvfrom", "recvmsg")
_WRITES = ("write", "writev", "pwrite64", "pwritev", "pwritev2", "send", "sendto", "sendmsg")
# What each call does to its file descriptors, in the order of its arguments.
_CALLS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_READS, ("read_bits",)),
    **dict.fromkeys(_WRITES, ("write_bits",)),
    **dict.fromkeys(("copy_file_range", "splice", "tee"), ("read_bits", "write_bits")),
    **dict.fromkeys(("sendfile", "sendfile64"), ("write_bits", "read_bits")),
}
_START = re.compile(rb"(\d+) +(?:<\.\.\. )?(\w+)(\(| resumed>)")
_FILE = re.compile(rb"\d<((?:\\x[0-9a-f]{2})+)")
_MOVED = re.compile(rb"\) += (\d+)$")

_RUNTIME = re.compile(
    r"^(/usr(/local)?)?/(lib\w*|s?bin|share|include|etc|proc|sys)/"
    r"|/(site-packages|dist-packages|node_modules|__pycache__)/"
    r"|/lib(64)?/(python[\d.]+t?|R|julia|jvm|perl5|ruby)/"
    r"|(\.(so(\.\d+)*|pyc|jar|ji)|/pyvenv\.cfg)$"
)
SOURCE = re.compile(r"\.(py|r|jl|m|sh|js|pl|rb|lua|awk|jar)$", re.IGNORECASE)


@dataclass
class _Trace:
    """Running sums over strace's lines, by file and direction."""

    moved: Counter[tuple[bytes, str]] = field(default_factory=Counter)
    waiting: dict[bytes, list[bytes]] = field(default_factory=dict)

    def add(self, line: bytes) -> None:
        if not (start := _START.match(line)):
            return
        thread, call, opening = start.groups()
        # strace cuts a call's line in two when another thread comes between.
        files = _FILE.findall(line)
        if opening != b"(":
            files = self.waiting.pop(thread, []) + files
        if line.endswith(b"...>"):
            self.waiting[thread] = files
        elif moved := _MOVED.search(line):
            for position, direction in enumerate(_CALLS.get(call.decode(), ())):
                file = files[position] if position < len(files) else b""
                self.moved[file, direction] += 8 * int(moved[1])


def traffic(job: Job) -> Counter[tuple[str, ...]]:
    """Bits of one run, by ("read_bits" or "write_bits", part, file)."""
    trace = _Trace()
    try:
        streams = run(job, _strace, trace.add)
    except CommandError as error:
        if not trace.moved and re.search(r"strace: .*ptrace", error.errors, re.IGNORECASE):
            raise HydrobitError(
                "strace may not trace here, because ptrace is forbidden or a debugger is attached. "
                "Start the container with --cap-add=SYS_PTRACE, set kernel.yama.ptrace_scope "
                "to 1, or use --meter memory."
            ) from error
        raise
    named = {str(path) for path in job.named_files()}
    bits: Counter[tuple[str, ...]] = Counter()
    for (hexadecimal, direction), count in trace.moved.items():
        file = os.fsdecode(bytes.fromhex(hexadecimal.replace(b"\\x", b"").decode()))
        if file in streams:
            bits[direction, "output", streams[file]] += count
        elif file.startswith("/"):
            bits[direction, _part(file, direction, named), _printable(file)] += count
        else:
            # A pipe's or a socket's number differs from run to run.
            bits[direction, "messages", file.partition(":")[0] or "unknown"] += count
    return bits


def _strace(log: Path) -> list[str]:
    # With no data (-s 0) and paths in hexadecimal (-xx), nothing in a line is the program's text.
    # The ? lets a call be absent from this processor.
    calls = ",".join(f"?{call}" for call in _CALLS)
    filters = ["-e", f"trace={calls}", "-e", "signal=none", "-e", "verbose=none"]
    return ["strace", "-f", "-qq", "-y", "-xx", "-s", "0", *filters, "-o", str(log), "--"]


def _part(file: str, direction: str, named: set[str]) -> str:
    if file not in named and _RUNTIME.search(file):
        return "runtime"
    if direction == "write_bits":
        return "output"
    return "program" if SOURCE.search(file) else "input"


def _printable(file: str) -> str:
    return file if file.isprintable() else ascii(file)
