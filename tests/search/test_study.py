import numpy as np
import pandas as pd

import hydrobit as hb
from hydrobit.studies.recovery import synthetic


def test_the_quick_study(command, tmp_path):
    arguments = "study", "objectives", "--effort", "quick", "--out", tmp_path
    assert command(*arguments).status == 0
    runs = pd.read_csv(tmp_path / "runs.csv")
    assert len(runs) == 2 * 2 * 14 * 2
    default = runs[runs["method"] == "default"]
    assert default["true"].mean() >= 0.9
    assert default.groupby("truth")["rmse_over_mean"].min().max() < 0.01
    widths = pd.read_csv(tmp_path / "glue.csv").set_index(["method", "truth", "sets"])["width"]
    assert widths["default", "M04", "evolved"] < widths["default", "M04", "uniform"]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(f"s figure {number}." in page for number in range(2, 10))
    assert all(page.count(f"s table {number}.") == 1 for number in range(2, 6))
    assert "M04 by the default method: every objective found" in page.partition("<table")[0]

    before = (tmp_path / "best.csv").read_bytes()
    assert command(*arguments).status == 0
    assert (tmp_path / "best.csv").read_bytes() == before
    assert command(*arguments, "--noise", 0.1).status == 2


def test_noise_has_the_size_and_memory_asked_for(weather):
    record, truth = weather(1, 20_000), hb.model("groundwater(time=20)")
    errors = np.log(synthetic(record, truth, 0.2).discharge / hb.simulate(truth, record))
    assert abs(errors.std() - 0.2) < 0.01
    assert abs(errors.autocorr() - 0.8) < 0.02
