"""Fitting many models: on threads, with checkpoints, and the same on any number of workers."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from hydrobit.fitting.local_search import improve
from hydrobit.fitting.problem import LANES, Candidate, Problem
from hydrobit.models import Model
from hydrobit.runtime.checkpoint import Journal

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Progress = Callable[[float, str], None]
"""Told the share of the work that is done, and a line on where it stands."""


def seed_of(*names: object) -> int:
    """A seed that depends on what is being done, not on when or where."""
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:7])


def fit(problem: Problem, model: Model, rounds: int, tolerance: float, seed: int) -> Candidate:
    """Descend from the model's own values. Those that it lacks are sampled first, once with
    their process switched almost off, so that a child starts no worse than its parent."""
    space, rng = problem.space(model), np.random.default_rng(seed)
    known = model.parameters
    point, spent = space.point(known), 0
    if new := [i for i, name in enumerate(space.free) if name not in known]:
        spent = LANES * (1 if len(new) < 4 else 3)
        points = np.tile(point, (spent, 1))
        points[:, new] += space.spread[new] * rng.standard_normal((spent, len(new)))
        off = {name: p.off for name, p in space.free.items() if p.off is not None}
        points[0] = space.point(off | known)
        points = np.where((points < 0) | (points > 1), rng.random(points.shape), points)
        point = points[problem.loss(space, points, problem.pair(space, points)).argmin()]
    point, more = improve(problem, space, point, rounds, tolerance, seed)
    return problem.judge(space.model_at(point), spent + more)


@dataclass
class Workshop:
    journal: Journal
    seed: int
    workers: int = 1
    progress: Progress = lambda *_: None
    evaluations: int = 0
    leader: Candidate | None = None
    """The best so far, which an interrupted search saves."""
    history: list[dict[str, float]] = field(default_factory=list)
    _span: tuple[float, float] = (0, 1)

    def map(
        self, problem: Problem, work: Callable[[Item], Outcome], items: Iterable[Item]
    ) -> list[Outcome]:
        if self.workers == 1:
            return list(map(work, items))
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                return list(pool.map(work, items))
            except BaseException:
                problem.stop.set()
                raise

    def recall(self, key: str, compute: Callable[[int], Candidate]) -> Candidate:
        """`compute` gets a seed that follows from the key."""
        seed = seed_of(self.seed, key)
        fresh = None if f"{seed:x}" in self.journal else compute(seed)
        stored = self.journal.recall(f"{seed:x}", lambda: fresh and fresh.to_json())
        return fresh or Candidate.from_json(stored)

    def fit_one(
        self, problem: Problem, model: Model, task: str, rounds: int, tolerance: float
    ) -> Candidate:
        key = f"{self._span} {problem.objective.name} {task} {model.structure}"
        return self.recall(key, lambda seed: fit(problem, model, rounds, tolerance, seed))

    def fit_all(
        self, problem: Problem, models: Iterable[Model], task: str, rounds: int, tolerance: float
    ) -> list[Candidate]:
        """`task` tells this call apart from every other of the same stage."""

        def work(job: tuple[int, Model]) -> Candidate:
            return self.fit_one(problem, job[1], f"{task} {job[0]}", rounds, tolerance)

        fitted = self.map(problem, work, enumerate(models))
        self.evaluations += sum(candidate.evaluations for candidate in fitted)
        return fitted

    def report(self, share: float, leader: Candidate, structures: int) -> None:
        self.leader = leader
        entry = {"evaluations": self.evaluations, "structures": structures, "loss": leader.loss}
        self.history.append(entry)
        start, end = self._span
        self.progress(
            start + share * (end - start), f"loss {leader.loss:.4g}, {leader.model.title}"[:70]
        )

    @contextmanager
    def stage(self, start: float, end: float) -> Iterator[None]:
        """Do the work between these shares of the current stage, with seeds of its own."""
        first, last = outer = self._span
        self._span = first + start * (last - first), first + end * (last - first)
        try:
            yield
        finally:
            self._span = outer

    def stage_seed(self) -> int:
        return seed_of(self.seed, self._span)


@contextmanager
def one_thread_each() -> Iterator[None]:
    """The matrices are small, so BLAS's own threads would only compete with the workers."""
    with threadpool_limits(1, user_api="blas"):
        yield
