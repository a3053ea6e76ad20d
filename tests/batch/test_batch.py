import os
import shutil
import signal
import subprocess
from contextlib import suppress

import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.report.overview import overview
from hydrobit.runtime import pools


def test_a_catchment_gets_what_calibrate_gives_with_its_seed(basins):
    row = basins.table.set_index("catchment").loc["river3"]
    settings = basins.settings | {"record": basins.data / "river3.csv", "seed": int(row["seed"])}
    alone, saved = hb.calibrate(**settings), hb.load(basins.out / "river3")
    assert saved.parameters == alone.parameters
    assert saved.parameters["x1"] == pytest.approx(190, rel=0.15)
    assert row["validation_nse"] == alone.scores["validation"]["simulated"]["nse"]
    weather = pd.read_csv(basins.data / "river3.csv")
    assert row["aridity"] == pytest.approx(weather["pet"].sum() / weather["precipitation"].sum())
    assert basins.table["seed"].nunique() == 7


def test_a_rerun_does_only_what_is_missing_or_changed(basins, command, tmp_path):
    data = shutil.copytree(basins.data, tmp_path / "data")
    out = shutil.copytree(basins.out, tmp_path / "out")
    (out / "river1" / "simulation.csv").unlink()
    (data / "river2.csv").write_text(
        "".join((data / "river2.csv").read_text().splitlines(True)[:-9])
    )
    (data / "river3.csv").touch()
    (data / "=bad<b>.csv").write_text("date,precipitation\n2001-01-01,1\n2001-01-02,-5\n")
    done = command("batch", data, *basins.options, "--out", out, "--workers", 1)
    assert done.status == 1 and "New: 2. Kept: 5. Failed: 1." in done.out
    table = pd.read_csv(out / "results.csv", index_col="catchment")
    assert "negative" in table["status"]["'=bad<b>"] and "negative" in done.err
    assert len(hb.load(out / "river2").record) == 491
    again = "river1/simulation.csv"
    assert (out / again).read_bytes() == (basins.out / again).read_bytes()
    page = (out / "overview.html").read_text("utf-8")
    assert '<a href="./river2/report.html">river2</a>' in page and "bad<b>" not in page
    assert 'href="../overview.html"' in (out / "river2/report.html").read_text("utf-8")

    refused = command("batch", data, *basins.options, "--out", out, "--seed", 5)
    assert refused.status == 2 and "other seed" in refused.err


def test_a_manifest_with_several_models_and_an_own_element(basins, tmp_path):
    manifest = tmp_path / "list.csv"
    manifest.write_text(f"file,name,area\n{basins.data / 'river4.csv'},river4,12\nlost.csv,lost,\n")
    share = hb.Parameter("Share", "-", 0.1, 1, 0.5)
    hb.register(
        hb.Element("toll", hb.Role.CHANNEL, "", "", {"outflow": "k * inflow"}, {"k": share})
    )
    with pytest.warns(hb.HydrobitWarning, match="2 of 4"):
        settings = basins.settings | {"model": ["GR4J", "M01 > toll"]}
        table = hb.batch(manifest, out=tmp_path / "out", workers=1, **settings)
    assert list(table["folder"][2:]) == ["river4/GR4J", "river4/model2"]
    # Neither its place in the batch nor its neighbours matter.
    assert table["validation_nse"][2] == basins.table["validation_nse"][4]
    assert hb.load(tmp_path / "out" / "river4" / "GR4J").record.area == 12


def test_discoveries_are_set_against_named_models_and_climate(basins, tmp_path):
    shutil.copy(basins.data / "river0.csv", tmp_path)
    table = hb.batch(tmp_path, out=tmp_path / "out", effort="quick", warm_up=60)
    tried = hb.load(tmp_path / "out" / "river0").candidates.set_index("name")
    assert table["GR4J_validation_nse"][0] == tried["validation_nse"]["GR4J"]
    three = table.loc[[0, 0, 0]].reset_index(drop=True)
    three = three.assign(
        catchment=["a", "b #1", "c"],
        folder=["a", "b #1", "c"],
        processes=["snow soil", "soil", "soil"],
        aridity=[0.3, 0.4, 2],
        snow_fraction=[0.5, 0, 0],
    )
    page = overview(three).replace(" class=number", "")
    assert "<td>snow</td><td>33</td><td>50</td><td>0</td><td>0</td><td>100</td>" in page
    assert "<td>GR4J</td><td>3</td>" in page and "./b%20%231/report.html" in page


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        (["--model", "GR5"], "Unknown model"),
        (["--objective", "nsee"], "nsee"),
        (["--model", "GR4J", "--set", "x9=1"], "x9"),
        (["--model", "GR4J", "--require", "snow"], "belongs to a search"),
        (["--workers", "0"], "--workers"),
        (["--restarts", "2"], "--model"),
    ],
)
def test_a_slip_is_one_error(basins, command, tmp_path, options, fault):
    done = command("batch", basins.data, *options, "--out", tmp_path / "out")
    assert done.status == 2 and fault in done.err and not (tmp_path / "out").exists()


def test_the_users_files_are_left_alone(basins, command, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert command("batch", basins.data, "--out", tmp_path).status == 2
    assert command("batch", basins.data, "--out", basins.data).status == 2
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_task_that_kills_its_process_fails_alone():
    with pools.processes(2, 5) as pool:
        tasks = [(number, (number,)) for number in range(5)]
        found = dict(pools.replies(pool, lambda n: os._exit(1) if n == 1 else n * n, tasks))
    assert str(found.pop(1)) == pools.DIED
    assert found == {0: 0, 2: 4, 3: 9, 4: 16}


def test_ctrl_c_waits_until_the_executor_has_let_go_of_its_locks():
    finished = []

    def submit(work):
        signal.raise_signal(signal.SIGINT)
        finished.append(work)

    with pytest.raises(KeyboardInterrupt):
        list(pools.replies(pools.Runner(submit, lambda: 1), print, [("a", ())]))
    assert finished == [print]


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("interrupt", [True, False])
def test_a_stopped_batch_leaves_no_process_and_resumes(
    basins, command, start, until, tmp_path, interrupt
):
    psutil = pytest.importorskip("psutil")
    arguments = ("batch", basins.data, *basins.options, "--out", tmp_path, "--workers", 2)
    client = start("hydrobit", *arguments, start_new_session=True, stderr=subprocess.PIPE)
    until(lambda: list(tmp_path.glob("*/summary.json")))
    os.killpg(client.pid, signal.SIGSTOP)  # Else it may finish while its processes are listed.
    children = psutil.Process(client.pid).children(recursive=True)
    os.killpg(client.pid, signal.SIGCONT)
    assert not (tmp_path / "overview.html").exists(), "it finished before it could be stopped"
    if interrupt:
        os.killpg(client.pid, signal.SIGINT)  # As a terminal does.
        err = client.communicate()[1].decode()
        assert client.returncode == 130 and "Traceback" not in err, err
        assert "not finished" in (tmp_path / "results.csv").read_text()
    else:
        client.kill()

    def alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    assert len(children) >= 2
    until(lambda: not any(map(alive, children)))
    client.wait()
    done = command(*arguments)
    assert done.status == 0 and "Kept: 0." not in done.out and "New: 0." not in done.out
    assert basins.matched_by(tmp_path)


def test_a_batch_writes_flows_in_the_unit_asked_for(river_file, river, command, tmp_path):
    (tmp_path / "manifest.csv").write_text(f"file,area\n{river_file.name},864\n")
    options = "--model=GR4J", "--effort=quick", "--workers=1", "--flow-unit=m3/s"
    assert (
        command("batch", tmp_path / "manifest.csv", *options, "--out", tmp_path / "o").status == 0
    )
    (written,) = (tmp_path / "o").rglob("simulation.csv")
    expected = 10 * river.discharge.to_numpy()
    assert pd.read_csv(written)["observed"].to_numpy() == pytest.approx(expected)
