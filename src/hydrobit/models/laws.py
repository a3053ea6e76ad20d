"""Flux laws. Each returns a formula; `x` is a storage as a share of its capacity."""

from hydrobit.models.element import Lag

DRY = {32: 1e-12, 64: 1e-30}
"""The least storage in mm at which a store's laws are evaluated, in each precision."""


def power(x: str, m: str) -> str:
    return f"({x})**({m})"


def reflected_power(x: str, m: str) -> str:
    return f"(1 - (1 - {x})**({m}))"


def monod(x: str, m: str) -> str:
    return f"({x} * (1 + {m}) / ({x} + {m}))"


def hyperbolic(x: str, m: str) -> str:
    return f"({m} * {x} / (1 - {x} + {m}))"


def tessier(storage: str, m: str) -> str:
    return f"(1 - exp(-{storage} / {m}))"


def logistic(x: str, m: str, middle: str) -> str:
    return (
        f"((1 + exp(-{m} * (1 - {middle}))) * (1 - exp(-{m} * {x}))"
        f" / ((1 + exp(-{m} * ({x} - {middle}))) * (1 - exp(-{m}))))"
    )


def delayed(source: str, time: str) -> Lag:
    """A pure delay. What falls between two steps is shared between them."""
    return Lag(source, f"min(max(t + (t - 1) * {time} / dt, 0), 1)", time, steps=1)


def where(condition: str, then: str, otherwise: str) -> str:
    return f"Piecewise(({then}, {condition}), ({otherwise}, True))"


def per_step(daily_share: str) -> str:
    """The share of a store that leaves in one step, given the share that leaves in a day."""
    return f"(1 - (1 - {daily_share})**dt)"


def rising_curve(m: str) -> str:
    return f"t**({m})"


def s_curve(m: str) -> str:
    return where("t < 1/2", f"(2 * t)**({m}) / 2", f"1 - (2 - 2 * t)**({m}) / 2")


# Unit hydrographs, as the share that has arrived when the share t of their length has passed.
HALF_TRIANGLE = "t**2"
TRIANGLE = where("t < 1/2", "2 * t**2", "1 - 2 * (1 - t)**2")
RISING_CURVE, S_CURVE = rising_curve("5/2"), s_curve("5/2")
