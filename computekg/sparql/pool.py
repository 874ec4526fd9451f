"""A pool of processes for untrusted queries. Only killing one can stop Oxigraph, whose parser can also crash."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol, cast

from computekg.child import Child, ChildStoppedError
from computekg.errors import ComputekgError, LimitError, QueryError
from computekg.limits import MB, Limits
from computekg.sparql.damage import DamageWatch
from computekg.sparql.query import Job, Query, QueryResult, WorkerLostError, answer
from computekg.store.backend import Snapshot
from computekg.store.snapshots import LocalSnapshot

SHORTEST_PATIENCE = 10.0
"""Seconds that a query may wait for a worker, however short the time limit is."""


class RunsQueries(Protocol):
    """A snapshot in another server. A worker vets and translates the query, and the snapshot sends the result."""

    def translator(self, query: Query) -> Callable[[], object]: ...

    def run(self, sendable: object, media_type: str, limits: Limits) -> bytes: ...


class PoolLoad(NamedTuple):
    workers: int
    running: int
    waiting: int
    replaced: int


class Worker(Child):
    def __init__(self) -> None:
        super().__init__("computekg.sparql.worker")
        self.directory: str | None = None
        """The database that the process keeps open."""
        self.outdated = False

    def run(self, job: Job) -> QueryResult:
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
        self._damage = DamageWatch()
        self._replaced = 0
        self._started = self._closed = False

    def start(self) -> None:
        """Keep the workers ready from now on; otherwise each starts when it is needed."""
        with self._lock, suppress(ChildStoppedError):  # The first query tries again, and reports the cause.
            self._started = True
            self._idle += [Worker() for _ in range(self._size - len(self._idle))]

    def run(
        self, snapshot: Snapshot, query: Query, limits: Limits | None = None, keep_open: bool = True
    ) -> QueryResult:
        """`limits` replace the pool's own for this query.

        Without `keep_open` the snapshot is read from disk for this query alone, and displaces nothing in a worker.
        """
        with self._queued(snapshot, self._job(snapshot, query, limits or self.limits, keep_open)) as pending:
            return pending.result()

    async def run_async(
        self, snapshot: Snapshot, query: Query, keep_open: bool = True, limits: Limits | None = None
    ) -> QueryResult:
        """Cancelling this stops the work."""
        import asyncio  # Slow to import, and the command line never needs it.

        limits = limits or self.limits
        with self._queued(snapshot, self._job(snapshot, query, limits, keep_open)) as pending:
            answer = asyncio.wrap_future(pending)
            try:
                patience = max(2 * limits.query_timeout, SHORTEST_PATIENCE)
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
        """Replace the workers that keep this snapshot open, since they hold its memory and its disk space."""
        with self._lock:
            for worker in filter(None, (*self._idle, *(ticket.worker for ticket in self._tickets))):
                worker.outdated |= worker.directory is not None and worker.directory == _directory(snapshot)
            self._replace_spent()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for ticket in self._tickets:
                if ticket.worker:
                    ticket.worker.kill()
            while self._idle:
                self._idle.pop().close()
        self._threads.shutdown(wait=False)

    def _job(self, snapshot: Snapshot, query: Query, limits: Limits, keep_open: bool) -> Job:
        if len(query.text.encode(errors="replace")) > limits.query_text_mb * MB:
            raise limits.exceeded("query_text_mb", "The query")
        # A copy in memory pays only where the workers last.
        graph_memory = limits.graph_memory_mb * MB / self._size if self._started else 0
        stamp = snapshot.stamp if isinstance(snapshot, LocalSnapshot) else None
        return Job(query, limits, _directory(snapshot), keep_open, graph_memory, stamp)

    @contextmanager
    def _queued(self, snapshot: Snapshot, job: Job) -> Iterator[Future[QueryResult]]:
        ticket = _Ticket()
        with self._lock:
            self._refuse_if_closed()
            if len(self._tickets) >= self._size + self.limits.waiting_queries:
                raise self.limits.exceeded("waiting_queries", "The queue")
            self._tickets.add(ticket)
            pending = self._threads.submit(self._answer, ticket, snapshot, job)
        try:
            yield pending
        finally:
            pending.cancel()
            with self._lock:
                self._tickets.remove(ticket)
                ticket.abandoned = True
                if ticket.worker:
                    ticket.worker.kill()

    def _answer(self, ticket: _Ticket, snapshot: Snapshot, job: Job) -> QueryResult:
        with self._damage.over(snapshot):
            return self._ask_worker(ticket, snapshot, job)

    def _ask_worker(self, ticket: _Ticket, snapshot: Snapshot, job: Job) -> QueryResult:
        try:
            with self._worker_for(ticket, job.directory if job.keep_open else None) as worker:
                result = worker.run(job)
                if job.directory is None:
                    remote = cast(RunsQueries, snapshot)
                    sendable = worker.call(remote.translator(job.query), job.limits.query_timeout)
                    return result._replace(body=remote.run(sendable, result.media_type, job.limits))
                return result
        except ChildStoppedError as stop:
            raise refusal(stop, job.limits) from None

    @contextmanager
    def _worker_for(self, ticket: _Ticket, directory: str | None) -> Iterator[Worker]:
        with self._lock:
            self._refuse_if_closed()
            if ticket.abandoned:
                raise WorkerLostError("The query's caller has left.")
            worker = ticket.worker = self._take(directory)
        try:
            yield worker
        finally:
            if not worker.usable:
                worker.wait()  # Giving back gigabytes takes a while, so do it outside the lock.
            with self._lock:
                ticket.worker = None
                if worker.usable and not worker.outdated and not self._closed:
                    self._idle.insert(len(self._idle) if directory else 0, worker)
                else:
                    self._replace(worker)

    def _take(self, directory: str | None) -> Worker:
        """The worker that last read this database; for a job that keeps nothing open, the one least in use."""
        self._replace_spent()
        if directory is None:
            return self._idle.pop(0) if self._idle else Worker()
        suited = [each for kept in (None, directory) for each in self._idle if each.directory == kept]
        if suited:
            self._idle.remove(worker := suited[-1])
        else:
            if self._idle:
                self._idle.pop(0).close()
            worker = Worker()
        worker.directory = directory
        return worker

    def _replace_spent(self) -> None:
        for worker in [worker for worker in self._idle if worker.outdated or not worker.usable]:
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


def _directory(snapshot: Snapshot) -> str | None:
    return None if hasattr(snapshot, "run") else str(cast(LocalSnapshot, snapshot).path)


def refusal(stop: ChildStoppedError, limits: Limits) -> ComputekgError:
    if stop.cause in ("time", "memory"):
        return limits.exceeded("query_timeout" if stop.cause == "time" else "query_memory_mb", "The query")
    if stop.cause == "stack":
        return QueryError("The query is nested or chained too deeply for the engine. Write it more flatly.")
    if stop.cause == "panic":
        return QueryError(f"The engine fails on this query ({stop}). Write it in another way.")
    return WorkerLostError(f"The worker that ran the query stopped ({stop}). Try again.")
