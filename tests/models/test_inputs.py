"""A series of the user's own, and weather and state for each set."""

import io
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

ELEMENT = """
[[elements]]
name = "irrigation"
role = "precipitation"
summary = "Adds pumped water"
source = ""
formulas = { outflow = "inflow + added", added = "share * pumped" }
gains = ["added"]
parameters.share = { meaning = "Share that arrives", unit = "-", low = 0, high = 1, typical = 0.5 }
"""
GR4J = {"x1": 300, "x2": -1, "x3": 60, "x4": 2.3}


def test_an_own_series_goes_through_fit_folder_export_and_bmi(
    river, command, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    pumped = 3.0 * (river.dates.month.isin([6, 7, 8]))
    wetter = river.data.assign(precipitation=river.precipitation + 0.7 * pumped)
    table = river.data.assign(discharge=hb.simulate("GR4J", wetter, GR4J), Pump=pumped)
    table.to_csv("data.csv")
    (tmp_path / "own.toml").write_text(ELEMENT)
    fit = "calibrate", "irrigation > GR4J", "data.csv", "--elements", "own.toml", "--out", "fit"
    assert "--input" in command(*fit).err
    assert command(*fit, "--input", "pumped=Pump").status == 0
    result = hb.load("fit")
    assert result.parameters["irrigation_share"] == pytest.approx(0.7, abs=0.005)
    assert result.summary["water_balance"]["irrigation_added"] == pytest.approx(
        0.7 * pumped.sum(), rel=0.01
    )
    expected = result.simulation["simulated"].to_numpy()
    assert np.array_equal(hb.simulate("fit", "fit/record.csv"), expected)
    assert np.array_equal(hb.simulate("fit", "data.csv", input={"pumped": "Pump"}), expected)

    assert command("export", "fit", "--to", "python", "--out", "model.py").status == 0
    assert command("export", "fit", "--to", "c", "--out", "model.c").status == 0
    subprocess.run(["cc", "-std=c99", "model.c", "-lm", "-o", "model"], check=True)
    for program in ([sys.executable, "model.py"], ["./model"]):
        printed = subprocess.check_output([*program, "fit/record.csv"], text=True)
        np.testing.assert_allclose(
            pd.read_csv(io.StringIO(printed))["simulated"], expected, atol=1e-8
        )
    assert "pumped" in runpy.run_path("model.py")["WEATHER"]

    bmi = pytest.importorskip("hydrobit.export.bmi")
    (tmp_path / "bmi.toml").write_text('model = "fit"\ndata = "fit/record.csv"')
    (stepped := bmi.Bmi()).initialize("bmi.toml")
    assert "pumped" in stepped.get_input_var_names()
    stepped.update_until(200 * 86400)
    assert stepped.get_value_ptr(bmi.DISCHARGE)[0] == pytest.approx(expected[199])


def test_one_declaration_makes_a_new_kind_of_input(tmp_path):
    """The variable is added before anything else is imported, as a line in its file would."""
    script = """
from hydrobit.records.variables import VARIABLES, Variable
VARIABLES["fog"] = Variable("fog", "water", (0, 50), "zero", "mist", "fog__flux")
import hydrobit as hb, pandas as pd
hb.register(hb.Element("drip", hb.Role.CANOPY, "", "", {"outflow": "inflow + fog"}, gains=("fog",)))
hours = pd.date_range("2001-01-01", periods=4, freq="h")
table = pd.DataFrame({"rain": 1.0, "Mist (mm/d)": [24, 48, 0, 24]}, hours)
print(hb.simulate("drip", table, step="2h").round(9).tolist())
print("fog=None" in hb.source_code("drip", "python"))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", script], text=True) == "[5.0, 3.0]\nTrue\n"
    )


@pytest.mark.parametrize("precision", ["single", "double"])
def test_many_sets_continue_from_a_state_each_with_its_own_weather(precision, weather, tmp_path):
    model, whole = (
        hb.model("snow(threshold=0, melt_point=0, melt_factor=3) > GR4J"),
        weather(0, 130),
    )
    hb.run(model, whole.part(0, 100), GR4J).state.save(tmp_path / "state.json")
    members = [weather(seed, 130).part(100, 130) for seed in range(1, 38)]
    sets = pd.DataFrame([GR4J] * 37).assign(x4=np.linspace(1, 6, 37))
    together = hb.simulate(
        model, members, sets, from_state=tmp_path / "state.json", precision=precision
    )
    for number in (0, 17, 36):
        alone = hb.run(
            model, members[number], dict(sets.iloc[number]), from_state=tmp_path / "state.json"
        )
        np.testing.assert_allclose(
            together[number], alone.flow, rtol=1e-4 if precision == "single" else 0
        )
    named = hb.simulate(
        model,
        {"a": members[0].data, "b": members[1].data},
        GR4J,
        from_state=tmp_path / "state.json",
    )
    unbroken = hb.simulate(model, pd.concat([whole.data[:100], members[1].data]), GR4J)
    np.testing.assert_allclose(named["b"], unbroken[100:], rtol=1e-13)
    with pytest.raises(hb.InputError, match="same dates"):
        hb.simulate(model, [members[0], whole], GR4J)
    with pytest.raises(hb.InputError, match="2 weather series for 37 sets"):
        hb.simulate(model, members[:2], sets)


def test_zones_are_the_mean_of_runs_at_their_temperatures(weather):
    record = weather(3)
    inner = "snow(threshold=0, melt_point=1, melt_factor=3) > gr4j_production(x1=200)"
    text = f"zones(heights=[1400, 200], areas=[1, 3], lapse_rate=5)[{inner}]"
    low, high = (
        hb.run(inner, record.data.assign(temperature=record.temperature + t)) for t in (1.5, -4.5)
    )
    zoned = hb.run(text, record)
    for name in ("simulated", "snow_pack", "gr4j_production_evaporation"):
        np.testing.assert_allclose(
            zoned.details[name], 0.75 * low.details[name] + 0.25 * high.details[name], atol=1e-10
        )
    assert abs(zoned.balance["residual"]) < 1e-9
    assert hb.model(str(hb.model(text))) == hb.model(text) and len(hb.model(text).definitions) == 5
