"""RDF as plain Python values, which hash and compare several times faster than a library's terms."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

import pyoxigraph as ox

from computekg.rdf.terms import RDF, XSD


class Literal(NamedTuple):
    text: str
    datatype: str = XSD.string
    language: str = ""


Term = str | Literal
"""A string is an IRI, or a blank node if it starts with `_:`."""

Triple = tuple[str, str, Term]
Row = tuple[Term | None, ...]

_NOTHING: frozenset[Term] = frozenset()
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


class Graph:
    """A set of triples, indexed by predicate and then subject."""

    def __init__(self, triples: Iterable[Triple] = ()) -> None:
        self.by_predicate: dict[str, dict[str, set[Term]]] = {}
        self.update(triples)

    def add(self, subject: str, predicate: str, value: Term) -> None:
        # A build spends much of its time here, and `setdefault` would make a spare dict and set on each call.
        if (pairs := self.by_predicate.get(predicate)) is None:
            self.by_predicate[predicate] = {subject: {value}}
        elif (values := pairs.get(subject)) is None:
            pairs[subject] = {value}
        else:
            values.add(value)

    def discard(self, subject: str, predicate: str, value: Term) -> None:
        pairs = self.by_predicate.get(predicate, {})
        if rest := pairs.pop(subject, set()) - {value}:
            pairs[subject] = rest

    def update(self, triples: Iterable[Triple]) -> None:
        for subject, predicate, value in triples:
            self.add(subject, predicate, value)

    def pairs(self, predicate: str) -> Mapping[str, Set[Term]]:
        """Each subject of the predicate, with its values."""
        return self.by_predicate.get(predicate, {})

    def objects(self, subject: str, predicate: str) -> Set[Term]:
        pairs = self.by_predicate.get(predicate)
        return pairs.get(subject, _NOTHING) if pairs else _NOTHING

    def value(self, subject: str, predicate: str) -> Term | None:
        """One value, the same on every run, or None."""
        pairs = self.by_predicate.get(predicate)
        if not (pairs and (values := pairs.get(subject))):
            return None
        return min(values, key=ntriples) if len(values) > 1 else next(iter(values))

    def text(self, subject: str, predicate: str) -> str | None:
        value = self.value(subject, predicate)
        return value.text if isinstance(value, Literal) else value

    def subjects(self, predicate: str, value: Term) -> list[str]:
        """This scans the predicate, so keep it out of loops."""
        return [subject for subject, values in self.pairs(predicate).items() if value in values]

    def __contains__(self, triple: Triple) -> bool:
        return triple[2] in self.objects(triple[0], triple[1])

    def __iter__(self) -> Iterator[Triple]:
        for predicate, pairs in self.by_predicate.items():
            for subject, values in pairs.items():
                for value in values:
                    yield subject, predicate, value

    def __len__(self) -> int:
        return sum(len(values) for pairs in self.by_predicate.values() for values in pairs.values())


def is_blank(term: Term) -> bool:
    return isinstance(term, str) and term.startswith("_:")


def ntriples(term: Term) -> str:
    """The term as N-Triples, Turtle and SPARQL write it. An IRI must already be valid."""
    if isinstance(term, str):
        return term if term.startswith("_:") else f"<{term}>"
    quoted = f'"{term.text.translate(_ESCAPES)}"'
    if term.language:
        return f"{quoted}@{term.language}"
    return quoted if term.datatype == XSD.string else f"{quoted}^^<{term.datatype}>"


def from_oxigraph(term: object) -> Term:
    if isinstance(term, ox.NamedNode):
        return term.value
    if isinstance(term, ox.Literal):
        if term.language:
            return Literal(term.value, RDF.langString, term.language)
        return Literal(term.value, term.datatype.value)
    if isinstance(term, ox.BlankNode):
        return "_:" + term.value
    raise ValueError(f"{term} is a quoted triple, which RDF 1.1 and OWL 2 do not have")


def node_to_oxigraph(node: str) -> ox.NamedNode | ox.BlankNode:
    return ox.BlankNode(node[2:]) if node.startswith("_:") else ox.NamedNode(node)


def to_oxigraph(term: Term) -> ox.NamedNode | ox.BlankNode | ox.Literal:
    if isinstance(term, str):
        return node_to_oxigraph(term)
    if term.language:
        return ox.Literal(term.text, language=term.language)
    return ox.Literal(term.text, datatype=ox.NamedNode(term.datatype))


def triples_of(quads: Iterable[ox.Quad], blank_prefix: str = "") -> Iterator[Triple]:
    """Parsed quads as triples. With a prefix, blank nodes are renumbered under it, the same on every run."""
    known: dict[object, Term] = {}

    def convert(term: object) -> Term:
        converted = known.get(term)
        if converted is None:
            renumber = blank_prefix and isinstance(term, ox.BlankNode)
            converted = known[term] = f"_:{blank_prefix}{len(known)}" if renumber else from_oxigraph(term)
        return converted

    for quad in quads:
        yield str(convert(quad.subject)), str(convert(quad.predicate)), convert(quad.object)


def serialize(triples: Iterable[Triple], form: ox.RdfFormat, prefixes: Mapping[str, str] | None = None) -> bytes:
    converted = (ox.Triple(node_to_oxigraph(s), ox.NamedNode(p), to_oxigraph(o)) for s, p, o in triples)
    return ox.serialize(converted, format=form, prefixes=dict(prefixes or {})) or b""
