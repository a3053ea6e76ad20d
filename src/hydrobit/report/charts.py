"""The kinds of chart, from pandas objects. Axis titles are given with their units.

Each function returns a Figure. Add a caption with `.captioned(text)`. Names from users' files
only ever enter as data, never as field names or expressions.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from hydrobit.report.figure import BLUE, COLOURS, GREEN, GREY, INK, ORANGE, RED, SKY, Figure, Spec

OBSERVED = "Observed"
"""A series of this name is always black."""
_FIXED = {OBSERVED: INK, "Model": RED, "Ensemble": BLUE, "Precipitation": SKY}
_FIXED |= {"Calibration": ORANGE, "Validation": GREEN}
_FIXED |= {"Chosen": RED, "Named model": GREEN, "Other": GREY}
_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "triangle-left")
_SIZES = {"Other": 30, "Chosen": 190}
_DASHES = ([1, 0], [6, 3], [2, 2], [8, 3, 2, 3])
_LABEL = "format(datum.value, abs(datum.value) < 1e3 ? '.6~g' : '.6~s')"
_PERCENTS = np.unique([*np.geomspace(0.01, 5, 40), *np.linspace(5, 99, 95), 99.5, 99.9, 100])

Band = tuple[Any, Any]
"""Lower and upper limits, one of each for every row."""


def lines(
    table: pd.DataFrame,
    *,
    x: str,
    y: str,
    log: str = "",
    points: bool = False,
    band: Band | None = None,
) -> Figure:
    """One line for each column, over an index of numbers or of ordered names.

    `log` names the logarithmic axes: "x", "y" or "xy". Values that they cannot show are gaps.
    """
    places = np.asarray(table.index)
    values = table.to_numpy(float).T.ravel()
    across, up = axis("x", x, places, "x" in log), axis("y", y, values, "y" in log)
    shown = np.where(values > 0, values, np.nan) if "y" in log else values
    line = {
        "data": rows(
            x=np.tile(places, table.shape[1]), y=shown, series=np.repeat(_names(table), len(table))
        ),
        "mark": {"type": "line", "strokeWidth": 1.8, "point": points and {"size": 36}},
        "encoding": {"x": across, "y": up, "tooltip": _tips(x=x, y=y)}
        | legend(_names(table), "shape" if points else "strokeDash"),
    }
    if band is None:
        return Figure(line)
    least = np.nanmin(shown, initial=np.inf) if "y" in log else -np.inf
    lower, upper = (np.maximum(np.asarray(limit, float), least) for limit in band)
    area = {
        "data": rows(x=places, y=lower, upper=upper),
        "mark": {"type": "area", "color": BLUE, "opacity": 0.18},
        "encoding": {"x": across, "y": up, "y2": {"field": "upper"}},
    }
    return Figure({"layer": [area, line]})


def flow_duration(flows: pd.DataFrame, *, unit: str, band: Band | None = None) -> Figure:
    """Each column's flow duration curve, over the rows in which none has a gap."""
    whole = np.isfinite(flows.to_numpy(float)).all(axis=1)

    def curve(values: Any) -> Any:
        kept = np.asarray(values, float)[whole]
        return np.quantile(kept if len(kept) else [np.nan], 1 - _PERCENTS / 100, method="weibull")

    curves = pd.DataFrame({name: curve(flow) for name, flow in flows.items()}, _PERCENTS)
    return lines(
        # A store that drains for ever would stretch the axis over dozens of decades.
        curves.where(curves > 1e-6 * np.fmax.reduce(curves.to_numpy(), None)),
        x="Time for which the flow is exceeded (%)",
        y=f"Discharge ({unit})",
        log="y",
        band=band and (curve(band[0]), curve(band[1])),
    )


def scatter(
    xs: Iterable[float],
    ys: Iterable[float],
    *,
    x: str,
    y: str,
    groups: Iterable[str] | None = None,
    names: Iterable[str] | None = None,
    log: str = "",
    diagonal: bool = False,
    level: tuple[str, float] | None = None,
    front: Iterable[bool] | None = None,
) -> Figure:
    """Points, in a colour and shape for each of `groups`, and with `names` under the pointer.

    `diagonal` adds the 1:1 line, `level` a labelled horizontal one, and `front` a staircase
    through the points that it marks. The group "Other" is small and grey, and "Chosen" large.
    """
    table = pd.DataFrame({"x": list(xs), "y": list(ys)}, dtype=float)
    table["series"] = "" if groups is None else list(map(str, groups))
    table["name"] = table["series"] if names is None else list(map(str, names))
    table["front"] = 0 if front is None else list(map(int, front))
    for side in "xy":
        table = table[table[side].between(0 if side in log else -np.inf, np.inf, "neither")]
    series = list(table["series"].unique())
    if set(series) <= set(_FIXED):
        series.sort(key=list(_FIXED).index)
    # The first rows are drawn last, on top.
    table = table[::-1].sort_values("series", key=lambda name: name != "Other", kind="stable")
    place = {
        side: axis(side, title, table[side], side in log) for side, title in (("x", x), ("y", y))
    }
    layers: list[Spec] = []
    guide = {"color": GREY, "strokeDash": [4, 3], "strokeWidth": 1.2}
    if diagonal and len(table):
        ends = [table[["x", "y"]].min(axis=None), table[["x", "y"]].max(axis=None)]
        mark = {"type": "line"} | guide
        layers.append({"data": rows(x=ends, y=ends), "mark": mark, "encoding": place})
    if level:
        common = {"data": rows(y=[level[1]]), "encoding": {"y": place["y"]}}
        label = {"type": "text", "text": level[0], "dy": -7, "align": "right", "color": INK}
        label["x"] = "width"
        layers += [common | {"mark": mark} for mark in ({"type": "rule"} | guide, label)]
    if len(steps := table[table["front"] > 0]):
        mark = {"type": "line", "interpolate": "step-after", "color": BLUE, "strokeWidth": 1.2}
        layers.append({"data": rows(x=steps["x"], y=steps["y"]), "mark": mark, "encoding": place})
    sizes = [{"test": f"datum.series == '{name}'", "value": size} for name, size in _SIZES.items()]
    size = {"condition": sizes, "value": 80}
    dots = {
        "data": rows(**{str(name): column for name, column in table.items()}),
        "mark": {"type": "point", "filled": True, "opacity": 0.9},
        "encoding": place
        | legend(series, "shape")
        | {"size": size, "tooltip": _tips("name", x=x, y=y)},
    }
    return Figure({"layer": [*layers, dots]})


def bars(
    values: "pd.Series[float]",
    *,
    x: str,
    groups: Iterable[str] | None = None,
    digits: str = ".3~r",
) -> Figure:
    """A horizontal bar for each value, in their order, coloured by `groups`.

    `digits` is the d3 format of the number beside each bar.
    """
    series = [""] * len(values) if groups is None else list(map(str, groups))
    numbers = values.to_numpy(float)
    across = axis("x", x, numbers) | {"scale": {"zero": True, "nice": False}}
    label = {
        "mark": {"type": "text", "align": "left", "dx": 4, "color": INK},
        "transform": [{"calculate": "max(datum.x, 0)", "as": "end"}],
        "encoding": {"x": across | {"field": "end"}, "text": {"field": "x", "format": digits}},
    }
    bar = {
        "mark": {"type": "bar", "height": 14},
        "encoding": {"x": across, "tooltip": _tips("y", x=x)} | legend(series, indent=170),
    }
    data = rows(x=numbers, y=list(map(str, values.index)), series=series)
    return _listed(list(values.index), {"data": data, "layer": [bar, label]})


def boxes(
    samples: pd.DataFrame | Mapping[str, Iterable[float]], *, x: str, log: bool = False
) -> Figure:
    """A horizontal box for each sample: median, quartiles, and whiskers from 5 to 95%."""
    found = {
        str(name): pd.Series(list(sample), dtype=float)
        .replace([np.inf, -np.inf], np.nan)
        .quantile([0.05, 0.25, 0.5, 0.75, 0.95])
        .to_numpy()
        for name, sample in samples.items()
    }
    ends = np.reshape(list(found.values()), (-1, 5)).T
    titles = {"low": "5%", "first": "25%", "median": "Median", "third": "75%", "high": "95%"}

    def layer(mark: Spec, start: str, end: str = "") -> Spec:
        encoding = {"x": axis("x", x, ends.ravel(), log) | {"field": start}}
        reach = {"x2": {"field": end}} if end else {}
        return {"mark": mark, "encoding": encoding | reach | {"tooltip": _tips("y", **titles)}}

    layers = [
        layer({"type": "rule", "color": INK}, "low", "high"),
        layer({"type": "bar", "height": 14, "color": SKY}, "first", "third"),
        layer({"type": "tick", "size": 16, "thickness": 2, "color": INK, "opacity": 1}, "median"),
    ]
    data = rows(y=list(found), **dict(zip(titles, ends, strict=True)))
    return _listed(list(found), {"data": data, "layer": layers})


def positions(
    longitudes: Iterable[float],
    latitudes: Iterable[float],
    scores: Iterable[float],
    *,
    title: str,
    names: Iterable[str],
    links: Iterable[str],
) -> Figure:
    """A map of points on a grid of degrees, coloured by a score from 0 to 1."""
    east, north = (np.array(list(each), float) for each in (longitudes, latitudes))
    east = (east + 180) % 360 - 180
    # Both axes have the same kilometres to a pixel at the middle latitude, whatever the width.
    height, squeeze = 420, max(np.cos(np.radians((north.min() + north.max()) / 2)), 0.1)
    pixel = f"max({np.ptp(east) * squeeze} / width, {np.ptp(north) / height}, 0.001) * 0.55"

    def side(name: str, label: str, values: Any, reach: str) -> Spec:
        middle = (values.min() + values.max()) / 2
        domain = {"expr": f"[{middle} - {pixel} * {reach}, {middle} + {pixel} * {reach}]"}
        return axis(name, label, values) | {"scale": {"domain": domain, "nice": False}}

    colour = {"domain": [0, 1], "clamp": True, "scheme": "viridis"}
    spec = {
        "height": height,
        "data": rows(x=east, y=north, score=list(scores), name=list(names), link=list(links)),
        "mark": {"type": "circle", "size": 90, "opacity": 1, "stroke": INK, "strokeWidth": 0.5},
        "encoding": {
            "x": side("x", "Longitude (° east)", east, f"width / {squeeze}"),
            "y": side("y", "Latitude (° north)", north, str(height)),
            "fill": {"field": "score", "type": "quantitative", "scale": colour}
            | {"legend": {"title": title}},
            "href": {"field": "link"},
            "tooltip": _tips("name", score=title),
        },
    }
    return Figure(spec, wide=True, name="map")


def stacked(*panels: Figure) -> Figure:
    """Charts one above the other, under one legend."""
    return Figure({"vconcat": [panel.spec for panel in panels]}, wide=True)


def _listed(names: Sequence[Any], spec: Spec) -> Figure:
    down = {
        "field": "y",
        "type": "nominal",
        "scale": {"domain": list(dict.fromkeys(map(str, names)))},
        "axis": {"title": None, "ticks": False, "labelPadding": 6, "labelLimit": 160},
    }
    return Figure(spec | {"height": 22 * max(len(names), 1), "encoding": {"y": down}})


def numbers(values: Any, digits: int = 5) -> list[float | None]:
    """Short numbers for JSON, with None for what is not finite."""
    array = np.asarray(values, float)
    finite = np.isfinite(array)
    with np.errstate(all="ignore"):
        scale = 10 ** np.clip(digits - 1 - np.floor(np.log10(np.abs(array))), 0, 15)
        short = (np.round(array * scale) / scale).astype(object)
    short[~finite] = None
    return list(short)


def rows(**columns: Any) -> Spec:
    """Inline data from columns of numbers or of text."""
    arrays = map(np.asarray, columns.values())
    lists = [numbers(a) if a.dtype.kind in "fiu" else list(map(str, a)) for a in arrays]
    return {"values": [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]}


def axis(side: str, title: str, values: Any, log: bool = False) -> Spec:
    """The encoding of the field `x` or `y`, suited to its values."""
    array, encoding = np.asarray(values), {"field": side, "title": title}
    if array.dtype.kind not in "fiu":
        names = {"scale": {"domain": list(dict.fromkeys(map(str, array)))}}
        return (
            encoding | names | {"type": "ordinal", "axis": {"labelAngle": 0, "labelOverlap": True}}
        )
    ticks: Spec = {"format": "~f", "labelOverlap": "greedy"}
    ticks["tickCount"] = {"expr": "max(width / 80, 3)"} if side == "x" else 5
    if np.nanmax(np.abs(array), initial=0) >= 1e4:
        ticks["labelExpr"] = _LABEL
    if (array == array.round()).all():
        ticks["tickMinStep"] = 1
    if log and len(decades := np.log10(array[np.isfinite(array) & (array > 0)])):
        steps = (1,) if np.ptp(decades) > 3 else (1, 2, 5) if np.ptp(decades) > 1 else range(1, 10)
        powers = range(int(decades.min()) - 1, int(decades.max()) + 2)
        ticks["values"] = [step * 10.0**power for power in powers for step in steps]
        ticks |= {"labelExpr": _LABEL, "tickCount": 100}
    scale: Spec = {"type": "log"} if log else {"zero": False}
    scale |= {"padding": 8, "nice": False}
    if not np.isfinite(array).any():
        scale["domain"], ticks["labels"] = [1, 10], False
    return encoding | {"type": "quantitative", "scale": scale, "axis": ticks}


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. The series that recur in reports always get the same one."""
    distinct = list(dict.fromkeys(names))
    taken = {_FIXED[name] for name in distinct if name in _FIXED}
    free = cycle([colour for colour in COLOURS if colour not in taken])
    return {name: _FIXED.get(name) or next(free) for name in distinct}


def legend(names: Iterable[str], second: str = "", indent: int = 80) -> Spec:
    """The encodings that tell the field `series` apart: colour, and `shape` or `strokeDash`."""
    colour = colours(names)
    if len(colour) < 2:
        return {"color": {"value": next(iter(colour.values()), BLUE)}}
    room = min(6.5 * max(map(len, colour)), 240) + (40 if second == "strokeDash" else 30)
    common: Spec = {
        "field": "series",
        "type": "nominal",
        "legend": {
            "columns": {"expr": f"max(floor((outer - {indent}) / {room}), 1)"},
            "symbolOpacity": 1,
        },
    }
    if second == "strokeDash":
        common["legend"] |= {"symbolSize": 400}
    ranges: Spec = {"color": list(colour.values())}
    if second:
        styles = cycle(_SHAPES if second == "shape" else _DASHES)
        ranges[second] = [next(styles) for _ in colour]
    return {
        channel: common | {"scale": {"domain": list(colour), "range": values}}
        for channel, values in ranges.items()
    }


def _names(table: pd.DataFrame) -> list[str]:
    return list(map(str, table.columns))


def _tips(label: str = "series", **titles: str) -> list[Spec]:
    others = ({"field": field, "title": title} for field, title in titles.items())
    return [{"field": label, "title": "title"}, *others]
