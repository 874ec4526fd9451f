"""Words for the blank nodes of users' RDF, whose labels are ours and mean nothing to the user."""

from collections.abc import Callable, Sequence
from functools import cached_property

from computekg.ingest.build.claims import Claims
from computekg.ingest.statements import PART
from computekg.ontology.kinds import PART_CLASSES
from computekg.rdf.terms import RDF, local_name
from computekg.rdf.triples import Term, is_blank

_DEEPEST = 4


class Unnamed:
    def __init__(self, claims: Sequence[Claims]) -> None:
        self._claims = claims

    def name(self, node: str, name_of: Callable[[str], str]) -> str | None:
        """As "the disk of Node 1"; None if the node has a name, or goes by that of its entity."""
        if not self._is_unnamed(node):
            return None
        links: list[str] = []
        while self._is_unnamed(node) and node in self._leading_to and len(links) < _DEEPEST:
            node, predicate = self._leading_to[node]
            links.append(f"the {local_name(predicate)} of ")
        if not self._is_unnamed(node):
            return "".join(links) + name_of(node)
        classes = sorted(local_name(of) for of in self._classes(node) if isinstance(of, str) and not is_blank(of))
        return f"{''.join(links)}an unnamed {classes[0] if classes else 'node'}"

    def _is_unnamed(self, node: str) -> bool:
        if is_blank(node):
            return True
        # A blank node under an entity has become an IRI, as our own chip counts and observations have.
        return node.startswith(PART) and PART_CLASSES.isdisjoint(self._classes(node))

    def _classes(self, node: str) -> set[Term]:
        return {of_class for claims in self._claims for of_class in claims.graph.objects(node, RDF.type)}

    @cached_property
    def _leading_to(self) -> dict[Term, tuple[str, str]]:
        links = (triple for claims in self._claims for triple in claims.graph if isinstance(triple[2], str))
        return {o: (s, p) for s, p, o in sorted((link for link in links if self._is_unnamed(str(link[2]))), key=str)}
