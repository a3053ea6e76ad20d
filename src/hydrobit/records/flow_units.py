"""The unit in which flows are written and spoken of."""

from dataclasses import dataclass
from typing import Self

from hydrobit.errors import InputError
from hydrobit.records.record import Record
from hydrobit.records.units import parse_unit


def depth_unit(record: Record) -> str:
    """The name of mm per step."""
    minutes = record.step_days * 1440
    if minutes % 60 < 1e-6:
        return {1: "mm/h", 24: "mm/d"}.get(round(minutes / 60), f"mm per {minutes / 60:g} h")
    return f"mm per {minutes:g} min"


@dataclass(frozen=True)
class FlowUnit:
    name: str
    factor: float
    """From mm per step."""

    @classmethod
    def of(cls, record: Record, text: str | None) -> Self:
        """The unit that a user typed. Without any, mm per step."""
        seconds, unit = record.step.total_seconds(), parse_unit(text or "mm")
        if unit is None or unit.kind == "temperature":
            raise InputError(f"Unknown --flow-unit {text!r}. Choose mm, mm/d, m3/s, l/s or ft3/s.")
        factor = (unit.seconds or seconds) / seconds / unit.factor
        if unit.kind == "volume":
            if record.area is None:
                raise InputError(f"Flows in {text} need the catchment's area. Give --area in km².")
            factor *= 1000 * record.area
        return cls(
            depth_unit(record) if unit.text == "mm" else unit.text.replace("3/", "³/"), factor
        )

    @classmethod
    def spoken(cls, record: Record, text: str | None) -> Self:
        """For words and pages: the typed unit, or else m³/s where the area is known."""
        return cls.of(record, text or ("m3/s" if record.area else None))

    def say(self, flow: float) -> str:
        """A flow in mm per step, to three digits and with its unit."""
        return f"{float(f'{flow * self.factor:.3g}'):,.12g} {self.name}"
