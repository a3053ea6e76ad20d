"""A result's report, section by section."""

from calendar import month_name
from typing import Any

import pandas as pd

from hydrobit.records.flow_units import depth_unit
from hydrobit.report import (
    answer,
    charts,
    events,
    figures,
    hydrographs,
    hydrology,
    structure,
    ungauged_page,
)
from hydrobit.report.document import (
    CITATIONS,
    Block,
    Code,
    Items,
    Section,
    Table,
    counted,
    document,
)
from hydrobit.report.figure import bundling
from hydrobit.report.structure import process_meaning, process_title
from hydrobit.report.view import ResultView
from hydrobit.scores.years import WHOLE_YEAR, first_month

_DURATION = {
    "fhv": "High flows, FHV",
    "fmv": "Medium flows, FMV",
    "fms": "Middle slope, FMS",
    "flv": "Low flows, FLV",
}
_RIVALS = {
    "structure": "Structure",
    "parameters": "Parameters",
    "excess_bits": "Bits more",
    "calibration_nse": "NSE, calibration",
    "validation_nse": "NSE, validation",
    "ensemble_weight": "Weight in ensemble",
}
_GLUE = {"lower": "5%", "median": "Median", "upper": "95%", "pinned": "Pinned down"}
_EVIDENCE = {
    "process": "Without",
    "calibration_nse_lost": "NSE lost in calibration",
    "validation_nse_lost": "NSE lost in validation",
}


def page(result: ResultView, parent: str = "") -> str:
    with bundling():
        if "ungauged" in result.summary:
            sections = [*ungauged_page.sections(result), _reproduction(result)]
            lead, kind = ungauged_page.lead(result), "ungauged"
        else:
            sections, lead = _sections(result), answer.lead(result)
            kind = "discovered model" if answer.searched(result) else "calibrated model"
    return document(result.record.name, sections, lead=lead, kind=kind, parent=parent)


def _sections(result: ResultView) -> list[Section]:
    yearly = len(hydrology.water_years(result)) > 0
    flows = figures.hydrograph(result, *_opening_view(result))
    sections = [
        Section("The answer", [answer.findings(result)]),
        Section("Hydrograph", [flows, *events.tables(result)]),
        Section("Skill", answer.blocks(result, rivals=4)),
        structure.overview(result),
        structure.equations(result.model),
        structure.parameters(result),
        _duration(result),
        Section("Floods and droughts", _extremes(result, yearly)),
        Section("Year by year", _years(result) if yearly else [_year_rule(result), "None counts."]),
        Section("Seasons and balance", [figures.regime(result), figures.water_balance(result)]),
        _rain_records(result),
        _observations(result),
        _evidence(result),
        _objectives(result),
        _search(result),
        _reproduction(result),
    ]
    return [section for section in sections if section]


def _opening_view(result: ResultView) -> tuple[Any, Any]:
    """Few enough steps to see single events, around the telling period's largest flood."""
    period, dates = hydrology.telling_period(result), result.record.dates
    inside = dates[hydrology.scored(result)["period"] == period]
    span = min(pd.Timedelta(days=730), 2200 * result.record.step)
    peak = next(iter(hydrology.floods(result, period).index), inside[-1])
    first = max(min(peak - span / 2, inside[-1] - span), inside[0])
    return first, min(first + span, dates[-1])


def _duration(result: ResultView) -> Section:
    biases = {
        period.capitalize(): {title: by["simulated"][name] for name, title in _DURATION.items()}
        for period, by in result.scores.items()
    }
    table = Table(
        pd.DataFrame(biases).rename_axis("Bias of the curve (%)"),
        "0 is best. FHV covers the top 2% of flows, FMV 2 to 20%, FMS 20 to 70% and FLV the rest. "
        "A dash marks what is undefined, as on a river that runs dry.",
        digits=1,
        name="flow duration biases",
    )
    curves = (figures.flow_duration(result, period) for period in result.scores)
    return Section("Flow duration", [*curves, table])


def _extremes(result: ResultView, yearly: bool) -> list[Block]:
    floods = figures.annual_maxima, figures.flood_frequency, figures.peak_timing
    plots = (*floods, figures.annual_minima) if yearly else ()
    return [
        *(plot(result) for plot in plots),
        *(
            Table(hydrology.signatures(result, period), wide=False, name=f"signatures {period}")
            for period in result.scores
        ),
        "Q5 and Q95 are exceeded 5% and 95% of the time. The baseflow index joins the smoothed "
        "five-day minima of daily flows. Simulated flows count only where there is an observation.",
    ]


def _year_rule(result: ResultView) -> str:
    return (
        f"A water year starts in {month_name[first_month(result.record)]} and is named "
        f"by its end. It counts if {WHOLE_YEAR:.0%} of it was observed and scored, and is "
        "drawn with the period that holds most of it."
    )


def _years(result: ResultView) -> list[Block]:
    halves = hydrology.wet_and_dry(result)
    caption = "The wetter and the drier half of each period's years, each scored as one series."
    return [
        _year_rule(result),
        figures.skill_by_year(result),
        figures.skill_by_wetness(result),
        Table(halves, caption, digits=2, name="wet and dry years") if len(halves) else None,
    ]


def _rain_records(result: ResultView) -> Section | None:
    if "rain_records" not in result.summary:
        return None
    titles = {"column": "Record", "share": "Share", "delay_days": "Moved later by (days)"}
    table = pd.DataFrame(result.summary["rain_records"])
    caption = (
        "The model's precipitation is this blend, before any correction. A record that is moved "
        "later is dated earlier than the river's response suggests. A share of 0 means that the "
        "record tells nothing that the others do not."
    )
    shown = _titled(table, titles | {"gaps_covered": "Gaps covered by the others"})
    return Section("Rain records", [Table(shown, caption, digits=2)])


def _observations(result: ResultView) -> Section | None:
    blocks: list[Block] = []
    for name, by_period in result.summary.get("observations", {}).items():
        title, unit = ("Snow water", "mm") if name == "swe" else ("Evaporation", "mm a step")
        both = result.tables["observations"][[f"observed_{name}", f"simulated_{name}"]]
        plot = hydrographs.hydrograph(
            both.set_axis([charts.OBSERVED, "Model"], axis=1),
            unit=unit,
            quantity=title,
            periods=result.period,
            window=_opening_view(result),
        )
        scores = pd.DataFrame(by_period).T.rename(index=str.capitalize).rename_axis(title)
        titles = {"nse": "NSE", "rmse": f"RMSE ({unit})", "bias": "Bias (%)", "n": "Observations"}
        blocks += [
            plot.captioned(f"{title}.", name=title),
            Table(_titled(scores, titles), wide=False, name=f"{title} scores"),
        ]
    return Section("Further observations", blocks) if blocks else None


def _evidence(result: ResultView) -> Section | None:
    if not result.summary["evidence"]:
        return None
    losses = _titled(pd.DataFrame(result.summary["evidence"]), _EVIDENCE)
    losses["Without"] = losses["Without"].map(process_title)
    losses["What it is"] = [process_meaning(row["process"]) for row in result.summary["evidence"]]
    return Section(
        "Evidence",
        [
            "The model was refitted without each process in turn. The evidence is how many more "
            "bits it then takes to describe the model and its errors in calibration. Other parts "
            "may take over a process's work, so weak evidence does not prove it absent.",
            figures.evidence(result),
            _probabilities(result),
            Section(
                "What each process is, and the same in NSE",
                [Table(losses, digits=3, name="evidence in NSE")],
                True,
            ),
        ],
    )


def _probabilities(result: ResultView) -> Table | None:
    known = result.summary.get("processes", {})
    likely = {
        process_title(name): about["probability"]
        for name, about in known.items()
        if about["probability"] > 0.2
    }
    table = pd.Series(likely, name="Probability", dtype=float).rename_axis("Process").to_frame()
    caption = "The odds of the best structure with each process against the best one without it."
    return Table(table, caption, 2, wide=False, name="probabilities") if likely else None


def _objectives(result: ResultView) -> Section | None:
    if "objectives" not in result.tables:
        return None
    table = result.tables["objectives"].rename_axis("Objective")
    blocks: list[Block] = [
        "One search ran under each objective. Their winners are ranked by the standardised "
        "signature index sum (SIS) of their flow duration curves, and the lowest wins.",
        charts.bars(table["sis"], x="SIS (lower is better)", digits=".2f").captioned("", wide=True),
        Section("Each winner's scores", [Table(table)], folded=True),
    ]
    if "glue_band" in result.tables:
        band, glue = result.tables["glue_band"], result.summary["glue"]
        flows = result.simulation[["observed"]].set_axis([charts.OBSERVED], axis=1)
        plot = hydrographs.hydrograph(
            flows,
            unit=depth_unit(result.record),
            band=(band["lower"], band["upper"]),
            periods=result.period,
            window=_opening_view(result),
        )
        caption = f"The GLUE band of {glue['behavioural']:,} behavioural sets of {glue['tried']:,}."
        spreads = _titled(result.tables["glue_parameters"], _GLUE).rename_axis("Parameter")
        units = {name: about.unit for name, about in result.model.definitions.items()}
        spreads.insert(0, "Unit", spreads.index.map(units))
        blocks += [
            plot.captioned(caption, name="GLUE band"),
            Table(spreads, "Their parameters.", name="GLUE parameters"),
        ]
    return Section("Objectives", blocks)


def _search(result: ResultView) -> Section:
    summary = result.summary
    model = summary["model"]
    blocks: list[Block] = [
        f"The search ran {counted(summary['evaluations'], 'simulation')} of "
        f"{counted(summary['structures_tried'], 'structure')}, and used no validation data. The "
        f"model takes {model['size_bits']:,.0f} bits to write down. Each step costs about "
        f"{model['operations']:,} operations and {model['memory_bits']:,} bits of memory visits, "
        "counted from its equations."
    ]
    if rivals := len(result.candidates) > 1:
        blocks += [figures.front(result), figures.front(result, "memory_bits")]
        blocks += [figures.transfer(result)] if "validation" in result.scores else []
    blocks += [figures.progress(result)] if summary["history"] else []
    if rivals:
        top = result.candidates.head(8).copy()
        top["structure"] = top["name"].astype(object).fillna(top["structure"])
        caption = (
            "The leading structures. Those within a few bits of the first explain the discharge "
            "about as well. candidates.csv lists them all."
        )
        blocks.append(Table(_titled(top, _RIVALS), caption, 2, name="leading structures"))
    return Section("The search", blocks)


def _reproduction(result: ResultView) -> Section:
    summary, record = result.summary, result.record
    first, last = record.dates[[0, -1]].date
    facts = {
        "data": f"{counted(len(record), 'step')} from {first} to {last}",
        "data digest": summary["data"]["digest"],
        "seed": summary["settings"]["seed"],
        "versions": ", ".join(map(" ".join, summary["versions"].items())),
    }
    scores = {
        f"{period.capitalize()}, {'model' if series == 'simulated' else series}": {
            name: value for name, value in by[series].items() if name != "undefined"
        }
        for period, by in result.scores.items()
        for series in ("simulated", "ensemble")
        if series == "simulated" or summary["ensemble"]
    }
    every = pd.DataFrame(scores, dtype=object).rename_axis("Score")
    return Section(
        "Reproduce and cite",
        [
            Code(summary["command"] or _call(result)),
            Code("\n".join(f"{name}: {value}" for name, value in facts.items())),
            Section("The model as one line", [Code(str(result.model))], folded=True),
            Section("Every score", [Table(every, name="every score")], folded=True)
            if scores
            else None,
            "The method follows two papers:",
            Items(CITATIONS),
        ],
    )


def _call(result: ResultView) -> str:
    """The Python that repeats a fit which no command started."""
    settings = result.summary["settings"].items()
    keywords = [f"{k}={v!r}" for k, v in settings if v is not False and v not in (None, [], {})]
    model = result.summary["run"]["model"]
    opening = "discover(" if answer.searched(result) else f"calibrate({model!r}, "
    return f"hydrobit.{opening}record, {', '.join(keywords)})"


def _titled(table: pd.DataFrame, titles: dict[str, str]) -> pd.DataFrame:
    return table.filter(list(titles)).rename(columns=titles)
