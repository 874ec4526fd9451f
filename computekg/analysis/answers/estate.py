"""The components and services of users' estates."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from pydantic import Field

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.paging import page_of
from computekg.analysis.parameters import Names, Page, Words, any_of
from computekg.analysis.replies import Entity, Listing
from computekg.errors import ParameterError
from computekg.ontology.kinds import ABSENT_STATUSES, ANY_KIND, COMPONENT_TYPES, ESTATE_KINDS, STATUSES
from computekg.rdf.literals import float_of
from computekg.rdf.terms import CKG, INFRA
from computekg.rdf.walks import reachable

_ROLES = {"powered_by": CKG.poweredBy, "cooled_by": CKG.cooledBy, "connected_to": CKG.connectedTo}
_NUMBERS = (INFRA.hasGPUCount, INFRA.hasPowerCapacityMW, CKG.itPowerMW, CKG.loadMW, CKG.powerLimitMW)


class Member(Entity):
    type: str = Field(description=f"One of {', '.join(COMPONENT_TYPES)}; failing that, its kind", examples=["rack"])
    status: str = Field(examples=["operational"])
    part_of: list[str] = Field(description="The wholes that directly contain or host it")
    part_of_ids: list[str]


class Component(Member):
    gpu_count: int | None = Field(description="Its own, or the sum of its parts'")
    accelerators: list[str]
    accelerator_ids: list[str]
    it_power_mw: float | None = Field(description="Its draw, or the sum of its parts'")
    load_mw: float | None = Field(description="What its parts draw, or what it powers")
    power_limit_mw: float | None
    powered_by: list[str]
    powered_by_ids: list[str]
    cooled_by: list[str]
    cooled_by_ids: list[str]
    connected_to: list[str]
    connected_to_ids: list[str]


class Service(Member):
    owners: list[str]
    owner_ids: list[str]
    depends_on: list[str] = Field(description="As stated; `dependencies` has the whole chain")
    depends_on_ids: list[str]


class EstateParameters(Page):
    type: Words = any_of(f"One of {', '.join(COMPONENT_TYPES)}, component or service", "rack")
    part_of: Names = any_of("The id or name of a whole that contains or hosts it, at any depth", "Hall A")
    status: Words = any_of(f"One of {', '.join(STATUSES)}; by default all but decommissioned and cancelled", "offline")
    source: Words = any_of("A source that says something of it", "estate")


class Components(Listing[Component]):
    pass


class Services(Listing[Service]):
    pass


Row = TypeVar("Row", bound=Member)


class _Estate:
    """Columns, from which only the rows of one page are made."""

    def __init__(self, index: Index) -> None:
        directory = self._directory = index.directory
        self.designs = set(_members(index, CKG.Design))
        self.types = {node: word for word, of in reversed(COMPONENT_TYPES.items()) for node in _members(index, of)}
        self._statuses = directory.texts(CKG.status)
        self._wholes: dict[int, list[int]] = {}
        self.parts: dict[int, list[int]] = {}
        hosted = set(_stated(index, CKG.hostedAt))
        for part, whole in sorted({*hosted, *((part, whole) for whole, part in _stated(index, INFRA.hasPart))}):
            self._wholes.setdefault(part, []).append(whole)
            self.parts.setdefault(whole, []).append(part)
        own = {*directory.of_kind("component"), *directory.of_kind("service")}
        self._numbers = {p: {n: float_of(value) for n, value in directory.statements(p) if n in own} for p in _NUMBERS}
        self._links = {
            predicate: {node: others for node, others in directory.links(predicate).items() if node in own}
            for predicate in (*_ROLES.values(), CKG.runsOn, CKG.ownedBy)
        }
        needs = self._links[INFRA.dependsOn] = {}
        for node, needed in (
            sorted(set(_stated(index, INFRA.dependsOn)) - hosted) if directory.of_kind("service") else ()
        ):
            needs.setdefault(node, []).append(needed)

    def status(self, node: int) -> str:
        return self._statuses[node][0] if node in self._statuses else "operational"

    def type(self, node: int) -> str:
        return self.types.get(node) or self._directory.kinds[node]

    def component(self, node: int) -> Component:
        count, power, it_power, load, limit = (self._numbers[predicate].get(node) for predicate in _NUMBERS)
        roles = (self._named(role, self._links[predicate].get(node, [])) for role, predicate in _ROLES.items())
        return Component(
            **self._member(node),
            gpu_count=None if count is None else round(count),
            it_power_mw=power if it_power is None else it_power,
            load_mw=load,
            power_limit_mw=limit,
            **self._directory.listed("accelerator", self._links[CKG.runsOn].get(node, [])),
            **{field: names for fields in roles for field, names in fields.items()},
        )

    def service(self, node: int) -> Service:
        return Service(
            **self._member(node),
            **self._directory.listed("owner", self._links[CKG.ownedBy].get(node, [])),
            **self._named("depends_on", self._links[INFRA.dependsOn].get(node, [])),
        )

    def _member(self, node: int) -> dict[str, Any]:
        wholes = self._named("part_of", self._wholes.get(node, []))
        return {**self._directory.identity(node), "type": self.type(node), "status": self.status(node), **wholes}

    def _named(self, field: str, nodes: list[int]) -> dict[str, Any]:
        return dict(zip((field, f"{field}_ids"), self._directory.listed(field, nodes).values(), strict=True))


def _members(index: Index, of_class: str) -> Iterable[int]:
    nodes = (index.directory.entity(row[0]) for row in index.snapshot.select(f"SELECT ?s {{ ?s a <{of_class}> }}"))
    return (node for node in nodes if node is not None)


def _stated(index: Index, predicate: str) -> Iterable[tuple[int, int]]:
    """Between entities, by the property, a narrower one or an inverse."""
    size = index.directory.size
    return ((link.subject, link.object) for link in index.links.of(predicate) if max(link.subject, link.object) < size)


@kept
def _estate(index: Index) -> _Estate:
    return _Estate(index)


def type_of_member(index: Index, node: int) -> str:
    return _estate(index).type(node)


def component_row(index: Index, node: int) -> Component:
    return _estate(index).component(node)


def service_row(index: Index, node: int) -> Service:
    return _estate(index).service(node)


def components(index: Index, params: EstateParameters) -> Components:
    return Components(**_listing(index, params, "component", Component, _estate(index).component))


def services(index: Index, params: EstateParameters) -> Services:
    return Services(**_listing(index, params, "service", Service, _estate(index).service))


def _listing(
    index: Index, params: EstateParameters, kind: str, shape: type[Row], row: Callable[[int], Row]
) -> dict[str, Any]:
    estate = _estate(index)
    types = types_named("type", params.type)
    statuses = _chosen("status", params.status, STATUSES) or set(STATUSES).difference(ABSENT_STATUSES)
    nodes = [
        node
        for node in index.stated_by(params.source, index.directory.of_kind(kind))
        if node not in estate.designs and estate.status(node) in statuses and (not types or estate.type(node) in types)
    ]
    if wholes := index.filter_nodes("part_of", params.part_of, *ESTATE_KINDS, ANY_KIND):
        inside = reachable((part for whole in wholes for part in estate.parts.get(whole, ())), estate.parts)
        nodes = [node for node in nodes if node in inside]
    if params.sort:
        items = page_of([row(node) for node in nodes], params, shape)
    else:
        items = [row(node) for node in nodes[params.offset : params.offset + params.limit]]
    return {**index.stamp(kind), "total": len(nodes), "items": items}


def types_named(parameter: str, given: Iterable[str]) -> set[str]:
    return _chosen(parameter, given, (*COMPONENT_TYPES, "component", "service"))


def _chosen(parameter: str, given: Iterable[str], known: tuple[str, ...]) -> set[str]:
    words = {word.strip().lower() for text in given for word in text.strip("{}").split(",")}
    if unknown := words.difference(known):
        raise ParameterError(parameter, f"'{min(unknown):.80}' is not one of {', '.join(known)}.")
    return words
