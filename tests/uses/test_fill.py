import numpy as np
import pandas as pd
import pytest

import hydrobit as hb


@pytest.mark.parametrize("seed", range(2))
def test_hidden_flows_come_back_better_than_simulated(result, seed):
    rng, data = np.random.default_rng(seed), result.record.data
    hidden = np.zeros(len(data), bool)
    for start in np.flatnonzero(result.period == "validation")[10::40]:
        hidden[start : start + rng.integers(3, 20)] = True
    table = hb.fill(result, data.assign(discharge=data.discharge.mask(hidden)))
    assert list(table) == ["discharge", "filled", "lower", "upper"]
    np.testing.assert_array_equal(table.filled, hidden)
    for name in ("discharge", "lower", "upper"):
        np.testing.assert_array_equal(table[name][~hidden], data.discharge[~hidden])
    own, plain = (
        np.log(q / data.discharge) ** 2 for q in (table.discharge, result.simulation.ensemble)
    )
    assert own[hidden].mean() < 0.5 * plain[hidden].mean()
    edges = hidden & ~(np.roll(hidden, 1) & np.roll(hidden, -1))
    assert own[edges].median() ** 0.5 < 0.05
    assert 0.8 < data.discharge.between(table.lower, table.upper)[hidden].mean() < 0.98


def test_gaps_at_the_ends_and_long_ones_are_closed(folder, result, command, tmp_path):
    data = result.record.data.copy()
    data.loc[data.index[np.r_[:5, 900:1400, -9:0]], "discharge"] = np.nan
    data.to_csv(tmp_path / "gaps.csv")
    done = command("fill", folder, tmp_path / "gaps.csv", "--out", tmp_path / "full.csv")
    assert "514 of 3,287 steps were filled, in 3 gaps of up to 500" in done.out
    table = pd.read_csv(tmp_path / "full.csv", index_col="date")
    assert ((table.lower >= 0) & table.discharge.between(table.lower, table.upper)).all()
    far = slice(1100, 1200)
    np.testing.assert_allclose(table.discharge[far], result.simulation.ensemble[far], rtol=0.3)
