"""`hydrobit simulate`."""

from pathlib import Path

from hydrobit.cli.data import DataOptions
from hydrobit.cli.options import Assignments, Flag, assigned, use_elements
from hydrobit.errors import InputError


def simulate(
    model: str,
    /,
    *files: Path,
    out: Path,
    values: Assignments = (),
    details: Flag = False,
    ensemble: Flag = False,
    from_state: Path | None = None,
    save_state: Path | None = None,
    elements: Path | None = None,
    force: Flag = False,
    data: DataOptions = DataOptions(),
) -> None:
    """Run a model on weather.

    Parameters
    ----------
    model
        A name, a model.toml, a result folder, or a structure typed as one line.
    files
        The weather. Discharge is not needed.
    out
        The CSV file to write, in mm per step.
    values
        NAME=VALUE gives a parameter. Repeat it for more.
    details
        Add every flux and storage.
    ensemble
        Add a saved result's ensemble and its 90% band.
    from_state
        Continue from a state that --save-state wrote.
    save_state
        Write the state after the last step to this JSON file.
    elements
        A TOML file that declares elements of your own.
    force
        Replace a file that is not an earlier output of this command.
    """
    from hydrobit.models.toml_io import model_file
    from hydrobit.runtime.files import protect, write_table
    from hydrobit.uses import simulate as running

    if ensemble and (values or from_state or save_state):
        raise InputError(
            "--ensemble runs saved models from the start. Leave out --set and the state options."
        )
    inputs = [*files, model_file(model), elements]
    protect(out, [*inputs, from_state, save_state])
    if save_state:
        protect(save_state, inputs)
    for path, opening in ((out, b"date,simulated"), (save_state, b'"structure"')):
        if path and not force and path.is_file():
            with path.open("rb") as file:
                start = file.read(40)
            if start and opening not in start:
                raise InputError(
                    f"{path} holds something that simulate did not write. "
                    "Choose another name, or replace it with --force."
                )
    use_elements(elements)
    record, parameters = data.read(files), assigned(values)
    if details or from_state or save_state:
        whole = running.run(model, record, parameters, from_state=from_state)
        table = whole.details if details else whole.details[["simulated"]]
    else:
        table = running.simulate(model, record, parameters).to_frame()
    if ensemble:
        table = running.forecast(model, record).join(table.drop(columns="simulated"))
    write_table(out, table, index=True)
    if save_state:
        whole.state.save(save_state)
