"""One entity, with all that the sources say of it."""

from pydantic import Field

from computekg.analysis.answers.accelerators import Accelerator
from computekg.analysis.answers.buildouts import Buildout
from computekg.analysis.answers.checks import Finding
from computekg.analysis.answers.estate import Component, Service
from computekg.analysis.answers.facts import Fact, Note, Record, facts_of, notes_of, records_of
from computekg.analysis.answers.inputs import Input
from computekg.analysis.answers.models import Model
from computekg.analysis.answers.organizations import Organization
from computekg.analysis.answers.rows import record_of
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.parameters import Name, Parameters, entity_name
from computekg.analysis.replies import Entity, Facility, Named, Reply, Shape
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.terms import local_name
from computekg.reasoner.check import findings

_MOST_LINKED = 100


class EntityParameters(Parameters):
    id: Name = entity_name("The entity", "tsmc")


class LinkedFrom(Shape):
    """The entities that have this one as their value of a property: its variants, its sites, what it owns."""

    property: str = Field(examples=["variantOf"])
    label: str = Field(examples=["variant of"])
    total: int
    items: list[Named] = Field(description=f"The first {_MOST_LINKED} by id")


class Details(Reply):
    aliases: list[str]
    former_ids: list[str]
    notes: list[Note]
    facts: list[Fact]
    records: list[Record]
    linked_from: list[LinkedFrom]
    findings: list[Finding]


class EntityReply(Details, Entity):
    pass


class FacilityReply(EntityReply, Facility):
    pass


class AcceleratorReply(EntityReply, Accelerator):
    pass


class BuildoutReply(EntityReply, Buildout):
    pass


class ComponentReply(EntityReply, Component):
    pass


class ServiceReply(EntityReply, Service):
    pass


class InputReply(EntityReply, Input):
    pass


class ModelReply(EntityReply, Model):
    pass


class OrganizationReply(EntityReply, Organization):
    pass


REPLIES: dict[str, type[EntityReply]] = {
    **dict.fromkeys(FACILITY_KINDS, FacilityReply),
    "accelerator": AcceleratorReply,
    "buildout": BuildoutReply,
    "component": ComponentReply,
    "service": ServiceReply,
    "input": InputReply,
    "model": ModelReply,
    "organization": OrganizationReply,
}


@kept
def _findings(index: Index) -> dict[str | None, list[findings.Finding]]:
    by_entity: dict[str | None, list[findings.Finding]] = {}
    for finding in index.findings:
        by_entity.setdefault(finding.entity, []).append(finding)
    return by_entity


def _findings_on(index: Index, node: int) -> list[findings.Finding]:
    """A command that shows one entity does not wait for all the findings."""
    if index.has_findings:
        return _findings(index).get(index.directory.ids[node], [])
    return findings.read_findings(index.snapshot, about=index.directory.ids[node])


def entity(index: Index, params: EntityParameters) -> EntityReply:
    node, directory = index.node(params.id), index.directory
    ledger = index.ledger(node)
    claims = ledger.claims.get(node, [])
    incoming = sorted(ledger.incoming.get(node, {}).items())
    sources = {claim.source for claim in claims}.union(*(links.sources for _, links in incoming))
    return REPLIES.get(directory.kinds[node], EntityReply)(
        **record_of(index, node),
        **index.stamp(sources=sources),
        aliases=directory.aliases.get(node, []),
        former_ids=directory.former_ids.get(node, []),
        notes=notes_of(claims),
        facts=facts_of(index, node),
        records=records_of(index, claims),
        linked_from=[_linked_from(index, predicate, links.subjects) for predicate, links in incoming],
        findings=[Finding.of(finding) for finding in _findings_on(index, node)],
    )


def _linked_from(index: Index, predicate: str, subjects: list[int]) -> LinkedFrom:
    return LinkedFrom(
        property=local_name(predicate),
        label=index.relations.labels.get(predicate, local_name(predicate)),
        total=len(subjects),
        items=[index.directory.named(subject) for subject in subjects[:_MOST_LINKED]],
    )
