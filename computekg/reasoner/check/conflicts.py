"""Axioms that conflict with each other, so that no change to a value can mend a finding."""

from collections.abc import Iterator

from computekg.rdf.terms import XSD
from computekg.rdf.triples import Term
from computekg.reasoner.infer.extent import Extent
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.datatypes import INTEGER_BOUNDS, STRING_FORMS, identity, is_in
from computekg.reasoner.owl.expressions import ANY_LITERAL, AtLeast, AtMost, DataRange, Expression, Not, OneOf, Only
from computekg.reasoner.owl.rules import Axiom, Constraint
from computekg.wording import listed

_VALUE_SPACES = {
    **dict.fromkeys((*INTEGER_BOUNDS, XSD.decimal), XSD.decimal),
    **dict.fromkeys((*STRING_FORMS, XSD.string), XSD.string),
    **{datatype: datatype for datatype in (XSD.double, XSD.float, XSD.boolean, XSD.date, XSD.dateTime, XSD.anyURI)},
}


class Conflicts:
    """The axioms with which one constraint cannot be met."""

    def __init__(self, constraint: Constraint, extent: Extent) -> None:
        self._constraint, self._extent = constraint, extent
        axioms, own = extent.axioms, constraint.requirement
        self._rivals = [
            other
            for other in _requirements(axioms)
            if _exclude(own, other.requirement, axioms) or _exclude(other.requirement, own, axioms)
        ]

    def fix_for(self, node: Term) -> str | None:
        """None if the node's own facts are at fault."""
        rival = next((other for other in self._rivals if self._extent.meeting(other.scope, {node})), None)
        found = [rival.axiom] if rival else [*self._placing(node), *self._giving_values(node)]
        if not found:
            return None
        quoted = listed(f"'{axiom.words.rstrip('.')}'" for axiom in dict.fromkeys([*found, self._constraint.axiom]))
        return f"The axioms {quoted} conflict, whatever the values are. Remove or weaken one of them."

    def _placing(self, node: Term) -> Iterator[Axiom]:
        """Those by which a single class of the node lies under both of two disjoint ones."""
        axioms = self._extent.axioms
        match self._constraint.scope, self._constraint.requirement:
            case str(one), Not(str(other)):
                under_one, under_other = axioms.subclasses(one), axioms.subclasses(other)
                if empty := {cls for cls in under_one & under_other if node in self._extent.members.get(cls, ())}:
                    highest = min(sorted(empty), key=lambda cls: len(axioms.superclasses(cls)))
                    parents = axioms.class_parents[highest]
                    yield from (parents[parent] for parent in sorted(parents.keys() & (under_one | under_other)))

    def _giving_values(self, node: Term) -> Iterator[Axiom]:
        """Those that by themselves give the node more values than it may have."""
        if isinstance(limit := self._constraint.requirement, AtMost) and limit.filler is None:
            roles = self._extent.axioms.subroles(limit.role)
            rules = (rule for rule in self._extent.axioms.rules.value_rules if rule.role in roles)
            giving = {
                identity(rule.value): rule.axiom for rule in rules if self._extent.meeting(rule.condition, {node})
            }
            if len(giving) > limit.count:
                yield from giving.values()


def _requirements(axioms: Axioms) -> Iterator[Constraint]:
    yield from axioms.rules.constraints
    for condition, role, value, axiom in axioms.rules.value_rules:
        yield Constraint(condition, AtLeast(role, 1, OneOf((value,))), axiom)


def _exclude(one: Expression, other: Expression, axioms: Axioms) -> bool:
    match one, other:
        case AtLeast(role, least, filler), AtMost(wider, most, counted):
            return least > most and counted in (None, filler) and role in axioms.subroles(wider)
        case AtLeast(role, _, filler) | Only(role, filler), Only(wider, allowed) if filler is not None:
            return role in axioms.subroles(wider) and _disjoint(filler, allowed, axioms)
    return False


def _disjoint(one: Expression, other: Expression, axioms: Axioms) -> bool:
    match one, other:
        case str(), str():
            return not axioms.disjoint_from(one).isdisjoint(axioms.superclasses(other))
        case (str(), DataRange()) | (DataRange(), str()):
            return True
        case DataRange(first), DataRange(second) if ANY_LITERAL not in (one, other):
            spaces = {_VALUE_SPACES.get(first), _VALUE_SPACES.get(second)}
            return len(spaces) == 2 and None not in spaces
        case OneOf(terms), DataRange():
            return not any(is_in(term, other) for term in terms)
        case OneOf(terms), OneOf(others):
            return set(map(identity, terms)).isdisjoint(map(identity, others))
    return False
