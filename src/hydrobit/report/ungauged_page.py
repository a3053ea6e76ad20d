"""The report for a catchment without discharge."""

import pandas as pd

from hydrobit.report import charts, hydrographs, structure
from hydrobit.report.document import Block, Items, Section, Table, Tiles, cell
from hydrobit.report.hydrology import flow_unit, per_year
from hydrobit.report.view import ResultView


def lead(result: ResultView) -> str:
    about = result.summary["ungauged"]
    known = f"climate and in {', '.join(about['attributes'])}" if about["attributes"] else "climate"
    usual = "within" if about["unlikeness"] <= 1 else "outside"
    return (
        f"No discharge was used. The flow is the mean of {len(result.summary['ensemble'])} models "
        f"from the {len(about['donors'])} donor catchments that are most like this one in {known}. "
        f"Its climate lies {usual} the range of the donors: it is {about['unlikeness']:.2f} times "
        "as far from the nearest one as 19 in 20 donors are at most from theirs."
    )


def answer(result: ResultView) -> list[Block]:
    flows = result.simulation[result.period != "warm-up"]
    flows = flows if len(flows) else result.simulation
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
        unit=flow_unit(result.record),
        rain=result.record.precipitation,
        band=(simulation["lower"], simulation["upper"]),
        periods=result.period,
    ).captioned(
        "The band comes from predicting each donor from the others. It holds nine in ten "
        "observations in the median catchment, and far fewer in some."
    )
    donors = pd.Series(result.summary["ungauged"]["donors"], name="Distance").rename_axis("Donor")
    caption = "Root mean square difference of the descriptors, in standard deviations."
    return [
        Section("The answer", answer(result)),
        Section("Hydrograph", [figure]),
        Section("Donors", [Table(donors.to_frame(), caption, digits=2, wide=False)]),
        structure.overview(result),
        structure.equations(result.model),
    ]
