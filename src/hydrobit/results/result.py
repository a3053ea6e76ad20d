"""A fit's result, and its folder."""

import json
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from hydrobit.errors import InputError, optional
from hydrobit.records import VARIABLES, Record
from hydrobit.records.formats.text import EXACT
from hydrobit.results.ensemble import forecaster
from hydrobit.results.findings import Findings
from hydrobit.runtime.checkpoint import Journal, claim_of
from hydrobit.runtime.files import to_json, write_table, write_text
from hydrobit.uses.simulate import forecast

if TYPE_CHECKING:
    import xarray

FORMAT = 1
FILES = (
    "summary.json",
    "model.toml",
    "simulation.csv",
    "record.csv",
    "candidates.csv",
    "report.html",
)
TABLES = ("objectives", "glue_band", "glue_parameters")
_WRITTEN = (*FILES, *(f"{name}.csv" for name in (*TABLES, "glue_sets", "front")), "glue.json")
INTERRUPTED = "best-so-far.toml"


class Result(Findings):
    """The model found for a catchment, with its ensemble, scores and rivals.

    `simulation`, `candidates` and `summary` are the result folder's files of those names.
    """

    def __repr__(self) -> str:
        values = {period: by["simulated"]["nse"] for period, by in self.scores.items()}
        skill = (f"{p} NSE {'undefined' if v is None else round(v, 3)}" for p, v in values.items())
        return f"<Result {self.model.title}: {', '.join(skill)}>"

    def _repr_html_(self) -> str:
        from hydrobit.report import card

        return card(self)

    def simulate(self, record: Any, **options: Any) -> pd.DataFrame:
        """The model, ensemble and band on other weather. Options are those of `read`."""
        return forecast(self.forecaster, record, **options)

    def to_pandas(self) -> pd.DataFrame:
        """The weather, the simulation and each row's period."""
        weather = self.record.data.drop(columns="discharge")
        return pd.concat([weather, self.simulation, self.period], axis=1)

    def to_xarray(self) -> "xarray.Dataset":
        """`to_pandas` as a Dataset with units."""
        optional("xarray", "formats")
        dataset = self.to_pandas().to_xarray()
        for name in dataset.drop_vars("period"):
            dataset[name].attrs["units"] = "degC" if name == "temperature" else "mm"
        return dataset.assign_attrs(catchment=self.record.name, model=str(self.model))

    def save(self, folder: str | PathLike[str], *, force: bool = False) -> Path:
        """Write the result folder. Another result there is replaced only with `force`."""
        folder = Path(folder)
        guard(folder, self.summary["run"], force)
        with Journal(folder, self.summary["run"], force):
            self.write(folder)
        return folder

    def write(self, folder: Path) -> None:
        """Write into a folder that is already locked. `summary.json` marks it as finished."""
        from hydrobit.report import page

        report = page(self)
        (folder / "summary.json").unlink(missing_ok=True)
        write_text(folder / "model.toml", self.forecaster.to_toml())
        write_table(folder / "simulation.csv", self.simulation, index=True)
        write_table(folder / "record.csv", self.record.data.assign(period=self.period), index=True)
        write_table(folder / "candidates.csv", self.candidates)
        for name in TABLES:
            if name in self.tables:
                write_table(folder / f"{name}.csv", self.tables[name], index=True)
            else:
                (folder / f"{name}.csv").unlink(missing_ok=True)
        write_text(folder / "report.html", report)
        write_text(folder / "summary.json", to_json(self.summary))
        (folder / INTERRUPTED).unlink(missing_ok=True)

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """The result that was saved in a folder."""
        folder = Path(folder)

        def table(name: str, **options: Any) -> pd.DataFrame:
            return pd.DataFrame(pd.read_csv(folder / f"{name}.csv", **EXACT | options))

        try:
            summary = json.loads((folder / "summary.json").read_bytes())
            if summary["format"] != FORMAT:
                raise ValueError(f"its format {summary['format']} needs a newer hydrobit")
            dated = {"index_col": "date", "parse_dates": True}
            data, about = table("record", **dated), summary["data"]
            record = Record(
                data[[name for name in VARIABLES if name in data]].astype(float),
                pd.Timedelta(seconds=about["step_seconds"]),
                about["name"],
                about["area"],
                about["latitude"],
                about["filled"],
                tuple(about["warnings"]),
            )
            tables = {
                name: table(name, **(dated if name == "glue_band" else {"index_col": 0}))
                for name in TABLES
                if (folder / f"{name}.csv").exists()
            }
            frames = table("simulation", **dated), data["period"], table("candidates")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{folder} holds no finished result that can be read: {error}."
            ) from None
        saved = forecaster(folder)
        if saved.model.parameters != summary["model"]["parameters"]:
            raise InputError(
                f"{folder / 'model.toml'} was edited, so the scores beside it are another model's. "
                "It still simulates. To fit again, choose another --out or give --force."
            )
        return cls(record, saved, *frames, summary, tables)


load = Result.load


def finished(folder: Path, identity: dict[str, Any]) -> bool:
    """Whether the folder holds the whole result of this very run."""
    try:
        same = json.loads((folder / "summary.json").read_bytes())["run"] == identity
    except (OSError, ValueError, KeyError, TypeError):
        return False
    return same and all((folder / name).exists() for name in FILES)


def available(folder: Path, identity: dict[str, Any]) -> bool:
    """Whether this run may write into the folder without replacing anything else."""
    if (claim := claim_of(folder)) is not None:
        return claim == identity
    return finished(folder, identity) or not any((folder / name).exists() for name in _WRITTEN)


def guard(folder: Path, identity: dict[str, Any], force: bool) -> None:
    """Protect files that no journal accounts for, such as a copied result or the user's own."""
    if not force and claim_of(folder) is None and not available(folder, identity):
        raise InputError(
            f"{folder} holds files that the result would replace. "
            "Choose another --out, or replace them with --force."
        )
