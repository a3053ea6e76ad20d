"""The page of a river with several gauges."""

from collections.abc import Mapping
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup

from hydrobit.records.flow_units import depth_unit
from hydrobit.report import charts, hydrology
from hydrobit.report.document import Section, Table, cell, document
from hydrobit.report.hydrographs import hydrograph
from hydrobit.report.view import ResultView


def network_page(
    title: str, table: pd.DataFrame, alone: pd.DataFrame, results: Mapping[str, ResultView]
) -> str:
    name, outlet = list(results.items())[-1]
    period = hydrology.telling_period(outlet)
    titles = {
        "area": "Area (km²)",
        "downstream": "Flows to",
        f"{period}_nse": "NSE with observed inflow",
        f"{period}_nse_from_weather": "NSE from weather alone",
    }
    shown = table[list(titles)].rename(columns=titles)
    link = Markup('<a href="{}/report.html">{}</a>')
    links = [link.format(quote(gauge), gauge) for gauge in table.index]
    shown = shown.rename_axis(None)
    shown.insert(0, "Gauge", pd.Series(links, shown.index, object))
    fed, own = (cell(score, 2) for score in shown.iloc[-1, 3:])
    flows = {
        charts.OBSERVED: outlet.simulation["observed"],
        "With observed inflow": outlet.simulation["simulated"],
        "From weather alone": alone[name][outlet.simulation.index],
    }
    plot = hydrograph(
        pd.DataFrame(flows),
        unit=depth_unit(outlet.record),
        periods=outlet.period,
        area=outlet.record.area,
    )
    caption = f"Scores in {period}, upstream first. Each gauge leads to the report of its area."
    return document(
        title,
        [Section("Gauges", [Table(shown, caption, 3)]), Section(f"The flow at {name}", [plot])],
        lead=f"In {period}, the NSE at {name} is {fed} with the flows that were observed "
        f"upstream, and {own} from weather alone.",
        kind="river network",
    )
