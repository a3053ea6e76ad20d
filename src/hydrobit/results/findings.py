"""Everything that a fit found, as plain tables. Reports and files are made from this."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hydrobit.models import Model
from hydrobit.records import Record
from hydrobit.results.ensemble import Forecaster


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    record: Record
    forecaster: Forecaster
    simulation: pd.DataFrame
    """Dated: observed, simulated, ensemble, lower, upper, in mm per step."""
    period: "pd.Series[str]"
    """For each row: `warm-up`, `calibration`, `validation` or `unscored`."""
    candidates: pd.DataFrame
    """Every distinct structure tried, the chosen one first."""
    summary: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """What `--objective all` adds: objectives, glue_band, glue_parameters."""

    @property
    def model(self) -> Model:
        """The chosen model, with its values."""
        return self.forecaster.model

    @property
    def parameters(self) -> dict[str, float]:
        return self.model.parameters

    @property
    def scores(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By period, then by `simulated`, `ensemble` or `baseline`, then by score."""
        return dict(self.summary["scores"])
