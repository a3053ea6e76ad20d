"""Writing files so that a crash leaves the old content or the new, never a part."""

import json
import math
import os
import stat
from pathlib import Path
from typing import Any
from uuid import uuid4

lazy import pandas as pd

from hydrobit.errors import HydrobitError


def write(path: Path, content: str | bytes, *, durable: bool = True) -> None:
    """A link is written through, and so is a pipe or a device that is ready to take it.

    A file that need not be `durable` may be damaged by a loss of power, and is quicker.
    """
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            with open(os.open(path, os.O_WRONLY | getattr(os, "O_NONBLOCK", 0)), "wb") as stream:  # noqa: PTH123
                os.set_blocking(stream.fileno(), True)
                stream.write(data)
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:100]}.{uuid4().hex[:8]}.part")
        try:
            with draft.open("wb") as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise unwritable(path, error) from error


def unwritable(path: Path, error: OSError) -> HydrobitError:
    return HydrobitError(
        f"Cannot write {path}: {error.strerror}. Make room or choose another place with --out."
    )


def to_csv(table: pd.DataFrame, *, index: bool = False) -> str:
    """CSV at full precision. Text that a spreadsheet would run as a formula is quoted."""
    safe = table.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        safe[column] = safe[column].map(_inert)
    return safe.to_csv(index=index, lineterminator="\n")


def _inert(cell: Any) -> Any:
    dangerous = isinstance(cell, str) and cell != "-" and cell.startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if dangerous else cell


def to_json(value: Any) -> str:
    """Strict JSON: a number that is not finite becomes null."""
    return json.dumps(json_values(value), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def json_values(value: Any) -> Any:
    """The value as it would be after saving and loading it."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): json_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [json_values(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
