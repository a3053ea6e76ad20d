import numpy as np
import pytest
from scipy import stats

from hydrobit.scores import frequency
from hydrobit.scores.error_model import ErrorModel, robust_regression
from hydrobit.scores.restoration import restored_floods, restored_low_flows

PERIODS = np.array([2, 20, 100])


@pytest.mark.parametrize("shape", [-0.2, 0, 0.2])
def test_floods_are_those_of_the_distribution_that_was_sampled(shape):
    truth = stats.genextreme(shape, 10, 3)
    sample = truth.ppf((np.arange(20_000) + 0.5) / 20_000)
    np.testing.assert_allclose(frequency.floods(sample, PERIODS), truth.isf(1 / PERIODS), rtol=5e-3)


def test_low_flows_follow_weibull_and_a_river_can_run_dry():
    truth = stats.weibull_min(2.5, 0.2, 1)
    sample = truth.ppf((np.arange(20_000) + 0.5) / 20_000)
    np.testing.assert_allclose(frequency.low_flows(sample, PERIODS), truth.ppf(1 / PERIODS), 0.01)
    found = frequency.low_flows(np.r_[0, 0, np.linspace(1, 2, 18)], PERIODS)
    assert found[0] > 1
    assert not found[1:].any()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("restored", [restored_floods, restored_low_flows])
def test_restoring_keeps_a_perfect_model_and_undoes_a_factor(restored, seed):
    flow = np.random.default_rng(seed).lognormal(0, 1.5, 3000)
    typical = np.quantile(flow, [0.99, 0.999] if restored is restored_floods else [0.4, 0.5])
    np.testing.assert_allclose(restored(flow, flow, 1)(typical), typical)
    curve = restored(flow, 0.7 * flow, 1)
    np.testing.assert_allclose(curve(0.7 * typical), typical, rtol=0.01)
    assert (np.diff(curve(np.linspace(0, 2 * flow.max(), 500))) >= 0).all()


@pytest.mark.parametrize("seed", range(3))
def test_the_error_model_finds_a_known_distribution(seed):
    rng, n = np.random.default_rng(seed), 20_000
    signs, predicted = rng.uniform(0.1, 0.5, (n, 1)), rng.uniform(1, 5, n)
    sigma = signs[:, 0]
    observed = predicted * rng.lognormal(0, sigma)
    found = ErrorModel.fit(observed, predicted, signs, 1e-3).around(predicted, signs)
    lower, upper = found.band()
    for rows in (sigma < 0.2, sigma > 0.4):
        assert 0.89 < np.mean((lower <= observed)[rows] & (observed <= upper)[rows]) < 0.94
    np.testing.assert_allclose(found.chance_below(upper), 0.95)
    # The CRPS of a log-normal distribution has a closed form.
    z, cdf = np.log(observed / predicted) / sigma, stats.norm.cdf
    mean = predicted * np.exp(sigma**2 / 2)
    exact = observed * (2 * cdf(z) - 1) - 2 * mean * (cdf(z - sigma) + cdf(sigma / 2**0.5) - 1)
    assert found.crps(observed) == pytest.approx(exact.mean(), rel=0.01)


def test_the_regression_withstands_outliers_and_leaves_noise_alone():
    rng = np.random.default_rng(0)
    terms, noise = rng.normal(size=(2000, 8)), rng.normal(0, 0.1, 2000)
    errors = terms @ np.arange(8.0) + noise
    errors[:5] += 100
    np.testing.assert_allclose(robust_regression(terms, errors)[0], np.arange(8), atol=0.2)
    assert not robust_regression(terms, noise)[0].any()
