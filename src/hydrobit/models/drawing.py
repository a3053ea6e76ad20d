"""A model's stores and fluxes as SVG. Water runs from top to bottom, so that it fits a phone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import accumulate, pairwise
from textwrap import wrap

from hydrobit.models.element import SEASONS, STREAMS, Role
from hydrobit.models.elements.arithmetic import SIGNS
from hydrobit.models.tree import Chain, Part, labels

_INK, _SOFT, _WATER, _SIDE = "#1d2733", "#55626f", "#0072B2", "#b34f00"
_FILLS = {
    Role.SNOW: "#e6f4fc",
    Role.CANOPY: "#d9f1e8",
    Role.SOIL: "#faecd0",
    Role.ARITHMETIC: "#f5e1ec",
}
_LINE, _ARROW, _GAP, _REACH = 14, 22, 12, 16
"""In pixels: a line of text, an arrow between parts, between branches, and a side arrow."""


@dataclass(frozen=True)
class _Shape:
    """A drawing that water enters at (0, 0) and leaves at (0, height)."""

    svg: str
    height: float
    left: float = 4
    right: float = 4

    def at(self, x: float, y: float) -> str:
        return f'<g transform="translate({x:g} {y:g})">{self.svg}</g>'


def draw(chain: Chain, title: str, totals: Mapping[str, str]) -> str:
    names = (label for label, _ in labels(chain))
    whole = _stack(
        _terminal("Precipitation", totals.get("precipitation")),
        _chain(chain, names, totals),
        _arrow(),
        _terminal("Discharge", totals.get("discharge")),
    )
    width, height = round(whole.left + whole.right + 8), round(whole.height + 8)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}" '
        f'font-family="Helvetica, Arial, Liberation Sans, sans-serif" font-size="11" '
        # On a narrow screen it shrinks only as far as it stays readable.
        f'style="background:#fff;min-width:{0.7 * width:.0f}px">'
        f"{whole.at(whole.left + 4, 4)}</svg>"
    )


def _chain(chain: Chain, names: Iterator[str], totals: Mapping[str, str]) -> _Shape:
    shapes = []
    for item in chain:
        label = next(names)
        shapes += [] if item.element in SIGNS else [_arrow(), _box(item, label, totals)]
        if item.branches:
            outflows = ("left", "right") if item.element in SIGNS else item.equations.outflows
            outflows = (f"in each of {len(item.zones)}",) if item.zones else outflows
            branches = [
                _stack(_tag(flux, totals.get(f"{label}_{flux}")), _chain(branch, names, totals))
                for flux, branch in zip(outflows, item.branches, strict=True)
            ]
            shapes.append(_side_by_side(branches))
        shapes += [_arrow(), _box(item, label, totals)] if item.element in SIGNS else []
    return _stack(*shapes)


def _stack(*shapes: _Shape) -> _Shape:
    tops = list(accumulate((shape.height for shape in shapes), initial=0))
    return _Shape(
        "".join(shape.at(0, top) for shape, top in zip(shapes, tops, strict=False)),
        tops[-1],
        max((shape.left for shape in shapes), default=4),
        max((shape.right for shape in shapes), default=4),
    )


def _side_by_side(branches: Sequence[_Shape]) -> _Shape:
    steps = (a.right + _GAP + b.left for a, b in pairwise(branches))
    places = list(accumulate(steps, initial=0.0))
    half, top = places[-1] / 2, 12
    bottom = top + max(branch.height for branch in branches) + 14
    pipes = f"M0 0V{top}M{-half:g} {top}H{half:g}M{-half:g} {bottom:g}H{half:g}"
    svg = ""
    for branch, place in zip(branches, places, strict=True):
        svg += branch.at(place - half, top)
        pipes += f"M{place - half:g} {top + branch.height:g}V{bottom:g}"
    return _Shape(_pipe(pipes) + svg, bottom, half + branches[0].left, half + branches[-1].right)


def _box(item: Part, label: str, totals: Mapping[str, str]) -> _Shape:
    """A store is square, with a pool at its bottom for each storage. Other parts are round."""
    element, equations = item.element, item.equations
    stores = [name for name in equations.storages if name not in equations.in_transit.values()]
    options = f"({', '.join(item.options)})" if item.options else ""
    notes = wrap(options, 18, break_long_words=False)
    if len(own := [name for name in element.storages if name in stores]) > 1:
        notes += wrap(f"holds {', '.join(own)}", 20, break_long_words=False)
    if element in SIGNS:
        notes = [f"left {SIGNS[element].translate(str.maketrans('-*', '−×'))} right"]
    weather = {*equations.inputs} - {*STREAMS, *SEASONS, "precipitation"}
    if element.role is Role.DEMAND and "demand" in equations.inputs:
        weather |= {"pet"}
    # Each row beside an arrow: its text, and whether the arrow points in and out.
    sides = [(name.replace("pet", "PET"), "", True, False) for name in sorted(weather)] + [
        (name, totals.get(f"{label}_{name}", ""), name in equations.gains, True)
        for name in (*equations.losses, *equations.gains)
    ]
    texts = [*notes, *(text for side in sides for text in side[:2])]
    half = max(_width(label, 13) * 1.05, *map(_width, texts), 56) / 2 + 9

    svg, y = _text(label, 0, 19, size=13, bold=True), 19
    for note in notes:
        y += _LINE
        svg += _text(note, 0, y, _SOFT)
    for name, total, inwards, outwards in sides:
        y += _LINE + 2
        colour = _SIDE if outwards else _SOFT
        svg += _text(name, 0, y, colour) + _side_arrow(half, y - 4, inwards, outwards, colour)
        if total:
            y += _LINE
            svg += _text(total, 0, y, colour)
    store = bool(stores)
    height = y + (16 if store else 10)
    fill = _FILLS.get(element.role, "#e3eef7" if store else "#f4f7fa")
    outline = f'x="{-half:g}" width="{2 * half:g}"'
    frame = f'<rect {outline} height="{height}" rx="{2 if store else 14}" fill="{fill}" '
    frame += f'stroke="{_INK if store else _SOFT}" stroke-width="{1.3 if store else 0.8}"/>'
    if store:
        each = (2 * half + 3) / len(stores)
        frame += "".join(
            f'<rect x="{index * each - half:g}" y="{height - 8}" width="{each - 3:g}" height="8" '
            f'fill="{_WATER}" opacity="0.55"/>'
            for index in range(len(stores))
        )
    hint = f"<title>{escape(element.summary)}</title>"
    return _Shape(hint + frame + svg, height, half, half + (_REACH if sides else 0))


def _side_arrow(edge: float, y: float, inwards: bool, outwards: bool, colour: str) -> str:
    start, end = edge - 5, edge + _REACH
    heads = f"M{start:g} {y:g}l7 -4v8z" * inwards + f"M{end:g} {y:g}l-7 -4v8z" * outwards
    return _pipe(f"M{start + 3:g} {y:g}H{end - 3:g}", colour) + _head(heads, colour)


def _terminal(name: str, total: str | None) -> _Shape:
    svg = _text(name, 0, 15, _WATER, 13, bold=True) + (_text(total, 0, 29, _WATER) if total else "")
    half = max(_width(name, 13), _width(total or "")) / 2
    return _Shape(svg, 36 if total else 22, half, half)


def _tag(flux: str, total: str | None) -> _Shape:
    """The start of a branch, with its name beside it."""
    texts = [flux.replace("_", " "), *([total] if total else [])]
    height = _LINE * len(texts)
    svg = "".join(
        _text(text, 6, _LINE * row, _WATER, anchor="start") for row, text in enumerate(texts, 1)
    )
    return _Shape(_pipe(f"M0 0V{height}") + svg, height, 4, 6 + max(map(_width, texts)))


def _arrow() -> _Shape:
    return _Shape(_pipe(f"M0 0V{_ARROW - 7}") + _head(f"M0 {_ARROW}l-4.5 -8h9z"), _ARROW)


def _pipe(course: str, colour: str = _WATER) -> str:
    return f'<path d="{course}" stroke="{colour}" stroke-width="1.6" stroke-linecap="round"/>'


def _head(outline: str, colour: str = _WATER) -> str:
    return f'<path d="{outline}" fill="{colour}"/>'


def _text(
    text: str,
    x: float,
    y: float,
    colour: str = _INK,
    size: int = 11,
    *,
    bold: bool = False,
    anchor: str = "middle",
) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return (
        f'<text x="{x:g}" y="{y:g}" fill="{colour}" font-size="{size}" '
        f'text-anchor="{anchor}"{weight}>{escape(text)}</text>'
    )


def _width(text: str, size: int = 11) -> float:
    """Generous, since the viewer's font is not known."""
    return round(size * (0.57 * len(text) + 0.3 * sum(map(text.count, "mw"))))
