"""The objectives study's answer, and the counterparts of the paper's tables and figures."""

from collections.abc import Iterable

import pandas as pd

from hydrobit.engine.simulation import flow
from hydrobit.fitting.problem import EXACT
from hydrobit.fitting.space import Space
from hydrobit.models.model import parse_model
from hydrobit.report.charts import OBSERVED, bars, boxes, flow_duration
from hydrobit.report.document import CITATIONS, Block, Code, Items, Section, Table, document, listed
from hydrobit.report.hydrographs import hydrograph
from hydrobit.scores import PAPER_OBJECTIVES, SCORES
from hydrobit.studies.objectives_case import Case, glue_table

UNIT = "mm per step"
_SCORES = ["sis", "kge", "kge_2012", "nse", "ve", "r", "md", "mae", "rmse", "pi", "suse"]
_PARTS = [*_SCORES[1:-1], "log_nse", "modified_nse", "rd", "mare", "ced"]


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
    terms: list[Block] = [
        "The standardised signature index sum (SIS) compares flow duration curves. It adds up a "
        "model's errors in high, medium and low flows and in the curve's slope, each measured "
        "against those of the other models. The lowest wins.",
        "A true positive is a run that ends on the structure that made the flows, and a false "
        "positive is another structure that a run ended on.",
        Table(
            _meanings(PAPER_OBJECTIVES, "Objective"),
            "An objective is what a search minimises. ‖…‖ is the root of the sum of squares, o the "
            "observed flow, s the simulated one and e their difference.",
        ),
        Section("The scores in these formulas", [_meanings(_PARTS, "Score")], folded=True),
    ]
    sections = [
        Section("The answer", [Items([_answer(case) for case in cases])]),
        Section("Terms and objectives", terms),
        *map(_section, cases),
        Section("Source", [Items(CITATIONS[1:])]),
    ]
    return document("Which objectives recover a known model?", sections, lead=lead, kind="study")


def _meanings(names: Iterable[str], title: str) -> pd.DataFrame:
    meanings = {name: SCORES[name].doc.partition("\n")[0] for name in names}
    return pd.Series(meanings).rename_axis(title).to_frame("Meaning")


def _title(case: Case) -> str:
    method = "the paper's" if case.method == "paper" else "the default"
    return f"{case.truth.name} by {method} method"


def _exact(case: Case) -> "pd.Series[bool]":
    """Whose best model fits perfectly. Only rounding errors tell such models apart."""
    errors: pd.Series[float] = case.best.set_index("objective")["rmse"]
    return errors < EXACT * float(case.record.data["discharge"].mean())


def _answer(case: Case) -> str:
    found, exact = case.runs.groupby("objective", sort=False)["true"].mean(), _exact(case)

    def named(chosen: "pd.Series[bool]") -> str:
        return "every objective" if chosen.all() else listed(list(chosen.index[chosen]))

    often = f"{named(found == found.max())} found the truth in {found.max():.0%} of the runs"
    if not found.any():
        often = "no run found the truth"
    elif found.nunique() > 1:
        often += ", more than the others"
    if exact.any():
        return f"{_title(case)}: {often}. The fit is exact with {named(exact)}."
    return f"{_title(case)}: {often}. By SIS, the best model came from {exact.index[0]}."


def _section(case: Case) -> Section:
    best, record, exact = case.best.set_index("objective"), case.record, _exact(case)
    # Exact fits come first, in the order of their names, and have no rank among themselves.
    best = pd.concat([best[exact].sort_index().assign(sis=float("nan")), best[~exact]])

    def like(kind: str, number: int) -> str:
        """The paper numbers its M04 tables and figures evenly, and those of M12 oddly."""
        odd = case.truth.name == "M12"
        return f" Compare the paper's {kind} {number + odd}." * (case.method == "paper")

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
            f"True and false positives.{like('table', 2)}",
        ),
        Section("Best configurations", [Table(best[["model"]])], folded=True),
        Table(
            best[_SCORES],
            f"Scores of each objective's best model. An exact fit has no SIS.{like('table', 4)}",
            4,
        ),
    ]
    if right:
        spread = boxes(
            pd.DataFrame(right, columns=list(space.free)), x="Place in the range (0 to 1)"
        )
        blocks.append(spread.captioned(f"Parameters of the best true models.{like('figure', 2)}"))
    if not exact.all():
        ranks = bars(best["sis"].dropna(), x="SIS (lower is better)")
        blocks.append(ranks.captioned("The SIS of each objective's best model."))
    blocks += [
        flow_duration(simulated, unit=UNIT).captioned(
            f"Flow duration curves of the first three.{like('figure', 6)}"
        ),
        Table(
            glue_table(case).rename(columns=lambda name: name.replace("_", " ")),
            "GLUE bands, with their width in mm.",
        ),
    ]
    for origin, glue in case.glues.items():
        lines = glue.band[["observed", "median"]].set_axis([OBSERVED, "Median"], axis=1)
        figure = hydrograph(lines, unit=UNIT, band=(glue.band["lower"], glue.band["upper"]))
        blocks.append(figure.captioned(f"The GLUE band of {origin} sets.{like('figure', 4)}"))
    figure = hydrograph(simulated, unit=UNIT, rain=record.data["precipitation"])
    blocks.append(figure.captioned(f"Hydrographs of the first three.{like('figure', 8)}"))
    return Section(_title(case), blocks)
