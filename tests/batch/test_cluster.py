import socket
import subprocess

import pytest

import hydrobit as hb

dask, distributed = pytest.importorskip("dask"), pytest.importorskip("distributed")


def test_a_killed_worker_changes_nothing(basins, cluster, tmp_path):
    with distributed.Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2)
        lost = []

        def kill(share, _):
            if not lost:
                lost.append(all(client.processing().values()))
                cluster.workers[0].kill()

        out = tmp_path / "out"
        hb.batch(basins.data, out=out, scheduler=client, progress=kill, **basins.settings)
        assert lost == [True] and len(client.nthreads()) == 1
    assert basins.matched_by(out)


def test_a_killed_client_resumes(basins, cluster, command, start, until, tmp_path):
    out = tmp_path / "out"
    arguments = ("batch", basins.data, *basins.options, "--scheduler", cluster.address)
    client = start("hydrobit", *arguments, "--out", out)
    until(lambda: list(out.glob("*/summary.json")))
    client.kill()
    client.wait()
    kept = len(list(out.glob("*/summary.json")))
    done = command(*arguments, "--out", out)
    assert kept < 7 and f"New: {7 - kept}. Kept: {kept}. Failed: 0." in done.out
    assert basins.matched_by(out)


def test_a_lost_scheduler_ends_the_batch(basins, cluster, start, until, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "2s")
    arguments = ("batch", basins.data, *basins.options, "--scheduler", cluster.address)
    client = start("hydrobit", *arguments, "--out", tmp_path / "out", stderr=subprocess.PIPE)
    until(lambda: list(tmp_path.glob("out/*/summary.json")))
    cluster.scheduler.kill()
    err = client.communicate(timeout=60)[1].decode()
    assert client.returncode == 1 and "scheduler is gone" in err and "Traceback" not in err, err


def test_a_wrong_address_is_named(basins, command, tmp_path):
    arguments = ("batch", basins.data, "--out", tmp_path / "out", "--scheduler")
    assert command(*arguments, "").status == 2
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        deaf.bind(("127.0.0.1", 0))
        done = command(*arguments, f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert done.status == 1 and "No scheduler answers" in done.err
