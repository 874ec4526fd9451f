"""How far the data can be trusted: what the checks found, and the sources."""

from fastapi import Response

from computekg.analysis.answers.checks import checks
from computekg.analysis.answers.sources import sources
from computekg.analysis.parameters import MAX_LIMIT
from computekg.reasoner.check.findings import Severity
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, answer, ask
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.rendering import render


def quality_page(visit: PageRequest) -> Response:
    asked = answer(visit, checks, limit=PAGE_SIZE)
    everything = ask(visit, checks, limit=0) if visit.given or asked.reply is None else asked.reply
    properties = sorted({group.property for group in everything.groups if group.property})
    controls = [
        forms.choice("severity", "Severity", Severity),
        forms.Control("property", "Property", choices={"": "Any", **{name: name for name in properties}}),
        forms.source(visit),
        forms.Control("entity", "Entity", "Any", suggests=""),
    ]
    form = forms.form(asked, controls)
    return render(
        visit, "quality", asked.status, answer=asked, counts=everything.counts, form=form, links=asked.links()
    )


def sources_page(visit: PageRequest) -> Response:
    asked = answer(visit, sources, limit=MAX_LIMIT)
    return render(visit, "sources", asked.status, answer=asked, links=asked.links())
