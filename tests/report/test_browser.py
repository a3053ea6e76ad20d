"""The pages as Chromium draws them."""

import re
from dataclasses import replace
from io import BytesIO
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.batches.table import table_of
from hydrobit.models.named import NAMED
from hydrobit.report import charts, page
from hydrobit.report.document import Code, Items, Section, Tiles, document
from hydrobit.report.hydrographs import hydrograph
from hydrobit.report.overview import overview

# Each text that leaves its image or runs into another one.
CLASHES = """() => [...document.querySelectorAll("svg:has(text)")].flatMap((svg) => {
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll("text")]
    .filter((text) => text.textContent && text.getAttribute("opacity") !== "0")
    .map((text) => [text.textContent, text.getBoundingClientRect()]);
  const cut = (a) => a.left < frame.left - 1 || a.right > frame.right + 1
    || a.top < frame.top - 1 || a.bottom > frame.bottom + 1;
  const meet = (a, b) => a !== b && a.left < b.right - 1 && b.left < a.right - 1
    && a.top < b.bottom - 2 && b.top < a.bottom - 2;
  return texts.filter(([, a]) => cut(a) || texts.some(([, b]) => meet(a, b))).map(([name]) => name);
})"""
EVOLVED = (
    "precipitation > evaporation(leaves) > snow(bands, radiation, undercatch) > interception > "
    "infiltration[soil(percolation)[split[lag > store, cascade], split[store, groundwater]], "
    "store] > exchange > channel",
    "((soil > fast) + constant) * (potential / (soil > slow))",
)


def test_the_report_opens_offline_with_its_answer_on_the_first_screen(visit, html, hostile):
    tab = visit(html)
    assert tab.locator(".chart svg.marks").count() == tab.locator(".chart").count() > 12
    assert tab.locator("h1").inner_text() == hostile
    assert tab.evaluate(CLASHES) == []
    plot = tab.locator(".plot").bounding_box()
    assert tab.locator(".findings").bounding_box()["y"] < plot["y"] < 900 - plot["height"]


def saved(tab, button):
    """The name and the bytes of the file that a button gives when it is pressed by keyboard."""
    with tab.expect_download() as download:
        button.press("Enter")
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_every_figure_and_table_saves_under_its_own_name(visit, discovered):
    tab = visit(page(replace(discovered, record=replace(discovered.record, name="Fulda"))))
    titles = tab.locator(".save button").evaluate_all("(all) => all.map((each) => each.title)")
    assert len(set(titles)) == len(titles) and not any(re.search(r"-\d\.", t) for t in titles)
    assert tab.locator(".save").count() == tab.locator(".chart, table, .diagram").count()

    def button(name):
        return tab.locator(f"[title='Save as fulda-{name}']")

    tab.fill("[name=from]", "1984-02")
    tab.fill("[name=to]", "1984-07")
    tab.press("[name=to]", "Enter")
    name, image = saved(tab, button("hydrograph.svg"))
    texts = set(ElementTree.fromstring(image).itertext())
    assert name == "fulda-hydrograph.svg" and {"Apr 1984", "Discharge (mm/d)"} <= texts
    assert not any("198" in text and "1984" not in text for text in texts)
    assert saved(tab, button("water_balance.png"))[1].startswith(b"\x89PNG")
    texts = set(ElementTree.fromstring(saved(tab, button("diagram.svg"))[1]).itertext())
    assert {label for _, label, _ in discovered.model.parts()} <= texts
    table = pd.read_csv(BytesIO(saved(tab, button("parameters.csv"))[1]), index_col=0)
    assert table["Value"].to_dict() == pytest.approx(discovered.parameters, rel=1e-12)


def test_a_batch_of_a_thousand_sorts_and_has_a_map(visit):
    random = np.random.default_rng(0)
    scores = [f"validation_{name}" for name in ("nse", "kge", "baseline_nse")]
    table = table_of([{"status": "ok", "model": "GR4J", "cautions": 0}] * 1000)
    table[scores] = random.normal(0.4, 0.4, (1000, 3))
    table[["latitude", "longitude"]] = random.uniform([40, -10], [55, 20], (1000, 2))
    table["catchment"] = table["folder"] = [f"river {number}" for number in range(1000)]
    table.loc[3, "validation_nse"] = np.nan
    tab = visit(overview(table))
    assert tab.locator("h2").first.inner_text() == "Catchments"
    assert tab.locator("#section-2 .mark-symbol.role-mark path").count() == 999
    names = tab.locator(".sortable td:first-child")
    for best in (table["validation_nse"].min(), table["validation_nse"].max()):
        tab.get_by_role("button", name="Validation NSE").press("Enter")
        row = int(names.first.inner_text().split()[1])
        assert table["validation_nse"][row] == pytest.approx(best, abs=0.01)
        assert names.last.inner_text() == "river 3"
    tab.get_by_role("button", name="Catchment", exact=True).click()
    assert names.all_text_contents() == list(table["catchment"])
    assert tab.evaluate(CLASHES) == []


def test_the_report_fits_a_phone(visit, html):
    tab = visit(html, width=360)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.evaluate(CLASHES) == []


def test_names_stay_text_in_every_block_and_chart(visit, hostile):
    names = [hostile, "a.b[0]'"]
    table = pd.DataFrame([[1.0, 2], [3, np.inf], [np.nan, 4]], columns=names)
    blocks = [
        *(hostile, Code(hostile), Items(names, hostile), Tiles({hostile: hostile})),
        table.assign(text=hostile),
        hydrograph(table.set_axis(pd.date_range("2000", periods=3)), unit="mm/d"),
        charts.lines(table, x="x", y="y").captioned(hostile),
        charts.flow_duration(table, unit="mm/d", band=([1, 1, 1], [2, 2, 2])),
        charts.scatter([1, 2], [1, 2], x="x", y="y", groups=names, names=names),
        charts.bars(table.iloc[0], x="x", groups=names),
        charts.boxes(table, x="x"),
    ]
    tab = visit(document(hostile, [Section(hostile, blocks)], lead=hostile))
    tab.locator(".chart .mark-rect.role-mark").last.locator("path").first.hover(force=True)
    assert hostile in tab.locator("#vg-tooltip-element").inner_text()
    tab.locator(".plot").hover()
    assert hostile in tab.locator(".readout").inner_text()
    assert tab.locator("img").count() == 0
    assert tab.locator(".chart svg.marks").count() == 6


@pytest.mark.parametrize("structures", [NAMED, EVOLVED], ids=["named", "evolved"])
def test_no_text_of_a_diagram_overlaps_or_is_cut(visit, structures):
    models = [hb.model(structure) for structure in structures]
    tab = visit("<meta charset=utf-8><body data-drawn>" + "".join(m._repr_svg_() for m in models))
    assert tab.evaluate(CLASHES) == []
    for model, image in zip(models, tab.locator("svg").all(), strict=True):
        shown = image.locator("text[font-weight]").all_text_contents()
        assert sorted(shown[1:-1]) == sorted(label for _, label, _ in model.parts())
