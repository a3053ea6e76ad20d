"""Figures and pages.

`document` builds a page from sections of text, tables and figures. `charts` and `hydrographs`
make a Figure from pandas objects, and `figures` from a result.
"""

from typing import Any


def page(findings: Any) -> str:
    return ""


def card(findings: Any) -> str:
    return ""
