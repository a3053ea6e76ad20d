"""What was read, for people and for scripts."""

from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from hydrobit.records.axis import step_text
from hydrobit.records.checks import runoff_ratio
from hydrobit.records.options import Options
from hydrobit.records.reading import Source, read
from hydrobit.records.record import Origin, Record
from hydrobit.records.variables import variable

_LISTED_GAPS = 20


def inspect(*sources: Source, **options: Unpack[Options]) -> dict[str, Any]:
    """What `read` makes of the same arguments: span, step, columns, units, gaps and doubts."""
    record = read(*sources, **options)
    return {
        "name": record.name,
        "start": _date(record, 0),
        "end": _date(record, -1),
        "steps": len(record),
        "step_seconds": int(record.step.total_seconds()),
        "area": record.area,
        "latitude": record.latitude,
        "attributes": record.attributes,
        "variables": {name: _variable(record, name) for name in record.data.columns},
        "unused_columns": list(record.unused),
        "runoff_ratio": runoff_ratio(record),
        "years": _years(record),
        "warnings": list(record.warnings),
    }


def describe(record: Record) -> list[str]:
    """The reading in a few plain lines, without its warnings."""
    name = record.name if record.name.isprintable() else repr(record.name)
    span = f"{name}: {_date(record, 0)} to {_date(record, -1)}, {len(record):,} steps"
    facts = [f"{span} of {step_text(int(record.step.total_seconds()))}"]
    if record.area is not None:
        facts.append(f"{record.area:g} km²")
    if record.latitude is not None:
        facts.append(f"latitude {record.latitude:g}°")
    if (ratio := runoff_ratio(record)) is not None:
        facts.append(f"runoff ratio {ratio:.2f}")
    lines = [", ".join(facts)]
    several = len({origin.source for origin in record.origins.values()} - {""}) > 1
    for name in record.data.columns:
        found = _variable(record, name)
        yearly = found["annual_total"]
        amount = (
            f"{found['mean']:.1f} {found['unit']}" if yearly is None else f"{yearly:.0f} mm a year"
        )
        line = f"  {name:<13} {amount:>15}"
        if found["source"]:
            unit = found["source_unit"] or f"{found['unit'] or 'its own unit'} (assumed)"
            line += f"  from {found['column']!r} in {unit}"
            line += f" of {Path(found['source']).name!r}" * several
        elif found["column"]:
            line += f"  by {found['column']}"
        counts = [f", {found[kind]:,} {kind}" for kind in ("missing", "filled") if found[kind]]
        lines.append(line + "".join(counts))
    if record.unused:
        lines.append(f"  not used: {', '.join(map(repr, record.unused))}")
    return lines


def _date(record: Record, position: int) -> str:
    moment = record.dates[position]
    return moment.date().isoformat() if record.step_days == 1 else moment.isoformat()


def _variable(record: Record, name: str) -> dict[str, Any]:
    values = record.data[name]
    origin = record.origins.get(name, Origin((), "", ""))
    missing = values.isna().to_numpy()
    gaps = np.flatnonzero(np.diff(missing, prepend=False, append=False)).reshape(-1, 2)
    longest = sorted(
        gaps[np.argsort(gaps[:, 0] - gaps[:, 1], kind="stable")[:_LISTED_GAPS]].tolist()
    )
    mean, water = float(values.mean()), variable(name).is_water
    return {
        "unit": variable(name).unit,
        "missing": int(missing.sum()),
        "mean": mean,
        "minimum": float(values.min()),
        "maximum": float(values.max()),
        "annual_total": mean * 365.25 / record.step_days if water else None,
        "filled": record.filled.get(name, 0),
        "gaps": [
            {"start": _date(record, start), "end": _date(record, end - 1), "steps": end - start}
            for start, end in longest
        ],
        "source": origin.source,
        "column": origin.column,
        "source_unit": origin.unit or None,
    }


def _years(record: Record) -> list[dict[str, Any]]:
    """Each calendar year's totals and mean temperature. A gap in discharge leaves no total."""
    years = record.data.groupby(record.dates.year)
    steps = years.size()
    totals = years.sum().where(years.count().eq(steps, axis=0))
    for name in (name for name in record.data.columns if not variable(name).is_water):
        totals[name] /= steps
    return [
        {"year": int(year), "steps": int(count)}
        | {str(name): None if pd.isna(total) else float(total) for name, total in row.items()}
        for year, count, row in zip(steps.index, steps, totals.to_dict("records"), strict=True)
    ]
