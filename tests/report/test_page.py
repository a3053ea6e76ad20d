"""What the page says, and figures as files."""

import ast
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.models.named import NAMED
from hydrobit.report import answer, card, figures, page, structure
from hydrobit.report.document import cell
from hydrobit.runtime import disk_cache as kept

pytestmark = pytest.mark.filterwarnings("ignore::hydrobit.HydrobitWarning")


def test_the_first_page_on_a_machine_is_like_any_other(discovered, tmp_path, monkeypatch):
    usual = page(discovered)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert page(discovered) == usual


def test_the_page_gives_the_answer_and_how_to_repeat_it(html, discovered):
    scores = discovered.scores["validation"]
    assert f"its NSE is {scores['simulated']['nse']:.2f}" in html
    assert f"against {scores['baseline']['nse']:.2f}" in html
    rivals = discovered.candidates[1:].dropna(subset="name").set_index("name")["validation_nse"]
    assert f"{rivals.max():.2f} for {rivals.idxmax()}," in html
    for text in (*discovered.parameters, discovered.record.digest, "seed: 0", "Azmi", "Babovic"):
        assert text in html
    assert "Journal of Hydroinformatics" in html


def test_a_loaded_result_has_the_same_page(discovered, tmp_path):
    folder = discovered.save(tmp_path)
    assert page(hb.load(folder)) == (folder / "report.html").read_text("utf-8")


def test_the_card_needs_no_script(discovered, hostile):
    shown = card(replace(discovered, record=replace(discovered.record, name=hostile)))
    assert "<svg" in shown and "NSE in validation" in shown
    assert "script>" not in shown and "<img" not in shown
    assert answer.lead(discovered) in discovered._repr_html_()


def made_up(steps, frequency):
    random = np.random.default_rng(1)
    rain = pd.Series(random.exponential(6, steps) * (random.random(steps) < 0.2))
    flow = (rain.ewm(span=6).mean() / 2 - 0.4).clip(lower=0).mask(random.random(steps) < 0.1)
    dates = pd.date_range("1980", periods=steps, freq=frequency)
    return pd.DataFrame({"date": dates, "precipitation": rain, "pet": 0.5, "discharge": flow})


def test_thirty_dry_years_with_gaps_stay_under_5_mb():
    html = page(hb.calibrate("M01", made_up(10_958, "D"), effort="quick", workers=1))
    assert len(html.encode()) < 5e6
    assert "Return period" in html


def test_ten_daily_years_stay_under_2_mb(html):
    assert len(html.encode()) < 2e6


def test_a_short_hourly_record_without_validation(visit):
    options = {"warm_up": 2, "calibration": "1980-01-03:1980-02-19", "effort": "quick"}
    fit = hb.calibrate("M04", made_up(1200, "h"), fixed={"soil_capacity": 20}, **options)
    text = visit(page(fit)).inner_text("body")
    for words in ("In calibration, its NSE", "unseen years is unknown", "mm/h", "fixed"):
        assert words in text
    assert "nan" not in text.lower().split()
    call = ast.parse(next(line for line in text.splitlines() if line.startswith("hydrobit.")))
    call = call.body[0].value
    settings = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    assert hb.calibrate(call.args[0].value, fit.record, **settings).model == fit.model


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF"), ("svg", b"<svg"), ("json", b"{")]
)
def test_a_figure_saves_by_its_ending(discovered, tmp_path, ending, start):
    path = figures.flow_duration(discovered).save(tmp_path / f"curve.{ending}", dpi=72)
    assert path.read_bytes().startswith(start)


def test_a_saved_hydrograph_shows_the_dates_asked_for(discovered):
    image = ElementTree.fromstring(
        figures.hydrograph(discovered, "1984-02-01", "1984-08-01")._repr_svg_()
    )
    assert {"Apr 1984", "Discharge (mm/d)", "90% band", "calibration"} <= set(image.itertext())
    assert "validation" not in set(image.itertext())


def test_the_duration_curve_passes_through_the_median(discovered):
    points = pd.DataFrame(figures.flow_duration(discovered).spec["data"]["values"])
    middle = points.query("series == 'Observed' and x == 50")["y"].item()
    assert middle == pytest.approx(discovered.record.discharge["1986":].median(), rel=1e-4)


def test_the_drawn_balance_closes(discovered):
    bars = pd.DataFrame(figures.water_balance(discovered).spec["data"]["values"])
    sides = bars.groupby("series")["x"].sum()
    assert sides["In"] == pytest.approx(sides["Out"], rel=1e-4)
    assert bars["x"][0] == pytest.approx(discovered.record.precipitation.sum() / 10, rel=1e-3)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda result: figures.regime(result).save("figure.bmp"),
        lambda result: figures.regime(result, "test"),
        lambda result: figures.front(result, "money"),
        lambda result: figures.skill_by_year(result, "beauty"),
        lambda result: figures.hydrograph(result, "yesterday?"),
        lambda result: figures.hydrograph(result, "2020-01-01", "2021-01-01"),
    ],
)
def test_mistakes_are_named(discovered, mistake):
    with pytest.raises(hb.InputError):
        mistake(discovered)


@pytest.mark.parametrize("name", [*NAMED, "split[gr4j_routing, gr4j_routing]"])
def test_equations_are_well_formed_and_hold_every_parameter(name):
    model = hb.model(name)
    cards = ElementTree.fromstring(structure.equations(model).blocks[-1])
    for (_, label, names), shown in zip(model.parts(), cards, strict=True):
        text = "".join(shown.itertext())
        assert text.startswith(label) and "\\" not in text
        assert all(parameter in text for parameter in names.values())


def test_kept_text_is_made_once_and_needs_no_writable_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(kept, "user_cache_path", lambda name: tmp_path / name)
    assert [kept.disk_cache(key, lambda t=text: t) for key, text in ("aé", "ax", "by")] == list(
        "ééy"
    )
    for entry in (tmp_path / "hydrobit").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1])
    assert kept.disk_cache("a", lambda: "whole") == "whole"
    (tmp_path / "file").touch()
    monkeypatch.setattr(kept, "user_cache_path", lambda name: tmp_path / "file")
    assert kept.disk_cache("a", lambda: "z") == "z"


def test_numbers_as_people_write_them():
    values = [0.5, 123.4, 999.7, -0.012345, np.int64(12345), None, np.nan, True, 0.0]
    assert " ".join(map(cell, values)) == "0.500 123 1,000 −0.0123 12,345 – – yes 0"
    assert cell(-0.001, 2) == "0.00"
