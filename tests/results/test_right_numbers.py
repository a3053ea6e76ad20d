"""Ordinary use that could give a wrong number without a word."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.results.checks import unseen_water
from hydrobit.scores.baseline import calendar_mean


@pytest.fixture(scope="module")
def fit(river, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    return hb.calibrate("GR4J_snow", river.part(0, 1200), effort="quick", out=folder), folder


@pytest.mark.parametrize("first", [770, 1200])
def test_a_short_run_continues_from_the_state_of_its_date(first, fit, river, command, tmp_path):
    result, folder = fit
    expected = hb.simulate(result.model, river)[first : first + 10]
    days = river.data[first : first + 10].drop(columns="discharge")
    days.to_csv(tmp_path / "days.csv")
    assert (
        command(
            "simulate", folder, tmp_path / "days.csv", "--ensemble", "--out", tmp_path / "q.csv"
        ).status
        == 0
    )
    found = [
        pd.read_csv(tmp_path / "q.csv")["ensemble"],
        hb.forecast(result, days)["ensemble"],
        result.simulate(days)["simulated"],
        hb.simulate(folder / "model.toml", days),
        hb.run(folder, days).flow,
    ]
    np.testing.assert_allclose(found, [expected] * 5, rtol=1e-12)
    assert hb.simulate(folder, days, cold=True).equals(hb.simulate(result.model, days))


def test_elsewhere_a_result_spins_up_or_refuses_and_a_cold_start_is_marked(fit, river, tmp_path):
    result, folder = fit
    days = river.data[1140:1150].drop(columns="discharge")
    with pytest.warns(hb.HydrobitWarning, match="spun up"):
        later = hb.forecast(result, days.set_axis(days.index + pd.DateOffset(years=20)))
    np.testing.assert_allclose(later["simulated"], result.simulation["simulated"][1140:1150])
    (tmp_path / "model.toml").write_bytes((folder / "model.toml").read_bytes())
    with pytest.raises(hb.InputError, match="too short to spin"):
        hb.forecast(tmp_path / "model.toml", days)
    with pytest.warns(hb.HydrobitWarning, match="365 steps until 1979-12-31 are a warm-up"):
        hb.forecast(result, river)


def test_warming_keeps_the_kind_of_pet_that_was_calibrated(data, tmp_path):
    record = hb.read(data / "native" / "mopex" / "06225500.dly", period="1985:1999")
    soil = {"x1": (10, 20_000)}  # The best fit has no soil, and so hardly feels the PET.
    result = hb.calibrate("GR4J_snow", record, effort="quick", bounds=soil, out=tmp_path / "fit")
    weather = record.data[["precipitation", "temperature"]]
    same, warmer = (
        hb.simulate(tmp_path / "fit", weather.add([0, t]), latitude=43.2)[365:].sum()
        for t in (0, 2)
    )
    assert same == pytest.approx(result.simulation["simulated"][365:].sum(), rel=1e-6)
    assert 0.76 < warmer / same < 0.86
    (tmp_path / "model.toml").write_bytes((tmp_path / "fit" / "model.toml").read_bytes())
    with pytest.raises(hb.InputError, match="PET from a file"):
        hb.simulate(tmp_path / "model.toml", weather, latitude=43.2)


def test_a_model_fitted_to_oudin_refuses_another_pet(river):
    result = hb.calibrate("GR4J", river.data.drop(columns="pet"), latitude=51, effort="quick")
    other = river.data.assign(pet=river.pet * 0.8 + 1)
    with pytest.raises(hb.InputError, match="another kind"):
        hb.simulate(result, other)
    assert hb.simulate(result, other, pet="pet").sum() < hb.simulate(result, river.data).sum()


def test_terms_that_remove_water_are_added_up(river):
    fixed = {"exchange_factor": 0.8, "exchange2_factor": 0.78, "precipitation_factor": 1}
    with pytest.warns(
        hb.HydrobitWarning, match="exchange_groundwater and exchange2_groundwater remove"
    ):
        found = hb.calibrate(
            "precipitation > M04 > exchange > exchange", river, effort="quick", fixed=fixed
        )
    losses = unseen_water(found.summary["water_balance"], found.model)[1]
    flow = found.simulation["simulated"].sum() / river.precipitation.sum()
    assert sum(losses.values()) == pytest.approx(flow / 0.8 / 0.78 - flow)


@pytest.mark.parametrize("name", ["hbv_land", "corin"])
def test_hbv_matches_the_hbv_light_program(name, data):
    table = pd.read_csv(data / "hbv_light" / f"{name}.csv", index_col="Date", parse_dates=True)
    values = json.loads((data / "hbv_light" / "parameters.json").read_bytes())[name]
    flow = hb.simulate("HBV", table[["Precipitation", "Temperature", "PET"]], values)
    assert np.abs(flow.to_numpy() - table["Qsim"])[365:].max() < 0.02


def test_heights_come_from_the_catchment(river):
    model, rises = "snow(hypsometry) > GR4J", [f"snow_rise_{band}" for band in "abcde"]
    with pytest.raises(hb.InputError, match="fact of the catchment"):
        hb.calibrate(model, river)
    known = replace(
        river, attributes={"elevation_0": 200, "elevation_50": 700, "elevation_100": 1200}
    )
    for found in (
        hb.calibrate(model, river, hypsometry=[200, 1200], effort="quick"),
        hb.calibrate(model, known, effort="quick"),
    ):
        assert [found.parameters[name] for name in rises] == [-400, -200, 0, 200, 400]


def test_the_baseline_never_knows_its_own_year(river):
    short = hb.calibrate("GR4J", river, calibration="1980:1980", effort="quick")
    assert short.scores["calibration"]["baseline"]["nse"] < 0.1
    assert short.scores["calibration"]["baseline"]["code_length"] > 1
    flows = river.discharge["1981":"1982"]
    expected = flows["1982-05-31":"1982-06-30"].mean()
    means = calendar_mean(flows.to_numpy(), flows.index.to_numpy())
    assert means[flows.index.get_loc("1981-06-15")] == pytest.approx(expected)


@pytest.mark.parametrize("name", ["hbv", "gr4j"])
def test_a_folder_wins_over_a_model_of_its_name(name, fit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit[0].save(name)
    assert hb.model(name) == fit[0].model


def test_one_more_hourly_row_takes_the_states_step(weather, command, tmp_path):
    record, model = weather(1, 30, "1h"), "slow(rate=2)"
    hb.run(model, record.part(0, 29)).state.save(tmp_path / "state.json")
    record.data[29:].to_csv(tmp_path / "row.csv")
    files = (
        tmp_path / "row.csv",
        "--from-state",
        tmp_path / "state.json",
        "--out",
        tmp_path / "q.csv",
    )
    assert command("simulate", model, *files).status == 0
    assert (
        pd.read_csv(tmp_path / "q.csv")["simulated"].item() == hb.simulate(model, record).iloc[-1]
    )


def test_periods_of_several_stretches_and_of_dry_years():
    record = hb.example()
    found = hb.calibrate("GR4J", record, calibration="1980:1981, 1985:1985", effort="quick")
    assert set(found.period.index[found.period == "calibration"].year) == {1980, 1981, 1985}
    assert found.summary["periods"]["calibration"] == "1980-01-01:1981-12-31,1985-01-01:1985-12-31"
    found = hb.calibrate("GR4J", record, split="dry-wet", effort="quick")
    years = (record.dates + pd.DateOffset(months=3)).year
    rain = record.precipitation.groupby([found.period, years]).sum()
    assert rain["calibration"].max() < rain["validation"].min()
    assert (len(rain["calibration"]), len(rain["validation"])) == (4, 4)
