import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import HydroErr
import hydroeval
import numpy as np
import pandas as pd
import pytest
from pytest import approx

from hydrobit.errors import HydrobitWarning, InputError
from hydrobit.scores import SCORES, Observed, Pair, score

NAN = np.nan


def test_reference_values(reference):
    table = pd.read_csv(reference / "scores.csv", index_col=0, parse_dates=True)
    expected = json.loads((reference / "scores.json").read_text())
    one = score(observed=table.observed, simulated=table.simulated)
    block = score(observed=table.observed, simulated=table).loc["simulated"]
    for result in (one, block):
        assert {name: result[name] for name in expected} == approx(expected, rel=0, abs=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_peers_agree(river, seed):
    o, s = river(seed=seed)
    expected = {
        "nse": HydroErr.nse(s, o),
        "modified_nse": HydroErr.nse_mod(s, o),
        "r": HydroErr.pearson_r(s, o),
        "kge": HydroErr.kge_2009(s, o),
        "kge_2012": HydroErr.kge_2012(s, o),
        "ve": HydroErr.ve(s, o),
        "md": HydroErr.dmod(s, o),
        "rd": HydroErr.drel(s, o),
        "rmse": HydroErr.rmse(s, o),
        "mae": HydroErr.mae(s, o),
        "mare": HydroErr.mape(s, o) / 100,
        "bias": -hydroeval.evaluator(hydroeval.pbias, s, o)[0],
        "sqrt_nse": hydroeval.evaluator(hydroeval.nse, s, o, transform="sqrt")[0],
        "log_nse": hydroeval.evaluator(
            hydroeval.nse, s, o, transform="log", epsilon=np.quantile(o, 0.1)
        )[0],
    }
    assert score(observed=o, simulated=s, scores=expected) == approx({"n": 1000, **expected}, 1e-9)


@pytest.mark.parametrize("gap", [NAN, None, -99, -999, -9999])
def test_gap_drops_its_step(gap):
    result = score(observed=[1, 2, gap, 4], simulated=[1, 2, 99, 5])
    assert (result["n"], result["nse"]) == (3, approx(0.785714, abs=1e-6))


def test_masked_and_nullable_gaps():
    masked = np.ma.array([1, 2, 7, 4], mask=[0, 0, 1, 0])
    for observed in (masked, pd.Series([1, 2, None, 4], dtype="Int64")):
        assert score(observed=observed, simulated=[1, 2, NAN, 5])["nse"] == approx(11 / 14)


def test_gap_in_the_simulation_leaves_nothing_defined(river):
    result = score(observed=[1, 2, 3], simulated=[1, NAN, 3])
    assert set(result["undefined"]) == set(SCORES)
    assert "1 of the observed steps" in result["undefined"]["nse"]
    observed, block = river(sets=4)
    block[5, 1], block[7, 2], block[9, 3] = NAN, np.inf, -np.inf
    table = score(observed=observed, simulated=block).drop(columns="n")
    assert table.iloc[1:].isna().all(axis=None) and table.iloc[0].notna().all()


def test_zero_flows_do_not_tie_scores_to_a_unit():
    o, s = np.array([0, 0, 1, 5]), np.array([0, 0.1, 1, 4])
    epsilon = 1.4
    expected = {
        "n": 4,
        "log_nse": HydroErr.nse(np.log(s + epsilon), np.log(o + epsilon)),
        "mare": HydroErr.mape(s + epsilon, o + epsilon) / 100,
        "rd": HydroErr.drel(s + epsilon, o + epsilon),
    }
    for unit in (1, 1000):
        assert score(observed=o * unit, simulated=s * unit, scores="LOG_NSE,mare, rd") == approx(
            expected
        )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observed", [[0.1] * 7, [0] * 7, [NAN] * 7, [2] + [NAN] * 6])
def test_degenerate_observations_give_reasons(observed):
    result = score(observed=observed, simulated=np.arange(7.0))
    assert {"nse", "log_nse", "sqrt_nse", "kge", "r", "pi"} <= set(result["undefined"])
    assert set(result["undefined"]) == {name for name in SCORES if result[name] is None}
    assert (result["rmse"] is None) == (result["n"] == 0)
    table = score(observed=observed, simulated=np.arange(14.0).reshape(2, 7).T)
    assert set(table.columns[table.iloc[0].isna()]) == set(result["undefined"])


def test_twice_the_flow(river):
    observed, _ = river()
    result = score(observed=observed, simulated=2 * observed, scores=["bias", "kge", "kge_2012"])
    assert result == approx({"n": 1000, "bias": 100, "kge": -0.414214, "kge_2012": 0}, abs=1e-6)


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_flat_simulations(river, precision):
    observed, simulated = river()
    block = np.column_stack([np.full(1000, 0.3), 5 + 1e-3 * simulated]).astype(precision)
    r = SCORES["r"](Pair(Observed(observed), block))
    assert np.isnan(r[0]) and r[1] == approx(np.corrcoef(observed, block[:, 1])[0, 1], 1e-6)


def test_persistence_skips_steps_after_a_gap_or_an_absent_row():
    dates = pd.date_range("2000-01-01", periods=6)
    observed = pd.Series([1, 3, NAN, 10, 6, 7], dates)
    simulated = pd.Series([9, 4, 0, 99, 8, 7], dates)
    expected = approx(1 - (1 + 4 + 0) / (4 + 16 + 1))
    absent = dates.delete(2)
    for o, s in [(dates, dates), (absent, dates), (absent, absent), (absent[::-1], absent[::-1])]:
        assert score(observed=observed[o], simulated=simulated[s])["pi"] == expected


def test_series_meet_on_their_dates(river):
    observed, simulated = (pd.Series(x, pd.date_range("2000", periods=1000)) for x in river())
    expected = score(observed=observed.to_numpy()[100:900], simulated=simulated.to_numpy()[100:900])
    assert score(observed=observed[:900], simulated=simulated[100:][::-1]) == expected
    holed = simulated.drop(simulated.index[500])
    assert score(observed=observed, simulated=holed, scores="nse")["nse"] is None
    with pytest.warns(HydrobitWarning, match="shorter steps"):
        score(observed=observed[::7], simulated=simulated, scores="nse")


def test_dawson_works_in_mm_a_day(river):
    observed, simulated = river()
    hours = pd.date_range("2000-10-20", periods=1000, freq="h", tz="Europe/Vienna")
    hourly = score(observed=pd.Series(observed, hours), simulated=pd.Series(simulated, hours))
    daily = score(observed=observed * 24, simulated=simulated * 24)
    assert hourly["Dawson"] == approx(daily["Dawson"])


def dated(start, periods=3, **options):
    return pd.Series(1.0, pd.date_range(start, periods=periods, **options))


@pytest.mark.parametrize(
    ("observed", "simulated", "options", "message"),
    [
        ([1, 2], [1, 2, 3], {}, "2 observed steps"),
        ([1, -2], [1, 2], {}, "row 2 is -2"),
        ([1, np.inf], [1, 2], {}, "infinite"),
        (["a", "b"], [1, 2], {}, "must be numbers"),
        ([[1, 2]], [1, 2], {}, "one series"),
        ([1, 2], 3, {}, "shape"),
        ([1, 2], [1, 2], {"scores": "nsee"}, "Did you mean nse"),
        ([1, 2], [1, 2], {"step_days": 0}, "time step"),
        ([1, 2], [1, 2], {"edges": [2, 1]}, "above the one before"),
        (dated("2000"), dated("2001"), {}, "share no date"),
        (dated("2000"), dated("2000", 0), {}, "share no date"),
        (dated("2000"), dated("2000", tz="UTC"), {}, "labelled differently"),
        (dated("2000"), pd.Series([1, 2, 3]), {}, "labelled differently"),
        (dated("2000").iloc[[0, 0, 1]], dated("2000"), {}, "occurs twice"),
    ],
)
def test_bad_input(observed, simulated, options, message):
    with pytest.raises(InputError, match=message):
        score(observed=observed, simulated=simulated, **options)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("flaws", [{}, {"dry": 0.1, "gaps": 0.1}])
def test_a_block_equals_its_columns_and_stays_untouched(river, order, flaws):
    observed, block = river(2500, sets=70, **flaws)
    block = np.asarray(block, order=order)
    block.flags.writeable = False
    table = score(observed=observed, simulated=block)
    for column in (0, 33, 69):
        alone = score(observed=observed, simulated=block[:, column])
        assert table.iloc[column].to_dict() == approx(alone, rel=1e-9)


def test_single_precision_keeps_six_digits_on_ten_hourly_years(river):
    observed, block = river(87_600, sets=4)
    single = block.astype("float32")
    known = Observed(observed)
    pair, exact = Pair(known, single), Pair(known, single.astype(float))
    assert np.shares_memory(pair.simulated, single)
    for name, one in SCORES.items():
        # Rounding can move a flow into the next bin.
        binned = one.in_bits or name in ("suse", "ced", "CED_KG10")
        assert one(pair) == approx(one(exact), rel=1e-3 if binned else 5e-6), name


def test_threads_share_the_observations(river):
    observed, block = river(sets=8, gaps=0.05)
    shared = Observed(observed)

    def everything(known):
        return np.array([one(Pair(known, block)) for one in SCORES.values()])

    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(everything, [shared] * 4):
            np.testing.assert_allclose(result, everything(Observed(observed)), rtol=1e-12)


def test_scoring_arrays_loads_no_heavy_library():
    program = (
        "import sys; from hydrobit.scores import score; score(observed=[1, 2], simulated=[1, 3]);"
        "sys.exit(bool({'scipy', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
