"""The hydrograph in Chromium, by mouse, keyboard and touch."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from hydrobit.report.document import Section, document
from hydrobit.report.hydrographs import BUCKETS, hydrograph

AREA = 2976


@pytest.fixture(scope="module")
def files(discovered, tmp_path_factory):
    """The saved page, and what the saved tables say of each date."""
    result = replace(discovered, record=replace(discovered.record, area=AREA))
    folder = result.save(tmp_path_factory.mktemp("result"))
    tables = [pd.read_csv(folder / f"{name}.csv", index_col=0) for name in ("simulation", "record")]
    return (folder / "report.html").read_text("utf-8"), tables[0].join(tables[1]["precipitation"])


def view(tab):
    return tuple(pd.Timestamp(tab.input_value(f"[name={end}]")) for end in ("from", "to"))


def days(tab):
    return np.ptp(view(tab)).days


def show(tab, first, last):
    tab.fill("[name=from]", first)
    tab.fill("[name=to]", last)
    tab.press("[name=to]", "Enter")


def place(tab, share):
    box = tab.locator(".flows_group path.background").first.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def reading(tab, table, factor=1):
    """The date that is read out, once its values have been checked against the files."""
    date, *lines = tab.inner_text(".readout").splitlines()
    shown = dict(line.split(": ") for line in lines)
    titles = {"Observed": ["observed"], "Model": ["simulated"], "90% band": ["lower", "upper"]}
    for title, columns in (titles | {"Precipitation": ["precipitation"]}).items():
        expected = table.loc[date, columns] * (factor if title in titles else 1)
        numbers = list(map(float, re.findall(r"[\d.]+", shown[title])))
        assert numbers == pytest.approx(list(expected), rel=1.1e-3)
    return pd.Timestamp(date)


def drawn(tab):
    """The points of the first line."""
    return pd.DataFrame(
        tab.evaluate("""async () => {
          await document.querySelector(".chart").view.runAsync();
          const path = [...document.querySelectorAll(".flows_group path")]
            .find((path) => path.__data__?.datum?.bucket !== undefined);
          return path.__data__.mark.items.map(({datum}) =>
            ({time: +datum.time, low: datum.min_flow0, high: datum.max_flow0}));
        }""")
    ).assign(time=lambda table: pd.to_datetime(table["time"], unit="ms"))


def test_the_mouse_reads_the_true_values_at_every_zoom(visit, files):
    html, table = files
    tab = visit(html)
    first, last = view(tab)
    assert first <= pd.Timestamp(table["observed"]["1986":].idxmax()) <= last
    tab.mouse.dblclick(*place(tab, 0.5))
    assert view(tab) == (pd.Timestamp("1979-01-01"), pd.Timestamp("1988-12-31"))
    while (before := days(tab)) > 5:
        for share in (0.2, 0.77, 0.35):
            tab.mouse.move(*place(tab, share))
            pointed = view(tab)[0] + share * np.ptp(view(tab))
            assert abs((reading(tab, table) - pointed) / pd.Timedelta(days=1)) < 1.1 + before / 700
        tab.mouse.wheel(0, -200)
        tab.wait_for_function("(old) => document.forms[0].to.value < old", arg=str(view(tab)[1]))
        assert days(tab) < before
    points = drawn(tab)
    assert set(points["time"].dt.year) == {1982}
    observed = table["observed"][points["time"].astype(str)]
    np.testing.assert_allclose(points["high"], observed, rtol=1e-3)

    show(tab, "1984", "1984")
    tab.mouse.move(*place(tab, 0.7))
    tab.mouse.down()
    tab.mouse.move(*place(tab, 0.2), steps=3)
    tab.mouse.up()
    assert abs(view(tab)[0] - pd.Timestamp("1984-07-01")).days <= 1 and days(tab) == 365


def test_the_keyboard_reaches_everything(visit, files):
    html, table = files
    tab = visit(html)
    show(tab, "1984-02", "1984-02")
    assert view(tab) == (pd.Timestamp("1984-02-01"), pd.Timestamp("1984-02-29"))
    for wrong in ("1984-02-30", "1.2.1984", "2020"):
        show(tab, wrong, "2021")
        assert tab.locator("input:invalid").count() == 1
    assert drawn(tab)["time"].iloc[0] == pd.Timestamp("1984-02-01")

    for _ in range(17):
        tab.press(".plot", "ArrowRight")
    assert reading(tab, table) == view(tab)[1] == pd.Timestamp("1984-03-02")
    for key, span in (("+", 14), ("-", 28), ("PageUp", 28), ("Home", 3652)):
        tab.press(".plot", key)
        assert days(tab) == span

    tab.locator("[data-since]").first.press("Enter")
    peak = table["observed"]["1980":].idxmax()
    assert reading(tab, table) == pd.Timestamp(peak) and days(tab) == 30
    chosen = view(tab)
    tab.press("[name=unit]", "ArrowDown")
    tab.press("[name=log]", "Space")
    tab.set_viewport_size({"width": 800, "height": 900})
    tab.wait_for_function("document.querySelector('.chart svg')?.clientWidth < 800")
    tab.wait_for_selector("body[data-drawn]")
    assert view(tab) == chosen and "Discharge (m³/s)" in tab.inner_text(".plot")
    reading(tab, table, AREA / 86.4)
    assert drawn(tab)["high"].max() == pytest.approx(table["observed"][peak] * AREA / 86.4, 1e-3)
    scale = "(flow) => document.querySelector('.chart').view.scale('flows_y')(flow)"
    assert np.ptp(np.diff([tab.evaluate(scale, flow) for flow in (10, 100, 1000)])) < 1e-6


def test_fingers_tap_drag_and_pinch(visit, files):
    html, table = files
    tab = visit(html, width=700, has_touch=True)
    show(tab, "1984", "1984")
    tab.locator(".plot").scroll_into_view_if_needed()
    tab.touchscreen.tap(*place(tab, 0.5))
    assert abs(reading(tab, table) - pd.Timestamp("1984-07-01")).days <= 1
    screen = tab.context.new_cdp_session(tab)

    def swipe(*fingers):
        for kind, shares in zip(("Start", "Move", "Move"), np.transpose(fingers), strict=True):
            points = [dict(zip("xy", place(tab, share), strict=True)) for share in shares]
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    swipe((0.7, 0.5, 0.2))
    assert abs(view(tab)[0] - pd.Timestamp("1984-07-01")).days <= 1
    swipe((0.4, 0.3, 0.1), (0.6, 0.7, 0.9))
    assert days(tab) == pytest.approx(365 / 4, abs=3)


def test_thirty_hourly_years_keep_their_extremes_and_their_gaps(visit):
    flow = pd.Series(2.0, pd.date_range("2000", "2030", freq="h"))
    flow.iloc[[7, 123_456]], flow.iloc[200_000:210_000] = (0.5, 99), np.nan
    tab = visit(document("", [Section("", [hydrograph(flow.to_frame(), unit="mm/h")])]))
    points = drawn(tab)
    assert len(points) <= BUCKETS + 2
    assert (points["low"].min(), points["high"].max()) == (0.5, 99)
    within = points["time"].between(flow.index[200_300], flow.index[209_700])
    assert points["high"][within].isna().all()
    tab.mouse.move(*place(tab, 123_456 / len(flow)))
    assert tab.inner_text(".readout") == f"{flow.idxmax():%Y-%m-%d %H:%M}\n0: 99 mm/h"
