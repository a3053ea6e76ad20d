"""Periods as users type them."""

import re

import pandas as pd

from hydrobit.errors import InputError

_DATE = r"\d{4}(?:-\d\d?(?:-\d\d?(?:[T ]\d\d:\d\d(?::\d\d)?)?)?)?"


def period_span(text: str, option: str) -> tuple[int, int]:
    """The first second of START:END and the one after its last, counted from 1970.

    Both ends count in full, so `2001:2003` is three years. An end may be left out.
    """
    try:
        if not (found := re.fullmatch(rf"\s*({_DATE})?\s*:\s*({_DATE})?\s*", str(text))):
            raise ValueError
        first = pd.Period(found[1]).asfreq("s", "start").ordinal if found[1] else -(10**12)
        last = pd.Period(found[2]).asfreq("s", "end").ordinal if found[2] else 10**12
    except ValueError:
        raise InputError(
            f"{option} {text!r} is no period. Write it like 2000-01-01:2008-12-31."
        ) from None
    return first, last + 1
