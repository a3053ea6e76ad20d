"""The rows and columns that the options choose, and what the tables say of themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hydrobit.errors import InputError
from hydrobit.records.formats.metadata import read_metadata
from hydrobit.records.formats.names import bare, key
from hydrobit.records.formats.table import Column, Table, listing
from hydrobit.records.options import Options, each
from hydrobit.records.variables import MAX_SERIES, VARIABLES, numbered, series_of


def select(tables: Sequence[Table], options: Options) -> None:
    # Among several files, a column's number is meant for those whose headers say nothing.
    unknown = [table for table in tables if not any(map(table.likely, VARIABLES))]
    for table in tables:
        table.numbered = table in unknown or not unknown
    for name, value in options.get("where", {}).items():
        for table, (column, *_) in find(tables, name, "--where"):
            if not _keep(table, column, str(value)):
                raise InputError(
                    f"{table.source}: no row has {value!r} in {column.label!r}. "
                    f"Choose from: {_some(_labels(column))}."
                )
            table.columns = [c for c in table.columns if c.number != column.number or _tells(c)]
    for text in each(options.get("missing")):
        name, _, code = text.rpartition("=")
        targets = find(tables, name, "--missing") if name else [(t, t.columns) for t in tables]
        for table, columns in targets:
            table.columns = [
                replace(c, gaps=(*c.gaps, code.strip())) if c in columns else c
                for c in table.columns
            ]
    for name in each(options.get("ignore")):
        for table, columns in find(tables, name, "--ignore", ","):
            table.columns = [column for column in table.columns if column not in columns]
    for table in tables:
        if not table.columns:
            raise InputError(f"{table.source} has no column left. Leave the file out.")
        _select_gauge(table, options)
        read_metadata(table)


def one_column_each(
    tables: Sequence[Table], options: Mapping[str, Any], usual: Mapping[str, str]
) -> dict[str, Any]:
    """The options, with lists of columns taken apart and with the usual columns that are there."""

    def exists(name: str) -> bool:
        return any(table.named(name) or table.listed(name, "+") for table in tables)

    found, columns = dict(options), dict[str, str]()
    for option, kind in (("precipitation", "precipitation"), ("inflow", "upstream")):
        names = each(found.pop(option, None))
        if len(names) == 1 and not exists(names[0]):  # A header may hold a comma itself.
            names = [name.strip() for name in names[0].split(",")]
        if len(names) > MAX_SERIES or len(set(names)) < len(names):
            raise InputError(f"--{option} takes up to {MAX_SERIES} different columns.")
        earlier = {key(usual[name]): name for name in series_of(kind, usual)}
        if all(key(name) in earlier for name in names):
            columns |= {earlier[key(name)]: name for name in names}
        else:
            columns |= {numbered(kind, number): name for number, name in enumerate(names, 1)}
        usual = {n: column for n, column in usual.items() if not names or n not in earlier.values()}
    for name, column in usual.items():
        if there := [one for one in (column, name) if exists(one)]:
            columns[name] = there[0]
    columns |= found.get("input", {})
    return found | {"input": columns} if columns else found


def find(
    tables: Sequence[Table], name: str, option: str, separator: str = "\n"
) -> list[tuple[Table, list[Column]]]:
    """The tables that have the column, or the list of columns, that an option names."""
    found = [(table, table.named(name) or table.listed(name, separator)) for table in tables]
    if not any(columns for _, columns in found):
        known = listing(column for table in tables for column in table.columns)
        unread = "".join(f", {name!r}" for table in tables for name in table.unread)
        raise InputError(f"{option}: there is no column {name!r}. The columns: {known}{unread}.")
    return [(table, columns) for table, columns in found if columns]


def _tells(column: Column) -> bool:
    """Words may give a unit or a variable. A code has served its purpose."""
    return not column.holds_numbers()


def _labels(column: Column) -> list[str]:
    return [label for label in dict.fromkeys(map(bare, column.text().unique())) if label]


def _some(labels: Sequence[str]) -> str:
    return ", ".join(map(repr, labels[:5])) + ", ..." * (len(labels) > 5)


def _keep(table: Table, column: Column, label: str) -> bool:
    text = column.text()
    if wanted := [one for one in text.unique() if bare(one) == bare(label)]:
        table.keep(text.isin(wanted).to_numpy())
    return bool(wanted)


def _select_gauge(table: Table, options: Options) -> None:
    """Keep one gauge's rows of a table that lists several."""
    for column in table.likely("gauge")[:1]:
        if options.get("gauge") is not None and _keep(table, column, str(options["gauge"])):
            return
        # A footer, whose lines each stand once in the first column, names no gauge.
        counts = column.text().value_counts(sort=False)
        gauges = [label for label in dict.fromkeys(map(bare, counts.index[counts > 1])) if label]
        if len(gauges) > 1 and key(column.header) != "id":
            raise InputError(
                f"{table.source} holds several gauges. Choose with --gauge from: {_some(gauges)}."
            )
