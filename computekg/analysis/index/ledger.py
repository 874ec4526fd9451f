"""What each source states about each entity, whether it won or lost."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from computekg.analysis.index.directory import Directory
from computekg.analysis.index.sources import DERIVED, Sources
from computekg.ontology.tenants import ROLES
from computekg.rdf.literals import text_of
from computekg.rdf.terms import CKG, DERIVED_GRAPH, RDFS, SKOS
from computekg.rdf.triples import Term

# Names are in the directory, and observations and provisions have answers of their own.
_NO_FACTS = frozenset(
    {
        *(CKG.id, CKG.kind, CKG.formerId, CKG.aliasOf, RDFS.label, SKOS.altLabel, CKG.warning, CKG.addsTo),
        *(CKG.hasChips, CKG.hasObservation, CKG.hasChipObservation, CKG.hasProvision),
        *(CKG.countsAs, CKG.countsUntil, CKG.includedIn, CKG.hasStock, CKG.countsFacility, CKG.criticallyDependsOn),
        *(mark for role in ROLES.values() for mark in role.doubts),
    }
)


class Claim(NamedTuple):
    predicate: str
    value: Term
    source: str
    preferred: bool
    confidence: str | None = None
    accelerator: int | None = None
    """For a count of chips, which ones."""


class Incoming(NamedTuple):
    """The winning links of one property to one entity."""

    subjects: list[int]
    sources: list[str]


class Ledger:
    """Of all entities, or, where that would take too long for one answer, only `about` one."""

    def __init__(self, directory: Directory, sources: Sources, about: int | None = None) -> None:
        self._directory = directory
        self._about = None if about is None else directory.iris[about]
        self._shared: dict[Claim, Claim] = {}
        self.claims: dict[int, list[Claim]] = {}
        self.incoming: dict[int, dict[str, Incoming]] = {}
        graphs = {source.name: source.iri for source in sources.by_name.values()} | {DERIVED: DERIVED_GRAPH}
        stating = self._graphs_with(f"<{self._about}> ?p ?o", graphs.values())
        for source, graph in graphs.items():
            if graph in stating:
                for subject, claim in chain(self._stated(source, graph), self._chips(source, graph)):
                    self._enter(subject, claim)
        if about is not None:
            linking = self._graphs_with(f"?s ?p <{self._about}>", graphs.values())
            for source in (source for source, graph in graphs.items() if graph in linking):
                self._read_incoming(about, source, graphs[source])
        for incoming in (incoming for linked in self.incoming.values() for incoming in linked.values()):
            incoming.subjects[:] = sorted(set(incoming.subjects))
        self._shared.clear()

    def _graphs_with(self, statement: str, graphs: Iterable[str]) -> set[str]:
        """Spares one entity a round of queries to each of the sources that do not know it."""
        if self._about is None:
            return set(graphs)
        rows = self._directory.snapshot.select(f"SELECT DISTINCT ?g {{ GRAPH ?g {{ {statement} }} }}")
        return {text_of(graph) for (graph,) in rows}.intersection(graphs)

    def _select(self, variables: str, pattern: str) -> Iterator[tuple[Term | None, ...]]:
        """Rows that start with ?s. A constant in its place lets the store use its index."""
        if self._about is None:
            return self._directory.snapshot.select(f"SELECT ?s {variables} {{ {pattern} }}")
        pattern = pattern.replace("?s ", f"<{self._about}> ")
        return ((self._about, *row) for row in self._directory.snapshot.select(f"SELECT {variables} {{ {pattern} }}"))

    def _stated(self, source: str, graph: str) -> Iterator[tuple[Term | None, Claim]]:
        stated = f"GRAPH <{graph}> {{ ?s ?p ?o }}"
        lost = set() if source == DERIVED else set(self._select("?p ?o", stated + " FILTER NOT EXISTS { ?s ?p ?o }"))
        reified = "?r rdf:subject ?s . ?r rdf:predicate ?p . ?r rdf:object ?o . ?r ckg:confidence ?c"
        confidences = {r[:3]: text_of(r[3]) for r in self._select("?p ?o ?c", f"GRAPH <{graph}> {{ {reified} }}")}
        for row in self._select("?p ?o", stated):
            subject, predicate, value = row
            if predicate not in _NO_FACTS and value is not None:
                yield subject, Claim(text_of(predicate), value, source, row not in lost, confidences.get(row))

    def _chips(self, source: str, graph: str) -> Iterator[tuple[Term | None, Claim]]:
        counted = "?s ckg:hasChips ?part . ?part ckg:acceleratorModel ?chip . ?part ckg:chipCount ?n ."
        confidence = "OPTIONAL { ?r rdf:subject ?part . ?r ckg:confidence ?c }"
        rows = list(self._select("?chip ?n ?c", f"GRAPH <{graph}> {{ {counted} {confidence} }}"))
        won = set(self._select("?chip ?n", counted)) if rows else set()
        for row in rows:
            subject, chip, count, sure = row
            if count is not None:
                model = self._directory.node(text_of(chip))
                yield subject, Claim(CKG.chipCount, count, source, row[:3] in won, text_of(sure) or None, model)

    def _enter(self, subject: Term | None, claim: Claim) -> None:
        node = self._directory.entity(subject)
        if node is None:
            return
        self.claims.setdefault(node, []).append(self._shared.setdefault(claim, claim))
        if self._about is None and claim.preferred:
            self._link(node, claim.predicate, self._directory.entity(claim.value), claim.source)

    def _read_incoming(self, about: int, source: str, graph: str) -> None:
        statement = f"?s ?p <{self._about}>"
        rows = self._directory.snapshot.select(f"SELECT ?s ?p {{ GRAPH <{graph}> {{ {statement} }} {statement} }}")
        for subject, predicate in rows:
            if predicate not in _NO_FACTS:
                self._link(self._directory.entity(subject), text_of(predicate), about, source)

    def _link(self, subject: int | None, predicate: str, linked: int | None, source: str) -> None:
        if subject is not None and linked is not None:
            incoming = self.incoming.setdefault(linked, {}).setdefault(predicate, Incoming([], []))
            incoming.subjects.append(subject)
            if source not in incoming.sources:
                incoming.sources.append(source)
