"""The posterior, the report's intervals and the Sobol indices, against what is known exactly."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special, stats

import hydrobit as hb
from hydrobit.fitting.effort import EFFORTS
from hydrobit.fitting.fitter import Fitter
from hydrobit.scores import Observed
from hydrobit.uncertainty import sampler
from hydrobit.uncertainty.likelihood import Errors
from hydrobit.uncertainty.sensitivity import sobol

TRUTH = {"x1": 420, "x2": -0.7, "x3": 55, "x4": 2.6}


def persistent(seed, steps, size=0.15, persistence=0.8):
    fresh = np.random.default_rng(seed).normal(0, size * np.sqrt(1 - persistence**2), steps)
    return signal.lfilter([1], [1, -persistence], fresh)


def noisy(river, seed):
    flow = hb.simulate("GR4J", river, TRUTH) * np.exp(persistent(seed, len(river)))
    return replace(river, data=river.data.assign(discharge=flow))


def test_the_posterior_follows_the_fit_out_of_the_usual_range(river):
    far = TRUTH | {"x2": -60, "x3": 900}
    flow = hb.simulate("GR4J", river, far) * np.exp(persistent(0, len(river), size=0.03))
    record = replace(river, data=river.data.assign(discharge=flow))
    found = hb.posterior("GR4J", record, plain=True, effort="quick")
    assert found.parameters["median"].to_dict() == pytest.approx(far, rel=0.1)


def test_the_sampler_recovers_densities_of_closed_form():
    """A skewed beta, one that peaks on a wall, and a pair of normals that are closely tied."""
    betas = stats.beta([2, 1], [9, 4])
    pair = stats.multivariate_normal([0.5, 0.4], 1e-3 * np.array([[1, 0.95], [0.95, 1]]))

    def log_density(points):
        return betas.logpdf(points[:, :2]).sum(axis=1) + pair.logpdf(points[:, 2:])

    starts = np.random.default_rng(0).random((256, 4))
    chains = sampler.sample(log_density, starts, 5000, Fitter(0))
    draws, levels = chains.points.reshape(-1, 4), np.array([[0.05], [0.5], [0.95]])
    assert chains.converged
    np.testing.assert_allclose(
        betas.cdf(np.quantile(draws[:, :2], levels[:, 0], axis=0)), levels.repeat(2, 1), atol=0.025
    )
    np.testing.assert_allclose(draws[:, 2:].mean(axis=0), pair.mean, atol=0.002)
    np.testing.assert_allclose(np.cov(draws[:, 2:].T), pair.cov, rtol=0.08)


def test_a_mixtures_steps_follow_a_curved_valley():
    """y is normal around a parabola in x, which is normal too."""

    def offsets(points):
        x, y = points.T
        return np.array([(x - 0.5) / 0.08, (y - 0.2 - 5 * (x - 0.5) ** 2) / 0.01])

    starts = np.random.default_rng(0).random((256, 2))
    chains = sampler.sample(lambda p: -np.square(offsets(p)).sum(0) / 2, starts, 5000, Fitter(0))
    assert chains.converged
    assert chains.evaluations > sampler.CHAINS * sampler.PARTS_FROM
    standard = offsets(chains.points.reshape(-1, 2))
    np.testing.assert_allclose(standard.mean(axis=1), 0, atol=0.06)
    np.testing.assert_allclose(np.cov(standard), np.eye(2), atol=0.08)


def test_a_constant_flow_has_the_posterior_of_an_autoregressions_mean(weather):
    """The logarithm of a factor is then normal, with a known deviation."""
    steps, record = 6000, weather(precipitation=np.full(6000, 2.0))
    errors = persistent(1, steps, persistence=0.6)
    data = record.data.assign(discharge=2 * 0.8 * np.exp(errors))
    found = hb.posterior("precipitation", data, calibration="2001:", warm_up=0, plain=True)
    logs, deviation = np.log(found.draws["precipitation_factor"]), 0.15 * 2 / np.sqrt(steps)
    middle = np.log(0.8) + errors.mean() + errors.var() / 4  # Between the median and the mean.
    assert logs.mean() == pytest.approx(middle, abs=deviation / 3)
    assert 0.9 * deviation < logs.std() < 1.3 * deviation


@pytest.mark.parametrize(("power", "every"), [(0, 1), (1, 1), (0.5, 1), (0, 5)])
def test_the_errors_are_recognised_also_between_sparse_gaugings(power, every):
    flow = 3 + 2.9 * np.sin(np.arange(20_000) / 50)
    moved = special.boxcox(flow + 0.06, power) + persistent(0, len(flow), 0.02)
    observed = special.inv_boxcox(moved, power) - 0.06
    observed[np.arange(len(flow)) % every > 0] = np.nan
    found = Errors.of(Observed(observed), flow[::every])
    assert (found.power, found.persistence) == (power, pytest.approx(0.8, abs=0.04))


def test_the_reports_intervals_hold_the_truth_nine_times_in_ten(river):
    held = []
    for seed in range(40):
        fit = hb.calibrate("GR4J", noisy(river, seed), calibration="1980:1982", effort="quick")
        details = fit.summary["model"]["parameter_details"]
        held += [
            details[n]["interval"][0] < v < details[n]["interval"][1] for n, v in TRUTH.items()
        ]
    assert 0.82 < np.mean(held) < 0.98


def test_an_interval_spans_the_other_structures_values(river):
    from hydrobit.uncertainty.intervals import intervals
    from hydrobit.uses.job import prepare

    problem = prepare("GR4J", noisy(river, 0), {}).problem
    own, other = (
        hb.model("GR4J").with_parameters(TRUTH),
        hb.model("gr4j_production(x1=840) > slow(rate=0.1)"),
    )
    alone, together = (intervals(problem, own, m) for m in ((), [(0.5, own), (0.5, other)]))
    assert alone["x1"][1] < 840 < together["x1"][1]
    assert alone["x3"] == together["x3"]


@pytest.fixture(scope="module")
def sampled(river, tmp_path_factory):
    record = noisy(river, 0)
    flow = record.discharge.where(record.discharge > 0.2, 0).mask(record.dates.day == 7)
    record, out = (
        replace(record, data=record.data.assign(discharge=flow)),
        tmp_path_factory.mktemp("p"),
    )
    return record, hb.posterior("GR4J", record, out=out), out


def test_a_posterior_with_zeros_and_gaps(sampled):
    record, found, _ = sampled
    assert (record.discharge["1980":"1981"] == 0).sum() > 5
    assert found.summary["converged"]
    assert found.parameters["median"].to_dict() == pytest.approx(TRUTH, rel=0.25)
    assert found.summary["scores"]["calibration"]["whole"]["coverage"] == pytest.approx(
        0.9, abs=0.08
    )
    ordered = found.band[["lower", "parameters_lower", "median", "parameters_upper", "upper"]]
    assert (ordered.diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)


def test_arviz_opens_the_draws_and_agrees(sampled):
    import arviz

    _, found, out = sampled
    opened = arviz.from_netcdf(out / "posterior.nc")
    np.testing.assert_array_equal(opened.posterior["x1"], found.to_dict()["x1"])
    assert float(arviz.ess(opened)["x3"]) == pytest.approx(
        found.parameters["effective_draws"]["x3"], rel=0.01
    )
    assert json.loads((out / "posterior.json").read_bytes())["converged"]


def test_validation_flows_and_workers_change_no_draw_and_a_stop_resumes(sampled, tmp_path):
    record, found, _ = sampled
    changed = record.data.assign(discharge=record.discharge.mask(record.dates.year == 1982, 1.0))
    assert hb.posterior("GR4J", changed, workers=1).draws.equals(found.draws)

    def stop(share, text):
        if "after 75 steps" in text:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hb.posterior("GR4J", record, out=tmp_path, progress=stop)
    assert (tmp_path / ".hydrobit" / "journal.jsonl").read_text().count("\n") == 3
    assert hb.posterior("GR4J", record, out=tmp_path).draws.equals(found.draws)


def test_chains_that_disagree_are_said_to(river, monkeypatch):
    monkeypatch.setitem(EFFORTS, "quick", replace(EFFORTS["quick"], posterior_steps=30))
    with pytest.warns(hb.HydrobitWarning, match="have not converged"):
        assert not hb.posterior("HBV", river, effort="quick").summary["converged"]


def test_a_result_lends_its_record_and_periods(river, command, tmp_path):
    hb.calibrate("GR4J", river, calibration="1981:1982", effort="quick", out=tmp_path / "fit")
    done = command("sensitivity", tmp_path / "fit", "--effort", "quick", "--out", tmp_path / "s")
    assert done.status == 0, done.err
    direct = hb.sensitivity("GR4J", river, calibration="1981:1982", effort="quick")
    saved = pd.read_csv(tmp_path / "s" / "parameters.csv", index_col=[0, 1])
    np.testing.assert_allclose(saved, direct.parameters)
    assert "data" in command("posterior", "GR4J").err
    assert "flashiness" in command("sensitivity", tmp_path / "fit", "--scores", "flash").err


def test_sobol_indices_of_the_ishigami_function():
    def ishigami(points):
        x = (2 * points.T - 1) * np.pi
        return (np.sin(x[0]) * (1 + 0.1 * x[2] ** 4) + 7 * np.sin(x[1]) ** 2)[None]

    first, second = (1 + 0.1 * np.pi**4 / 5) ** 2 / 2, 49 / 8
    both = 0.01 * np.pi**8 * 8 / 225
    alone = np.array([first, second, 0, first + both]) / (first + second + both)
    total = np.array([first + both, second, both, first + both]) / (first + second + both)
    held = []
    for seed in range(20):
        (found,), _ = sobol(ishigami, [[0], [1], [2], [0, 2]], 50_000, Fitter(seed))
        np.testing.assert_allclose(found[:, [0, 3]].T, [alone, total], atol=0.02)
        held += [
            (found[:, k + 1] <= v) & (v <= found[:, k + 2]) for k, v in ((0, alone), (3, total))
        ]
    assert np.mean(held) > 0.8


def test_sobol_indices_match_salib(river):
    from SALib.analyze.sobol import analyze
    from SALib.sample.sobol import sample

    bounds = {"x2": (-3, 1), "x1": (100, 900), "x3": (20, 200), "x4": (1, 4)}
    found = hb.sensitivity("GR4J", river, scores="nse,q95", bounds=bounds, samples=60_000)
    ends = [bounds["x2"], *(np.log(bounds[name]) for name in ("x1", "x3", "x4"))]
    problem = {"num_vars": 4, "names": list(bounds), "bounds": ends}
    points = sample(problem, 2048, calc_second_order=False, seed=1)
    sets = pd.DataFrame(np.c_[points[:, 0], np.exp(points[:, 1:])], columns=list(bounds))
    flows = hb.simulate("GR4J", river, sets, precision="single")[365:1096]
    outputs = {
        ("parameters", "nse"): hb.score(
            observed=river.discharge, simulated=flows, scores="nse"
        ).nse,
        ("parameters", "q95"): flows.quantile(0.05),
        ("seasons", 8): flows[flows.index.month == 8].mean(),
    }
    for (table, output), values in outputs.items():
        theirs = analyze(problem, values.to_numpy(float), False, num_resamples=2, seed=1)
        ours = getattr(found, table).loc[output].loc[list(bounds), ["first", "total"]]
        np.testing.assert_allclose(ours.T, [theirs["S1"], theirs["ST"]], atol=0.03)
    parts, own = found.processes.loc["nse"], found.parameters.loc["nse"]
    assert parts.loc["gr4j_production"].equals(own.loc["x1"])
    assert parts["first"]["gr4j_routing"] + own["total"]["x1"] == pytest.approx(1, abs=0.03)
