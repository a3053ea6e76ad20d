from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.uses import climate


def test_no_change_gives_no_change(result):
    for found in (hb.scenario(result), hb.scenario(result, weather=result.record)):
        assert not found.changes[["change", "least", "most"]].to_numpy().any()
        assert len(found.changes) == 17


@pytest.mark.parametrize("warming", [0.5, 4, {"DJF": 3}, {"year": 1, "JJA": 5}])
def test_warming_never_adds_flow_without_snow(result, warming):
    changes = hb.scenario(result, warming=warming).structures.loc["scenario"].iloc[:, 1]
    assert np.isnan(changes["snow"])
    assert (changes.drop(["snow", "flood_2", "flood_20"]) <= 0).all()
    assert changes["mean"] < 0


def test_a_demand_that_falls_with_temperature_cannot_add_flow(result):
    values = {"evaporation_dormancy": -1, "evaporation_leaf_point": 12}
    structure = "evaporation(leaves) > gr4j_production > gr4j_routing"
    fit = hb.calibrate(structure, result.record, fixed=values, effort="quick", workers=1)
    before = hb.scenario(fit).flows["baseline"].mean()
    weather = climate.changed(result.record, np.full(12, 2.0), np.zeros(12))
    only_pet = weather.data.assign(temperature=result.record.temperature)
    after = hb.scenario(fit, warming=2).flows["scenario"]["1983":].mean()
    assert after == pytest.approx(hb.simulate(fit, only_pet)["1983":].mean(), rel=1e-3)
    assert after < before


def test_it_equals_a_run_on_weather_that_was_changed_by_hand(result):
    found, data = hb.scenario(result, warming=2, rain={"JJA": -10}), result.record.data
    summer = data.index.month.isin([6, 7, 8])
    weather = pd.DataFrame({"t": data.temperature + 2, "p": data.precipitation * (1 - summer / 10)})
    by_hand = hb.simulate(result, weather, members=True, latitude=51)["1983":]
    # The example's own PET is Oudin's, rounded to four decimals.
    np.testing.assert_allclose(found.flows["scenario"]["1983":], by_hand["ensemble"], rtol=1e-4)
    before = hb.simulate(result, result.record, members=True)["1983":]
    each = 100 * (by_hand.mean() / before.mean() - 1)[["member_1", "member_2"]]
    mean, snow = (found.changes.loc["scenario", name] for name in ("mean", "snow"))
    np.testing.assert_allclose([mean.least, mean.most], sorted(each), atol=1.5)
    assert snow.future < 0.8 * snow.baseline


def test_pet_of_another_kind_follows_the_warming_without_a_latitude(result):
    record, degrees = result.record, np.full(12, 2.0)
    other = replace(record, data=record.data.assign(pet=1.3 * record.pet), latitude=None)
    own, scaled = (climate.changed(one, degrees, 0 * degrees).pet for one in (record, other))
    assert scaled.sum() == pytest.approx(1.3 * own.sum(), rel=0.005)


def test_quantile_mapping_removes_a_bias_and_keeps_the_change(result):
    data = result.record.data[["precipitation", "temperature"]]
    dates = pd.date_range(data.index[0], periods=2 * len(data), name="date")
    model = pd.concat([data, data * [0.9, 1] + [0, 2]]).set_axis(dates) * [1.4, 1] - [0, 3]
    found = hb.scenario(result, weather={"biased": model}).changes.loc["biased"]
    expected = hb.scenario(result, warming=2, rain=-10).changes.loc["scenario"]
    np.testing.assert_allclose(found.baseline, expected.baseline, rtol=0.01)
    np.testing.assert_allclose(found.change[:2], expected.change[:2], atol=1.5)


def test_the_command_writes_tables_in_which_names_stay_text(folder, result, command, tmp_path):
    result.record.data.to_csv(weather := tmp_path / "=1+<b>.csv")
    done = command("scenario", folder, "--weather", weather, "--out", tmp_path / "same")
    assert "as it stands" in done.err
    assert "\n'=1+<b>,mean," in (tmp_path / "same" / "changes.csv").read_text()
    changes = "--warming", "2", "--rain", "-10", "--rain", "JJA=-20", "--flow-unit", "m3/s"
    done = command("scenario", folder, *changes, "--out", tmp_path / "dry")
    expected = hb.scenario(result, warming=2, rain={"year": -10, "JJA": -20})
    assert expected.answer in done.out
    mean = pd.read_csv(tmp_path / "dry" / "changes.csv")["future"][0]
    assert mean == pytest.approx(expected.changes["future"].iloc[0] * 2976.41 / 86.4)


def test_bad_input_is_refused(result, folder):
    for message, options in (
        ("no season", {"rain": {"summer": 1}}),
        ("overlaps", {"rain": {"JJA": 1, "AS": 2}}),
        ("between -100 and 300", {"rain": -120}),
        ("between -15 and 15", {"warming": np.nan}),
        ("Give either", {"warming": 1, "weather": result.record}),
        ("must each hold 5 years", {"weather": result.record, "future": "1986:"}),
        ("holds a fit", {"out": folder, "force": True}),
    ):
        with pytest.raises(hb.InputError, match=message):
            hb.scenario(result, **options)
