"""What lies around an entity, cut to a size that can be drawn: its dependents, its dependencies and its parts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.replies import Named
from computekg.rdf.terms import INFRA
from computekg.reasoner.loss.links import Link, LinksOf, by_subject

DEEPEST = 6
_MOST_OF_A_KIND = 5
_KEPT_FROM_A_CROWD = 2
_MOST_PARTS = 12
_DEEPEST_PART = 3


class Stop(NamedTuple):
    """One entity, or a crowd of one kind."""

    layer: int
    """How many links lead to it from the subject; -1 for what depends on the subject."""
    kind: str
    entity: Named | None
    size: int
    relations: Sequence[str]


class Hop(NamedTuple):
    """The stated links from one stop to another, each named by its place among the stops."""

    start: int
    end: int
    relations: Sequence[str]
    model_labelled: bool


@dataclass
class Neighbourhood:
    stops: list[Stop] = field(default_factory=list)
    hops: list[Hop] = field(default_factory=list)


class Part(NamedTuple):
    entity: Named
    model_labelled: bool
    parts: Sequence["Part"]
    more: int
    """How many of its direct parts are not listed."""


@kept
def _dependents(index: Index) -> LinksOf:
    entering: dict[int, list[Link]] = {}
    for links in index.dependencies().leaving.values():
        for link in links:
            entering.setdefault(link.object, []).append(link)
    return entering


@kept
def _parts(index: Index) -> LinksOf:
    return by_subject(index.links.of(INFRA.hasPart))


def neighbourhood(index: Index, subject: int) -> Neighbourhood:
    """Its direct dependents, and the links on shortest paths from it. What lies behind a crowd is not followed."""
    leaving = index.dependencies().leaving
    found = Neighbourhood([Stop(0, index.directory.kinds[subject], index.directory.named(subject), 1, ())])
    entering = [link for link in _dependents(index).get(subject, ()) if link.subject != subject]
    dependents = _add_layer(index, found, -1, [(link.subject, link) for link in entering])
    _add_hops(index, found, ((dependents[link.subject], 0, link) for link in entering))
    seen, frontier = {subject}, {subject: 0}
    for layer in range(1, DEEPEST + 1):
        links = [link for node in frontier for link in leaving.get(node, ()) if link.object not in seen]
        places = _add_layer(index, found, layer, [(link.object, link) for link in links])
        _add_hops(index, found, ((frontier[link.subject], places[link.object], link) for link in links))
        seen.update(places)
        frontier = {node: place for node, place in places.items() if found.stops[place].entity}
    return found


def _add_layer(index: Index, found: Neighbourhood, layer: int, arrivals: Iterable[tuple[int, Link]]) -> dict[int, int]:
    """Gives each node's place among the stops. Of a crowd, those through which most else is reached stay apart."""
    directory, onward = index.directory, _dependents(index) if layer < 0 else index.dependencies().leaving
    by_kind: dict[str, dict[int, list[Link]]] = {}
    for node, link in arrivals:
        by_kind.setdefault(directory.kinds[node], {}).setdefault(node, []).append(link)
    places: dict[int, int] = {}
    for kind, links in sorted(by_kind.items()):
        nodes = sorted(links, key=lambda node: (-len(onward.get(node, ())), node))
        apart = nodes if len(nodes) <= _MOST_OF_A_KIND else [n for n in nodes[:_KEPT_FROM_A_CROWD] if n in onward]
        for members in filter(None, [*([node] for node in apart), nodes[len(apart) :]]):
            places.update(dict.fromkeys(members, len(found.stops)))
            entity = directory.named(members[0]) if len(members) == 1 else None
            relations = _relations(index, (link for node in members for link in links[node]))
            found.stops.append(Stop(layer, kind, entity, len(members), relations))
    return places


def _add_hops(index: Index, found: Neighbourhood, placed: Iterable[tuple[int, int, Link]]) -> None:
    between: dict[tuple[int, int], list[Link]] = {}
    for start, end, link in placed:
        between.setdefault((start, end), []).append(link)
    found.hops += [
        Hop(start, end, _relations(index, links), all(link.is_model_labelled for link in links))
        for (start, end), links in between.items()
    ]


def _relations(index: Index, links: Iterable[Link]) -> list[str]:
    return sorted(map(index.relations.name, {link.relation for link in links}))


def parts_of(index: Index, whole: int, model_labelled: bool = False, depth: int = 0) -> Part:
    links = list({link.object: link for link in reversed(_parts(index).get(whole, ()))}.values())
    shown = sorted(links)[: _MOST_PARTS if depth < _DEEPEST_PART else 0]
    parts = [parts_of(index, link.object, link.is_model_labelled, depth + 1) for link in shown]
    return Part(index.directory.named(whole), model_labelled, parts, len(links) - len(shown))
