"""The prior, the error weights and further targets."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import multivariate_normal

import hydrobit as hb
from hydrobit.discovery.members import herded, of_each_family, projected, refitted
from hydrobit.fitting.derivatives import curvature_at, linearised
from hydrobit.fitting.effort import CONVERGE
from hydrobit.fitting.error_weights import FLOOR, WINDOW_DAYS, with_error_weights
from hydrobit.fitting.fitter import Fitter
from hydrobit.fitting.local_search import fit
from hydrobit.fitting.prior import Gaussian
from hydrobit.fitting.problem import Candidate, Target
from hydrobit.runtime.runner import SERIAL
from hydrobit.scores import Observed
from hydrobit.studies.recovery import synthetic
from hydrobit.uses.job import prepare

TRUTH = hb.model("gr4j_production(x1=900) > gr4j_routing(x2=-0.7, x3=150, x4=2.6)")


def problem_of(record, **options):
    return prepare("GR4J", record, {"calibration": ":", **options}).problem


def test_the_prior_and_its_derivatives_are_those_of_a_normal_distribution():
    rng = np.random.default_rng(0)
    root, mean, point = rng.normal(size=(3, 3)), rng.random(3), rng.random(3)
    covariance = root @ root.T + np.eye(3)
    belief, truth = (
        Gaussian(mean, np.linalg.inv(covariance)),
        multivariate_normal(mean, covariance).logpdf,
    )
    assert belief.log_density(point[None])[0] == pytest.approx(truth(point) - truth(mean))
    gradient, hessian = belief.derivatives(point)
    steps = 1e-3 * np.eye(3)
    assert gradient == pytest.approx((truth(point + steps) - truth(point - steps)) / 2e-3)
    bends = (truth(point + steps) + truth(point - steps) - 2 * truth(point)) / 1e-6
    assert np.diagonal(hessian) == pytest.approx(bends, rel=1e-4)


def test_a_spell_of_errors_is_weighted_down(river):
    exact, spell = synthetic(river, TRUTH), np.zeros(len(river))
    spell[800:830] = 3
    problem = problem_of(
        replace(exact, data=exact.data.assign(discharge=exact.discharge + spell)), objective="nse"
    )
    weighted = with_error_weights(problem, [TRUTH])
    weights = weighted.targets[0].weights["identity"]
    # All the error lies in one window, whose variance is thus that many times the mean.
    assert weights[0] / weights[815 - 365] == pytest.approx(
        1 + len(weights) / WINDOW_DAYS / FLOOR, rel=1e-3
    )
    assert weighted.evaluate(TRUTH).loss == pytest.approx(problem.evaluate(TRUTH).loss, rel=1e-4)
    plain, steady = (fit(p, TRUTH, CONVERGE, 0).model.parameters["x2"] for p in (problem, weighted))
    assert abs(steady + 0.7) < 0.5 * abs(plain + 0.7)


@pytest.mark.parametrize("objective", ["nse", "kge"])
def test_a_second_target_settles_what_discharge_cannot(objective, river):
    """More rain and more exchange give the same flow, but not the same storage."""
    truth = hb.model("precipitation(factor=1.4) > slow(rate=0.1) > exchange(factor=0.5)")
    stored = hb.run(truth, river).details["slow_storage"][365:]
    problem = problem_of(synthetic(river, truth), objective=objective)
    problem = replace(problem, targets=(*problem.targets, Target("slow_storage", Observed(stored))))
    assert fit(problem, truth.bare, CONVERGE, 0).model.parameters == pytest.approx(
        truth.parameters, rel=0.01
    )


def test_the_ensemble_takes_the_best_of_each_family(river):
    problem = prepare(None, river, {}).problem
    texts = "soil > store", "soil > store > lag", "HBV", "M01"
    founders = {hb.model(text): 0 for text in ("soil > store", "HBV", "M01")}
    problem = replace(problem, prior=replace(problem.prior, founders=founders))
    losses = 0.1, 0.1, 0.1, 0.5
    ranking = [Candidate(hb.model(t), loss, 1, 0, 5) for t, loss in zip(texts, losses, strict=True)]
    assert of_each_family(problem, ranking) == [(0.5, ranking[0]), (0.5, ranking[2])]


def test_sets_with_long_lags_run_apart_with_the_same_flows(river):
    model = hb.model("lag")
    problem, times = (
        prepare(model, river, {}).problem,
        np.array([[2, 300, 5, 1, 70, 3, 4, 2, 6.0]]).T,
    )
    alone = [problem.simulate(model, one[None])[0] for one in times]
    np.testing.assert_array_equal(problem.simulate(model, times)[0], np.hstack(alone))


def test_a_calibration_shares_its_blocks_between_cores_and_ends_the_same(river, monkeypatch):
    monkeypatch.setattr("hydrobit.engine.compiled.VALUES_A_CALL", 1)
    alone, shared = (hb.calibrate("GR4J", river, workers=count) for count in (1, 2))
    assert shared.model == alone.model


def scaled_rain(river, *factors):
    """A problem in which only a factor on the flow is free, and members with these factors."""
    models = [hb.model(f"precipitation(factor={f}) > slow(rate=0.1)") for f in factors]
    noisy = synthetic(river, models[0].with_parameters({"precipitation_factor": 1}), 0.4)
    options = {"calibration": ":", "fixed": {"slow_rate": 0.1}}
    return prepare(models[0], noisy, options).problem, models


def test_the_leader_is_fitted_to_the_ensembles_flow_unless_it_is_nearly_true(river):
    problem, (leader, other, far) = scaled_rain(river, 0.9, 1.3, 2)
    found = projected(problem, [(0.75, leader), (0.25, other)], Fitter(0))
    assert found.parameters["precipitation_factor"] == pytest.approx(1, abs=1e-3)
    assert projected(problem, [(0.1, leader), (0.9, far)], Fitter(0)) == leader


@pytest.mark.parametrize("place", [0, 1])
def test_members_are_generalised_least_squares_fits_under_drifting_rain(river, place):
    problem, models = scaled_rain(river, 0.9, 1.1)
    found = refitted(problem, [(0.5, model) for model in models], Fitter(0))[place][1]

    rain, observed = problem.inputs.series["precipitation"], problem.observed.values
    days = np.arange(len(observed) - len(rain), len(observed))
    knots = np.arange(-183, len(observed) + 183, 183)
    hats = [np.interp(days, [knot - 183, knot, knot + 183], [0, 1, 0]) for knot in knots]
    flow, *drifts = lfilter([0.1], [1.1, -1], rain * [1 + 0 * days, *hats])[:, days >= 0]
    factor, transform = (0.9, 1.1)[place], (np.positive, np.sqrt)[place]
    # The first member's errors grow with the flow, and the second one's are those of its root.
    kind = ("identity", "sqrt")[place]
    weights = with_error_weights(problem, models).targets[0].weights[kind]
    if place == 0:
        weights = weights / (flow / flow.mean() + 0.2)
        weights *= np.mean((flow - observed) ** 2) / np.mean(weights * (flow - observed) ** 2)
    drifts = 0.27 * factor * np.array(drifts) * (1, 0.5 / np.sqrt(factor * flow))[place]
    flow, observed = transform(flow), transform(observed)
    variances = observed.var() * len(observed) / problem.count / weights
    solved = np.linalg.solve(np.diag(variances) + drifts.T @ drifts, flow)
    expected = solved @ observed / (solved @ flow)
    assert transform(found.parameters["precipitation_factor"]) == pytest.approx(expected, rel=3e-4)
    plain = np.sum(weights * flow * observed) / np.sum(weights * flow**2)
    assert plain != pytest.approx(expected, rel=1e-3)


def test_members_take_turns_between_the_two_accounts_of_errors(river):
    problem, models = scaled_rain(river, 1, 1, 1, 1)
    weights = [0.4, 0.3, 0.2, 0.1]
    kept, fits = zip(
        *refitted(problem, [*zip(weights, models, strict=True)], Fitter(0)), strict=True
    )
    assert fits[:2] == fits[2:]
    assert fits[0] != fits[1]
    assert list(kept) == weights


@pytest.mark.parametrize("goal", ["nse=0.5,sqrt_nse=0.5", "nse=0.3,log_nse=0.7"])
def test_a_mix_has_the_curvature_of_its_transformed_flows(river, goal):
    model = hb.model("precipitation(factor=1.2) > slow(rate=0.1)")
    problem = prepare(model, river, {"objective": goal}).problem
    space = problem.space(model)
    terms = linearised(problem, space, point := space.point(model.parameters))
    expected = 2 * sum(s[:-1] @ s[:-1].T for *_, s in terms) / sum(e @ e for _, e, _ in terms)
    np.testing.assert_allclose(curvature_at(problem, space, point), expected, rtol=2e-3)


def test_near_twins_share_one_weight_in_the_ensemble(river):
    problem = problem_of(river)
    leader, other = (fit(problem, hb.model(name), CONVERGE, 0) for name in ("GR4J_snow", "HBV"))
    twins = [
        problem.evaluate(
            leader.model.with_parameters({"x2": leader.model.parameters["x2"] + 1e-3 * n})
        )
        for n in range(30)
    ]
    other = replace(other, loss=leader.loss)
    weights = {c.model.name: w for w, c in herded(problem, [*twins, other], SERIAL)}
    assert weights["HBV"] == pytest.approx(0.5, abs=0.06)
