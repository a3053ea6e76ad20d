import json

import pandas as pd
import pytest
from pytest import approx


def test_json_matches_the_reference(command, reference):
    found = json.loads(command("score", reference / "scores.csv", "--json").out)
    expected = json.loads((reference / "scores.json").read_text())
    assert {name: found[name] for name in expected} == approx(expected, rel=0, abs=1e-9)


@pytest.mark.parametrize("gap", ["", "NA", "nan", "-99", "-999", "-9999"])
def test_gaps(command, tmp_path, gap):
    file = tmp_path / "flows.csv"
    file.write_text(f"observed,simulated\n1,1\n2,2\n{gap},99\n4,5\n")
    found = json.loads(command("score", file, "--json").out)
    assert (found["n"], found["nse"], found["fhv"]) == (3, approx(11 / 14), None)
    assert "Undefined: it needs at least 50" in command("score", file).out


def test_options_and_hourly_dates(command, tmp_path):
    file, dates = tmp_path / "flows.csv", pd.date_range("2000", periods=4, freq="h")
    pd.DataFrame({"date": dates, "q": [0, 1, 2, 3], "mine": [1, 2, 3, 4]}).to_csv(file, index=False)
    options = ["--observed", "q", "--simulated", "mine", "--bins", "0:3:1", "--json"]
    found = json.loads(command("score", file, *options, "--scores", "dawson,information_loss").out)
    assert found["Dawson"] == approx((24**2 + 1 + 24**2) ** 0.5)
    assert (found["information_loss"], found["entropy"], found["uniform"]) == (0.5, 2, 2)
    assert "nse" not in found


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("observed,simulated\n1,1\n-3,2\n", [], "-3"),
        ("observed,other\n1,1\n", [], "simulated"),
        ("observed,simulated\n1,1\n", ["--bins", "0:5"], "LOW:HIGH:WIDTH"),
        ("observed,simulated\n1,1\n", ["--bins", "0:1e9:1"], "at most"),
        ("observed,simulated\n1,1\n", ["--scores", "kgee"], "Did you mean kge"),
    ],
)
def test_bad_input(command, tmp_path, text, options, message):
    file = tmp_path / "flows.csv"
    file.write_text(text)
    result = command("score", file, *options)
    assert (result.status, result.out) == (2, "") and message in result.err
