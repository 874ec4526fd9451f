"""Writes wait their turn, and run one at a time in a process of their own."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import TYPE_CHECKING

from computekg.child import Child, ChildStoppedError
from computekg.limits import MB, Limits
from computekg.sparql.query import WorkerLostError

if TYPE_CHECKING:
    from computekg.service.writes.jobs import Written

_JOBS = "computekg.service.writes.jobs"
_MOST_KEPT_MEMORY = 768 * MB
_SECONDS_FOR_A_COMMIT = 24 * 3600

_log = logging.getLogger(__name__)


class WriteQueue:
    def __init__(self, limits: Limits) -> None:
        self.admitted = 0
        self._limits = limits
        self._thread = ThreadPoolExecutor(1, "write")
        self._writer: Child | None = None
        self._closed = False

    def start(self) -> None:
        """Start the writer now, so that the first write does not wait for its imports."""
        import_module(_JOBS)
        with suppress(ChildStoppedError):  # The first write tries again, and reports the cause.
            self._ready_writer()

    @contextmanager
    def place(self) -> Iterator[None]:
        """A place in the queue, taken before the body is read, so that the bodies on disk are bounded too."""
        if self.admitted > self._limits.waiting_writes:
            raise self._limits.exceeded("waiting_writes", "The queue")
        self.admitted += 1
        try:
            yield
        finally:
            self.admitted -= 1

    async def run(self, job: "Callable[[], Written]") -> "Written":
        """Cancelling this withdraws a write that still waits. One that has begun is carried through."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._run, job)

    def close(self) -> None:
        """A commit is all or nothing, so its process can be killed at any moment."""
        self._closed = True
        if self._writer:
            self._writer.kill()

    def _run(self, job: "Callable[[], Written]") -> "Written":
        if self._closed:
            raise WorkerLostError("The service is stopping, and this write was not made.")
        try:
            written = self._ready_writer().call(job, _SECONDS_FOR_A_COMMIT)
        except ChildStoppedError as stop:
            _log.error("The writer stopped: %s", str(stop) or stop.cause)
            raise WorkerLostError(
                "The writer was stopped, so the write was made whole or not at all. `computekg log` tells which."
            ) from None
        if written.memory > _MOST_KEPT_MEMORY and self._writer:
            self._writer.kill()
            self.start()
        return written

    def _ready_writer(self) -> Child:
        if self._writer is None or not self._writer.usable:
            if self._writer:
                self._writer.close()
            self._writer = Child(_JOBS)
        return self._writer
