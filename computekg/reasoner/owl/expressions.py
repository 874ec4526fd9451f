"""OWL's class expressions and data ranges, as values that compare by structure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from computekg.rdf.terms import OWL, RDFS
from computekg.rdf.triples import Literal, Term


class Role(NamedTuple):
    """A property, followed forwards or backwards."""

    iri: str
    backwards: bool = False

    def inverse(self) -> Role:
        return Role(self.iri, not self.backwards)


@dataclass(frozen=True)
class And:
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Or:
    operands: tuple[Expression, ...]


@dataclass(frozen=True)
class Not:
    operand: Expression


@dataclass(frozen=True)
class OneOf:
    terms: tuple[Term, ...]


@dataclass(frozen=True)
class Only:
    role: Role
    filler: Expression


@dataclass(frozen=True)
class AtLeast:
    """With the defaults, whatever has a value at all."""

    role: Role
    count: int = 1
    filler: Expression | None = None


@dataclass(frozen=True)
class AtMost:
    role: Role
    count: int
    filler: Expression | None = None


@dataclass(frozen=True)
class HasSelf:
    role: Role


@dataclass(frozen=True)
class DataRange:
    datatype: str
    facets: tuple[tuple[str, Literal], ...] = ()


Expression = str | And | Or | Not | OneOf | Only | AtLeast | AtMost | HasSelf | DataRange
"""A string is a named class."""

Anchor = str | Role | OneOf
"""Things that can be listed: a class's members, a role's subjects, or some named ones."""

THING = OWL.Thing
NOTHING = OneOf(())
ANY_LITERAL = DataRange(RDFS.Literal)


def parts(expression: Expression) -> Iterator[Expression]:
    """The expression and all that is nested in it."""
    yield expression
    match expression:
        case And(operands) | Or(operands):
            for operand in operands:
                yield from parts(operand)
        case Not(inner) | Only(_, inner):
            yield from parts(inner)
        case AtLeast(_, _, filler) | AtMost(_, _, filler) if filler is not None:
            yield from parts(filler)


def role_of(expression: Expression) -> Role | None:
    """The role that a restriction restricts."""
    return expression.role if isinstance(expression, Only | AtLeast | AtMost | HasSelf) else None


def terms_in(expression: Expression) -> Iterator[str]:
    """The classes and properties that the expression speaks of."""
    for part in parts(expression):
        if isinstance(part, str):
            yield part
        elif role := role_of(part):
            yield role.iri


def conjuncts(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, And):
        for operand in expression.operands:
            yield from conjuncts(operand)
    else:
        yield expression


def is_decided(expression: Expression) -> bool:
    """Whether a term alone shows if it is a member, whatever the graph says."""
    return all(part == THING or isinstance(part, And | Or | Not | OneOf | DataRange) for part in parts(expression))


def is_lasting(expression: Expression) -> bool:
    """Whether a member stays a member when facts are added. Only such a membership is evidence of anything."""
    return not any(
        isinstance(part, Only | AtMost) or (isinstance(part, Not) and not is_decided(part))
        for part in parts(expression)
    )


def anchors(expression: Expression) -> list[Anchor]:
    """Where to look for the members of a lasting expression."""
    match expression:
        case str() | OneOf():
            return [expression]
        case AtLeast(role, count) if count > 0:
            return [role]
        case HasSelf(role):
            return [role]
        case Or(operands):
            return [anchor for operand in operands for anchor in anchors(operand)]
        case And(operands):
            return next((found for found in map(anchors, operands) if THING not in found), [THING])
    return [THING]


def is_anchor(expression: Expression) -> bool:
    """Whether all that its anchors list are members."""
    if isinstance(expression, AtLeast):
        return expression == AtLeast(expression.role)
    return isinstance(expression, str | OneOf)
