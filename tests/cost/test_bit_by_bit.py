import hashlib
import json
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import resources
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from hydrobit.errors import HydrobitError, HydrobitWarning
from hydrobit.studies import bit_by_bit as study
from hydrobit.studies import fitting

needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="install the extra neural")
# From the authors' own outputs, except 02a, which they did not publish.
LOSSES = {"00": 3.4356, "01": 0, "02": 2.8090, "02a": 2.8802, "02b": 2.8098}
LOSSES |= {"02c": 3.2053, "02d": 2.8108, "03": 2.7657, "05": 0.6796}


@pytest.fixture(scope="module")
def folder(data):
    return data / "dornbirnerach"


@pytest.fixture(scope="module")
def out(folder, tmp_path_factory):
    if not (find_spec("torch") and shutil.which("strace")):
        pytest.skip("install strace and the extra neural")
    out = tmp_path_factory.mktemp("study")
    study.bit_by_bit(data=folder, out=out, meter="io")
    return out


@pytest.fixture(scope="module")
def table(out):
    return pd.read_csv(out / "table.csv", dtype={"model": str}, index_col="model")


@pytest.mark.slow
def test_the_losses_are_the_papers(table):
    assert table.information_loss[list(LOSSES)].to_dict() == pytest.approx(LOSSES, abs=0.001)
    assert table.information_loss["04"] < 3.03 + 0.05
    assert table.information_loss["06"] < 0.68 + 0.05
    assert set(table.status) == {"ok"}


@pytest.mark.slow
def test_io_ranks_as_in_the_paper(table):
    heavy = ["02b", "04", "06"]
    assert table.io_bits[heavy].min() > 2 * table.io_bits.drop(heavy).max()
    assert table.io_bits["02c"] < table.io_bits["02"]


@pytest.mark.slow
def test_the_fits_find_the_papers_parameters(out):
    summary = json.loads((out / "summary.json").read_text())
    assert summary["retention_hours"]["nse"] == 64
    fitted = summary["autoregression"]["fitted"]
    assert fitted == pytest.approx([0.0536, 1.9916, -1.3130, 0.3104], abs=1e-4)
    assert summary["entropy_of_ten_years"] == pytest.approx(3.46, abs=0.005)
    assert (out / "figure3.png").exists() and (out / "figure4.png").exists()


@pytest.mark.parametrize(
    ("model", "program", "series", "weights"),
    [("04", "lstm", "p_ebni", "lstm"), ("06", "perceptron", "q_host", "ann")],
)
def test_published_weights_give_published_outputs(
    folder, tmp_path, model, program, series, weights
):
    published = folder / "published"
    np.savetxt(tmp_path / "in", np.loadtxt(folder / f"{series}.csv")[43848:])
    script = resources.files("hydrobit.studies.programs") / f"{program}.py"
    arguments = [script, "in", published / f"{weights}_weights.json", "out"]
    subprocess.run([sys.executable, *arguments], cwd=tmp_path, check=True)
    expected = np.loadtxt(published / f"model-{model}.csv")
    np.testing.assert_allclose(np.loadtxt(tmp_path / "out"), expected, rtol=0, atol=1e-3)


@needs_torch
def test_a_seed_repeats_the_training():
    rain, flow = np.random.default_rng(1).gamma(1, size=(2, 600))
    for train in (partial(fitting.train_lstm, rain), fitting.train_perceptron):
        assert train(flow, 1, 2) == train(flow, 1, 2) != train(flow, 2, 2)


def test_without_torch_the_other_nine_run(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.warns(HydrobitWarning, match=r"04.*06.*\[neural\]"):
        result = study.bit_by_bit(data=folder, out=tmp_path, meter="none")
    assert list(result.table.model) == list(LOSSES)
    assert result.summary["missing"] == ["04", "06"]


@pytest.mark.slow
def test_another_seed_does_not_replace_the_result(command, folder, out):
    run = command("study", "bit-by-bit", "--data", folder, "--out", out, "--meter=io", "--seed=2")
    assert run.status == 2 and "seed" in run.err and "--force" in run.err


def test_other_data_are_refused(command, tmp_path):
    arguments = ("study", "bit-by-bit", "--data", tmp_path, "--meter", "none")
    assert "has no p_ebni.csv" in command(*arguments).err
    (tmp_path / "p_ebni.csv").write_text("1\n")
    run = command(*arguments)
    assert run.status == 2 and "not the paper's" in run.err


def test_download_happens_once_and_is_checked(tmp_path, monkeypatch):
    pooch = pytest.importorskip("pooch")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    (tmp_path / "rain.csv").write_bytes(b"1\n")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    with HTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        monkeypatch.setattr(study, "SOURCE", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            for digests, reason in (({"rain.csv": "0" * 64}, "digest"), ({"x": "0"}, "HTTPError")):
                monkeypatch.setattr(study, "DIGESTS", digests)
                with pytest.raises(HydrobitError, match=f"{reason}.*`data`"):
                    study.download()
            assert not list((tmp_path / "cache").iterdir())
            requests.clear()
            monkeypatch.setattr(study, "DIGESTS", {"rain.csv": hashlib.sha256(b"1\n").hexdigest()})
            for _ in range(2):
                assert (study.download() / "rain.csv").read_bytes() == b"1\n"
            assert requests == ["/rain.csv"]
        finally:
            server.shutdown()
