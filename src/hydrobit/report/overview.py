"""The overview page of a batch, from its table of results."""

from urllib.parse import quote

import numpy as np
import pandas as pd
from markupsafe import Markup

from hydrobit.report.charts import boxes, positions, scatter
from hydrobit.report.document import Block, Code, Section, Table, Tiles, cell, document
from hydrobit.report.figure import Figure

_CLASSES = {
    "aridity": ("Aridity", [0, 0.5, 1, np.inf], ["under 0.5", "0.5 to 1", "over 1"]),
    "snow_fraction": ("Snow", [0, 0.05, 0.25, np.inf], ["under 5%", "5 to 25%", "over 25%"]),
}
_RIVAL = "_validation_nse"
_MAPPED = 6


def overview(results: pd.DataFrame, command: str | None = None) -> str:
    good, failed = results[results["status"] == "ok"], results[results["status"] != "ok"]
    searched = bool((results["model"] == "discovered").all())
    period = "validation" if good["validation_nse"].notna().any() else "calibration"
    lead = f"{len(good)} of {len(results)} fits succeeded."
    sections = []
    if len(good):
        skill = good[f"{period}_nse"].astype(float).groupby(good["model"], sort=False).median()
        medians = ", ".join(f"{cell(value, 2)} ({label})" for label, value in skill.items())
        lead += f" The median {period} NSE is {medians}."
        sections.append(Section("Catchments", [_listing(good, period, searched)]))
        if len(placed := good.dropna(subset=["latitude", "longitude", f"{period}_nse"])):
            sections.append(Section("Map", [_map(placed, period)]))
        sections.append(Section("Skill", _skill(good, period, searched)))
        if searched:
            sections.append(Section("Processes and climate", _processes(good)))
    if len(failed):
        headings = {"catchment": "Catchment", "model": "Model", "status": "Reason"}
        sections.insert(1, Section("Failures", [failed[list(headings)].rename(columns=headings)]))
    if command:
        sections.append(Section("Reproduce", [Code(command)]))
    count = results["catchment"].nunique()
    return document(f"{count} catchment{'s' * (count > 1)}", sections, lead=lead, kind="batch")


def _skill(good: pd.DataFrame, period: str, searched: bool) -> list[Block]:
    samples = {str(k): rows[f"{period}_nse"] for k, rows in good.groupby("model", sort=False)}
    caption = "Median, quartiles, and 5 to 95% of the catchments."
    if searched:
        samples = {"Discovered": samples["discovered"], "Ensemble": good[f"{period}_ensemble_nse"]}
        rivals = {c.removesuffix(_RIVAL): good[c] for c in good.columns if c.endswith(_RIVAL)}
        if rivals and period == "validation":
            order = sorted(rivals, key=lambda name: -rivals[name].astype(float).median())
            samples |= {name: rivals[name] for name in order}
            caption += " In the open search, named models are fitted as calibrate fits them."
    baseline = good.drop_duplicates("catchment")[f"{period}_baseline_nse"]
    samples["Calendar-day mean"] = baseline
    numbers = {name: sample.astype(float).dropna() for name, sample in samples.items()}
    numbers = {name: sample for name, sample in numbers.items() if len(sample)}
    summary = pd.DataFrame(
        [(n, len(s), s.median(), *s.quantile([0.25, 0.75])) for n, s in numbers.items()],
        columns=["Model", "Catchments", "Median NSE", "Lower quartile", "Upper quartile"],
    )
    # One hopeless catchment would squeeze all the boxes into a line.
    shown = {name: sample.clip(lower=-1) for name, sample in numbers.items()}
    figure = boxes(shown, x=f"{period.capitalize()} NSE (-)")
    return [
        Tiles({"Fits": len(good), "With cautions": int((good["cautions"] > 0).sum())}),
        None if period == "validation" else "No catchment has a validation period.",
        figure.captioned(f"{caption} Scores under −1 are drawn at −1.", wide=True),
        Table(summary, digits=2),
    ]


def _processes(good: pd.DataFrame) -> list[Block]:
    chosen = good["processes"].str.get_dummies(" ")
    chosen = chosen[chosen.mean().sort_values(ascending=False, kind="stable").index]
    groups = {"All": chosen}
    for column, (title, edges, labels) in _CLASSES.items():
        classes = pd.cut(good[column].astype(float), edges, labels=labels, right=False)
        groups |= {f"{title} {label}": chosen[classes == label] for label in labels}
    shares = {
        f"{name} ({len(rows)})": (100 * rows.mean()).round().astype(int)
        for name, rows in groups.items()
        if len(rows)
    }
    blocks: list[Block] = [
        "Aridity is potential evaporation over precipitation. "
        "The snow fraction is the share of precipitation that falls below 0 °C.",
        Table(
            pd.DataFrame(shares).rename_axis("Process"),
            "Per cent of the catchments whose model has the process. Their number is in brackets.",
        ),
    ]
    climate = good[list(_CLASSES)].astype(float).dropna()
    varied = chosen.loc[climate.index].loc[:, lambda table: table.nunique() > 1]
    ranks = [climate[name].rank() for name in _CLASSES if climate[name].nunique() > 1]
    ties = {
        str(name): max((abs(has.corr(r)) for r in ranks), default=0) for name, has in varied.items()
    }
    for name in sorted(ties, key=lambda name: -ties[name])[:_MAPPED]:
        order = varied[name].sort_values(ascending=False, kind="stable").index
        figure = scatter(
            climate["aridity"][order],
            climate["snow_fraction"][order],
            x="Aridity (-)",
            y="Snow fraction (-)",
            groups=varied[name][order].map({1: name, 0: "Other"}),
            names=good["catchment"][order],
        )
        blocks.append(figure.captioned(f"Where {name} was chosen.", name=name))
    if ties:
        blocks.insert(2, "The charts show the processes that follow the climate most closely here.")
    return blocks


def _address(folder: str) -> str:
    return f"./{quote(folder, errors='replace')}/report.html"


def _map(placed: pd.DataFrame, period: str) -> Figure:
    best = placed.sort_values(f"{period}_nse").drop_duplicates("catchment", keep="last")
    return positions(
        best["longitude"],
        best["latitude"],
        best[f"{period}_nse"],
        title=f"{period.capitalize()} NSE",
        names=best["catchment"],
        links=map(_address, best["folder"]),
    ).captioned("Each catchment's best score. A point opens its report.")


def _listing(good: pd.DataFrame, period: str, searched: bool) -> Table:
    links = [
        Markup('<a href="{}">{}</a>').format(_address(folder), name)
        for folder, name in zip(good["folder"], good["catchment"], strict=True)
    ]
    headings = {
        "calibration_nse": "Calibration NSE",
        f"{period}_nse": f"{period.capitalize()} NSE",
        f"{period}_kge": f"{period.capitalize()} KGE",
        "aridity": "Aridity",
        "snow_fraction": "Snow fraction",
        "cautions": "Cautions",
        "structure" if searched else "model": "Model",
    }
    frame = good[list(headings)].rename(columns=headings)
    frame.insert(0, "Catchment", pd.Series(links, good.index, dtype=object))
    caption = "A heading sorts by its column, and a name opens that catchment's report."
    return Table(frame, caption, digits=2, sortable=True)
