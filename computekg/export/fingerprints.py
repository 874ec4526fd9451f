"""Fingerprints of statements that stay the same when an OWL editor or an RDF library saves them again.

A statement here is a triple together with the blank nodes that it leads to, such as a whole restriction. Editors
rename blank nodes, respell literals, reorder sets, turn symmetric axioms round, and add or drop typing.
Fingerprints are written into exports, so a change to them makes older exports look edited throughout.
"""

from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from graphlib import CycleError, TopologicalSorter
from hashlib import blake2b

from computekg.rdf.literals import FLOATING_TYPES, number_of, plain_text
from computekg.rdf.terms import OWL, RDF, RDFS, XSD
from computekg.rdf.triples import Literal, Term, Triple, is_blank

FINGERPRINT_LENGTH = 8

_STRUCTURAL_TYPES = frozenset(
    {OWL.Class, OWL.Restriction, OWL.DataRange, OWL.NamedIndividual, OWL.Thing, RDFS.Datatype, RDF.List}
)
_SETS = frozenset(
    OWL[name]
    for name in (
        *("oneOf", "unionOf", "intersectionOf", "disjointUnionOf"),
        *("members", "distinctMembers", "withRestrictions", "hasKey"),
    )
)
_SYMMETRIC = frozenset(
    {OWL.sameAs, OWL.differentFrom, OWL.equivalentClass, OWL.disjointWith}
    | {OWL.equivalentProperty, OWL.propertyDisjointWith, OWL.inverseOf}
)
_PAIRWISE: dict[Term, str] = {
    OWL.AllDifferent: OWL.differentFrom,
    OWL.AllDisjointClasses: OWL.disjointWith,
    OWL.AllDisjointProperties: OWL.propertyDisjointWith,
}
_UNQUALIFIED = {
    OWL.minQualifiedCardinality: OWL.minCardinality,
    OWL.maxQualifiedCardinality: OWL.maxCardinality,
    OWL.qualifiedCardinality: OWL.cardinality,
}
_SAYS_NOTHING = frozenset(
    {(OWL.onClass, OWL.Thing), (OWL.onDataRange, RDFS.Literal)} | {(RDF.type, name) for name in _STRUCTURAL_TYPES}
)
_LOOP_ROUNDS = 3

Statement = Triple | str
"""A triple about an IRI, or a blank node that nothing leads to."""


class Statements:
    """A graph's statements, each with its fingerprint."""

    def __init__(self, triples: Iterable[Triple]) -> None:
        self._named: list[Triple] = []
        self._blank: dict[str, list[tuple[str, Term]]] = {}
        for triple in triples:
            if triple[0].startswith("_:"):
                self._blank.setdefault(triple[0], []).append(triple[1:])
            else:
                self._named.append(triple)
        self._literals: dict[Literal, str] = {}
        self._digests: dict[str, str] = {}
        self._digest_blank_nodes()

    def __iter__(self) -> Iterator[Statement]:
        yield from self._named
        yield from self._loose_nodes()

    def fingerprint(self, statement: Statement) -> str:
        if isinstance(statement, str):
            return _digest(self._group(statement) or self._key(statement))
        subject, predicate, value = statement
        if predicate in _SYMMETRIC:
            return _digest(" ".join([predicate, *sorted((subject, self._key(value)))]))
        return _digest(f"{subject} {predicate} {self._value_key(predicate, value)}")

    def triples(self, statement: Statement) -> Iterator[Triple]:
        """The statement in full, in an order that does not depend on how its blank nodes are named."""
        if not isinstance(statement, str):
            yield statement
        for node in self._reach([statement if isinstance(statement, str) else statement[2]]):
            yield from ((node, predicate, value) for predicate, value in self._ordered(node))

    def _ordered(self, node: str) -> list[tuple[str, Term]]:
        return sorted(self._blank[node], key=lambda pair: (pair[0], self._key(pair[1])))

    def _reach(self, starts: Iterable[Term], seen: set[Term] | None = None) -> list[str]:
        seen = set() if seen is None else seen
        reached, waiting = [], list(starts)
        while waiting:
            node = waiting.pop()
            if isinstance(node, str) and node in self._blank and node not in seen:
                seen.add(node)
                reached.append(node)
                waiting += [value for _, value in self._ordered(node)]
        return reached

    def _loose_nodes(self) -> list[str]:
        used = {value for pairs in self._blank.values() for _, value in pairs}
        held = {value for _, _, value in self._named if value in self._blank}
        loose = [node for node in self._blank if node not in used and node not in held]
        reached: set[Term] = set()
        self._reach([*held, *loose], reached)
        return loose + [node for node in self._blank if node not in reached]

    def _digest_blank_nodes(self) -> None:
        """From the leaves up, without recursion, since a list is as deep as it is long."""
        needs = {
            node: {o for _, o in pairs if isinstance(o, str) and o in self._blank}
            for node, pairs in self._blank.items()
        }
        sorter = TopologicalSorter(needs)
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            self._digests.update({node: self._digest_of(node) for node in ready})
            sorter.done(*ready)
        looped = [node for node in self._blank if node not in self._digests]
        for _ in range(_LOOP_ROUNDS):
            self._digests.update({node: self._digest_of(node) for node in looped})

    def _digest_of(self, node: str) -> str:
        parts = {
            f"{_UNQUALIFIED.get(predicate, predicate)} {self._value_key(predicate, value)}"
            for predicate, value in self._blank[node]
            if (predicate, value) not in _SAYS_NOTHING
        }
        return _digest("\n".join(sorted(parts))) if parts else ""

    def _group(self, node: str) -> str | None:
        """`AllDisjointClasses` and its like, keyed so that a group of two equals the pairwise axiom."""
        pairs = self._blank[node]
        pairwise = [_PAIRWISE[value] for predicate, value in pairs if predicate == RDF.type and value in _PAIRWISE]
        members = [self._members(value) for predicate, value in pairs if predicate in _SETS]
        return " ".join([pairwise[0], *members[0]]) if pairwise and members else None

    def _value_key(self, predicate: str, value: Term) -> str:
        return " ".join(self._members(value)) if predicate in _SETS and is_blank(value) else self._key(value)

    def _members(self, head: Term) -> list[str]:
        members, seen = set(), set()
        while isinstance(head, str) and head in self._blank and head not in seen:
            seen.add(head)
            cell = dict(self._blank[head])
            members.add(self._key(cell.get(RDF.first, RDF.nil)))
            head = cell.get(RDF.rest, RDF.nil)
        return sorted(members)

    def _key(self, term: Term) -> str:
        if isinstance(term, str):
            return self._digests.get(term, "") if term.startswith("_:") else term
        key = self._literals.get(term)
        if key is None:
            key = self._literals[term] = '"' + _literal_key(term)
        return key


def _literal_key(value: Literal) -> str:
    if (number := number_of(value)) is not None:
        if value.datatype in FLOATING_TYPES:
            # rdflib's Turtle keeps seven digits of a double, and OWLAPI keeps a float's six.
            number = Decimal(f"{float(number):.{6 if value.datatype == XSD.double else 5}e}")
        digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
        return f"{'-' if number < 0 else ''}{digits}e{number.adjusted()}" if number else "0"
    text = " ".join(value.text.split())
    if value.datatype == XSD.boolean:
        text = plain_text(Literal(text, XSD.boolean))
    elif value.datatype == XSD.dateTime:
        text = text.replace("+00:00", "Z")
    elif value.datatype == RDF.PlainLiteral:
        text, _, language = text.rpartition("@")
        return f"{text}@{language.lower()}"
    if value.language or value.datatype == XSD.string:
        return f"{text}@{value.language.lower()}"
    return f"{text}^{value.datatype}"


def _digest(key: str) -> str:
    return urlsafe_b64encode(blake2b(key.encode(), digest_size=FINGERPRINT_LENGTH * 6 // 8).digest()).decode()
