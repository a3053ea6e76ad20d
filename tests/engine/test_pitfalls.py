import tracemalloc

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.models.named import NAMED


def typical(text):
    model = hb.model(text)
    return model.with_parameters({name: p.typical for name, p in model.definitions.items()})


def test_linear_store_halves(weather):
    run = hb.run("slow(rate=1)", weather(precipitation=[10, 0, 0]))
    assert run.details["slow_storage"].tolist() == [5, 2.5, 1.25]


def test_flow_starts_in_the_row_of_the_rain(weather):
    flow = hb.simulate("fast(rate=0.1, exponent=2)", weather(precipitation=[0, 0, 0, 0, 10, 0]))
    assert flow[flow > 0].index[0] == pd.Timestamp("2001-01-05")


def test_flows_converge_as_the_step_shrinks(weather):
    daily = {}
    for count in (1, 24, 288, 1440):
        rain = np.repeat([0, 40, 0, 0], count) / count
        run = hb.run(
            "lag(time=3.5) > fast(rate=0.05, exponent=2)",
            weather(step=f"{1440 // count}min", precipitation=rain),
        )
        assert run.details["lag_outflow_in_transit"].iloc[-1] > 1
        assert abs(run.balance["residual"]) < 1e-9 * 40
        daily[count] = run.flow.resample("1D").sum()
    errors = [np.abs(daily[count] - daily[1440]).max() for count in (1, 24, 288)]
    assert errors[0] > 5 * errors[1] > 25 * errors[2] > 0


def test_no_more_evaporates_than_is_stored(weather):
    model = "soil(capacity=2, initial=0.5, shape=1, smoothing=0.01)"
    run = hb.run(model, weather(precipitation=[0, 0], pet=[5, 5]))
    assert 0.99 < run.details["soil_evaporation"].sum() <= 1


def test_gr4j_second_unit_hydrograph(weather):
    # A tenth of the 10 mm enters it.
    run = hb.run("gr4j_routing(x2=0, x3=90, x4=1.5)", weather(precipitation=[10, 0, 0, 0]))
    released = -np.diff([1, *run.details["gr4j_routing_direct_in_transit"]])
    assert released == pytest.approx([0.181444, 0.637113, 0.181444, 0], abs=1e-6)


@pytest.mark.parametrize("name", NAMED)
def test_years_without_rain(name, weather):
    details = hb.run(typical(name), weather(1, 4000, precipitation=np.zeros(4000))).details
    assert np.isfinite(details).all(axis=None)
    assert details.filter(regex="simulated|storage").min(axis=None) >= 0


def test_blocks_with_unlike_lags_give_each_set_its_own_flows(weather):
    rising = np.geomspace(0.3, 40, 100)
    sets = {"x1": 300, "x2": 0, "x3": 60, "x4": np.concatenate([rising, rising[::-1]])}
    data = weather(200)
    together = np.asarray(hb.simulate("GR4J", data, pd.DataFrame(sets)))
    for column in (0, 40, 99, 150, 199):
        alone = hb.simulate("GR4J", data, sets | {"x4": sets["x4"][column]})
        np.testing.assert_allclose(together[:, column], alone, rtol=1e-12)


def test_runs_leave_nothing_behind(weather):
    first = hb.simulate(typical("HBV"), weather(1))
    hb.simulate(typical("HBV"), weather(2), {"MAXBAS": 6})
    assert hb.simulate(typical("HBV"), weather(1)).equals(first)


def test_memory_stays_flat_over_many_runs(weather):
    model, record = typical("M05"), weather(1, 30)
    sizes = []
    tracemalloc.start()
    for _ in range(2):
        for run in range(1200):
            hb.simulate(model, record, {"soil_capacity": 100 + run + len(sizes) / 2})
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 100_000


def test_a_tree_of_a_hundred_elements(weather):
    record = weather(1)
    run = hb.run(typical(" > ".join(["split[riparian, lag > fast]"] * 25)), record)
    assert abs(run.balance["residual"]) < 1e-9 * record.precipitation.sum()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"soil_capacity": -5}, "soil_capacity cannot be -5"),
        ({"slow_share": 1.5}, "slow_share cannot be 1.5"),
        ({"lag_time": 1e7}, "lag_time cannot be"),
        ({"fast_rate": float("nan")}, "fast_rate cannot be nan"),
        ({"fast_rate": "quick"}, "must be one number"),
        ({"soil_capcity": 5}, "Did you mean soil_capacity"),
    ],
)
def test_impossible_parameters_are_refused(parameters, message, weather):
    with pytest.raises(hb.InputError, match=message):
        hb.simulate(typical("M11"), weather(1), parameters)


def test_missing_weather_and_values_are_named(weather):
    with pytest.raises(hb.InputError, match="needs temperature"):
        hb.simulate(typical("HBV"), weather(precipitation=[1, 2], pet=[1, 1]))
    with pytest.raises(hb.InputError, match="needs pet"):
        hb.simulate(typical("M04"), weather(precipitation=[1, 2]))
    with pytest.raises(hb.InputError, match="precipitation has a gap"):
        hb.simulate("slow(rate=1)", weather(precipitation=[1, np.nan, 2]))
    with pytest.raises(hb.InputError, match="needs a value for x2, x3, x4"):
        hb.simulate("GR4J", weather(1), {"x1": 300})


def test_single_precision_does_not_drift_at_short_steps(weather):
    record = weather(1, 20_000, "1min")
    single, double = (
        hb.simulate(typical("GR4J"), record, precision=p) for p in ("single", "double")
    )
    assert np.abs(single - double).max() < 1e-3 * double.mean()


def test_a_state_beyond_the_capacity_is_refused(weather):
    record = weather(1, 20, precipitation=np.zeros(20))
    state = hb.run(typical("GR4J"), record.data[:10], {"x1": 3000}).state
    with pytest.raises(hb.InputError, match="exceeds its capacity"):
        hb.run(typical("GR4J"), record.data[10:], {"x1": 20}, from_state=state)


def test_parameter_sets_need_distinct_names(weather):
    for sets in (np.ones((1, 1)), pd.DataFrame([[1, 2]], columns=["slow_rate"] * 2)):
        with pytest.raises(hb.InputError, match="name"):
            hb.simulate("slow", weather(1), sets)
