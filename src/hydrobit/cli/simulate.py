"""`hydrobit simulate`."""

from pathlib import Path
from typing import Unpack

from hydrobit.cli.options import Assignments, Flag, assigned, data_of
from hydrobit.errors import InputError
from hydrobit.fitting.settings import WeatherOptions
lazy from hydrobit.models.source import model_file
lazy from hydrobit.results.network import is_network
lazy from hydrobit.runtime.files import to_csv
lazy from hydrobit.runtime.outputs import Outputs
lazy from hydrobit.uses import simulate as running


def simulate(
    model: str,
    /,
    *files: Path,
    out: Path,
    values: Assignments = (),
    details: Flag = False,
    ensemble: Flag = False,
    members: Flag = False,
    flow_unit: str | None = None,
    from_state: Path | None = None,
    save_state: Path | None = None,
    cold: Flag = False,
    force: Flag = False,
    **options: Unpack[WeatherOptions],
) -> None:
    """Run a model on weather.

    Parameters
    ----------
    model
        A name, a model.toml, a result's or a network's folder, or a structure typed as one line.
    files
        The weather, by default a result's own. Discharge is not needed. A network takes a manifest.
    out
        The CSV file to write.
    values
        NAME=VALUE gives a parameter. Repeat it for more.
    details
        Add every flux and storage.
    ensemble
        Add a saved result's ensemble and its 90% band.
    members
        Add those, and the flow of each structure in the ensemble.
    flow_unit
        Such as m3/s. By default mm per step, in which --details stay.
    from_state
        Continue from a state that --save-state wrote.
    save_state
        Write the state after the last step to this JSON file.
    cold
        Start a result from the model's initial state, and not from its state at that date.
    force
        Replace a file that hydrobit did not write, or that was changed since.
    """
    ensemble = ensemble or members
    if ensemble and (values or from_state or save_state):
        option = "--members" if members else "--ensemble"
        raise InputError(f"{option} runs the saved models. Leave out --set and the state options.")
    data = data_of(files, options) if files or "example" in options else None
    parameters = assigned(values)
    if is_network(model):
        if values or details or members or from_state or save_state:
            raise InputError("A network gives its gauges' flows. Of the rest, it takes --ensemble.")
        own = (file for file in Path(model).rglob("*") if file.is_file())
        target = Outputs.of_file(out, force, [*files, *own])
        flows = running.along_river(
            model, data, ensemble=ensemble, cold=cold, flow_unit=flow_unit, **options
        )
        return target.write({out.name: to_csv(flows, index=True)})
    inputs = [*(data or ()), *running.source_files(model), model_file(options.get("elements"))]
    flow_file = Outputs.of_file(out, force, [*inputs, from_state, save_state])
    state_file = Outputs.of_file(save_state, force, inputs) if save_state else None
    if details or from_state or save_state:
        whole = running.run(
            model,
            data,
            parameters,
            from_state=from_state,
            cold=cold,
            flow_unit=flow_unit,
            **options,
        )
        table = whole.details if details else whole.details[["simulated"]]
    elif not ensemble:
        flow = running.simulate(model, data, parameters, cold=cold, flow_unit=flow_unit, **options)
        table = flow.to_frame()
    if ensemble:
        band = running.with_ensemble(
            model, data, cold=cold, members=members, flow_unit=flow_unit, **options
        )
        table = band.join(table.drop(columns="simulated")) if details else band
    flow_file.write({out.name: to_csv(table, index=True)})
    if save_state and state_file:
        state_file.write({save_state.name: whole.state.to_json()})
