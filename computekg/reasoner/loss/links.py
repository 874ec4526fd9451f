"""Stated links between numbered entities, and paths of them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from computekg.rdf.triples import Triple
from computekg.reasoner.owl.expressions import Role

HOP = 1 << 20
"""The cost of a link. A model-labelled one costs 1 more, which settles ties between shortest paths."""


class Link(NamedTuple):
    subject: int
    object: int
    relation: Role
    source: str = ""
    cost: int = HOP

    @property
    def is_model_labelled(self) -> bool:
        return self.cost > HOP

    def turned(self) -> "Link":
        return Link(self.object, self.subject, self.relation.inverse(), self.source, self.cost)

    def statement(self, iris: Sequence[str]) -> Triple:
        """As it was stated."""
        subject, value = iris[self.subject], iris[self.object]
        return (value, self.relation.iri, subject) if self.relation.backwards else (subject, self.relation.iri, value)


Path = tuple[Link, ...]
LinksOf = Mapping[int, Sequence[Link]]


def by_subject(links: Iterable[Link]) -> dict[int, list[Link]]:
    found: dict[int, list[Link]] = {}
    for link in links:
        found.setdefault(link.subject, []).append(link)
    return found


def objects_of(links: LinksOf) -> dict[int, list[int]]:
    return {node: [link.object for link in own] for node, own in links.items()}


def cost_of(path: Iterable[Link]) -> int:
    return sum(link.cost for link in path)


def is_model_labelled(path: Iterable[Link]) -> bool:
    return any(link.cost > HOP for link in path)


def one_to_each(links: Iterable[Link]) -> list[Link]:
    """The best evidenced link to each object."""
    best: dict[int, Link] = {}
    for link in links:
        if link.object not in best or link.cost < best[link.object].cost:
            best[link.object] = link
    return list(best.values())
