"""Gauged inflow, and rivers with several gauges."""

import json

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

GR4J = {"x1": 300, "x2": 0, "x3": 60, "x4": 1.6}
MANIFEST = """name,file,area,downstream,distance
low,low.csv,1000,,
007,007.csv,300,low,60
east,east.csv,200,low,
"""


def delayed(flow, days):
    return (1 - days) * flow + days * flow.shift(fill_value=0)


@pytest.fixture(scope="module")
def land(river):
    """Each local area's weather and runoff, and all that lies above the lowest gauge."""
    rng, areas = np.random.default_rng(0), {}
    for name in ("007", "east", "local"):
        rain = river.precipitation * rng.lognormal(0, 0.5, len(river))
        data = river.data[["pet"]].assign(precipitation=rain)
        areas[name] = data.assign(discharge=hb.simulate("GR4J", data, GR4J))
    low = 0.3 * areas["007"] + 0.2 * areas["east"] + 0.5 * areas["local"]
    routed = 0.3 * delayed(areas["007"].discharge, 0.8) + 0.2 * areas["east"].discharge
    return areas | {"low": low.assign(discharge=routed + 0.5 * areas["local"].discharge)}


@pytest.fixture(scope="module")
def folder(land, tmp_path_factory):
    home = tmp_path_factory.mktemp("river")
    for name in ("007", "east", "low"):
        gaps = (land[name].index.day == 3) & (name == "007")
        land[name].assign(discharge=land[name].discharge.mask(gaps)).to_csv(home / f"{name}.csv")
    (home / "manifest.csv").write_text(MANIFEST)
    return home


@pytest.fixture(scope="module")
def saved(folder):
    hb.network(folder / "manifest.csv", model="GR4J", effort="quick", out=folder / "fit")
    return folder / "fit"


def test_an_inflow_is_routed_and_the_local_runoff_added(land, command, tmp_path):
    up = land["007"].discharge
    flow = 0.3 * delayed(up, 0.8) + 0.7 * land["local"].discharge
    table = land["local"].assign(discharge=flow, **{"Qup (m3/s)": up * 300 / 86.4})
    table.to_csv(data := tmp_path / "data.csv")
    fit = "calibrate", "GR4J", data, "--inflow", "Qup", "--effort", "quick", "--area", 1000
    assert "--inflow-area" in command(*fit).err
    assert "part of" in command(*fit, "--inflow-area", 1200).err
    assert "--inflow-unit" in command(*fit, "--inflow-area", 3).err
    assert command(*fit, "--inflow-area", 300, "--out", tmp_path / "fit").status == 0
    found = hb.load(tmp_path / "fit")
    assert found.parameters["x1"] == pytest.approx(300, rel=0.03)
    travel = found.parameters["reach_delay"] + found.parameters["reach_time"]
    assert travel == pytest.approx(0.8, abs=0.03)
    assert found.summary["water_balance"]["reach_gauged"] == pytest.approx(0.3 * up.sum())
    np.testing.assert_allclose(hb.simulate(tmp_path / "fit", data), found.simulation.simulated)
    with pytest.raises(hb.InputError, match="gauged flow"):
        hb.scenario(found, rain=10)


def test_the_local_weather_and_the_travel_time_are_recovered(saved, land):
    river = hb.Network.load(saved)
    low = river.results["low"]
    assert list(river.gauges)[-1] == "low"
    np.testing.assert_allclose(low.record.precipitation, land["local"].precipitation, atol=1e-9)
    assert low.parameters["reach_delay"] == pytest.approx(0.8, abs=0.05)
    assert low.summary["model"]["parameter_details"]["reach_delay"]["high"] == 4
    assert (river.table["validation_nse_from_weather"] > 0.999).all()
    assert 'href="007/report.html"' in (saved / "overview.html").read_text()


def test_a_network_runs_from_weather_alone(saved, land, command, tmp_path):
    for name in ("007", "east", "low"):
        land[name].drop(columns="discharge").to_csv(tmp_path / f"{name}.csv")
    (tmp_path / "manifest.csv").write_text(MANIFEST)
    done = command("simulate", saved, tmp_path / "manifest.csv", "--out", tmp_path / "q.csv")
    assert done.status == 0, done.err
    flows = pd.read_csv(tmp_path / "q.csv", index_col="date", parse_dates=True)
    np.testing.assert_allclose(flows, hb.simulate(saved), rtol=1e-9)
    np.testing.assert_allclose(flows["low"][365:], land["low"].discharge[365:], rtol=0.03)
    volumes = hb.simulate(saved, flow_unit="m3/s")
    np.testing.assert_allclose(volumes["east"], flows["east"] * 200 / 86.4, rtol=1e-9)
    with pytest.raises(hb.InputError, match="needs weather for east"):
        hb.simulate(saved, {name: land[name] for name in ("007", "low")})


@pytest.mark.parametrize("seed", range(3))
def test_split_runs_signs_and_balance_hold_along_the_river(seed, saved, land):
    river, rng = hb.Network.load(saved), np.random.default_rng(seed)
    whole, cut = hb.simulate(river), rng.integers(100, 1400)
    rest = hb.simulate(river, {name: land[name][cut:] for name in river.gauges})
    np.testing.assert_allclose(rest, whole[cut:], rtol=1e-9)
    assert (whole >= 0).all(axis=None)
    low = river.results["low"]
    fed = low.record.data.assign(upstream=whole["007"], upstream_2=whole["east"])
    balance = hb.run(low.model, fed).balance
    assert balance["reach_gauged_2"] == pytest.approx(0.2 * whole["east"].sum())
    assert [balance["discharge"], balance["residual"]] == pytest.approx(
        [-whole["low"].sum(), 0], abs=1e-8
    )


def test_weather_that_cannot_be_nested_is_local(land, tmp_path):
    shuffled = np.random.default_rng(0).permutation(land["low"].precipitation)
    for name in ("007", "east"):
        land[name].to_csv(tmp_path / f"{name}.csv")
    land["low"].assign(precipitation=shuffled).to_csv(tmp_path / "low.csv")
    (tmp_path / "manifest.csv").write_text(MANIFEST)
    with pytest.warns(hb.HydrobitWarning, match="counts as local"):
        river = hb.network(tmp_path, model="GR4J", effort="quick")
    np.testing.assert_allclose(river.results["low"].record.precipitation, shuffled)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1000,,", "1000,east,", "cycle"),
        ("200,low", "200,lwo", "'lwo'.*low"),
        ("1000", "450", "do not nest: low has 450"),
        (",300,", ",,", "007 has no area"),
        ("downstream", "next", "column downstream"),
        (",60", ",-60", "no distance"),
    ],
)
def test_a_river_that_cannot_be_is_refused(old, new, message, folder, tmp_path):
    (folder / f"{tmp_path.name}.csv").write_text(MANIFEST.replace(old, new))
    with pytest.raises(hb.InputError, match=message):
        hb.network(folder / f"{tmp_path.name}.csv", out=tmp_path / "fit")
    assert not (tmp_path / "fit").exists()


def test_a_saved_network_is_kept_and_never_half_replaced(saved, folder):
    before = (saved / "network.json").read_bytes()
    hb.network(folder / "manifest.csv", model="GR4J", effort="quick", out=saved)
    with pytest.raises(hb.InputError, match="another `out`"):
        hb.network(folder / "manifest.csv", model="HYMOD", effort="quick", out=saved)
    assert (saved / "network.json").read_bytes() == before
    assert json.loads(before)["gauges"]["low"]["above"] == {"007": 60, "east": None}
