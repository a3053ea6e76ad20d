"""Tables of the largest floods and longest droughts, whose dates move the hydrograph to them."""

import pandas as pd
from markupsafe import Markup

from hydrobit.records.flow_units import depth_unit
from hydrobit.report import hydrology
from hydrobit.report.document import Table
from hydrobit.report.view import ResultView

SHOWN = 5


def tables(result: ResultView) -> list[Table]:
    record = result.record
    unit, margin = depth_unit(record), max(15 * record.step, pd.Timedelta(days=3))
    form = "%Y-%m-%d" if record.step_days >= 1 else "%Y-%m-%d %H:%M"

    def events(table: pd.DataFrame, title: str, starts: pd.Index, ends: pd.Index) -> pd.DataFrame:
        button = Markup('<button data-time="{}" data-since="{}" data-until="{}">{}</button>')
        jumps = [
            button.format(*(t.value // 10**6 for t in (a, a - margin, b + margin)), f"{a:{form}}")
            for a, b in zip(starts, ends, strict=True)
        ]
        flows = {"observed": f"Observed ({unit})", "simulated": f"Model ({unit})"}
        shown = table.rename(columns=flows | {"period": "Period", "days": "Days"})
        shown.insert(0, title, pd.Series(jumps, shown.index, object))
        return shown.rename_axis(None)

    floods, droughts = hydrology.floods(result).head(SHOWN), hydrology.droughts(result).head(SHOWN)
    spells = droughts[["days", "observed", "simulated"]].round({"days": 0}).astype({"days": int})
    return [
        Table(
            events(
                floods[["period", "observed", "simulated"]], "Flood", floods.index, floods.index
            ),
            f"The largest floods, with the model's peak within {hydrology.PEAK_REACH} days. "
            "A date leads to its event.",
            wide=False,
            name="largest floods",
        ),
        Table(
            events(spells, "Drought", pd.Index(droughts["start"]), pd.Index(droughts["end"])),
            "The longest spells with a weekly flow in the lowest fifth, and their mean flows.",
            wide=False,
            name="longest droughts",
        ),
    ]
