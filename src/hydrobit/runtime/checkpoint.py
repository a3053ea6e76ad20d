"""Checkpoints: a folder's finished pieces of work, kept so that a rerun skips them."""

import json
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from hydrobit.errors import InputError
from hydrobit.runtime.files import json_values, to_json, unwritable, write


class AnotherRunError(InputError):
    """A folder holds a run of other data or settings."""


class Checkpoint:
    """Locks a folder for one run, and remembers what that run has computed.

    A run is deterministic, so resuming is replaying it with the finished pieces recalled.
    `identity` holds all that the result depends on. Without a folder nothing is stored.
    """

    def __init__(
        self, folder: Path | None, identity: Mapping[str, Any], force: bool = False
    ) -> None:
        self.folder, self.force = folder, force
        self.identity = json_values(dict(identity))
        self._entries: dict[str, Any] = {}
        self._writing = threading.Lock()

    def __enter__(self) -> Self:
        if self.folder is None:
            return self
        home = self.folder / ".hydrobit"
        self._path = home / "journal.jsonl"
        self._lock = FileLock(home / "lock", timeout=0)
        try:
            home.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is using {self.folder}. Wait for it, or choose another --out."
            ) from None
        except OSError as error:
            raise unwritable(self.folder, error) from error
        try:
            self._open(home / "run.json")
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self.folder is not None:
            self._lock.release()

    def _open(self, claim: Path) -> None:
        earlier = claim_of(claim.parent.parent)
        if earlier != self.identity:
            if earlier is not None and not self.force:
                keys = {*earlier, *self.identity}
                changed = sorted(k for k in keys if earlier.get(k) != self.identity.get(k))
                raise AnotherRunError(
                    f"{self.folder} holds a run with other {', '.join(changed)}. "
                    "Choose another --out, or replace it with --force."
                )
            self.discard()
            write(claim, to_json(self.identity))
        if self._path.exists():
            lines = map(_decode, self._path.read_bytes().splitlines())
            self._entries = dict(line for line in lines if _is_entry(line))

    def __contains__(self, key: str) -> bool:
        return key in self._entries

    def recall(self, key: str, compute: Callable[[], Any]) -> Any:
        """The stored value of `key`, computed and stored first if there is none."""
        if key in self._entries:
            return self._entries[key]
        value = compute()
        if self.folder is not None:
            try:
                # The line break comes first, so that a line torn by a crash spoils no other.
                with self._writing, self._path.open("a", encoding="utf-8") as file:
                    file.write("\n" + json.dumps([key, value]))
            except OSError as error:
                raise unwritable(self._path, error) from error
            self._entries[key] = value
        return value

    def discard(self) -> None:
        """Forget the pieces, once the result that they led to is saved."""
        if self.folder is not None:
            self._path.unlink(missing_ok=True)


def claim_of(folder: Path) -> dict[str, Any] | None:
    """The identity of the run that a folder belongs to."""
    claim = folder / ".hydrobit" / "run.json"
    if not claim.exists():
        return None
    return found if isinstance(found := _decode(claim.read_bytes()), dict) else {}


def _is_entry(line: Any) -> bool:
    return isinstance(line, list) and len(line) == 2 and isinstance(line[0], str)


def _decode(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return None
