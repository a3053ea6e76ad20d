"""The one rule for what a command may overwrite.

Without `force`, a file is replaced only if hydrobit wrote it and nobody has changed it since.
An input is never replaced. A ledger holds the digest of each file that was written.
"""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path

from platformdirs import user_state_path

from hydrobit.errors import HydrobitError, InputError
from hydrobit.runtime.files import write


@dataclass(frozen=True)
class Outputs:
    """The files that a command may write in one folder."""

    folder: Path
    ledger: Path
    force: bool
    inputs: tuple[Path, ...]

    @classmethod
    def in_folder(cls, folder: Path, force: bool, inputs: Iterable[Path | None] = ()) -> Outputs:
        """A result folder keeps its own ledger, and so can be moved."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder as --out.")
        return cls(folder, folder / ".hydrobit" / "written.json", force, (*filter(None, inputs),))

    @classmethod
    def of_file(cls, path: Path, force: bool, inputs: Iterable[Path | None] = ()) -> Outputs:
        """A single file's ledger lies in the user's own folder, so that it litters no other."""
        name = sha256(bytes(path.absolute().parent.resolve() / path.name)).hexdigest()[:32]
        ledger = user_state_path("hydrobit") / "written" / f"{name}.json"
        outputs = cls(path.parent, ledger, force, (*filter(None, inputs),))
        outputs.check([path.name])
        return outputs

    def check(self, names: Iterable[str]) -> None:
        """Refuse before any work is done."""
        for name in names:
            path = self.folder / name
            if path.is_dir():
                raise InputError(
                    f"{path} is a folder, where a file is to be written. Choose another name."
                )
            if any(_same(path, source) for source in self.inputs):
                raise InputError(f"{path} is also used as another file here. Choose another name.")
            if path.is_file() and path.stat().st_size and not self.force and not self.wrote(name):
                raise InputError(
                    f"{path} was changed or written by someone else, and would be replaced. "
                    "Choose another --out, or replace it with --force."
                )

    def may_write(self, names: Iterable[str]) -> bool:
        try:
            self.check(names)
        except InputError:
            return False
        return True

    def wrote(self, name: str) -> bool:
        """Whether the file is there just as hydrobit wrote it."""
        return _digest(self.folder / name) in self._written().get(name, ())

    def write(self, files: Mapping[str, str | bytes]) -> None:
        """In this order. The ledger comes first and keeps the old digests, in case of a crash."""
        self.check(files)
        written = self._written()
        for name, content in files.items():
            digest = sha256(content.encode() if isinstance(content, str) else content).hexdigest()
            written[name] = [digest, *[_digest(self.folder / name)] * self.wrote(name)]
        with suppress(HydrobitError):  # Without a ledger, the next run asks for --force.
            write(self.ledger, json.dumps(written))
        for name, content in files.items():
            write(self.folder / name, content)

    def remove(self, names: Iterable[str]) -> None:
        self.check(names := list(names))
        for name in names:
            (self.folder / name).unlink(missing_ok=True)

    def _written(self) -> dict[str, list[str]]:
        try:
            return {name: list(seen) for name, seen in json.loads(self.ledger.read_bytes()).items()}
        except OSError, ValueError, TypeError, AttributeError:
            return {}


def _digest(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return one.absolute() == other.absolute()
