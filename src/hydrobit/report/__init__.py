"""Figures and pages.

`document` builds a page from sections of text, tables and figures. `charts` and `hydrographs`
make a Figure from pandas objects, and `figures` from a result.
"""

lazy from markupsafe import Markup

lazy from hydrobit.models.diagram import diagram
lazy from hydrobit.report import answer, result_page, ungauged_page
lazy from hydrobit.report.document import render
lazy from hydrobit.report.view import ResultView


def page(result: ResultView, parent: str = "") -> str:
    """A result's whole report, as one HTML file that needs no network. `parent` is the address
    of a batch's page that lists it."""
    return result_page.page(result, parent)


def card(result: ResultView) -> str:
    """A result's summary for Jupyter, as HTML without scripts."""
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
