import tomllib

import numpy as np
import pandas as pd
import pytest
import tomli_w
from pytest import approx
from scipy import stats

from hydrobit.errors import InputError
from hydrobit.scores import (
    Predictive,
    bits,
    choose_bins,
    conditional_entropy,
    entropy,
    paper_bins,
    regular_bins,
    score,
)

PUBLISHED = {
    "02": 2.8090,
    "02b": 2.8098,
    "02c": 3.2053,
    "02d": 2.8108,
    "03": 2.7657,
    "04": 3.0336,
    "05": 0.6796,
    "06": 0.6885,
}


def test_entropies_by_hand():
    edges, observed = regular_bins(0, 3, 1), [0, 1, 2, 3]
    assert entropy(observed, edges) == 2
    for simulated, loss in [([1, 1, 1, 1], 2), ([0, 0, 3, 3], 1), ([3, 2, 1, 0], 0)]:
        assert conditional_entropy(observed=observed, simulated=simulated, edges=edges) == loss
    # An edge belongs to the upper bin, and what lies beyond the range to the end bins.
    assert entropy([0.5, 1.4], edges) == entropy([3, 500], edges) == 0
    assert entropy([0.15, 0.2], regular_bins(0, 1, 0.1)) == 0
    assert paper_bins().tolist() == [k - 0.5 for k in range(152)]


@pytest.mark.parametrize("edges", [None, regular_bins(0, 20, 0.5), regular_bins(-2, 20, 1)])
def test_information_loss_matches_a_joint_histogram(river, edges):
    observed, simulated = river(12_000, dry=0.1)
    simulated = (simulated - 0.5).round(2)
    inner = (choose_bins(observed) if edges is None else edges)[1:-1]
    joint = np.histogram2d(observed, simulated, [-np.inf, *inner, np.inf])[0]
    result = bits(observed=observed, simulated=simulated, edges=edges)
    loss = stats.entropy(joint.ravel(), base=2) - stats.entropy(joint.sum(axis=0), base=2)
    assert result["information_loss"] == approx(loss)
    assert result["entropy"] == approx(stats.entropy(joint.sum(axis=1), base=2))
    assert loss < result["shuffled"] < result["entropy"] < result["uniform"]


def test_chosen_bins_suit_a_rounded_and_dry_record(river):
    observed = river(dry=0.3)[0].round(1)
    edges = choose_bins(observed)
    counts = np.histogram(observed, edges)[0]
    assert counts.min() > 0 and counts[0] == (observed == 0).sum()
    assert not np.isin(edges[1:-1], observed).any()
    assert choose_bins(observed * 1024) == approx(edges * 1024)


@pytest.mark.parametrize("bins", [(1, 0, 1), (0, 1, 0), (0, 1e9, 1e-9), (0, np.inf, 1)])
def test_bad_bins(bins):
    with pytest.raises(InputError):
        regular_bins(*bins)


def test_distribution_is_students_t():
    predictive = Predictive(0.5, (1.5, 7.5), (0.8, 0.4), (1.0, 0.6))
    scales = np.array([0.6, 0.8]) / stats.t.ppf(0.95, 2)  # 3.5 lies halfway, in logarithms.
    edges = regular_bins(0, 9, 1)
    change = np.log((edges[1:-1] + 0.5) / 4)
    expected = np.diff([0, *stats.t.cdf(change / scales[(change > 0) * 1], 2), 1])
    found = [
        2 ** -predictive.code_length(observed=[k], simulated=[3.5], edges=edges) for k in range(10)
    ]
    assert found == approx(expected, abs=1e-6) and sum(found) == approx(1)
    for level, scale in [(0.2, scales[0]), (0.5, 1), (0.99, scales[1])]:
        assert predictive.quantile(3.5, level) == approx(
            4 * np.exp(scale * stats.t.ppf(level, 2)) - 0.5
        )
    assert predictive.quantile([0.1], 0.05) == 0


def test_no_bin_is_impossible_and_zero_takes_what_lies_below():
    sharp = Predictive.fit(observed=[1, 2, 3], simulated=[1, 2, 3])
    assert 20 < sharp.code_length(observed=[100], simulated=[1], edges=paper_bins()) < 30
    wide = Predictive(1, (1,), (1,), (1,))
    length = wide.code_length(observed=[0], simulated=[0], edges=[-2, -1, 0, 1e-9, 1])
    assert length == approx(1, abs=1e-4)


def test_each_half_is_coded_with_the_others_fit(river):
    observed, simulated = river(2000)
    observed[1000:] *= observed[:1000].mean() / observed[1000:].mean()  # Equal offsets.
    halves = [
        {"observed": observed[h], "simulated": simulated[h]} for h in np.split(np.arange(2000), 2)
    ]
    edges = choose_bins(observed)
    crossed = [
        bits(**coded, edges=edges, predictive=Predictive.fit(**fitted))["code_length"]
        for fitted, coded in (halves, halves[::-1])
    ]
    assert score(observed=observed, simulated=simulated)["code_length"] == approx(np.mean(crossed))


@pytest.mark.parametrize("dry", [0, 0.2])
def test_band_holds_at_low_and_high_flows(river, dry):
    _, simulated = river(40_000)
    errors = np.random.default_rng(1).normal(size=40_000)
    observed = simulated * np.exp(errors * 0.4 / simulated**0.25)
    observed = np.maximum(observed - dry, 0)
    predictive = Predictive.fit(observed=observed[::2], simulated=simulated[::2])
    observed, simulated = observed[1::2], simulated[1::2]
    lower, upper = (predictive.quantile(simulated, level) for level in (0.05, 0.95))
    for part in np.split(np.argsort(simulated), 4):
        assert 0.025 < (observed < lower)[part].mean() < 0.07
        assert 0.025 < (observed > upper)[part].mean() < 0.07


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n", [1, 2, 5, 600])
def test_awkward_fits_are_finite_and_survive_toml(river, n):
    flows, _ = river(n)
    for observed in (flows, 0 * flows):
        for simulated in (flows, 0 * flows, flows * 1e9, -flows, (flows > 5) * flows):
            fit = Predictive.fit(observed=observed, simulated=simulated)
            assert Predictive.from_dict(tomllib.loads(tomli_w.dumps(fit.to_dict()))) == fit
            assert np.isfinite(fit.code_length(observed=observed, simulated=simulated))
            assert np.isfinite(fit.quantile(simulated, 0.95)).all()


def test_quantiles_keep_dates_and_gaps():
    simulated = pd.Series([1, np.nan, 3], pd.date_range("2000", periods=3))
    median = Predictive(1, (1,), (1,), (1,)).quantile(simulated, 0.5)
    pd.testing.assert_series_equal(median, simulated)


@pytest.mark.parametrize("change", [{"offset": 0}, {"flows": [1, 2]}, {"below": "x"}, {"above": 1}])
def test_damaged_distributions_are_refused(change):
    with pytest.raises(InputError):
        Predictive.from_dict({"offset": 1, "flows": [1], "below": [1], "above": [1]} | change)


def test_published_outputs(data):
    folder = data / "dornbirnerach"
    observed = np.loadtxt(folder / "q_host.csv")[43_848:]
    models = {name: np.loadtxt(folder / f"published/model-{name}.csv") for name in PUBLISHED}
    best, bucket = models["05"], models["02"]
    models |= {"flipped": 110 - bucket, "wet": 1.3 * bucket, "best wet": 1.3 * best}
    models |= {"best dry": 0.7 * best}
    table = score(observed=observed, simulated=pd.DataFrame(models), edges=paper_bins())
    loss, length = table.information_loss, table.code_length
    assert loss[list(PUBLISHED)].to_dict() == approx(PUBLISHED, abs=1e-4)
    yardsticks = bits(observed=observed, simulated=bucket, edges=paper_bins())
    assert yardsticks["entropy"] == approx(3.4356, abs=1e-4)
    assert yardsticks["shuffled"] == approx(3.389, abs=2e-3)
    # Conditional entropy is blind to all of these faults, and the code length to none.
    assert loss["flipped"] == approx(loss["02"], abs=1e-3) and loss["wet"] < loss["02"] < loss["04"]
    assert length["04"] < length["02"] < length["wet"] < length["flipped"]
    assert length["05"] + 1 < min(length["best wet"], length["best dry"])
