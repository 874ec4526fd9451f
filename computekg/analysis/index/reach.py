"""Which facilities depend on a given set of nodes.

Facilities and their parts are many, but what they depend on soon narrows to a small graph of chips and suppliers:
the core. A question searches the core alone, and arrays that are made once join the result to the facilities.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from computekg.analysis.index.arrays import Links, Mask, ints, mask_of
from computekg.analysis.index.directory import Directory
from computekg.analysis.index.links import DependencyGraph, Link, Path, cost_of
from computekg.analysis.index.relations import Relations
from computekg.ontology.kinds import FACILITY_KINDS
from computekg.rdf.terms import CKG
from computekg.rdf.walks import reachable
from computekg.reasoner.owl.expressions import Role

ESTATE_KINDS = (*FACILITY_KINDS, "component")


class Route(NamedTuple):
    cost: int
    path: Path


class Dependents(NamedTuple):
    lost: Mapping[int, Route]
    """The nodes that are lost, each with the way from it to the target of the question."""
    core: Mapping[int, Route]
    """The nodes of the core that depend on them, each with its shortest way to the target."""


class Reach:
    def __init__(
        self, directory: Directory, graph: DependencyGraph, facilities: Sequence[int], relations: Relations
    ) -> None:
        self._graph = graph
        self._size = len(facilities)
        linked_to = {link.object for links in graph.leaving.values() for link in links}
        linked_to.update(directory.of_kind("accelerator"))  # A site may hold one on another day than today.
        suppliers = (node for node in linked_to if directory.kinds[node] not in ESTATE_KINDS)
        self.core = set(reachable(suppliers, graph.next))
        self._entering: dict[int, list[Link]] = {}
        for node in sorted(self.core):
            for link in graph.leaving.get(node, ()):
                self._entering.setdefault(link.object, []).append(link)
        self._by_any = self._join(self._to_core(graph.leaving.get(node, ())) for node in facilities)
        self._runs_on, self._hosts = relations.implying(CKG.runsOn), relations.implying(CKG.hostedAt)
        self._needs = graph.dependencies - self._runs_on - self._hosts
        self._as_whole = self._join(map(self._needed_as_whole, facilities))

    @cached_property
    def depended_on(self) -> set[int]:
        """The nodes of the core on which some facility depends."""
        entries = {key // 2 for key in self._by_any.distinct_keys} & self.core
        leaving, dependencies = self._graph.leaving, self._graph.dependencies
        met = reachable(entries, self._graph.next)
        found = {link.object for node in met for link in leaving.get(node, ()) if link.relation in dependencies}
        return found | {key // 2 for key in self._by_any.distinct_keys if key % 2} & self.core

    def _join(self, ways: Iterable[Iterable[Link]]) -> Links:
        """From a key to the facilities that reach it: twice a node's number, plus 1 if reached by a dependency."""
        keys: list[int] = []
        positions: list[int] = []
        for position, links in enumerate(ways):
            own = {2 * link.object + (link.relation in self._graph.dependencies) for link in links}
            keys += own
            positions += [position] * len(own)
        return Links(ints(keys), ints(positions))

    def _needed_as_whole(self, facility: int) -> Iterator[Link]:
        """A machine stops with its site's power, but not with the other chips that stand there."""
        leaving = self._graph.leaving.get(facility, ())
        yield from self._to_core([link for link in leaving if link.relation in self._needs])
        yield from self._to_core([link for link in leaving if link.relation in self._hosts], self._runs_on)

    def _to_core(self, first_links: Sequence[Link], avoided: Set[Role] = frozenset()) -> Iterator[Link]:
        waiting, seen = list(first_links), set()
        while waiting:
            if (link := waiting.pop()).relation in avoided:
                continue
            yield link
            if link.object not in self.core and link.object not in seen:
                seen.add(link.object)
                waiting += self._graph.leaving.get(link.object, ())

    def dependents(self, lost: Mapping[int, Path]) -> Dependents:
        routes = {node: Route(cost_of(path), path) for node, path in lost.items()}
        waiting = [
            Route(link.cost + route.cost, (link, *route.path))
            for node, route in routes.items()
            for link in self._entering.get(node, ())
            if link.relation in self._graph.dependencies
        ]
        heapify(waiting)
        core: dict[int, Route] = {}
        while waiting:
            route = heappop(waiting)
            if (node := route.path[0].subject) not in core:
                core[node] = route
                for link in self._entering.get(node, ()):
                    if link.subject not in core:
                        heappush(waiting, Route(link.cost + route.cost, (link, *route.path)))
        return Dependents(routes, core)

    def facilities(self, dependents: Dependents, as_whole: bool = False) -> Mask:
        """With `as_whole`, only those that depend on it by some other way than through their chips or parts."""
        keys = [2 * node + 1 for node in dependents.lost]
        keys += [2 * node + by_dependency for node in dependents.core for by_dependency in (0, 1)]
        return mask_of((self._as_whole if as_whole else self._by_any).of_all(keys), self._size)

    def path(self, facility: int, dependents: Dependents) -> Path:
        """A shortest path from a facility to the target; empty if there is none."""
        best: tuple[int, Path, Path] | None = None
        waiting: list[tuple[int, int, Path]] = [(0, facility, ())]
        seen = set()
        while waiting and (best is None or waiting[0][0] < best[0]):
            cost, node, path = heappop(waiting)
            if node in seen:
                continue
            seen.add(node)
            for link in self._graph.leaving.get(node, ()):
                lost = dependents.lost.get(link.object) if link.relation in self._graph.dependencies else None
                for rest in (lost, dependents.core.get(link.object)):
                    if rest is not None and (best is None or cost + link.cost + rest.cost < best[0]):
                        best = cost + link.cost + rest.cost, (*path, link), rest.path
                if link.object not in self.core:
                    heappush(waiting, (cost + link.cost, link.object, (*path, link)))
        return best[1] + best[2] if best else ()
