"""The report for a catchment without discharge."""

import pandas as pd

from hydrobit.records.flow_units import depth_unit
from hydrobit.report import charts, hydrographs, portrait, structure
from hydrobit.report.document import Block, Findings, Items, Section, Table, Tiles, cell, listed
from hydrobit.report.hydrology import per_year, settled
from hydrobit.report.view import ResultView


def lead(result: ResultView) -> str:
    about = result.summary["ungauged"]
    facts = [name.removeprefix("log_").removeprefix("root_") for name in about["attributes"]]
    known = listed(["climate", *facts])
    return (
        f"No discharge was used. The flow is the mean of {len(result.summary['ensemble'])} models "
        f"from the {len(about['donors'])} donor catchments that are most like this one in {known}."
    )


def findings(result: ResultView) -> Findings:
    unlikeness = result.summary["ungauged"]["unlikeness"]
    usual = "within" if unlikeness <= 1 else "outside"
    return Findings(
        {
            "The river": portrait.river(result, "ensemble"),
            "The leading model": portrait.water(result),
            "The donors": f"This climate lies {usual} their range: it is {unlikeness:.2f} times as "
            "far from the nearest donor as 19 in 20 donors are at most from theirs.",
            "Main weakness": "Nothing here was checked against this river. An error in the rain, "
            "a reservoir, or water that crosses the divide underground goes unseen.",
        }
    )


def answer(result: ResultView) -> list[Block]:
    flows = result.simulation[settled(result)]
    runoff = per_year(result, flows["ensemble"].mean() * len(result.record))
    tiles = {
        "Runoff (mm/year)": round(runoff),
        "Unlikeness (1 is the usual limit)": cell(result.summary["ungauged"]["unlikeness"], 2),
    }
    for scores in result.scores.values():
        tiles["NSE against the unused discharge"] = cell(scores["ensemble"]["nse"], 2)
        tiles["Observations inside the 90% band"] = f"{scores['ensemble']['coverage']:.0%}"
    return [
        Tiles(tiles),
        Items([*result.summary["cautions"], *result.record.warnings], "Be careful"),
    ]


def sections(result: ResultView) -> list[Section]:
    simulation = result.simulation
    shown = {"observed": charts.OBSERVED, "ensemble": "Ensemble"}
    figure = hydrographs.hydrograph(
        simulation[list(shown)].dropna(axis=1, how="all").rename(columns=shown),
        unit=depth_unit(result.record),
        rain=result.record.precipitation,
        band=(simulation["lower"], simulation["upper"]),
        periods=result.period,
        area=result.record.area,
    ).captioned(
        "The band comes from predicting each donor from the others. It holds nine in ten "
        "observations in the median catchment, and far fewer in some."
    )
    donors = pd.Series(result.summary["ungauged"]["donors"], name="Distance").rename_axis("Donor")
    caption = "Root mean square difference of the descriptors, in standard deviations."
    return [
        Section("The answer", [findings(result)]),
        Section("Hydrograph", [figure]),
        Section("In figures", answer(result)),
        Section("Donors", [Table(donors.to_frame(), caption, digits=2, wide=False)]),
        structure.overview(result),
        structure.equations(result.model),
    ]
