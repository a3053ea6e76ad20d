"""An element's equations as LaTeX mathematics. They need `amsmath` and nothing else."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import symengine
from sympy.printing.latex import LatexPrinter

from hydrobit.export.printing import ReadableSums, one_line, to_sympy
from hydrobit.models.element import Lag
from hydrobit.models.equations import Equations
from hydrobit.models.formula import Expression, parse

_SPECIAL = {"dt": r"\Delta t", "pet": r"\text{PET}", "alpha": r"\alpha"}


def symbol(name: str) -> str:
    """A name as mathematics: words upright, single letters in italics, a band as subscript."""
    name, _, band = name.partition("@")
    if short := re.fullmatch(r"([A-Za-z])([0-9]*)", name):
        stem, band = short[1], ",".join(filter(None, (short[2], band)))
    else:
        words = re.sub(r"[\W_]+", " ", name, flags=re.ASCII).strip()
        stem = _SPECIAL.get(name, rf"\text{{{words}}}")
    return f"{stem}_{{{band}}}" if band else stem


class _Printer(ReadableSums, LatexPrinter):  # type: ignore[misc]
    names: Mapping[str, str]

    def _print_Symbol(self, name: Any, style: str = "plain") -> str:
        given = self.names.get(name.name)
        return rf"\text{{{escaped(given)}}}" if given else symbol(name.name)

    def _print_Float(self, value: Any) -> str:
        return number(float(value)).strip("$")

    def _print_Exp1(self, _: Any, exp: str | None = None) -> str:
        return r"\mathrm{e}"

    def _print_ExpBase(self, power: Any, exp: str | None = None) -> str:
        return str(self._do_exponent(rf"\exp\left({self._print(power.args[0])}\right)", exp))


def _typeset(formula: Expression, names: Mapping[str, str]) -> str:
    settings = {"mul_symbol": "dot", "ln_notation": True, "fold_frac_powers": True}
    printer = _Printer(settings)
    printer.names = names
    return str(printer.doprint(to_sympy(formula)))


def _lag_lines(name: str, lag: Lag, names: Mapping[str, str]) -> list[str]:
    length = _typeset(parse(lag.length), names)
    curve, source = rf"F_{{{symbol(name)}}}", symbol(lag.source)
    arrived = [rf"{curve}\left(\frac{{{k}\,\Delta t}}{{{length}}}\right)" for k in ("(k + 1)", "k")]
    return [
        rf"{symbol(name)}(n) = \sum_{{k \ge 0}} \left[{' - '.join(arrived)}\right] {source}(n - k)",
        rf"{curve}(t) = {_typeset(parse(lag.arrived), names)} \quad \text{{up to }} t = 1"
        r"\text{, then } 1",
    ]


def equation_lines(equations: Equations, names: Mapping[str, str] | None = None) -> list[str]:
    """One string of mathematics for each equation, in running order. Bands are shown once.

    `names` gives parameters the names that they have in a whole model.
    """
    return list(_lines(equations, tuple((names or {}).items())))


@cache
def _lines(equations: Equations, renamed: tuple[tuple[str, str], ...]) -> tuple[str, ...]:
    names = dict(renamed)
    equations = equations.for_reading()
    banded = equations.banded
    count = max((band for _, band in banded.values()), default=0)

    def indexed(formula: Expression, band: int) -> Expression:
        marked = {n: f"{stem}@{'i' if b == band else b}" for n, (stem, b) in banded.items()}
        return formula.xreplace(
            {symengine.Symbol(k): symengine.Symbol(v) for k, v in marked.items()}
        )

    def lines(table: Any, name: str, mark: str = "") -> list[str]:
        formula = table[name]
        if isinstance(formula, Lag):
            return _lag_lines(name, formula, names)
        if name not in banded:
            if f"{name}1" in banded:
                return [rf"{symbol(name)} = \sum_{{i=1}}^{{{count}}} {symbol(f'{name}@i')}"]
            return [f"{symbol(name)}{mark} = {_typeset(formula, names)}"]
        stem, band = banded[name]
        if band > 1:
            return []
        each = [indexed(table[f"{stem}{b}"], b) for b in range(1, count + 1)]
        if len(set(each)) == 1:
            return [f"{symbol(f'{stem}@i')}{mark} = {_typeset(each[0], names)}"]
        return [
            f"{symbol(f'{stem}@{b}')}{mark} = {_typeset(f, names)}" for b, f in enumerate(each, 1)
        ]

    # Water in transit is bookkeeping for the balance, and the lag's sum already says it all.
    hidden = equations.in_transit.values()
    found = [line for name in equations.formulas for line in lines(equations.formulas, name)]
    if equations.implicit:
        gains, drains = ("inflow", *equations.gains), (*equations.outflows, *equations.losses)
        change = " - ".join([" + ".join(map(symbol, gains)), *map(symbol, drains)])
        storage = symbol(equations.storages[0])
        found.insert(0, rf"\frac{{\mathrm{{d}}\,{storage}}}{{\mathrm{{d}}t}} = {change}")
        if equations.capacity is not None:
            found.append(rf"{storage} \le {_typeset(equations.capacity, names)}")
    for table, mark in ((equations.updates, "next"), (equations.initial, "start")):
        for name in (name for name in table if name not in hidden):
            found += lines(table, name, rf"^{{\,\text{{{mark}}}}}")
    return tuple(found)


_ESCAPES = {sign: f"\\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
}


def escaped(text: object) -> str:
    """Text that LaTeX prints and does not obey."""
    return one_line(text).translate(str.maketrans(_ESCAPES))


def number(value: float) -> str:
    digits, _, power = f"{value:.6g}".partition("e")
    return rf"${digits} \cdot 10^{{{int(power)}}}$" if power else f"${digits}$"
