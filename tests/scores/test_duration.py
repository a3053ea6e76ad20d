import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from hydrobit.errors import InputError
from hydrobit.scores import Observed, Pair, band_scores, score, signatures, sis, weighted_quantiles


def knuth(sample):
    def posterior(m):
        counts, n, lg = np.histogram(sample, m)[0], len(sample), special.gammaln
        return n * np.log(m) + lg(m / 2) - m * lg(0.5) - lg(n + m / 2) + lg(counts + 0.5).sum()

    return max(range(2, min(len(set(sample)), 100) + 1), key=posterior)


def entropy(sample, bins, outside=False):
    counts = list(np.histogram(sample, bins)[0])
    if outside:
        counts += [(sample < bins[0]).sum(), (sample > bins[-1]).sum()]
    return stats.entropy(counts, base=len(counts))


@pytest.mark.parametrize("seed", range(4))
def test_entropy_scores_match_plain_histograms(river, seed):
    o, s = river(800, seed=seed)
    result = score(observed=o, simulated=s)
    bins = knuth(o)
    shared = np.histogram_bin_edges([o, s], bins)
    assert result["suse"] == approx(max(abs(entropy(s, b) - entropy(o, b)) for b in (bins, shared)))
    p, differences = np.arange(800, 0, -1) / 801, []
    for index, part in enumerate(
        [p > 0.7, (p > 0.2) & (p <= 0.7), (p >= 0.02) & (p <= 0.2), p < 0.02]
    ):
        a, b = np.sort(o)[part], np.sort(s)[part]
        bins = knuth(a)
        shares = np.linspace(0, 1, bins + 1)
        edges = np.histogram_bin_edges(a, bins) if index else np.quantile(a, shares)
        differences += [entropy(a, bins) - entropy(b, bins)]
        differences += [entropy(a, edges, True) - entropy(b, edges, True)]
    assert result["ced"] == approx(np.abs(differences).max())
    assert result["CED_KG10"] == approx(np.hypot(result["ced"], 1 - result["kge"]))


def test_duration_scores_ignore_order(river):
    observed, _ = river(dry=0.1)
    result = score(observed=observed, simulated=observed[::-1], scores="suse,ced,fhv,fmv,fms,flv")
    assert list(result.values()) == [1000, 0, 0, 0, 0, 0, 0]


def test_sis_by_hand():
    pool = [[1, -2, 3], [0.1, 0.1, -0.1], [30, 20, 10], [0, 0, 3]]
    assert sis(pool) == approx(np.array([-1, -1, 2]) / np.sqrt(3))
    assert sis([[1], [2], [3], [4]]).tolist() == [0]
    with pytest.raises(InputError):
        sis(np.ones((5, 4)))


def test_sis_on_a_dry_river_with_a_broken_candidate(river):
    observed, _ = river(dry=0.5)
    found = signatures(Pair(Observed(observed), observed[:, None] * [1, 1.5, 2, np.nan]))
    assert np.isnan(found[3]).all()
    index = sis(found)
    assert index.argmin() == 0 and index[3] == np.inf and index[:3].sum() == approx(0, abs=1e-9)
    assert (sis(found[:, 3:]) == np.inf).all()


def test_band():
    band = {"lower": [1, 1, 1, 0], "upper": [3, 3, 3, 99]}
    assert band_scores(observed=[2, 2, 5, np.nan], **band) == approx(
        {"coverage": 2 / 3, "width": 2}
    )
    assert band_scores(observed=[0], lower=[0], upper=[0]) == {"coverage": 1, "width": 0}
    assert band_scores(observed=[0], lower=[np.nan], upper=[1])["coverage"] is None
    with pytest.raises(InputError, match="swapped"):
        band_scores(observed=[2], lower=[3], upper=[1])


def test_weighted_quantiles(river):
    _, block = river(700, sets=200)
    levels = [0, 0.05, 0.5, 0.95, 1]
    weights = np.arange(200) % 2
    expected = np.quantile(block[:, 1::2], levels, axis=1)
    np.testing.assert_allclose(weighted_quantiles(block, weights, levels), expected)
    # The middles of the weights lie at 1/2, 3/2 and 5, so the flows stand at levels 0, 2/9 and 1.
    found = weighted_quantiles([[30, 10, 20], [1, np.nan, 2]], [6, 1, 1], [1 / 9, 11 / 18])
    assert found[:, 0] == approx([15, 25]) and np.isnan(found[:, 1]).all()
    assert weighted_quantiles([[1, 7]], [0, 2], levels).ravel().tolist() == [7] * 5
    for weights, level in [([0, 0], 0.5), ([-1, 2], 0.5), ([1], 0.5), ([1, 1], 95)]:
        with pytest.raises(InputError):
            weighted_quantiles([[1, 2]], weights, level)
