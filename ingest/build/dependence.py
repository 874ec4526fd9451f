"""What the rules of loss write into the graph, so that SPARQL gives the answers of `impact` and `chokepoints`."""

from collections.abc import Iterable, Iterator, Sequence

from computekg.ingest.build.provenance import Provenance
from computekg.ingest.identity.registry import Entity
from computekg.ontology.kinds import ABSENT_STATUSES, FACILITY_KINDS, UNBUILT_STATUSES
from computekg.rdf.terms import CKG, RDF
from computekg.rdf.triples import Graph, Term, ntriples
from computekg.reasoner.check.findings import Finding, Severity
from computekg.reasoner.loss.critical import critical_dependencies
from computekg.reasoner.loss.facts import Facts
from computekg.reasoner.loss.links import Link
from computekg.reasoner.loss.network import Network
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.expressions import Role
from computekg.store.record import Tier
from computekg.wording import listed


class _GraphReader:
    """Reads the resolved graph before inference."""

    def __init__(self, graph: Graph, derived: Graph, provenance: Provenance) -> None:
        self._graph, self._derived, self._entities = graph, derived, provenance.entities
        self._users = [claims.graph for claims in provenance.claims if claims.source.tier is Tier.USER]
        # The largest first, as most links are there.
        self._users.sort(key=lambda own: -sum(map(len, own.by_predicate.values())))
        self._numbers: dict[str, int] = {}
        self.iris: list[str] = []
        self._members: dict[Term, list[str]] = {}
        for member, classes in graph.pairs(RDF.type).items():
            for of_class in classes:
                self._members.setdefault(of_class, []).append(member)

    def links(self, relation: Role) -> Iterator[Link]:
        pairs = self.pairs(relation.iri) if relation.iri == CKG.runsOn else self._all(relation.iri)
        for subject, value in pairs:
            if isinstance(value, str):
                start, end = (value, subject) if relation.backwards else (subject, value)
                yield Link(self.node(start), self.node(end), relation)

    def _all(self, predicate: str) -> Iterator[tuple[str, Term]]:
        for subject, values in self._graph.pairs(predicate).items():
            for value in sorted(values, key=ntriples) if len(values) > 1 else values:
                yield subject, value

    def pairs(self, predicate: str) -> Iterable[tuple[str, Term]]:
        derived = self._derived.pairs(predicate)
        pairs = self._all(predicate)
        return (pair for pair in pairs if pair[1] not in derived.get(pair[0], ())) if derived else pairs

    def is_users(self, link: Link) -> bool:
        statement = link.statement(self.iris)
        return any(statement in graph for graph in self._users)

    def statuses(self) -> Iterable[tuple[str, Term]]:
        return self._all(CKG.status)

    def members(self, of_class: str) -> Iterable[str]:
        return self._members.get(of_class, ())

    def kind(self, node: int) -> str | None:
        return entity.kind if (entity := self._entities.get(self.iris[node])) else None

    def node(self, iri: str) -> int:
        if iri not in self._numbers:
            self._numbers[iri] = len(self.iris)
            self.iris.append(iri)
        return self._numbers[iri]

    def iri(self, node: int) -> str:
        return self.iris[node]

    def size(self) -> int:
        return len(self.iris)


def add_critical_dependencies(
    graph: Graph, derived: Graph, entities: Sequence[Entity], axioms: Axioms, provenance: Provenance, most: float
) -> list[Finding]:
    """Adds `ckg:criticallyDependsOn` to both graphs, and returns the warnings of needs that nothing meets."""
    reader = _GraphReader(graph, derived, provenance)
    wholes = [reader.node(entity.iri) for entity in entities if entity.kind in (*FACILITY_KINDS, "service")]
    network = Network(Facts(reader, axioms))
    iris, named = reader.iris, {node for node, iri in enumerate(reader.iris) if iri in provenance.entities}
    found: dict[str, set[Term]] = {
        iris[whole]: {iris[node] for node in own}
        for whole, critical in critical_dependencies(network, wholes, most)
        if (own := critical & named)
    }
    # What a source states of it, such as an old export, may no longer hold.
    graph.by_predicate[CKG.criticallyDependsOn] = found
    derived.by_predicate[CKG.criticallyDependsOn] = {whole: set(own) for whole, own in found.items()}
    return list(_unmet_needs(network, iris, provenance))


def _unmet_needs(network: Network, iris: Sequence[str], provenance: Provenance) -> Iterator[Finding]:
    statuses = network.facts.statuses
    for _, members, _ in network.unmet:
        if statuses.get(members[0].subject) not in (*ABSENT_STATUSES, *UNBUILT_STATUSES):
            subject = iris[members[0].subject]
            providers = sorted(f"{provenance.name(iris[link.object])} ({statuses[link.object]})" for link in members)
            yield provenance.finding(
                Severity.WARNING,
                subject,
                f"{provenance.name(subject)} needs {listed(providers)}, and has no alternative in service. "
                "Answers about loss leave this need out.",
                origin=provenance.origin(members[0].statement(iris)),
                fix="Correct the status, or state the provider that is in service.",
            )
