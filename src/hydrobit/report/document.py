"""One self-contained page of text, tables and figures, in the style that all reports share.

    html = document(
        "Twelve catchments",
        [
            Section("Skill", ["A paragraph.", table, boxes(scores, x="NSE").captioned("Why.")]),
            Section("Reproduce", [Code("hydrobit batch data"), Items(CITATIONS)]),
        ],
        lead="The answer in a sentence.",
    )
    Path("report.html").write_text(html, "utf-8")

Every string is shown as text. Only `markupsafe.Markup` is taken as HTML.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hydrobit.report.figure import Figure, library
from hydrobit.runtime.files import to_csv

CITATIONS = (
    "Azmi, Ehret, Weijs, Ruddell and Perdigão (2021). Technical note: “Bit by bit”: a practical "
    "and general approach for evaluating model computational complexity vs. model performance. "
    "Hydrology and Earth System Sciences 25, 1103.",
    "Chadalawada and Babovic (2019). Review and comparison of performance indices for automatic "
    "model induction. Journal of Hydroinformatics 21.",
)


@dataclass(frozen=True)
class Table:
    """A table's columns as they are named. Its index is shown only if it has a name."""

    frame: pd.DataFrame
    caption: str = ""
    digits: int | None = None
    """Decimals of every number but integers. By default, three significant digits."""
    wide: bool = True
    name: str = ""
    """Of the file that a page saves it in. By default, title and caption give it."""
    sortable: bool = False

    @property
    def shown(self) -> pd.DataFrame:
        return self.frame.reset_index() if self.frame.index.name else self.frame

    def to_csv(self) -> str:
        return to_csv(self.shown.map(lambda v: v.striptags() if isinstance(v, Markup) else v))

    @property
    def columns(self) -> list[tuple[str, bool, list[str]]]:
        """Each column's name, whether it holds numbers, and its cells."""
        return [
            (
                str(name),
                any(isinstance(value, Real) and not pd.isna([value])[0] for value in column),
                [cell(value, self.digits) for value in column],
            )
            for name, column in self.shown.items()
        ]


@dataclass(frozen=True)
class Items:
    """A list. With a `warning` as its heading, it stands out in a box."""

    items: Sequence[str]
    warning: str = ""
    wide: bool = True


@dataclass(frozen=True)
class Findings:
    """The answers to a reader's first questions, by their headings."""

    texts: Mapping[str, str]


@dataclass(frozen=True)
class Diagram:
    svg: Markup
    caption: str
    name: str = "diagram"


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Tiles:
    """A few headline figures, by their labels."""

    values: Mapping[str, Any]


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
    folded: bool = False
    """For a section within another: whether it is closed until the reader opens or prints it."""


Block = (
    str | pd.DataFrame | Table | Figure | Diagram | Items | Findings | Code | Tiles | Section | None
)
"""A string is a paragraph, and None is left out. Blocks that are not wide stand in pairs."""


def document(
    title: str, sections: Sequence[Section], *, lead: str = "", kind: str = "", parent: str = ""
) -> str:
    """The page's HTML. `lead` is the answer in brief, `kind` a few words above the title, and
    `parent` the address of a page that lists this one."""
    return render("page.html", title=title, sections=sections, lead=lead, kind=kind, parent=parent)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def cell(value: Any, digits: int | None = None) -> str:
    """A value as people write it. What is missing is a dash."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return "–"
    if not isinstance(value, Real):
        return str(value)
    if isinstance(value, Integral) or 999.5 <= abs(float(value)) < 1e12:
        text = f"{value:,.0f}"
    else:
        text = f"{value:z#.3g}".removesuffix(".") if digits is None else f"{value:z.{digits}f}"
    return text.replace("-", "−") if value else "0"


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def listed(things: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(things[:-1]), *things[-1:]]))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("hydrobit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    templates.filters |= {"cell": cell, "type": lambda block: type(block).__name__}
    templates.globals |= {"library": library, "Table": Table, "zip": zip}
    return templates
