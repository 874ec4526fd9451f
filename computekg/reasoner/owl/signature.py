"""What each term of a graph is to OWL 2, whether it is declared or only used.

RDF needs no declarations, but OWL 2 DL must know each property as an object, a data or an annotation property.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from computekg.rdf.literals import NUMBER_TYPES
from computekg.rdf.terms import DCTERMS, OWL, RDF, RDFS, SKOS, XSD
from computekg.rdf.triples import Graph, Literal, Term, is_blank

OWL_DATATYPES = NUMBER_TYPES | {
    *(XSD[name] for name in ("string", "normalizedString", "token", "language", "Name", "NCName", "NMTOKEN")),
    *(XSD[name] for name in ("boolean", "hexBinary", "base64Binary", "anyURI", "dateTime", "dateTimeStamp")),
    *(OWL.real, OWL.rational, RDF.PlainLiteral, RDF.langString, RDF.XMLLiteral, RDFS.Literal),
}
CARDINALITIES = (
    *(OWL.minCardinality, OWL.maxCardinality, OWL.cardinality),
    *(OWL.minQualifiedCardinality, OWL.maxQualifiedCardinality, OWL.qualifiedCardinality),
)
BUILT_IN_ANNOTATIONS = frozenset(
    {RDFS.label, RDFS.comment, RDFS.seeAlso, RDFS.isDefinedBy, OWL.deprecated, OWL.versionInfo}
    | {OWL.priorVersion, OWL.backwardCompatibleWith, OWL.incompatibleWith}
)
PROPERTY_KINDS = (OWL.ObjectProperty, OWL.DatatypeProperty, OWL.AnnotationProperty)
CLASS_LINKS = (RDFS.subClassOf, OWL.equivalentClass, OWL.disjointWith, OWL.complementOf)
PROPERTY_LINKS = (RDFS.subPropertyOf, OWL.equivalentProperty, OWL.propertyDisjointWith)

_RESERVED = (RDF.base, RDFS.base, OWL.base, XSD.base)
_DESCRIPTIVE = (DCTERMS.base, SKOS.base, "http://purl.org/dc/elements/1.1/")
_FILLERS = (RDFS.range, OWL.someValuesFrom, OWL.allValuesFrom)
_OBJECT_ONLY = tuple(
    OWL[f"{name}Property"]
    for name in ("Transitive", "Symmetric", "Asymmetric", "Reflexive", "Irreflexive", "InverseFunctional")
)


def is_reserved(iri: str) -> bool:
    return iri.startswith(_RESERVED)


class Signature:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._typed: defaultdict[Term, set[str]] = defaultdict(set)
        for node, types in graph.pairs(RDF.type).items():
            for of_type in types:
                self._typed[of_type].add(node)

    def typed(self, of_type: str) -> set[str]:
        return self._typed.get(of_type, set())

    def links(self, *predicates: str) -> Iterator[tuple[str, str]]:
        """The subjects and objects of these predicates, where both are nodes."""
        for predicate in predicates:
            for subject, values in self.graph.pairs(predicate).items():
                yield from ((subject, value) for value in values if isinstance(value, str))

    def members(self, head: Term | None) -> list[str]:
        """The nodes in an RDF list."""
        members, seen = [], set()
        while isinstance(head, str) and head not in seen:
            seen.add(head)
            members += [first for first in self.graph.objects(head, RDF.first) if isinstance(first, str)]
            head = self.graph.value(head, RDF.rest)
        return members

    def listed(self, predicate: str, of_type: str | None = None) -> set[str]:
        """The members of all lists under a predicate, or of those whose owner has a type."""
        heads = (head for owner, head in self.links(predicate) if of_type is None or owner in self.typed(of_type))
        return {member for head in heads for member in self.members(head)}

    @cached_property
    def classes(self) -> set[str]:
        used = {term for term in self._typed if isinstance(term, str)}
        used.update(term for link in self.links(*CLASS_LINKS) for term in link)
        used.update(term for _, term in self.links(RDFS.domain, OWL.onClass, *_FILLERS))
        used.update(self.graph.pairs(OWL.hasKey), self.graph.pairs(OWL.disjointUnionOf))
        used.update(*map(self.listed, (OWL.unionOf, OWL.intersectionOf, OWL.disjointUnionOf)))
        used |= self.listed(OWL.members, OWL.AllDisjointClasses)
        return _own(used - self.typed(RDFS.Datatype) | self.typed(OWL.Class))

    @cached_property
    def evidence(self) -> dict[str, set[str]]:
        """For each property, the kinds that its declarations, axioms and values ask for; two are one too many."""
        kinds: defaultdict[str, set[str]] = defaultdict(set)
        for kind in PROPERTY_KINDS:
            for term in self.typed(kind):
                kinds[term].add(kind)
        for term, parent in self.links(RDFS.subPropertyOf):
            if term not in kinds and (parent in BUILT_IN_ANNOTATIONS or parent in self.typed(OWL.AnnotationProperty)):
                kinds[term].add(OWL.AnnotationProperty)
        for term in self._object_only():
            kinds[term].add(OWL.ObjectProperty)
        for term, kind in self._kinds_by_filler():
            if OWL.AnnotationProperty not in kinds[term]:
                kinds[term].add(kind)
        in_axioms = self._in_axioms() | kinds.keys()
        for term in in_axioms | self.graph.by_predicate.keys():
            if not is_reserved(term) and OWL.AnnotationProperty not in kinds[term]:
                kinds[term] |= self._kinds_by_value(term, term in in_axioms)
        return {term: kinds[term] for term in _own(set(kinds))}

    @cached_property
    def properties(self) -> dict[str, str]:
        """Each property's kind: as declared, or else as used, or else that of the properties linked to it."""
        chosen = dict.fromkeys(BUILT_IN_ANNOTATIONS, OWL.AnnotationProperty)
        for term, kinds in self.evidence.items():
            declared = [kind for kind in PROPERTY_KINDS if term in self.typed(kind)]
            if ranked := declared or [kind for kind in PROPERTY_KINDS if kind in kinds]:
                chosen[term] = ranked[0]
        links = sorted(pair for a, b in self.links(*PROPERTY_LINKS) for pair in ((a, b), (b, a)))
        while spread := {b: chosen[a] for a, b in links if a in chosen and b not in chosen}:
            chosen |= spread
        return {term: chosen.get(term, OWL.ObjectProperty) for term in self.evidence}

    @cached_property
    def individuals(self) -> set[str]:
        """Named and anonymous."""
        found = {node for of_type, nodes in self._typed.items() if _is_class(of_type) for node in nodes}
        for term, kind in self.properties.items():
            if kind != OWL.AnnotationProperty:
                found.update(self.graph.pairs(term))
            if kind == OWL.ObjectProperty:
                found.update(value for _, value in self.links(term))
        found.update(term for link in self.links(OWL.sameAs, OWL.differentFrom) for term in link)
        found.update(value for _, value in self.links(OWL.hasValue))
        found.update(*map(self.listed, (OWL.oneOf, OWL.distinctMembers)), self.listed(OWL.members, OWL.AllDifferent))
        return {node for node in found if not is_reserved(node)}

    def _object_only(self) -> set[str]:
        terms = {term for link in self.links(OWL.inverseOf) for term in link}
        terms.update(*map(self.typed, _OBJECT_ONLY), self.graph.pairs(OWL.propertyChainAxiom))
        return terms | self.listed(OWL.propertyChainAxiom)

    def _in_axioms(self) -> set[str]:
        terms = {term for link in self.links(*PROPERTY_LINKS) for term in link}
        terms.update(term for _, term in self.links(OWL.onProperty, OWL.assertionProperty))
        terms.update(self.graph.pairs(RDFS.domain), self.typed(OWL.FunctionalProperty), self.typed(RDF.Property))
        return terms | self.listed(OWL.hasKey) | self.listed(OWL.members, OWL.AllDisjointProperties)

    def _kinds_by_filler(self) -> Iterator[tuple[str, str]]:
        fillers: list[tuple[str, Term]] = list(self.links(RDFS.range))
        for restriction, term in self.links(OWL.onProperty):
            for predicate in (*_FILLERS, OWL.onClass, OWL.onDataRange, OWL.hasValue):
                fillers += [(term, filler) for filler in self.graph.objects(restriction, predicate)]
        for term, filler in fillers:
            is_data = isinstance(filler, Literal) or filler in OWL_DATATYPES or filler.startswith(XSD.base)
            is_data = is_data or filler in self.typed(RDFS.Datatype) or filler in self.typed(OWL.DataRange)
            yield term, OWL.DatatypeProperty if is_data else OWL.ObjectProperty

    def _kinds_by_value(self, term: str, in_axioms: bool) -> set[str]:
        pairs = self.graph.pairs(term)
        shapes = {isinstance(value, Literal) for values in pairs.values() for value in values}
        if not in_axioms and (len(shapes) > 1 or term.startswith(_DESCRIPTIVE) or not self._terms.isdisjoint(pairs)):
            return {OWL.AnnotationProperty}
        return {OWL.DatatypeProperty if is_literal else OWL.ObjectProperty for is_literal in shapes}

    @cached_property
    def _terms(self) -> set[str]:
        """Things that can be annotated but are no individuals."""
        declared = map(self.typed, (*PROPERTY_KINDS, OWL.Ontology, OWL.Axiom, OWL.Annotation))
        return self.classes.union(self.graph.by_predicate, self._in_axioms(), *declared)


def _own(terms: set[str]) -> set[str]:
    return {term for term in terms if not is_blank(term) and not is_reserved(term)}


def _is_class(term: Term) -> bool:
    return isinstance(term, str) and (term == OWL.Thing or not is_reserved(term))
