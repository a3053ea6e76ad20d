"""Runners on processes of this machine, or on a Dask cluster.

Light to import, so that a new process is deaf to Ctrl-C before it loads anything slow.
"""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from multiprocessing import resource_tracker
from typing import Any

import psutil
lazy from loky import ProcessPoolExecutor

from hydrobit.errors import HydrobitError, InputError, optional, warn
from hydrobit.runtime.runner import Runner

type Task[Label] = tuple[Label, tuple[Any, ...]]

DIED = "The worker died on this catchment, perhaps for lack of memory. Try fewer workers."
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


def replies[Label](
    runner: Runner, work: Callable[..., Any], tasks: Iterable[Task[Label]]
) -> Iterator[tuple[Label, Any]]:
    """Each task's label and reply, as they finish. A failure's reply is a HydrobitError."""
    suspects: list[Task[Label]] = []
    # Two tasks a slot keep every core busy, and the memory independent of the batch's size.
    for task, future in _finished(runner, work, tasks, lambda: 2 * max(runner.slots(), 1)):
        if not future.cancelled() and isinstance(future.exception(), BrokenExecutor):
            suspects.append(task)
        else:
            yield task[0], _reply(future)
    # One dying process takes the whole local pool with it. Alone, only the culprit fails again.
    for task, future in _finished(runner, work, suspects, lambda: 1):
        yield task[0], _reply(future)


def _finished[Label](
    runner: Runner, work: Callable[..., Any], tasks: Iterable[Task[Label]], room: Callable[[], int]
) -> Iterator[tuple[Task[Label], Future[Any]]]:
    waiting, running = iter(tasks), dict[Future[Any], Task[Label]]()
    while True:
        for task in islice(waiting, max(room() - len(running), 0)):
            with _interrupts_held():
                running[runner.submit(work, *task[1])] = task
        if not running:
            return
        with _interrupts_held():  # Waking up often notices Ctrl-C, and workers that have joined.
            done = wait(running, 0.25, FIRST_COMPLETED).done
        for future in done:
            yield running.pop(future), future


def _reply(future: Future[Any]) -> Any:
    try:
        return future.result()
    except CancelledError:
        raise _lost() from None
    except Exception as error:
        died = isinstance(error, BrokenExecutor) or type(error).__name__ == "KilledWorker"
        return HydrobitError(DIED) if died else failure(error)


def failure(error: Exception) -> HydrobitError:
    """Any error as one of ours, on one line."""
    text = error.args[0] if isinstance(error, HydrobitError) else f"{type(error).__name__}: {error}"
    return HydrobitError(" ".join(text.split()))


def _lost() -> HydrobitError:
    return HydrobitError("The scheduler is gone. What has finished is kept: run the batch again.")


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it, however it ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put Ctrl-C off, since within an executor's code it can leave a lock held for ever."""
    caught = []
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, lambda *_: caught.append(True))
            stack.callback(signal.signal, signal.SIGINT, handler)
        if os.name == "posix":  # New processes inherit the mask, and so start up undisturbed.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
    if caught:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def processes(cores: int, tasks: int) -> Iterator[Runner]:
    """Loky's processes, unlike the standard library's, can be killed and need no `__main__`."""
    count, executors = min(cores, tasks), list[Any]()
    start = {
        "initializer": _follow,
        "initargs": (os.getpid(),),
        "env": dict.fromkeys(_THREADS, "1"),
    }

    def submit(*task: Any) -> Any:
        if executors:
            with suppress(BrokenExecutor):
                return executors[0].submit(*task)
        executors[:] = [ProcessPoolExecutor(count, **start)]
        if os.name == "posix":
            resource_tracker.ensure_running()  # Starting a tracker lifts the mask.
        with _interrupts_held():
            return executors[0].submit(*task)

    try:
        yield Runner(submit, lambda: count, cores // count)
    finally:
        for executor in executors:
            executor.shutdown(kill_workers=True)


@contextmanager
def cluster(scheduler: Any) -> Iterator[Runner]:
    """The Dask scheduler at an address, or behind a client, which is left open."""
    distributed = optional("distributed", "cluster")
    with ExitStack() as stack:
        if isinstance(scheduler, distributed.Client):
            client = scheduler
        elif not isinstance(scheduler, str) or not scheduler.strip():
            raise InputError("The scheduler is an address such as tcp://host:8786, or a Client.")
        else:
            try:
                # Results come through the scheduler, so that no other address is ever contacted.
                client = stack.enter_context(
                    distributed.Client(scheduler, set_as_default=False, direct_to_workers=False)
                )
            except ValueError as error:
                raise InputError(f"{scheduler!r} is no scheduler's address: {error}.") from None
            except OSError:
                raise HydrobitError(
                    f"No scheduler answers at {scheduler}. Start one with: dask scheduler"
                ) from None

        def slots() -> int:
            try:
                if client.status == "running":
                    return int(sum(client.nthreads().values()))
            except OSError:
                pass
            raise _lost()

        if not slots():
            warn("The scheduler has no workers yet. The batch waits for them.")
        executor = client.get_executor(pure=False)
        try:
            yield Runner(executor.submit, slots)
        finally:
            if client.status == "running":
                executor.shutdown(wait=False)
