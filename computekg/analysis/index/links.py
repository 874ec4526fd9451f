"""The stated links along which a dependency runs, each with its best source."""

from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from math import inf

from computekg.analysis.index.directory import Directory
from computekg.analysis.index.relations import Relations
from computekg.analysis.index.sources import DERIVED, Sources
from computekg.analysis.replies import Step
from computekg.rdf.terms import CKG, DERIVED_GRAPH, INFERRED_GRAPH, INFRA
from computekg.rdf.walks import cheapest, reachable
from computekg.reasoner.loss.links import HOP, Link, LinksOf, Path, by_subject, objects_of
from computekg.reasoner.owl.expressions import Role

INFERRED = "inferred"
"""Stands in the place of a source for a link that follows from a user's own property chain."""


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
            yield from (link for link in self.exactly(relation) if not (sourced and link.is_model_labelled))

    def exactly(self, relation: Role) -> list[Link]:
        if relation not in self._read:
            self._read[relation] = list(self._stated(relation))
        return self._read[relation]

    def _stated(self, relation: Role) -> Iterator[Link]:
        statement = f"?s <{relation.iri}> ?o"
        # A statement that was overruled or retracted is in the default graph only if it is inferred.
        won = statement
        if len(self._relations.implying(relation.iri)) > 1:
            won += f" FILTER NOT EXISTS {{ GRAPH <{INFERRED_GRAPH}> {{ {statement} }} }}"
        # A roll-up repeats what the parts state, and a path is to show them.
        graphs = self._graphs[:-1] if relation.iri == CKG.runsOn else self._graphs
        patterns = [(f"GRAPH <{graph}> {{ {statement} }} {won}", name, cost) for graph, name, cost in graphs]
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
    """`a` depends on `b` if links of `hasPart` and `dependsOn` lead from `a` to `b`, and the last is a dependency.

    A buildout also depends on all that the facilities do that count in it.
    """

    def __init__(self, stated: StatedLinks, relations: Relations, sourced: bool) -> None:
        self.dependencies = relations.implying(INFRA.dependsOn)
        counted = {(link.object, link.subject) for link in stated.of(CKG.countsFacility)}
        members = (link.turned() for link in stated.of(CKG.inBuildout, sourced=sourced) if link[:2] in counted)
        self.leaving = by_subject((*stated.of(INFRA.dependsOn, INFRA.hasPart, sourced=sourced), *members))
        self.sources = {link.source for links in self.leaving.values() for link in links}
        self._made_of = objects_of(by_subject(stated.of(INFRA.hasPart, CKG.runsOn, CKG.variantOf, sourced=sourced)))

    def made_of(self, whole: int) -> set[int]:
        """Something itself, its parts, its accelerators and their families."""
        return set(reachable([whole], self._made_of))

    def paths_from(self, start: int, endings: set[Role]) -> dict[int, Path]:
        """A shortest path to each node that can be reached with one of `endings` as the last link."""
        ways = _ways(start, self.leaving)
        return {node: _traced(link, ways) for node, link in _arrivals(ways, self.leaving, endings).items()}

    def path(self, start: int, end: int, leaving: LinksOf | None = None) -> Path:
        """A shortest one by which the start depends on the end, or an empty one. `leaving` stands in for the links."""
        links = self.leaving if leaving is None else leaving
        last = _arrivals(ways := _ways(start, links), links, self.dependencies).get(end)
        return _traced(last, ways) if last else ()


def _ways(start: int, leaving: LinksOf) -> dict[int, tuple[int, Link | None]]:
    return cheapest([start], lambda node: ((link.cost, link.object, link) for link in leaving.get(node, ())))


def _arrivals(ways: Mapping[int, tuple[int, Link | None]], leaving: LinksOf, endings: set[Role]) -> dict[int, Link]:
    best: dict[int, tuple[int, Link]] = {}
    for node, (cost, _) in ways.items():
        for link in leaving.get(node, ()):
            if link.relation in endings and cost + link.cost < best.get(link.object, (inf,))[0]:
                best[link.object] = cost + link.cost, link
    return {node: link for node, (_, link) in best.items()}


def _traced(last: Link, ways: Mapping[int, tuple[int, Link | None]]) -> Path:
    links = [last]
    while earlier := ways[links[-1].subject][1]:
        links.append(earlier)
    return tuple(reversed(links))
