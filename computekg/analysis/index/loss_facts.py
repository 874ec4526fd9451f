"""Reads a snapshot for the rules of loss."""

from collections.abc import Iterable, Iterator

from computekg.analysis.index.directory import Directory
from computekg.analysis.index.links import INFERRED, StatedLinks
from computekg.analysis.index.sources import Sources
from computekg.rdf.terms import CKG, DERIVED_GRAPH
from computekg.rdf.triples import Term
from computekg.reasoner.loss.links import Link
from computekg.reasoner.owl.expressions import Role


class SnapshotReader:
    def __init__(self, directory: Directory, sources: Sources, links: StatedLinks) -> None:
        self._directory, self._links = directory, links
        self._users = set(sources.users)

    def is_users(self, link: Link) -> bool:
        return link.source in self._users

    def links(self, relation: Role) -> Iterator[Link]:
        return (link for link in self._links.exactly(relation) if link.source != INFERRED)

    def _pairs(self, pattern: str) -> Iterator[tuple[str, Term]]:
        rows = self._directory.snapshot.select(f"SELECT ?s ?o {{ {pattern} }}")
        return ((subject, value) for subject, value in rows if isinstance(subject, str) and value is not None)

    def pairs(self, predicate: str) -> Iterable[tuple[str, Term]]:
        derived = set(self._pairs(f"GRAPH <{DERIVED_GRAPH}> {{ ?s <{predicate}> ?o }}"))
        return (pair for pair in self._pairs(f"?s <{predicate}> ?o") if pair not in derived)

    def statuses(self) -> Iterable[tuple[str, Term]]:
        return self._pairs(f"?s <{CKG.status}> ?o")

    def members(self, of_class: str) -> Iterable[str]:
        rows = self._directory.snapshot.select(f"SELECT ?s {{ ?s a <{of_class}> }}")
        return (member for (member,) in rows if isinstance(member, str))

    def kind(self, node: int) -> str | None:
        return self._directory.kinds[node] if node < self._directory.size else None

    def node(self, iri: str) -> int:
        return self._directory.node(iri)

    def iri(self, node: int) -> str:
        return self._directory.iris[node]

    def size(self) -> int:
        return len(self._directory.iris)
