"""The figures and the page of a comparison in bits, after Azmi et al. (2021)."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from hydrobit.report import charts
from hydrobit.report.document import CITATIONS, Block, Items, Section, Table, cell, document
from hydrobit.report.figure import Figure
from hydrobit.report.hydrographs import hydrograph

_COSTS = {"io_bits": "I/O (bits a step)", "memory_bits": "Memory visits (bits a step)"}
_LOSSES = {
    "information_loss": "Information loss (bits a step)",
    "code_length": "Code length (bits a step)",
}
_COLUMNS = {"model": "Model", **_LOSSES, "nse": "NSE", **_COSTS, "size_bits": "Size (bits)"}
_COLUMNS |= {"paper_information_loss": "The paper's loss", "paper_io_bits": "The paper's I/O"}
_COLUMNS |= {"pareto": "On the front"}


def loss_against_cost(table: pd.DataFrame, entropy: float) -> list[Figure]:
    """The paper's figure 4, and the same with the better measures.

    `table` is that of `compare`. A panel whose meter did not run shows the other cost, or the size.
    """
    costs = [cost for cost in _COSTS if table[cost].notna().any()] or ["size_bits"]
    names = table["model"] + table["pareto"].map({True: " *", False: ""})
    return [
        charts.scatter(
            table[cost],
            table[loss],
            x=_COLUMNS[cost],
            y=_COLUMNS[loss],
            groups=names,
            log="x" * bool(table[cost].max() > 10 * table[cost].min() > 0),
            level=("Entropy of the observations", entropy),
        ).captioned("Lower and further left is better. * marks the Pareto front.")
        for cost, loss in zip((costs[0], costs[-1]), _LOSSES, strict=True)
    ]


def event(
    rain: "pd.Series[float]", observed: "pd.Series[float]", simulations: pd.DataFrame
) -> Figure:
    """The paper's figure 3: hourly rain in mm, over observed and simulated discharge in m³/s."""
    hours = f"Hours from {rain.index[0]:%Y-%m-%d %H:%M}"
    flows = _with_observed(observed, simulations).reset_index(drop=True)
    above = charts.lines(rain.reset_index(drop=True).to_frame(), x="", y="Rain (mm/h)")
    return charts.stacked(
        Figure(above.spec | {"height": 70}), charts.lines(flows, x=hours, y="Discharge (m³/s)")
    ).captioned("One flood, as each model sees it.")


def page(
    title: str,
    table: pd.DataFrame,
    observed: "pd.Series[float]",
    simulations: pd.DataFrame,
    summary: Mapping[str, Any],
    *,
    unit: str,
    more: Sequence[Block] = (),
) -> str:
    """`more` is shown before the flows, whose `unit` is only a label."""
    ranked = table.sort_values("code_length", kind="stable")
    scored = ranked.dropna(subset="code_length")
    troubles = [
        f"{model}: {text}"
        for model, status, notes in table[["model", "status", "notes"]].to_numpy()
        for text in (status, notes)
        if isinstance(text, str) and text not in ("ok", "")
    ]
    columns = ranked.filter(list(_COLUMNS)).dropna(axis=1, how="all").rename(columns=_COLUMNS)
    caption = (
        "Information loss is the entropy that remains in the observations once the simulation is "
        "known. Code length also sees bias, so it sets the order. A model is on the front if no "
        "other is as good in code length, cost and size, and better in one."
    )
    blocks: list[Block] = [Items(troubles, "Be careful"), Table(columns, caption)]
    lead, flows = "No model could be scored.", list(more)
    if len(scored):
        best = scored.iloc[0]
        lead = (
            f"Of {len(table)} compared, model {best['model']} codes the observations best, in "
            f"{cell(best['code_length'], 2)} bits a step. Their entropy is "
            f"{summary['entropy']:.2f}, over {summary['scored_steps']:,} steps in "
            f"{summary['bins']} bins."
        )
        if table[[*_COSTS, "size_bits"]].notna().any(axis=None):
            blocks += loss_against_cost(table, summary["entropy"])
        leaders = _with_observed(observed, simulations[scored["model"].iloc[:3]])
        if isinstance(leaders.index, pd.DatetimeIndex):
            zoom = "The leading models."
            window = leaders.index[-1000:][0], leaders.index[-1]
            flows.append(hydrograph(leaders, unit=unit, window=window).captioned(zoom))
        curves = charts.flow_duration(leaders, unit=unit)
        flows.append(curves.captioned("Flow duration of the leading models, over all rows."))
    settings = f"Meter: {summary['meter']}. Repeats: {summary['repeats']}. The method follows:"
    sections = [
        Section("Loss against cost", blocks),
        *([Section("Flows", flows)] if flows else []),
        Section("Method", [settings, Items(CITATIONS[:1])]),
    ]
    return document(title, sections, lead=lead, kind="comparison in bits")


def _with_observed(observed: "pd.Series[float]", simulations: pd.DataFrame) -> pd.DataFrame:
    others = simulations.rename(columns={charts.OBSERVED: f"{charts.OBSERVED} (model)"})
    return pd.concat([observed.rename(charts.OBSERVED), others], axis=1)
