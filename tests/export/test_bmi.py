import os
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pytest

import hydrobit as hb

pytest.importorskip("bmipy")
from hydrobit.export.bmi import DEPTH, DISCHARGE, Bmi

RAIN = "atmosphere_water__precipitation_leq-volume_flux"
MODEL = (
    "snow(bands, radiation, threshold=0, melt_point=0, melt_factor=3, spread=2, radiation=0.5)"
    " > gr4j_production(x1=300) > gr4j_routing(x2=-1, x3=60, x4=2.3)"
)


def started(folder, text):
    (folder / "bmi.toml").write_text(text)
    bmi = Bmi()
    bmi.initialize(str(folder / "bmi.toml"))
    return bmi


@pytest.mark.parametrize(("step", "days"), [("1D", 1), ("6h", 0.25)])
def test_stepping_gives_the_whole_run(weather, step, days):
    data = weather(step, 150)
    bmi = started(data.parent, f'model = "{MODEL}"\ndata = "weather.csv"')
    flow, flows = bmi.get_value_ptr(DISCHARGE), []
    while bmi.get_current_time() < bmi.get_end_time():
        bmi.update()
        flows.append(flow[0] * days)
    np.testing.assert_allclose(flows, hb.simulate(MODEL, data), rtol=1e-11)
    with pytest.raises(hb.InputError, match="no further step"):
        bmi.update()


def test_a_framework_supplies_weather_and_storage(tmp_path):
    text = 'model = "slow"\nstart = 2001-01-01\nstep_seconds = 86400\ndated_time = true\n'
    bmi = started(tmp_path, text + "parameters.slow_rate = 1")
    assert bmi.get_time_units() == "seconds since 2001-01-01 00:00:00"
    with pytest.raises(hb.InputError, match="set_value"):
        bmi.update()
    bmi.set_value(RAIN, np.zeros(1))
    bmi.set_value("slow_storage", np.array([10.0]))
    bmi.update_until(3 * 86400)
    assert bmi.get_value("slow_storage", np.empty(1)) == [1.25]
    with pytest.raises(hb.InputError, match="whole number of steps"):
        bmi.update_until(3.5 * 86400)
    with pytest.raises(hb.InputError, match="input, storage or parameter"):
        bmi.set_value(DISCHARGE, np.ones(1))


def test_the_calls_of_nextgen(weather):
    """It sets parameters by name, and takes the main output in m a step."""
    data = weather("1h", 48)
    bmi = started(data.parent, f'model = "{MODEL}"\ndata = "weather.csv"')
    bmi.set_value("x3", np.array([25.0]))
    assert (bmi.get_var_units(DEPTH), bmi.get_var_type("x3")) == ("m", "float64")
    depths = []
    for _ in range(48):
        bmi.update()
        depths.append(bmi.get_value(DEPTH, np.empty(1))[0])
    np.testing.assert_allclose(depths, hb.simulate(MODEL, data, {"x3": 25}) / 1000, rtol=1e-11)
    with pytest.raises(hb.InputError, match="x3 cannot be -1"):
        bmi.set_value("x3", np.array([-1.0]))


def test_the_calls_of_ewatercycle(tmp_path):
    text = "model: slow\nparameters: {slow_rate: 1}\nstart: 2001-01-01\nstep_seconds: 3600\n"
    (tmp_path / "bmi.yaml").write_text(text + "longitude: 9.5\nlatitude: 51\ndated_time: true")
    bmi = Bmi()
    bmi.initialize(str(tmp_path / "bmi.yaml"))
    assert (datetime(2001, 1, 1) + timedelta(seconds=bmi.get_end_time())).year == 2200
    getters = bmi.get_grid_shape, bmi.get_grid_x, bmi.get_grid_y
    assert [get(0, np.empty(1))[0] for get in getters] == [1, 9.5, 51]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('model = "M04"', "either data"),
        ("", "model"),
        ('model = "P"\ndata = "a"\nstpe = 1', "stpe"),
    ],
)
def test_a_bad_configuration_is_named(tmp_path, text, fault):
    with pytest.raises(hb.InputError, match=fault):
        started(tmp_path, text)


def test_bmi_tester_passes(weather):
    tester = pytest.importorskip("bmi_tester")
    folder = weather().parent
    started(folder, f'model = "{MODEL}"\ndata = "weather.csv"')
    arguments = ["hydrobit.export.bmi:Bmi", "--root-dir", ".", "--config-file", "bmi.toml"]
    # Its fixtures lie above its stages' folders, where pytest 8 no longer looks by itself.
    options = f"--confcutdir={Path(tester.__file__).parent} -p no:cacheprovider"
    done = subprocess.run(
        [sys.executable, "-m", "bmi_tester", *arguments],
        cwd=folder,
        env=os.environ | {"PYTEST_ADDOPTS": options},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "All tests passed" in done.stderr, done.stdout + done.stderr
