"""`hydrobit export`."""

from pathlib import Path
from typing import Unpack

from hydrobit.cli.options import Assignments, Flag, assigned
from hydrobit.export import Language
from hydrobit.fitting.settings import ElementOptions
lazy from hydrobit.export import source_code
lazy from hydrobit.models import source
lazy from hydrobit.runtime.outputs import Outputs


def export(
    model: str,
    /,
    *,
    to: Language,
    out: Path,
    values: Assignments = (),
    force: Flag = False,
    **options: Unpack[ElementOptions],
) -> None:
    """Write a model as a stand-alone program, or as equations.

    Parameters
    ----------
    model
        A name, a model.toml, a result folder, or a structure typed as one line.
    to
        A Python script that needs only NumPy, a C99 program, or a LaTeX document.
    out
        The file to write.
    values
        NAME=VALUE gives a parameter. Repeat it for more. LaTeX needs none.
    force
        Replace a file that hydrobit did not write, or that was changed since.
    """
    outputs = Outputs.of_file(out, force, map(source.model_file, (model, options.get("elements"))))
    outputs.write({out.name: source_code(source.model(model, **options), to, assigned(values))})
