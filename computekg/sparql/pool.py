"""A pool of processes for untrusted queries. Only killing one can stop Oxigraph, whose parser can also crash."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, cast, runtime_checkable

from computekg.child import Child, ChildStoppedError
from computekg.errors import ComputekgError, LimitError, QueryError
from computekg.limits import MB, Limits
from computekg.sparql.query import Job, Query, QueryResult, WorkerLostError, answer
from computekg.store.backend import Snapshot
from computekg.store.snapshots import LocalSnapshot

SHORTEST_PATIENCE = 10.0
"""Seconds that a query may wait for a worker, however short the time limit is."""


@runtime_checkable
class RunsQueries(Protocol):
    """A snapshot in another server, which a worker cannot open. The worker vets the query, and the snapshot runs it."""

    def run(self, query: Query, media_type: str, limits: Limits) -> bytes: ...


class PoolLoad(NamedTuple):
    workers: int
    running: int
    waiting: int
    replaced: int


class Worker(Child):
    def __init__(self) -> None:
        super().__init__("computekg.sparql.worker")
        self.snapshot: str | None = None
        """The id of the snapshot that the process has open."""

    def run(self, job: Job) -> QueryResult:
        self.snapshot = job.snapshot
        result, bloated = self.call(partial(answer, job), job.limits.query_timeout)
        if bloated:
            self.kill()
        if isinstance(result, ComputekgError):
            raise result
        return result


@dataclass(eq=False)
class _Ticket:
    """A query's place in the pool, from when it is queued until it is answered or its caller leaves."""

    worker: Worker | None = None
    abandoned: bool = False


class QueryPool:
    """At most `workers` queries run at once, each under `limits`, and a bounded number wait their turn."""

    def __init__(self, limits: Limits, workers: int) -> None:
        self.limits = limits
        self._size = workers
        self._threads = ThreadPoolExecutor(workers, "query")
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._tickets: set[_Ticket] = set()
        self._replaced = 0
        self._started = self._closed = False

    def start(self) -> None:
        """Keep the workers ready from now on; otherwise each starts when it is needed."""
        with self._lock, suppress(ChildStoppedError):  # The first query tries again, and reports the cause.
            self._started = True
            self._idle += [Worker() for _ in range(self._size - len(self._idle))]

    def run(self, snapshot: Snapshot, query: Query, limits: Limits | None = None) -> QueryResult:
        """`limits` replace the pool's own for this query."""
        with self._queued(snapshot, query, limits or self.limits) as pending:
            return pending.result()

    async def run_async(self, snapshot: Snapshot, query: Query) -> QueryResult:
        """Cancelling this stops the work."""
        import asyncio  # Slow to import, and the command line never needs it.

        with self._queued(snapshot, query, self.limits) as pending:
            answer = asyncio.wrap_future(pending)
            try:
                patience = max(2 * self.limits.query_timeout, SHORTEST_PATIENCE)
                await asyncio.wait([answer], timeout=patience)
                if pending.cancel():
                    raise LimitError(
                        f"The query waited {patience:g} s behind other waiting queries. Try again, or add --workers.",
                        "waiting_queries",
                    )
                return await answer
            finally:
                answer.cancel()

    def load(self) -> PoolLoad:
        with self._lock:
            running = sum(ticket.worker is not None for ticket in self._tickets)
            return PoolLoad(self._size, running, len(self._tickets) - running, self._replaced)

    def release(self, snapshot: Snapshot) -> None:
        """Replace the idle workers that have this snapshot open, since their files would keep its disk space."""
        with self._lock:
            for worker in [worker for worker in self._idle if worker.snapshot == snapshot.id]:
                self._idle.remove(worker)
                self._replace(worker)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for ticket in self._tickets:
                if ticket.worker:
                    ticket.worker.kill()
            while self._idle:
                self._idle.pop().close()
        self._threads.shutdown(wait=False)

    @contextmanager
    def _queued(self, snapshot: Snapshot, query: Query, limits: Limits) -> Iterator[Future[QueryResult]]:
        if len(query.text.encode(errors="replace")) > limits.query_text_mb * MB:
            raise limits.exceeded("query_text_mb", "The query")
        ticket = _Ticket()
        with self._lock:
            self._refuse_if_closed()
            if len(self._tickets) >= self._size + self.limits.waiting_queries:
                raise self.limits.exceeded("waiting_queries", "The queue")
            self._tickets.add(ticket)
            pending = self._threads.submit(self._answer, ticket, snapshot, query, limits)
        try:
            yield pending
        finally:
            pending.cancel()
            with self._lock:
                self._tickets.remove(ticket)
                ticket.abandoned = True
                if ticket.worker:
                    ticket.worker.kill()

    def _answer(self, ticket: _Ticket, snapshot: Snapshot, query: Query, limits: Limits) -> QueryResult:
        try:
            with self._worker_for(ticket) as worker:
                if not isinstance(snapshot, RunsQueries):
                    return worker.run(Job(query, limits, str(cast(LocalSnapshot, snapshot).path), snapshot.id))
                vetted = worker.run(Job(query, limits))
                return vetted._replace(body=snapshot.run(query, vetted.media_type, limits))
        except ChildStoppedError as stop:
            raise _refusal(stop, limits) from None

    @contextmanager
    def _worker_for(self, ticket: _Ticket) -> Iterator[Worker]:
        with self._lock:
            self._refuse_if_closed()
            if ticket.abandoned:
                raise WorkerLostError("The query's caller has left.")
            if self._idle and not self._idle[-1].usable:
                self._replace_dead()
            worker = ticket.worker = self._idle.pop() if self._idle else Worker()
        try:
            yield worker
        finally:
            if not worker.usable:
                worker.wait()  # Giving back gigabytes takes a while, so do it outside the lock.
            with self._lock:
                ticket.worker = None
                if worker.usable and not self._closed:
                    self._idle.append(worker)
                else:
                    self._replace(worker)

    def _replace_dead(self) -> None:
        for worker in [worker for worker in self._idle if not worker.usable]:
            self._idle.remove(worker)
            self._replace(worker)

    def _replace(self, worker: Worker) -> None:
        worker.close()
        if self._started and not self._closed:
            self._replaced += 1
            with suppress(ChildStoppedError):  # The next query tries again, and reports the cause.
                self._idle.insert(0, Worker())

    def _refuse_if_closed(self) -> None:
        if self._closed:
            raise WorkerLostError("The service is stopping.")


def _refusal(stop: ChildStoppedError, limits: Limits) -> ComputekgError:
    if stop.cause in ("time", "memory"):
        return limits.exceeded("query_timeout" if stop.cause == "time" else "query_memory_mb", "The query")
    if stop.cause == "stack":
        return QueryError("The query is nested or chained too deeply for the engine. Write it more flatly.")
    return WorkerLostError(f"The worker that ran the query stopped ({stop}). Try again.")
