"""Running a fitted model on other weather: its PET, its start, and how far it extrapolates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.engine.simulation import flow
from hydrobit.errors import InputError, warn
from hydrobit.records import Record
from hydrobit.records.rain_records import covered_as_before
from hydrobit.results.ensemble import Ensemble
from hydrobit.results.pet import with_calibrated_pet

YEAR = pd.Timedelta(days=365)


@dataclass(frozen=True)
class Fitted:
    """A model with what is known of its fit. An unfitted one has only its ensemble's `model`."""

    ensemble: Ensemble
    past: Record | None = None
    """The record that it was fitted to."""
    warm_up: pd.Timedelta = YEAR

    def forecast(
        self, record: Record, *, cold: bool = False, members: bool = False
    ) -> pd.DataFrame:
        ensemble, record = self.ensemble, self.accept(record)
        if ensemble.members and ensemble.model not in (member for _, member in ensemble.members):
            warn("The model was edited, but not the ensemble. Only `simulated` follows the change.")
        lead_in = None if cold or not ensemble.band else self.lead_in(record, always=True)
        band = ensemble.with_band(ensemble.mean(record, lead_in))
        simulated = flow(ensemble.model, record, lead_in)
        models = [model for _, model in ensemble.members] or [ensemble.model]
        each = {f"member_{n}": flow(m, record, lead_in) for n, m in enumerate(models, 1) if members}
        return pd.DataFrame({"simulated": simulated, **band, **each}, record.data.index)

    def accept(self, record: Record) -> Record:
        """The record, with the kind of PET and the rain records that the model was fitted to."""
        return self.accept_all([record])[0]

    def accept_all(self, records: list[Record]) -> list[Record]:
        """The same for the members of one weather, which share their warnings."""
        if not self.ensemble.calibrated_on:
            return records
        if "pet" in self.ensemble.weather:
            records = [with_calibrated_pet(r, self.ensemble.pet_source, self.past) for r in records]
        records = self.completed(records)
        together = replace(records[0], data=pd.concat(record.data for record in records))
        for note in self._extrapolation_warnings(together):
            warn(note)
        return records

    def completed(self, records: list[Record]) -> list[Record]:
        """The records, with stand-ins for rain records and for a daily range that they lack."""
        ensemble, done, notes = self.ensemble, [], set[str]()
        for record in records:
            if ensemble.rain_ratios:
                absent = ensemble.rain_ratios.keys() - {*record.data}
                notes |= {
                    f"{ensemble.columns.get(name, name)!r}, so the other rain records stand in"
                    for name in absent
                }
                record = covered_as_before(record, ensemble.rain_ratios)
            lacking = {"precipitation", "temperature", "tmin", "tmax"}.difference(record.data)
            if self.past and lacking & ensemble.weather and lacking <= {"tmin", "tmax"}:
                notes.add("tmin and tmax, so the usual daily range stands in")
                record = _with_usual_range(record, self.past)
            done.append(record)
        for note in sorted(notes):
            warn(f"The weather lacks {note}.")
        return done

    def lead_in(self, record: Record, *, always: bool = False) -> Record | None:
        """The weather that brings a fitted model to its state at the record's start.

        Within the past or right after it, that is the past itself. Elsewhere the model spins up
        on the past until the same day of the year, or else on the record's own first year.
        A `model.toml` without its past starts cold, unless it must `always` be warm.
        """
        if not self.ensemble.calibrated_on:
            return None
        past, start = self.past, record.dates[0]
        if past and past.step == record.step:
            row = (start - past.dates[0]) / past.step
            if row.is_integer() and 0 <= row <= len(past):
                self._mark_warm_up(record, self.warm_up - (start - past.dates[0]))
                return past.part(0, int(row)) if row else None
            season = np.flatnonzero(past.dates.day_of_year == min(start.day_of_year, 365))
            if len(season) and past.dates[season[-1]] - past.dates[0] >= YEAR:
                warn(
                    f"The weather does not join the result's record, which ends on "
                    f"{past.dates[-1]:%F}. The model is spun up on that record, so it starts from "
                    "another year's stores. The weather in between would give the true ones."
                )
                return past.part(0, int(season[-1]))
        if not (past or always):
            self._mark_warm_up(record, self.warm_up)
            return None
        if len(record) < (year := round(YEAR / record.step)):
            raise InputError(
                "The model's stores are not known at the start of this weather, and it is too "
                "short to spin them up. Start it within the result's record or a year earlier, "
                "or give --cold to start from the initial state."
            )
        return record.part(0, year)

    @staticmethod
    def _mark_warm_up(record: Record, span: pd.Timedelta) -> None:
        if (steps := min(round(span / record.step), len(record))) > 0:
            warn(
                f"The {steps:,} steps until {record.dates[steps - 1]:%F} are a warm-up from the "
                "model's initial state. Leave them out of any result."
            )

    def _extrapolation_warnings(self, record: Record) -> Iterator[str]:
        seen, seconds = self.ensemble.calibrated_on, record.step.total_seconds()
        if seen.get("step_seconds", seconds) != seconds:
            yield (
                f"The model was calibrated at steps of {seen['step_seconds']:g} s, and these "
                f"data have {seconds:g} s. Its parameters may not carry over."
            )
            return
        for name, values in record.data.items():
            least, most = seen.get(f"{name}_least", -np.inf), seen.get(f"{name}_most", np.inf)
            beyond = (values - values.clip(least, most)).abs().fillna(0)
            if count := np.count_nonzero(beyond):
                yield (
                    f"{name} leaves the calibrated range of {least:.4g} to {most:.4g} in {count} "
                    f"of {len(values)} steps, furthest with {values.iloc[beyond.argmax()]:.4g} on "
                    f"{str(beyond.index[int(beyond.argmax())]).removesuffix(' 00:00:00')}."
                )


def _with_usual_range(record: Record, past: Record) -> Record:
    """With the past's mean daily range of temperature, by month and for wet and dry days."""

    def kinds(of: Record) -> Array:
        wet = of.data["precipitation"].groupby(of.dates.normalize()).transform("sum") > 1
        return np.asarray(of.dates.month + 12 * wet)

    ranges = past.data["tmax"] - past.data["tmin"]
    half = ranges.groupby(kinds(past)).mean().reindex(kinds(record)).fillna(ranges.mean()) / 2
    air = record.data["temperature"]
    ends = {"tmin": air - half.to_numpy(), "tmax": air + half.to_numpy()}
    return replace(record, data=record.data.assign(**ends))
