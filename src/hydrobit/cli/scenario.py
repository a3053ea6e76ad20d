"""`hydrobit scenario`."""

from pathlib import Path
from typing import Annotated, Unpack

from cyclopts import Parameter

import hydrobit as hb
from hydrobit.cli.forecast import Files
from hydrobit.cli.options import Flag, assigned
from hydrobit.records.options import Options

Changes = Annotated[tuple[str, ...], Parameter(negative=(), allow_leading_hyphen=True)]


def scenario(
    result: Path,
    /,
    *,
    out: Path,
    warming: Changes = (),
    rain: Changes = (),
    weather: Files = (),
    baseline: str | None = None,
    future: str | None = None,
    flow_unit: str | None = None,
    force: Flag = False,
    **options: Unpack[Options],
) -> None:
    """See how another climate changes the flows, and how far the structures agree.

    Parameters
    ----------
    result
        A result folder.
    out
        The folder for the tables and the page.
    warming
        °C to add, such as 2, or JJA=3 for one season. Repeat it for more. PET follows.
    rain
        The change of precipitation in per cent, such as -10, or JJA=-10 for one season.
    weather
        Climate models' weather instead, one file for each scenario.
    baseline
        START:END of the climate models' present. By default the years of the result's record.
    future
        START:END of their future. By default their last 30 years after the baseline.
    flow_unit
        Such as m3/s. By default mm per step.
    force
        Replace files that hydrobit did not write, or that were changed since.
    """
    found = hb.scenario(
        result,
        warming=_by_season(warming, "--warming"),
        rain=_by_season(rain, "--rain"),
        weather=weather or None,
        baseline=baseline,
        future=future,
        flow_unit=flow_unit,
        out=out,
        force=force,
        **options,
    )
    print(f"{found.answer}\nSaved in {out}.")


def _by_season(texts: tuple[str, ...], option: str) -> dict[str, float]:
    return dict(
        assigned([text if "=" in text else f"year={text}" for text in texts], option=option)
    )
