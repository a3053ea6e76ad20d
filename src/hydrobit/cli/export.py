"""`hydrobit export`."""

from pathlib import Path

from hydrobit.cli.options import Assignments, assigned, use_elements
from hydrobit.export import Language


def export(
    model: str,
    /,
    *,
    to: Language,
    out: Path,
    values: Assignments = (),
    elements: Path | None = None,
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
    elements
        A TOML file that declares elements of your own.
    """
    from hydrobit.export import source_code
    from hydrobit.models.toml_io import model_file
    from hydrobit.runtime.files import protect, write_text

    protect(out, [model_file(model), elements])
    use_elements(elements)
    write_text(out, source_code(model, to, assigned(values)))
