"""Figures and pages.

`document` builds a page from sections of text, tables and figures. `charts` and `hydrographs`
make a Figure from pandas objects, and `figures` from a result.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hydrobit.report.view import ResultView


def page(result: "ResultView", parent: str = "") -> str:
    """A result's whole report, as one HTML file that needs no network. `parent` is the address
    of a batch's page that lists it."""
    from hydrobit.report import result_page

    return result_page.page(result, parent)


def card(result: "ResultView") -> str:
    """A result's summary for Jupyter, as HTML without scripts."""
    from markupsafe import Markup

    from hydrobit.models.diagram import diagram
    from hydrobit.report import answer, ungauged_page
    from hydrobit.report.document import render

    if "ungauged" in result.summary:
        blocks = [
            ungauged_page.lead(result),
            ungauged_page.findings(result),
            *ungauged_page.answer(result),
        ]
    else:
        blocks = [answer.lead(result), answer.findings(result), *answer.blocks(result, rivals=2)]
    return render(
        "card.html",
        title=result.record.name,
        blocks=blocks,
        diagram=Markup(diagram(result.model)),
    )
