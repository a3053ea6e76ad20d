"""Learning a prior, and finding models with little or no discharge."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import quad

import hydrobit as hb
from hydrobit.fitting.effort import CONVERGE
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.prior_file import SHIPPED, read_prior
from hydrobit.models.named import FAMILIES
from hydrobit.regional.estimation import frequency, updated
from hydrobit.studies.recovery import synthetic
from hydrobit.uses.job import prepare


def belief_in(text, record, **options):
    problem = prepare(None, record, options).problem
    space = problem.space(hb.model(text))
    belief = problem.belief(space)
    deviations = np.sqrt(np.diagonal(np.linalg.inv(belief.precision)))
    return space.model_at(belief.mean).parameters, dict(zip(space.free, deviations, strict=True))


def test_the_shipped_prior_fits_the_families_and_is_as_learn_writes_it():
    prior = read_prior()
    assert prior.to_json() == SHIPPED.read_text("utf-8")
    for family, text in zip(prior.families, FAMILIES, strict=True):
        declared = hb.model(text).definitions
        assert family.structure == hb.model(text).structure
        assert [(n, p.typical, p.high) for n, p in family.parameters.items()] == [
            (n, p.typical, p.high) for n, p in declared.items()
        ]


def test_the_evidence_is_the_integral_over_the_prior(river):
    record = synthetic(river, hb.model("groundwater(time=20)"), 0.2)
    problem = prepare(None, record, {}).problem
    found = fit(problem, hb.model("groundwater"), CONVERGE, 0)
    space = problem.space(found.model)
    peak, precision = (
        space.point(found.model.parameters).item(),
        problem.belief(space).precision.item(),
    )

    def density(place):
        loss = problem.loss(space, np.array([[place]]))[0]
        return (loss / found.loss) ** (-problem.count / 2) * np.sqrt(precision / 2 / np.pi)

    integral = quad(density, 0, 1, points=[peak], epsrel=1e-3)[0]
    assert found.occam_bits == pytest.approx(-np.log2(integral), abs=0.15)


def test_the_south_mirrors_the_seasons_and_unlike_catchments_get_a_wider_prior(river):
    text = "evaporation(seasonal) > winter > soil"
    north, narrow = belief_in(text, river)
    moved = replace(river, data=river.data.shift(183, freq="D"), latitude=None)
    south, _ = belief_in(text, moved)
    for name in ("evaporation_summer_swing", "winter_mild_summer"):
        assert south[name] == pytest.approx(-north[name], rel=0.1, abs=0.01)
    tropical = river.data.assign(temperature=27.0, pet=4.0, precipitation=4 * river.precipitation)
    for unlike in (tropical, river.data.drop(columns="temperature")):
        assert belief_in(text, unlike)[1]["soil_capacity"] > 1.2 * narrow["soil_capacity"]


def test_enough_data_overrule_the_prior(river):
    truth = hb.model(
        "evaporation(factor=0.3) > soil(capacity=15, shape=1, smoothing=0.3, initial=0.5) > "
        "store(linear, time=60)"
    )
    assert belief_in(truth.structure, river)[0]["soil_capacity"] > 100
    problem = prepare(None, synthetic(hb.example(), truth, 0.02), {"calibration": ":"}).problem
    found = fit(problem, truth.bare, CONVERGE, 0).model.parameters
    assert found["store_time"] == pytest.approx(60, rel=0.05) and found["soil_capacity"] < 30


def test_many_fits_give_back_the_distribution_that_they_came_from():
    family, rng = read_prior().families[0], np.random.default_rng(0)
    size = len(family.parameters)
    regressors = np.column_stack([np.ones(5000), rng.normal(size=(5000, 9))])
    coefficients, shared = rng.normal(0, 0.1, (10, size)), rng.normal(0, 0.1, (5000, 1))
    places = regressors @ coefficients + shared + rng.normal(0, 0.1, (5000, size))
    learnt = updated(family, regressors, places, 0.01 * np.eye(size), 0.5)
    np.testing.assert_allclose(learnt.coefficients, coefficients, atol=0.012)
    np.testing.assert_allclose(learnt.covariance, 0.01 + 0.02 * np.eye(size), atol=0.002)
    assert frequency([-20] * 300 + [20] * 700, 0.5) == pytest.approx(0.3, abs=0.005)


def test_a_region_teaches_its_own_prior(weather, command, tmp_path, river):
    """Its rivers all get their rain a day late."""
    (tmp_path / "region").mkdir()
    for seed in range(4):
        record = weather(seed, 800)
        flow = hb.simulate(
            "late(share=0.95) > GR4J", record, {"x1": 200, "x2": 0, "x3": 20, "x4": 0.6}
        )
        ends = {"tmin": record.temperature - 4, "tmax": record.temperature + 4} if seed else {}
        record.data.assign(discharge=flow, **ends).to_csv(tmp_path / "region" / f"r{seed}.csv")
    (tmp_path / "region" / "bad.csv").write_text("date,P\n2001-01-01,1\n")
    done = command(
        "learn", tmp_path / "region", "--out", prior := tmp_path / "prior.json", "--workers", 1
    )
    assert done.status == 0 and "1 of 5 catchments were left out" in done.err
    before, after = (
        belief_in(FAMILIES[0], tmp_path / "region" / "r0.csv", prior=p)[0] for p in (None, prior)
    )
    assert after["late_share"] > before["late_share"] + 0.05
    found = hb.discover(weather(9, 800), ungauged=True, prior=prior)
    assert set(found.summary["ungauged"]["donors"]) == {"r0", "r1", "r2", "r3"}
    damaged = json.loads(prior.read_bytes())
    damaged["families"][0]["parameters"]["late_share"]["deviation"] = -1
    prior.write_text(json.dumps(damaged))
    with pytest.raises(hb.InputError, match=r"late_share\.deviation"):
        hb.discover(river, prior=prior)


def test_ungauged_needs_its_flag_and_never_reads_the_discharge(command, tmp_path):
    record = hb.example()
    record.data.drop(columns="discharge").to_csv(weather := tmp_path / "weather.csv")
    assert "--ungauged" in command("discover", weather).err
    place = "--area", record.area, "--latitude", 51
    done = command("discover", weather, "--ungauged", *place, "--out", tmp_path / "out")
    assert done.status == 0 and "No discharge was used" in done.err
    assert "as far from the nearest" in (tmp_path / "out" / "report.html").read_text("utf-8")
    blind, seeing = hb.load(tmp_path / "out"), hb.discover(record, ungauged=True)
    assert blind.ensemble == seeing.ensemble and "NSE against" in seeing._repr_html_()
    assert not blind.scores and list(seeing.scores) == ["validation"]
    assert seeing.scores["validation"]["ensemble"]["nse"] > 0.5
    assert seeing.scores["validation"]["ensemble"]["coverage"] > 0.85
    assert np.allclose(
        hb.forecast(tmp_path / "out", record.data[-9:])["ensemble"],
        blind.simulation["ensemble"][-9:],
    )


@pytest.mark.parametrize(
    "kept", [slice(440, 530), slice(365, 1100, 24)], ids=["season", "gaugings"]
)
def test_a_little_discharge_gives_a_usable_model(kept):
    record = hb.example()
    few = record.discharge.iloc[kept].reindex(record.dates).fillna(record.discharge["1983":])
    found = hb.discover(record.data.assign(discharge=few), calibration=":1982", effort="quick")
    assert found.scores["calibration"]["simulated"]["n"] <= 90
    assert found.scores["validation"]["ensemble"]["nse"] > 0.5  # Satisfactory, by the usual rule.


def test_discharge_that_leads_the_rain_is_moved(data):
    with pytest.warns(hb.HydrobitWarning, match="moved a day later"):
        found = hb.discover(data / "faults" / "gauge_day_early.csv", effort="quick")
    assert found.scores["validation"]["simulated"]["nse"] > 0.76


def test_snow_without_temperature_does_as_well_in_either_hemisphere(data):
    found = [
        hb.discover(data / "faults" / f"snow_{side}.csv", latitude=latitude)
        for side, latitude in (("north", 47.6), ("south", -47.6))
    ]
    skill = pd.DataFrame({p: by["simulated"]["nse"] for p, by in f.scores.items()} for f in found)
    assert all("winter" in result.model.structure for result in found)
    assert skill["calibration"].min() > 0.7 and skill["validation"].min() > 0.5
    assert np.ptp(skill["validation"]) < 0.05
