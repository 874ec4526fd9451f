"""Reads OWL's expressions from the triples that spell them."""

from collections.abc import Iterator

from computekg.rdf.literals import truth_of
from computekg.rdf.terms import OWL, RDF, RDFS, XSD, local_name
from computekg.rdf.triples import Graph, Literal, Term, is_blank
from computekg.reasoner.owl.datatypes import facet_fault, value_of
from computekg.reasoner.owl.expressions import (
    ANY_LITERAL,
    NOTHING,
    THING,
    And,
    AtLeast,
    AtMost,
    DataRange,
    Expression,
    HasSelf,
    Not,
    OneOf,
    Only,
    Or,
    Role,
)
from computekg.reasoner.owl.signature import BUILT_IN_ANNOTATIONS, is_reserved

# Each cardinality: whether it sets a least number, whether a greatest, and whether it needs a filler.
_CARDINALITIES = {
    OWL.minCardinality: (True, False, False),
    OWL.maxCardinality: (False, True, False),
    OWL.cardinality: (True, True, False),
    OWL.minQualifiedCardinality: (True, False, True),
    OWL.maxQualifiedCardinality: (False, True, True),
    OWL.qualifiedCardinality: (True, True, True),
}
CONSTRUCTORS = (
    *(OWL.onProperty, OWL.intersectionOf, OWL.unionOf, OWL.complementOf, OWL.oneOf),
    *(OWL.onDatatype, OWL.datatypeComplementOf),
)
EXPRESSION_PREDICATES = (
    *CONSTRUCTORS,
    *_CARDINALITIES,
    *(OWL.someValuesFrom, OWL.allValuesFrom, OWL.hasValue, OWL.hasSelf, OWL.onClass, OWL.onDataRange),
    *(OWL.withRestrictions, RDF.first, RDF.rest),
)
FACETS = (
    *(XSD.minInclusive, XSD.minExclusive, XSD.maxInclusive, XSD.maxExclusive, XSD.pattern),
    *(XSD.length, XSD.minLength, XSD.maxLength, XSD.totalDigits, XSD.fractionDigits, RDF.langRange),
)
_DATATYPES = frozenset(
    {RDFS.Literal, RDF.langString, RDF.PlainLiteral, RDF.XMLLiteral, RDF.HTML, RDF.JSON, OWL.real, OWL.rational}
)
# Far beyond what people write. They end definitions that hold themselves, or double at each level.
_MAX_DEPTH = 40
_MAX_PARTS = 10_000


class UnsupportedAxiomError(Exception):
    """The axiom is malformed or beyond the checker; the message is a clause that says why."""


class ExpressionReader:
    """Reads the parts of one axiom."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._parts = 0

    def one(self, node: str, predicate: str) -> Term:
        values = self._graph.objects(node, predicate)
        if len(values) != 1:
            raise UnsupportedAxiomError(f"it has {len(values) or 'no'} {local_name(predicate)} where it needs one")
        return next(iter(values))

    def items(self, head: Term) -> list[Term]:
        cells: dict[str, Term] = {}
        while head != RDF.nil:
            if isinstance(head, Literal) or not self._graph.objects(head, RDF.first):
                raise UnsupportedAxiomError("it has something else where it needs a list")
            if head in cells:
                raise UnsupportedAxiomError("its list never ends")
            cells[head] = self.one(head, RDF.first)
            head = self.one(head, RDF.rest)
        return list(cells.values())

    def role(self, node: Term) -> Role:
        backwards = isinstance(node, str) and is_blank(node)
        named = self.one(str(node), OWL.inverseOf) if backwards else node
        if isinstance(named, Literal) or is_blank(named):
            raise UnsupportedAxiomError("it has something else where it needs a property")
        if is_reserved(named) and named not in BUILT_IN_ANNOTATIONS:
            raise UnsupportedAxiomError(f"{local_name(named)} is part of RDF or OWL itself")
        return Role(named, backwards)

    def is_datatype(self, node: str) -> bool:
        return node.startswith(XSD.base) or node in _DATATYPES or (node, RDF.type, RDFS.Datatype) in self._graph

    def expression(self, node: Term, depth: int = 0) -> Expression:
        self._parts += 1
        if depth > _MAX_DEPTH or self._parts > _MAX_PARTS:
            raise UnsupportedAxiomError("its expression holds itself, or is too large")
        if isinstance(node, Literal):
            raise UnsupportedAxiomError(f"it has the text '{node.text}' where it needs a class")
        if is_blank(node):
            return self.definition(node, depth)
        if self.is_datatype(node):
            return self._named_datatype(node, depth)
        if node == OWL.Nothing:
            return NOTHING
        return THING if node == RDFS.Resource else node

    def definition(self, node: str, depth: int = 0) -> Expression:
        """What the constructors on this node build."""
        found = [
            part
            for constructor in CONSTRUCTORS
            if self._graph.objects(node, constructor)
            for part in self._construct(node, constructor, depth + 1)
        ]
        if not found:
            raise UnsupportedAxiomError("its expression is incomplete, or of a kind that is not supported")
        return found[0] if len(found) == 1 else And(tuple(found))

    def _named_datatype(self, node: str, depth: int) -> Expression:
        if is_reserved(node):
            return DataRange(node)
        if self._graph.objects(node, OWL.equivalentClass):
            return self.expression(self.one(node, OWL.equivalentClass), depth + 1)
        if any(self._graph.objects(node, constructor) for constructor in CONSTRUCTORS):
            return self.definition(node, depth)
        return DataRange(node)

    def _construct(self, node: str, constructor: str, depth: int) -> Iterator[Expression]:
        argument = self.one(node, constructor)
        match constructor:
            case OWL.onProperty:
                yield from self._restrictions(node, self.role(argument), depth)
            case OWL.intersectionOf | OWL.unionOf:
                operands = tuple(self.expression(item, depth) for item in self.items(argument))
                if not operands:
                    raise UnsupportedAxiomError("its list is empty")
                yield And(operands) if constructor == OWL.intersectionOf else Or(operands)
            case OWL.oneOf:
                yield OneOf(tuple(self.items(argument)))
            case OWL.onDatatype:
                yield self._faceted(node, self.expression(argument, depth))
            case _:
                yield Not(self.expression(argument, depth))

    def _restrictions(self, node: str, role: Role, depth: int) -> Iterator[Expression]:
        def has(predicate: str) -> bool:
            return bool(self._graph.objects(node, predicate))

        if has(OWL.someValuesFrom):
            yield AtLeast(role, 1, self._filler(node, OWL.someValuesFrom, depth))
        if has(OWL.allValuesFrom):
            yield Only(role, self.expression(self.one(node, OWL.allValuesFrom), depth))
        if has(OWL.hasValue):
            yield AtLeast(role, 1, OneOf((self.one(node, OWL.hasValue),)))
        if has(OWL.hasSelf):
            flag = self.one(node, OWL.hasSelf)
            if not isinstance(flag, Literal) or not truth_of(flag):
                raise UnsupportedAxiomError("its hasSelf is not true")
            yield HasSelf(role)
        qualifier = next(filter(has, (OWL.onClass, OWL.onDataRange)), None)
        for predicate in filter(has, _CARDINALITIES):
            least, greatest, qualified = _CARDINALITIES[predicate]
            if qualified and qualifier is None:
                raise UnsupportedAxiomError(f"its {local_name(predicate)} has no onClass or onDataRange")
            count = self._count(node, predicate)
            filler = self._filler(node, qualifier, depth) if qualifier else None
            if least:
                yield AtLeast(role, count, filler)
            if greatest:
                yield AtMost(role, count, filler)

    def _filler(self, node: str, predicate: str, depth: int) -> Expression | None:
        filler = self.expression(self.one(node, predicate), depth)
        return None if filler in (THING, ANY_LITERAL) else filler

    def _count(self, node: str, predicate: str) -> int:
        term = self.one(node, predicate)
        text = term.text if isinstance(term, Literal) else term
        if len(text) > 18 or value_of(Literal(text, XSD.nonNegativeInteger)) is None:
            raise UnsupportedAxiomError(f"its {local_name(predicate)} '{text}' is not a whole number from 0 up")
        return int(text)

    def _faceted(self, node: str, base: Expression) -> DataRange:
        if not isinstance(base, DataRange):
            raise UnsupportedAxiomError("its facets are not on a datatype")
        facets = [facet for item in self.items(self.one(node, OWL.withRestrictions)) for facet in self._facets(item)]
        for facet, bound in facets:
            if fault := facet_fault(base.datatype, facet, bound):
                raise UnsupportedAxiomError(fault)
        return DataRange(base.datatype, (*base.facets, *facets))

    def _facets(self, node: Term) -> list[tuple[str, Literal]]:
        bounds = [(facet, bound) for facet in FACETS for bound in self._graph.objects(str(node), facet)]
        facets = [(facet, bound) for facet, bound in bounds if isinstance(bound, Literal)]
        if not facets or len(facets) < len(bounds):
            raise UnsupportedAxiomError("one of its facets is unknown or has no literal value")
        return sorted(facets)
