"""A search for cheapest proofs: Dijkstra's algorithm over questions that ask other questions.

Each question is expanded once and its answers are shared, so rules may refer to themselves in any way.
"""

import heapq
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Generic, TypeVar

from computekg.rdf.triples import Term, Triple
from computekg.reasoner.owl.rules import Axiom

# The fewest facts make the shortest proof; the number of steps only breaks ties.
FACT_COST = 1_000_000
STEP_COST = 1

Symbol = TypeVar("Symbol", bound=Hashable)


@dataclass(frozen=True, eq=False, repr=False)
class Proof:
    """An asserted fact has a statement and no axiom. A proof without a statement only gathers its premises."""

    cost: int
    statement: Triple | None = None
    axiom: Axiom | None = None
    premises: Sequence["Proof"] = ()


def gathered(premises: Sequence[Proof]) -> Proof:
    return Proof(sum(premise.cost for premise in premises), premises=premises)


def concluded(statement: Triple, axiom: Axiom, premises: Sequence[Proof]) -> Proof:
    return Proof(STEP_COST + sum(premise.cost for premise in premises), statement, axiom, premises)


Listener = Callable[[Term, Proof], None]


@dataclass
class Question:
    """Where a symbol leads from a node."""

    node: Term
    spent: int
    """The cost of the cheapest way to come to ask it."""
    answers: dict[Term, Proof] = field(default_factory=dict)
    listeners: list[Listener] = field(default_factory=list)


class ProofSearch(Generic[Symbol]):
    def __init__(self, expand: Callable[[Symbol, Question], None]) -> None:
        self._expand = expand
        self._questions: dict[tuple[Symbol, Term], Question] = {}
        self._queue: list[tuple[int, int, Callable[[], None]]] = []
        self._order = count()

    def solve(self, symbol: Symbol, node: Term, wanted: Callable[[Term], bool]) -> Proof | None:
        found: list[Proof] = []
        self.ask(symbol, node, 0, lambda end, proof: found.append(proof) if wanted(end) else None)
        while self._queue and not found:
            heapq.heappop(self._queue)[2]()
        return found[0] if found else None

    def at(self, cost: int, work: Callable[[], None]) -> None:
        heapq.heappush(self._queue, (cost, next(self._order), work))

    def ask(self, symbol: Symbol, node: Term, spent: int, listener: Listener) -> None:
        self.at(spent, partial(self._listen, symbol, node, spent, listener))

    def follow(
        self, symbols: Sequence[Symbol], node: Term, spent: int, listener: Listener, proofs: Sequence[Proof] = ()
    ) -> None:
        """Asks each symbol in turn, from where the last one led."""
        if not symbols:
            self.at(spent, partial(listener, node, gathered(proofs)))
            return

        def go_on(end: Term, proof: Proof) -> None:
            self.follow(symbols[1:], end, spent + proof.cost, listener, (*proofs, proof))

        self.ask(symbols[0], node, spent, go_on)

    def answer(self, question: Question, end: Term, proof: Proof) -> None:
        if end not in question.answers:
            self.at(question.spent + proof.cost, partial(self._settle, question, end, proof))

    def _listen(self, symbol: Symbol, node: Term, spent: int, listener: Listener) -> None:
        question = self._questions.get((symbol, node))
        if question is None:
            question = self._questions[symbol, node] = Question(node, spent)
            self._expand(symbol, question)
        question.listeners.append(listener)
        for end, proof in question.answers.items():
            listener(end, proof)

    @staticmethod
    def _settle(question: Question, end: Term, proof: Proof) -> None:
        if end not in question.answers:
            question.answers[end] = proof
            for listener in question.listeners:
                listener(end, proof)
