"""Finds a shortest proof of an inferred statement, working outward from its subject."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from computekg.rdf.terms import RDF, RDFS
from computekg.rdf.triples import Graph, Term, Triple
from computekg.rdf.walks import Node, reachable, way_to
from computekg.reasoner.explain.asserted import AssertedLinks
from computekg.reasoner.explain.search import FACT_COST, STEP_COST, Proof, ProofSearch, Question, concluded, gathered
from computekg.reasoner.infer.extent import Extent
from computekg.reasoner.owl.axioms import Axioms
from computekg.reasoner.owl.datatypes import identity
from computekg.reasoner.owl.expressions import THING, And, AtLeast, Expression, HasSelf, Or, Role
from computekg.reasoner.owl.rules import Axiom, ValueRule


@dataclass(frozen=True)
class _Hop:
    """A role, without the use of its own transitivity. Proofs add one hop at a time, which keeps the search linear."""

    role: Role


_Symbol = Role | _Hop | Expression
"""A role leads to its values. A class expression leads from a member to itself."""


def shortest_proof(statement: Triple, axioms: Axioms, links: AssertedLinks) -> Proof | None:
    subject, predicate, value = statement
    if predicate in (RDFS.subClassOf, RDFS.subPropertyOf):
        return _hierarchy_proof(statement, axioms)
    search = _Prover(axioms, links).search
    if predicate == RDF.type:
        return search.solve(str(value), subject, lambda _: True)
    return search.solve(Role(predicate), subject, lambda end: identity(end) == identity(value))


def _hierarchy_proof(statement: Triple, axioms: Axioms) -> Proof | None:
    subject, predicate, value = statement
    if predicate == RDFS.subClassOf:
        used = [axiom for _, axiom in _ascent(subject, str(value), axioms.class_parents)]
    else:
        used = [axiom for _, axiom in _ascent(Role(subject), Role(str(value)), axioms.role_parents)]
    # The steps on the way have no statement: one may hold of an inverse, which no triple can say.
    return concluded(statement, used[-1], [Proof(STEP_COST, axiom=axiom) for axiom in used[:-1]]) if used else None


def _ascent(low: Node, high: Node, parents: dict[Node, dict[Node, Axiom]]) -> list[tuple[Node, Axiom]]:
    way = way_to(high, reachable([low], parents))
    return [(parent, parents[child][parent]) for child, parent in pairwise(way)]


def _oriented(start: Term, role: Role, end: Term) -> Triple:
    return (str(end), role.iri, start) if role.backwards else (str(start), role.iri, end)


class _Prover:
    def __init__(self, axioms: Axioms, links: AssertedLinks) -> None:
        self.search: ProofSearch[_Symbol] = ProofSearch(self._expand)
        self._axioms = axioms
        self._links = links
        self._no_facts = Extent(Graph(), axioms)
        self._ascents: dict[Role, dict[Role, list[tuple[Role, Axiom]]]] = {}
        self._transitive: dict[Role, Axiom] = {}
        self._chains: dict[Role, list[tuple[Sequence[Role], Axiom]]] = {}
        for rule in axioms.rules.path_rules:
            for role in (Role(rule.conclusion), Role(rule.conclusion, backwards=True)):
                if (path := rule.path_for(role)) == (role, role):
                    self._transitive[role] = rule.axiom
                elif len(path) > 1:
                    self._chains.setdefault(role, []).append((path, rule.axiom))

    def _expand(self, symbol: _Symbol, question: Question) -> None:
        node, ask, answer = question.node, self.search.ask, partial(self.search.answer, question)
        match symbol:
            case Role():
                self._expand_role(symbol, question)
            case _Hop(role):
                self._expand_hop(role, question)
            case str() if symbol != THING:
                self._expand_class(symbol, question)
            case And(operands):
                self.search.follow(operands, node, question.spent, answer)
            case Or(operands):
                for operand in operands:
                    ask(operand, node, question.spent, answer)
            case HasSelf(role):
                ask(role, node, question.spent, lambda end, proof: answer(node, proof) if end == node else None)
            case AtLeast(role, count, filler) if count > 0:
                self._count_values([role] if filler is None else [role, filler], count, question)
            case _ if not self._no_facts.failing(symbol, {node}):
                answer(node, Proof(0))

    def _expand_role(self, role: Role, question: Question) -> None:
        node, spent = question.node, question.spent
        self.search.ask(_Hop(role), node, spent, partial(self.search.answer, question))
        if role in self._transitive:
            extend = partial(self._conclude, question, role, role, self._transitive[role])
            self.search.follow([role, _Hop(role)], node, spent, extend)
        else:
            for subrole in self._subroles(role):
                if subrole in self._transitive:
                    self.search.ask(subrole, node, spent, partial(self._lift, question, subrole, role))

    def _expand_hop(self, role: Role, question: Question) -> None:
        node, spent, subroles = question.node, question.spent, self._subroles(role)

        def look_up() -> None:
            for subrole, end in self._links.links(node, subroles.keys()):
                self._lift(question, subrole, role, end, Proof(FACT_COST, _oriented(node, subrole, end)))

        self._links.announce(node, subroles.keys())
        self.search.at(spent + FACT_COST, look_up)
        for subrole in filter(self._chains.__contains__, subroles):
            for path, axiom in self._chains[subrole]:
                conclude = partial(self._conclude, question, subrole, role, axiom)
                self.search.follow(self._in_hops(path, subrole), node, spent, conclude)
        for rule in self._axioms.rules.value_rules:
            for subrole in filter(subroles.__contains__, (rule.role, rule.role.inverse())):
                for member, end in self._candidates(rule, subrole, node):
                    found = partial(self._conclude_value, question, subrole, role, rule.axiom, end)
                    self.search.ask(rule.condition, member, spent, found)

    def _in_hops(self, path: Sequence[Role], conclusion: Role) -> list[_Symbol]:
        """Single hops do where the chain, or the conclusion's transitivity, can be used again for the rest."""
        ends = {place for place in (0, len(path) - 1) if path[place] == conclusion}
        single = {0, 1} if ends and len(path) == 2 else ends
        return [_Hop(step) if place in single and step in self._transitive else step for place, step in enumerate(path)]

    def _candidates(self, rule: ValueRule, role: Role, node: Term) -> Iterator[tuple[Term, Term]]:
        """Who would have to meet the rule's condition, and where the role would then lead."""
        if role == rule.role:
            yield node, rule.value
        elif node == rule.value:
            yield from ((member, member) for member in self._links.implied_ends(node, role))

    def _expand_class(self, cls: str, question: Question) -> None:
        node, typed = question.node, Role(RDF.type)
        statement = _oriented(node, typed, cls)

        def look_up() -> None:
            if (typed, cls) in self._links.links(node, {typed}):
                self.search.answer(question, node, Proof(FACT_COST, statement))

        def conclude(axiom: Axiom, _: Term, proof: Proof) -> None:
            self.search.answer(question, node, concluded(statement, axiom, [proof]))

        if isinstance(node, str):
            self._links.announce(node, {typed})
            self.search.at(question.spent + FACT_COST, look_up)
            for condition, conclusion, axiom in self._axioms.rules.class_rules:
                if conclusion == cls:
                    self.search.ask(condition, node, question.spent + STEP_COST, partial(conclude, axiom))

    def _count_values(self, symbols: Sequence[_Symbol], count: int, question: Question) -> None:
        found: dict[object, Proof] = {}

        def add(value: Term, proof: Proof) -> None:
            if found.setdefault(identity(value), proof) is proof and len(found) == count:
                self.search.answer(question, question.node, gathered(list(found.values())))

        self.search.follow(symbols, question.node, question.spent, add)

    def _conclude(self, question: Question, subrole: Role, role: Role, axiom: Axiom, end: Term, proof: Proof) -> None:
        self._lift(question, subrole, role, end, concluded(_oriented(question.node, subrole, end), axiom, [proof]))

    def _conclude_value(
        self, question: Question, subrole: Role, role: Role, axiom: Axiom, end: Term, _: Term, proof: Proof
    ) -> None:
        self._conclude(question, subrole, role, axiom, end, proof)

    def _lift(self, question: Question, subrole: Role, role: Role, end: Term, proof: Proof) -> None:
        """Answers for the role with a proof for a role below it."""
        if end not in question.answers:
            for above, axiom in self._subroles(role)[subrole]:
                proof = concluded(_oriented(question.node, above, end), axiom, [proof])
            self.search.answer(question, end, proof)

    def _subroles(self, role: Role) -> dict[Role, list[tuple[Role, Axiom]]]:
        if role not in self._ascents:
            parents = self._axioms.role_parents
            self._ascents[role] = {subrole: _ascent(subrole, role, parents) for subrole in self._axioms.subroles(role)}
        return self._ascents[role]
