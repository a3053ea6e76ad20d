"""Running a command within a time limit, and leaving no process behind."""

import os
import selectors
import shlex
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from hydrobit.errors import HydrobitError, InputError

TIME_LIMIT = 3600.0
_CHUNK = 1 << 16
_ERROR_BYTES = 2000


class CommandError(HydrobitError):
    """A command ended with an error. `errors` is the end of what it wrote to standard error."""

    def __init__(self, message: str, errors: str) -> None:
        super().__init__(f"{message} Its error output:\n{errors}" if errors else message)
        self.errors = errors


@dataclass(frozen=True)
class Job:
    """A command, the folder that it starts in, and the seconds that one run may take."""

    command: Sequence[str]
    folder: Path
    time_limit: float = TIME_LIMIT

    def __post_init__(self) -> None:
        if not self.command or any("\0" in word for word in self.command):
            raise InputError("Give a command to run, as in: hydrobit cost -- python model.py")
        check_time_limit(self.time_limit)
        program = self.command[0]
        if not shutil.which(self.folder / program if "/" in program else program):
            raise InputError(
                f"Cannot run {program!r}: no such executable. Give the program and each argument "
                "as separate words, with ./ before a program in the same folder."
            )

    def named_files(self) -> list[Path]:
        """The existing files that the command line names. A program from PATH is not one."""
        program, *arguments = self.command
        words = [program] * ("/" in program) + arguments
        words += [word.partition("=")[2] for word in arguments]
        # Unlike Path.is_file, this takes a word that is too long for a file name.
        paths = [self.folder / word for word in words]
        return [path.resolve() for path in paths if os.path.isfile(path)]  # noqa: PTH113


def check_time_limit(seconds: float) -> None:
    if not seconds > 0:
        raise InputError(f"--time-limit must be above 0 seconds, not {seconds}.")


def run(
    job: Job,
    tool: Callable[[Path], Sequence[str]] = lambda log: (),
    read_line: Callable[[bytes], None] = lambda line: None,
) -> dict[str, str]:
    """Run the job, under the command that `tool` makes from the path of its log.

    The log is a pipe whose lines go to `read_line`, so a long run fills neither disk nor memory.
    Returns the names of the job's two output streams, by the names that Linux gives them.
    """
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory(prefix="hydrobit-"))) / "log"
        os.mkfifo(path)
        log = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        stack.callback(os.close, log)
        # Valgrind closes and reopens its log at each exec, which must not look like the end.
        holder = stack.enter_context(path.open("wb"))
        process = stack.enter_context(_started([*tool(path), *job.command], job.folder))
        assert process.stdout and process.stderr
        # Not /dev/null: some programs notice it and skip their work.
        output, error = process.stdout.fileno(), process.stderr.fileno()
        selector = stack.enter_context(selectors.DefaultSelector())
        for stream in (log, output, error):
            selector.register(stream, selectors.EVENT_READ)

        deadline = time.monotonic() + job.time_limit
        partial = errors = b""
        while streams := selector.get_map():
            if time.monotonic() > deadline:
                raise HydrobitError(
                    f"Stopped {shlex.join(job.command)} after {job.time_limit:g} s. Raise "
                    "--time-limit, or use --meter io: Valgrind is tens of times slower."
                )
            if list(streams) == [log] and process.poll() is not None:
                holder.close()
            for key, _ in selector.select(0.02):
                chunk = os.read(key.fd, _CHUNK)
                if not chunk:
                    selector.unregister(key.fd)
                elif key.fd == error:
                    errors = (errors + chunk)[-_ERROR_BYTES:]
                elif key.fd == log:
                    *lines, partial = (partial + chunk).split(b"\n")
                    for line in lines:
                        read_line(line)
                    if len(chunk) < _CHUNK // 8:
                        time.sleep(0.002)  # Waking for every line would slow the tracer down.
        if status := process.wait():
            ending = f"status {status}" if status > 0 else f"signal {-status}"
            raise CommandError(
                f"{shlex.join(job.command)} failed with {ending}.",
                errors.decode(errors="replace").strip(),
            )
        return {
            f"pipe:[{os.fstat(output).st_ino}]": "standard output",
            f"pipe:[{os.fstat(error).st_ino}]": "standard error",
        }


@contextmanager
def _started(command: Sequence[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            # Python's random hashes would move its memory count from run to run.
            env={"PYTHONHASHSEED": "0", **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise HydrobitError(f"Cannot run {command[0]}: {error.strerror}.") from error
    with process:
        try:
            yield process
        finally:
            # The group holds orphans; the tree holds children that left the group.
            alive = process.poll() is None
            children = psutil.Process(process.pid).children(recursive=True) if alive else []
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            for child in children:
                with suppress(psutil.Error):
                    child.kill()
