"""What differs between two states of the graph, as entities and fields."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from computekg.ontology.fields import FIELDS_BY_PROPERTY
from computekg.rdf.literals import TRUE, float_of, plain_text, text_of
from computekg.rdf.terms import CKG, RDF, RDFS, SKOS, local_name
from computekg.rdf.triples import Graph, Term
from computekg.store.numbered import NumberedDataset, NumberedGraph, Numbering

if TYPE_CHECKING:
    from computekg.ingest.build.assemble import Assembly

_STATED = "stated"
_OWNER = "owner"
_SPELLINGS = (SKOS.altLabel, CKG.formerId, CKG.id, CKG.kind)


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


def stated_facts(assembly: "Assembly", numbering: Numbering | None = None) -> NumberedDataset:
    """The start of a snapshot's graphs: the facts before any reasoning, which are what `compare` looks at."""
    graphs, provenance = NumberedDataset(numbering), assembly.provenance
    graphs.set_aside(_STATED, assembly.graph)
    owners = ((part, _OWNER, owner) for claims in provenance.claims for part, owner in claims.owners.items())
    graphs.set_aside(_OWNER, owners)
    return graphs


class _State:
    """As much of a snapshot's stated facts as the comparison has needed."""

    def __init__(self, graphs: NumberedDataset) -> None:
        nothing = NumberedGraph(graphs.numbering, {})
        self.stated = graphs.aside.get(_STATED, nothing)
        self._owners = graphs.aside.get(_OWNER, nothing)
        self.graph = Graph()
        self.owners: dict[Term, str] = {}
        self.entities = self.graph.by_predicate.setdefault(CKG.id, {})

    def identify(self, nodes: Collection[Term]) -> None:
        self.graph.update(self.stated.only(CKG.id, CKG.kind, RDFS.label).about(nodes))
        self.owners.update((part, str(owner)) for part, _, owner in self._owners.about(nodes))

    def describe(self, nodes: Collection[Term]) -> set[Term]:
        """Returns the parts that they link to."""
        facts = list(self.stated.about(nodes))
        self.graph.update(facts)
        values: set[Term] = {value for _, _, value in facts if isinstance(value, str)}
        self.identify(values)
        return values & self.owners.keys()

    def change(self, how: Literal["added", "changed", "removed"], iri: str) -> EntityChange:
        entity_id, name, kind = (self.graph.text(iri, part) or "" for part in (CKG.id, RDFS.label, CKG.kind))
        return EntityChange(how, entity_id, name, kind)

    def text(self, term: Term) -> str:
        if not isinstance(term, str):
            return plain_text(term)
        return (self.graph.text(term, RDFS.label) if term in self.entities else None) or local_name(term)


def compare(before: NumberedDataset, after: NumberedDataset) -> Changes:
    """Compares stated facts; what is inferred from them follows. Both must have the same numbering."""
    old, new = _State(before), _State(after)
    gone, come = old.stated - new.stated, new.stated - old.stated
    subjects = gone.subjects() | come.subjects()
    for state in (old, new):
        state.identify(subjects)
    items = [new.change("added", iri) for iri in new.entities.keys() - old.entities.keys()]
    if removed := [old.change("removed", iri) for iri in old.entities.keys() - new.entities.keys()]:
        heirs = {text_of(known_as): iri for iri, _, known_as in come.only(CKG.formerId, CKG.id)}
        items += (replace(item, merged_into=new.graph.text(heirs.get(item.id, ""), CKG.id)) for item in removed)
    for iri, predicates in _touched(old, new, subjects, (gone, come)).items():
        changed = (_field_change(iri, predicate, old, new) for predicate in sorted(predicates.difference(_SPELLINGS)))
        if fields := tuple(field for field in changed if field.before or field.after):
            items.append(replace(new.change("changed", iri), fields=fields))
    return Changes(sorted(items, key=lambda item: (item.change, item.kind, item.id)))


def _touched(old: _State, new: _State, subjects: set[str], differing: Iterable[NumberedGraph]) -> dict[str, set[str]]:
    """The entities that are in both states, each with the properties that may differ."""
    parts = {part: new.owners[part] for part in subjects if part in new.owners}
    for state in (old, new):
        state.identify(set(parts.values()))
    kept = old.entities.keys() & new.entities.keys()
    for state in (old, new):
        state.describe(state.describe(kept))
    touched: dict[str, set[str]] = {}
    for graph in differing:
        for iri, predicate, _ in graph.about(kept):
            touched.setdefault(iri, set()).add(predicate)
    for iri, predicate, value in new.stated.about(kept):
        if isinstance(value, str) and parts.get(value) == iri:
            touched.setdefault(iri, set()).add(predicate)
    return touched


def _field_change(iri: str, predicate: str, before: _State, after: _State) -> FieldChange:
    old, new = ({_written(value, state) for value in state.graph.objects(iri, predicate)} for state in (before, after))
    # A vendor has hundreds of estimates, which are listed only if no quarter's sum has changed.
    if predicate == CKG.hasStock and (was := _stock_by_day(iri, before)) != (now := _stock_by_day(iri, after)):
        return FieldChange("stock", tuple(sorted(was - now, reverse=True)), tuple(sorted(now - was, reverse=True)))
    return FieldChange(_field_name(predicate), tuple(sorted(old - new)), tuple(sorted(new - old)))


def _stock_by_day(vendor: str, state: _State) -> set[str]:
    graph, days = state.graph, dict[str, list[str]]()
    for estimate in map(str, graph.objects(vendor, CKG.hasStock)):
        if observed := graph.value(estimate, CKG.observedOn):  # What the build adds to make them tally has no day.
            days.setdefault(state.text(observed), []).append(estimate)
    found = set()
    for day, estimates in days.items():
        totals = [each for each in estimates if (each, RDF.type, CKG.VendorStock) in graph] or estimates
        amount = sum(float_of(graph.value(each, CKG.stockH100Equivalents)) or 0 for each in totals)
        is_incomplete = any((each, CKG.isIncomplete, TRUE) in graph for each in estimates)
        found.add(f"{day}: {amount:,.0f} H100 equivalents" + (" (incomplete)" if is_incomplete else ""))
    return found


def _field_name(predicate: str) -> str:
    if predicate in FIELDS_BY_PROPERTY:
        return FIELDS_BY_PROPERTY[predicate].name
    return "name" if predicate == RDFS.label else local_name(predicate)


def _written(value: Term, state: _State) -> str:
    graph = state.graph
    if not isinstance(value, str) or value in state.entities or value not in state.owners:
        return state.text(value)
    facts = (
        f"{_field_name(predicate)} {state.text(fact)}"
        for predicate in graph.by_predicate
        if predicate != RDF.type
        for fact in graph.objects(value, predicate)
    )
    return ", ".join(sorted(facts))
