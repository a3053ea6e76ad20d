import errno
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.runtime.checkpoint import Checkpoint

SAME = ("model.toml", "simulation.csv", "candidates.csv")


def start(river_file, out, *options, hash_seed=0):
    command = [sys.executable, "-m", "hydrobit", "discover", river_file, "--out", out, *options]
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed)}
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def wait_for_checkpoints(process, out, count):
    journal = out / ".hydrobit" / "journal.jsonl"
    while process.poll() is None:
        if journal.exists() and journal.read_bytes().count(b"\n") >= count:
            return
        time.sleep(0.005)
    pytest.fail(process.stderr.read().decode())


def test_a_search_killed_twenty_times_ends_as_an_unbroken_one(river_file, tmp_path):
    whole, broken, rng = tmp_path / "whole", tmp_path / "broken", random.Random(1)
    hb.discover(river_file, effort="quick", out=whole, workers=1)
    for number, count in enumerate(sorted(rng.sample(range(1, 100), 20))):
        with start(river_file, broken, "--effort", "quick", hash_seed=number) as process:
            wait_for_checkpoints(process, broken, count)
            time.sleep(rng.random() * 0.01)
            process.kill()
    assert not (broken / "summary.json").exists()
    with (broken / ".hydrobit" / "journal.jsonl").open("a") as journal:
        journal.write('\n["torn", ["soil(capac')
    with start(river_file, broken, "--effort", "quick", "--workers", "2", hash_seed=99) as process:
        assert process.wait() == 0
    for name in SAME:
        assert (broken / name).read_bytes() == (whole / name).read_bytes()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_saves_the_best_so_far(river_file, tmp_path):
    with start(river_file, tmp_path / "out", "--effort", "thorough") as process:
        wait_for_checkpoints(process, tmp_path / "out", 60)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert b"Traceback" not in process.stderr.read()
    flow = hb.simulate(tmp_path / "out" / "best-so-far.toml", river_file)
    assert hb.score(observed=hb.read(river_file).discharge, simulated=flow)["nse"] > 0.5


@pytest.fixture
def saved(river, tmp_path):
    return hb.calibrate("GR4J", river, effort="quick", out=tmp_path / "out"), tmp_path / "out"


def test_repeating_is_harmless_and_replacing_needs_force(saved, river):
    result, out = saved
    stamp = (out / "model.toml").stat().st_mtime_ns
    assert hb.calibrate("GR4J", river, effort="quick", out=out).scores == result.scores
    with pytest.raises(hb.InputError, match="other objective"):
        hb.calibrate("GR4J", river, effort="quick", objective="kge", out=out)
    with pytest.raises(hb.InputError, match="other data"):
        hb.calibrate("GR4J", river.data[:-1], effort="quick", out=out)
    shutil.rmtree(out / ".hydrobit")
    with pytest.raises(hb.InputError, match="`force`"):
        hb.calibrate("M04", river, effort="quick").save(out)
    assert (out / "model.toml").stat().st_mtime_ns == stamp
    hb.calibrate("M04", river, effort="quick", out=out, force=True)
    assert hb.load(out).model.name == "M04"


def test_a_result_in_cubic_metres_is_not_reused_for_another_area(river, tmp_path):
    options = {"effort": "quick", "flow_unit": "m3/s", "out": tmp_path}
    hb.calibrate("GR4J", river, **options)
    with pytest.raises(hb.InputError, match="other place"):
        hb.calibrate("GR4J", replace(river, area=100), **options)


def test_two_runs_cannot_share_a_folder(saved, river):
    result, out = saved
    with Checkpoint(out, result.summary["run"]), pytest.raises(hb.InputError, match="Another run"):
        hb.calibrate("M04", river, out=out, force=True)
    assert hb.load(out).model == result.model


def test_a_loaded_result_is_whole(saved):
    result, out = saved
    loaded = hb.load(out)
    assert (loaded.ensemble, loaded.summary) == (result.ensemble, result.summary)
    assert loaded.record.digest == result.record.digest
    pd.testing.assert_frame_equal(
        loaded.to_pandas(), result.to_pandas(), check_freq=False, check_index_type=False
    )
    assert loaded.to_xarray()["simulated"].attrs["units"] == "mm"


def test_a_full_disk_is_a_clear_error(saved, command, river_file, monkeypatch):
    result, out = saved

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    done = command("calibrate", "M04", river_file, "--out", out, "--force")
    assert (done.status, "No space left" in done.err) == (1, True)
    assert hb.load(out).model == result.model
    assert not list(out.rglob("*.part"))


def test_other_commands_leave_a_result_and_the_users_files_alone(
    saved, command, river_file, tmp_path
):
    _, out = saved
    (tmp_path / "front.csv").write_text("mine")
    before = {path: path.read_bytes() for path in (*out.glob("*.csv"), tmp_path / "front.csv")}
    for arguments in (
        ["simulate", out, river_file, "--out", out / "simulation.csv"],
        [
            "simulate",
            out,
            river_file,
            "--out",
            tmp_path / "a.csv",
            "--save-state",
            out / "record.csv",
        ],
        ["glue", "M04", river_file, "--out", out, "--force"],
        ["pareto", river_file, "--out", tmp_path],
    ):
        assert command(*arguments).status == 2
    assert before == {path: path.read_bytes() for path in before}
    for _ in range(2):
        again = "--out", tmp_path / "a.csv", "--save-state", tmp_path / "a.json"
        assert command("simulate", out, river_file, *again).status == 0


def test_an_edited_model_is_not_shown_with_the_old_scores(saved, river):
    result, out = saved
    text = (out / "model.toml").read_text(encoding="utf-8")
    (out / "model.toml").write_text(text.replace(repr(result.parameters["x1"]), "900.0"), "utf-8")
    with pytest.raises(hb.InputError, match="was edited"):
        hb.calibrate("GR4J", river, effort="quick", out=out)
    assert hb.simulate(out, river).equals(hb.simulate(result, river, {"x1": 900}))
