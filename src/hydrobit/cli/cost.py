"""`hydrobit cost`."""

import math
from typing import Any, Literal

from hydrobit.cli.options import Flag
from hydrobit.runtime.files import to_json
lazy from hydrobit.cost import meter as measuring

_FILES_SHOWN = 8


def cost(
    *command: str,
    meter: Literal["io", "memory", "both"] = "both",
    repeats: int = 3,
    steps: int = 1,
    baseline: str | None = None,
    time_limit: float = 3600,
    drop_cache: Flag = False,
    json: Flag = False,
) -> None:
    """Count the bits that any program moves: hydrobit cost -- python model.py

    Parameters
    ----------
    command
        The program and its arguments, after --. No shell sees them.
    meter
        io counts reads and writes with strace; memory counts loads and stores with Valgrind.
    repeats
        Runs under each meter.
    steps
        Divide every count by this number of time steps.
    baseline
        A command, in quotes, whose counts are subtracted: "python -c pass".
    time_limit
        Seconds that one run may take.
    drop_cache
        Empty the whole system's page cache before each run. Needs root.
    json
        Print JSON, with every file.
    """
    result = measuring.cost(
        command,
        meter=meter,
        repeats=repeats,
        steps=steps,
        baseline=baseline,
        time_limit=time_limit,
        drop_cache=drop_cache,
    )
    print(to_json(result) if json else _text(result), end="")


def _text(result: dict[str, Any]) -> str:
    per_step = result["steps"] > 1
    unit, decimals = ("bits a step", 1) if per_step else ("bits", 0)

    def row(label: str, value: float, remark: str = "") -> str:
        return f"{label:<16}{value:>20,.{decimals}f}  {remark}".rstrip()

    def total(label: str, counts: dict[str, Any]) -> str:
        spread = f" ± {counts['spread_bits']:,.{decimals}f} over {result['repeats']} runs"
        return row(
            label, counts["total_bits"], unit + spread * (not math.isnan(counts["spread_bits"]))
        )

    lines = []
    if io := result.get("io"):
        lines += [total("I/O", io), row("  read", io["read_bits"])]
        lines += [row("  written", io["write_bits"]), "By part"]
        lines += [row(f"  {part}", bits) for part, bits in io["parts"].items() if bits]
        lines += ["Largest files"]
        lines += [
            row(f"  {file['part']}", file["bits"], f"{file['access']:<5} {file['file']}")
            for file in io["files"][:_FILES_SHOWN]
        ]
    if memory := result.get("memory"):
        lines += [total("Memory", memory), row("  loaded", memory["load_bits"])]
        lines += [row("  stored", memory["store_bits"])]
        lines += [row("Instructions", memory["instructions"], "a step" * per_step)]
    return "\n".join(lines) + "\n"
