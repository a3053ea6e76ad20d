"""The models of all the areas along one river."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
lazy from pydantic import TypeAdapter

from hydrobit.engine.simulation import flow
from hydrobit.errors import InputError
from hydrobit.records import Record, catchments, nesting
from hydrobit.records.nesting import Gauge
from hydrobit.records.reading import overlaid
from hydrobit.results.new_weather import Fitted
from hydrobit.results.result import Result
from hydrobit.results.weather import weather_to_run
from hydrobit.runtime.files import to_json
from hydrobit.runtime.keywords import File
from hydrobit.scores import score
lazy from hydrobit.runtime.schema import blaming, migrated

FORMAT = 1
INDEX = "network.json"
Flows = dict[str, "pd.Series[float]"]


def is_network(source: object) -> bool:
    """Whether it is a network's folder. Unlike pathlib, os.path takes a text of any length."""
    return isinstance(source, str | PathLike) and os.path.isfile(f"{source}/{INDEX}")  # noqa: PTH113


@dataclass(frozen=True, eq=False)
class Network:
    """A model for each area between nested gauges. `hb.simulate` runs them from weather alone."""

    gauges: dict[str, Gauge]
    """By name, upstream first."""
    results: dict[str, Result]
    """Each gauge's result, which was fitted with the flows observed upstream."""

    @cached_property
    def simulation(self) -> pd.DataFrame:
        """Each gauge's flow in mm per step, from the weather of the fit alone."""
        return self.simulate()

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each gauge's NSE in each period, with observed inflows and from weather alone."""
        rows = []
        for name, result in self.results.items():
            below = [other for other, gauge in self.gauges.items() if name in gauge.above]
            row: dict[str, Any] = {"gauge": name, "area": self.gauges[name].area}
            row["downstream"] = below[0] if below else None
            for period, scores in result.scores.items():
                observed = result.simulation["observed"][result.period == period]
                alone = self.simulation[name][observed.index]
                row[f"{period}_nse"] = scores["simulated"]["nse"]
                row[f"{period}_nse_from_weather"] = score(
                    observed=observed.to_numpy(), simulated=alone.to_numpy(), scores="nse"
                )["nse"]
            rows.append(row | {"structure": result.model.structure})
        return pd.DataFrame(rows).set_index("gauge")

    def simulate(
        self,
        weather: Any = None,
        options: Mapping[str, Any] | None = None,
        *,
        ensemble: bool = False,
        cold: bool = False,
    ) -> pd.DataFrame:
        """What `hb.simulate` returns for a network."""
        given = {} if weather is None else self._read(weather, options or {})
        earlier: Flows = {}
        flows: Flows = {}
        for name, gauge in self.gauges.items():
            fitted, own = self.results[name].fitted, self.results[name].record
            # No observed flow may reach the stores, not even before the weather starts.
            past = self._fed(name, own, earlier)
            earlier[name] = _run(fitted, past, None, ensemble)
            if given:
                above = [given[other] for other in gauge.above]
                record = nesting.on_shared_dates(given[name], above)
                record = nesting.local(record, above) if above and gauge.nested_weather else record
                fitted = replace(fitted, past=past)
                record = fitted.accept(self._fed(name, record, flows))
                flows[name] = _run(
                    fitted, record, None if cold else fitted.lead_in(record), ensemble
                )
        return pd.concat(flows or earlier, axis=1, sort=True)

    def _fed(self, name: str, record: Record, flows: Flows) -> Record:
        above = self.gauges[name].above
        if any(not record.dates.isin(flows[other].index).all() for other in above):
            raise InputError(f"The weather above {name} must cover all of that gauge's dates.")
        areas = [self.gauges[other].area for other in above]
        return nesting.with_inflows(record, [flows[other] for other in above], areas)

    def _read(self, weather: Any, options: Mapping[str, Any]) -> dict[str, Record]:
        if isinstance(weather, list | tuple) and len(weather) > 1:
            weather = {Path(file).stem: file for file in weather}
        elif isinstance(weather, list | tuple):
            weather = weather[0]
        if isinstance(weather, Mapping):
            sources = {str(name): (data, dict[str, Any]()) for name, data in weather.items()}
        elif isinstance(weather, str | PathLike):
            sources = dict(catchments(Path(weather), options.get("forcing")))
        else:
            raise InputError("A network runs on a manifest, or on a dict of each gauge's weather.")
        records = {}
        for name, result in self.results.items():
            if name not in sources:
                raise InputError(
                    f"The network needs weather for {name}, beside {', '.join(sources)}."
                )
            (data, known), own = sources[name], result.record
            facts = {} if isinstance(data, Record) else {"latitude": own.latitude}
            reading = overlaid(facts | {**options}, known) if facts else options
            record = weather_to_run(data, reading, result.ensemble, own.step)
            records[name] = replace(record, name=name, area=self.gauges[name].area)
        return records

    def index(self) -> str:
        gauges = {name: asdict(gauge) for name, gauge in self.gauges.items()}
        return to_json({"format": FORMAT, "gauges": gauges})

    @classmethod
    def load(cls, folder: File) -> Self:
        """The network that was saved in a folder.

        Parameters
        ----------
        folder
            A folder that `network` wrote.
        """
        with blaming(path := Path(folder, INDEX)):
            saved = migrated(json.loads(path.read_bytes()), (), FORMAT)["gauges"]
            gauges = TypeAdapter(dict[str, Gauge]).validate_python(saved)
            for place, (name, gauge) in enumerate(gauges.items()):
                if Path(name).name != name or not gauge.above.keys() <= {*list(gauges)[:place]}:
                    raise ValueError(f"{name} is out of place")
        return cls(gauges, {name: Result.load(Path(folder, name)) for name in gauges})


def _run(
    fitted: Fitted, record: Record, lead_in: Record | None, ensemble: bool
) -> "pd.Series[float]":
    models = fitted.ensemble
    found = models.mean(record, lead_in) if ensemble else flow(models.model, record, lead_in)
    return pd.Series(found, record.data.index)
