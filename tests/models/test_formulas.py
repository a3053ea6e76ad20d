import math
import random

import pytest
import symengine

import hydrobit as hb
from hydrobit.models.formula import parse

WORDS = [*"xy20e+-*/()(),<", "0.5", "1e20", "**", "True)"]
WORDS += ["exp(", "log(", "sqrt(", "min(", "abs(", "Piecewise(("]


@pytest.mark.parametrize(
    "formula",
    [
        *("len(1)", "sqrt(-1)", "x < 1", "10**10**10", "1 / 0", "x / 0", "1e999", "log(0)", "'a'"),
        *("((2 * x)**99)**99", "exp(exp(exp(9)))", "Piecewise((1, x < 1))", "x.real", "1j * x"),
        *("0**x", "(-2)**x", "Piecewise((-0.0 / 1e-320, x > 1), (x, True))"),
        pytest.param("exp(" * 100_000 + "x" + ")" * 100_000, id="nested"),
        pytest.param("-" * 1500 + "x", id="signs"),
    ],
)
def test_what_cannot_be_computed_is_refused(formula):
    with pytest.raises(hb.InputError, match="cannot be read"):
        parse(formula)


def term(rng, depth):
    if not depth:
        return rng.choice(["x", "y", "2", "0.5", "(1/3)"])
    a, b = term(rng, depth - 1), term(rng, rng.randrange(depth))
    return rng.choice(
        [
            f"{a} + {b}",
            f"{a} * {b}",
            f"({a}) / ({b})",
            f"max({a}, {b})",
            f"tanh({a})",
            f"({a})**0.7",
        ]
    )


@pytest.mark.parametrize("seed", range(5))
def test_formulas_mean_what_they_do_in_python(seed):
    rng = random.Random(seed)
    for text in (term(rng, 4) for _ in range(30)):
        value = parse(text).subs({"x": 1.3, "y": 0.2})
        assert float(value) == pytest.approx(eval(text, {"x": 1.3, "y": 0.2, "tanh": math.tanh}))


@pytest.mark.parametrize("seed", range(5))
def test_any_words_give_a_real_formula_or_a_clear_error(seed):
    rng, read = random.Random(seed), 0
    for _ in range(2000):
        try:
            formula = parse(" ".join(rng.choices(WORDS, k=rng.randint(1, 8))))
        except hb.InputError as error:
            assert "\n" not in str(error)
        else:
            assert all(number.is_real for number in formula.atoms(symengine.Number))
            read += 1
    assert read > 20
