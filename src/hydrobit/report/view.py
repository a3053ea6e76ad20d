"""What pages and figures read of a result, which can then import them without a circle."""

from collections.abc import Hashable
from typing import Any, Protocol

import pandas as pd

from hydrobit.models.model import Model
from hydrobit.records import Record


class ResultView(Hashable, Protocol):
    @property
    def record(self) -> Record: ...
    @property
    def model(self) -> Model: ...
    @property
    def parameters(self) -> dict[str, float]: ...
    @property
    def simulation(self) -> pd.DataFrame: ...
    @property
    def period(self) -> "pd.Series[str]": ...
    @property
    def candidates(self) -> pd.DataFrame: ...
    @property
    def scores(self) -> dict[str, Any]: ...
    @property
    def summary(self) -> dict[str, Any]: ...
    @property
    def tables(self) -> dict[str, pd.DataFrame]: ...
