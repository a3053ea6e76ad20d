"""Several records of precipitation, the daily range of temperature, and the kind of PET."""

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

GR4J = {"x1": 300, "x2": -1, "x3": 60, "x4": 1.6}


@pytest.fixture(scope="module")
def table(river):
    """The river's true rain is 70% of `valley`, and 30% of `hill` half a day later."""
    rng, valley = np.random.default_rng(0), river.precipitation
    hill = 1.2 * valley.shift(-1, fill_value=0) * rng.lognormal(-0.3, 0.8, len(valley))
    true = 0.7 * valley + 0.3 * (hill + hill.shift(fill_value=0)) / 2
    flow = hb.simulate("GR4J", river.data.assign(precipitation=true), GR4J)
    noise = rng.permutation(valley)
    return river.data[["pet"]].assign(valley=valley, hill=hill, noise=noise, discharge=flow)


@pytest.fixture(scope="module")
def blended(table):
    gappy = table.assign(hill=table.hill.mask(table.index.year == 1982))
    return hb.calibrate("GR4J", gappy, precipitation="valley,hill,noise", effort="quick")


def test_each_record_gets_its_share_and_timing(blended):
    valley, hill, noise = blended.summary["rain_records"]
    assert (valley["column"], hill["gaps_covered"]) == ("valley", 365)
    assert [one["share"] for one in (valley, hill, noise)] == pytest.approx([0.7, 0.3, 0], abs=0.02)
    assert [one["delay_days"] for one in (valley, hill)] == pytest.approx([0, 0.5], abs=0.06)
    assert blended.summary["model"]["name"] == "GR4J"
    assert not [caution for caution in blended.summary["cautions"] if "water equal" in caution]
    assert "Rain records" in blended.files()["report.html"]


def test_a_gap_is_covered_by_the_others_in_proportion():
    days = pd.date_range("2001-01-01", periods=4)
    given = pd.DataFrame({"a, north": [1, 3, None, 4], "b": [2, 6, 10, None]}, days)
    record = hb.read(given, precipitation=["a, north", "b"])
    assert record.data.to_dict("list") == {
        "precipitation": [1, 3, 5, 4],
        "precipitation_2": [2, 6, 10, 8],
    }
    assert list(hb.read(given[:2], precipitation="a, north").data) == ["precipitation"]
    given.iloc[2] = np.nan
    with pytest.raises(hb.InputError, match="missing on 2001-01-03"):
        hb.read(given, precipitation=["a, north", "b"])


def test_records_from_several_files_cover_each_others_years(table, tmp_path):
    table[["pet", "valley"]].to_csv(tmp_path / "a.csv")
    (table[["hill"]][400:] / 25.4).add_suffix(" (in)").to_csv(tmp_path / "b.csv")
    record = hb.read(tmp_path / "a.csv", tmp_path / "b.csv", precipitation="valley,hill")
    assert len(record) == len(table)
    np.testing.assert_allclose(record.data["precipitation_2"][400:], table.hill[400:])
    with pytest.raises(hb.InputError, match="unit in its header"):
        hb.read(table.assign(hill=table.hill / 25.4), precipitation="valley,hill")
    with pytest.raises(hb.InputError, match="no column 'hil'"):
        hb.read(table, precipitation="valley,hil")


def test_a_saved_result_finds_its_columns_in_any_order(blended, table, tmp_path):
    blended.save(tmp_path)
    gappy = table.assign(hill=table.hill.mask(table.index.year == 1982))
    expected = blended.simulation["simulated"]
    for options in ({}, {"precipitation": "noise,hill,valley"}):
        np.testing.assert_allclose(hb.simulate(tmp_path, gappy, **options), expected, rtol=1e-12)
    np.testing.assert_allclose(hb.simulate(tmp_path, tmp_path / "record.csv"), expected)


def test_a_split_run_equals_a_whole_one_and_never_looks_ahead(blended, table):
    table = table.assign(hill=table.hill.mask(np.arange(len(table)) % 7 == 0))
    whole, first = hb.run(blended, table), hb.run(blended, table[:700])
    second = hb.run(blended, table[700:], from_state=first.state)
    np.testing.assert_allclose(pd.concat([first.flow, second.flow]), whole.flow, rtol=1e-12)
    assert abs(whole.balance["residual"]) < 1e-8


def test_a_forecast_needs_only_one_rain_record(blended, table):
    dates = pd.date_range("1983-01-01", periods=5)
    coming = pd.DataFrame({"precipitation": [0, 30, 10, 0, 0], "pet": 0.3}, dates)
    with pytest.warns(hb.HydrobitWarning, match="lacks 'hill'"):
        alone = hb.forecast(blended, coming)["simulated"]
    ratios = [table[n][:"1981"].sum() / table.valley[:"1981"].sum() for n in ("hill", "noise")]
    both = coming.assign(hill=coming.precipitation * ratios[0], noise=coming.precipitation)
    np.testing.assert_allclose(alone, hb.forecast(blended, both)["simulated"], rtol=0.01)
    assert hb.forecast(blended, coming, members=True)["forecast"].iloc[2] > 2 * alone.iloc[0]


def test_a_scenario_changes_every_rain_record(blended):
    drier = blended.record.data.copy()
    drier[["precipitation", "precipitation_2", "precipitation_3"]] *= 0.8
    flows = hb.scenario(blended, rain=-20).flows["scenario"]
    np.testing.assert_allclose(flows[-100:], hb.simulate(blended, drier)[-100:], rtol=1e-3)


@pytest.mark.parametrize(("step", "hours"), [("1h", 7.5), ("6h", 9), ("1D", 18)])
def test_a_delay_is_the_same_at_any_step(step, hours, weather):
    record = weather(step=step, precipitation=np.eye(40)[3])
    flow = hb.simulate(f"late(hours, delay={hours / 24})", record).to_numpy()
    assert flow @ (np.arange(40) - 3) * record.step_days * 24 == pytest.approx(hours)
    assert (np.count_nonzero(flow > 1e-12), flow.sum()) == (2, pytest.approx(1))


def test_the_search_uses_a_daily_range_and_later_weather_may_lack_it(river):
    half = np.random.default_rng(0).uniform(1, 9, len(river))
    data = river.data.assign(tmin=river.temperature - half, tmax=river.temperature + half)
    truth = "evaporation(range, factor=1, clearness=0.8, usual_range=10) > soil > store"
    values = {name: p.typical for name, p in hb.model("soil > store").definitions.items()}
    data["discharge"] = hb.simulate(truth, data, values)
    found = hb.discover(data)
    assert found.parameters["evaporation_clearness"] == pytest.approx(0.8, abs=0.15)
    with pytest.warns(hb.HydrobitWarning, match="usual daily range"):
        plain = hb.simulate(found, river.data)
    assert plain.mean() == pytest.approx(data["discharge"].mean(), rel=0.1)
    assert hb.calibrate("GR4J_snow", data, effort="quick").model.name == "GR4J_snow"


def test_hargreaves_matches_the_fao_example(river):
    """Example 20 of Allen et al. (1998): near Lyon in July, 5.0 mm a day."""
    days = pd.date_range("2001-07-15", periods=2)
    given = pd.DataFrame({"rain": 0.0, "low": 14.8, "high": 26.6}, days)
    record = hb.read(given, tmin="low", tmax="high", pet="hargreaves", latitude=45.72)
    assert record.pet.iloc[0] == pytest.approx(5.0, abs=0.05)
    with pytest.raises(hb.InputError, match="`tmin` and `tmax`"):
        hb.read(river.data, pet="hargreaves", latitude=51)
    with pytest.raises(hb.InputError, match="above tmax"):
        hb.read(given, tmin="high", tmax="low")


def test_a_model_fitted_to_hargreaves_keeps_it(river):
    data = river.data.drop(columns="pet").eval("tmin = temperature - 4\ntmax = temperature + 5")
    found = hb.calibrate("GR4J", data, pet="hargreaves", latitude=51, effort="quick")
    np.testing.assert_allclose(hb.simulate(found, data, latitude=51), found.simulation.simulated)


def test_a_fit_never_takes_caravans_era5_land_pet_unasked(river):
    data = river.data.rename(columns={"pet": "potential_evaporation_sum"})
    data["potential_evaporation_sum"] *= 2.2
    oudin = hb.calibrate("GR4J", data, latitude=51, effort="quick")
    np.testing.assert_allclose(oudin.record.pet, hb.read(river.data, pet="oudin", latitude=51).pet)
    np.testing.assert_allclose(hb.simulate(oudin, data), oudin.simulation.simulated)
    assert "evaporation(fitted)" in hb.calibrate("GR4J", data, effort="quick").model.structure
    named = hb.calibrate("GR4J", data, pet="potential_evaporation_sum", effort="quick")
    np.testing.assert_allclose(named.record.pet, 2.2 * river.pet)
    with pytest.raises(hb.InputError, match="twice what the sun"):
        hb.calibrate("GR4J", river.data.assign(pet=10 * river.pet))
