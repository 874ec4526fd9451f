"""Users' components and services, and the hazards that stand among them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fastapi import Response

from computekg.analysis.answers.checks import CheckParameters, Finding, checks
from computekg.analysis.answers.chokepoints import Chokepoints, chokepoints
from computekg.analysis.answers.estate import components, services
from computekg.ontology.kinds import COMPONENT_TYPES, FACILITY_KINDS, STATUSES
from computekg.service.explorer import forms
from computekg.service.explorer.answers import PAGE_SIZE, answer, ask
from computekg.service.explorer.columns import KILOWATTS, NAME, TableColumn, declared
from computekg.service.explorer.forms import Control
from computekg.service.explorer.page_request import PageRequest
from computekg.service.explorer.pages.lists import list_page
from computekg.service.explorer.wording import sentence
from computekg.wording import kind_name

_MOST_OF_A_TYPE = 3
_HOLDERS = ("hall", "row", "rack", "node")
_OVERLOAD = {"severity": "warning", "property": "powerLimitMW"}
_PART_OF = TableColumn("part_of", "Part of", "links", sortable=False)
_WITHIN = Control("part_of", "Within", "A site, hall or rack", suggests="")
_STATUS = forms.choice("status", "Status", STATUSES, "Not retired")


class SinglePoints(NamedTuple):
    whole: Chokepoints
    equipment: Mapping[str, Chokepoints]
    """The worst of each type."""
    holders: Mapping[str, Chokepoints]
    """Halls, racks and nodes. Any of them takes its own contents with it, so in one list they would bury the rest."""


class Hazards(NamedTuple):
    sources: Sequence[str]
    single_points: Sequence[SinglePoints]
    """Of the facilities, and of the services."""
    overloads: Sequence[Finding]


def hazards(visit: PageRequest, sources: Sequence[str]) -> Hazards | None:
    """None unless the sources have components."""
    if not sources or not ask(visit, components, source=sources, limit=0).total:
        return None

    def ranked(kind: str, limit: int = 0, **more: str) -> Chokepoints:
        return ask(visit, chokepoints, type="component", kind=kind, source=sources, limit=limit, **more)

    def by_type(kind: str, types: Iterable[str]) -> dict[str, Chokepoints]:
        found = ((word, ranked(kind, _MOST_OF_A_TYPE, component_type=word)) for word in types)
        return dict(sorted(((word, one) for word, one in found if one.total), key=_worst_first))

    # The kinds of facility overlap, so one of them is enough.
    of_facilities = next((whole for whole in map(ranked, FACILITY_KINDS) if whole.total), None)
    equipment = [word for word in (*COMPONENT_TYPES, "component") if word not in _HOLDERS]
    found = [
        SinglePoints(whole, by_type(whole.coverage.kind, equipment), by_type(whole.coverage.kind, _HOLDERS))
        for whole in (of_facilities, ranked("service"))
        if whole and whole.total
    ]
    findings = checks(visit.index, CheckParameters.parse(_OVERLOAD).unpaged()).items
    return Hazards(sources, found, [finding for finding in findings if finding.entity and finding.name])


def _worst_first(of_type: tuple[str, Chokepoints]) -> float:
    return -(of_type[1].items[0].lost_share or 0)


def type_control(name: str, label: str) -> Control:
    return Control(name, label, choices={"": "Any", **{word: sentence(kind_name(word)) for word in COMPONENT_TYPES}})


def kind_control(visit: PageRequest, *more: str) -> Control:
    """The kinds of facility, and those of `more` that an estate has."""
    offered = [*FACILITY_KINDS, *(kind for kind in more if visit.has_estate or visit.value("kind") == kind)]
    return forms.KIND._replace(choices={kind: forms.KIND_LABELS[kind] for kind in offered})


def components_page(visit: PageRequest) -> Response:
    columns = [
        NAME,
        TableColumn("type", "Type", "kind"),
        _PART_OF,
        *declared("gpu_count"),
        *KILOWATTS,
        TableColumn("powered_by", "Powered by", "links", sortable=False),
    ]
    return list_page(
        answer(visit, components, limit=PAGE_SIZE),
        "Components",
        "Your halls, racks, nodes, switches, power and cooling. A load is what its parts draw, or what it powers. "
        "A dash means that no figure is stated.",
        [type_control("type", "Type"), _WITHIN, _STATUS, forms.source(visit)],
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
