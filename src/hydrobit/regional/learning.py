"""`learn`: a prior from many catchments."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from hydrobit import records
from hydrobit.discovery.donors import transfer
from hydrobit.discovery.grammar import Grammar
from hydrobit.errors import HydrobitError, InputError, warn
from hydrobit.fitting.climate import DESCRIPTORS
from hydrobit.fitting.effort import Budget
from hydrobit.fitting.periods import split
from hydrobit.fitting.prior import UNLISTED, Prior
from hydrobit.fitting.prior_file import Donor, Family, LearntPrior, ParameterPrior, read_prior
from hydrobit.fitting.problem import Problem
from hydrobit.fitting.settings import DEFAULT_OBJECTIVE, LearnOptions
from hydrobit.models.model import Model, parse_model
from hydrobit.models.named import FAMILIES
from hydrobit.records.formats.folders import Catchments
from hydrobit.records.options import Options
from hydrobit.records.reading import overlaid
from hydrobit.records.variables import variable
from hydrobit.regional import estimation, tasks
from hydrobit.runtime import pools
from hydrobit.runtime.keywords import File, Progress, check_keywords, only
from hydrobit.runtime.outputs import Outputs
from hydrobit.runtime.runner import Runner, cores
from hydrobit.scores import objective

YEARS = 10
"""How far back from each catchment's last observation it is fitted."""
ROUNDS = (Budget(8), Budget(4), Budget(3), Budget(3), Budget(3))
TRIALS = 200
"""The most catchments in which processes are dropped and added, and which count as ungauged."""
MIN_CATCHMENTS = 3


def learn(
    folder: File,
    *,
    out: File,
    about: str = "",
    from_scratch: bool = False,
    scheduler: Any = None,
    **options: Unpack[LearnOptions],
) -> Path:
    """Learn a prior from many catchments, for `discover` to use as `prior`.

    Parameters
    ----------
    folder
        A folder with a file for each catchment, a manifest, or a CAMELS-US or Caravan tree.
    out
        The JSON file to write. Its path is returned.
    about
        A note to keep in the file, such as the data's source.
    from_scratch
        Start from what the elements declare, and not from the prior that comes with hydrobit.
    scheduler
        A Dask scheduler's address or a client. By default the work runs on this machine.
    """
    check_keywords(options, LearnOptions)
    found, path = records.catchments(Path(folder).expanduser(), options.get("forcing")), Path(out)
    inputs = [Path(folder), *(file for files, _ in found.values() for file in files)]
    outputs = Outputs.of_file(path, options.get("force", False), inputs)
    tell = options.get("progress") or (lambda *_: None)
    local = pools.processes(cores(options.get("workers")), len(found))
    with local if scheduler is None else pools.cluster(scheduler) as runner:
        learning = Learning(_problems(found, options), runner, tell)
        prior = learning.prior(LearntPrior() if from_scratch else read_prior())
    outputs.write({path.name: prior.but(about=about).to_json()})
    return path


def _problems(found: Catchments, options: Mapping[str, Any]) -> dict[str, Problem]:
    """Those of the catchments that can be fitted and have the usual inputs and step."""
    problems, left_out = {}, {}
    for name, (files, known) in found.items():
        try:
            record = records.read(*files, **overlaid(only(Options, options), known))
            calibration = split(
                record, options.get("calibration") or ":", None, options.get("warm_up", 365)
            ).calibration
            seen = np.flatnonzero(calibration & record.data["discharge"].notna())
            rows = calibration & (
                np.arange(len(record)) > seen[-1] - YEARS * 365.25 / record.step_days
            )
            problem = Problem.from_record(record, rows, objective(DEFAULT_OBJECTIVE))
            problems[name] = problem.with_lead_in().with_prior(LearntPrior(), record)
        except HydrobitError as error:
            left_out[name] = str(error)
    kinds = {
        name: (p.inputs.step_days, *sorted(n for n in p.inputs.series if not variable(n).spare))
        for name, p in problems.items()
    }
    for usual, _ in Counter(kinds.values()).most_common(1):
        left_out |= {
            n: "Its step or its series differ from the others'."
            for n, k in kinds.items()
            if k != usual
        }
    reasons = " ".join(f"{name}: {reason}" for name, reason in list(left_out.items())[:3])
    if len(found) - len(left_out) < MIN_CATCHMENTS:
        raise InputError(
            f"Learning needs {MIN_CATCHMENTS} catchments or more that can be fitted. {reasons}"
        )
    if left_out:
        warn(f"{len(left_out)} of {len(found)} catchments were left out. {reasons}")
    return {name: problem for name, problem in problems.items() if name not in left_out}


@dataclass
class Learning:
    problems: dict[str, Problem]
    runner: Runner
    progress: Progress
    _done: int = 0

    def prior(self, earlier: LearntPrior) -> LearntPrior:
        first = next(iter(self.problems.values()))
        grammar = Grammar(first.library, frozenset(first.inputs.series))
        structures = [grammar.adapted(parse_model(text)) for text in FAMILIES]
        described = {name: self._prior(name, earlier).described for name in self.problems}
        scales = estimation.scales(list(described.values())) | earlier.descriptors
        start = LearntPrior(step_days=first.inputs.step_days, descriptors=scales)
        prior = start.but(families=[_started(first, model, earlier) for model in structures])
        start, models = prior, dict.fromkeys(self.problems, structures)
        regressors = np.array([self._prior(name, prior).regressors for name in self.problems])
        for budget in ROUNDS:
            fits = self._each(tasks.refit, prior, {name: (models[name], budget) for name in models})
            models = {name: [fit.model for fit in own] for name, own in fits.items()}
            shares = estimation.mixture(
                np.array([[fit.bits for fit in own] for own in fits.values()]),
                np.array([family.share for family in start.families]),
            )
            families = [
                estimation.updated(
                    family,
                    regressors,
                    np.array([fit.places for fit in own]),
                    np.mean([fit.covariance for fit in own], axis=0),
                    float(share),
                )
                for family, own, share in zip(
                    start.families, zip(*fits.values(), strict=True), shares, strict=True
                )
            ]
            prior = prior.but(families=families)
        donors = {
            name: Donor(
                descriptors={key: round(value, 3) for key, value in described[name].items()},
                places=[(100 * fit.places).round().astype(int).tolist() for fit in own],
            )
            for name, own in fits.items()
        }
        prior = prior.but(**self._processes(prior, earlier, models), donors=donors)
        others = {
            name: (structures, transfer(self._prior(name, prior), name).places)
            for name in self._sample
        }
        band = estimation.ungauged_band(
            list(self._each(tasks.from_donors, prior.but(donors={}), others).values())
        )
        return prior.but(
            usual_distance=estimation.usual_distance(prior), ungauged_band=band.to_dict()
        )

    def _processes(
        self, prior: LearntPrior, earlier: LearntPrior, models: Mapping[str, list[Model]]
    ) -> dict[str, dict[str, float]]:
        trials = {
            name: (models[name], number % len(FAMILIES)) for number, name in enumerate(self._sample)
        }
        bits = defaultdict(list)
        for own in self._each(tasks.weigh_processes, prior, trials).values():
            for key, extra in own.items():
                bits[key].append(extra)
        found = {"kept": dict(earlier.kept), "added": dict(earlier.added)}
        for (kind, process), extras in sorted(bits.items()):
            before = found[kind].get(process, 0.5 if kind == "kept" else UNLISTED)
            found[kind][process] = estimation.frequency(extras, before)
        return found

    @property
    def _sample(self) -> list[str]:
        return list(self.problems)[:: math.ceil(len(self.problems) / TRIALS)]

    def _prior(self, name: str, learnt: LearntPrior) -> Prior:
        own = self.problems[name].prior
        assert own
        return replace(own, learnt=learnt)

    def _each(
        self,
        work: Callable[..., Any],
        learnt: LearntPrior,
        arguments: Mapping[str, tuple[Any, ...]],
    ) -> dict[str, Any]:
        """`work(problem, *arguments)` for each of these catchments, in their order."""
        total, replies = len(ROUNDS) * len(self.problems) + 2 * len(self._sample), {}
        due = (
            (name, (replace(self.problems[name], prior=self._prior(name, learnt)), *own))
            for name, own in arguments.items()
        )
        for name, reply in pools.replies(self.runner, work, due):
            if isinstance(reply, HydrobitError):
                raise HydrobitError(f"{name}: {reply}")
            replies[name], self._done = reply, self._done + 1
            self.progress(self._done / total, name)
        return {name: replies[name] for name in arguments}


def _started(problem: Problem, model: Model, earlier: LearntPrior) -> Family:
    """The earlier prior of this family, or else what its elements declare."""
    space = problem.space(model)
    for family in earlier.families:
        if family.structure == model.structure and earlier.step_days == problem.inputs.step_days:
            return family
    parameters = {
        name: ParameterPrior(
            **{key: getattr(p, key) for key in ("low", "high", "log", "typical")},
            mean=float(space.typical[row]),
            deviation=min(p.spread, 0.25),
            slopes=[0] * len(DESCRIPTORS),
            correlations=[0] * row,
        )
        for row, (name, p) in enumerate(space.free.items())
    }
    return Family(structure=model.structure, share=1 / len(FAMILIES), parameters=parameters)
