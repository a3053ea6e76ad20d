"""Only what hydrobit wrote, and nobody changed since, is replaced without --force."""

import json
import os
import subprocess
import sys

import pytest

import hydrobit as hb
from hydrobit.fitting import fitter
from hydrobit.report import result_page

MODEL = "slow(rate=0.1)"
FIT = "calibrate", "GR4J", "--effort", "quick"


@pytest.fixture(autouse=True)
def at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "job", [("export", MODEL, "--to", "python"), ("simulate", MODEL, "--example")]
)
def test_a_single_file(job, command, tmp_path):
    out = tmp_path / "out.txt"
    out.write_text(mine := "date,simulated,observed,notes\n2001-01-01,1,2,mine\n")
    assert command(*job, "--out", out).status == 2 and out.read_text() == mine
    assert command(*job, "--out", out, "--force").status == 0
    assert command(*job, "--set", "slow_rate=0.2", "--out", out).status == 0
    out.write_text(edited := out.read_text() + "# mine\n")
    assert command(*job, "--out", out).status == 2 and out.read_text() == edited
    assert "is a folder" in command(*job, "--out", ".").err
    assert [path.name for path in tmp_path.iterdir()] == ["out.txt"]


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_links_and_pipes_are_written_through(command, tmp_path):
    (tmp_path / "link").symlink_to("target")
    os.mkfifo("pipe")
    assert "Cannot write" in command("export", MODEL, "--to", "latex", "--out", "pipe").err
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    for name in ("link", "link", "pipe"):
        assert command("export", MODEL, "--to", "latex", "--out", name).status == 0
    assert (tmp_path / "link").is_symlink() and (tmp_path / "pipe").is_fifo()
    assert os.read(reader, 1 << 16) == (tmp_path / "target").read_bytes() != b""
    os.close(reader)


def test_an_edit_survives_a_rerun_and_a_batch_on_changed_data(command, river, tmp_path):
    (tmp_path / "data").mkdir()
    river.data.to_csv("data/a.csv")
    batch = "batch", "data", "--model", *FIT[1:], "--workers", 1, "--out", "all"
    assert command(*FIT, "data/a.csv", "--out", "one").status == command(*batch).status == 0
    files = [tmp_path / folder / "model.toml" for folder in ("one", "all/a")]
    for file in files:
        file.write_text("# Mine\n" + file.read_text("utf-8"), "utf-8")
    (tmp_path / "one" / "report.html").unlink()
    assert command(*FIT, "data/a.csv", "--out", "one").status == 2
    river.data[:-5].to_csv("data/a.csv")
    assert "was changed" in command(*batch).err
    assert all(file.read_text("utf-8").startswith("# Mine") for file in files)


def test_force_spares_inputs_and_files_that_it_does_not_write(command, river_file, tmp_path):
    assert command(*FIT, river_file, "--out", "out").status == 0
    (tmp_path / "out" / "best-so-far.toml").write_text("mine")
    before = (tmp_path / "out" / "record.csv").read_bytes()
    again = "--period", "1979:1981", "--out", "out", "--force"
    assert command(*FIT, "out/record.csv", *again).status == 2
    assert command("calibrate", "out", river_file, *again).status == 2
    assert (tmp_path / "out" / "record.csv").read_bytes() == before
    assert command(*FIT, river_file, *again).status == 0
    assert (tmp_path / "out" / "best-so-far.toml").read_text() == "mine"


def test_a_failing_report_does_not_cost_the_result(river, monkeypatch):
    monkeypatch.setattr(result_page, "page", lambda *_: 1 / 0)
    with pytest.warns(hb.HydrobitWarning, match="without its report.*ZeroDivisionError"):
        result = hb.calibrate("GR4J", river, effort="quick", out="out")
    assert hb.load("out").model == result.model


def test_ctrl_c_during_the_first_fits_saves_the_best_so_far(river, monkeypatch, tmp_path):
    real, calls = fitter.fit, iter(range(2))
    monkeypatch.setattr(
        fitter, "fit", lambda *task: real(*task) if next(calls, None) is not None else signal_stop()
    )
    with pytest.raises(KeyboardInterrupt):
        hb.discover(river, out="out", workers=1)
    assert (
        hb.score(observed=river.discharge, simulated=hb.simulate("out/best-so-far.toml", river))[
            "nse"
        ]
        > 0.5
    )
    with (tmp_path / "out" / ".hydrobit" / "journal.jsonl").open("a") as journal:
        journal.write('\n[1, 2, 3]\n"text"\n7\n[[], 1]')
    with pytest.raises(KeyboardInterrupt):  # And not a crash on the lines that are no pairs.
        hb.discover(river, out="out", workers=1)


def signal_stop():
    raise KeyboardInterrupt


def test_output_is_utf_8_whatever_the_code_page_and_ends_quietly_in_a_closed_pipe(river):
    river.data.to_csv("Łyna.csv")
    run, windows = [sys.executable, "-m", "hydrobit"], os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([*run, "inspect", "Łyna.csv", "--json"], env=windows)
    assert json.loads(printed.decode())["name"] == "Łyna"
    for arguments in (["models"], ["inspect", "--example"]):
        with subprocess.Popen(
            [*run, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_another_glue_run_without_out_gets_its_own_folder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for model in ("M01", "GR4J", "M01"):
        assert command("glue", model, "--example", "--samples=100", "--effort=quick").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hydrobit-glue", "hydrobit-glue-2"]
    assert "x1" in (tmp_path / "hydrobit-glue-2" / "glue_sets.csv").read_text()


def test_glue_under_a_given_likelihood_gets_its_own_folder_too(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for model in ("M01", "GR4J", "M01"):
        assert command("glue", model, "--example", "--samples=100", "--likelihood=nse").status == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hydrobit-glue", "hydrobit-glue-2"]
