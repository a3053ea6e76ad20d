"""Any model behind the Basic Model Interface, stepped by the engine."""

import math
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pydantic import Field, NaiveDatetime

from hydrobit import records
from hydrobit.engine.compiled import compiled
from hydrobit.engine.inputs import Array, inputs_from, inputs_of
from hydrobit.engine.simulation import parameter_sets
from hydrobit.errors import HydrobitError, InputError, optional, unknown
from hydrobit.models import source
from hydrobit.models.wiring import wire
from hydrobit.records.variables import VARIABLES, variable
from hydrobit.runtime.schema import Schema, blaming, read_small, read_toml

Interface: Any = optional("bmipy", "bmi").Bmi

DISCHARGE = VARIABLES["discharge"].standard_name
DEPTH = "land_surface_water__runoff_depth"
"""The discharge in m a step, as NextGen takes a module's main output."""
_DAY = 86400.0
_OPEN_END = 200 * 365 * _DAY
"""The end of a run without data: far off, and yet a date that every calendar library can hold."""


class Configuration(Schema):
    model: str
    parameters: dict[str, float] = {}
    elements: str | None = None
    data: str | list[str] | None = None
    read: dict[str, Any] = {}
    start: date | NaiveDatetime | None = None
    step_seconds: float | None = Field(None, ge=60)
    dated_time: bool = False
    longitude: float = 0
    latitude: float = 0


def _configuration(path: Path) -> Configuration:
    with blaming(path):
        if path.suffix.lower() in (".yaml", ".yml"):
            yaml = optional("yaml", "bmi")
            try:
                settings = Configuration.model_validate(yaml.safe_load(read_small(path)))
            except yaml.YAMLError as error:
                raise InputError(" ".join(str(error).split())) from None
        else:
            settings = Configuration.model_validate(read_toml(path))
        if (bool(settings.start), bool(settings.step_seconds)) != (not settings.data,) * 2:
            raise InputError("It needs either data, or start and step_seconds.")
    return settings


class Bmi(Interface):  # type: ignore[misc]
    """A catchment as one point. Fluxes are means over a step, in mm a day.

    The inputs hold the weather of the coming step, and the outputs the end of the last.
    """

    def initialize(self, config_file: str) -> None:
        self._settings = settings = _configuration(Path(config_file))
        home, reading = Path(config_file).parent, dict(settings.read)
        library = source.library_with(
            settings.elements and home / settings.elements, reading.get("input", ())
        )
        file = source.model_file(str(home / settings.model))
        self._model = model = source.model(file or settings.model, elements=library)
        self._engine, self._wiring = compiled(model, 1), wire(model)
        own = {
            name: unit for element in model.own_elements for name, unit in element.inputs.items()
        }
        known = map(variable, {**VARIABLES, **own})
        self._inputs = {
            v.standard_name or v.name: v for v in known if v.name in self._wiring.weather
        }
        self._record, self._steps = None, 0
        if settings.data:
            files = [settings.data] if isinstance(settings.data, str) else settings.data
            needed = {name: name for name in self._wiring.weather - VARIABLES.keys()}
            reading["input"] = needed | reading.get("input", {})
            self._record = record = records.read(*(home / file for file in files), **reading)
            inputs_of(record).check(model)
            self._start, self._step = record.dates[0], record.step.total_seconds()
        else:
            self._start, self._step = pd.Timestamp(str(settings.start)), settings.step_seconds or 0

        by_kind = {"water": "mm d-1", "temperature": "degC"}
        self._units = {
            n: by_kind.get(v.kind) or own.get(v.name) or "1" for n, v in self._inputs.items()
        }
        self._outputs = (DISCHARGE, DEPTH, *list(self._wiring.outputs)[1:])
        self._units |= dict.fromkeys(self._outputs, "mm d-1") | {DEPTH: "m"}
        self._units |= dict.fromkeys(self._wiring.storages, "mm")
        self._values = {name: np.zeros(1) for name in self._units}
        # A parameter can share its name with a flux, as `soil_percolation` might. The flux wins.
        self._parameters = dict(
            zip(model.definitions, parameter_sets(model, settings.parameters).T, strict=True)
        )
        self._values = self._parameters | self._values
        self._units = {name: p.unit for name, p in model.definitions.items()} | self._units
        self._state: dict[str, Array] = {}
        self._start_afresh()
        self._load_weather()

    def _sets(self) -> Array:
        return parameter_sets(self._model, {n: value[0] for n, value in self._parameters.items()})

    def _start_afresh(self) -> None:
        """The initial state follows the parameters, except for storages that were set."""
        calm = inputs_from({name: [] for name in self._wiring.weather}, self._step / _DAY, 0, 0)
        earlier, self._state = (
            self._state,
            self._engine.run(self._sets(), calm, outputs=tuple(self._wiring.outputs)).state,
        )
        for name in self._wiring.storages:
            if self._values[name] == earlier.get(name, 0):
                self._values[name][:] = self._state[name]

    def _load_weather(self) -> None:
        """The record's next row. Without a record, what was set stays, and nothing is assumed."""
        for name, known in self._inputs.items():
            if self._record is not None and self._steps < len(self._record):
                value = self._record.data[known.name].iat[self._steps]
                self._values[name][0] = value / self._scale(name)
            elif not self._steps:
                self._values[name][0] = math.nan

    def _scale(self, name: str) -> float:
        """From this interface's unit to a record's."""
        is_flux = (
            self._inputs[name].is_water
            if name in self._inputs
            else name not in self._wiring.storages
        )
        return self._step / _DAY if is_flux else 1

    def update(self) -> None:
        if self.get_current_time() >= self.get_end_time():
            raise InputError("The data have no further step. Stop at get_end_time().")
        for name in (*self._inputs, *self._wiring.storages):
            known = self._inputs.get(name)
            least, most = known.limits if known else (self._wiring.storages[name], 1e12)
            if not least <= (value := self._values[name][0]) * self._scale(name) <= most:
                raise InputError(f"{name} cannot be {value:g} {self._units[name]}. Use set_value.")
        if not self._steps:
            self._start_afresh()
        weather = {
            v.name: self._values[name] * self._scale(name) for name, v in self._inputs.items()
        }
        day = (self._start.timestamp() + self.get_current_time()) / _DAY
        step = self._engine.run(
            self._sets(),
            inputs_from(weather, self._step / _DAY, 1, day),
            state=self._state | {name: self._values[name] for name in self._wiring.storages},
            outputs=tuple(self._wiring.outputs),
        )
        if not np.isfinite(step.discharge).all():
            raise HydrobitError(f"{self._model.title} overflows. Use smaller parameters.")
        self._values[DEPTH][:] = step.discharge[0] / 1000
        for name, series in zip((DISCHARGE, *self._outputs[2:]), step.series.values(), strict=True):
            self._values[name][:] = series[0] / self._scale(name)
        self._state, self._steps = step.state, self._steps + 1
        self._load_weather()

    def update_until(self, time: float) -> None:
        steps = (time - self.get_current_time()) / self._step
        if (
            not (-1e-6 < steps < math.inf and abs(steps - round(steps)) < 1e-6)
            or time > self.get_end_time()
        ):
            raise InputError(
                f"The time {time:g} s is no whole number of steps of {self._step:g} s between "
                f"now, {self.get_current_time():g} s, and the end, {self.get_end_time():g} s."
            )
        for _ in range(round(steps)):
            self.update()

    def finalize(self) -> None:
        """Nothing is held open."""

    def get_component_name(self) -> str:
        return "hydrobit"

    def get_input_var_names(self) -> tuple[str, ...]:
        return tuple(self._inputs)

    def get_output_var_names(self) -> tuple[str, ...]:
        return self._outputs

    def get_input_item_count(self) -> int:
        return len(self.get_input_var_names())

    def get_output_item_count(self) -> int:
        return len(self.get_output_var_names())

    def get_var_units(self, name: str) -> str:
        self.get_value_ptr(name)
        return self._units[name]

    def get_var_type(self, name: str) -> str:
        return str(self.get_value_ptr(name).dtype)

    def get_var_itemsize(self, name: str) -> int:
        return self.get_value_ptr(name).itemsize

    def get_var_nbytes(self, name: str) -> int:
        return self.get_value_ptr(name).nbytes

    def get_var_grid(self, name: str) -> int:
        return 0

    def get_var_location(self, name: str) -> str:
        return "node"

    def get_start_time(self) -> float:
        return 0.0

    def get_current_time(self) -> float:
        return self._steps * self._step

    def get_end_time(self) -> float:
        return _OPEN_END if self._record is None else len(self._record) * self._step

    def get_time_step(self) -> float:
        return self._step

    def get_time_units(self) -> str:
        return f"seconds since {self._start}" if self._settings.dated_time else "s"

    def get_value_ptr(self, name: str) -> Array:
        if name not in self._values:
            raise unknown("variable", name, self._values)
        return self._values[name]

    def get_value(self, name: str, dest: Array) -> Array:
        dest[:] = self.get_value_ptr(name)
        return dest

    def get_value_at_indices(self, name: str, dest: Array, inds: Array) -> Array:
        dest[:] = self.get_value_ptr(name)[inds]
        return dest

    def set_value(self, name: str, src: Array) -> None:
        self.set_value_at_indices(name, np.zeros(1, int), src)

    def set_value_at_indices(self, name: str, inds: Array, src: Array) -> None:
        in_transit = [
            f"{s.label}_{n}" for s in self._wiring.stages for n in s.equations.in_transit.values()
        ]
        settable = [
            *self._inputs,
            *(name for name in self._wiring.storages if name not in in_transit),
        ]
        if name in self._parameters:
            parameter_sets(
                self._model,
                {n: v[0] for n, v in self._parameters.items()} | {name: np.ravel(src)[0]},
            )
            self._parameters[name][inds] = src
            if not self._steps:
                self._start_afresh()
        elif name in settable:
            self._values[name][inds] = src
        else:
            raise unknown("input, storage or parameter", name, [*settable, *self._parameters])

    def get_grid_type(self, grid: int) -> str:
        return "scalar"

    def get_grid_rank(self, grid: int) -> int:
        return 0

    def get_grid_size(self, grid: int) -> int:
        return 1

    get_grid_node_count = get_grid_size
    get_grid_edge_count = get_grid_face_count = get_grid_rank

    def get_grid_shape(self, grid: int, shape: Array) -> Array:
        shape[:] = 1
        return shape

    def get_grid_x(self, grid: int, x: Array) -> Array:
        x[:] = self._settings.longitude
        return x

    def get_grid_y(self, grid: int, y: Array) -> Array:
        y[:] = self._settings.latitude or (self._record and self._record.latitude) or 0
        return y

    def _no_geometry(self, grid: int, values: Array) -> NoReturn:
        raise NotImplementedError("A lumped catchment is one point, which has no further geometry.")

    get_grid_spacing = get_grid_origin = get_grid_z = _no_geometry
    get_grid_edge_nodes = get_grid_face_edges = _no_geometry
    get_grid_face_nodes = get_grid_nodes_per_face = _no_geometry
