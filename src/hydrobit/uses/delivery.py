"""Writing a use's table, and its page or figure."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from hydrobit.errors import InputError
from hydrobit.runtime.files import to_csv
from hydrobit.runtime.keywords import File
from hydrobit.runtime.outputs import Outputs
lazy from hydrobit.report.use_pages import Page

_ENDINGS = (".html", ".png", ".svg", ".pdf")


class Delivery:
    """The files that a use will write. They are checked at once, before any work is done."""

    def __init__(
        self, out: File | None, report: File | None, force: bool, inputs: Sequence[Path]
    ) -> None:
        self._out, self._report = (Path(path) if path else None for path in (out, report))
        if self._report and self._report.suffix.lower() not in _ENDINGS:
            raise InputError(f"The name of --report must end in one of {', '.join(_ENDINGS)}.")
        self._files = {
            path: Outputs.of_file(path, force, [*inputs, other])
            for path, other in ((self._out, self._report), (self._report, self._out))
            if path
        }

    def write(self, table: pd.DataFrame, page: Callable[[], Page]) -> None:
        """The page is made only if it is wanted, since its libraries take long to load."""
        if path := self._out:
            self._files[path].write({path.name: to_csv(table, index=True)})
        if path := self._report:
            kind = path.suffix.lower()[1:]
            content = page().html() if kind == "html" else page().figures[0].image(kind)
            self._files[path].write({path.name: content})
