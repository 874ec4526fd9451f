"""Whole and exact answers from a server that may cut its results short without saying so."""

import math
from typing import NamedTuple, cast

from computekg.errors import BackendError
from computekg.rdf.triples import Row, Triple
from computekg.sparql.query import RESULTS_JSON
from computekg.store.remote import virtuoso_results
from computekg.store.remote.endpoint import Budget, Endpoint
from computekg.store.remote.results import GRAPH_TYPES, Answer, Solutions, read_graph, read_results
from computekg.store.remote.rewriting import Sendable
from computekg.store.remote.virtuoso_queries import mend_query

_SMALLEST_PROBE = 1000


class _Reach(NamedTuple):
    """The most rows that the server is known to send. It is replaced whole, since threads share it."""

    rows: int
    is_cap: bool


class Server:
    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.name = endpoint.name
        self.forget_cap()

    def forget_cap(self) -> None:
        self._reach = _Reach(1, is_cap=False)

    def answer(self, sendable: Sendable, budget: Budget, paged: bool = False) -> Answer:
        """A result that the server's row cap cuts is refused, or with `paged` fetched in pieces."""
        self.endpoint.query_url(budget)
        if self.endpoint.is_virtuoso:
            mend_query(sendable.query)
        if sendable.query.form in ("CONSTRUCT", "DESCRIBE"):
            return self._graph(str(sendable), budget)
        if sendable.query.form == "ASK":
            return self.ask(str(sendable), budget)
        solutions = self._solutions(str(sendable), budget)
        count = len(solutions.rows)
        if count == self._cap_for(count, budget) and not self._ends_at(sendable, solutions.variables, count, budget):
            if not paged:
                raise self._cut(count)
            solutions = self._all_pages(sendable, solutions.variables, count, budget)
        return virtuoso_results.with_booleans(solutions, sendable.query) if self.endpoint.is_virtuoso else solutions

    def ask(self, text: str, budget: Budget) -> bool:
        answer = read_results(self.endpoint.query(text, RESULTS_JSON, budget), self.name)
        # Older versions of Virtuoso answer an ASK with one row or none.
        return answer if isinstance(answer, bool) else bool(answer.rows)

    def _solutions(self, text: str, budget: Budget) -> Solutions:
        reply = self.endpoint.query(text, RESULTS_JSON, budget)
        solutions = read_results(reply, self.name)
        if isinstance(solutions, bool):
            raise BackendError(f"The SPARQL store at {self.name} answered a SELECT with yes or no.")
        cap = len(solutions.rows) if "x-sparql-maxrows" in reply.headers else None
        if cap:
            self._reach = _Reach(cap, is_cap=True)
        if self.endpoint.is_virtuoso and virtuoso_results.has_rounded_numbers(solutions.rows):
            exact = virtuoso_results.rows_of_result_set(self._turtle(text, budget), solutions.variables)
            # Its cap lets one row more through in Turtle.
            rows = virtuoso_results.with_all_digits(solutions.rows, exact[:cap], self.name)
            return Solutions(solutions.variables, rows)
        return solutions

    def _graph(self, text: str, budget: Budget) -> list[Triple]:
        triples = read_graph(self.endpoint.query(text, GRAPH_TYPES, budget), self.name)
        cap = self._cap_for(len(triples), budget)
        # Virtuoso stops once it has passed its cap, and does not say so.
        if len(triples) == cap or (len(triples) > cap and self.endpoint.is_virtuoso):
            raise self._cut(int(cap))
        if self.endpoint.is_virtuoso and virtuoso_results.has_rounded_numbers(triples):
            return cast(list[Triple], virtuoso_results.with_all_digits(triples, self._turtle(text, budget), self.name))
        return triples

    def _turtle(self, text: str, budget: Budget) -> list[Triple]:
        return read_graph(self.endpoint.query(text, "text/turtle", Budget(budget.seconds_left())), self.name)

    def _cap_for(self, count: int, budget: Budget) -> float:
        """The row cap, or infinity if it is known to be above `count`.

        Few servers say when they cut, so the first time that a result is this long we ask for a longer one.
        """
        reach = self._reach
        if count > reach.rows or (count == reach.rows and not reach.is_cap):
            wanted = max(count + count // 4, _SMALLEST_PROBE)
            sent = len(self._solutions(_rows_query(wanted), Budget(budget.seconds_left())).rows)
            reach = self._reach = _Reach(sent, is_cap=sent < wanted)
        return reach.rows if reach.is_cap else math.inf

    def _ends_at(self, sendable: Sendable, variables: list[str], count: int, budget: Budget) -> bool:
        items = sendable.query.body.items
        if "LIMIT" in items and items[items.index("LIMIT") + 1 :][:1] == [str(count)]:
            return True
        # A query that we could not parse has no items, and cannot be asked for one more row.
        return bool(items) and not self._solutions(sendable.page(variables, count, 1), budget).rows

    def _all_pages(self, sendable: Sendable, variables: list[str], size: int, budget: Budget) -> Solutions:
        """Unsorted pages cost far less, and if no row comes twice then none was skipped either."""
        for sort in (False, True):
            rows: list[Row] = []
            while True:
                page = self._solutions(sendable.page(variables, len(rows), size, sort), Budget(budget.seconds)).rows
                rows += page
                if len(page) < size:
                    break
            if len(set(rows)) == len(rows):
                break
        return Solutions(variables, rows)

    def _cut(self, cap: int) -> BackendError:
        return BackendError(
            f"The SPARQL store at {self.name} cut the result short at its cap of {cap:,} rows. Ask for less "
            "with LIMIT and OFFSET, or raise the store's cap (in Virtuoso, ResultSetMaxRows)."
        )


def _rows_query(count: int) -> str:
    digits = (f"VALUES ?d{place} {{ 0 1 2 3 4 5 6 7 8 9 }}" for place in range(math.ceil(math.log10(count))))
    return f"SELECT ?unbound WHERE {{ {' '.join(digits)} }} LIMIT {count}"
