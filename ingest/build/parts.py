"""The installed parts of a user's estate, as roll-ups and load checks see them."""

from collections.abc import Iterator, Mapping

from computekg.ingest.build.provenance import Provenance
from computekg.rdf.literals import float_of
from computekg.rdf.terms import CKG, RDF
from computekg.rdf.triples import Graph
from computekg.rdf.walks import components, reachable
from computekg.reasoner.loss.installed import Installation
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.expressions import Role
from computekg.store.record import Tier


def designs(provenance: Provenance) -> Iterator[str]:
    """The catalogue's components are models of equipment, unless a user's own row has taken the name."""
    for entity in provenance.entities.values():
        if entity.kind == "component" and entity.rows and all(source.tier is not Tier.USER for source in entity.rows):
            yield entity.iri


class Parts:
    def __init__(self, graph: Graph, provenance: Provenance, axioms: Axioms) -> None:
        self.graph = graph
        self.provenance = provenance
        self._axioms = axioms
        self._classes: dict[str, set[str]] = {}
        self._above: dict[tuple[str, ...], tuple[str, ...]] = {}
        designs = {node for narrower in axioms.subclasses(CKG.Design) for node in graph.subjects(RDF.type, narrower)}
        self._installation = Installation(self.kind, self.status, graph.pairs(CKG.supersededBy), designs)
        self.placed = sorted({*self.links(CKG.partOf), *self.links(CKG.hostedAt)})
        """Each part with a whole that directly contains or hosts it, whether or not it counts there."""
        self.wholes: dict[str, list[str]] = {}
        """The physical wholes in which each part counts directly."""
        for part, whole in self.placed:
            if self._installation.counts_in(part, whole) and self._installation.is_physical(whole):
                self.wholes.setdefault(part, []).append(whole)
                self.wholes.setdefault(whole, [])
        self.containers = {whole for wholes in self.wholes.values() for whole in wholes}
        self.innermost_first = [member for cycle in components(self.wholes) for member in cycle][::-1]

    def links(self, predicate: str) -> Iterator[tuple[str, str]]:
        """What users state by the property, a narrower one or an inverse, and still holds."""
        for claims in self.provenance.claims:
            for role in self._axioms.subroles(Role(predicate)) if claims.source.tier is Tier.USER else ():
                for subject, values in claims.graph.pairs(role.iri).items():
                    for value in values & self.graph.objects(subject, role.iri):
                        if isinstance(value, str):
                            yield (value, subject) if role.backwards else (subject, value)

    def numbers(self, predicate: str) -> dict[str, float]:
        """By the property or a narrower one."""
        graph, properties = self.graph, sorted(self._axioms.subproperties(predicate))
        found = ((node, float_of(graph.value(node, one))) for one in properties for node in graph.pairs(one))
        return {node: number for node, number in found if number is not None and number >= 0}

    def kind(self, node: str) -> str | None:
        return entity.kind if (entity := self.provenance.entities.get(node)) else None

    def status(self, node: str) -> str:
        return self.graph.text(node, CKG.status) or "operational"

    def is_a(self, node: str, *classes: str) -> bool:
        stated = self.graph.objects(node, RDF.type)
        for of_class in classes:
            if of_class not in self._classes:
                self._classes[of_class] = self._axioms.subclasses(of_class)
            if not stated.isdisjoint(self._classes[of_class]):
                return True
        return False

    def is_installed(self, node: str) -> bool:
        return self._installation.is_present(node) and self._installation.is_physical(node)

    def above(self, part: str) -> tuple[str, ...]:
        """Each whole that it is in, once, the nearest first."""
        direct = tuple(self.wholes.get(part, ()))
        if direct not in self._above:
            self._above[direct] = tuple(reachable(direct, self.wholes))
        found = self._above[direct]
        return tuple(whole for whole in found if whole != part) if part in self.containers else found


class Sum:
    """One quantity over the estate. A whole holds what its own value has beyond its parts', so nothing counts twice."""

    def __init__(self, parts: Parts, stated: Mapping[str, float]) -> None:
        self.stated = stated
        self.inside: dict[str, float] = {}
        """What each whole's distinct parts hold."""
        self.counted: dict[str, int] = {}
        self.own = {node: value for node, value in stated.items() if node not in parts.wholes}
        for part in parts.innermost_first:
            if part in stated:
                own = self.own[part] = max(0, stated[part] - self.inside.get(part, 0))
                for whole in parts.above(part) if own or part not in self.inside else ():
                    self.inside[whole] = self.inside.get(whole, 0) + own
                    self.counted[whole] = self.counted.get(whole, 0) + 1
