"""Adds to a graph what its axioms imply.

Classes and properties are completed one at a time, each after those that it draws on, so that most rules run once.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import partial
from typing import NamedTuple

from computekg.rdf.terms import RDF, RDFS
from computekg.rdf.triples import Graph, Term
from computekg.rdf.walks import components
from computekg.reasoner.infer.extent import Extent, Pairs, union
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.expressions import THING, Role, anchors, terms_in
from computekg.reasoner.owl.rules import ClassRule, PathRule, ValueRule

Path = tuple[Role, ...]


class _Step(NamedTuple):
    """A rule ready to run, with the classes and properties that it reads."""

    reads: frozenset[str]
    run: Callable[[], None]
    settles: bool = False
    """Whether its own additions give it nothing more to do."""


class RunawayError(Exception):
    """There would be too many inferences, most of them of `predicate`."""

    def __init__(self, predicate: str) -> None:
        super().__init__(predicate)
        self.predicate = predicate


def infer(graph: Graph, axioms: Axioms, most: float = math.inf) -> Graph:
    """Adds to `graph` in place, and returns just the new statements. It stops as soon as they pass `most`."""
    inference = _Inference(graph, axioms, most)
    inference.complete()
    inference.close_hierarchies()
    return inference.added


class _Inference:
    def __init__(self, graph: Graph, axioms: Axioms, most: float) -> None:
        self._room = most
        self.graph = graph
        self.axioms = axioms
        self.extent = Extent(graph, axioms)
        self.added = Graph()
        self._changed: set[str] = set()

    def complete(self) -> None:
        steps = self._steps()
        needs = {term: {read for step in own for read in step.reads} for term, own in steps.items()}
        for stratum in components(needs):
            own = [step for term in stratum for step in steps[term]]
            waiting = dict.fromkeys(own)
            while waiting:
                step = next(iter(waiting))
                del waiting[step]
                step.run()
                if self._changed:
                    waiting.update(dict.fromkeys(other for other in own if not self._changed.isdisjoint(other.reads)))
                    self._changed.clear()
                if step.settles:
                    waiting.pop(step, None)

    def close_hierarchies(self) -> None:
        """Among named terms only, so that a class's restrictions never reach its subclasses as blank nodes."""
        axioms = self.axioms
        self._extend(RDFS.subClassOf, ((cls, axioms.superclasses(cls) - {cls}) for cls in axioms.class_parents))
        properties = {role.iri for role in axioms.role_parents}
        self._extend(RDFS.subPropertyOf, ((iri, axioms.superproperties(iri) - {iri}) for iri in properties))

    def _steps(self) -> dict[str, list[_Step]]:
        """The steps that add to each class and property."""
        rules = self.axioms.rules
        steps: dict[str, list[_Step]] = defaultdict(list)
        for typing in rules.class_rules:
            steps[typing.conclusion].append(_Step(self._reads(typing), partial(self._classify, typing)))
        for valuing in rules.value_rules:
            steps[valuing.role.iri].append(_Step(self._reads(valuing), partial(self._give_value, valuing)))
        by_conclusion: dict[str, list[PathRule]] = defaultdict(list)
        for rule in rules.path_rules:
            by_conclusion[rule.conclusion].append(rule)
        for iri, own in by_conclusion.items():
            steps[iri].extend(self._path_steps(Role(iri), list(dict.fromkeys(rule.path for rule in own))))
        return steps

    def _reads(self, rule: ClassRule | ValueRule) -> frozenset[str]:
        reads = frozenset(terms_in(rule.condition))
        if THING in anchors(rule.condition):
            return reads | {other.conclusion for other in self.axioms.rules.class_rules}
        return reads

    def _path_steps(self, role: Role, paths: list[Path]) -> Iterator[_Step]:
        """Paths that end or start with the property itself are closed in one pass, and not round by round."""
        leads: list[Path] = []
        for path in paths:
            reads = frozenset(step.iri for step in path)
            if len(path) > 1 and path[-1] == role:
                leads.append(path[:-1])
            elif len(path) > 1 and path[0] == role:
                yield _Step(reads, partial(self._run_on, role, path[1:]))
            elif path != (role,):
                yield _Step(reads, partial(self._join, role, path))
        if leads:
            others = frozenset(step.iri for lead in leads if lead != (role,) for step in lead)
            yield _Step(others | {role.iri}, partial(self._inherit, role, leads), settles=role.iri not in others)

    def _classify(self, rule: ClassRule) -> None:
        members = self.extent.members[rule.conclusion]
        new = {term for term in self.extent.instances(rule.condition) - members if isinstance(term, str)}
        if new:
            members |= new
            self._changed.add(rule.conclusion)
            for term in new:
                self.graph.add(term, RDF.type, rule.conclusion)
                self.added.add(term, RDF.type, rule.conclusion)
            self._use_room(len(new))

    def _use_room(self, count: int) -> None:
        self._room -= count
        if self._room < 0:
            sizes = {predicate: sum(map(len, pairs.values())) for predicate, pairs in self.added.by_predicate.items()}
            raise RunawayError(max(sizes, key=sizes.__getitem__))

    def _give_value(self, rule: ValueRule) -> None:
        members = self.extent.meeting(THING, self.extent.instances(rule.condition))
        if rule.role.backwards:
            self._extend(rule.role.iri, [(rule.value, members)])
        else:
            self._extend(rule.role.iri, [(member, {rule.value}) for member in members])

    def _join(self, role: Role, path: Path) -> None:
        self._extend(role.iri, self._joined(path))

    def _joined(self, path: Path) -> Iterator[tuple[Term, Set[Term]]]:
        """Start by start, so that too many are refused before they fill the memory."""
        if len(path) == 1:
            return iter(list(self.extent.pairs(path[0]).items()))
        starts, onward = list(self._composed(path[:-1]).items()), self.extent.pairs(path[-1])
        return ((start, union(onward[end] for end in ends if end in onward)) for start, ends in starts)

    def _inherit(self, role: Role, leads: Sequence[Path]) -> None:
        """Gives each thing the values of all that it leads to; with the role itself as a lead, that is transitivity."""
        relations = [self._composed(lead) for lead in leads]
        holders = union([self.extent.pairs(role), *relations])
        edges: dict[Term, set[Term]] = {}
        for relation in relations:
            for start, ends in relation.items():
                if useful := holders.intersection(ends):
                    edges[start] = edges[start] | useful if start in edges else useful
        self._extend(role.iri, self._inherited(role, edges))

    def _inherited(self, role: Role, edges: dict[Term, set[Term]]) -> Iterator[tuple[Term, Set[Term]]]:
        """Each component takes from those below it, which the caller has completed by then."""
        pairs = self.extent.pairs(role)
        height: dict[Term, int] = defaultdict(int)
        for rank, component in enumerate(components(edges), 1):
            gained = union(pairs.get(member, ()) for member in component) if len(component) > 1 else set()
            covered: set[Term] = set()
            # The highest first: what it leads to need not be merged again.
            for successor in sorted(union(edges[member] for member in component), key=height.__getitem__, reverse=True):
                if successor not in covered:
                    gained.update(pairs.get(successor, ()))
                    if height[successor]:
                        covered |= edges[successor]
            for member in component:
                height[member] = rank
                yield member, gained

    def _run_on(self, role: Role, onward: Path) -> None:
        """Follows each value onward for as long as the path repeats."""
        self._extend(role.iri, self._reached(list(self.extent.pairs(role).items()), self._composed(onward)))

    @staticmethod
    def _reached(starts: list[tuple[Term, Set[Term]]], steps: Pairs) -> Iterator[tuple[Term, Set[Term]]]:
        for start, values in starts:
            reached = frontier = set(values)
            while frontier := union(steps[term] for term in frontier if term in steps) - reached:
                reached |= frontier
            yield start, reached

    def _composed(self, path: Path) -> Pairs:
        relation = self.extent.pairs(path[0])
        for step in path[1:]:
            onward = self.extent.pairs(step)
            reached = ((start, union(onward[end] for end in ends if end in onward)) for start, ends in relation.items())
            relation = {start: ends for start, ends in reached if ends}
        return relation

    def _extend(self, predicate: str, additions: Iterable[tuple[Term, Set[Term]]]) -> None:
        known = self.graph.by_predicate.setdefault(predicate, {})
        added = self.added.by_predicate.setdefault(predicate, {})
        for subject, values in additions:
            if isinstance(subject, str) and (new := set(values - known[subject] if subject in known else values)):
                known.setdefault(subject, set()).update(new)
                if subject in added:
                    added[subject] |= new
                else:
                    added[subject] = new
                self._changed.add(predicate)
                self._use_room(len(new))
        if predicate in self._changed:
            self.extent.forget(predicate)
        for graph in (self.graph, self.added):
            if not graph.by_predicate[predicate]:
                del graph.by_predicate[predicate]
