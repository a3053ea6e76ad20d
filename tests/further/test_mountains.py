"""Heights, ice, snow that would pile up, and observations of snow and evaporation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.discovery.founders import families
from hydrobit.discovery.members import projected
from hydrobit.discovery.search import grammar_of
from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import inputs_of
from hydrobit.engine.simulation import parameter_sets
from hydrobit.fitting.fitter import Fitter
from hydrobit.uses.job import prepare

GR4J = {"x1": 300, "x2": 0, "x3": 60, "x4": 1.6}
SNOW = "threshold=1, melt_point=0, melt_factor=4"
ICE = "glacier=0.3, thickness=80, ice_factor=2, ice_cover=100"
HEIGHTS = {"elevation_0": 1500, "elevation_50": 2500, "elevation_100": 3500}


@pytest.fixture(scope="module")
def alpine(weather):
    record = weather(2, 12 * 365)
    return replace(record, data=record.data.eval("temperature = temperature - 8"), latitude=46)


@pytest.fixture(scope="module")
def glacier(alpine):
    flow = hb.simulate(f"snow(bands, glacier, spread=4, {SNOW}, {ICE}) > GR4J", alpine, GR4J)
    data, known = alpine.data.assign(discharge=flow), HEIGHTS | {"glacier": 0.3}
    return hb.calibrate(
        "GR4J_snow",
        data,
        attribute=known,
        area=200,
        discharge_unit="mm",
        latitude=46,
        effort="quick",
    )


def test_bare_ice_melts_by_degree_days_on_its_share_of_the_area(weather):
    warm = weather(precipitation=[0], temperature=[5])
    for bands in ("", "bands, spread=0, "):
        whole = hb.run(f"snow(glacier, {bands}{SNOW}, {ICE})", warm)
        assert whole.flow.iloc[0] == pytest.approx(0.3 * 2 * 4 * 5, rel=1e-6)
        assert whole.balance["snow_ice"] == pytest.approx(whole.flow.iloc[0])
    snowed = weather(precipitation=[1500, 0], temperature=[-9, 5])
    assert hb.run(f"snow(glacier, {SNOW}, {ICE})", snowed).flow.iloc[1] == pytest.approx(20)


def test_ice_runs_out(weather):
    hot = weather(precipitation=np.zeros(9000), temperature=np.full(9000, 25))
    flow = hb.simulate(f"snow(bands, glacier, spread=2, {SNOW}, {ICE})", hot)
    assert flow.sum() == pytest.approx(0.3 * 80_000)
    assert flow.iloc[-1] < 1e-6 * flow.iloc[0]


@pytest.mark.parametrize("bands", ["", "bands, spread=2, "])
def test_a_glacier_hides_no_precipitation_that_it_cannot_melt(bands, alpine):
    wet = replace(alpine, data=alpine.data.eval("precipitation = 10 * precipitation"))
    whole = hb.run(f"snow(glacier, {bands}{SNOW}, {ICE})", wet)
    ice, yearly = whole.details["snow_ice"], wet.precipitation.sum() / 12
    assert ice.max() > 0.3 * 80_000
    assert ice.iloc[-1] - ice.iloc[-1 - 3 * 365] < 0.05 * 3 * yearly


def test_snow_that_slides_stops_piling_up(alpine):
    piled, slid = (
        hb.run(f"snow(bands, {option}spread=7, {SNOW})", alpine).details["swe"]
        for option in ("", "sliding, ")
    )
    early, late = (slice(*years) for years in (("2005", "2008"), ("2009", "2012")))
    assert piled[late].mean() - piled[early].mean() > 500
    assert abs(slid[late].mean() - slid[early].mean()) < 100


def test_a_fit_heeds_heights_and_glacier(glacier, alpine):
    assert glacier.model.structure.startswith("snow(hypsometry, glacier)")
    assert [glacier.parameters[f"snow_{n}"] for n in ("rise_e", "glacier")] == [800, 0.3]
    assert glacier.scores["validation"]["simulated"]["nse"] > 0.98
    assert not [one for one in glacier.summary["cautions"] if "warm-up" in one or "equal" in one]
    cold = replace(glacier.record, attributes={}).part(0, 1100)
    assert "sliding" in hb.calibrate("GR4J_snow", cold, effort="quick").model.structure
    hbv = hb.calibrate("HBV", replace(cold, attributes=glacier.record.attributes), effort="quick")
    assert hbv.model.structure.startswith("zones(heights=[-800, -400, 0, 400, 800]")
    assert any("no ice" in caution for caution in hbv.summary["cautions"])


def test_the_search_and_the_donors_keep_the_ice(glacier):
    record = glacier.record.part(0, 1100)
    found = hb.discover(record, effort="quick")
    for text in found.candidates["structure"]:
        assert "snow" not in text.replace("hbv_snow", "") or "hypsometry, glacier" in text
    assert "glacier" in hb.discover(record, ungauged=True).model.structure


def test_warming_draws_on_no_more_ice_than_there_is(glacier):
    found = hb.scenario(glacier, warming=6)
    ice = found.changes.loc["scenario"].loc["ice"]
    start = 1000 * glacier.parameters["snow_thickness"] * 0.3
    assert 0 <= ice["future"] < ice["baseline"] / 2
    gained = (found.flows["scenario"] - found.flows["baseline"]).sum()
    assert gained < ice["baseline"] < 1.5 * start
    assert "does not last" in found.answer


def test_ice_melts_on_the_way_to_a_climate_models_future(glacier):
    years = pd.concat([glacier.record.data.drop(columns="discharge")] * 4)
    years.index = pd.date_range("2001-01-01", periods=len(years))
    years.loc["2013":, "temperature"] += 6
    near, far = (
        hb.scenario(glacier, weather=years, future=future).changes.loc["1", "future"]
        for future in ("2013:2018", "2037:2042")
    )
    assert far["ice"] < 0.01 * near["ice"]
    assert far["mean"] < 0.9 * near["mean"]


def test_a_camels_ch_tree_gives_heights_and_glacier(river, tmp_path):
    (series := tmp_path / "timeseries" / "observation_based").mkdir(parents=True)
    (static := tmp_path / "static_attributes").mkdir()
    river.data.to_csv(series / "CAMELS_CH_obs_based_2001.csv", sep=";")
    (static / "CAMELS_CH_topographic_attributes.csv").write_text(
        "# Topography\ngauge_id;gauge_lat;area;elev_mean;elev_min;elev_percentile50;elev_max\n"
        "2001;46.5;40;2400;1500;2500;3500\n2002;47;10;500;400;500;600\n"
    )
    (static / "CAMELS_CH_glacier_attributes.csv").write_text(
        "# Glaciers\ngauge_id;glac_area;glac_vol;glac_area_neighbours\n2002;0;0;0\n2001;8;1;2\n"
    )
    expected = HEIGHTS | {"elevation": 2400, "glacier": 0.25}
    assert hb.read(tmp_path, gauge="2001").attributes == expected


def test_snow_water_settles_what_discharge_cannot(river, tmp_path):
    """In a store that lets nothing go for years, the flow cannot tell when the snow melted."""
    model = f"snow({SNOW}) > evaporation(factor=1) > slow(rate=0.0005)"
    whole, rng = hb.run(model, river), np.random.default_rng(0)
    swe = whole.details["swe"].where(rng.random(len(river)) < 0.3)
    data = river.data.assign(discharge=whole.flow * rng.lognormal(0, 0.05, len(river)), SWE=swe)
    options = {"observed": {"swe": "SWE"}, "effort": "quick", "out": tmp_path}
    found = hb.calibrate("snow > slow", data, **options)
    assert found.parameters["snow_melt_factor"] == pytest.approx(4, rel=0.02)
    assert found.summary["observations"]["swe"]["validation"]["nse"] > 0.99
    pd.testing.assert_frame_equal(
        hb.load(tmp_path).tables["observations"], found.tables["observations"], check_freq=False
    )
    assert "Snow water" in (tmp_path / "report.html").read_text()

    unseen = data.assign(SWE=swe.where(found.period != "validation", 77.0))
    assert hb.calibrate("snow > slow", unseen, **options | {"out": None}).model == found.model
    with pytest.raises(hb.InputError, match="needs a model that has it"):
        hb.calibrate("GR4J", data, observed={"swe": "SWE"})
    with pytest.raises(hb.InputError, match="10 values in calibration"):
        hb.calibrate("HBV", data.assign(SWE=swe["1982-10":]), observed={"swe": "SWE"})
    with pytest.raises(hb.InputError, match="swe, evaporation"):
        hb.read(data, observed={"depth": "SWE"})


@pytest.mark.parametrize("step", ["1D", "3h"])
@pytest.mark.parametrize("zoned", [False, True])
def test_the_engines_totals_are_the_sums_of_a_runs_details(weather, step, zoned):
    land = "snow(retention) > interception > soil"
    land = f"zones(heights=[0, 800], areas=[1, 3])[{land}]" if zoned else land
    model = hb.model(f"{land} > store")
    model = model.with_parameters({name: p.typical for name, p in model.definitions.items()})
    record = weather(3, step=step)
    details, names = hb.run(model, record).details, ("swe", "evaporation", "ice")
    found = compiled(model, 1).run(parameter_sets(model), inputs_of(record), outputs=names).series
    assert details["snow_liquid"].max() > 0
    np.testing.assert_allclose(found["swe"][:, 0], details["snow_pack"] + details["snow_liquid"])
    evaporated = details["interception_evaporation"] + details["soil_evaporation"]
    np.testing.assert_allclose(found["evaporation"][:, 0], evaporated)
    assert not found["ice"].any()


def test_the_projection_counts_observed_snow_water_once(river):
    """Members that agree have made their compromise, which leaves nothing to move towards."""
    model = hb.model(f"snow({SNOW}) > evaporation(factor=1) > slow(rate=0.1)")
    whole = hb.run(model, river)
    data = river.data.assign(discharge=1.1 * whole.flow, SWE=2 * whole.details["swe"])
    problem = prepare(model, data, {"observed": {"swe": "SWE"}}).problem
    found = projected(problem, [(0.5, model), (0.5, model)], Fitter(0))
    assert found.parameters == pytest.approx(model.parameters, rel=1e-3, abs=1e-3)


def test_observed_snow_water_starts_the_search_with_detailed_snow(river):
    def snow_options(**options):
        job = prepare(None, river.data.assign(SWE=range(len(river))), options)
        starts = families(job.problem, grammar_of(job.problem, job.settings))
        return [{*p.options} for m in starts for p in m.chain if p.element.name == "snow"]

    assert not all("inertia" in options for options in snow_options())
    assert all({"inertia", "cover"} <= options for options in snow_options(observed={"swe": "SWE"}))
    forbidden = snow_options(observed={"swe": "SWE"}, forbid=["snow(inertia)"])
    assert forbidden
    assert not any("inertia" in options for options in forbidden)


def test_evaporation_tells_a_wetter_catchment_from_a_leaky_one(river):
    truth = hb.run("precipitation(factor=1.2) > GR4J", river, GR4J | {"x2": -2})
    actual = truth.details["gr4j_production_evaporation"].mask(river.dates.day < 9)
    data = river.data.assign(discharge=truth.flow, evaporation=actual)
    options = {"observed": {"evaporation": "evaporation"}, "effort": "quick"}
    found = hb.calibrate("precipitation > GR4J", data, **options)
    assert found.parameters["precipitation_factor"] == pytest.approx(1.2, rel=0.01)
    assert found.summary["observations"]["evaporation"]["validation"]["rmse"] < 0.01
