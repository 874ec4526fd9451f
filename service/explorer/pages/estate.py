"""Users' components and services, and the hazards that stand among them."""

from collections.abc import Sequence
from typing import NamedTuple

from fastapi import Response

from computekg.analysis.answers.checks import CheckParameters, Finding, checks
from computekg.analysis.answers.chokepoints import Chokepoints, chokepoints
from computekg.analysis.answers.estate import components, services
from computekg.ontology.kinds import COMPONENT_TYPES, FACILITY_KINDS, STATUSES
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, answer, ask
from computekg.service.explorer.columns import NAME, TableColumn, declared
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.lists import list_page
from computekg.service.explorer.wording import sentence
from computekg.wording import kind_name

_MOST_HAZARDS = 8
_OVERLOAD = {"severity": "warning", "property": "powerLimitMW"}
_PART_OF = TableColumn("part_of", "Part of", "links", sortable=False)
_WITHIN = Control("part_of", "Within", "A site, hall or rack", suggests="")
_STATUS = forms.choice("status", "Status", STATUSES, "All in place")


class Hazards(NamedTuple):
    sources: Sequence[str]
    single_points: Sequence[Chokepoints]
    """Of the facilities, and of the services."""
    overloads: Sequence[Finding]


def hazards(visit: PageRequest, sources: Sequence[str]) -> Hazards | None:
    """None unless the sources have components."""
    if not sources or not ask(visit, components, source=sources, limit=0).total:
        return None

    def single_points(kind: str) -> Chokepoints:
        return ask(visit, chokepoints, type="component", kind=kind, source=sources, limit=_MOST_HAZARDS)

    # The kinds of facility overlap, so one of them is enough.
    of_facilities = next((ranked for ranked in map(single_points, FACILITY_KINDS) if ranked.total), None)
    found = [one for one in (of_facilities, single_points("service")) if one and one.total]
    findings = checks(visit.index, CheckParameters.parse(_OVERLOAD).unpaged()).items
    return Hazards(sources, found, [finding for finding in findings if finding.entity and finding.name])


def kind_control(visit: PageRequest, *more: str) -> Control:
    """The kinds of facility, and those of `more` that an estate has."""
    offered = [*FACILITY_KINDS, *(kind for kind in more if visit.has_estate or visit.value("kind") == kind)]
    return forms.KIND._replace(choices={kind: forms.KIND_LABELS[kind] for kind in offered})


def components_page(visit: PageRequest) -> Response:
    types = Control(
        "type", "Type", choices={"": "Any", **{word: sentence(kind_name(word)) for word in COMPONENT_TYPES}}
    )
    columns = [
        NAME,
        TableColumn("type", "Type", "kind"),
        _PART_OF,
        *declared("gpu_count"),
        TableColumn("it_power_mw", "Draw", "kilowatts", "kW"),
        TableColumn("load_mw", "Load", "kilowatts", "kW"),
        TableColumn("power_limit_mw", "Limit", "kilowatts", "kW"),
        TableColumn("powered_by", "Powered by", "links", sortable=False),
    ]
    return list_page(
        answer(visit, components, limit=PAGE_SIZE),
        "Components",
        "Your halls, racks, nodes, switches, power and cooling. A load is what its parts draw, or what it powers. "
        "A dash means that no figure is stated.",
        [types, _WITHIN, _STATUS, forms.source(visit)],
        columns,
        template="estate",
        hazards=None if visit.given else hazards(visit, visit.own_sources),
    )


def services_page(visit: PageRequest) -> Response:
    columns = [
        NAME,
        TableColumn("owners", "Owner", "names", sortable=False),
        TableColumn("depends_on", "Depends on", "links", sortable=False),
        _PART_OF,
    ]
    return list_page(
        answer(visit, services, limit=PAGE_SIZE),
        "Services",
        "What runs on your estate, and what each is stated to need.",
        [_WITHIN, _STATUS, forms.source(visit)],
        columns,
        template="estate",
        hazards=None,
    )
