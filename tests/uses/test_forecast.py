import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

BAND = ["forecast", "lower", "upper"]


def test_without_observed_flows_it_is_the_plain_ensemble(result, later):
    pd.testing.assert_frame_equal(hb.forecast(result, later), result.simulate(later))


@pytest.mark.parametrize("day", [1, 75, 200])
def test_later_observations_cannot_change_a_forecast(result, later, day):
    other = later.copy()
    other.iloc[day:, other.columns.get_loc("discharge")] *= 3
    own = hb.forecast(result, later[day : day + 5], past=later[:day])
    pd.testing.assert_frame_equal(hb.forecast(result, other[day : day + 5], past=other), own)
    replayed = hb.hindcast(result, other, leads=[1, 5])
    for lead in (1, 5):
        found = replayed.iloc[day + lead - 1][[f"{n}_{lead}" for n in ("lead", "lower", "upper")]]
        np.testing.assert_allclose(found, own[BAND].iloc[lead - 1], rtol=1e-9)
    np.testing.assert_allclose(own["ensemble"], result.simulate(later)["ensemble"][day : day + 5])


def test_validation_flows_teach_the_correction_nothing(result, spoilt):
    data = result.record.data
    own, other = (hb.hindcast(one, data) for one in (result, spoilt))
    pd.testing.assert_frame_equal(own, other)


def test_updating_beats_both_rivals_on_unseen_years(result):
    table = hb.hindcast(result)
    scores = pd.DataFrame(table.attrs["scores"]).set_index(["method", "lead"])
    for rival in ("persistence", "simulation"):
        assert (scores.nse["forecast"] > scores.nse[rival]).all()
        assert (scores.loc["forecast", ["crps", "bits"]] < scores.loc[rival, ["crps", "bits"]]).all(
            axis=None
        )
    unseen = table[result.period == "validation"]
    for lead in (1, 3, 7):
        nse = 1 - np.mean((unseen[f"lead_{lead}"] - unseen.observed) ** 2) / np.var(unseen.observed)
        assert scores.nse["forecast", lead] == pytest.approx(nse)
        assert (
            0.85
            < unseen.observed.between(unseen[f"lower_{lead}"], unseen[f"upper_{lead}"]).mean()
            < 0.95
        )


def test_members_widen_the_band_and_give_a_chance(result, later):
    coming = {n: later[60:70].assign(precipitation=later.precipitation * n) for n in (0, 1, 3)}
    table = hb.forecast(result, coming, past=later[:60], members=True)
    alone = hb.forecast(result, coming[1], past=later[:60])
    np.testing.assert_allclose(table["member_1"], alone["forecast"])
    np.testing.assert_allclose(table.filter(like="member").mean(axis=1), table["forecast"])
    assert (table.upper - table.lower).iloc[-1] > (alone.upper - alone.lower).iloc[-1]
    for limit, chance in (("lower", 0.95), ("upper", 0.05)):
        passed = hb.forecast(result, coming, past=later[:60], threshold=table[limit].iloc[-1])
        assert passed["chance"].iloc[-1] == pytest.approx(chance, abs=0.005)


def test_past_years_make_an_outlook(result, later):
    table = hb.forecast(result, days=30, members=True)
    assert table.index.equals(later.index[:30])
    assert list(table.filter(like="member")) == [f"member_{year}" for year in range(1979, 1988)]
    weather = result.record.data["1984":][:30].set_axis(table.index)
    np.testing.assert_allclose(
        table["member_1984"], hb.forecast(result, {"one": weather})["forecast"]
    )


def test_a_daily_job_can_be_rerun_and_equals_an_unbroken_run(folder, later, command, tmp_path):
    state, out = tmp_path / "state.json", tmp_path / "out.csv"
    for start, day in ((0, 40), (40, 41), (41, 42), (41, 42)):
        later[start:day].to_csv(tmp_path / "past.csv")
        later[day : day + 3].drop(columns=["discharge", "pet"]).to_csv(tmp_path / "coming.csv")
        files = folder, tmp_path / "past.csv", "--weather", tmp_path / "coming.csv", "--out", out
        resume = ["--from-state", state] * bool(start)
        done = command("forecast", *files, "--save-state", state, *resume, "--flow-unit", "m3/s")
        assert done.status == 0, done.err
    assert "m³/s" in done.out
    assert out.read_text().startswith("date,forecast,lower,upper\n")
    whole = hb.forecast(folder, later[42:45].drop(columns="pet"), past=later[:42])[BAND]
    np.testing.assert_allclose(pd.read_csv(out, index_col=0), whole * 2976.41 / 86.4)

    saved = state.read_bytes()
    with pytest.raises(hb.InputError, match="weather in between"):
        hb.forecast(folder, later[45:48], past=later[44:45], from_state=state, save_state=state)
    assert state.read_bytes() == saved


@pytest.mark.parametrize("flow", [-3, 0, 400, 1e9])
def test_an_absurd_flow_counts_as_a_gap(result, later, flow):
    def forecast(last):
        past = later[:50].copy()
        past.loc[past.index[-1], "discharge"] = last
        return hb.forecast(result, later[50:53], past=past)[BAND]

    with pytest.warns(hb.HydrobitWarning, match="impossible|cannot explain"):
        found = forecast(flow)
    np.testing.assert_allclose(found, forecast(np.nan))
    np.testing.assert_allclose(found, hb.forecast(result, later[49:53], past=later[:49])[BAND][1:])


def test_an_old_observation_no_longer_counts(result, later):
    table = hb.forecast(result, later[200:205], past=later[:200].drop(columns="discharge"))
    np.testing.assert_array_equal(table["forecast"], table["ensemble"])
    assert "nothing corrects it" in table.attrs["answer"]


def test_an_ungauged_result_has_an_outlook_with_its_own_band(ungauged, later):
    table = hb.forecast(ungauged, {"one": later[:5]})
    plain = ungauged.simulate(later[:5])
    np.testing.assert_allclose(table[BAND], plain[["ensemble", "lower", "upper"]], rtol=1e-5)


def test_bad_input_is_refused(result, later, weather):
    for message, coming, options in (
        ("does not join the past", later[12:15], {"past": later[:10]}),
        ("do not join the result's record", later[15:18], {"past": later[10:15]}),
        ("steps of", weather(1, 8, "6h"), {"past": later[:10]}),
        ("needs temperature", later[10:13].drop(columns="temperature"), {"past": later[:10]}),
        ("Every member must cover", {"a": later[:3], "b": later[:4]}, {}),
        ("between 1 and 730", None, {"days": 0}),
        ("flow of 0 or more", later[:3], {"threshold": -1}),
        ("Unknown `flow_unit`", later[:3], {"flow_unit": "K"}),
        ("must end in", later[:3], {"report": "page.doc"}),
    ):
        with pytest.raises(hb.InputError, match=message):
            hb.forecast(result, coming, **options)
    for leads in ([0], [1.5], [], [9999]):
        with pytest.raises(hb.InputError, match="`leads`"):
            hb.hindcast(result, leads=leads)
