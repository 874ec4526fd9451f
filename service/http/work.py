"""Runs REST's answers and the pages in threads, under the limits on queries.

Each route has its own few threads, so a dear question holds up no other route. Work that proves slow moves to a lane
that all routes share, so it holds up no quick request to its own route either. If that lane is full, the work is
stopped and begun again in its turn, which is safe since an answer changes nothing.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Generic, ParamSpec, TypeVar

from fastapi import Request, Response

from computekg.confinement import memory_in_use
from computekg.errors import LimitError
from computekg.limits import MB, Limits
from computekg.service.http.interruptible import Interruptible
from computekg.sparql.query import WorkerLostError

Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")

# Threads share one interpreter, so more at once would end no sooner, and would slow the lookups beside them.
_AT_ONCE = 2
_SECONDS_UNTIL_SLOW = 0.25
_SECONDS_BETWEEN_CHECKS = 0.05
_SHORTEST_PATIENCE = 10.0
_MOST_THREADS = 256


async def bounded(
    request: Request, call: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """The call's result, or a LimitError. Cancelling this stops the work."""
    work: Work = request.app.state.work
    result = await work.run(getattr(request.scope.get("route"), "path", ""), partial(call, *args, **kwargs))
    if isinstance(result, Response):
        require_size(len(result.body), work.limits)
    return result


def require_size(size: int, limits: Limits) -> None:
    if size > limits.result_size_mb * MB:
        raise limits.exceeded("result_size_mb", "The answer")


class _Attempt(Generic[Result]):
    """One run of a call. It keeps its place in a lane until its thread has really ended."""

    def __init__(self, call: Callable[[], Result], lane: asyncio.Semaphore, threads: ThreadPoolExecutor) -> None:
        self._loop = asyncio.get_running_loop()
        self._call, self._lane = Interruptible(call), lane
        self.began = self._loop.time()
        self.outcome = self._loop.run_in_executor(threads, self._call.run)
        self.outcome.add_done_callback(self._ended)

    def move_to(self, lane: asyncio.Semaphore) -> None:
        self._lane.release()
        self._lane = lane

    def stop(self) -> None:
        if not self.outcome.done():
            self._call.stop()
            self._loop.call_later(_SECONDS_BETWEEN_CHECKS, self.stop)

    def _ended(self, outcome: asyncio.Future[tuple[Result] | None]) -> None:
        self._lane.release()
        outcome.exception()  # Marks it as seen, in case the client has left.


class Work:
    """Used on the event loop only."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.running = self.waiting = 0
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "answer")
        self._lanes: dict[str, asyncio.Semaphore] = defaultdict(partial(asyncio.Semaphore, _AT_ONCE))
        self._slow_lane = asyncio.Semaphore(_AT_ONCE)
        self._closed = False

    async def run(self, route: str, call: Callable[[], Result]) -> Result:
        outcome = await self._attempt(call, self._lanes[route]) or await self._attempt(call, self._slow_lane)
        assert outcome, "work in the slow lane is never put off"
        return outcome[0]

    def close(self) -> None:
        self._closed = True

    async def _attempt(self, call: Callable[[], Result], lane: asyncio.Semaphore) -> tuple[Result] | None:
        """None if the work proved slow and must wait for the slow lane."""
        await self._enter(lane)
        attempt = _Attempt(call, lane, self._threads)
        self.running += 1
        attempt.outcome.add_done_callback(self._count_end)
        try:
            await asyncio.wait([attempt.outcome], timeout=min(_SECONDS_UNTIL_SLOW, self.limits.query_timeout))
            if not attempt.outcome.done() and lane is not self._slow_lane:
                if self._slow_lane.locked():
                    return None
                await self._slow_lane.acquire()
                attempt.move_to(self._slow_lane)
            return attempt.outcome.result() if attempt.outcome.done() else await self._watch(attempt)
        finally:
            attempt.stop()

    def _count_end(self, outcome: object) -> None:
        self.running -= 1

    async def _enter(self, lane: asyncio.Semaphore) -> None:
        if not lane.locked():
            await lane.acquire()
            return
        if self.waiting >= self.limits.waiting_queries:
            raise self.limits.exceeded("waiting_queries", "The queue")
        patience = max(2 * self.limits.query_timeout, _SHORTEST_PATIENCE)
        self.waiting += 1
        try:
            async with asyncio.timeout(patience):
                await lane.acquire()
        except TimeoutError:
            message = f"The request waited {patience:g} s behind other slow requests. Try again."
            raise LimitError(message, "waiting_queries") from None
        finally:
            self.waiting -= 1

    async def _watch(self, attempt: _Attempt[Result]) -> tuple[Result] | None:
        """Threads share their memory, so the limit on memory is on the growth of the whole server."""
        loop, most_memory = asyncio.get_running_loop(), memory_in_use() + self.limits.query_memory_mb * MB
        while not attempt.outcome.done():
            if loop.time() - attempt.began >= self.limits.query_timeout:
                raise self.limits.exceeded("query_timeout", "The request")
            if memory_in_use() > most_memory:
                raise self.limits.exceeded("query_memory_mb", "The request")
            if self._closed:
                raise WorkerLostError("The service is stopping.")
            await asyncio.wait([attempt.outcome], timeout=_SECONDS_BETWEEN_CHECKS)
        return attempt.outcome.result()
