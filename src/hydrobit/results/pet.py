"""The kind of PET that a model is fitted to, and the same kind for other weather."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hydrobit.engine.inputs import Array
from hydrobit.errors import InputError, as_caller_spells, warn
from hydrobit.records.checks import from_era5_land
from hydrobit.records.evaporation import hargreaves, oudin, radiation_limit
from hydrobit.records.record import OUDIN, PET_FORMULAS, Origin, Record

SAME_PET = 0.03
"""Two series of PET are of one kind if their monthly totals differ by under this share."""


def with_sound_pet(record: Record) -> Record:
    """The record without a PET that is known to be wrong, and with Oudin's if that can be had."""
    if not from_era5_land(record):
        if record.pet is not None and record.origins.get("pet") and not record.origins["pet"].named:
            _refuse_impossible_pet(record)
        return record
    data, origins = record.data.drop(columns="pet"), dict(record.origins)
    del origins["pet"]
    note = "A fitted seasonal demand stands in. Give --latitude for Oudin's PET instead"
    if record.temperature is not None and record.latitude is not None:
        data = record.data.assign(pet=oudin(record.temperature, record.step_days, record.latitude))
        origins["pet"], note = Origin((), OUDIN, "mm"), "Oudin's PET replaces it"
    notes = [one for one in record.warnings if "PET" not in one]
    notes.append(
        as_caller_spells(
            f"Caravan's PET from ERA5-Land is far too high. {note}. To keep it, name it with --pet."
        )
    )
    return replace(record, data=data, origins=origins, warnings=tuple(notes))


def _refuse_impossible_pet(record: Record) -> None:
    daily = record.data["pet"].mean() / record.step_days
    if len(record) * record.step_days >= 365 and daily > 2 * radiation_limit(record.latitude):
        raise InputError(
            f"PET averages {daily:.1f} mm a day, twice what the sun could evaporate. Correct "
            "--pet-unit, give --pet oudin, or name its column with --pet to use it anyway."
        )


def with_calibrated_pet(record: Record, source: str | None, past: Record | None) -> Record:
    """A model is fitted to the PET of one `source`, and another would shift its flow."""
    if source in PET_FORMULAS and from_era5_land(record):
        record = with_sound_pet(replace(record, latitude=(past or record).latitude))
    origin = record.origins.get("pet", Origin((), "", ""))
    if "pet" not in record.data or origin.column == PET_FORMULAS.get(source or ""):
        return record
    if origin.column not in PET_FORMULAS.values():
        if source == "oudin" and past and not (origin.named or _like_past_pet(record, past)):
            raise InputError(
                "The model was fitted to Oudin's PET, and this PET is of another kind. Give "
                "--pet oudin with --latitude, or name its column with --pet to use it anyway."
            )
        return record
    step, latitude = record.step_days, record.latitude or 0
    pet = pd.Series(oudin(record.data["temperature"], step, latitude), record.dates)
    if source == "hargreaves" and {"tmin", "tmax"} <= {*record.data}:
        pet[:] = hargreaves(record.data, step, latitude)
    elif source != "oudin" and past and past.temperature is not None:
        pet[:] = _scaled_to_the_past(pet, record, past)
    elif source in ("given", "hargreaves"):
        kind = "PET from a file" if source == "given" else "Hargreaves' PET"
        raise InputError(
            f"The model was fitted to {kind}, which Oudin's formula cannot replace. "
            "Give that kind of PET, or the whole folder of a result with temperature."
        )
    return replace(record, data=record.data.assign(pet=pet))


def _scaled_to_the_past(pet: "pd.Series[float]", record: Record, past: Record) -> Array:
    formula = oudin(past.data["temperature"], past.step_days, record.latitude or 0)
    both = pd.DataFrame({"formula": formula, "past": past.data["pet"]})
    months = both.groupby(past.dates.month).sum()
    if (months["past"] - months["formula"]).abs().sum() <= SAME_PET * months["past"].sum():
        return pet.to_numpy()
    warn("Oudin's PET was scaled to the kind that the model was fitted to.")
    scaled = _rescaled(pet, both, record.step_days / past.step_days)
    if not _varies_the_past(record, past):
        return scaled
    rest = both["past"] - _rescaled(both["formula"], both, 1)
    return np.asarray(np.maximum(scaled + rest.reindex(record.dates, fill_value=0).to_numpy(), 0))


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
