"""The first page: what the graph holds, and where to start."""

from typing import NamedTuple

from fastapi import Response

from computekg.analysis.answers.chokepoints import chokepoints
from computekg.analysis.answers.sources import sources
from computekg.analysis.answers.totals import Totals, totals
from computekg.analysis.parameters import MAX_LIMIT
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.service.explorer.answers import ask
from computekg.service.explorer.charts import TimeChart
from computekg.service.explorer.columns import CAPACITY, COUNT, TableColumn, leading_measure
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.totals import growth, growth_question
from computekg.service.explorer.rendering import render
from computekg.store.record import Tier

_TOP_COUNTRIES = 6
_TOP_CHOKEPOINTS = 8


class Overview(NamedTuple):
    kind: str
    by_country: Totals
    measure: TableColumn
    chart: TimeChart | None


def home_page(visit: PageRequest) -> Response:
    loaded = ask(visit, sources, limit=MAX_LIMIT)
    wholes = {kind: ask(visit, totals, kind=kind) for kind in FACILITY_KINDS}
    present = [kind for kind, whole in wholes.items() if whole.sum.count]
    ranked = ask(visit, chokepoints, kind=next(iter(present), None), evidence="sourced", limit=_TOP_CHOKEPOINTS)
    return render(
        visit,
        "home",
        wholes=wholes,
        headline={kind: leading_measure(whole.sum) for kind, whole in wholes.items()},
        measures=[COUNT, *CAPACITY],
        overviews=[_overview(visit, wholes[kind]) for kind in present[:2]],
        chokepoints=ranked,
        sources=loaded,
        starter_only=all(source.tier in (Tier.CATALOGUE, Tier.MODEL_LABELLED) for source in loaded.items),
    )


def _overview(visit: PageRequest, whole: Totals) -> Overview:
    kind, measure = whole.coverage.kind, leading_measure(whole.sum)
    by_country = ask(visit, totals, kind=kind, by="country", sort=f"-{measure.field}", limit=_TOP_COUNTRIES)
    return Overview(kind, by_country, measure, growth(visit, whole, growth_question(whole, {"kind": kind})))
