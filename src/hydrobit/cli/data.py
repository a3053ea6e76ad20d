"""The options for reading data, shared by all commands."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from hydrobit import records
from hydrobit.errors import InputError
from hydrobit.records.options import Options

if TYPE_CHECKING:
    from hydrobit.records import Record


@Parameter(name="*", group="Data", negative=())
@dataclass(frozen=True, kw_only=True)
class DataOptions(Options):
    __doc__ = Options.__doc__

    example: Annotated[
        bool, Parameter(help="Use the Fulda at Grebenau, 1979 to 1988, in place of files.")
    ] = False

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as keywords of `hydrobit.read`."""
        return {
            name: value
            for name, value in asdict(self).items()
            if name != "example" and value is not None and value is not False
        }

    def read(self, files: Sequence[Path]) -> "Record":
        if self.example == bool(files):
            raise InputError("Give either the catchment's data files or --example.")
        if self.example:
            return records.example(**self.keywords())
        return records.read(*files, **self.keywords())
