"""What a result needs in order to run on new weather. It is the content of `model.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.engine.simulation import flows, parameter_sets
from hydrobit.errors import InputError
from hydrobit.models import Model, ModelLike, model
from hydrobit.models import toml_io as storage
from hydrobit.records import Record
from hydrobit.scores import Predictive

WEATHER = ("precipitation", "pet", "temperature")


@dataclass(frozen=True)
class Forecaster:
    model: Model
    members: tuple[tuple[float, Model], ...] = ()
    """The ensemble's weights and models."""
    band: Predictive | None = None
    """The spread of observations around the ensemble."""
    seen: Mapping[str, float] = field(default_factory=dict)
    """The time step, and the least and most of each kind of weather, during calibration."""

    def ensemble(self, record: Record) -> Array:
        members = self.members or ((1.0, self.model),)
        runs = [flows(member, record, parameter_sets(member, None))[:, 0] for _, member in members]
        return np.asarray(sum(weight * run for (weight, _), run in zip(members, runs, strict=True)))

    def with_band(self, ensemble: Array) -> dict[str, Array]:
        if self.band is None:
            raise InputError("Only the model.toml of a result has an ensemble and a band.")
        lower, upper = (self.band.quantile(ensemble, level) for level in (0.05, 0.95))
        return {"ensemble": ensemble, "lower": lower, "upper": upper}

    def novelties(self, record: Record) -> list[str]:
        """Where the record goes beyond what the model was calibrated on."""
        seconds = record.step.total_seconds()
        if self.seen.get("step_seconds", seconds) != seconds:
            return [
                f"The model was calibrated at steps of {self.seen['step_seconds']:g} s, and these "
                f"data have {seconds:g} s. Its parameters may not carry over."
            ]
        notes = []
        for name in (
            name for name in WEATHER if f"{name}_most" in self.seen and name in record.data
        ):
            least, most = self.seen[f"{name}_least"], self.seen[f"{name}_most"]
            values = record.data[name]
            if count := int((~values.between(least, most)).sum()):
                furthest = (values - values.clip(least, most)).abs().argmax()
                notes.append(
                    f"{name} leaves the calibrated range of {least:.4g} to {most:.4g} in {count} "
                    f"of {len(values)} steps, furthest with {values.iloc[furthest]:.4g} on "
                    f"{str(record.dates[int(furthest)]).removesuffix(' 00:00:00')}."
                )
        return notes

    def to_toml(self) -> str:
        tables = {
            "calibrated_on": dict(self.seen),
            "band": self.band.to_dict() if self.band else {},
            "ensemble": [{"weight": w, **storage.to_table(member)} for w, member in self.members],
        }
        return storage.to_toml(self.model, **{name: t for name, t in tables.items() if t})


def weather_seen(weather: pd.DataFrame, step: pd.Timedelta) -> dict[str, float]:
    seen = {"step_seconds": step.total_seconds()}
    for name in (name for name in WEATHER if name in weather):
        seen |= {
            f"{name}_least": float(weather[name].min()),
            f"{name}_most": float(weather[name].max()),
        }
    return seen


def forecaster(source: ModelLike) -> Forecaster:
    """All that a result or its `model.toml` holds. Any other model stands alone."""
    if isinstance(own := getattr(source, "forecaster", None), Forecaster):
        return own
    path = storage.model_file(source)
    return _load(path) if path else Forecaster(model(source))


def _load(path: Path) -> Forecaster:
    table = storage.read_toml(path)
    try:
        members = tuple(
            (
                float(member["weight"]),
                storage.from_table({k: v for k, v in member.items() if k != "weight"}, path),
            )
            for member in table.get("ensemble", [])
        )
        seen = {name: float(value) for name, value in table.get("calibrated_on", {}).items()}
        band = Predictive.from_dict(table["band"]) if "band" in table else None
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} has a damaged ensemble, band or calibrated_on: {error}."
        ) from None
    if members and not (
        min(w for w, _ in members) >= 0 and abs(sum(w for w, _ in members) - 1) < 1e-6
    ):
        raise InputError(f"{path}: the ensemble's weights must be positive and add up to 1.")
    return Forecaster(storage.from_table(table, path), members, band, seen)
