"""Periods as users type them, and days of the year."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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


def day_of_common_year(dates: NDArray[Any]) -> NDArray[np.int64]:
    """From 0 to 364, where 29 February counts as the 28th."""
    years = dates.astype("M8[Y]")
    day = (dates.astype("M8[D]") - years).astype(np.int64)
    leap = (years + np.timedelta64(1, "Y")).astype("M8[D]") - years == np.timedelta64(366, "D")
    return np.asarray(day - (leap & (day >= 59)))
