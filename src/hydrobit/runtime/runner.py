"""Spreading work over cores. `pools` makes runners on processes and on Dask."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

lazy from loky import cpu_count

from hydrobit.errors import InputError

_this_thread = threading.local()


@dataclass(frozen=True)
class Runner:
    submit: Callable[..., Future[Any]]
    slots: Callable[[], int]
    """How many tasks can run at once just now."""
    cores_each: int = 1

    def map[Item, Outcome](
        self, work: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        """In order. The work itself must not call this runner again."""
        if len(items := list(items)) == 1:
            return [work(items[0])]
        return [future.result() for future in [self.submit(work, item) for item in items]]


def _at_once(work: Callable[..., Any], *arguments: Any) -> Future[Any]:
    done: Future[Any] = Future()
    done.set_result(work(*arguments))
    return done


SERIAL = Runner(_at_once, lambda: 1)


@contextmanager
def threads(workers: int | None) -> Iterator[Runner]:
    """For work that spends its time in kernels, which run without Python's lock."""
    if workers is not None and cores(workers) == 1:
        yield SERIAL
        return
    leaving = threading.Event()

    @cache
    def pool() -> ThreadPoolExecutor:  # Counting the cores takes as long as a small fit.
        start = _this_thread, "stop", leaving
        return ThreadPoolExecutor(cores(workers), initializer=setattr, initargs=start)

    try:
        yield Runner(lambda *task: pool().submit(*task), partial(cores, workers))
    finally:
        leaving.set()
        if pool.cache_info().currsize:
            pool().shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Only the main thread hears Ctrl-C, so long work in another one calls this now and then."""
    if hasattr(_this_thread, "stop") and _this_thread.stop.is_set():
        raise KeyboardInterrupt


def cores(workers: int | None) -> int:
    """As many as asked for, or else those that this process may use."""
    if workers is None:
        return int(cpu_count())
    if not 1 <= workers <= 1024:
        raise InputError(f"--workers must lie between 1 and 1024, not {workers}.")
    return workers
