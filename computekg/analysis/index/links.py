"""The stated links along which a dependency runs, each with its best source."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from typing import NamedTuple

from computekg.analysis.index.directory import Directory
from computekg.analysis.index.relations import Relations
from computekg.analysis.index.sources import DERIVED, Sources
from computekg.analysis.replies import Step
from computekg.rdf.terms import DERIVED_GRAPH, INFRA
from computekg.reasoner.owl.expressions import Role

INFERRED = "inferred"
"""Stands in the place of a source for a link that follows from a user's own property chain."""

HOP = 1 << 20
"""The cost of a link. A model-labelled one costs 1 more, which settles ties between shortest paths."""


class Link(NamedTuple):
    subject: int
    object: int
    relation: Role
    source: str
    cost: int

    @property
    def is_model_labelled(self) -> bool:
        return self.cost > HOP

    def turned(self) -> "Link":
        return self._replace(subject=self.object, object=self.subject, relation=self.relation.inverse())


Path = tuple[Link, ...]
LinksOf = Mapping[int, Sequence[Link]]


def by_subject(links: Iterable[Link]) -> LinksOf:
    found: dict[int, list[Link]] = {}
    for link in links:
        found.setdefault(link.subject, []).append(link)
    return found


def objects_of(links: LinksOf) -> dict[int, list[int]]:
    return {node: [link.object for link in own] for node, own in links.items()}


class StatedLinks:
    def __init__(self, directory: Directory, sources: Sources, relations: Relations) -> None:
        self._directory = directory
        self._relations = relations
        ranked = sorted(sources.by_name.values(), key=lambda source: source.is_model_labelled)
        self._graphs = [(s.iri, s.name, HOP + s.is_model_labelled) for s in ranked]
        # What the build derives can rest on any source, so it is credited only where no source states it.
        self._graphs.append((DERIVED_GRAPH, DERIVED, HOP))
        self._read: dict[Role, list[Link]] = {}
        self.step = lru_cache(maxsize=50_000)(self._step)

    def of(self, *predicates: str, sourced: bool = False) -> Iterator[Link]:
        """The stated links that are, or imply, statements of these properties."""
        for relation in sorted(set().union(*map(self._relations.implying, predicates))):
            if relation not in self._read:
                self._read[relation] = list(self._stated(relation))
            yield from (link for link in self._read[relation] if not (sourced and link.is_model_labelled))

    def _stated(self, relation: Role) -> Iterator[Link]:
        statement = f"?s <{relation.iri}> ?o"
        # A statement that lost to another source's is not in the default graph.
        patterns = [
            (f"GRAPH <{graph}> {{ {statement} }} {statement}", name, cost) for graph, name, cost in self._graphs
        ]
        patterns += [(pattern, INFERRED, HOP) for pattern in self._chains.get(relation.iri, ())]
        variables = "?o ?s" if relation.backwards else "?s ?o"
        seen: set[tuple[int, int]] = set()
        for pattern, source, cost in patterns:
            rows = self._directory.snapshot.select(f"SELECT {variables} {{ {pattern} }}")
            node = self._directory.node
            pairs = {(node(s), node(o)) for s, o in rows if isinstance(s, str) and isinstance(o, str)}
            yield from (Link(*pair, relation, source, cost) for pair in sorted(pairs - seen))
            seen |= pairs

    @cached_property
    def _chains(self) -> dict[str, list[str]]:
        patterns: dict[str, list[str]] = {}
        for head, chain in self._relations.chains():
            stops = ["?s", *(f"?via{n}" for n in range(1, len(chain))), "?o"]
            ends = (
                (stops[n + step.backwards], step.iri, stops[n + 1 - step.backwards]) for n, step in enumerate(chain)
            )
            steps = ("{} <{}> {} .".format(*triple) for triple in ends)
            patterns.setdefault(head, []).append(" ".join(steps))
        return patterns

    def _step(self, link: Link) -> Step:
        ids = self._directory.ids
        return Step(
            from_=ids[link.subject],
            relation=self._relations.name(link.relation),
            to=ids[link.object],
            to_name=self._directory.names[link.object],
            source=link.source,
            model_labelled=link.is_model_labelled,
        )


class DependencyGraph:
    """`a` depends on `b` if links of `hasPart` and `dependsOn` lead from `a` to `b`, and the last is a dependency."""

    def __init__(self, stated: StatedLinks, relations: Relations, sourced: bool) -> None:
        self.dependencies = relations.implying(INFRA.dependsOn)
        self.leaving = by_subject(stated.of(INFRA.dependsOn, INFRA.hasPart, sourced=sourced))
        self.next = objects_of(self.leaving)

    def paths_from(self, start: int, endings: set[Role]) -> dict[int, Path]:
        """A shortest path to each node that can be reached with one of `endings` as the last link."""
        arrivals: dict[int, tuple[int, Link]] = {}
        came_by: dict[int, Link | None] = {}
        waiting: list[tuple[int, int, Link | None]] = [(0, start, None)]
        while waiting:
            cost, node, last = heappop(waiting)
            if node in came_by:
                continue
            came_by[node] = last
            for link in self.leaving.get(node, ()):
                total = cost + link.cost
                if link.relation in endings and (link.object not in arrivals or total < arrivals[link.object][0]):
                    arrivals[link.object] = total, link
                if link.object not in came_by:
                    heappush(waiting, (total, link.object, link))
        return {node: _traced(link, came_by) for node, (_, link) in arrivals.items()}


def _traced(last: Link, came_by: Mapping[int, Link | None]) -> Path:
    links = [last]
    while earlier := came_by[links[-1].subject]:
        links.append(earlier)
    return tuple(reversed(links))


def cost_of(path: Sequence[Link]) -> int:
    return sum(link.cost for link in path)
