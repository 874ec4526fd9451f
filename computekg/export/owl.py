"""Makes a stored graph OWL 2 DL again: the spellings that a store loses, and the declarations that RDF omits."""

import re
from collections.abc import Iterator

from computekg.export.fingerprints import Statement
from computekg.rdf.literals import number_of
from computekg.rdf.terms import OWL, RDF, RDFS, XSD
from computekg.rdf.triples import Graph, Literal, Term, Triple, is_blank
from computekg.reasoner.owl.signature import CARDINALITIES, OWL_DATATYPES, Signature, is_reserved

_DATE = re.compile(r"(-?\d{4,}-\d\d-\d\d)(Z|[+-]\d\d:\d\d)?")
_COUNTED = frozenset(CARDINALITIES)
_EMPTY_TYPES = frozenset({OWL.NamedIndividual, OWL.Thing, RDF.Property})


def says_something(statement: Statement) -> bool:
    """False for the typing that editors add or drop as they please."""
    if isinstance(statement, str):
        return True
    subject, predicate, value = statement
    return predicate != RDF.type or not (value in _EMPTY_TYPES or is_reserved(subject))


def in_owl(triple: Triple) -> Triple:
    subject, predicate, value = triple
    mapped = _literal(predicate, value) if isinstance(value, Literal) else _node(predicate, value)
    return triple if mapped is value else (subject, predicate, mapped)


def declarations(graph: Graph) -> list[Triple]:
    """The typing that the graph lacks for its classes, properties, restrictions and individuals."""
    return [(term, RDF.type, kind) for term, kind in _kinds(Signature(graph)) if (term, RDF.type, kind) not in graph]


def _kinds(signature: Signature) -> Iterator[tuple[str, str]]:
    yield from ((term, OWL.Class) for term in signature.classes)
    yield from signature.properties.items()
    yield from ((node, OWL.Restriction) for node in signature.graph.pairs(OWL.onProperty))
    yield from ((node, RDFS.Datatype) for node in signature.graph.pairs(OWL.onDatatype))
    yield from ((node, OWL.Thing if is_blank(node) else OWL.NamedIndividual) for node in signature.individuals)


def _literal(predicate: str, value: Literal) -> Term:
    if predicate in _COUNTED and (count := number_of(value)) is not None and 0 <= count < 1 << 31:
        return Literal(str(int(count)), XSD.nonNegativeInteger) if count == int(count) else value
    if value.datatype in OWL_DATATYPES:
        return value
    if value.datatype == XSD.date and (day := _DATE.fullmatch(value.text)):
        return Literal(f"{day[1]}T00:00:00{day[2] or 'Z'}", XSD.dateTime)
    return Literal(value.text)


def _node(predicate: str, value: str) -> Term:
    if value.startswith(XSD.base) and value not in OWL_DATATYPES:
        return XSD.dateTime if value == XSD.date else XSD.string
    return OWL.Class if (predicate, value) == (RDF.type, RDFS.Class) else value
