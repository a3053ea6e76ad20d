import numpy as np
import pytest


@pytest.fixture
def river():
    """Make skewed, persistent flows and a simulation with relative errors."""

    def make(n=1000, *, seed=0, sets=None, noise=0.3, dry=0.0, gaps=0.0):
        random = np.random.default_rng(seed)
        storms = random.exponential(1, n + 59) ** 3
        flows = np.convolve(storms, 0.1 * 0.85 ** np.arange(60), "valid")
        observed = np.maximum(flows - np.quantile(flows, dry), 0) if dry else flows.copy()
        simulated = (flows * random.lognormal(0, noise, (sets or 1, n))).T.copy()
        observed[random.random(n) < gaps] = np.nan
        return observed, simulated if sets else simulated[:, 0]

    return make
