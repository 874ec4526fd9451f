"""The supply chain: what a loss would hit, the chokepoints, what something depends on, and why."""

from fastapi import Response

from computekg.analysis.answers.chokepoints import chokepoints
from computekg.analysis.answers.dependencies import dependencies
from computekg.analysis.answers.impact import impact
from computekg.analysis.answers.why import why
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, answer, ask
from computekg.service.explorer.columns import CAPACITY, COUNT, COUNTRY, NAME, TableColumn, leading_measure
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.lists import facility_filters, facility_measures, list_page
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import FIELDS

_PATH = TableColumn("path", "Path", "path", sortable=False)
_SUGGESTED_TARGETS = 24
DEPENDENCY_COLUMNS = (NAME, TableColumn("kind", "Kind", "kind"), _PATH)


def impact_page(visit: PageRequest) -> Response:
    measures = facility_measures(visit)
    asked = answer(visit, impact, wait=not visit.given, limit=PAGE_SIZE // 2, sort=f"-{measures[0].field}")
    target = Control("id", "If this is lost", "A supplier, chip, tool or country", suggests="")
    reply = asked.reply
    return render(
        visit,
        "impact",
        asked.status,
        answer=asked,
        form=forms.form(asked, [target, *facility_filters(visit), forms.EVIDENCE]),
        columns=[NAME, *measures[:2], COUNTRY, *([_PATH] if reply and reply.verdict == "affected" else [])],
        measure=leading_measure(reply.affected if reply.affected.count else reply.unknown) if reply else None,
        measures=[COUNT, *CAPACITY],
        links=asked.links(),
        targets=[] if reply else ask(visit, chokepoints, evidence="sourced", limit=_SUGGESTED_TARGETS).items,
    )


def chokepoints_page(visit: PageRequest) -> Response:
    labels = {
        name: FIELDS[name].label if name in FIELDS else COUNT.label for name in forms.options(chokepoints, "measure")
    }
    measure = Control("measure", "Share of", choices={"": "Best known", **labels})
    columns = [
        TableColumn("name", "If this is lost", "impact"),
        TableColumn("kind", "Kind", "kind"),
        TableColumn("lost_share", "Could not be built again", "share"),
        TableColumn("at_risk_share", "At risk", "share"),
        TableColumn("affected.count", "Facilities affected", "number"),
        TableColumn("model_labelled", "Only by a model-labelled link", "number"),
        TableColumn("roles", "Roles", "roles"),
        TableColumn("alternatives", "Known rivals, or an input's providers", "firms", sortable=False),
    ]
    return list_page(
        answer(visit, chokepoints, limit=PAGE_SIZE),
        "Chokepoints",
        "Suppliers, technologies and inputs, by what could not be built again without each, then by what is at risk.",
        [*facility_filters(visit), forms.EVIDENCE, measure],
        columns,
        template="chokepoints",
    )


def dependencies_page(visit: PageRequest) -> Response:
    asked = answer(visit, dependencies, wait=not visit.given, limit=PAGE_SIZE)
    controls = [
        Control("id", "Of", "A facility, chip or supplier", suggests=""),
        Control("depth", "Most links", "Any"),
        forms.EVIDENCE,
    ]
    return list_page(
        asked,
        f"What {asked.reply.subject.name} depends on" if asked.reply else "Dependencies",
        "Each with a shortest path of stated links. What is missing is unknown, not absent.",
        controls,
        DEPENDENCY_COLUMNS,
        links=asked.links("dependencies-of", id="entity"),
    )


def why_page(visit: PageRequest) -> Response:
    asked = answer(visit, why, wait=not visit.given)
    controls = [
        Control("subject", "Subject", "NVIDIA B200", suggests=""),
        Control("relation", "Relation", "dependsOn"),
        Control("object", "Object", "ASML", suggests=""),
    ]
    return render(visit, "why", asked.status, answer=asked, form=forms.form(asked, controls), links=asked.links())
