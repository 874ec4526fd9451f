"""The first page: one figure for the world's compute, the samples of it, and where to start."""

from fastapi import Response

from computekg.analysis.answers.chokepoints import chokepoints
from computekg.analysis.answers.sources import sources
from computekg.analysis.answers.stock import stock
from computekg.analysis.answers.totals import totals
from computekg.analysis.parameters import MAX_LIMIT
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.service.explorer.answers import ask
from computekg.service.explorer.caveats import labelled_in_totals
from computekg.service.explorer.columns import CAPACITY, leading_measure
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.totals import growth
from computekg.service.explorer.rendering import render

_TOP_GROUPS = 6
_TOP_CHOKEPOINTS = 8


def home_page(visit: PageRequest) -> Response:
    loaded, kind = ask(visit, sources, limit=MAX_LIMIT), visit.leading_kind
    wholes = {one: ask(visit, totals, kind=one) for one in dict.fromkeys((kind, *FACILITY_KINDS))}
    whole, measure = wholes[kind], leading_measure(wholes[kind].sum)
    return render(
        visit,
        "home",
        stock=ask(visit, stock, by="owner", limit=_TOP_GROUPS),
        wholes=wholes,
        kind=kind,
        measure=measure,
        measures=CAPACITY,
        by_country=ask(visit, totals, kind=kind, by="country", sort=f"-{measure.field}", limit=_TOP_GROUPS),
        labelled=labelled_in_totals(visit, {"kind": kind, "by": "country"}),
        chart=growth(visit, whole),
        chokepoints=ask(visit, chokepoints, kind=kind, evidence="sourced", limit=_TOP_CHOKEPOINTS),
        sources=loaded,
    )
