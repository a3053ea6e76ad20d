"""The units of every built-in formula agree."""

from dataclasses import replace

import numpy as np
import pytest
import symengine

from hydrobit.models.element import Lag
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import resolve
from hydrobit.models.formula import parse

BASES = symengine.symbols("mm d K")
FLUX, PURE = "mm/d", np.zeros(3)
INPUTS = {"temperature": "°C", "summer": "-", "autumn": "-", "rise": "m"}
INPUTS |= {"tmin": "°C", "tmax": "°C"}


def powers(unit):
    """The powers of length, time and temperature, or None where they depend on a parameter."""
    if "^" in unit:
        return None
    term = parse(
        "1" if unit == "-" else unit.replace("°C", "K").replace("km", "m").replace("h", "d")
    )
    term = term.subs({"m": "mm"})
    return np.array([float((term.diff(base) * base / term).expand()) for base in BASES])


def agreed(units, where):
    known = [unit for unit in units if unit is not None]
    assert all(np.array_equal(unit, known[0]) for unit in known), f"Units differ in {where}"
    return known[0] if known else None


def unit_of(formula, names):
    """None stands for any unit, which a number written in a sum or as a factor may carry."""
    if not formula.free_symbols:
        return None
    if formula.is_Symbol:
        return names[str(formula)]
    if formula == parse("log(dt)"):
        return PURE  # As below.
    if formula.is_Pow and not formula.args[1].is_Integer and formula.args[0] != symengine.E:
        names = names | {"dt": None}  # A published daily law counts the step in days.
    parts = [unit_of(part, names) for part in formula.args]
    match type(formula).__name__:
        case "Mul":
            parts = [PURE if a == -1 else p for a, p in zip(formula.args, parts, strict=True)]
            return None if any(part is None for part in parts) else sum(parts)
        case "Pow" if formula.args[1].is_number:
            return None if parts[0] is None else parts[0] * float(formula.args[1])
        case "Pow":
            agreed([parts[1], PURE], formula)
            return PURE if formula.args[0].is_number or np.array_equal(parts[0], PURE) else None
        case "tanh" | "log":
            return agreed([parts[0], PURE], formula)
        case "Piecewise":
            return agreed(parts[::2], formula)
    return agreed(parts[:3] if isinstance(formula, symengine.FunctionSymbol) else parts, formula)


def check(element, options):
    equations = resolve(element, options)
    names = {name: powers(p.unit) for name, p in equations.parameters.items()} | {"dt": powers("d")}
    names |= {name: powers(INPUTS.get(name, FLUX)) for name in equations.inputs}
    names |= {n: powers("mm") if n in equations.storages else None for n in equations.initial}
    for name, formula in equations.formulas.items():
        names[name] = names[formula.source] if isinstance(formula, Lag) else unit_of(formula, names)
    for name in (*equations.outputs, *equations.losses, *equations.gains):
        agreed([names[name], powers("°C" if element.name == "zones" else FLUX)], name)
    for name, formula in (*equations.updates.items(), *equations.initial.items()):
        agreed([names[name], unit_of(formula, names)], name)


@pytest.mark.parametrize(
    "name", sorted(BUILT_IN.keys() - {"product", "ratio"})
)  # They mean nothing.
def test_units_agree(name):
    for options in ((), *((option,) for option in BUILT_IN[name].options)):
        check(BUILT_IN[name], options)


def test_a_wrong_unit_is_found():
    channel = BUILT_IN["channel"]
    in_mm_a_day = replace(channel.options["thirsty"], parameters={})
    with pytest.raises(AssertionError, match="Units differ"):
        check(replace(channel, options={"thirsty": in_mm_a_day}), ("thirsty",))
    assert channel.options["thirsty"].parameters["loss"].unit == "-"
