import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.studies.recovery import synthetic

TRUTH = hb.model("gr4j_production(x1=420) > gr4j_routing(x2=-0.7, x3=55, x4=2.6)")


def scores_of(sets, record, name):
    flows = hb.simulate("GR4J", record, sets[["x1", "x2", "x3", "x4"]])[365:1096]
    return hb.score(observed=record.discharge[365:1096], simulated=flows, scores=name)[name]


@pytest.mark.parametrize(("name", "threshold"), [("nse", 0.5), ("rmse", 0.8), ("bias", 5)])
def test_glue_keeps_the_best_runs(name, threshold, river):
    found = hb.glue("GR4J", river, likelihood=name, threshold=threshold, samples=3000)
    values = scores_of(found.sets, river, name)
    margin = values - threshold if name == "nse" else threshold - values.abs()
    assert 5 < len(margin) < 1500
    assert np.median(np.abs(found.sets["weight"] * margin.sum() - margin)) < 1e-3
    assert (found.band["lower"] <= found.band["upper"]).all()


def test_glue_tells_which_parameters_are_pinned_down(river):
    record = synthetic(river, hb.model("slow(rate=0.05)"))
    model = "interception(capacity=1) > slow"
    fixed = {"interception_capacity": 0.1}
    found = hb.glue(model, record, likelihood="nse", samples=2000, fixed=fixed)
    assert found.parameters["pinned"].to_dict() == {
        "interception_smoothing": False,
        "slow_rate": True,
    }
    assert found.parameters.loc["slow_rate", "median"] == pytest.approx(0.05, rel=0.3)


def test_sis_keeps_sets_better_than_average(river, command, river_file, tmp_path):
    options = "--likelihood", "sis", "--samples", 500, "--out", tmp_path / "g"
    assert command("glue", "M04", river_file, *options).status == 0
    sets = pd.read_csv(tmp_path / "g" / "glue_sets.csv")
    assert (sets["likelihood"] < 0).all()
    assert sets["weight"].tolist() == pytest.approx(
        list(sets["likelihood"] / sets["likelihood"].sum())
    )


def test_default_glue_stays_near_the_best_fit_of_a_large_model(river):
    found = hb.glue("late > snow(bands) > HBV_rain > riverbank", river, effort="quick")
    best = hb.calibrate("GR4J_snow", river).scores["calibration"]["simulated"]["nse"]
    assert found.sets["likelihood"].min() > best - 0.15
    assert found.scores["validation"]["width"] < river.discharge.mean()
    assert found.scores["calibration"]["outside"] < 0.4
    with pytest.raises(hb.InputError, match=r"best NSE of slow is -?\d"):
        hb.glue("slow", river)


def test_glue_starts_from_the_best_set_that_could_be_drawn(river):
    record = synthetic(river, TRUTH.with_parameters({"x2": -60, "x3": 900}))
    usual = {name: (p.low, p.high) for name, p in TRUTH.definitions.items()}
    with pytest.warns(hb.HydrobitWarning, match="range"):
        best = hb.calibrate("GR4J", record, objective="nse", bounds=usual)
    best = best.scores["calibration"]["simulated"]["nse"]
    found = hb.glue("GR4J", record, effort="quick").sets["likelihood"]
    assert best < 0.99
    assert best - 0.101 < found.min() < best - 0.02 < found.max() <= best + 1e-3


def test_wandering_chains_give_the_sets_that_random_draws_give(river):
    options = {"threshold": 0.55, "bounds": {"x2": (-4, 2)}, "effort": "standard"}
    walked = hb.glue("GR4J", river, samples=100, **options)
    drawn = hb.glue("GR4J", river, samples=300_000, likelihood="nse", **options)
    columns = ["scaled_lower", "scaled_median", "scaled_upper"]
    np.testing.assert_allclose(walked.parameters[columns], drawn.parameters[columns], atol=0.08)
    np.testing.assert_allclose(walked.band["median"], drawn.band["median"], rtol=0.1)


def test_a_threshold_that_nothing_meets_quotes_the_best(river):
    with pytest.raises(hb.InputError, match=r"best nse of 300 is 0\.\d"):
        hb.glue("GR4J", river, likelihood="nse", threshold=0.99, samples=300)


def test_the_front_trades_one_score_for_the_other(river):
    front = hb.pareto(river, "nse,log_nse", library="superflex", effort="quick")
    assert len(front) > 10
    assert (np.diff(front["calibration_nse"]) >= 0).all()
    assert (np.diff(front["calibration_log_nse"]) < 1e-4).all()
    for name in ("nse", "log_nse"):
        alone = hb.calibrate("M11", river, objective=name).scores["calibration"]["simulated"][name]
        assert front[f"calibration_{name}"].max() > alone - 0.005
