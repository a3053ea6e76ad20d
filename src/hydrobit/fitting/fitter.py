"""Fitting many models: with checkpoints, and the same on any number of workers."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, partial

from threadpoolctl import ThreadpoolController

from hydrobit.fitting.effort import Budget
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.problem import Candidate, Problem
from hydrobit.models.model import Model
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.keywords import Progress
from hydrobit.runtime.runner import SERIAL, Runner, threads


def seed_of(*names: object) -> int:
    """A seed that depends on what is being done, not on when or where."""
    return int.from_bytes(hashlib.sha256(repr(names).encode()).digest()[:7])


@dataclass
class History:
    """How a run went."""

    evaluations: int = 0
    entries: list[dict[str, float]] = field(default_factory=list)
    leader: Candidate | None = None
    """The best so far, which an interrupted run saves."""


@dataclass(frozen=True)
class Fitter:
    """One stage of a run. Its seed follows from the run's and from the stages' names."""

    seed: int
    runner: Runner = SERIAL
    checkpoint: Checkpoint = field(default_factory=lambda: Checkpoint(None, {}))
    progress: Progress = lambda *_: None
    history: History = field(default_factory=History)

    def stage(self, name: str, start: float = 0, end: float = 1) -> Fitter:
        """A part of this stage, which lasts from one share of its work to another."""

        def progress(share: float, text: str) -> None:
            self.progress(start + share * (end - start), text)

        return replace(self, seed=seed_of(self.seed, name), progress=progress)

    def fit_all(self, problem: Problem, models: Iterable[Model], budget: Budget) -> list[Candidate]:
        """A local search from each model. A stage calls this once."""
        return self.run_all(problem, [partial(fit, problem, model, budget) for model in models])

    def run_all(self, problem: Problem, tasks: list[Callable[[int], Candidate]]) -> list[Candidate]:
        """Each task gets a seed of its own. Those that a checkpoint holds are recalled."""

        def run(number: int) -> Candidate:
            key = f"{(seed := seed_of(self.seed, number)):x}"
            fresh = None if key in self.checkpoint else tasks[number](seed)
            stored = self.checkpoint.recall(key, lambda: fresh and fresh.to_json())
            found, leader = (
                fresh or Candidate.from_json(stored, problem.library),
                self.history.leader,
            )
            if not self.history.entries and (not leader or found.loss < leader.loss):
                self.history.leader = found
            return found

        fitted = self.runner.map(run, range(len(tasks)))
        self.history.evaluations += sum(candidate.evaluations for candidate in fitted)
        return fitted

    def report(self, share: float, leader: Candidate, structures: int) -> None:
        history, self.history.leader = self.history, leader
        entry = {"evaluations": history.evaluations, "structures": structures, "loss": leader.loss}
        history.entries.append(entry)
        self.progress(share, f"loss {leader.loss:.4g}, {leader.model.title}"[:70])


@cache
def _libraries() -> ThreadpoolController:
    """Looking for them takes 5 ms. NumPy's is loaded by now."""
    return ThreadpoolController()


@contextmanager
def fitting(
    seed: int,
    workers: int | None = 1,
    checkpoint: Checkpoint | None = None,
    progress: Progress | None = None,
) -> Iterator[Fitter]:
    # The matrices are small, so BLAS's own threads would only compete with the workers.
    with _libraries().limit(limits=1, user_api="blas"), threads(workers) as runner:
        yield Fitter(seed, runner, checkpoint or Checkpoint(None, {}), progress or Fitter.progress)
