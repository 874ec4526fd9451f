"""Walks over directed graphs, without recursion, so that no chain is too long."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import count
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Edge = TypeVar("Edge")


def reachable(starts: Iterable[Node], edges: Mapping[Node, Iterable[Node]]) -> dict[Node, Node]:
    """All that can be reached, the starts too, nearest first; each with the node before it on a shortest way."""
    before = {start: start for start in starts}
    queue = deque(before)
    while queue:
        node = queue.popleft()
        for successor in edges.get(node, ()):
            if successor not in before:
                before[successor] = node
                queue.append(successor)
    return before


def way_to(end: Node, before: Mapping[Node, Node]) -> list[Node]:
    """The shortest way that `reachable` found, from a start; empty if there is none."""
    way = [end] if end in before else []
    while way and before[way[-1]] != way[-1]:
        way.append(before[way[-1]])
    return way[::-1]


def cheapest(
    starts: Iterable[Node], leaving: Callable[[Node], Iterable[tuple[int, Node, Edge]]]
) -> dict[Node, tuple[int, Edge | None]]:
    """Dijkstra's algorithm: each node's cost and last edge. `leaving` gives a cost, an end and an edge."""
    order = count()
    waiting: list[tuple[int, int, Node, Edge | None]] = [(0, next(order), start, None) for start in starts]
    settled: dict[Node, tuple[int, Edge | None]] = {}
    while waiting:
        spent, _, node, last = heappop(waiting)
        if node not in settled:
            settled[node] = spent, last
            for cost, end, edge in leaving(node):
                if end not in settled:
                    heappush(waiting, (spent + cost, next(order), end, edge))
    return settled


def components(edges: Mapping[Node, Iterable[Node]]) -> Iterator[list[Node]]:
    """Tarjan's strongly connected components of the keys, each after all that it leads to."""
    position: dict[Node, int] = {}
    lowest: dict[Node, int] = {}
    stack: list[Node] = []
    done = len(edges)
    for root in edges:
        if root in position:
            continue
        position[root] = lowest[root] = 0
        stack.append(root)
        walk = [(root, iter(edges[root]))]
        while walk:
            node, successors = walk[-1]
            for successor in successors:
                if successor in position:
                    lowest[node] = min(lowest[node], lowest[successor])
                elif successor in edges:
                    position[successor] = lowest[successor] = len(stack)
                    stack.append(successor)
                    walk.append((successor, iter(edges[successor])))
                    break
            else:
                walk.pop()
                if lowest[node] == position[node]:
                    component = stack[position[node] :]
                    del stack[position[node] :]
                    lowest.update(dict.fromkeys(component, done))
                    yield component
                else:
                    parent = walk[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[node])
