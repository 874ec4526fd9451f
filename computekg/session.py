"""One open snapshot with its read index and query workers: all that a front end needs."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from computekg.analysis.index.read_index import Index
    from computekg.analysis.parameters import Parameters
    from computekg.analysis.questions import Question
    from computekg.analysis.replies import Reply
    from computekg.sparql.pool import QueryPool
    from computekg.sparql.query import Query, QueryResult
    from computekg.store.backend import Snapshot


class Session:
    """A request or a call sees one session from start to end. Sessions may share a pool."""

    def __init__(self, snapshot: Snapshot, pool: QueryPool) -> None:
        self.snapshot = snapshot
        self.pool = pool

    @cached_property
    def index(self) -> Index:
        # Plain SPARQL needs no index, and NumPy is slow to import.
        from computekg.analysis.index.read_index import Index

        return Index(self.snapshot)

    def ask(self, question: Question, given: Mapping[str, object]) -> Reply:
        """A bad, missing or unknown parameter is a ParameterError. None stands for not given."""
        return self.answer(question, question.parameters.parse(given))

    def answer(self, question: Question, params: Parameters) -> Reply:
        return question.answer(self.index, params)

    def run(self, query: Query) -> QueryResult:
        return self.pool.run(self.snapshot, query)

    async def run_async(self, query: Query) -> QueryResult:
        """Cancelling this stops the work."""
        return await self.pool.run_async(self.snapshot, query)

    def close(self) -> None:
        """Lets go of the snapshot, so that it can be pruned."""
        self.snapshot.close()
        self.pool.release(self.snapshot)
