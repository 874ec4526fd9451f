"""Expressions in words. Classes and properties go by their local names, as they do in queries."""

from collections import Counter
from collections.abc import Iterable

from computekg.rdf.literals import NUMBER_TYPES
from computekg.rdf.terms import XSD, compact, local_name
from computekg.rdf.triples import Literal, Term, is_blank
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
    role_of,
)
from computekg.wording import listed

_FACETS = {
    XSD.minInclusive: "at least {}",
    XSD.minExclusive: "above {}",
    XSD.maxInclusive: "at most {}",
    XSD.maxExclusive: "below {}",
    XSD.length: "of {} characters",
    XSD.minLength: "of at least {} characters",
    XSD.maxLength: "of at most {} characters",
    XSD.pattern: "matching {}",
}


def term_name(term: Term) -> str:
    if isinstance(term, Literal):
        if term.language:
            return f'"{term.text}"@{term.language}'
        return term.text if term.datatype in NUMBER_TYPES or term.datatype == XSD.boolean else f'"{term.text}"'
    return "an unnamed node" if is_blank(term) else local_name(term)


def namesakes(terms: Iterable[str]) -> str:
    """A remark that tells apart terms of one local name, or nothing if there are none."""
    names = {iri: local_name(iri) for iri in terms}
    uses = Counter(names.values())
    alike = [compact(iri) for iri, name in names.items() if uses[name] > 1]
    return f" (first {', then '.join(alike)})" if alike else ""


def role_name(role: Role) -> str:
    return f"inverse {local_name(role.iri)}" if role.backwards else local_name(role.iri)


def link(start: str, role: Role, end: str) -> str:
    """`x hasPart y`, turned round if the role runs backwards."""
    first, last = (end, start) if role.backwards else (start, end)
    return f"{first} {local_name(role.iri)} {last}"


def with_article(name: str) -> str:
    spelt_out = name[:2].isupper() and name[0] in "FHLMNRSX"
    return f"{'an' if name[:1].lower() in 'aeiou' or spelt_out else 'a'} {name}"


def noun(expression: Expression) -> str:
    """What follows "is": `a Cluster`, `a decimal (at least 0)`."""
    match expression:
        case str():
            return "an individual" if expression == THING else with_article(local_name(expression))
        case DataRange(datatype, facets):
            limits = listed(_FACETS[facet].format(_bound(bound)) for facet, bound in facets)
            name = "a literal" if expression == ANY_LITERAL else with_article(local_name(datatype))
            return f"{name} ({limits})" if limits else name
        case OneOf(terms):
            return "impossible" if expression == NOTHING else listed(map(term_name, terms), "or")
        case Or(operands) if not any(map(role_of, operands)):
            return listed(map(_nested_noun, operands), "or")
        case Not(operand) if not role_of(operand):
            return f"not {_nested_noun(operand)}"
    return f"something that {clause(expression)}"


def clause(expression: Expression) -> str:
    """What follows a subject: `is a Cluster`, `has at least 1 hasGPUCount`."""
    match expression:
        case And((AtLeast(role, count, filler), AtMost() as most)) if most == AtMost(role, count, filler):
            return f"has exactly {count} {_values(role, filler)}"
        case And(operands):
            return listed(map(_nested_clause, operands))
        case Or(operands) if any(map(role_of, operands)):
            return listed(map(_nested_clause, operands), "or")
        case Not(operand) if role_of(operand):
            return f"is not {noun(operand)}"
        case Only(role, filler):
            return f"has {role_name(role)} only with a value that {clause(filler)}"
        case AtLeast(role, 1, OneOf((value,))):
            return f"has {role_name(role)} {term_name(value)}"
        case AtLeast(role, count, filler):
            return f"has at least {count} {_values(role, filler)}"
        case AtMost(role, count, filler):
            return f"has {f'at most {count}' if count else 'no'} {_values(role, filler)}"
        case HasSelf(role):
            return f"has {role_name(role)} to itself"
    return f"is {noun(expression)}"


def every(expression: Expression) -> str:
    """The subject of a sentence about all members."""
    if isinstance(expression, str):
        return "Everything" if expression == THING else f"Every {local_name(expression)}"
    if isinstance(expression, OneOf) and len(expression.terms) == 1:
        return term_name(expression.terms[0])
    return f"Whatever {clause(expression)}"


def _values(role: Role, filler: Expression | None) -> str:
    return role_name(role) if filler is None else f"{role_name(role)} that {_nested_clause(filler)}"


def _nested_clause(expression: Expression) -> str:
    return f"({clause(expression)})" if isinstance(expression, And | Or) else clause(expression)


def _nested_noun(expression: Expression) -> str:
    return f"({noun(expression)})" if isinstance(expression, And | Or) else noun(expression)


def _bound(bound: Literal) -> str:
    """A store respells `0.0` and `0e0` as `0`; the words must be the same before and after."""
    return bound.text.lower().removesuffix("e0").removesuffix(".0") if bound.datatype in NUMBER_TYPES else bound.text
