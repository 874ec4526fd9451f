"""How far the data can be trusted: what the checks found, and the sources."""

from operator import itemgetter

from fastapi import Response

from computekg.analysis.answers.checks import NONE, checks
from computekg.analysis.answers.sources import sources
from computekg.analysis.parameters import MAX_LIMIT
from computekg.rdf.terms import local_name
from computekg.reasoner.check.findings import Severity
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, answer, ask
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import sentence


def quality_page(visit: PageRequest) -> Response:
    asked = answer(visit, checks, limit=PAGE_SIZE)
    everything = ask(visit, checks, limit=0)
    labels = {local_name(iri): label for iri, label in visit.index.relations.labels.items()}
    named = {name: sentence(labels.get(name, name)) for group in everything.groups if (name := group.property)}
    by_label = dict(sorted(named.items(), key=itemgetter(1)))
    controls = [
        forms.choice("severity", "Severity", Severity),
        forms.Control("property", "Property", choices={"": "Any", **by_label, NONE: "No property"}),
        forms.ANY_KIND,
        forms.Control("current", "Records", choices={"": "All", "true": "Current", "false": "Not current"}),
        forms.source(visit),
        forms.Control("entity", "Entity", "Any", suggests=""),
    ]
    # The tiles follow every filter but the one that they set.
    tiled = ask(visit, checks, **{**asked.given, "severity": None, "limit": 0}) if asked.reply else None
    return render(
        visit,
        "quality",
        asked.status,
        answer=asked,
        counts=tiled.counts if tiled else {},
        labels=named,
        unstated=NONE,
        form=forms.form(asked, controls),
        links=asked.links(),
    )


def sources_page(visit: PageRequest) -> Response:
    asked = answer(visit, sources, limit=MAX_LIMIT)
    return render(visit, "sources", asked.status, answer=asked, links=asked.links())
