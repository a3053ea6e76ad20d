"""The counterparts of the paper's tables 2 to 5 and figures 2 to 9."""

import pandas as pd

from hydrobit.engine.simulation import flow
from hydrobit.fitting.space import Space
from hydrobit.models.model import parse_model
from hydrobit.report.charts import OBSERVED, bars, boxes, flow_duration
from hydrobit.report.document import CITATIONS, Block, Code, Items, Section, Table, document
from hydrobit.report.hydrographs import hydrograph
from hydrobit.studies.objectives_case import Case, glue_table

UNIT = "mm per step"
_SCORES = ["sis", "kge", "kge_2012", "nse", "ve", "r", "md", "mae", "rmse", "pi", "suse"]


def page(cases: list[Case], noise: float) -> str:
    runs = {
        method: pd.concat(case.runs for case in cases if case.method == method)["true"]
        for method in ("default", "paper")
    }
    lead = (
        f"The default method ends on the true structure in {runs['default'].mean():.0%} of "
        f"{len(runs['default'])} runs, and the paper's method in {runs['paper'].mean():.0%}. "
        + (
            f"The flows carry {noise:.0%} autocorrelated error."
            if noise
            else "The flows are exact."
        )
    )
    sections = [*map(_section, cases), Section("Source", [Items(CITATIONS[1:])])]
    return document("Which objectives recover a known model?", sections, lead=lead, kind="Study")


def _section(case: Case) -> Section:
    # The paper numbers its M04 tables and figures evenly, and those of M12 oddly.
    odd, best, record = int(case.truth.name == "M12"), case.best.set_index("objective"), case.record
    models = {name: parse_model(text) for name, text in best["model"].items()}
    simulated = pd.DataFrame({OBSERVED: record.data["discharge"]})
    for name in best.index[:3]:
        simulated[name] = flow(models[name], record)
    space = Space(case.truth, record.step_days, {})
    right = [space.point(m.parameters) for m in models.values() if m.name == case.truth.name]
    ten = case.ten_best.groupby("objective")["true"].sum().rename("true of ten best")
    found = best[["true_positives", "false_positives"]].join(ten)
    found.insert(0, "best structure", [m.title for m in models.values()])
    blocks: list[Block] = [
        Code(str(case.truth)),
        Table(
            found.rename(columns=lambda name: name.replace("_", " ")),
            f"Table {2 + odd}. True and false positives.",
        ),
        Section("Best configurations", [Table(best[["model"]])], folded=True),
        Table(best[_SCORES], f"Table {4 + odd}. Scores of each objective's best model.", 4),
    ]
    if right:
        spread = boxes(
            pd.DataFrame(right, columns=list(space.free)), x="Place in the range (0 to 1)"
        )
        blocks.append(spread.captioned(f"Figure {2 + odd}. Parameters of the best true models."))
    blocks += [
        bars(best["sis"], x="SIS (lower is better)").captioned("SIS of each objective's best."),
        flow_duration(simulated, unit=UNIT).captioned(
            f"Figure {6 + odd}. Flow duration curves of the three best by SIS."
        ),
        Table(
            glue_table(case).rename(columns=lambda name: name.replace("_", " ")),
            "GLUE bands, with their width in mm.",
        ),
    ]
    for origin, glue in case.glues.items():
        lines = glue.band[["observed", "median"]].set_axis([OBSERVED, "Median"], axis=1)
        figure = hydrograph(lines, unit=UNIT, band=(glue.band["lower"], glue.band["upper"]))
        blocks.append(figure.captioned(f"Figure {4 + odd}. The GLUE band of {origin} sets."))
    figure = hydrograph(simulated, unit=UNIT, rain=record.data["precipitation"])
    blocks.append(figure.captioned(f"Figure {8 + odd}. Hydrographs of the three best by SIS."))
    return Section(f"{case.truth.name}, {case.method} method", blocks)
