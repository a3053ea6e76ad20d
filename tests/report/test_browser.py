"""The pages as Chromium draws them."""

import numpy as np
import pandas as pd
import pytest

import hydrobit as hb
from hydrobit.models.named import NAMED
from hydrobit.report import charts
from hydrobit.report.document import Code, Items, Section, Tiles, document
from hydrobit.report.hydrographs import BUCKETS, hydrograph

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


def drawn(tab):
    """The points of the first hydrograph's first line."""
    return pd.DataFrame(
        tab.evaluate("""() => {
          const path = [...document.querySelector(".chart").querySelectorAll("path")]
            .find((path) => path.__data__?.datum?.bucket !== undefined);
          return path.__data__.mark.items.map(({datum}) =>
            ({time: +datum.time, low: datum.min_flow0, high: datum.max_flow0}));
        }""")
    ).assign(time=lambda table: pd.to_datetime(table["time"], unit="ms"))


def drag(tab, start, end):
    """Drag between two shares of the overview's width."""
    strip = tab.locator(".chart .mark-area").last
    strip.scroll_into_view_if_needed()
    box = strip.bounding_box()
    height = box["y"] + box["height"] / 2
    tab.mouse.move(box["x"] + start * box["width"], height)
    tab.mouse.down()
    tab.mouse.move(box["x"] + end * box["width"], height, steps=2)
    tab.mouse.up()
    tab.evaluate("document.querySelector('.chart').view.runAsync().then(() => 0)")


def test_the_report_opens_offline_and_its_hydrograph_zooms(visit, html, discovered, hostile):
    tab = visit(html)
    assert tab.locator(".chart svg.marks").count() == tab.locator(".chart").count() > 12
    assert tab.locator("h1").inner_text() == hostile
    assert tab.evaluate(CLASHES) == []
    assert drawn(tab)["time"].iloc[-1] == pd.Timestamp("1988-12-31")

    drag(tab, 0.32, 0.38)  # Of the ten years from 1979.
    points = drawn(tab)
    assert set(points["time"].dt.year) == {1982}
    observed = discovered.record.discharge[points["time"]]
    np.testing.assert_allclose(points["high"], observed, rtol=1e-3)


def test_the_report_fits_a_phone(visit, html):
    tab = visit(html, width=360)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.evaluate(CLASHES) == []


def test_a_long_record_keeps_its_extremes_and_its_gaps(visit):
    flow = pd.Series(2.0, pd.date_range("2000", periods=30_000, freq="h"))
    flow.iloc[[7, 12_345]], flow.iloc[20_000:21_000] = (0.5, 99), np.nan
    tab = visit(document("", [Section("", [hydrograph(flow.to_frame(), unit="mm/h")])]))
    points = drawn(tab)
    assert len(points) <= BUCKETS + 2
    assert (points["low"].min(), points["high"].max()) == (0.5, 99)
    within = points["time"].between(flow.index[20_030], flow.index[20_970])
    assert points["high"][within].isna().all()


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
