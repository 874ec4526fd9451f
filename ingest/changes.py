"""What differs between two states of the graph, as entities and fields."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from computekg.ingest.build.assemble import Assembly
from computekg.ontology.fields import FIELDS_BY_PROPERTY
from computekg.rdf.terms import CKG, RDF, RDFS, SKOS, local_name
from computekg.rdf.triples import Term

_SPELLINGS = (SKOS.altLabel, CKG.formerId, CKG.id, CKG.kind)
_OF_STOCK = (CKG.stockOwner, CKG.ownerGroup, CKG.stockModel, CKG.observedOn)


@dataclass(frozen=True, slots=True)
class FieldChange:
    field: str
    before: tuple[str, ...]
    """The values that are gone."""
    after: tuple[str, ...]
    """The values that are new."""


@dataclass(frozen=True, slots=True)
class EntityChange:
    change: Literal["added", "changed", "removed"]
    id: str
    name: str
    kind: str
    fields: tuple[FieldChange, ...] = ()
    merged_into: str | None = None


@dataclass(frozen=True)
class Changes:
    items: list[EntityChange]

    def counts(self) -> Counter[tuple[str, str]]:
        """By change and kind."""
        return Counter((item.change, item.kind) for item in self.items)


def compare(before: Assembly, after: Assembly) -> Changes:
    """Compares stated facts; what is inferred from them follows."""
    old, new = before.provenance.entities, after.provenance.entities
    items = [EntityChange("added", e.id, e.name, e.kind) for iri, e in new.items() if iri not in old]
    for iri, entity in old.items():
        if iri not in new:
            heir = after.identities.registry.with_id(entity.id)
            items.append(EntityChange("removed", entity.id, entity.name, entity.kind, (), heir.id if heir else None))
    for iri, predicates in _touched(before, after).items():
        changed = (_field_change(iri, predicate, before, after) for predicate in sorted(predicates))
        if fields := tuple(field for field in changed if field.before or field.after):
            items.append(EntityChange("changed", new[iri].id, new[iri].name, new[iri].kind, fields))
    return Changes(sorted(items, key=lambda item: (item.change, item.kind, item.id)))


def _touched(before: Assembly, after: Assembly) -> dict[str, set[str]]:
    """The entities that are in both states, each with the properties that may differ."""
    kept = before.provenance.entities.keys() & after.provenance.entities.keys()
    touched: dict[str, set[str]] = {}
    changed_parts: dict[str, set[Term]] = {}
    for predicate in {*before.graph.by_predicate, *after.graph.by_predicate}.difference(_SPELLINGS):
        old, new = before.graph.pairs(predicate), after.graph.pairs(predicate)
        for subject in old.keys() | new.keys() if old else new:
            if old.get(subject) == new.get(subject):
                continue
            if subject in kept:
                touched.setdefault(subject, set()).add(predicate)
            elif (owner := after.provenance.entity(subject)) and owner.iri in kept:
                changed_parts.setdefault(owner.iri, set()).add(subject)
    for iri, parts in changed_parts.items():
        links = (predicate for predicate in after.graph.by_predicate if parts & after.graph.objects(iri, predicate))
        touched.setdefault(iri, set()).update(links)
    return touched


def _field_change(iri: str, predicate: str, before: Assembly, after: Assembly) -> FieldChange:
    old, new = ({_written(value, state) for value in state.graph.objects(iri, predicate)} for state in (before, after))
    return FieldChange(_field_name(predicate), tuple(sorted(old - new)), tuple(sorted(new - old)))


def _field_name(predicate: str) -> str:
    if predicate in FIELDS_BY_PROPERTY:
        return FIELDS_BY_PROPERTY[predicate].name
    return "name" if predicate == RDFS.label else local_name(predicate)


def _written(value: Term, state: Assembly) -> str:
    graph, provenance = state.graph, state.provenance
    if not isinstance(value, str) or value in provenance.entities or not provenance.entity(value):
        return provenance.text(value)
    if amount := graph.text(value, CKG.stockH100Equivalents):
        *what, day = (provenance.text(fact) for link in _OF_STOCK for fact in sorted(graph.objects(value, link)))
        return f"{' '.join(what)} on {day}: {amount} H100 equivalents"
    facts = (
        f"{_field_name(predicate)} {provenance.text(fact)}"
        for predicate in graph.by_predicate
        if predicate != RDF.type
        for fact in graph.objects(value, predicate)
    )
    return ", ".join(sorted(facts))
