"""The asserted statements of a snapshot and their sources, fetched as an explanation needs them."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from computekg.rdf.terms import INFRA, ONTOLOGY_GRAPH, source_name
from computekg.rdf.triples import Literal, Term, Triple, is_blank, ntriples
from computekg.reasoner.owl.expressions import Role
from computekg.store.backend import Snapshot

_BATCH = 200
_ASSERTED = "FILTER NOT EXISTS { GRAPH graph:inferred { ?s ?p ?o } }"


class Attribution(NamedTuple):
    source: str
    tier: str
    row: int | None
    """The subject's row; None if it has none, or several of which any might hold the statement."""


class Fact(NamedTuple):
    statement: Triple
    sources: tuple[Attribution, ...]
    """The source that takes precedence comes first."""
    basis: str
    """`stated` by those sources, part of the `ontology`, or `derived` while the graph was built."""


class AssertedLinks:
    """Nodes are announced before they are read, so that one query serves many."""

    def __init__(self, snapshot: Snapshot, left_out: Container[Triple] = ()) -> None:
        self._snapshot = snapshot
        self._left_out = left_out
        self._waiting: dict[str | None, set[Term]] = defaultdict(set)
        self._fetched: dict[str | None, set[Term]] = defaultdict(set)
        self._links: dict[Term, list[tuple[Role, Term]]] = defaultdict(list)

    def announce(self, node: Term, roles: Set[Role]) -> None:
        for key in _keys(roles):
            if node not in self._fetched[key] and not is_blank(node) and (key or isinstance(node, str)):
                self._waiting[key].add(node)

    def links(self, node: Term, roles: Set[Role]) -> list[tuple[Role, Term]]:
        """Where these roles lead from the node, in a fixed order."""
        self.announce(node, roles)
        for key in _keys(roles):
            if node in self._waiting[key]:
                self._fetch(key)
        found = (link for link in self._links.get(node, ()) if link[0] in roles)
        return sorted(found, key=lambda link: (link[0], ntriples(link[1])))

    def implied_ends(self, node: Term, role: Role) -> list[Term]:
        """The asserted and the inferred ones."""
        if is_blank(node):
            return []
        pattern = "?end {1} {0}" if role.backwards else "{0} {1} ?end"
        rows = self._snapshot.select(f"SELECT ?end {{ {pattern.format(ntriples(node), ntriples(role.iri))} }}")
        return sorted((end for (end,) in rows if end is not None), key=ntriples)

    def _fetch(self, predicate: str | None) -> None:
        nodes = self._waiting.pop(predicate)
        self._fetched[predicate] |= nodes
        for values in _in_batches(map(ntriples, nodes)):
            if predicate is None:
                query = f"SELECT ?s ?p ?o {{ VALUES ?s {{ {values} }} ?s ?p ?o {_ASSERTED} }}"
            else:
                pattern = f"?s {ntriples(predicate)} ?o"
                asserted = _ASSERTED.replace("?s ?p ?o", pattern)
                query = (
                    f"SELECT ?o ({ntriples(predicate)} AS ?p) ?s {{ VALUES ?o {{ {values} }} {pattern} {asserted} }}"
                )
            for node, iri, end in self._snapshot.select(query):
                if node is not None and end is not None and _triple(node, iri, end, predicate) not in self._left_out:
                    self._links[node].append((Role(str(iri), backwards=predicate is not None), end))


class GivenLinks(AssertedLinks):
    """Only these statements, for a proof along one path."""

    def __init__(self, snapshot: Snapshot, statements: Iterable[Triple]) -> None:
        super().__init__(snapshot)
        for subject, predicate, value in statements:
            self._links[subject].append((Role(predicate), value))
            self._links[value].append((Role(predicate, backwards=True), subject))

    def announce(self, node: Term, roles: Set[Role]) -> None:
        """There is nothing to fetch."""


def _triple(node: Term, iri: Term | None, end: Term, backwards: str | None) -> Triple:
    return (str(end), str(iri), node) if backwards else (str(node), str(iri), end)


def _keys(roles: Set[Role]) -> set[str | None]:
    """A node's own statements are few, and come all at once, under None. Those that point to it come by property."""
    return {role.iri if role.backwards else None for role in roles}


def attributed(snapshot: Snapshot, statements: Sequence[Triple]) -> list[Fact]:
    """The statements with the sources that make them."""
    graphs: dict[int, dict[str, set[int]]] = defaultdict(dict)
    patterns = (
        f"{{ GRAPH ?g {{ {pattern} }} BIND({number} AS ?n) }}"
        for number, statement in enumerate(statements)
        if not any(map(is_blank, statement))
        for pattern in _with_rows(statement)
    )
    matches = [
        (int(_text(number)), str(graph), cited, own)
        for batch in _in_batches(patterns, " UNION ", size=30)
        for number, graph, cited, own in snapshot.select(f"SELECT ?n ?g ?cited ?own {{ {batch} }}")
    ]
    citing = {(number, graph) for number, graph, cited, _ in matches if cited is not None}
    for number, graph, cited, own in matches:
        rows = graphs[number].setdefault(graph, set())
        if (row := _text(cited if (number, graph) in citing else own)).isdecimal():
            rows.add(int(row))
    ranking = snapshot.select("SELECT ?g ?tier { ?g a ckg:Source; ckg:tier ?tier; ckg:precedence ?n } ORDER BY ?n")
    tiers = {str(graph): _text(tier) for graph, tier in ranking}
    return [_fact(statement, graphs[number], tiers) for number, statement in enumerate(statements)]


def _with_rows(statement: Triple) -> list[str]:
    """The statement alone, with the row that it cites, and with its subject's own. Virtuoso loses OPTIONAL ones."""
    subject, predicate, value = map(ntriples, statement)
    # Oxigraph starts from the end that is written first. A whole can have very many parts, and a chip many holders.
    ends = f"rdf:subject {subject}", f"rdf:object {value}"
    first, second = reversed(ends) if statement[1] == INFRA.hasPart else ends
    cited = f"?r {first}; {second}; rdf:predicate {predicate}; ckg:row ?cited"
    return [f"{subject} {predicate} {value} . {rows}" for rows in ("", cited, f"{subject} ckg:row ?own")]


def _fact(statement: Triple, graphs: dict[str, set[int]], tiers: dict[str, str]) -> Fact:
    sources = tuple(
        Attribution(name, tier, min(graphs[graph]) if len(graphs[graph]) == 1 else None)
        for graph, tier in tiers.items()
        if graph in graphs and (name := source_name(graph))
    )
    return Fact(statement, sources, "stated" if sources else "ontology" if ONTOLOGY_GRAPH in graphs else "derived")


def _text(term: Term | None) -> str:
    return term.text if isinstance(term, Literal) else term or ""


def _in_batches(texts: Iterable[str], joint: str = " ", size: int = _BATCH) -> Iterator[str]:
    every = list(texts)
    return (joint.join(every[start : start + size]) for start in range(0, len(every), size))
