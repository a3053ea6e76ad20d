"""Writing files so that a crash leaves the old content or the new, never a part."""

import json
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from hydrobit.errors import HydrobitError, InputError

if TYPE_CHECKING:
    import pandas as pd


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_bytes(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{path.name}.{uuid4().hex[:8]}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(path, error) from error


def protect(output: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse to write over a file that the same command reads."""
    for path in filter(None, inputs):
        if path.resolve() == output.resolve():
            raise InputError(f"{output} is also used as another file here. Choose another name.")


def unwritable(path: Path, error: OSError) -> HydrobitError:
    return HydrobitError(
        f"Cannot write {path}: {error.strerror}. Make room or choose another place with --out."
    )


def write_table(path: Path, table: "pd.DataFrame", *, index: bool = False) -> None:
    """Write CSV at full precision. Text that a spreadsheet would run as a formula is quoted."""
    safe = table.rename(columns=_inert)
    for column in safe.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        safe[column] = safe[column].map(_inert)
    write_text(path, safe.to_csv(index=index, lineterminator="\n"))


def _inert(cell: Any) -> Any:
    dangerous = isinstance(cell, str) and cell != "-" and cell.startswith(tuple("=+-@\t\r"))
    return f"'{cell}" if dangerous else cell


def to_json(value: Any) -> str:
    """Strict JSON: a number that is not finite becomes null."""
    return json.dumps(_plain(value), indent=2, ensure_ascii=False, allow_nan=False) + "\n"


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
