import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb

SET = ["--set", "x1=300", "--set", "x2=-1", "--set", "x3=60", "--set", "x4=3.3"]


def read(path):
    return pd.read_csv(path, index_col="date")


def test_discover_writes_a_folder_that_simulates_again(command, river_file, tmp_path):
    out = tmp_path / "result"
    done = command(
        "discover", river_file, "--library", "superflex", "--effort", "quick", "--out", out
    )
    assert done.status == 0
    summary, saved = json.loads((out / "summary.json").read_bytes()), read(out / "simulation.csv")
    assert summary["model"]["structure"] in done.out
    assert "calendar-day mean" in done.out
    assert list(saved) == ["observed", "simulated", "ensemble", "lower", "upper"]
    assert summary["structures_tried"] == len(pd.read_csv(out / "candidates.csv")) >= 12
    unseen = saved.loc[summary["periods"]["validation"].split(":")[0] :]
    errors = (unseen["observed"] - unseen["simulated"]) ** 2
    nse = 1 - errors.mean() / unseen["observed"].var(ddof=0)
    assert summary["scores"]["validation"]["simulated"]["nse"] == pytest.approx(nse)

    again = tmp_path / "again.csv"
    assert command("simulate", out / "model.toml", river_file, "--out", again).status == 0
    assert read(again).equals(saved[["simulated"]])
    assert command("simulate", out, river_file, "--ensemble", "--out", again).status == 0
    assert read(again).equals(saved.drop(columns="observed"))


def test_a_saved_state_continues_the_run(command, river, tmp_path):
    for name, rows in {"whole": slice(100), "first": slice(50), "second": slice(50, 100)}.items():
        river.data[rows].drop(columns="discharge").to_csv(tmp_path / f"{name}.csv")
    model, state = "snow(threshold=0, melt_point=0, melt_factor=3) > GR4J", tmp_path / "state.json"

    def run(name, *options):
        out = tmp_path / f"{name}-out.csv"
        done = command(
            "simulate", model, tmp_path / f"{name}.csv", *SET, "--details", *options, "--out", out
        )
        return read(out) if done.status == 0 else done

    first, second = run("first", "--save-state", state), run("second", "--from-state", state)
    assert first["snow_pack"].iloc[-1] > 0
    assert pd.concat([first, second]).equals(run("whole"))
    assert "continues at 1979-02-20" in run("whole", "--from-state", state).err


def test_new_weather_beyond_the_calibrated_range_is_warned_of(river, tmp_path):
    fit = hb.calibrate("GR4J", river, effort="quick", out=tmp_path)
    storm = river.data[400:500].drop(columns="discharge")
    storm.iloc[10, 0] = 300
    with pytest.warns(hb.HydrobitWarning, match="precipitation leaves .* 300 on 1980-02-15"):
        flows = fit.simulate(storm)
    assert np.array_equal(flows["simulated"], hb.simulate(tmp_path, storm))


def test_simulate_does_not_write_over_its_input(command, river_file):
    before = river_file.read_bytes()
    assert command("simulate", "GR4J", river_file, *SET, "--out", river_file).status == 2
    assert river_file.read_bytes() == before


def test_models_lists_and_explains(command):
    assert all(name in command("models").out for name in ("M01", "M12", "HYMOD", "groundwater"))
    shown = command("models", "M04").out
    assert (
        "outflow = storage**exponent*rate" in shown or "outflow = rate*storage**exponent" in shown
    )
    assert "soil_capacity" in shown


@pytest.mark.parametrize(
    "arguments",
    [
        ["discover"],
        ["discover", "absent.csv"],
        ["discover", "--example", "--effort", "huge"],
        ["discover", "--example", "--require", "glacier"],
        ["discover", "--example", "--require", "snow", "--max-parameters", "1"],
        ["discover", "--example", "--workers", "0"],
        ["discover", "--example", "--set", "soil_capcity=1"],
        ["calibrate", "M99", "--example"],
        ["calibrate", "M04", "--example", "--bounds", "soil_capacity=1"],
        ["calibrate", "M04", "--example", "--objective", "all"],
        ["simulate", "GR4J", "--example", "--out", "a.csv"],
        ["simulate", "GR4J", "--example", "--set", "x1=1,5", "--out", "a.csv"],
        ["simulate", "absent.toml", "--example", "--out", "a.csv"],
        ["pareto", "--example", "--scores", "nse"],
        ["unheard-of"],
    ],
)
def test_bad_usage_gives_one_line_and_writes_nothing(arguments, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = command(*arguments)
    assert done.status == 2
    assert done.err.splitlines()[-1].startswith("Error: ")
    assert not done.out
    assert not list(tmp_path.iterdir())


def test_what_a_model_does_not_use_cannot_block_it(command, tmp_path):
    awkward = Path(__file__).parent.parent / "records" / "awkward"
    values = [f"--set={one}" for one in ("x1=300", "x2=0", "x3=80", "x4=2")]
    weather, out = awkward / "unused_temperature_gap.csv", tmp_path / "flow.csv"
    assert command("simulate", "GR4J", weather, *values, "--out", out).status == 0
    assert pd.read_csv(out)["simulated"].count() == 40
    assert "2011-03-21" in command("calibrate", "GR4J_snow", weather).err
    early = "--calibration=2012-01-01:2012-06-30"
    refused = command("calibrate", "GR4J", awkward / "late_discharge.csv", early)
    assert "Discharge runs from 2012-12-01" in refused.err


def test_flows_are_written_in_the_unit_asked_for_and_load_in_mm(command, tmp_path):
    given = "GR4J", "--example", "--effort=quick", "--flow-unit=m3/s", "--out"
    assert command("calibrate", *given, tmp_path / "fit").status == 0
    assert command("glue", *given, tmp_path / "glue").status == 0
    gauge = hb.example().discharge * 2976.41 / 86.4
    for name in ("fit/simulation.csv", "glue/glue_band.csv"):
        np.testing.assert_allclose(pd.read_csv(tmp_path / name)["observed"], gauge)
    expected = hb.calibrate("GR4J", hb.example(), effort="quick").simulation
    np.testing.assert_allclose(hb.load(tmp_path / "fit").simulation, expected)
    with pytest.raises(hb.InputError, match="need the catchment's area"):
        hb.calibrate("GR4J", hb.example().data, flow_unit="m3/s")
