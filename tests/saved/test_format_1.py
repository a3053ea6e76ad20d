"""What the first release computed and stored, and what its manual names."""

import json
from functools import reduce
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

HOME = Path(__file__).parent / "format-1"
GOLDEN = json.loads((HOME / "flows.json").read_bytes())
"""For each element and option, at daily and six-hourly steps: the flow of each 15 steps."""
DOCUMENTED = {
    "hydrobit": "Element HydrobitError HydrobitWarning InputError Lag Model Option Parameter "
    "Predictive Record Result Role Run batch bits calibrate compare discover example forecast "
    "glue inspect load model pareto read register run score simulate source_code "
    "Model.structure Model.name Model.title Model.bare Model.conserves_water Model.parts "
    "Model.definitions Model.parameters Model.with_parameters Result.simulate Result.to_pandas "
    "Result.to_xarray Result.save Result.write Result.load Result.model Result.scores",
    "hydrobit.scores": "register bits paper_bins Predictive band_scores",
    "hydrobit.report.figures": "hydrograph flow_duration",
    "hydrobit.report.charts": "boxes",
    "hydrobit.report.hydrographs": "hydrograph",
    "hydrobit.report.hydrology": "water_years",
    "hydrobit.report.document": "Section document",
    "hydrobit.export.bmi": "Bmi",
    "hydrobit.cost.meter": "cost",
    "hydrobit.models.diagram": "diagram",
    "hydrobit.records.options": "Options",
}


@pytest.mark.parametrize("text", GOLDEN, ids=lambda text: hb.model(text).structure)
def test_every_element_keeps_its_flows(text):
    weather = pd.read_csv(HOME / "weather.csv")
    for expected, (step, days) in zip(GOLDEN[text], (("1D", 1), ("6h", 0.25)), strict=True):
        dates = pd.date_range("2001-02-01", periods=len(weather), freq=step, name="date")
        record = hb.Record((weather * [days, days, 1]).set_axis(dates), pd.Timedelta(step))
        totals = hb.simulate(text, record).to_numpy().reshape(6, -1).sum(axis=1)
        np.testing.assert_allclose(totals, expected, rtol=1e-12, atol=1e-12)


@pytest.mark.parametrize("kind", ["ensemble", "open", "hypsometry", "superflex", "named", "own"])
def test_a_result_and_its_state_open_with_the_same_flows(kind, tmp_path):
    result = hb.load(HOME / kind)
    assert len(result.ensemble.members) > 1 or kind not in ("ensemble", "open")
    for opened in (result, hb.load(result.save(tmp_path))):
        again = opened.simulate(result.record)
        stored = result.simulation.drop(columns="observed")
        np.testing.assert_allclose(again, stored, rtol=1e-11, atol=1e-12)
    rest = hb.run(HOME / kind, result.record.data[100:], from_state=HOME / kind / "state.json")
    np.testing.assert_allclose(rest.flow, stored["simulated"][100:], rtol=1e-11, atol=1e-12)


@pytest.mark.parametrize("module", DOCUMENTED)
def test_documented_names_are_real(module):
    for name in DOCUMENTED[module].split():
        found = reduce(getattr, name.split("."), import_module(module))
        assert callable(found) or "." in name


def test_what_format_1_took_for_granted_still_holds(weather, tmp_path):
    named = hb.load(HOME / "named").model
    values = "\n".join(f"{name} = {value!r}" for name, value in named.parameters.items())
    (tmp_path / "a.toml").write_text(f'format = 1\nstructure = "hbv"\n[parameters]\n{values}')
    assert hb.model(tmp_path / "a.toml") == named
    (tmp_path / "b.toml").write_text("""
format = 1
structure = "half > channel(thirsty)"
parameters.channel_loss = { value = 0.5, unit = "mm/d" }
[[elements]]
name = "half"
role = "routing"
summary = ""
source = ""
formulas.outflow = "Piecewise((inflow, inflow < 2), (inflow / 2, inflow > 100))"
""")
    record = weather(precipitation=[1, 8], pet=[1, 1])
    assert hb.simulate(tmp_path / "b.toml", record).tolist() == [0.5, 3.5]
