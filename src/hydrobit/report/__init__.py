"""Figures and the page."""

from typing import Any


def page(findings: Any) -> str:
    return ""


def card(findings: Any) -> str:
    return ""
