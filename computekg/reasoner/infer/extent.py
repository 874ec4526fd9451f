"""Which things in a graph meet an expression, worked out for whole sets at a time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Set
from typing import cast

from computekg.ontology.kinds import PART_CLASSES
from computekg.rdf.terms import CKG, RDF, SH
from computekg.rdf.triples import Graph, Literal, Term
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.datatypes import Value, identity, is_in
from computekg.reasoner.owl.expressions import (
    ANY_LITERAL,
    THING,
    Anchor,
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
    anchors,
    is_anchor,
    is_lasting,
)
from computekg.reasoner.owl.signature import is_reserved

Pairs = Mapping[Term, Set[Term]]

# These record where facts come from, or hold a part of another entity's facts. To a user they are no individuals.
_BOOKKEEPING = (CKG.Source, CKG.Table, RDF.Statement, SH.NodeShape, SH.PropertyShape, *PART_CLASSES)


def union(sets: Iterable[Iterable[Term]]) -> set[Term]:
    return set().union(*sets)


class Extent:
    def __init__(self, graph: Graph, axioms: Axioms) -> None:
        self.graph = graph
        self.axioms = axioms
        self.members: dict[Term, set[Term]] = defaultdict(set)
        for subject, classes in graph.pairs(RDF.type).items():
            for cls in classes:
                self.members[cls].add(subject)
        self._backwards: dict[str, Pairs] = {}
        self._values: dict[str, set[Term]] = {}

    def forget(self, predicate: str) -> None:
        """To be called when the predicate has gained statements."""
        self._backwards.pop(predicate, None)
        self._values.pop(predicate, None)

    def pairs(self, role: Role) -> Pairs:
        if not role.backwards:
            return cast(Pairs, self.graph.pairs(role.iri))
        if role.iri not in self._backwards:
            self._backwards[role.iri] = self._turned_round(role.iri)
        return self._backwards[role.iri]

    def values(self, predicate: str) -> Set[Term]:
        """Every value that anything has."""
        if predicate not in self._values:
            self._values[predicate] = union(self.graph.pairs(predicate).values())
        return self._values[predicate]

    def instances(self, expression: Expression) -> Set[Term]:
        """All members of a lasting expression. The result may be a live index: read it only."""
        found = [self._listed(anchor) for anchor in anchors(expression)]
        candidates = found[0] if len(found) == 1 else union(found)
        return candidates if is_anchor(expression) else self.meeting(expression, candidates)

    def meeting(self, expression: Expression, among: Set[Term]) -> Set[Term]:
        return among - self.failing(expression, among)

    def failing(self, expression: Expression, among: Set[Term]) -> Set[Term]:
        """Those that the graph does not show to be members, if it is taken as complete."""
        match expression:
            case str() if expression == THING:
                return {term for term in among if isinstance(term, Literal)}
            case str():
                return among - self.members.get(expression, set())
            case DataRange() if expression == ANY_LITERAL:
                return {term for term in among if isinstance(term, str)}
            case DataRange():
                return {term for term in among if not is_in(term, expression)}
            case OneOf(terms):
                allowed = set(map(identity, terms))
                return {term for term in among if identity(term) not in allowed}
            case Not(str(cls)) if cls != THING:
                return among & self.members.get(cls, set())
            case Not(operand):
                return self.meeting(operand, among)
            case HasSelf(role):
                pairs = self.pairs(role)
                return {term for term in among if term not in pairs.get(term, ())}
            case AtLeast(role, count, filler):
                return among - self._having(role, count, filler, among)
            case AtMost(role, count, filler):
                return self._having(role, count + 1, filler, among)
            case _:
                return self._combined(expression, among, self.failing)

    def refuted(self, expression: Expression, among: Set[Term]) -> Set[Term]:
        """Those that are not members and that no further fact could make members."""
        match expression:
            case str():
                excluded = (among & self.members.get(cls, set()) for cls in self.axioms.disjoint_from(expression))
                return union([self.failing(THING, among), *excluded])
            case DataRange() | OneOf():
                return self.failing(expression, among)
            case Not(inner) | AtMost(_, _, inner):
                return self.failing(expression, among) if inner is None or is_lasting(inner) else set()
            case AtLeast(role, count, filler) if count > 0 and role in self.axioms.single_valued:
                if count > 1:
                    return among
                return set() if filler is None else self.refuted(Only(role, filler), among)
            case AtLeast() | HasSelf():
                return set()
            case _:
                return self._combined(expression, among, self.refuted)

    def _combined(
        self, expression: And | Or | Only, among: Set[Term], breaking: Callable[[Expression, Set[Term]], Set[Term]]
    ) -> Set[Term]:
        match expression:
            case And(operands):
                return union(breaking(operand, among) for operand in operands)
            case Or(operands):
                for operand in operands:
                    among = breaking(operand, among)
                return among
            case Only(role, filler):
                pairs = self.pairs(role)
                wrong = breaking(filler, self._values_of(role, among))
                return {term for term in pairs.keys() & among if not wrong.isdisjoint(pairs[term])} if wrong else set()

    def _values_of(self, role: Role, among: Set[Term]) -> Set[Term]:
        """Their values; where they are most of the subjects, the cached values of all."""
        pairs = self.pairs(role)
        if not role.backwards and 2 * len(among) > len(pairs):
            return self.values(role.iri)
        return union(pairs[term] for term in pairs.keys() & among)

    def _having(self, role: Role, count: int, filler: Expression | None, among: Set[Term]) -> Set[Term]:
        """Those with so many distinct values that meet the filler."""
        if count == 0:
            return among
        pairs = self.pairs(role)
        holders = pairs.keys() & among
        if count > 1:
            holders = {term for term in holders if len(pairs[term]) >= count}
        unfit = self.failing(filler, self._values_of(role, holders)) if filler is not None and holders else set()
        if count == 1:
            return {term for term in holders if not pairs[term] <= unfit} if unfit else holders
        return {term for term in holders if len(set(map(identity, pairs[term] - unfit))) >= count}

    def _listed(self, anchor: Anchor) -> Set[Term]:
        match anchor:
            case Role(iri, backwards):
                return self.values(iri) if backwards else self.pairs(anchor).keys()
            case OneOf(terms):
                return set(terms)
            case _ if anchor == THING:
                typed = union(of for cls, of in self.members.items() if cls == THING or not is_reserved(str(cls)))
                return typed - union(self.members.get(cls, ()) for cls in _BOOKKEEPING)
            case _:
                return self.members.get(anchor, set())

    def _turned_round(self, predicate: str) -> Pairs:
        holders: dict[Term, set[Term]] = defaultdict(set)
        for subject, values in self.graph.pairs(predicate).items():
            for value in values:
                holders[value].add(subject)
        # The spellings of one value share one set of holders.
        shared: dict[Term | Value, set[Term]] = defaultdict(set)
        for spelling in [value for value in holders if isinstance(value, Literal)]:
            together = shared[identity(spelling)]
            together |= holders[spelling]
            holders[spelling] = together
        return dict(holders)
