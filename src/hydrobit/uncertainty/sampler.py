"""Drawing from a density on the unit cube, with a chain in each lane.

emcee runs the chains. They move where the cube's walls lie at infinity, by steps whose shape is
fitted to the earlier draws.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import emcee
import numpy as np
from arviz_stats.base import array_stats
from scipy.special import ndtr, ndtri

from hydrobit.engine.inputs import Array
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.problem import LANES
from hydrobit.uncertainty.proposal import Mixture

CHAINS = 2 * LANES
FIRST_STEPS = 25
KEPT = 200
"""The most draws that are kept of each chain in a stretch."""
PARTS, PARTS_FROM = 8, 400
"""Stretches of this many steps follow enough draws to fit a mixture of so many parts."""
GOOD_RHAT = 1.02
GOOD_SIZE = 1000
MAX_RHAT = 1.05
"""Above this, the chains have not converged."""


@dataclass(frozen=True)
class Chains:
    points: Array
    """As [chain, draw, parameter]."""
    evaluations: int
    rhat: Array
    """Rank-normalised and split (Vehtari et al., 2021)."""
    effective: Array
    """The number of independent draws that they are worth, in the bulk."""

    @property
    def converged(self) -> bool:
        return bool((self.rhat < MAX_RHAT).all())


def sample(
    log_density: Callable[[Array], Array], starts: Array, most_steps: int, fitter: Fitter
) -> Chains:
    """Run stretches of doubling length, until the chains agree or the steps are spent.

    Each stretch tunes the next, and only the last is kept, so that its moves never change.
    """

    def outside(places: Array) -> Array:
        blocks = fitter.runner.map(log_density, np.split(ndtr(places), CHAINS // LANES))
        values = np.concatenate(blocks) - np.square(places).sum(axis=1) / 2
        return np.asarray(np.nan_to_num(values, nan=-np.inf, neginf=-np.inf))

    draws = ndtri(starts.clip(1e-6, 1 - 1e-6)).reshape(CHAINS, -1, starts.shape[-1])
    steps, spent, stride = FIRST_STEPS, 0, 0.5
    while True:
        seed = fitter.stage(f"{steps} steps").seed
        kept, accepted = fitter.checkpoint.recall(
            f"{seed:x}", partial(_stretch, outside, draws, stride, steps, seed)
        )
        draws, spent = np.array(kept), spent + steps
        stride = float(np.clip(stride * (accepted / 0.25) ** 0.7, stride / 4, 1))
        rhat, effective = (
            np.nan_to_num(judge(draws, chain_axis=0, draw_axis=1), nan=worst)
            for judge, worst in ((array_stats.rhat, np.inf), (array_stats.ess, 0))
        )
        fitter.progress(spent / most_steps, f"R-hat {rhat.max():.3f} after {spent:,} steps")
        good = rhat.max() < GOOD_RHAT and effective.min() > GOOD_SIZE and spent > 3 * FIRST_STEPS
        if good or spent + 2 * steps > most_steps:
            return Chains(ndtr(draws), spent * CHAINS, rhat, effective)
        steps *= 2


def _stretch(
    log_density: Callable[[Array], Array], earlier: Array, stride: float, steps: int, seed: int
) -> tuple[list[Any], float]:
    """The draws [chain, draw, parameter] from the earlier ones' ends on, and the share accepted."""
    recent, parts = earlier[:, earlier.shape[1] // 4 :], PARTS if steps >= PARTS_FROM else 1
    mixture = Mixture.of(recent, parts, np.random.default_rng(seed))
    move = emcee.moves.MHMove(partial(mixture.step, stride))
    chains = emcee.EnsembleSampler(
        CHAINS, earlier.shape[-1], log_density, moves=move, vectorize=True
    )
    start = emcee.State(
        earlier[:, -1], random_state=np.random.RandomState(seed % 2**32).get_state()
    )
    thin = -(-steps // KEPT)
    with np.errstate(invalid="ignore"):
        chains.run_mcmc(start, steps // thin, thin_by=thin, skip_initial_state_check=True)
    return chains.get_chain().swapaxes(0, 1).tolist(), float(chains.acceptance_fraction.mean())
