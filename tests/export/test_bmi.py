import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hydrobit as hb

pytest.importorskip("bmipy")
from hydrobit.export.bmi import DISCHARGE, WEATHER, Bmi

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
    bmi.set_value(WEATHER["precipitation"], np.zeros(1))
    bmi.set_value("slow_storage", np.array([10.0]))
    bmi.update_until(3 * 86400)
    assert bmi.get_value("slow_storage", np.empty(1)) == [1.25]
    with pytest.raises(hb.InputError, match="whole number of steps"):
        bmi.update_until(3.5 * 86400)
    with pytest.raises(hb.InputError, match="input or storage"):
        bmi.set_value(DISCHARGE, np.ones(1))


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
