"""Whether an element of the user's own can be run, and whether it conserves water."""

import keyword
import math
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import symengine

from hydrobit.errors import InputError
from hydrobit.models.element import Element, Lag, Option
from hydrobit.models.elements import BUILT_IN
from hydrobit.models.equations import Equations, resolve, with_imbalance
from hydrobit.models.formula import CONSTANTS, Expression, names_in, parse
from hydrobit.models.named import NAMED

MAX_FORMULAS = 200
MAX_TERMS = 5000
"""In an implicit store's laws once they are written out, which the solver differentiates twice."""
MAX_SPAN = 100


@cache
def checked(element: Element) -> Element:
    """The element, marked if it does not conserve water."""
    parts: list[Element | Option] = [element, *element.options.values()]
    _check_names(element, parts)
    if sum(len(part.formulas) + 1 for part in parts) > MAX_FORMULAS:
        raise InputError(f"{element.name} has over {MAX_FORMULAS} formulas. Split it.")
    for part in parts:
        _check_numbers(part)
    variants = [resolve(element, chosen) for chosen in ((), *((o,) for o in element.options))]
    for equations in variants:
        if not equations.outflows or len({*equations.outputs, *equations.details}) < len(
            equations.outputs + equations.details
        ):
            raise InputError(f"{element.name} needs an outflow, and each flux listed only once.")
        if equations.implicit and _terms(equations) > MAX_TERMS:
            raise InputError(f"The laws of {element.name} are too long. Give the store `updates`.")
        formulas = (
            *equations.formulas.values(),
            *equations.updates.values(),
            *equations.initial.values(),
        )
        if any(not isinstance(f, Lag) and f.atoms(symengine.FunctionSymbol) for f in formulas):
            raise InputError(f"{element.name} uses soak(), which only HBV's soil may.")
    if element.conserves_water and not all(map(conserves_water, variants)):
        return replace(element, conserves_water=False)
    return element


def _check_names(element: Element, parts: list[Element | Option]) -> None:
    names = [element.name, *element.options, *element.storages, *element.memories, *element.inputs]
    for part in parts:
        names += [*part.parameters, *part.formulas, *part.lags, *part.outflows]
        names += [*part.losses, *part.gains]
    for name in names:
        plain = name.isascii() and name.isidentifier() and not keyword.iskeyword(name)
        if not plain or name in CONSTANTS:
            raise InputError(
                f"{name!r} is no usable name. Use letters, digits and underscores, "
                "and avoid constants such as e and pi."
            )
    taken = {*BUILT_IN, *map(str.lower, NAMED), "direct", "p"}
    if element.name in taken or element.name != element.name.lower():
        raise InputError(f"Call the element {element.name!r} by a new name in lower case.")


def _check_numbers(part: Element | Option) -> None:
    for name, p in part.parameters.items():
        ordered = -math.inf < p.low <= p.typical <= p.high < math.inf and p.low < p.high
        if not ordered or (p.log and p.low <= 0) or not p.spread > 0:
            raise InputError(
                f"The range of {name} must hold its typical value, and be positive if logarithmic."
            )
        if p.outer and not p.limits[0] <= p.outer[0] <= p.low < p.high <= p.outer[1] <= p.most:
            raise InputError(f"The outer range of {name} must hold its range, within its limits.")
    for name, lag in part.lags.items():
        if not (isinstance(lag.span, int | float) and 0 < lag.span <= MAX_SPAN):
            raise InputError(f"The span of the lag {name} must lie above 0, up to {MAX_SPAN}.")
        if lag.steps not in range(MAX_SPAN):
            raise InputError(f"The further steps of the lag {name} must lie under {MAX_SPAN}.")
        if names_in(arrived := parse(lag.arrived)) == {"t"}:
            shares = symengine.Lambdify([parse("t")], [arrived], backend="lambda")(
                np.linspace(0, 0.99)
            )
            if (shares > 1 + 1e-9).any():
                raise InputError(f"In the lag {name}, the share that has arrived exceeds 1.")


def _terms(equations: Equations) -> int:
    sizes: dict[str, int] = {}

    def size(formula: Expression) -> int:
        # The solver spells min, max and abs out as cases, which repeats their arguments.
        cases = isinstance(formula, symengine.Max | symengine.Min | symengine.Abs)
        inner = sum(map(size, formula.args)) * (2 ** len(formula.args) if cases else 1)
        return sizes.get(str(formula), 1) if formula.is_Symbol else 1 + inner

    for name in equations.phases[2]:
        sizes[name] = size(equations.formulas[name])
    return max(sizes.values(), default=0)


def conserves_water(equations: Equations) -> bool:
    """Whether the balance closes through storms, frost and drought, all over the ranges.

    The solver closes an implicit store's balance, so only explicit schemes are run.
    """
    if equations.implicit:
        return True
    equations, rng, sets = with_imbalance(equations), np.random.default_rng(0), 64
    values: dict[str, Any] = {"dt": rng.choice([1, 1 / 24], sets)}
    for name, p in equations.parameters.items():
        place = rng.random(sets)
        values[name] = (
            p.low * (p.high / p.low) ** place if p.log else p.low + (p.high - p.low) * place
        )

    @cache
    def compiled(formula: Expression) -> tuple[list[str], Expression]:
        names = ["dt", *sorted({str(name) for name in formula.free_symbols} - {"dt"})]
        return names, symengine.Lambdify(list(map(parse, names)), [formula], backend="lambda")

    def value(formula: Expression | Lag) -> Expression:
        names, function = compiled(parse(formula.source) if isinstance(formula, Lag) else formula)
        return function(np.column_stack([values[name] for name in names])).reshape(sets)

    once, each_step, _ = equations.phases
    for name in once:
        values[name] = value(equations.formulas[name])
    values |= {name: value(first) for name, first in equations.initial.items()}
    for wet in np.repeat([0.5, 0, 0.2], 25):
        drawn = {"summer": rng.uniform(-1, 1, sets), "temperature": rng.normal(3, 9, sets)}
        drawn["inflow"] = rng.exponential(30, sets) * (rng.random(sets) < wet)
        values |= {name: drawn.get(name, rng.exponential(3, sets)) for name in equations.inputs}
        for name in each_step:
            values[name] = value(equations.formulas[name])
        if (np.abs(values["imbalance"]) > 1e-6).any():
            return False
        values |= {name: value(update) for name, update in equations.updates.items()}
    return True
