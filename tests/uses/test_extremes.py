import json

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.report import figures


def test_floods_are_restored_towards_the_observed_ones(result):
    table = hb.extremes(result)
    floods, lows = table.loc["floods"], table.loc["low_flows"]
    assert list(floods.index) == [2, 5, 10, 20, 50]
    assert floods.modelled.is_monotonic_increasing
    assert lows.modelled.is_monotonic_decreasing
    assert table.observed.between(table.lower, table.upper).all()
    maxima = result.simulation["1980-10":"1987-09"].resample("YS-OCT").max()
    assert floods.observed[2] == pytest.approx(maxima.observed.median(), rel=0.1)
    assert floods.modelled[2] > 1.1 * maxima.ensemble.median()
    assert "not instantaneous peaks" in table.attrs["answer"]


def test_validation_flows_change_only_the_observed_column(result, spoilt):
    own, other = hb.extremes(result), hb.extremes(spoilt)
    pd.testing.assert_frame_equal(own.drop(columns="observed"), other.drop(columns="observed"))
    assert (other.observed["floods"] > own.observed["floods"]).all()


def test_the_command_prints_json_for_weather_alone(folder, command, tmp_path):
    weather = hb.example().data.drop(columns="discharge")
    weather.to_csv(tmp_path / "weather.csv")
    done = command(
        "extremes", folder, tmp_path / "weather.csv", "--return-periods", "2,20", "--json"
    )
    found = json.loads(done.out)
    assert list(found["floods"]) == list(found["low_flows"]) == ["2", "20"]
    flood = found["floods"]["20"]
    assert flood["lower"] < flood["modelled"] < flood["upper"]
    assert flood["observed"] is None


def test_too_few_years_are_refused(result):
    for record, periods, message in (
        (None, [2, 100], "needs 10 whole water years"),
        (result.record.part(0, 1500), None, "needs 5 whole water years"),
        (None, [1], "years above 1"),
        (None, [np.nan], "years above 1"),
    ):
        with pytest.raises(hb.InputError, match=message):
            hb.extremes(result, record, return_periods=periods)


def test_the_report_shows_floods_with_their_variance_restored(result):
    points = pd.DataFrame(figures.flood_frequency(result).spec["data"]["values"])
    means = points.groupby("series")["y"].mean()
    misses = abs(means - means["Observed"])
    assert misses["Variance restored"] < misses["Model"]
