"""A figure is a Vega-Lite specification: the page draws it in the browser, and `save` without."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import vl_convert

from hydrobit.errors import unknown
from hydrobit.report.kept import kept
from hydrobit.runtime.files import to_json, write_bytes, write_text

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

    def captioned(self, caption: str, *, wide: bool | None = None) -> "Figure":
        return replace(self, caption=caption, wide=self.wide if wide is None else wide)

    def to_dict(self, width: int | None = None) -> Spec:
        """The whole Vega-Lite specification, `width` pixels wide."""
        size = {"width": width or (900 if self.wide else 520)}
        # Legends wrap by the outer width. The plot's own is known only once they are placed.
        style = _STYLE | {"params": [{"name": "outer", "value": size["width"]}]}
        if "vconcat" in self.spec:
            return (
                style
                | self.spec
                | {"vconcat": [_HEIGHT | part | size for part in self.spec["vconcat"]]}
            )
        return style | _HEIGHT | self.spec | size

    def save(self, path: str | PathLike[str], *, width: int | None = None, dpi: int = 300) -> Path:
        """Write a PNG, SVG or PDF file, or the specification as JSON, by the name's ending."""
        path, spec = Path(path), self.to_dict(width)
        match path.suffix.lower().removeprefix("."):
            case "png":
                write_bytes(path, vl_convert.vegalite_to_png(spec, ppi=dpi))
            case "pdf":
                write_bytes(path, vl_convert.vegalite_to_pdf(spec))
            case "svg":
                write_text(path, vl_convert.vegalite_to_svg(spec))
            case "json":
                write_text(path, to_json(spec))
            case other:
                raise unknown("figure format", other, _FORMATS)
        return path

    def _repr_svg_(self) -> str:
        return vl_convert.vegalite_to_svg(self.to_dict())

    def __repr__(self) -> str:
        return f"<Figure: {self.caption}>"


def library() -> str:
    """Vega as one script. Bundling it takes longer than a whole page."""
    version = vl_convert.__version__  # type: ignore[attr-defined]
    return kept(f"vega {version}", vl_convert.javascript_bundle)  # type: ignore[arg-type]
