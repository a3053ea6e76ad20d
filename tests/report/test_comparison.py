"""The page of `compare`."""

import json
import sys

import numpy as np
import pytest

from hydrobit.comparison.comparison import compare


@pytest.mark.parametrize("source", ["observed.csv", "absent.csv"])
def test_the_page_names_the_best_model_and_each_failure(visit, tmp_path, hostile, source):
    np.savetxt(tmp_path / "observed.csv", np.random.default_rng(0).lognormal(size=200))
    programs = {hostile: f"import shutil; shutil.copy({source!r}, 'out.csv')", "broken": "exit(4)"}
    plan = '[observations]\nfile = "observed.csv"\n' + "".join(
        f"[[program]]\nname = {json.dumps(name)}\noutput = 'out.csv'\n"
        f"command = {json.dumps([sys.executable, '-c', code])}\n"
        for name, code in programs.items()
    )
    (tmp_path / "models.toml").write_text(plan)
    compare(tmp_path / "models.toml", meter="none", out=tmp_path / "result")
    tab = visit((tmp_path / "result" / "report.html").read_text("utf-8"))
    expected = f"model {hostile} codes" if source == "observed.csv" else "No model could be scored"
    assert expected in tab.inner_text(".lead")
    assert "status 4" in tab.inner_text("div.warning")
