from dataclasses import replace

import numpy as np
import pytest

import hydrobit as hb
from hydrobit.fitting.periods import split
from hydrobit.studies.recovery import synthetic

TRUTH = hb.model("gr4j_production(x1=420) > gr4j_routing(x2=-0.7, x3=55, x4=2.6)")


def with_discharge(record, values):
    return replace(record, data=record.data.assign(discharge=values))


@pytest.mark.parametrize("objective", ["nse", "kge", "rmse", "log_nse", "Madsen"])
def test_known_parameters_are_found(objective, river):
    fit = hb.calibrate("GR4J", synthetic(river, TRUTH), objective=objective, effort="quick")
    assert fit.parameters == pytest.approx(TRUTH.parameters, rel=0.01)


def test_each_objective_wins_on_its_own_score(river):
    names = ["nse", "kge", "mae", "bias", "code_length", "information_loss"]
    found = {
        n: hb.calibrate("GR4J", river, objective=n).scores["calibration"]["simulated"]
        for n in names
    }
    for name in ("nse", "kge"):
        assert max(found, key=lambda n, name=name: found[n][name]) == name
    for name in ("mae", "information_loss"):
        assert min(found, key=lambda n, name=name: found[n][name]) == name
    assert found["code_length"]["code_length"] < found["nse"]["code_length"]
    assert abs(found["bias"]["bias"]) < 0.01


def test_a_function_as_the_objective(river):
    def negative_correlation(*, observed, simulated):
        return -np.corrcoef(observed, simulated)[0, 1]

    own, built_in = (hb.calibrate("GR4J", river, objective=o) for o in (negative_correlation, "r"))
    r = [fit.scores["calibration"]["simulated"]["r"] for fit in (own, built_in)]
    assert r[0] == pytest.approx(r[1], abs=1e-3)


def test_fixed_and_bounded_parameters(river):
    with pytest.warns(hb.HydrobitWarning, match="On a bound of its range: x3 = 30"):
        fit = hb.calibrate("GR4J", synthetic(river, TRUTH), fixed={"x2": 0}, bounds={"x3": (5, 30)})
    assert fit.parameters["x2"] == 0
    assert fit.parameters["x3"] == pytest.approx(30)


@pytest.mark.parametrize("far", [{"x1": 2}, {"x2": -60, "x3": 900}])
def test_an_optimum_outside_the_usual_range_is_found_and_named(far, river):
    truth, name = TRUTH.with_parameters(far), next(iter(far))
    with pytest.warns(hb.HydrobitWarning, match=f"Outside its usual range: {name} = "):
        fit = hb.calibrate("GR4J", synthetic(river, truth), objective="nse")
    assert fit.parameters == pytest.approx(truth.parameters, rel=0.02)
    low, high = fit.summary["model"]["parameter_details"][name]["interval"]
    assert low <= fit.parameters[name] <= high

    usual = TRUTH.definitions[name].low, TRUTH.definitions[name].high
    held = hb.calibrate("GR4J", synthetic(river, truth), objective="nse", bounds={name: usual})
    assert held.parameters[name] == pytest.approx(usual[0])


def test_the_default_split(weather):
    record = weather(1, 365 + 900, discharge=np.arange(1265.0))
    periods = split(record)
    assert np.flatnonzero(periods.calibration).tolist() == list(range(365, 965))
    assert np.flatnonzero(periods.validation).tolist() == list(range(965, 1265))


def test_dates_are_inclusive_and_the_rest_validates(weather):
    record = weather(1, 24 * 30, "1h", discharge=np.arange(720.0))
    periods = split(record, "2001-01-11:2001-01-20", warm_up=5)
    assert (periods.calibration.sum(), periods.validation.sum()) == (240, 360)


def test_observations_in_the_warm_up_change_nothing(river):
    flooded = with_discharge(river, river.discharge * np.where(np.arange(1461) < 365, 100, 1))
    one, other = (hb.calibrate("M04", record, effort="quick") for record in (river, flooded))
    assert one.model == other.model
    assert one.scores == other.scores


def test_a_slow_store_is_warned_of(river):
    with pytest.warns(hb.HydrobitWarning, match="warm-up is short"):
        hb.calibrate("M09", river, fixed={"slow_rate": 5e-4, "slow_share": 0.7}, effort="quick")


def test_gaps_are_stepped_through(river):
    exact = synthetic(river, TRUTH)
    gappy = with_discharge(exact, exact.discharge.where(np.arange(1461) % 100 < 60))
    fit = hb.calibrate("GR4J", gappy, effort="quick")
    assert np.abs(fit.simulation["simulated"] - exact.discharge).max() < 0.01


def test_a_fitted_demand_stands_in_for_pet(river):
    bare = replace(river, data=river.data[["precipitation", "discharge"]])
    with pytest.warns(hb.HydrobitWarning, match="fitted seasonal demand"):
        fit = hb.calibrate("GR4J", bare, effort="quick")
    assert fit.parameters["evaporation_summer_swing"] > 0.3


@pytest.mark.parametrize(
    ("discharge", "settings", "message"),
    [
        (1.0, {}, "Every observed discharge"),
        (np.nan, {}, "has 0 observed steps"),
        (np.where(np.arange(1461) == 500, 1, np.nan), {}, "at least 455 days"),
        (None, {"calibration": "1980:1981", "validation": "1981:1982"}, "overlap"),
        (None, {"calibration": "01/02/1980:1981"}, "is no period"),
        (None, {"calibration": "1990:1991"}, "holds none of the record"),
        (None, {"objective": "nes"}, "Unknown"),
        (None, {"bounds": {"x1": (500, 100)}}, "lower end first"),
        (None, {"fixed": {"x5": 1}}, "Unknown parameter"),
        (None, {"require": "snow"}, "belongs to a search"),
        (None, {"sead": 1}, "Did you mean seed"),
    ],
)
def test_what_cannot_be_fitted_is_refused(discharge, settings, message, river):
    record = river if discharge is None else with_discharge(river, discharge)
    with pytest.raises(hb.InputError, match=message):
        hb.calibrate("GR4J", record, **settings)
