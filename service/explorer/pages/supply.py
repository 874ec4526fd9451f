"""The supply chain: the chokepoints, what something depends on, and why."""

from typing import Any, NamedTuple

from fastapi import Response

from computekg.analysis.answers.chokepoints import Chokepoint, Chokepoints, chokepoints
from computekg.analysis.answers.dependencies import Dependencies, dependencies
from computekg.analysis.answers.why import why
from computekg.analysis.parameters import MAX_LIMIT
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, Answer, answer, ask
from computekg.service.explorer.columns import COUNT, NAME, TableColumn
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.estate import kind_control, type_control
from computekg.service.explorer.pages.lists import facility_filters, list_page
from computekg.service.explorer.rendering import render
from computekg.service.explorer.wording import FIELDS

PATH = TableColumn("path", "Path", "path", sortable=False)
DEPENDENCY_COLUMNS = (NAME, TableColumn("kind", "Kind", "kind"), PATH)


class Moved(NamedTuple):
    """A chokepoint by any evidence, and the share that it keeps on sourced links."""

    point: Chokepoint
    sourced_share: float


def chokepoints_page(visit: PageRequest) -> Response:
    visit.open_on_leading_kind()
    of_components = visit.value("type").lower() == "component"
    if not of_components:  # The form's type was changed, and its box for components came along.
        visit.given.pop("component_type", None)
    own = visit.own_sources if of_components else []
    asked = answer(visit, chokepoints, limit=PAGE_SIZE, source=own or None)
    labels = {
        name: FIELDS[name].label if name in FIELDS else COUNT.label for name in forms.options(chokepoints, "measure")
    }
    measure = Control("measure", "Share of", choices={"": "Best known", **labels})
    columns = [
        TableColumn("name", "If this is lost", "impact"),
        TableColumn("kind", "Kind", "kind"),
        TableColumn("lost_share", "Can't be replaced", "share"),
        TableColumn("at_risk_share", "At risk", "share"),
        TableColumn("affected.count", "Facilities affected", "number"),
        TableColumn("model_labelled", "Only by model-labelled links", "number"),
        TableColumn("roles", "Roles", "roles"),
        TableColumn("alternatives", "Known rivals, or an input's providers", "firms", sortable=False),
    ]
    source = forms.source(visit)
    controls = [
        forms.choice("type", "Type", forms.options(chokepoints, "type"), "All but components"),
        kind_control(visit, "service"),
        source._replace(choices={**(source.choices or {}), "": "Your own"}) if own else source,
        *(control for control in facility_filters(visit) if control.name not in ("kind", "source")),
        forms.EVIDENCE,
        measure,
    ]
    if of_components:
        title, lead = "Single points of failure", "The components whose loss alone would stop something for certain."
        type_column = TableColumn("id", "Type", "type", sortable=False)
        columns = [columns[0], type_column, columns[2]._replace(label="Lost"), *columns[3:5]]
        controls.insert(1, type_control("component_type", "Of type"))
    else:
        title = "Chokepoints"
        lead = "Suppliers, technologies and inputs, by what can't be replaced without each, then by what is at risk."
    evidence = {} if of_components or not asked.reply else _on_sourced_links(asked, asked.reply)
    return list_page(asked, title, lead, controls, columns, template="chokepoints", **evidence)


def _on_sourced_links(asked: Answer[Chokepoints], reply: Chokepoints) -> dict[str, Any]:
    """Each chokepoint's share on those; or, if only those were asked for, what that took from the usual leaders."""
    given = {**asked.given, "offset": None, "sort": None}
    sourced = ask(asked.visit, chokepoints, **{**given, "evidence": "sourced", "limit": MAX_LIMIT})
    kept = {point.id: point.lost_share or 0 for point in sourced.items}
    if reply.evidence != "sourced":
        return {"sourced_shares": kept}
    leading = ask(asked.visit, chokepoints, **{**given, "evidence": "any", "limit": PAGE_SIZE}).items
    return {
        "moved": [Moved(one, kept.get(one.id, 0)) for one in leading if (one.lost_share or 0) > kept.get(one.id, 0)]
    }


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
        template="dependencies",
        # A path that must end in one relation need not be the shortest, which is what `why` would show.
        grounds=None if "relation" in visit.given else {"path": "shortest", "evidence": asked.given.get("evidence")},
        hidden=_only_by_any_evidence(asked),
    )


def _only_by_any_evidence(asked: Answer[Dependencies]) -> int | None:
    if asked.reply is None or asked.reply.evidence != "sourced":
        return None
    return ask(asked.visit, dependencies, **{**asked.given, "evidence": "any", "limit": 0}).total - asked.reply.total


def why_page(visit: PageRequest) -> Response:
    asked = answer(visit, why, wait=not visit.given)
    controls = [
        Control("subject", "Subject", "NVIDIA B200", suggests=""),
        Control("relation", "Relation", "dependsOn"),
        Control("object", "Object", "ASML", suggests=""),
    ]
    return render(visit, "why", asked.status, answer=asked, form=forms.form(asked, controls), links=asked.links())
