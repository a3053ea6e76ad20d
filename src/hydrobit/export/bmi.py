"""Any model behind the Basic Model Interface, stepped by the engine."""

import math
from datetime import date, datetime
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, NaiveDatetime, ValidationError

from hydrobit import models, records
from hydrobit.engine.compiled import machine
from hydrobit.engine.inputs import Array, forcing_from, forcing_of
from hydrobit.engine.simulation import parameter_sets
from hydrobit.errors import HydrobitError, InputError, optional, unknown
from hydrobit.models.toml_io import load_elements, model_file, read_toml
from hydrobit.models.wiring import wire

Interface: Any = optional("bmipy", "bmi").Bmi

WEATHER = {
    "precipitation": "atmosphere_water__precipitation_leq-volume_flux",
    "pet": "land_surface_water__potential_evaporation_volume_flux",
    "temperature": "land_surface_air__temperature",
}
DISCHARGE = "land_surface_water__runoff_volume_flux"
_DAY = 86400.0


class Configuration(BaseModel, extra="forbid"):
    model: str
    parameters: dict[str, float] = {}
    elements: str | None = None
    data: str | list[str] | None = None
    read: dict[str, Any] = {}
    start: date | NaiveDatetime | None = None
    step_seconds: float | None = Field(None, ge=60, allow_inf_nan=False)
    dated_time: bool = False


def _configuration(path: Path) -> Configuration:
    try:
        settings = Configuration(**read_toml(path))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{path}: {fault['loc'][0]}: {fault['msg']}.") from None
    if (bool(settings.start), bool(settings.step_seconds)) != (not settings.data,) * 2:
        raise InputError(f"{path} needs either data, or start and step_seconds.")
    return settings


class Bmi(Interface):  # type: ignore[misc]
    """A catchment as one point. Fluxes are means over a step, in mm a day.

    The inputs hold the weather of the coming step, and the outputs the end of the last.
    """

    def initialize(self, config_file: str) -> None:
        settings, home = _configuration(Path(config_file)), Path(config_file).parent
        if settings.elements:
            load_elements(home / settings.elements)
        self._model = model = models.model(model_file(str(home / settings.model)) or settings.model)
        self._parameters = parameter_sets(model, settings.parameters)[0]
        self._engine, wiring = machine(model, 1, details=True), wire(model)
        self._weather = {own: name for own, name in WEATHER.items() if own in wiring.forcing}
        self._storages = [f"{s.label}_{n}" for s in wiring.stages for n in s.equations.storages]
        self._record, self._steps, self._dated = None, 0, settings.dated_time
        if settings.data:
            files = [settings.data] if isinstance(settings.data, str) else settings.data
            self._record = record = records.read(*(home / f for f in files), **settings.read)
            forcing_of(record).check(model)
            self._start, self._step = record.dates[0], record.step.total_seconds()
        else:
            self._start = pd.Timestamp(settings.start or datetime.min)
            self._step = float(settings.step_seconds or 0)
        calm = forcing_from(0, self._step / _DAY, 1, **dict.fromkeys(self._weather, 0.0))
        first = self._engine.trace(self._parameters, calm)
        self._state = dict(first.initial)
        self._details = list(first.series)
        names = (*self._weather.values(), DISCHARGE, *self._details)
        self._values = {name: np.zeros(1) for name in names}
        for name in self._storages:
            self._values[name][0] = self._state[name]
        self._load_weather()

    def _load_weather(self) -> None:
        """The record's next row. Without a record, what was set stays, and nothing is assumed."""
        for own, name in self._weather.items():
            if self._record is not None and self._steps < len(self._record):
                self._values[name][0] = self._record.data[own].iat[self._steps] / self._scale(own)
            elif not self._steps:
                self._values[name][0] = math.nan

    def _scale(self, name: str) -> float:
        """From this interface's unit to the engine's."""
        return 1 if name == "temperature" or name in self._storages else self._step / _DAY

    def update(self) -> None:
        if self.get_current_time() >= self.get_end_time():
            raise InputError("The data have no further step. Stop at get_end_time().")
        for name in (*self._weather.values(), *self._storages):
            least, most = (-95, 70) if name == WEATHER["temperature"] else (0, 1e12)
            if not least <= (value := self._values[name][0]) <= most:
                raise InputError(
                    f"{name} cannot be {value:g} {self.get_var_units(name)}. Use set_value."
                )
        weather = {own: self._values[n] * self._scale(own) for own, n in self._weather.items()}
        day = (self._start.timestamp() + self.get_current_time()) / _DAY
        state = self._state | {name: float(self._values[name][0]) for name in self._storages}
        forcing = forcing_from(day, self._step / _DAY, 1, **weather)
        trace = self._engine.trace(self._parameters, forcing, state)
        if not np.isfinite(trace.flow[0]):
            raise HydrobitError(f"{self._model.title} overflows. Use smaller parameters.")
        for name, series in {DISCHARGE: trace.flow, **trace.series}.items():
            self._values[name][:] = series / self._scale(name)
        self._state, self._steps = dict(trace.final), self._steps + 1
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
        return tuple(self._weather.values())

    def get_output_var_names(self) -> tuple[str, ...]:
        return (DISCHARGE, *self._details)

    def get_input_item_count(self) -> int:
        return len(self.get_input_var_names())

    def get_output_item_count(self) -> int:
        return len(self.get_output_var_names())

    def get_var_units(self, name: str) -> str:
        self.get_value_ptr(name)
        if name == WEATHER["temperature"]:
            return "degC"
        return "mm" if name in self._storages else "mm d-1"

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
        return (
            float(np.finfo(float).max) if self._record is None else len(self._record) * self._step
        )

    def get_time_step(self) -> float:
        return self._step

    def get_time_units(self) -> str:
        return f"seconds since {self._start}" if self._dated else "s"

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
        settable = [
            *self._weather.values(),
            *(n for n in self._storages if not n.endswith("_in_transit")),
        ]
        if name not in settable:
            raise unknown("input or storage", name, settable)
        self._values[name][inds] = src

    def get_grid_type(self, grid: int) -> str:
        return "scalar"

    def get_grid_rank(self, grid: int) -> int:
        return 0

    def get_grid_size(self, grid: int) -> int:
        return 1

    get_grid_node_count = get_grid_size
    get_grid_edge_count = get_grid_face_count = get_grid_rank

    def _no_geometry(self, grid: int, values: Array) -> NoReturn:
        raise NotImplementedError("A lumped catchment is a scalar, which has no geometry.")

    get_grid_shape = get_grid_spacing = get_grid_origin = _no_geometry
    get_grid_x = get_grid_y = get_grid_z = _no_geometry
    get_grid_edge_nodes = get_grid_face_edges = _no_geometry
    get_grid_face_nodes = get_grid_nodes_per_face = _no_geometry
