"""A fit's result."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

import pandas as pd

from hydrobit.errors import InputError, optional, warn
from hydrobit.models.library import Library
from hydrobit.models.model import Model
from hydrobit.records import Record
from hydrobit.records.flow_units import FlowUnit
from hydrobit.records.options import Options
from hydrobit.records.variables import variable
from hydrobit.results import folder as folders
from hydrobit.results.ensemble import Ensemble
from hydrobit.results.new_weather import Fitted
from hydrobit.results.weather import Data, weather_to_run, with_inflow_areas
from hydrobit.runtime.checkpoint import Checkpoint
from hydrobit.runtime.files import to_csv, to_json
from hydrobit.runtime.keywords import File
from hydrobit.runtime.outputs import Outputs
lazy from hydrobit.report import card, page
lazy from hydrobit.runtime.schema import blaming

if TYPE_CHECKING:
    import xarray


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The model found for a catchment, with its ensemble, scores and rivals."""

    record: Record
    """The data as they were read."""
    ensemble: Ensemble
    """The chosen `model`, the `members` with their weights, and the `band`."""
    simulation: pd.DataFrame
    """Dated: observed, simulated, ensemble, lower, upper, in mm per step."""
    period: "pd.Series[str]"
    """For each row: `warm-up`, `calibration`, `validation` or `unscored`."""
    candidates: pd.DataFrame
    """Every distinct structure tried, the chosen one first."""
    summary: dict[str, Any]
    """The content of `summary.json`."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """What `objective="all"` adds: objectives, glue_band, glue_parameters. And with `observed`,
    the table observations."""

    @property
    def model(self) -> Model:
        """The chosen model, with its values."""
        return self.ensemble.model

    @property
    def parameters(self) -> dict[str, float]:
        """The chosen model's values."""
        return self.model.parameters

    @property
    def scores(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By period, then by `simulated`, `ensemble` or `baseline`, then by score."""
        return dict(self.summary["scores"])

    @property
    def fitted(self) -> Fitted:
        warm_up = self.record.step * int((self.period == "warm-up").sum())
        return Fitted(self.ensemble, self.record, warm_up)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._content() == other._content()

    def _content(self) -> tuple[Any, ...]:
        record, tables = self.record, (self.simulation.join(self.period), self.candidates)
        facts = record.digest, record.name, record.area, record.latitude
        rows = [pd.util.hash_pandas_object(t).tolist() for t in (*tables, *self.tables.values())]
        return facts, self.ensemble, self.summary, rows

    def __hash__(self) -> int:
        return hash(self.model)

    def __repr__(self) -> str:
        values = {period: by["simulated"]["nse"] for period, by in self.scores.items()}
        skill = (f"{p} NSE {'undefined' if v is None else round(v, 3)}" for p, v in values.items())
        return f"<Result {self.model.title}: {', '.join(skill)}>"

    def _repr_html_(self) -> str:
        return card(self)

    def simulate(
        self, record: Data, *, cold: bool = False, **options: Unpack[Options]
    ) -> pd.DataFrame:
        """The model, ensemble and band on other weather, as `hb.forecast` gives them."""
        reading = with_inflow_areas(options, record, self.record)
        weather = weather_to_run(record, reading, self.ensemble, self.record.step)
        return self.fitted.forecast(weather, cold=cold)

    def to_pandas(self) -> pd.DataFrame:
        """The weather, the simulation and each row's period."""
        weather = self.record.data.drop(columns="discharge", errors="ignore")
        return pd.concat([weather, self.simulation, self.period], axis=1)

    def to_xarray(self) -> "xarray.Dataset":
        """`to_pandas` as a Dataset with units."""
        optional("xarray", "formats")
        dataset = self.to_pandas().to_xarray()
        for name in map(str, dataset.drop_vars("period")):
            unit = "mm" if name in self.simulation else variable(name).unit
            dataset[name].attrs["units"] = unit.replace("°", "deg")
        return dataset.assign_attrs(catchment=self.record.name, model=str(self.model))

    def save(self, folder: File, *, force: bool = False) -> Path:
        """Write the result folder. Another result there is replaced only with `force`."""
        outputs = Outputs.in_folder(Path(folder), force, self.record.files)
        outputs.check(folders.WRITTEN)
        with Checkpoint(outputs.folder, self.summary["run"], force):
            folders.write_files(outputs, self.files())
        return outputs.folder

    def write(self, folder: File) -> None:
        """Write into a folder without locking it. `summary.json` marks it as finished."""
        folders.write_files(Outputs.in_folder(Path(folder), False, self.record.files), self.files())

    def files(self, parent: str = "") -> dict[str, str]:
        """The text of each file of the result folder. The report links to a `parent` page."""
        tables = _scaled(
            {"simulation": self.simulation, **self.tables}, self.record, self.summary, 1
        )
        tables["record"] = self.record.data.assign(period=self.period)
        files = {f"{name}.csv": to_csv(table, index=True) for name, table in tables.items()}
        files |= {"model.toml": self.ensemble.to_toml(), "candidates.csv": to_csv(self.candidates)}
        try:
            files["report.html"] = page(self, parent)
        except Exception as error:  # Whatever happens to the page, the fit is kept.
            warn(f"The result is saved without its report, which failed with {error!r}.")
        return files | {"summary.json": to_json(self.summary)}

    @classmethod
    def load(cls, folder: File) -> Self:
        """The result that was saved in a folder.

        Parameters
        ----------
        folder
            A folder that `discover`, `calibrate`, `batch` or `Result.save` wrote.
        """
        summary, record, period = folders.read_summary(home := Path(folder))
        ensemble = Ensemble.load(home / "model.toml", Library())
        with blaming(home):
            if ensemble.model.parameters != summary["model"]["parameters"]:
                raise InputError(
                    "Its model.toml was edited, so the scores beside it are another model's. "
                    "It still simulates. To fit again, choose another --out or give --force."
                )
            tables = {
                name: pd.read_csv(
                    path, index_col=0, parse_dates=name in ("glue_band", "observations")
                )
                for name in folders.TABLES
                if (path := home / f"{name}.csv").exists()
            }
            tables["simulation"] = folders.read_table(home / "simulation.csv", dated=True)
            tables = _scaled(tables, record, summary, -1)
            candidates = folders.read_table(home / "candidates.csv")
        simulation = tables.pop("simulation")
        return cls(record, ensemble, simulation, period, candidates, summary, tables)


def _scaled(
    tables: dict[str, pd.DataFrame], record: Record, summary: dict[str, Any], power: int
) -> dict[str, pd.DataFrame]:
    """The tables, with flows turned into the unit of the files (1) or back into mm (-1)."""
    factor = FlowUnit.of(record, summary["settings"].get("flow_unit")).factor ** power
    flows = ("simulation", "glue_band")
    return {name: table * factor if name in flows else table for name, table in tables.items()}


load = Result.load
