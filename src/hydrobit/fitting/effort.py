"""How much work each part of a fit may spend. It is counted in runs, never in seconds."""

from dataclasses import dataclass
from typing import NamedTuple


class Budget(NamedTuple):
    """A local search ends after these rounds, or once two in a row gain under this share."""

    rounds: int
    tolerance: float = 1e-3


GLANCE = Budget(1)
MEMBER = Budget(2)
PROJECTION = Budget(4)
BRIEF = Budget(6)
REFIT = Budget(12)
POLISH = Budget(40, 1e-4)
CONVERGE = Budget(60, 1e-5)


class Breeding(NamedTuple):
    generations: int
    children: int
    population: int
    each_child: Budget = BRIEF


@dataclass(frozen=True)
class Effort:
    restarts: int
    """For a given model: a factor on the races, and how often differential evolution runs."""
    evolves: bool
    """Whether differential evolution runs for a smooth objective too."""
    generations: float
    """Of each restart, times the square of the number of parameters."""
    structures: int
    """The most that the open search tries."""
    mutants: int
    """Random children in each of its generations."""
    refits: bool
    """Whether its ensemble is refitted for drifting errors of the weather."""
    superflex: Breeding
    paper: Breeding
    glue_samples: int
    posterior_steps: int
    """The most that each chain takes."""
    sobol_runs: int
    pareto_generations: int


EFFORTS = {
    "quick": Effort(
        restarts=1,
        evolves=False,
        generations=0.15,
        structures=50,
        mutants=0,
        refits=False,
        superflex=Breeding(generations=2, children=8, population=8, each_child=Budget(15)),
        paper=Breeding(generations=10, children=100, population=100),
        glue_samples=2_000,
        posterior_steps=1_600,
        sobol_runs=20_000,
        pareto_generations=15,
    ),
    "standard": Effort(
        restarts=4,
        evolves=False,
        generations=0.4,
        structures=160,
        mutants=0,
        refits=True,
        superflex=Breeding(generations=5, children=14, population=12, each_child=Budget(25)),
        paper=Breeding(generations=50, children=500, population=500),
        glue_samples=20_000,
        posterior_steps=26_000,
        sobol_runs=200_000,
        pareto_generations=60,
    ),
    "thorough": Effort(
        restarts=8,
        evolves=True,
        generations=3.0,
        structures=640,
        mutants=16,
        refits=True,
        superflex=Breeding(generations=20, children=24, population=16, each_child=Budget(40)),
        paper=Breeding(generations=50, children=500, population=500),
        glue_samples=200_000,
        posterior_steps=210_000,
        sobol_runs=2_000_000,
        pareto_generations=250,
    ),
}
