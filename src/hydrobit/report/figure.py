"""A figure is a Vega-Lite specification: the page draws it in the browser, and `save` without."""

import subprocess
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import vl_convert

from hydrobit.errors import unknown
from hydrobit.runtime.disk_cache import cache_path, disk_cache
from hydrobit.runtime.files import to_json, write

Spec = dict[str, Any]

# Okabe and Ito's colours, without the yellow. Lines and markers differ in shape too.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9")
BLUE, ORANGE, GREEN, RED, PINK, SKY = COLOURS
INK, GREY = "#1d2733", "#9aa5b1"

_TEXT = {"labelFontSize": 12, "labelColor": INK, "titleFontSize": 12, "titleColor": INK}
_STYLE = {
    "$schema": "https://vega.github.io/schema/vega-lite/v6.json",
    "autosize": {"type": "fit-x", "contains": "padding"},
    "padding": {"left": 2, "top": 6, "right": 12, "bottom": 2},
    "config": {
        "font": "Helvetica, Arial, Liberation Sans, sans-serif",
        "view": {"stroke": None},
        "axis": _TEXT
        | {"gridColor": "#e9edf1", "domainColor": GREY, "tickColor": GREY, "labelSeparation": 6}
        | {"titleFontWeight": "normal", "titlePadding": 8},
        "legend": _TEXT | {"orient": "top", "offset": 8, "title": None, "labelLimit": 240},
        "mark": {"aria": False},
    },
}
_HEIGHT = {"height": 250}
_FORMATS = ("png", "svg", "pdf", "json")


@dataclass(frozen=True, repr=False)
class Figure:
    """A chart that shows itself in Jupyter, and that a page or a file can hold."""

    spec: Spec
    """Vega-Lite, without width and style. A stack of panels is a `vconcat`."""
    caption: str = ""
    wide: bool = False
    """Whether it takes a page's whole width. Otherwise two figures share it."""
    name: str = ""
    """Of the file that a page saves it in. By default, title and caption give it."""

    def captioned(self, caption: str, *, wide: bool | None = None, name: str = "") -> Figure:
        wide = self.wide if wide is None else wide
        return replace(self, caption=caption, wide=wide, name=name or self.name)

    def to_dict(self, width: int | None = None) -> Spec:
        """The whole Vega-Lite specification, `width` pixels wide."""
        size = {"width": width or (900 if self.wide else 520)}
        # Legends wrap by the outer width. The plot's own is known only once they are placed.
        outer = {"name": "outer", "value": size["width"]}
        spec = _STYLE | self.spec | {"params": [outer, *self.spec.get("params", ())]}
        if "vconcat" in spec:
            return spec | {"vconcat": [_HEIGHT | part | size for part in self.spec["vconcat"]]}
        return _HEIGHT | spec | size

    def save(self, path: str | PathLike[str], *, width: int | None = None, dpi: int = 300) -> Path:
        """Write a PNG, SVG or PDF file, or the specification as JSON, by the name's ending."""
        write(path := Path(path), self.image(path.suffix.lower()[1:], width=width, dpi=dpi))
        return path

    def image(self, kind: str, *, width: int | None = None, dpi: int = 300) -> str | bytes:
        spec = self.to_dict(width)
        match kind:
            case "png":
                return vl_convert.vegalite_to_png(spec, ppi=dpi)
            case "pdf":
                return vl_convert.vegalite_to_pdf(spec)
            case "svg":
                return vl_convert.vegalite_to_svg(spec)
            case "json":
                return to_json(spec)
        raise unknown("figure format", kind, _FORMATS)

    def _repr_svg_(self) -> str:
        return vl_convert.vegalite_to_svg(self.to_dict())

    def __repr__(self) -> str:
        return f"<Figure: {self.caption}>"


_VEGA = f"vega {vl_convert.__version__}"  # type: ignore[attr-defined]


def library() -> str:
    """Vega as one script. Bundling it takes longer than a whole page."""
    return disk_cache(_VEGA, vl_convert.javascript_bundle)  # type: ignore[arg-type]


def bundling() -> AbstractContextManager[object]:
    """The first time, another process bundles Vega meanwhile, since that holds Python's lock."""
    if cache_path(_VEGA).exists():
        return nullcontext()
    script = f"from {__name__} import library; library()"
    return subprocess.Popen([sys.executable, "-P", "-c", script], stderr=subprocess.DEVNULL)
