"""`hydrobit compare`."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from cyclopts import Parameter

lazy from hydrobit.comparison import comparison
lazy from hydrobit.comparison.comparison import Comparison

_SHOWN = {
    "information_loss": ("loss", ".4f"),
    "paper_information_loss": ("paper's", ".2f"),
    "code_length": ("code length", ".4f"),
    "nse": ("NSE", ".3f"),
    "io_bits": ("I/O", ",.0f"),
    "paper_io_bits": ("paper's", ",.0f"),
    "memory_bits": ("memory", ",.0f"),
    "formula_memory_bits": ("formula memory", ",.0f"),
    "size_bits": ("size", ",.0f"),
    "description_bits": ("description", ",.0f"),
}


@Parameter(name="*", negative=())
@dataclass(frozen=True, kw_only=True)
class MeterOptions:
    """How to meter a set of models.

    Parameters
    ----------
    meter
        io uses strace. memory uses Valgrind, which runs a program tens of times slower.
    repeats
        Runs of each model under each meter.
    time_limit
        Seconds that one run may take.
    force
        Replace a different result in the folder.
    """

    meter: Literal["io", "memory", "both", "none"] = "both"
    repeats: int = 1
    time_limit: float = 3600
    force: bool = False

    def keywords(self) -> dict[str, Any]:
        return asdict(self) | {"progress": lambda message: print(message, file=sys.stderr)}


DEFAULTS = MeterOptions()


def compare(
    models: Path, /, *, out: Path = Path("comparison"), options: MeterOptions = DEFAULTS
) -> int:
    """Compare programs and hydrobit models by loss, cost and size, in bits.

    The file's commands run with your rights, so read it first. Its tables are:
    [observations] with file and column, or with record;
    [[program]] with name, command and output, and perhaps column and files;
    [[hydrobit]] with name and model, and perhaps parameters.

    Parameters
    ----------
    models
        The TOML file. Paths in it start from its folder.
    out
        The folder for the table and the figure.
    """
    return show(comparison.compare(models, out=out, **options.keywords()), out)


def show(result: Comparison, out: Path) -> int:
    """Print the models from the shortest code length to the longest. 1 if any failed."""
    table = result.table.sort_values("code_length", kind="stable")
    shown = [column for column in _SHOWN if column in table and table[column].notna().any()]
    cells = table[["model"]].assign(
        **{
            column: table[column].map(f"{{:{_SHOWN[column][1]}}}".format, "ignore").fillna("-")
            for column in shown
        },
        front=table["pareto"].map({True: "*", False: ""}),
    )
    header = ["model", *(_SHOWN[column][0] for column in shown), "front"]
    print(cells.to_string(index=False, header=header))
    print("\nSize and description length are in bits; losses and costs in bits a step.")
    print(
        f"The observations' entropy is {result.summary['entropy']:.4f} "
        f"in {result.summary['bins']} bins. Saved in {out}"
    )
    for model, status, notes in result.table[["model", "status", "notes"]].to_numpy():
        if notes:
            print(f"Warning: model {model}: {notes}", file=sys.stderr)
        if status != "ok":
            print(f"Error: model {model}: {status}", file=sys.stderr)
    return int((table["status"] != "ok").any())
