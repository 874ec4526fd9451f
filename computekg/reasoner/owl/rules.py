"""What axioms compile to: rules that infer, and constraints that are checked."""

from dataclasses import dataclass, field
from typing import NamedTuple

from computekg.rdf.triples import Term, Triple
from computekg.reasoner.owl.expressions import Expression, Role


@dataclass(frozen=True)
class Axiom:
    words: str
    about: frozenset[str] = field(default=frozenset(), compare=False)
    """The classes and properties that it speaks of."""


class ClassRule(NamedTuple):
    """Whatever meets the condition is a member of the class."""

    condition: Expression
    conclusion: str
    axiom: Axiom


class ValueRule(NamedTuple):
    """Whatever meets the condition has this value."""

    condition: Expression
    role: Role
    value: Term
    axiom: Axiom


class PathRule(NamedTuple):
    """The two ends of the path are joined by the property. A path of one step makes a subproperty or an inverse."""

    path: tuple[Role, ...]
    conclusion: str
    axiom: Axiom

    def path_for(self, role: Role) -> tuple[Role, ...]:
        """The path that gives the conclusion in this role's direction."""
        return tuple(step.inverse() for step in reversed(self.path)) if role.backwards else self.path


class Constraint(NamedTuple):
    """Whatever is in scope must meet the requirement."""

    scope: Expression
    requirement: Expression
    axiom: Axiom


class Exclusion(NamedTuple):
    """No two things are joined by both roles. An asymmetric property excludes its own inverse."""

    property: str
    other: Role
    axiom: Axiom


class Key(NamedTuple):
    """No two things in scope share a value of each of these roles."""

    scope: Expression
    roles: tuple[Role, ...]
    axiom: Axiom


class Expectation(NamedTuple):
    """That compute infrastructure in general has this relation to some member of this class."""

    property: str
    filler: str


class Unhandled(NamedTuple):
    """An axiom that is neither checked nor used to infer."""

    statement: Triple
    words: str
    reason: str


@dataclass
class Rules:
    stated: list[Axiom] = field(default_factory=list)
    class_rules: list[ClassRule] = field(default_factory=list)
    value_rules: list[ValueRule] = field(default_factory=list)
    path_rules: list[PathRule] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    exclusions: list[Exclusion] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    expectations: list[Expectation] = field(default_factory=list)
    unhandled: list[Unhandled] = field(default_factory=list)
    classes: set[str] = field(default_factory=set)
    """The declared ones."""
    annotations: set[str] = field(default_factory=set)
    """The properties that carry no logic."""
