"""Progress on standard error, and results on standard output."""

import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.table import Table
lazy import pandas as pd
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

lazy from hydrobit.records import Record, describe
lazy from hydrobit.results.result import Result


def say(text: str) -> None:
    print(text, file=sys.stderr)


def as_typed() -> str:
    return shlex.join(["hydrobit", *sys.argv[1:]])


def introduce(record: Record) -> None:
    for line in describe(record):
        say(line)
    for note in record.warnings:
        say(f"Warning: {note}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float, str], None]]:
    """A bar in a terminal, and elsewhere a line for each fifth of the work."""
    console = Console(stderr=True, markup=False)
    if not console.is_terminal:
        shown = {0}

        def line(share: float, text: str) -> None:
            if int(share * 5) not in shown:
                shown.add(int(share * 5))
                say(f"{label} {share:.0%}: {text}")

        yield line
        return
    status = TextColumn("{task.description}", markup=False)
    with Progress(
        label, BarColumn(), TimeElapsedColumn(), status, console=console, transient=True
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, text: bar.update(task, completed=share, description=text)


def show_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    rows = list(rows)
    table = Table(box=None, pad_edge=False)
    for column, heading in enumerate(headings):
        numeric = any(isinstance(row[column], int | float) for row in rows)
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    width = None if sys.stdout.isatty() else 200
    console = Console(markup=False, highlight=False, emoji=False, width=width)
    with console.capture() as shown:
        console.print(table)
    print(shown.get())


def show_frame(frame: pd.DataFrame) -> None:
    show_table([str(name) for name in frame.columns], frame.astype(object).to_numpy().tolist())


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None or value != value:
        return ""
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def show_result(result: Result) -> None:
    summary, model = result.summary, result.summary["model"]
    print(f"\n{model['name'] + ': ' if model['name'] else ''}{model['structure']}\n")
    details = model["parameter_details"]
    show_table(
        ("Parameter", "Value", "Unit", "Meaning"),
        ((n, v, details[n]["unit"], details[n]["meaning"]) for n, v in model["parameters"].items()),
    )
    kinds = {"simulated": "model", "ensemble": "ensemble", "baseline": "calendar-day mean"}
    shown = ("nse", "kge", "log_nse", "bias", "code_length")
    show_table(
        ("Period", "Flow", "NSE", "KGE", "log NSE", "Bias %", "Bits a step"),
        (
            (period, label, *(by[kind][name] and round(by[kind][name], 3) for name in shown))
            for period, by in result.scores.items()
            for kind, label in kinds.items()
            if kind in by and (kind != "ensemble" or summary["ensemble"])
        ),
    )
    rivals = result.candidates.iloc[1:].dropna(subset="name")
    if len(rivals) and (column := f"{list(result.scores)[-1]}_nse") in rivals:
        best = rivals.sort_values(column, ascending=False).head(3)
        heading = f"NSE in {list(result.scores)[-1]}"
        show_table(("Named model", heading), zip(best["name"], best[column].round(3), strict=True))
    if "objectives" in result.tables:
        show_frame(
            result.tables["objectives"][["sis", "nse", "kge", "name", "parameters"]].reset_index()
        )
    print(
        ", ".join(
            f"{name} {span}" for name, span in summary["periods"].items() if span
        ).capitalize()
    )
    under = f" ({bits:.0f} under the prior)" if (bits := model.get("prior_bits")) else ""
    print(
        f"Size {model['size_bits']:.0f} bits{under}. Cost a step: "
        f"{model['operations']} operations, {model['memory_bits']:,} bits of memory traffic."
    )
    print(
        f"Structures tried: {summary['structures_tried']}. Evaluations: {summary['evaluations']:,}."
    )
    for caution in summary["cautions"]:
        say(f"Warning: {caution}")
