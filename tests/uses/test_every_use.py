from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

FIRST_RELEASE = Path(__file__).parent.parent / "saved" / "format-1"


@pytest.mark.parametrize("kind", ["open", "superflex", "own"])
def test_results_of_the_first_release_work(kind):
    result = hb.load(FIRST_RELEASE / kind)
    data = result.record.data
    gappy = data.assign(discharge=data.discharge.mask(np.arange(len(data)) % 50 > 45))
    for table in (
        hb.forecast(result, data[-5:], past=data[:-5]),
        hb.hindcast(result).drop(columns="observed"),
        hb.fill(result, gappy),
        hb.scenario(result, rain=10).changes[["baseline", "future"]],
    ):
        assert (table.astype(float) >= 0).all(axis=None)
        assert np.isfinite(table.astype(float)).all(axis=None)


def test_an_hourly_river_that_runs_dry(weather):
    record = weather(3, 6000, "1h")
    record.data["precipitation"] *= 4 * (np.arange(6000) % 900 < 100)
    flow = hb.simulate("fast(linear)", record, {"fast_rate": 1.0})
    record.data["discharge"] = (flow * (1 + 0.3 * np.sin(np.arange(6000) / 70)) - 0.01).clip(
        lower=0
    )
    result = hb.calibrate("fast(linear)", record, warm_up=10, effort="quick", workers=1)
    table = hb.hindcast(result, leads=[1, 12])
    own, _, plain = pd.DataFrame(table.attrs["scores"])["nse"][:3]
    assert 1 - own < 0.1 * (1 - plain)
    assert table.min(axis=None) == 0
    assert table.max(axis=None) < 5 * record.discharge.max()


@pytest.mark.parametrize("use", [hb.hindcast, hb.extremes, hb.fill])
def test_an_ungauged_result_is_refused_where_flows_are_needed(ungauged, use):
    with pytest.raises(hb.InputError, match="without observed discharge"):
        use(ungauged)


@pytest.mark.parametrize("use", ["forecast", "hindcast", "extremes", "fill"])
def test_a_page_states_the_answer_and_no_file_is_lost(use, result, folder, command, tmp_path):
    named = replace(result, record=replace(result.record, name="<i>Fulda"))
    table = getattr(hb, use)(named, report=tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert table.attrs["answer"] in page
    assert "<i>Fulda" not in page
    (own := tmp_path / "own.csv").write_text("mine")
    assert command(use, folder, "--out", own).status == 2
    assert own.read_text() == "mine"
    assert command(use, folder, "--out", folder / "record.csv", "--force").status == 2


def test_simulate_gives_each_member_in_any_unit(folder, result, later, command, tmp_path):
    later.to_csv(weather := tmp_path / "weather.csv")
    out = tmp_path / "flow.csv"
    assert (
        command("simulate", folder, weather, "--members", "--flow-unit=l/s", "--out", out).status
        == 0
    )
    table = pd.read_csv(out, index_col=0)
    np.testing.assert_allclose(0.75 * table.member_1 + 0.25 * table.member_2, table.ensemble)
    litres = hb.simulate(result, later) * 2976.41e6 / 86400
    for flow in (
        table.simulated,
        hb.simulate(result, later, flow_unit="l/s"),
        hb.run(result, later, flow_unit="l/s").flow,
    ):
        np.testing.assert_allclose(flow, litres)
    with pytest.raises(hb.InputError, match="need the catchment's area"):
        hb.simulate(result.model, later, flow_unit="m3/s")
