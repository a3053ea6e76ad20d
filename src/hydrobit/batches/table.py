"""A catchment's row in `results.csv`."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from hydrobit.models.library import Library
from hydrobit.models.model import parse_model
from hydrobit.models.named import NAMED
from hydrobit.results.assessment import BRIEF

_KINDS = {"simulated": "", "ensemble": "ensemble_", "baseline": "baseline_"}
_COUNTS = ("parameters", "structures_tried", "evaluations", "seed", "cautions")
_COLUMNS = (
    *("catchment", "status", "model", "name", "structure"),
    *(f"{p}_{k}{s}" for p in ("calibration", "validation") for k in _KINDS.values() for s in BRIEF),
    *("aridity", "snow_fraction", "size_bits", *_COUNTS, "processes", "folder"),
    *("latitude", "longitude"),
)


def findings(folder: Path, library: Library) -> dict[str, Any]:
    """From the files, so that a result that is kept gives the same row as a new one."""
    summary = json.loads((folder / "summary.json").read_bytes())
    model = summary["model"]
    parts = parse_model(model["structure"], library).parts()
    processes = {name for item, _, _ in parts for name in item.features}
    row = {name: model[name] for name in ("name", "structure", "size_bits")}
    row |= {name: summary[name] for name in ("structures_tried", "evaluations")}
    row |= {
        "latitude": summary["data"]["latitude"],
        "longitude": summary["data"].get("attributes", {}).get("longitude"),
        "parameters": len(model["parameters"]),
        "seed": summary["settings"]["seed"],
        "cautions": len(summary["cautions"]) + len(summary["data"]["warnings"]),
        "processes": " ".join(sorted(processes)),
    }
    for period, scores in summary["scores"].items():
        row |= {
            f"{period}_{k}{s}": scores[kind][s]
            for kind, k in _KINDS.items()
            for s in BRIEF
            if kind in scores
        }
    if summary["run"]["model"] is None:
        tried = pd.read_csv(folder / "candidates.csv")
        for rival in tried.dropna(subset="name").to_dict("records"):
            row[f"{rival['name']}_validation_nse"] = rival.get("validation_nse")
    return row


def table_of(rows: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(rows)
    rivals = [column for name in NAMED if (column := f"{name}_validation_nse") in table]
    return table.reindex(columns=[*_COLUMNS, *rivals]).astype(dict.fromkeys(_COUNTS, "Int64"))
