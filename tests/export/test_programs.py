import io
import re
import runpy
import shutil
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from random import Random
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.export import source_code as export
from hydrobit.export.latex import equation_lines
from hydrobit.models.named import FAMILIES, NAMED

LANGUAGES = [
    "python",
    pytest.param("c", marks=pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")),
]
HOSTILE = 'a */ b """\nraise SystemExit(9) \\input{x} ^^5c 50% $ ??/'


def filled(model, seed=0):
    """The model with values from the middle half of each range."""
    rng, model, values = Random(seed), hb.model(model), {}
    for name, p in model.definitions.items():
        share, low = rng.uniform(0.25, 0.75), max(p.low, 0.7) if p.duration else p.low
        values[name] = low * (p.high / low) ** share if p.log else low + share * (p.high - low)
    return model.with_parameters(values | model.parameters)


def execute(model, language, data):
    source = data.with_name("model.py" if language == "python" else "model.c")
    source.write_text(export(model, language), encoding="utf-8")
    if language == "python":
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            status = runpy.run_path(str(source))["_main"](["model.py", str(data)])
        return SimpleNamespace(returncode=status, stdout=out.getvalue(), stderr=err.getvalue())
    strict = ["-std=c99", "-pedantic", "-Wall", "-Werror"]
    subprocess.run(["cc", *strict, source, "-lm", "-o", source.with_suffix("")], check=True)
    return subprocess.run([source.with_suffix(""), data], capture_output=True, text=True)


def check(model, language, data):
    done = execute(model, language, data)
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(io.StringIO(done.stdout), index_col="date", parse_dates=True)
    expected = hb.simulate(model, data)
    assert list(table.index) == list(expected.index)
    assert expected.max() > 0
    np.testing.assert_allclose(table["simulated"], expected, rtol=0, atol=1e-8, err_msg=str(model))


@pytest.mark.parametrize("language", LANGUAGES)
def test_gauges_ice_and_a_reach(language, weather, tmp_path):
    table = pd.read_csv(weather("6h"), index_col="date")
    table.iloc[20, :2] = -20, 1900
    further = dict.fromkeys(["precipitation_2", "upstream", "upstream_2"], table.precipitation)
    table = table.assign(**{name: np.roll(v, len(name)) / 30 for name, v in further.items()})
    table.assign(tmin=table.temperature - 2, tmax=table.temperature + table.pet).to_csv(
        data := tmp_path / "data.csv"
    )
    model = (
        "late(hours) > gauges(second) > evaporation(range) > snow(bands, glacier, melt_point=-6)"
        " > zones(heights=[0, 900])[snow(sliding)] > M04 > reach(second, floodplain, bankfull=0.3)"
    )
    check(filled(model), language, data)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    "model",
    [
        *NAMED,
        *FAMILIES,
        "M04 - 0.1 * GR4J + P / (E + 2)",
        "direct",
        "zones(heights=[300, 1500], areas=[2, 1])[snow > soil] > GR4J",
        "snow(hypsometry, inertia, retention) > evaporation(fitted) > soil(tessier) > lag(late)",
    ],
)
def test_named_models_and_arithmetic_match_the_engine(model, language, weather):
    check(filled(model), language, weather())


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("seed", range(12))
def test_random_trees_match_the_engine_at_any_step(seed, language, weather, random_model):
    data = weather(["1D", "1h", "15min", "1D"][seed % 4])
    check(filled(random_model(seed).bare, seed), language, data)


@pytest.fixture
def awkward():
    """Elements whose names and words mean something in C, Python or LaTeX."""
    names = ("double", "NAN", "min", "total", "step", "t", "_x", "np", "EOF")
    parameters = {name: hb.Parameter(HOSTILE, HOSTILE, 0.5, 3, 1) for name in names}
    common = {"role": hb.Role.ROUTING, "summary": HOSTILE, "source": "\\", "prefixed": False}
    elements = [
        hb.Element(
            "remove",
            storages={"int": "double"},
            formulas={
                "outflow": "(int - NAN)**min / total + log(1 + int) / 9"
                " + abs(int - step) - step + int",
                "evaporation": "demand * tanh(int)",
            },
            losses=("evaporation", "EOF"),
            parameters=parameters,
            **common,
        ),
        hb.Element(
            "main",
            storages={"static": "0", "power": "np"},
            formulas={
                "laws": "Piecewise((1, inflow > t), (0, True)) / 2 + static + sqrt(power - 1)",
            },
            lags={"outflow": hb.Lag("laws", "t**_x", "np", 3)},
            updates={"static": "power / 2", "power": "static + dt * inflow"},
            parameters=parameters,
            **common,
        ),
    ]
    return " > ".join(hb.register(element).name for element in elements)


@pytest.mark.parametrize("language", LANGUAGES)
def test_own_elements_may_use_any_name_and_text(awkward, language, weather):
    check(filled(awkward), language, weather())


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("2000-03-02,1,1", "line 4: the dates must rise"),
        ("2000-03-01,,1", "line 4: precipitation is missing"),
        ("2000-03-01,1,-999", "line 4: pet is missing"),
        ("2000-03-01,1,5,1", "line 4: there are more cells"),
        ("2000-02-30,1,1", "line 4"),
        ("2000-03-01T00:00+01:00,1,1", "line 4"),
    ],
)
def test_programs_refuse_bad_rows(language, row, fault, tmp_path):
    data = tmp_path / "data.csv"
    head = '\ufeff"date","precipitation",pet\r\n2000-02-28,1,1\r\n2000-02-29,1,1\r\n'
    data.write_bytes((head + row).encode())
    done = execute(filled("M01"), language, data)
    assert (done.returncode, done.stdout) == (2, "")
    assert fault in done.stderr


def test_the_command_writes_a_script_that_stands_alone(command, tmp_path):
    script, data = tmp_path / "model.py", tmp_path / "data.csv"
    data.write_text("date,precipitation\n2001-01-01,10\n2001-01-02,0\n2001-01-03,0\n")
    arguments = ("export", "slow", "--to", "python", "--out", script)
    refused = command(*arguments)
    assert refused.status == 2 and "slow_rate" in refused.err and not script.exists()
    assert command(*arguments, "--set", "slow_rate=1").status == 0
    imported = re.findall(r"(?m)^(?:from|import) (\w+)", script.read_text())
    assert set(imported) - sys.stdlib_module_names == {"numpy"}
    out = subprocess.check_output([sys.executable, script, data], text=True)
    assert out == "date,simulated\n2001-01-01,5.0\n2001-01-02,2.5\n2001-01-03,1.25\n"


def test_latex_needs_no_values_and_keeps_text_as_text(awkward):
    text = export(f"snow(bands) > GR4J > {awkward}", "latex", {"x1": 350})
    assert r"$x_{1}$ & x1 & $350$ & mm" in text
    assert r"\input" not in text and "^^" not in text and r"50\% \$" in text
    bare = re.sub(r"\\[{}]", "", text)
    assert bare.count("{") == bare.count("}")
    with pytest.raises(hb.InputError, match="x1 cannot be -1"):
        export("GR4J", "latex", {"x1": -1})


def test_bands_are_typeset_once():
    lines = equation_lines(hb.model("snow(bands)").chain[0].equations)
    assert r"\text{air}_{i} = \text{temperature} - \text{height}_{i}" in lines
    assert r"\text{outflow} = \sum_{i=1}^{5} \text{outflow}_{i}" in lines
    assert sum(line.startswith(r"\text{melted}") for line in lines) == 1
    assert sum(line.startswith(r"\text{height}") for line in lines) == 5
