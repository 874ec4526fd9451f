"""One open snapshot with its read index and query workers: all that a front end needs."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from computekg.errors import ComputekgError
from computekg.rdf.terms import ID
from computekg.sparql.query import Query, QueryResult

if TYPE_CHECKING:
    from computekg.analysis.answers.stored_queries import Arguments, QueryRows
    from computekg.analysis.index.read_index import Index
    from computekg.analysis.parameters import Page, Parameters
    from computekg.analysis.questions import Question
    from computekg.analysis.replies import Reply
    from computekg.limits import Limits
    from computekg.queries.stored import StoredQuery
    from computekg.sparql.pool import QueryPool
    from computekg.store.backend import Snapshot


class Session:
    """A request or a call sees one session from start to end. Sessions may share a pool."""

    def __init__(self, snapshot: Snapshot, pool: QueryPool, keep_open: bool = True) -> None:
        """Without `keep_open`, its queries leave what the workers hold of another snapshot alone."""
        self._keep_open = keep_open
        self.snapshot = snapshot
        self.pool = pool
        self._first_index: Index | None = None
        """The one that a full index has replaced. Answers that had begun may still be using it."""

    @cached_property
    def index(self) -> Index:
        # Plain SPARQL needs no index, and NumPy is slow to import.
        from computekg.analysis.index.read_index import Index
        from computekg.analysis.index.saving import saved_index

        return saved_index(self.snapshot) or Index(self.snapshot)

    def fill_index(self, is_worth_saving: Callable[[], bool] = lambda: True) -> None:
        """Fills a new index and saves it for later readers. Meanwhile answers use the old one, which loads by parts."""
        from computekg.analysis.index.saving import filled_index, save_index

        if not self.index.is_warm:
            index = filled_index(self.snapshot)
            if is_worth_saving():
                save_index(index)
            self._first_index, self.index = self.index, index

    def ask(self, question: Question, given: Mapping[str, object]) -> Reply:
        """A bad, missing or unknown parameter is a ParameterError. None stands for not given."""
        return self.answer(question, question.parameters.parse(given))

    def answer(self, question: Question, params: Parameters) -> Reply:
        return question.answer(self.index, params)

    def run(self, query: Query, limits: Limits | None = None) -> QueryResult:
        return self.pool.run(self.snapshot, query, limits, self._keep_open)

    async def run_async(self, query: Query, limits: Limits | None = None) -> QueryResult:
        """Cancelling this stops the work."""
        return await self.pool.run_async(self.snapshot, query, self._keep_open, limits)

    def bind(self, stored: StoredQuery, arguments: Arguments) -> str:
        """A stored query's SPARQL, with the names in its arguments looked up."""
        from computekg.analysis.answers.stored_queries import bound_text

        return bound_text(self.index, stored, arguments)

    def example(self, stored: StoredQuery) -> str:
        """An example still runs, and finds nothing, on a graph that lacks the entity that it names."""

        def iri(name: str) -> str:
            try:
                return self.index.resolve(name).iri
            except ComputekgError:
                return ID[quote(name, safe="")]

        return stored.as_example(iri)

    async def run_stored(
        self,
        stored: StoredQuery,
        arguments: Arguments,
        page: Page,
        base_iri: str | None = None,
        in_thread: Callable[..., Awaitable[Any]] | None = None,
    ) -> tuple[QueryRows, QueryResult]:
        """A page of its rows, and the result that they come from. Cancelling this stops the work."""
        from asyncio import to_thread

        from computekg.analysis.answers.stored_queries import query_rows

        in_thread = in_thread or to_thread
        result = await self.run_async(Query(await in_thread(self.bind, stored, arguments), base_iri=base_iri))
        return await in_thread(query_rows, self.index, stored, arguments, result.body, page), result

    def close(self) -> None:
        """Lets go of the snapshot, so that it can be pruned."""
        self.snapshot.close()
        self.pool.release(self.snapshot)

    def discard(self) -> None:
        """Closes it and frees its index at once. No answer may still need that."""
        self.close()
        for index in filter(None, (self._first_index, vars(self).get("index"))):
            index.release()
