"""Repeating an element's formulas in elevation bands of equal area."""

from collections.abc import Collection
from functools import cache

import symengine

from hydrobit.errors import InputError
from hydrobit.models.element import Lag
from hydrobit.models.formula import Expression, names_in, parse

PLACES = ("height", "rank")
"""The names that tell a band where it lies."""


@cache
def _in_band(formula: Expression, names: frozenset[str], band: int) -> Expression:
    return formula.xreplace({symengine.Symbol(n): symengine.Symbol(f"{n}{band}") for n in names})


def in_bands(
    heights: tuple[str, ...],
    fluxes: tuple[str, ...],
    whole: Collection[str],
    tables: tuple[dict[str, Expression], ...],
) -> tuple[dict[str, tuple[str, int]], tuple[dict[str, Expression], ...]]:
    """Number the states, and the formulas that depend on them or on height, once for each band.

    The tables are the formulas, the initial values and the updates. Each band gets its share of
    the inflow, so storages and fluxes add up over the catchment. The `whole` states are not
    repeated, and their updates read such sums.
    """
    formulas, initial, updates = tables
    if any(isinstance(formula, Lag) for formula in formulas.values()):
        raise InputError("An element with bands can have no lag. Run it in `zones` instead.")
    formulas["area"] = symengine.Rational(1, len(heights))
    varying, numbers = {*PLACES, *initial}.difference(whole), range(1, len(heights) + 1)
    local = set(varying)
    while more := {n for n, f in formulas.items() if n not in local and names_in(f) & local}:
        local |= more
    banded = tuple({n: f for n, f in table.items() if n not in local} for table in tables)
    for band, height in zip(numbers, heights, strict=True):
        for table, source in zip(banded, tables, strict=True):
            for name, formula in source.items():
                if name in local:
                    table[f"{name}{band}"] = _in_band(formula, names_in(formula) & local, band)
        banded[0][f"height{band}"] = parse(height)
        banded[0][f"rank{band}"] = band * formulas["area"]
    read = (name for state in whole if state in updates for name in names_in(updates[state]))
    for flux in (*fluxes, *sorted(local.intersection(read))):
        banded[0][flux] = parse(" + ".join(f"{flux}{band}" for band in numbers))
    return {f"{name}{band}": (name, band) for name in local for band in numbers}, banded
