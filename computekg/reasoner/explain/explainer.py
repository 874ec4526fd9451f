"""Why a statement holds: the asserted facts and the axioms of a shortest proof."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from computekg.rdf.triples import Term, Triple
from computekg.reasoner.explain.asserted import AssertedLinks, Fact, GivenLinks, attributed
from computekg.reasoner.explain.proofs import shortest_proof
from computekg.reasoner.explain.search import FACT_COST, Proof
from computekg.reasoner.owl.axioms import Axioms, axioms_of
from computekg.reasoner.owl.datatypes import identity
from computekg.reasoner.owl.expressions import Role
from computekg.store.backend import Snapshot


class Step(NamedTuple):
    statement: Triple
    axiom: str
    """In words."""
    premises: tuple[Triple, ...]
    """Facts, and the statements of earlier steps."""


@dataclass(frozen=True)
class Explanation:
    statement: Triple
    asserted: bool
    """If so, the statement is its own only fact."""
    facts: tuple[Fact, ...]
    """From the subject outward."""
    axioms: tuple[str, ...]
    """In words, each once, in the order of use."""
    steps: tuple[Step, ...]
    """The last one concludes the statement."""


class Explainer:
    """Keep one for as long as its snapshot: it reads the axioms once. Threads can share it."""

    def __init__(self, snapshot: Snapshot, axioms: Axioms | None = None) -> None:
        self._snapshot = snapshot
        self.axioms = axioms or axioms_of(snapshot)

    def explain(
        self, subject: str, predicate: str, value: Term, left_out: Container[Triple] = ()
    ) -> Explanation | None:
        """None if the graph lacks the statement, or it needs a fact that is `left_out`. The IRIs must be valid."""
        links = AssertedLinks(self._snapshot, left_out)
        role = Role(predicate)
        spellings = (end for end in links.implied_ends(subject, role) if identity(end) == identity(value))
        if (found := next(spellings, None)) is None:
            return None
        statement = (subject, predicate, found)
        asserted = (role, found) in links.links(subject, {role})
        proof = Proof(FACT_COST, statement) if asserted else shortest_proof(statement, self.axioms, links)
        if left_out and proof is None:
            return None
        parts = list(_premises_first(proof)) if proof else []
        facts = dict.fromkeys(part.statement for part in parts if part.statement and not part.axiom)
        return _explanation(statement, asserted, parts, attributed(self._snapshot, list(facts)))

    def explain_by(self, statement: Triple, facts: Sequence[Triple]) -> Explanation | None:
        """None if the axioms do not conclude it from these facts. Its own `facts` are left for the caller to fill."""
        asserted = statement in facts
        links = GivenLinks(self._snapshot, facts)
        proof = Proof(FACT_COST, statement) if asserted else shortest_proof(statement, self.axioms, links)
        return _explanation(statement, asserted, list(_premises_first(proof)), ()) if proof else None


def _explanation(statement: Triple, asserted: bool, parts: Sequence[Proof], facts: Sequence[Fact]) -> Explanation:
    steps = (Step(part.statement, part.axiom.words, _premises(part)) for part in parts if part.statement and part.axiom)
    axioms = dict.fromkeys(part.axiom.words for part in parts if part.axiom)
    return Explanation(statement, asserted, tuple(facts), tuple(axioms), tuple(dict.fromkeys(steps)))


def explain(snapshot: Snapshot, subject: str, predicate: str, value: Term) -> Explanation | None:
    """For a single question; an `Explainer` serves many."""
    return Explainer(snapshot).explain(subject, predicate, value)


def _premises_first(proof: Proof) -> Iterator[Proof]:
    seen = {proof}
    walk = [(proof, iter(proof.premises))]
    while walk:
        premise = next(walk[-1][1], None)
        if premise is None:
            yield walk.pop()[0]
        elif premise not in seen:
            seen.add(premise)
            walk.append((premise, iter(premise.premises)))


def _premises(proof: Proof) -> tuple[Triple, ...]:
    return tuple(
        statement
        for premise in proof.premises
        for statement in ((premise.statement,) if premise.statement else _premises(premise))
    )
