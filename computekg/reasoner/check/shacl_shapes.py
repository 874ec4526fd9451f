"""Each constraint as a SHACL shape, in SHACL Core only, so that any validator can run it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, is_dataclass
from decimal import Decimal
from typing import TypeGuard

from computekg.rdf.literals import literal
from computekg.rdf.terms import BASE, INFRA, RDF, SH, XSD, local_name
from computekg.rdf.triples import Literal, Term
from computekg.reasoner.owl.datatypes import DECIMAL_TYPES, INTEGER_BOUNDS, STRING_FORMS, value_of
from computekg.reasoner.owl.expressions import (
    ANY_LITERAL,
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
    is_anchor,
)
from computekg.reasoner.owl.rules import Axiom, Constraint, Exclusion

SHAPE = BASE + "shape/"
NO_PART_CYCLE = Constraint(
    AtLeast(Role(INFRA.hasPart)), Not(HasSelf(Role(INFRA.hasPart))), Axiom("Nothing is a part of itself.")
)


@dataclass(frozen=True)
class Shape:
    """A blank node, as its parameters. A list among them is an RDF list."""

    parameters: "Parameters"


Argument = Term | Shape | list["Argument"]
Parameters = list[tuple[str, Argument]]


def shape_iri(rule: Constraint | Exclusion) -> str:
    """The same for the same check, from whichever file or store its axiom was read."""
    return SHAPE + hashlib.sha256(_canonical(rule[:2]).encode()).hexdigest()[:12]


def component_of(constraint: Constraint) -> str:
    """The constraint component that a validator reports for this constraint's shape."""
    name = local_name(parameters_of(constraint)[-1][0])
    return SH[f"{name[0].upper()}{name[1:]}ConstraintComponent"]


def parameters_of(constraint: Constraint) -> Parameters:
    """What the constraint's own shape says; the last parameter is the one that can fail."""
    scope, requirement, _ = constraint
    if not is_anchor(scope):
        return [(SH["or"], [Shape([(SH["not"], node_shape(scope))]), node_shape(requirement)])]
    if isinstance(requirement, Only | AtLeast | AtMost):
        return _restriction(requirement)
    return _as_one(_conditions(requirement))


def exclusion_parameters(exclusion: Exclusion) -> Parameters:
    return [(SH.path, path_of(exclusion.other)), (SH.disjoint, exclusion.property)]


def path_of(role: Role) -> Argument:
    return Shape([(SH.inversePath, role.iri)]) if role.backwards else role.iri


def node_shape(expression: Expression) -> Shape:
    return Shape(_conditions(expression))


def _conditions(expression: Expression) -> Parameters:
    match expression:
        case str():
            return [(SH.nodeKind, SH.BlankNodeOrIRI) if expression == THING else (SH["class"], expression)]
        case And(operands) | Or(operands):
            return [(SH["and" if isinstance(expression, And) else "or"], [*map(node_shape, operands)])]
        case Not(HasSelf(role)):
            return [(SH.disjoint, role.iri)]
        case HasSelf():
            return [(SH["not"], node_shape(Not(expression)))]
        case Not(operand):
            return [(SH["not"], node_shape(operand))]
        case OneOf(terms):
            return _one_of(terms)
        case DataRange(datatype, facets):
            kind = [(SH.nodeKind, SH.Literal)] if datatype == ANY_LITERAL.datatype else _datatype(datatype)
            own = [pair for facet, bound in facets for pair in _facet(facet, bound)]
            return _joined([*kind, *own])
        case _:
            return [(SH.property, Shape(_restriction(expression)))]


def _restriction(restriction: Only | AtLeast | AtMost) -> Parameters:
    path = (SH.path, path_of(restriction.role))
    if isinstance(restriction, Only):
        return [path, *_as_one(_conditions(restriction.filler))]
    least, count = isinstance(restriction, AtLeast), literal(restriction.count)
    if restriction.filler is None:
        return [path, (SH.minCount if least else SH.maxCount, count)]
    qualifier = (SH.qualifiedValueShape, node_shape(restriction.filler))
    return [path, qualifier, (SH.qualifiedMinCount if least else SH.qualifiedMaxCount, count)]


def _as_one(parameters: Parameters) -> Parameters:
    """One parameter, so that one wrong value is one result of a known component."""
    simple = len(parameters) == 1 and parameters[0][0] != SH.property
    return parameters if simple else [(SH.node, Shape(parameters))]


def _joined(parameters: Parameters) -> Parameters:
    """SHACL allows most parameters once in a shape."""
    if len(dict(parameters)) == len(parameters):
        return parameters
    return [(SH["and"], [Shape([pair]) for pair in parameters])]


def _any_of(alternatives: Iterable[Parameters]) -> Parameters:
    return [(SH["or"], [*map(Shape, alternatives)])]


def _datatype(datatype: str) -> Parameters:
    """`sh:datatype` compares names, and OWL compares values: an integer is a decimal, and 5.0 is an integer."""
    if datatype in DECIMAL_TYPES:
        return _any_of([(SH.datatype, name)] for name in (XSD.decimal, *INTEGER_BOUNDS))
    if datatype in INTEGER_BOUNDS:
        whole: Parameters = [(SH.datatype, XSD.decimal), (SH.pattern, Literal(r"^[+-]?[0-9]*(\.0*)?$"))]
        bounds = zip((SH.minInclusive, SH.maxInclusive), INTEGER_BOUNDS[datatype], strict=True)
        limits = [(parameter, literal(bound)) for parameter, bound in bounds if bound is not None]
        integers: list[Parameters] = [[(SH.datatype, name)] for name in INTEGER_BOUNDS]
        return [*_any_of([*integers, whole]), *limits]
    if datatype == XSD.dateTime:
        return _any_of([(SH.datatype, name)] for name in (datatype, XSD.dateTimeStamp))
    if datatype == XSD.dateTimeStamp:
        return [*_datatype(XSD.dateTime), (SH.pattern, Literal("(Z|[+-][0-9]{2}:[0-9]{2})$"))]
    if datatype == RDF.PlainLiteral:
        return _any_of([(SH.datatype, name)] for name in (XSD.string, RDF.langString))
    if datatype == XSD.string:
        return _any_of([(SH.datatype, name)] for name in (datatype, *STRING_FORMS))
    if datatype in STRING_FORMS:
        return [*_datatype(XSD.string), *_facet(XSD.pattern, Literal(STRING_FORMS[datatype].pattern))]
    return [(SH.datatype, datatype)]


def _facet(facet: str, bound: Literal) -> Parameters:
    if facet == XSD.pattern:
        return [(SH.pattern, Literal(f"^({bound.text})$"))]
    if facet in (XSD.length, XSD.minLength, XSD.maxLength):
        names = ("minLength", "maxLength") if facet == XSD.length else (local_name(facet),)
        return [(SH[name], literal(int(Decimal(bound.text)))) for name in names]
    return [(SH[local_name(facet)], bound)]


def _one_of(terms: tuple[Term, ...]) -> Parameters:
    """`sh:in` compares spellings, which stores change, so a number is matched by its bounds."""
    numbers = [term for term in terms if _is_number(term)]
    listed: Parameters = [(SH["in"], [term for term in terms if term not in numbers])]
    if not numbers:
        return listed
    return _any_of([listed, *map(_equal_to, numbers)])


def _is_number(term: Term) -> TypeGuard[Literal]:
    value = value_of(term) if isinstance(term, Literal) else None
    return value is not None and value.space in (XSD.decimal, XSD.double, XSD.float)


def _equal_to(number: Literal) -> Parameters:
    space = XSD.decimal if number.datatype in INTEGER_BOUNDS else number.datatype
    return [*_datatype(space), (SH.minInclusive, number), (SH.maxInclusive, number)]


def _canonical(part: object) -> str:
    if isinstance(part, Literal) and (value := value_of(part)):
        content = value.content if isinstance(value.content, str) else value.content.normalize() + 0
        return repr((value.space, content, value.tag))
    if isinstance(part, tuple):
        return f"({','.join(map(_canonical, part))})"
    return type(part).__name__ + _canonical(tuple(vars(part).values())) if is_dataclass(part) else repr(part)
