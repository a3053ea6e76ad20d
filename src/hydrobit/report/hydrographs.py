"""Flows over time under their rain. On a page, `hydrograph.js` moves the view."""

from typing import Any

import numpy as np
import pandas as pd

from hydrobit.report.charts import OBSERVED, Band, colours, legend, numbers, rows
from hydrobit.report.figure import GREY, INK, SKY, Figure, Spec

BUCKETS = 1200
"""The most points that a line has. Each spans the least to the greatest value of its steps."""

_BAND = "90% band"
_TIME = {
    "field": "time",
    "type": "temporal",
    "title": None,
    "scale": {"type": "utc", "domain": {"expr": "[since, until]"}},
    "axis": {
        "tickCount": {"expr": "max(width / 110, 3)"},
        "format": {"year": "%Y", "quarter": "%b %Y", "month": "%b %Y"}
        | {"week": "%e %b %Y", "date": "%e %b %Y", "hours": "%H:%M", "minutes": "%H:%M"},
    },
}


def hydrograph(
    flows: pd.DataFrame,
    *,
    unit: str,
    quantity: str = "Discharge",
    rain: "pd.Series[float] | None" = None,
    rain_unit: str | None = None,
    band: Band | None = None,
    periods: "pd.Series[str] | None" = None,
    window: tuple[Any, Any] | None = None,
    area: float | None = None,
) -> Figure:
    """One line for each column of `flows`, which has regular dates. Gaps stay gaps.

    `rain`, the 90% `band` and the name of each row's period have the same rows. `window` gives
    the first and last date in view. With an `area` in km², a page also offers flows that are in
    mm a step as m³/s.
    """
    times = pd.DatetimeIndex(flows.index).as_unit("ms").astype("int64").to_numpy()
    origin, step = int(times[0]), int(times[1] - times[0]) if len(times) > 1 else 1
    names = {f"flow{index}": str(name) for index, name in enumerate(flows)}
    columns: dict[str, Any] = dict(zip(names, flows.to_numpy(float).T, strict=True))
    columns |= {} if band is None else {"lower": band[0], "upper": band[1]}
    columns |= {} if rain is None else {"rain": rain}
    whole = origin, int(times[-1])
    since, until = (pd.Timestamp(date).value // 10**6 for date in window) if window else whole
    values = {"since": since, "until": until, "factor": 1, "least": -1e300}

    transform = _in_view(list(columns), origin, step, len(times))
    layers = _flows(names, f"{quantity} ({unit})", band is not None)
    layers = [{"transform": transform, "layer": layers}, *_periods(times, periods)]
    panels = [{"name": "flows", "height": 270, "encoding": {"x": _TIME}, "layer": layers}]
    if rain is not None:
        panels.insert(0, _rain(rain_unit or unit) | {"transform": transform})
    spec = {
        "params": [
            *({"name": name, "value": value} for name, value in values.items()),
            {"name": "columns", "value": {n: numbers(each, 4) for n, each in columns.items()}},
        ],
        "data": {"sequence": {"start": 0, "stop": BUCKETS + 2, "as": "bucket"}},
        "vconcat": panels,
        "spacing": 8,
        "usermeta": {
            "hydrograph": {"origin": origin, "step": step, "names": names, "quantity": quantity}
            | {"units": [[unit, 1], *([["m³/s", area * 1e6 / step]] if area else [])]}
            | {"rainUnit": rain_unit or unit}
        },
    }
    return Figure(spec, wide=True, name="hydrograph")


def _in_view(columns: list[str], origin: int, step: int, count: int) -> list[Spec]:
    """Only the steps in view are drawn, and several as one where the screen could not part them."""
    size = f"max(ceil((until - since) / {step * BUCKETS}), 1)"
    head = f"max(floor((since - {origin}) / {step} / {size}), 0)"
    middle = f"datum.row + (min({size}, {count} - datum.row) - 1) / 2"
    steps = [
        {"calculate": f"({head} + datum.bucket) * {size}", "as": "row"},
        {"filter": f"datum.row < {count} && {origin} + (datum.row - {size}) * {step} < until"},
        {"calculate": f"{origin} + ({middle}) * {step}", "as": "time"},
    ]
    for column in columns:
        extent = f"extent(slice(columns.{column}, datum.row, datum.row + {size}))"
        steps.append({"calculate": extent, "as": column})
        for side, name in enumerate(("min", "max")):
            value = f"datum.{column}[{side}]"
            shown = value if column == "rain" else f"max({value} * factor, least)"
            steps.append(
                {"calculate": f"isValid({value}) ? {shown} : null", "as": f"{name}_{column}"}
            )
    return steps


def _up(field: str, title: str | list[str], **scale: Any) -> Spec:
    # A fixed extent keeps the panels still while zooming changes the labels.
    ticks = {"tickCount": 2 if scale else 6, "minExtent": 46, "format": ".6~g"}
    encoding = {"field": field, "type": "quantitative", "stack": None}
    return encoding | {"title": title, "scale": scale, "axis": ticks}


def _flows(names: dict[str, str], title: str, banded: bool) -> list[Spec]:
    colour = colours(names.values()) | ({_BAND: "#c4ddee"} if banded else {})
    key = legend([*colour, ""])["color"]
    key["legend"] |= {"symbolType": "square", "symbolStrokeWidth": 0}
    key |= {"scale": {"domain": list(colour), "range": list(colour.values())}}

    def area(name: str, low: str, high: str, **mark: Any) -> Spec:
        entry = {"datum": name} | {part: key[part] for part in ("scale", "legend")}
        place = {"y": _up(f"max_{high}", title), "y2": {"field": f"min_{low}"}}
        return {
            "mark": {"type": "area", "clip": True, "strokeJoin": "round", "opacity": 1} | mark,
            "encoding": place | {"fill": entry},
        }

    layers = [area(_BAND, "lower", "upper", stroke=colour[_BAND])] if banded else []
    for field, name in names.items():
        width = 1.5 if name == OBSERVED else 1.1
        layers.append(area(name, field, field, stroke=colour[name], strokeWidth=width))
    return layers


def _rain(unit: str) -> Spec:
    mark = {"type": "area", "interpolate": "step", "color": SKY, "clip": True}
    up = _up("max_rain", ["Precipitation", f"({unit})"], reverse=True)
    return {"height": 70, "mark": mark, "encoding": {"x": _TIME | {"axis": None}, "y": up}}


def _periods(times: Any, periods: "pd.Series[str] | None") -> list[Spec]:
    """A rule where each period starts, and its name where there is room."""
    if periods is None:
        return []
    labels = periods.to_numpy(str)
    edges = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
    room = "(min(datum.end, until) - datum.time) / (until - since) * width"
    label = f"{room} > 6 * length(datum.name) + 6 ? datum.name : ''"
    text = {"type": "text", "y": 8, "dx": 4, "align": "left", "color": INK}
    common = {
        "data": rows(start=times[edges], end=times[[*edges[1:], -1]], name=labels[edges]),
        "transform": [
            {"filter": "datum.end > since && datum.start < until"},
            {"calculate": "max(datum.start, since)", "as": "time"},
        ],
    }
    marks = {"type": "rule", "color": GREY}, text | {"text": {"expr": label}}
    return [common | {"mark": mark} for mark in marks]
