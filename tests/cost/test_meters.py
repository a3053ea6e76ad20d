import json
import os
import shutil
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from hydrobit.cost import meter
from hydrobit.cost.meter import cost
from hydrobit.errors import HydrobitError, HydrobitWarning

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["strace", "valgrind", "gcc"])),
    reason="install strace, valgrind and gcc",
)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name in ("traffic", "bucket"):
        source = Path(__file__).with_name(f"{name}.c")
        subprocess.run(["gcc", "-O1", "-w", "-pthread", source, "-o", folder / name], check=True)
    (folder / "source").write_bytes(b"k = 5\n) =\n" * 100)
    (folder / "rain").write_bytes(bytes(8 * 20000))
    return folder


@pytest.fixture(autouse=True)
def _in_folder(built, monkeypatch):
    monkeypatch.chdir(built)


def test_known_traffic_is_counted_exactly(command, built):
    run = command("cost", "--meter", "io", "--json", "--", "./traffic")
    io = json.loads(run.out)["io"]
    own = [file for file in io["files"] if file["part"] != "runtime"]
    assert {(file["part"], file["access"], file["file"]): file["bits"] / 8 for file in own} == {
        ("input", "read", f"{built}/source"): 40000 + 40 + 300 + 680,
        ("output", "write", ascii(f"{built}/a) = 7\n<b>")): 24000 + 43 + 300,
        ("output", "write", "standard output"): 12,
        ("messages", "write", "socket"): 25,
        ("messages", "read", "socket"): 25,
    }
    assert io["write_bits"] == 8 * (24343 + 12 + 25)
    assert io["read_bits"] - io["parts"]["runtime"] == 8 * (41020 + 25)
    assert sum(io["parts"].values()) == io["total_bits"]
    assert io["spread_bits"] == 0


def test_arithmetic_moves_memory_and_not_io():
    light, heavy = (cost(["./bucket", substeps], repeats=2) for substeps in ("01", "60"))
    assert heavy["io"]["total_bits"] == pytest.approx(light["io"]["total_bits"], rel=0.01)
    assert heavy["memory"]["total_bits"] > 10 * light["memory"]["total_bits"]
    for result in (light, heavy):
        for name in ("io", "memory"):
            assert result[name]["spread_bits"] < 0.005 * result[name]["total_bits"]


def test_baseline_and_steps_leave_the_bits_of_the_extra_substeps():
    result = cost("./bucket 11", baseline="./bucket 01", steps=20000, repeats=1)
    assert result["io"]["total_bits"] == 0
    assert result["memory"]["load_bits"] == pytest.approx(10 * 128, abs=0.1)
    assert result["memory"]["store_bits"] == pytest.approx(10 * 128, abs=0.1)


def test_memory_includes_children_and_warns_of_forked_copies():
    def stored(command):
        return cost(command, meter="memory", repeats=1)["memory"]["store_bits"]

    with warnings.catch_warnings(action="error"):
        assert stored("./bucket 20 spawn") == pytest.approx(2 * stored("./bucket 20"), rel=0.01)
    with pytest.warns(HydrobitWarning, match="up to 50% of it is counted twice"):
        stored("./bucket 20 fork")
    with pytest.warns(HydrobitWarning, match="replaced itself"):
        stored("env ./bucket 1")


def test_the_interpreter_is_apart_from_the_program_and_its_data(built):
    script = "open('copy', 'w').write(open('source').read())"
    Path("model.py").write_text(script)
    parts = cost([sys.executable, "-B", "model.py"], meter="io", repeats=1)["io"]["parts"]
    assert (parts["input"], parts["output"]) == (8000, 8000)
    assert 8 * len(script) <= parts["program"] < 8000 < parts["runtime"]


def test_no_shell_sees_the_arguments_and_options_after_the_dashes_are_the_programs(command):
    words = ["$(touch made);", "--json", "--help"]
    run = command("cost", "--meter", "io", "--json", "--", "echo", *words)
    assert json.loads(run.out)["io"]["write_bits"] == 8 * len(" ".join(words) + "\n")
    assert not Path("made").exists()


def test_text_shows_both_meters(command):
    run = command("cost", "--repeats", "1", "--steps", "20000", "--", "./bucket", "1")
    words = " ".join(run.out.split())
    assert "input 64.0" in words and "written 64.0" in words and "Memory" in words


@pytest.mark.parametrize("name", ["io", "memory"])
@pytest.mark.parametrize("ending", ["exit 3", "kill -TERM $$"])
def test_a_failing_command_is_never_a_cost(command, name, ending):
    script = f"printf 'no %s' rain >&2; {ending}"
    run = command("cost", "--meter", name, "--json", "--", "sh", "-c", script)
    assert (run.status, run.out) == (1, "")
    assert "no rain" in run.err


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("io", "setsid sleep 60 & echo $! > pid; wait"),
        ("io", "sleep 60 & echo $! > pid"),
        ("memory", "sleep 60 & echo $! > pid"),
    ],
)
def test_the_time_limit_ends_every_process(name, script, tmp_path):
    with pytest.raises(HydrobitError, match="`time_limit`"):
        limit = 0.7 if name == "io" else 3
        cost(["sh", "-c", script], meter=name, time_limit=limit, folder=tmp_path)
    with suppress(psutil.NoSuchProcess):
        child = psutil.Process(int((tmp_path / "pid").read_text()))
        psutil.wait_procs([child], timeout=0.5)
        assert child.status() == psutil.STATUS_ZOMBIE


def test_a_missing_tool_names_its_package(command, monkeypatch, built):
    monkeypatch.setenv("PATH", str(built))
    run = command("cost", "--meter", "memory", "--", "./traffic")
    assert run.status == 1 and "apt install valgrind" in run.err


def test_a_forbidden_ptrace_names_the_remedy():
    # A process has one tracer at most, so Linux refuses the inner strace.
    outer = ["strace", "-f", "-e", "trace=none", "-o", os.devnull]
    inner = [sys.executable, "-m", "hydrobit", "cost", "--meter", "io", "--", "true"]
    run = subprocess.run([*outer, *inner], capture_output=True, text=True)
    assert run.returncode == 1 and "SYS_PTRACE" in run.stderr


def test_the_page_cache_is_dropped_only_on_request(monkeypatch, tmp_path):
    monkeypatch.setattr(meter, "PAGE_CACHE", tmp_path / "control")
    monkeypatch.setattr(os, "sync", lambda: None)
    cost("true", meter="io", repeats=1)
    assert not meter.PAGE_CACHE.exists()
    cost("true", meter="io", repeats=1, drop_cache=True)
    assert meter.PAGE_CACHE.read_text() == "3"
    monkeypatch.setattr(meter, "PAGE_CACHE", tmp_path)
    with pytest.raises(HydrobitError, match="needs root"):
        cost("true", meter="io", drop_cache=True)


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--", "./absent"],
        ["--", "echo one string"],
        ["--repeats", "0", "--", "true"],
        ["--steps", "0", "--", "true"],
        ["--time-limit", "nan", "--", "true"],
        ["--baseline", "echo 'open", "--", "true"],
    ],
)
def test_bad_usage(command, arguments):
    run = command("cost", *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
