"""Flows over time under their rain, with an overview to zoom in."""

from typing import Any

import numpy as np
import pandas as pd

from hydrobit.report.charts import OBSERVED, Band, colours, legend, numbers, rows
from hydrobit.report.figure import BLUE, GREY, INK, SKY, Figure, Spec

BUCKETS = 1200
"""The most points that a line has. Each spans the least to the greatest value of its steps."""

_BAND = "90% band"
_TIME = {
    "field": "time",
    "type": "temporal",
    "title": None,
    "axis": {
        "tickCount": {"expr": "max(width / 110, 3)"},
        "format": {"year": "%Y", "quarter": "%b %Y", "month": "%b %Y"}
        | {"week": "%e %b", "date": "%e %b", "hours": "%H:%M", "minutes": "%H:%M"},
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
) -> Figure:
    """One line for each column of `flows`, which has regular dates. Gaps stay gaps.

    `rain`, the 90% `band` and the name of each row's period have the same rows. `window` gives
    the first and last date in view. Dragging across the overview below zooms.
    """
    times = pd.DatetimeIndex(flows.index).as_unit("ms").astype("int64").to_numpy()
    step = int(times[1] - times[0]) if len(times) > 1 else 1
    names = {f"flow{index}": str(name) for index, name in enumerate(flows)}
    columns: dict[str, Any] = dict(zip(names, flows.to_numpy(float).T, strict=True))
    columns |= {} if band is None else {"lower": band[0], "upper": band[1]}
    columns |= {} if rain is None else {"rain": rain}
    whole = [int(times[0]), int(times[-1])]
    start, end = (f"(zoom.time ? +zoom.time[{side}] : {whole[side]})" for side in (0, 1))

    # Only the steps in view are drawn, and several as one where the screen could not part them.
    transform = [
        {"flatten": list(columns)},
        {"window": [{"op": "row_number", "as": "row"}]},
        {"calculate": f"{whole[0]} + (datum.row - 1) * {step}", "as": "when"},
        {"filter": f"datum.when >= {start} - {step} && datum.when <= {end} + {step}"},
        {
            "calculate": f"floor(datum.row / max(ceil(({end} - {start}) / {step * BUCKETS}), 1))",
            "as": "bucket",
        },
        {
            "aggregate": [
                {"op": "min", "field": "when", "as": "first"},
                *({"op": o, "field": c, "as": f"{o}_{c}"} for c in columns for o in ("min", "max")),
            ],
            "groupby": ["bucket"],
        },
        {"calculate": "datum.first", "as": "time"},
    ]
    across = _TIME | {"scale": {"type": "utc", "domain": {"expr": f"[{start}, {end}]"}}}

    panels = [
        _flows(names, f"{quantity} ({unit})", band is not None, step) | {"transform": transform}
    ]
    if rain is not None:
        panels.insert(0, _rain(rain_unit or unit) | {"transform": transform})
        panels[0]["encoding"] = {"x": across | {"axis": None}}
    panels[-1]["encoding"] = {"x": across}
    overview = _overview(times, flows.iloc[:, 0].to_numpy(float), periods, window)
    spec = {
        "data": {"values": [{name: numbers(values, 4) for name, values in columns.items()}]},
        "vconcat": [*panels, overview],
        "spacing": 8,
    }
    return Figure(spec, wide=True)


def _up(field: str, title: str, **scale: Any) -> Spec:
    # A fixed extent keeps the panels still while zooming changes the labels.
    ticks = {"tickCount": 2 if scale else 6, "minExtent": 34, "format": ".6~g"}
    return {"field": field, "type": "quantitative", "title": title, "scale": scale, "axis": ticks}


def _flows(names: dict[str, str], title: str, banded: bool, step: int) -> Spec:
    colour = colours(names.values()) | ({_BAND: "#c4ddee"} if banded else {})
    key = legend([*colour, ""])["color"]
    key["legend"] |= {"symbolType": "square", "symbolStrokeWidth": 0}
    key |= {"scale": {"domain": list(colour), "range": list(colour.values())}}

    def area(name: str, low: str, high: str, **mark: Any) -> Spec:
        up = _up(f"max_{high}", title) | {"stack": None}
        entry = {"datum": name} | {part: key[part] for part in ("scale", "legend")}
        return {
            "mark": {"type": "area", "clip": True, "strokeJoin": "round", "opacity": 1} | mark,
            "encoding": {"y": up, "y2": {"field": f"min_{low}"}, "fill": entry},
        }

    layers = [area(_BAND, "lower", "upper", stroke=colour[_BAND])] if banded else []
    for field, name in names.items():
        width = 1.5 if name == OBSERVED else 1.1
        layers.append(area(name, field, field, stroke=colour[name], strokeWidth=width))
    stamp = "%e %b %Y" if step >= 86_400_000 else "%e %b %Y %H:%M"
    pointer = {
        "transform": [
            {"calculate": f"utcFormat(datum.time, '{stamp}')", "as": "title"},
            *(
                {
                    "calculate": f"isValid(datum.max_{field}) ? datum.max_{field} : 'gap'",
                    "as": field,
                }
                for field in names
            ),
        ],
        "mark": {"type": "rule", "strokeWidth": 4, "opacity": 0, "clip": True},
        "encoding": {
            "tooltip": [
                {"field": "title"},
                *({"field": f, "title": _plain(name)} for f, name in names.items()),
            ]
        },
    }
    return {"height": 280, "layer": [*layers, pointer]}


def _plain(name: str) -> str:
    """Vega-Lite writes a tooltip's titles into an expression, where a backslash would escape."""
    return "".join(c if c.isalnum() or c in "()[]>,.%+-_" else " " for c in name)


def _rain(unit: str) -> Spec:
    up = _up("max_rain", "", reverse=True) | {"title": ["Precipitation", f"({unit})"]}
    mark = {"type": "area", "interpolate": "step", "color": SKY, "clip": True}
    return {"height": 70, "layer": [{"mark": mark, "encoding": {"y": up | {"stack": None}}}]}


def _overview(
    times: Any, flow: Any, periods: "pd.Series[str] | None", window: tuple[Any, Any] | None
) -> Spec:
    firsts = np.arange(0, len(times), -(-len(times) // 500))
    across = _TIME | {"scale": {"type": "utc", "domain": [int(times[0]), int(times[-1])]}}
    brush = {"fill": BLUE, "fillOpacity": 0.15, "stroke": BLUE}
    zoom: Spec = {"name": "zoom", "select": {"type": "interval", "encodings": ["x"], "mark": brush}}
    if window:
        zoom["value"] = {"x": [pd.Timestamp(date).value // 10**6 for date in window]}
    layers: list[Spec] = [
        {
            "data": rows(time=times[firsts], y=np.fmax.reduceat(flow, firsts)),
            "params": [zoom],
            "mark": {"type": "area", "color": GREY, "cursor": "crosshair"},
            "encoding": {
                "x": across | {"title": "Date"},
                "y": {"field": "y", "type": "quantitative", "axis": None, "stack": None},
            },
        }
    ]
    if periods is not None:
        labels = periods.to_numpy(str)
        edges = np.flatnonzero(np.r_[True, labels[1:] != labels[:-1]])
        common = {
            "data": rows(time=times[edges], end=times[[*edges[1:], -1]], name=labels[edges]),
            "encoding": {"x": across | {"title": "Date"}},
        }
        room = f"(datum.end - datum.time) / {max(times[-1] - times[0], 1)} * width"
        label = f"{room} > 5.5 * length(datum.name) + 3 ? datum.name : ''"
        text = {"type": "text", "y": -7, "dx": 3, "align": "left", "color": INK}
        layers += [
            common | {"mark": {"type": "rule", "y": -14, "y2": 40, "color": INK}},
            common | {"mark": text | {"text": {"expr": label}}},
        ]
    return {"height": 40, "layer": layers}
