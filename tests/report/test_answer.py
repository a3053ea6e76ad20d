"""What the first screen says, against records whose answers are known."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.engine.simulation import parameter_sets, run
from hydrobit.report import answer, hydrology, page, portrait, trust
from hydrobit.report.paths import paths
from hydrobit.report.structure import process_meaning, process_title


def test_linear_stores_have_their_shares_and_time_constants():
    model = hb.model("split(share=0.3)[slow(rate=0.02), lag(time=4) > fast(linear, rate=0.5)]")
    quick, base = paths(model, run(model, hb.example(), parameter_sets(model)).details[365:], 1)
    assert (quick.parts, base.parts) == (("lag", "fast"), ("slow",))
    assert (quick.share, base.share) == pytest.approx((0.7, 0.3), abs=0.005)
    assert base.days == pytest.approx(1 / 0.02)
    assert 1 / 0.5 < quick.days < 1 / 0.5 + 4
    assert base.dry_share > 0.6


def with_flow(result, simulated):
    """The result as if the model had given another flow."""
    scores = {
        period: by
        | {"simulated": hb.score(observed=result.simulation["observed"][rows], simulated=flow)}
        for period, by in result.scores.items()
        for rows in [result.period == period]
        for flow in [simulated[rows]]
    }
    simulation = result.simulation.assign(simulated=simulated)
    return replace(result, simulation=simulation, summary=result.summary | {"scores": scores})


def test_grades_and_weakness_follow_the_errors(discovered):
    observed = discovered.simulation["observed"]
    high = with_flow(discovered, observed * 1.22)
    assert [(use.name, use.grade) for use in trust.uses(high)] == [
        ("volumes", "poor"),
        ("floods", "fair"),
        ("low flows", "good"),
    ]
    assert trust.weakness(high).startswith("Volumes: the total is 22% too high")

    dates = hydrology.floods(discovered, "validation").index[:2]
    assert dates[0] == observed["1986":].idxmax()
    missed = observed.copy()
    for date, share in zip(dates, (0.77, 0.52), strict=True):
        missed[date - pd.Timedelta(days=3) : date + pd.Timedelta(days=3)] *= share
    assert "are 23% too low and 48% too low" in trust.weakness(with_flow(discovered, missed))
    assert "fit is poor" in trust.weakness(with_flow(discovered, observed * 0 + 0.1))


def test_what_was_not_observed_is_not_judged():
    river = hb.example().data
    flow = river["discharge"]
    dried = hb.calibrate("GR4J", river.assign(discharge=flow.where(flow.index < "1986", 0)))
    assert [use.text[:17] for use in trust.uses(dried)] == ["the river was dry"]
    gauged = hb.calibrate("GR4J", river.assign(discharge=flow[::30]))
    assert hydrology.floods(gauged).empty
    assert "too few observations to judge floods and low flows" in page(gauged)


def test_the_interval_of_a_difference_holds_the_truth_nine_times_in_ten():
    random, held = np.random.default_rng(0), []
    for _ in range(400):
        observed = random.normal(size=5 * 100)
        errors = random.normal(size=(2, 5, 100)) + random.normal(0, 0.5, (2, 5, 1))
        first, second = observed + errors.reshape(2, -1) * [[0.4], [0.5]]
        gain = (
            ((second - observed) ** 2).mean() - ((first - observed) ** 2).mean()
        ) / observed.var()
        truth = 1.25 * (0.5**2 - 0.4**2)
        held.append(abs(gain - truth) < trust.nse_margin(observed, first, second, 5))
    assert 0.85 < np.mean(held) < 0.95


def test_a_rival_is_beaten_only_beyond_the_interval(discovered):
    best = trust.rivals(discovered).iloc[0]
    theirs = hb.simulate(best["model"], discovered.record).squeeze()
    assert trust.contest(with_flow(discovered, theirs)).startswith("A tie")
    assert trust.contest(with_flow(discovered, theirs * 0)).startswith("Worse")
    assert trust.contest(with_flow(discovered, discovered.record.discharge)).startswith("Better")


@pytest.mark.parametrize(("lead", "verdict"), [(0.001, "A tie"), (0.05, "Worse")])
def test_the_first_screen_admits_a_rivals_lead(discovered, lead, verdict):
    best, observed = trust.rivals(discovered).iloc[0], discovered.record.discharge
    errors = hb.simulate(best["model"], discovered.record).squeeze() - observed
    ours = observed + errors * np.sqrt(1 + lead / (1 - best["validation_nse"]))
    texts = answer.findings(with_flow(discovered, ours)).texts
    assert texts["Against the usual"].startswith(verdict)


def test_the_river_is_described_by_its_data(discovered):
    text, data = portrait.river(discovered), discovered.record.data
    totals = [float(number) for number in re.findall(r"(\d+) mm", text)]
    assert totals == pytest.approx(list(data[["discharge", "precipitation"]].sum() / 10), abs=1)
    summer = discovered.record.dates.month.isin([7, 8, 9])
    flows = discovered.simulation.assign(observed=data["discharge"].mask(summer, 0))
    dried = replace(discovered, simulation=flows)
    assert "dry or nearly so 25% of the time" in portrait.river(dried)
    longest = hydrology.droughts(dried).iloc[0]
    assert (longest["start"].month, longest["days"]) == (7, pytest.approx(92, abs=15))


def test_a_correction_is_not_named_as_the_weather_itself():
    assert list(map(process_title, ["evaporation", "snow"])) == ["evaporation correction", "snow"]
    assert "melts faster" in process_meaning("snow(rain)")
