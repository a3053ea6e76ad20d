"""What was read, for people and for scripts."""

from hydrobit.records.record import Record


def describe(record: Record) -> list[str]:
    return [f"{record.name}: {record.dates[0]} to {record.dates[-1]}, {len(record)} steps"]
