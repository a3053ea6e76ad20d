import json
import lzma
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import tomli_w
from scipy.signal import lfilter

from hydrobit.comparison import comparison
from hydrobit.comparison.comparison import compare
from hydrobit.cost.size import compressed_bits
from hydrobit.report.figure import Figure
from hydrobit.scores.front import non_dominated

needs_meters = pytest.mark.skipif(
    not all(map(shutil.which, ["strace", "valgrind"])), reason="install strace and valgrind"
)
ROWS = 400


@pytest.fixture
def flow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(1).integers(1, 9, ROWS).astype(float)
    np.savetxt("observed.csv", values, "%g")
    return values


def plan(*programs, hydrobit=(), **observations):
    tables = {"program": list(programs), "hydrobit": list(hydrobit)}
    tables["observations"] = observations or {"file": "observed.csv", "bins": "paper"}
    Path("models.toml").write_text(tomli_w.dumps(tables))
    return "models.toml"


def script(name, text):
    Path(f"{name}.sh").write_text(text)
    return {"name": name, "command": ["sh", f"{name}.sh"], "output": f"{name}.csv"}


def replay(name, values):
    np.savetxt(f"{name}.txt", values, "%g")
    return script(name, f"cat {name}.txt > {name}.csv")


@needs_meters
def test_the_table_ranks_by_code_length_and_keeps_going_past_a_failure(command, flow):
    models = replay("mirror", 9 - flow), script("broken", "echo no licence >&2; exit 4")
    run = command("compare", plan(*models, replay("exact", flow)), "--out", "result")
    assert run.status == 1 and "no licence" in run.err
    assert [line.split()[0] for line in run.out.splitlines()[1:4]] == ["exact", "mirror", "broken"]

    table = pd.read_csv("result/table.csv", index_col="model")
    exact, mirror, broken = (table.loc[name] for name in ("exact", "mirror", "broken"))
    assert exact.information_loss == mirror.information_loss == pytest.approx(0, abs=1e-12)
    assert exact.code_length < 0.01 and mirror.code_length > 3
    assert mirror.nse == pytest.approx(1 - np.mean((9 - 2 * flow) ** 2) / flow.var())
    # A digit and a line break are read and written at each step.
    own = exact.io_bits - exact.io_runtime_bits
    assert own == pytest.approx(32 + 8 * Path("exact.sh").stat().st_size / ROWS)
    assert exact.memory_bits > exact.io_bits
    assert mirror.description_bits == pytest.approx(mirror.size_bits + ROWS * mirror.code_length)
    assert exact.pareto and not broken.pareto
    assert "status 4" in broken.status and np.isnan(broken.io_bits)
    assert Path("result/figure4.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("true", "did not write"),
        ("head -n 399 observed.csv > model.csv", "399 rows"),
        ("sed '7s/.*/nan/' observed.csv > model.csv", "step 7"),
        ("sed '7s/.*/flood/' observed.csv > model.csv", "flood"),
        (": > model.csv", "model.csv"),
        ("sleep 60", "`time_limit`"),
    ],
)
def test_a_stale_short_or_gappy_output_is_never_scored(flow, text, reason):
    shutil.copy2("observed.csv", "model.csv")
    table = compare(plan(script("model", text)), meter="none", time_limit=0.5).table
    assert reason in table.status[0] and np.isnan(table.code_length[0])


def test_shifted_dates_are_refused(flow):
    for name, start in (("dated.csv", "2001-01-01"), ("late.txt", "2001-01-02")):
        days = pd.date_range(start, periods=ROWS, name="date")
        pd.Series(flow, days, name="q").to_csv(name)
    late = script("late", "cat late.txt > late.csv") | {"column": "q"}
    assert (
        "dates" in compare(plan(late, file="dated.csv", column="q"), meter="none").table.status[0]
    )


def test_the_spread_is_fitted_on_the_calibration_rows_or_folder(flow):
    def code_length(early_error, **rules):
        simulated = flow + np.where(np.arange(ROWS) < 200, early_error, 0)
        path = plan(replay("model", simulated), file="observed.csv", bins="paper", **rules)
        row = compare(path, meter="none").table.iloc[0]
        assert row.nse == 1
        return row.code_length

    # An earlier error of one sign spreads half the probability, which costs up to a bit.
    assert code_length(0, calibration_rows=200) < 0.01 < 0.5 < code_length(3, calibration_rows=200)
    assert code_length(3, warm_up_rows=200) < 0.01
    shutil.copytree(".", "early")
    assert code_length(0, calibration_folder="early") > 0.5


@needs_meters
def test_a_rerun_meters_only_what_is_missing_or_changed(command, flow, monkeypatch):
    metered, real = [], comparison.cost
    monkeypatch.setattr(
        comparison, "cost", lambda words, **rest: metered.append(words[1]) or real(words, **rest)
    )
    monkeypatch.setattr(Figure, "image", lambda *_, **__: b"")
    path = plan(replay("a", flow), replay("b", flow + 1), script("c", "false"))
    first = compare(path, meter="io", out="result").table
    replay("b", flow + 2), replay("c", flow)
    second = compare(path, meter="io", out="result").table
    assert metered == ["a.sh", "b.sh", "b.sh", "c.sh"]
    pd.testing.assert_series_equal(first.iloc[0], second.iloc[0])

    saved = Path("result/table.csv").read_text()
    run = command("compare", path, "--meter", "none", "--out", "result")
    assert run.status == 2 and "--force" in run.err
    assert Path("result/table.csv").read_text() == saved
    assert command("compare", path, "--meter", "none", "--out", "result", "--force").status == 0


@needs_meters
def test_an_interrupt_leaves_no_process(flow):
    slow = "cat observed.csv > slow.csv; if [ -f ran ]; then sleep 60 & echo $! > pid; wait; fi"
    path = plan(script("slow", f"{slow}; touch ran"))
    process = subprocess.Popen(
        [sys.executable, "-m", "hydrobit", "compare", path, "--meter", "io"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (Path("pid").exists() and Path("pid").read_text()):
        time.sleep(0.02)
    sleeper = psutil.Process(int(Path("pid").read_text()))
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130
    _, alive = psutil.wait_procs([sleeper], timeout=0.5)
    assert all(left.status() == psutil.STATUS_ZOMBIE for left in alive)


def test_a_hydrobit_model_beside_the_same_model_as_a_program(flow):
    rain = np.random.default_rng(2).gamma(0.5, 8, ROWS)
    days = pd.date_range("2001-01-01", periods=ROWS, name="date")
    pd.DataFrame({"precipitation": rain, "pet": 1.0, "discharge": flow}, days).to_csv("record.csv")
    # A linear store under implicit Euler, with a rate of 1 a day, releases half of what it holds.
    own = replay("own", lfilter([0.5], [1, -0.5], rain))
    native = {"name": "native", "model": "riparian", "parameters": {"riparian_rate": 1}}
    models = plan(own, hydrobit=[native, {"name": "odd", "model": "GR4J"}], record=["record.csv"])
    result = compare(models, meter="io" if shutil.which("strace") else "none")
    np.testing.assert_allclose(result.simulations.native, result.simulations.own, rtol=1e-4)
    own, native, odd = result.table.itertuples()
    assert (own.size_from, native.size_from) == ("files", "tree")
    assert native.formula_memory_bits > 0 and np.isnan(own.formula_memory_bits)
    assert not native.io_bits <= own.io_bits
    assert "x1, x2, x3, x4" in odd.status


def test_names_stay_text(command, flow):
    model = replay("model", flow) | {"name": r"=1+$\bad{$ [red]"}
    run = command("compare", plan(model), "--meter", "none")
    assert run.status == 0 and model["name"] in run.out
    assert pd.read_csv("comparison/table.csv").model[0] == f"'{model['name']}"
    assert json.loads(Path("comparison/summary.json").read_text())["bins"] == 151


PROGRAM = '[[program]]\nname = "a"\ncommand = ["true"]\noutput = "a.csv"\n'
OBSERVED = '[observations]\nfile = "observed.csv"\n'


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("[observations", "not valid TOML"),
        (PROGRAM, "observations: Field required"),
        (OBSERVED, "[[program]]"),
        (OBSERVED + PROGRAM * 2, "name of its own"),
        (OBSERVED + PROGRAM + "colum = 'q'", "program.1.colum"),
        (OBSERVED + PROGRAM.replace('["true"]', '"true"'), "list"),
        (OBSERVED + "warm_up_rows = 400\n" + PROGRAM, "warm_up_rows"),
        (OBSERVED + '[[hydrobit]]\nname = "a"\nmodel = "M01"', "record"),
        (OBSERVED.replace("observed", "absent") + PROGRAM, "absent.csv"),
    ],
)
def test_a_bad_file_gets_one_line(command, flow, text, reason):
    Path("models.toml").write_text(text)
    run = command("compare", "models.toml", "--meter", "none")
    assert (run.status, run.err.count("\n")) == (2, 1) and reason in run.err


def test_size_is_the_information_in_the_files(tmp_path):
    noise = np.random.default_rng(1).bytes(5000)
    (tmp_path / "noise").write_bytes(noise)
    assert compressed_bits([tmp_path / "noise", tmp_path]) == 8 * 5000
    (tmp_path / "again").write_bytes(noise * 20)
    assert 8 * 5000 < compressed_bits([tmp_path]) < 8 * len(lzma.compress(noise * 21))


@pytest.mark.parametrize("seed", range(5))
def test_the_front_follows_its_definition(seed):
    points = np.random.default_rng(seed).integers(0, 5, (60, 3)).astype(float)
    points[seed, 1] = np.nan
    expected = [
        not np.isnan(p).any() and not any(all(q <= p) and any(q < p) for q in points)
        for p in points
    ]
    assert non_dominated(points).tolist() == expected
