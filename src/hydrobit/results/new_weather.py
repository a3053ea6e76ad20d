"""Running a fitted model on other weather: its PET, its start, and how far it extrapolates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.engine.simulation import flow
from hydrobit.errors import InputError, warn
from hydrobit.models.wiring import wire
from hydrobit.records import Record
from hydrobit.records.evaporation import oudin
from hydrobit.records.record import OUDIN
from hydrobit.results.ensemble import Ensemble

YEAR = pd.Timedelta(days=365)
SAME_PET = 0.03
"""Two series of PET are of one kind if their monthly totals differ by under this share."""


@dataclass(frozen=True)
class Fitted:
    """A model with what is known of its fit. An unfitted one has only its ensemble's `model`."""

    ensemble: Ensemble
    past: Record | None = None
    """The record that it was fitted to."""
    warm_up: pd.Timedelta = YEAR

    def forecast(
        self, record: Record, *, cold: bool = False, own_pet: bool = False, members: bool = False
    ) -> pd.DataFrame:
        ensemble, record = self.ensemble, self.accept(record, own_pet=own_pet)
        if ensemble.members and ensemble.model not in (member for _, member in ensemble.members):
            warn("The model was edited, but not the ensemble. Only `simulated` follows the change.")
        lead_in = None if cold or not ensemble.band else self.lead_in(record, always=True)
        band = ensemble.with_band(ensemble.mean(record, lead_in))
        simulated = flow(ensemble.model, record, lead_in)
        models = [model for _, model in ensemble.members] or [ensemble.model]
        each = {f"member_{n}": flow(m, record, lead_in) for n, m in enumerate(models, 1) if members}
        return pd.DataFrame({"simulated": simulated, **band, **each}, record.data.index)

    def accept(self, record: Record, *, own_pet: bool = False) -> Record:
        """The record, with the kind of PET that the model was fitted to."""
        return self.accept_all([record], own_pet=own_pet)[0]

    def accept_all(self, records: list[Record], *, own_pet: bool = False) -> list[Record]:
        """The same for the members of one weather, which share their warnings."""
        if not self.ensemble.calibrated_on:
            return records
        if not own_pet and "pet" in wire(self.ensemble.model).weather:
            records = [self._with_calibrated_pet(r) if "pet" in r.data else r for r in records]
        together = replace(records[0], data=pd.concat(record.data for record in records))
        for note in self._extrapolation_warnings(together):
            warn(note)
        return records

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

    def _with_calibrated_pet(self, record: Record) -> Record:
        """A model's evaporation is fitted to one kind of PET, and another would shift its flow."""
        past, source = self.past, self.ensemble.pet_source
        computed = "pet" in record.origins and record.origins["pet"].column == OUDIN
        if not computed:
            if source == "oudin" and past and not _like_past_pet(record, past):
                raise InputError(
                    "The model was fitted to Oudin's PET, and this PET is of another kind. Give "
                    "--pet oudin with --latitude, or name its column with --pet to use it anyway."
                )
        elif source != "oudin" and past and past.temperature is not None:
            formula = oudin(past.temperature, past.step_days, record.latitude or 0)
            both = pd.DataFrame({"formula": formula, "past": past.data["pet"]})
            months = both.groupby(past.dates.month).sum()
            if (months["past"] - months["formula"]).abs().sum() > SAME_PET * months["past"].sum():
                warn("Oudin's PET was scaled to the kind that the model was fitted to.")
                pet = _rescaled(record.data["pet"], both, record.step_days / past.step_days)
                if _varies_the_past(record, past):
                    rest = both["past"] - _rescaled(both["formula"], both, 1)
                    pet = np.maximum(pet + rest.reindex(record.dates, fill_value=0).to_numpy(), 0)
                return replace(record, data=record.data.assign(pet=pet))
        elif source == "given":
            raise InputError(
                "The model was fitted to PET from a file, which Oudin's formula cannot replace. "
                "Give that kind of PET, or the whole folder of a result with temperature."
            )
        return record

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


def pet_at(past: Record, temperature: "pd.Series[float]") -> Array:
    """PET of the past's kind at other temperatures. Where that is Oudin's, so is this."""
    air, pet, step = past.data["temperature"], past.data["pet"], past.step_days

    def misfit(latitude: float) -> float:
        formula = oudin(air, step, latitude)
        return float(np.abs(formula * pet.sum() / (formula.sum() or 1) - pet).sum())

    # A record without its latitude shows it in the seasons of its PET.
    latitude = min(range(-60, 61, 15), key=misfit) if past.latitude is None else past.latitude
    both = pd.DataFrame({"formula": oudin(air, step, latitude), "past": pet})
    return _rescaled(pd.Series(oudin(temperature, step, latitude), temperature.index), both, 1)


def _rescaled(pet: "pd.Series[float]", both: pd.DataFrame, steps: float) -> Array:
    """The past's mean PET in each month, changed as the formula's PET changes from its own mean.

    The formula gives next to nothing in hard frost, so there the change counts as a difference.
    One step of `pet` lasts as long as this many `steps` of the past.
    """
    means = both.groupby(pd.DatetimeIndex(both.index).month).mean() * steps
    means = means.reindex(range(1, 13)).fillna(means.mean())
    formula, past = (means[name].to_numpy()[pd.DatetimeIndex(pet.index).month - 1] for name in both)
    ratio = np.minimum(
        (past + 1e-9) / (formula + 1e-9), means["past"].sum() / means["formula"].sum()
    )
    return np.maximum(past + ratio * (pet.to_numpy() - formula), 0)  # type: ignore[no-any-return]


def _varies_the_past(record: Record, past: Record) -> bool:
    """Whether the temperature is the past's own, perhaps shifted, so that its PET still holds."""
    air = past.data["temperature"]
    shift = (record.data["temperature"] - air).dropna()
    return record.step == past.step and not shift.diff().abs().mean() > air.diff().abs().mean() / 2


def _like_past_pet(record: Record, past: Record) -> bool:
    """Whether the PET follows Oudin's formula or the past's own, perhaps scaled on purpose."""
    references = [past.data["pet"].reindex(record.dates).to_numpy()]
    if record.temperature is not None:
        references.append(oudin(record.temperature, record.step_days, past.latitude or 0))
    pet, known = record.data["pet"].to_numpy(), [r for r in references if not np.isnan(r).any()]
    return not known or any(
        np.abs(pet * reference.sum() - reference * pet.sum()).sum()
        <= SAME_PET * reference.sum() * pet.sum()
        for reference in known
    )
