"""Reading files of a known layout. It loads pydantic, so import it where a file is opened."""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from hydrobit.errors import InputError

MAX_BYTES = 5_000_000
Table = dict[str, Any]


class Schema(BaseModel, extra="forbid", allow_inf_nan=False):
    """A table of a file, which takes no entries but its own."""


def read_small(path: Path) -> str:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"It is over the limit of {MAX_BYTES:,} bytes.")
    return path.read_text(encoding="utf-8-sig")


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(read_small(path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"It is not valid TOML in UTF-8: {error}.") from None


def migrated(table: Table, migrations: Sequence[Callable[[Table], Table]], assumed: int) -> Table:
    """The table in the newest format. The first of the migrations leads from format 1 to 2."""
    number, newest = table.pop("format", assumed), len(migrations) + 1
    if type(number) is not int or not 1 <= number <= newest:
        raise InputError(f"It has format {number!r}, and this hydrobit reads {newest}. Upgrade it.")
    for migrate in migrations[number - 1 :]:
        table = migrate(table)
    return table


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn whatever is wrong with a file into one line that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except ValidationError as error:
        faults = (
            ".".join(str(key + 1 if isinstance(key, int) else key) for key in fault["loc"])
            + ": " * bool(fault["loc"])
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()[:3]
        )
        raise InputError(" ".join(f"{path}: {'; '.join(faults)}.".split())) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        SyntaxError,
        RecursionError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged, or not of the expected kind: {cause}.") from None
