"""The moves of the chains: preconditioned Crank-Nicolson steps around Student's t distributions.

The step is that of Karamanis et al. (2022). The longest one is an independent draw, which suits a
density that is nearly normal. A mixture of several such distributions also follows a curved valley.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hydrobit.engine.inputs import Array

FREEDOM = 8
ROUNDS = 25
POOLED = 0.005
"""Each part borrows the shape of all draws, with the weight of this share of them."""


@dataclass(frozen=True)
class Mixture:
    """Each field has a row for each part."""

    weights: Array
    centres: Array
    roots: Array
    """The Cholesky factors of the scales."""
    whitening: Array
    log_peaks: Array

    @classmethod
    def of(cls, draws: Array, parts: int, rng: np.random.Generator) -> Self:
        """Fitted to draws [chain, draw, parameter] by expectation-maximisation."""
        chains, length, size = draws.shape
        places = draws.reshape(-1, size)
        pooled = POOLED * len(places)
        shape = np.cov(places.T).reshape(size, size) + 1e-12 * np.eye(size)
        shares = rng.dirichlet(np.ones(parts), chains).repeat(length, axis=0).T
        for _ in range(ROUNDS if parts > 1 else 1):
            counts = shares.sum(axis=1) + 1e-9
            centres = shares @ places / counts[:, None]
            offsets = places - centres[:, None]
            scatter = (offsets * shares[..., None]).swapaxes(1, 2) @ offsets + pooled * shape
            roots = np.linalg.cholesky(scatter / (counts + pooled)[:, None, None])
            log_peaks = np.log(counts) - np.log(np.diagonal(roots, 0, 1, 2)).sum(axis=1)
            whitening = np.linalg.inv(roots).swapaxes(1, 2)
            found = cls(counts / counts.sum(), centres, roots, whitening, log_peaks)
            logs = found._seen_from_each(places)[1]
            shares = np.exp(logs - np.logaddexp.reduce(logs))
        return found

    def _seen_from_each(self, places: Array) -> tuple[Array, Array]:
        """The whitened places [part, place, parameter], and each part's log density there."""
        white = (places - self.centres[:, None]) @ self.whitening
        distances = FREEDOM + np.einsum("kpi,kpi->kp", white, white)
        return white, self.log_peaks[:, None] - (FREEDOM + white.shape[2]) / 2 * np.log(distances)

    def step(self, stride: float, places: Array, rng: np.random.RandomState) -> tuple[Array, Array]:
        """New places, and the log of Hastings' ratio.

        A chain moves within one part, drawn by its density there, and the longest step is a fresh
        draw from the whole mixture. Both keep the mixture in balance.
        """
        count, size = places.shape
        # Steps of several lengths also move a chain that lies where the fitted shape is wrong.
        length = np.minimum(stride * np.exp(rng.normal(0, 0.5, (count, 1))), 1)
        within = length[:, 0] < 1
        white, logs = self._seen_from_each(places)
        odds = np.where(within, logs, np.log(self.weights)[:, None])
        part = (odds + rng.gumbel(size=odds.shape)).argmax(axis=0)
        before = white[part, np.arange(count)] * within[:, None]
        distance = FREEDOM + np.square(before).sum(axis=1)
        scale = np.sqrt(distance / rng.chisquare(FREEDOM + size * within))[:, None]
        after = np.sqrt(1 - length**2) * before + length * scale * rng.normal(size=before.shape)
        moved = self.centres[part] + np.einsum("pij,pj->pi", self.roots[part], after)
        return moved, np.logaddexp.reduce(logs) - np.logaddexp.reduce(
            self._seen_from_each(moved)[1]
        )
