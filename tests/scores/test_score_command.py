import json
from pathlib import Path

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


@pytest.mark.parametrize(("name", "column"), [("named", "simulated"), ("open", "ensemble")])
def test_a_result_is_scored_over_its_own_periods(command, name, column):
    folder = Path(__file__).parent.parent / "saved" / "format-1" / name
    saved = json.loads((folder / "summary.json").read_text())["scores"]
    done = command("score", folder / "simulation.csv", "--simulated", column, "--json")
    found = json.loads(done.out)
    assert (found["period"], list(found["periods"])) == ("validation", list(saved))
    for period, scores in [*found["periods"].items(), ("validation", found)]:
        expected = saved[period][column]
        names = expected.keys() - {"coverage", "width", "undefined"}
        assert {n: scores[n] for n in names} == approx({n: expected[n] for n in names})
    text = command("score", folder).out
    assert text.startswith("Calibration\nn ") and "\nValidation\nn " in text


def test_a_result_without_validation_shows_its_calibration(command, tmp_path):
    for file in (Path(__file__).parent.parent / "saved" / "format-1" / "named").iterdir():
        (tmp_path / file.name).write_text(file.read_text().replace(",validation\n", ",unscored\n"))
    found = json.loads(command("score", tmp_path, "--json").out)
    saved = json.loads((tmp_path / "summary.json").read_text())["scores"]["calibration"]
    assert (found["period"], found["nse"]) == ("calibration", approx(saved["simulated"]["nse"]))


@pytest.mark.parametrize(
    ("header", "factor", "options", "message"),
    [
        ("observed (m3/s),simulated (mm/d)", 5, ["--area", 432], "--area"),
        ("observed (l/s),simulated (m3/s)", 1000, ["--area", 1], "--area"),
        ("observed (mm/d),simulated (mm/h)", 24, [], None),
        ("observed (m3/s),simulated (cumecs)", 1, [], None),
        ("observed (m3/s),simulated", 1, [], None),
        ("observed (m3/s),simulated", 5, None, "Add it to the header"),
    ],
)
def test_units_that_differ(command, tmp_path, header, factor, options, message):
    file = tmp_path / "flows.csv"
    rows = "".join(f"2011-03-0{day},{day * factor},{day}\n" for day in range(1, 6))
    file.write_text(f"date,{header}\n{rows}")
    if message:
        refused = command("score", file)
        assert refused.status == 2 and message in refused.err
    if options is not None:
        found = json.loads(command("score", file, *options, "--json").out)
        assert (found["nse"], found["bias"]) == approx((1, 0), abs=1e-9)


def test_options_describe_the_table(command, tmp_path):
    file = tmp_path / "flows.txt"
    rows = ["2001 1 1 a 1 1", "2001 1 2 a 2 2", "2001 1 3 a -1 9", "2001 1 4 a 4 5"]
    file.write_text("\n".join([*rows, *(row.replace("a", "b") + "0" for row in rows)]))
    options = ["--observed", 5, "--simulated", 6, "--missing", "5=-1", "--date", "1,2,3", "--json"]
    assert "--where 'column 4=a'" in command("score", file, *options).err
    found = json.loads(command("score", file, *options, "--where", "column 4=a").out)
    assert (found["n"], found["nse"]) == (3, approx(11 / 14))
