"""Formulas, names and comments as Python or C, with the meaning that they have in the kernel."""

import keyword
import re
from collections.abc import Iterable, Mapping
from typing import Any

import symengine
import sympy
from sympy.printing.c import reserved_words, reserved_words_c99
from sympy.printing.precedence import PRECEDENCE
from sympy.printing.str import StrPrinter

from hydrobit.models.formula import Expression

_C_WORDS = "asm bool false i386 linux nullptr static_assert thread_local true typeof unix"
_TEMPLATE_WORDS = (
    "abs allocate alignas alignof constexpr delay exp exponential fabs fluxes fmax fmin "
    "lag_shares laws log logarithm max min new_lag new_store np parameters pow power range release "
    "settled simulate soak solve solver step steps tanh tap total Lag work"
)
RESERVED = frozenset(
    (
        *keyword.kwlist,
        *reserved_words,
        *reserved_words_c99,
        *f"{_C_WORDS} {_TEMPLATE_WORDS}".split(),
    )
)


class Names:
    """The identifiers of one scope: valid in both languages, and each given out once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {*RESERVED, *taken}

    def new(self, wish: str) -> str:
        name = re.sub(r"^(?![A-Za-z])", "v", re.sub(r"\W", "_", wish, flags=re.ASCII))
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name


def one_line(text: object) -> str:
    return " ".join("".join(sign if sign.isprintable() else " " for sign in str(text)).split())


def comment(text: object) -> str:
    """Text without the backslash or trigraph that would continue a C comment on the next line."""
    return re.sub(r"\?\?+", "?", one_line(text)).replace("\\", "/")


def to_sympy(formula: Expression) -> Any:
    """The same tree in SymPy, which has the better printers."""
    if not formula.args:
        return sympy.sympify(formula)
    arguments, kind = [to_sympy(argument) for argument in formula.args], type(formula).__name__
    if kind in ("Max", "Min"):
        # SymPy would spend most of its time on trying to tell which is the larger.
        return getattr(sympy, kind)(*arguments, evaluate=False)
    if isinstance(formula, symengine.FunctionSymbol):
        return sympy.Function(formula.get_name())(*arguments)
    if kind == "Piecewise":
        return sympy.Piecewise(*zip(arguments[::2], arguments[1::2], strict=True), evaluate=False)
    return getattr(sympy, kind)(*arguments) if hasattr(sympy, kind) else sympy.sympify(formula)


class ReadableSums:
    def _as_ordered_terms(self, total: Any, order: Any = None) -> list[Any]:
        """What is added comes before what is taken away, and what is short before what is long."""
        terms = total.as_ordered_terms()
        return sorted(terms, key=lambda t: (t.could_extract_minus_sign(), sympy.count_ops(t)))


class PythonPrinter(ReadableSums, StrPrinter):  # type: ignore[misc]
    """SymPy lays out sums and products. Functions go to the guarded ones of the templates."""

    functions: Mapping[str, str] = {"exp": "exponential", "log": "logarithm", "Abs": "abs"}
    whole_power = "{}**{}"
    choice = "({then} if {condition} else {otherwise})"

    def __init__(self, names: Mapping[str, str]) -> None:
        super().__init__()
        self.names = names

    def __call__(self, formula: Expression) -> str:
        return str(self.doprint(to_sympy(formula)))

    def _print(self, term: Any, **options: Any) -> str:
        if term.is_number and not term.is_Integer:
            return repr(float(term))
        return str(super()._print(term, **options))

    def _print_Symbol(self, name: Any) -> str:
        return self.names[name.name]

    def _print_Function(self, call: Any) -> str:
        kind = type(call).__name__
        return f"{self.functions.get(kind, kind)}({', '.join(map(self._print, call.args))})"

    def _print_Max(self, call: Any) -> str:
        kind = type(call).__name__
        *others, text = map(self._print, call.args)
        for other in reversed(others):
            text = f"{self.functions.get(kind, kind.lower())}({other}, {text})"
        return text

    _print_Min = _print_Max

    def _print_Pow(self, power: Any, rational: bool = False) -> str:
        base, exponent = power.args
        if not exponent.is_Integer:
            return f"power({self._print(base)}, {self._print(exponent)})"
        return self.whole_power.format(self.parenthesize(base, PRECEDENCE["Pow"]), exponent)

    def _print_Relational(self, relation: Any) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op} {self._print(relation.rhs)}"

    def _print_Piecewise(self, cases: Any) -> str:
        text = self._print(cases.args[-1].expr)
        for then, condition in reversed(cases.args[:-1]):
            parts = {"then": self._print(then), "condition": self._print(condition)}
            text = self.choice.format(**parts, otherwise=text)
        return text


class CPrinter(PythonPrinter):
    functions = {**PythonPrinter.functions, "Abs": "fabs", "Max": "fmax", "Min": "fmin"}
    whole_power = "pow({}, {})"
    choice = "({condition} ? {then} : {otherwise})"

    def _print_Integer(self, number: Any) -> str:
        return repr(float(number))  # C would divide whole numbers without a remainder.
