"""Signatures against values worked out by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hydrobit.report import hydrology


def with_flows(result, observed, simulated):
    return replace(
        result, simulation=result.simulation.assign(observed=observed, simulated=simulated)
    )


def test_baseflow_index_by_hand():
    flow = np.ones(50)
    assert hydrology.baseflow_index(flow) == 1
    # Turning points lie on days 5 to 40, so 35 days count, and the storm adds 15 to them.
    flow[22] = 16
    assert hydrology.baseflow_index(flow) == pytest.approx(35 / 50)
    flow[23] = np.nan
    assert hydrology.baseflow_index(flow) == 1
    assert np.isnan([hydrology.baseflow_index(np.zeros(n)) for n in (0, 4, 50)]).all()


@pytest.mark.parametrize("seed", range(5))
def test_baseflow_index_is_a_share_whatever_the_unit(seed):
    flow = np.random.default_rng(seed).lognormal(size=400)
    index = hydrology.baseflow_index(flow)
    assert 0 < index < 1
    assert hydrology.baseflow_index(64 * flow) == pytest.approx(index)


def test_a_late_small_flood_in_its_water_year(discovered):
    observed = pd.Series(1.0, discovered.record.dates)
    simulated = observed.copy()
    observed["1983-10-05"], simulated["1983-10-07"] = 9, 5
    observed["1984-07-01":"1984-07-07"] = 0.25
    years = hydrology.water_years(with_flows(discovered, observed, simulated))
    assert years.loc[1984, "observed_maximum":].to_dict() == {
        "observed_maximum": 9,
        "simulated_maximum": 5,
        "observed_minimum": 0.25,
        "simulated_minimum": 1,
        "peak_delay": 2,
    }
    # The warm-up covers a quarter of 1980, and the record ends a quarter into 1989.
    assert list(years.index) == list(range(1981, 1989))
    assert years["peak_delay"].drop(1984).isna().all()


def test_yearly_skill_and_rain(discovered):
    year = discovered.to_pandas()["1986-10-01":"1987-09-30"]
    errors, spread = year.simulated - year.observed, year.observed - year.observed.mean()
    found = hydrology.water_years(discovered).loc[1987]
    assert found["nse"] == pytest.approx(1 - (errors**2).sum() / (spread**2).sum())
    assert found["rain"] == pytest.approx(year.precipitation.sum(), rel=1e-3)
    assert found["period"] == "validation"
    halves = hydrology.wet_and_dry(discovered).set_index("Years")["Rain (mm/year)"]
    assert halves["calibration, wet"] > halves["calibration, dry"]


def test_a_southern_water_year_starts_in_april(discovered):
    south = replace(discovered, record=replace(discovered.record, latitude=-35))
    assert list(hydrology.regime(south, "validation").index[[0, -1]]) == [4, 3]
    assert list(hydrology.scored(south)["year"]["1983-03-31":"1983-04-01"]) == [1983, 1984]


def test_what_was_not_observed_or_scored_changes_nothing(discovered):
    flows = discovered.simulation
    observed = flows["observed"].mask((flows.index.year == 1987) & (flows.index.month == 3))
    unseen = observed.isna() | (discovered.period == "warm-up")
    plain, wild = (
        hydrology.signatures(with_flows(discovered, observed, simulated), "validation")
        for simulated in (flows["simulated"], flows["simulated"].mask(unseen, 999))
    )
    pd.testing.assert_frame_equal(plain, wild)
    low = plain.loc["Low flow, Q95 (mm/d)", "Observed"]
    assert (observed["1986":].dropna() > low).mean() == pytest.approx(0.95, abs=0.01)
