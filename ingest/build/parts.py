"""The installed parts of a user's estate, as roll-ups and load checks see them."""

from collections.abc import Iterator, Mapping

from computekg.ingest.build.provenance import Provenance
from computekg.ontology.kinds import ABSENT_STATUSES, ANY_KIND, FACILITY_KINDS, UNBUILT_STATUSES
from computekg.rdf.terms import CKG, INFRA, RDF
from computekg.rdf.triples import Graph
from computekg.rdf.walks import components, reachable
from computekg.reasoner.owl.axioms import Axioms
from computekg.store.record import Tier

_PHYSICAL = (*FACILITY_KINDS, "component", ANY_KIND)


def designs(provenance: Provenance) -> Iterator[str]:
    """The catalogue's components are models of equipment, unless a user's own row has taken the name."""
    for entity in provenance.entities.values():
        if entity.kind == "component" and entity.rows and all(source.tier is not Tier.USER for source in entity.rows):
            yield entity.iri


class Parts:
    """Only users' links count: a public site and the public clusters in it overlap in ways that no source states."""

    def __init__(self, graph: Graph, provenance: Provenance, axioms: Axioms) -> None:
        self.graph = graph
        self.provenance = provenance
        self._axioms = axioms
        self._classes: dict[str, set[str]] = {}
        self._above: dict[tuple[str, ...], tuple[str, ...]] = {}
        self.wholes: dict[str, list[str]] = {}
        """The wholes that directly contain or host each part."""
        links = [*self.links(CKG.partOf), *self.links(CKG.hostedAt)]
        for part, whole in sorted({*links, *((part, whole) for whole, part in self.links(INFRA.hasPart))}):
            adds_to_it = self.status(part) not in UNBUILT_STATUSES or self.status(whole) in UNBUILT_STATUSES
            if adds_to_it and part != whole and self.is_installed(part) and self._is_physical(whole):
                self.wholes.setdefault(part, []).append(whole)
                self.wholes.setdefault(whole, [])
        self.containers = {whole for wholes in self.wholes.values() for whole in wholes}
        self.innermost_first = [member for cycle in components(self.wholes) for member in cycle][::-1]

    def links(self, predicate: str) -> Iterator[tuple[str, str]]:
        """What users state by the property or a narrower one, and still holds."""
        for claims in self.provenance.claims:
            for narrower in self._axioms.subproperties(predicate) if claims.source.tier is Tier.USER else ():
                for subject, values in claims.graph.pairs(narrower).items():
                    held = values & self.graph.objects(subject, narrower)
                    yield from ((subject, value) for value in held if isinstance(value, str))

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
        is_gone = self.status(node) in ABSENT_STATUSES or self.graph.objects(node, CKG.supersededBy)
        return not is_gone and self._is_physical(node)

    def _is_physical(self, node: str) -> bool:
        entity = self.provenance.entities.get(node)
        return entity is not None and entity.kind in _PHYSICAL and not self.is_a(node, CKG.Design)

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
