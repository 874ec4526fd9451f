"""One worker process, as its parent sees it."""

import os
import pickle
import selectors
import signal
import subprocess
import sys
from contextlib import suppress
from typing import IO, cast

from computekg.errors import ComputekgError, QueryError
from computekg.limits import UNDER_A_MEMORY_CAP, Limits
from computekg.sparql.query import Job, Outcome, Overrun, QueryResult, WorkerLostError

_SECONDS_TO_START = 60
_LONGEST_WAIT = 1e6


class Worker:
    """Used by one thread at a time; only `kill` may be called from another."""

    def __init__(self, limits: Limits) -> None:
        self.snapshot: str | None = None
        """The id of the snapshot that the process has open."""
        self._limits = limits
        self._ready = False
        self._spent = False
        their_end, self._lifeline = os.pipe()
        try:
            # In a session of its own, so that Ctrl-C reaches only the parent, which then stops it.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "computekg.sparql.worker", str(their_end)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[their_end],
                start_new_session=True,
                env=os.environ | UNDER_A_MEMORY_CAP | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
        except OSError as error:
            os.close(self._lifeline)
            raise WorkerLostError(f"A query worker could not be started: {error}.") from None
        finally:
            os.close(their_end)
        self._jobs = cast(IO[bytes], self._process.stdin)
        self._outcomes = cast(IO[bytes], self._process.stdout)
        self._last_words = cast(IO[bytes], self._process.stderr)
        self._arrivals = selectors.DefaultSelector()
        self._arrivals.register(self._outcomes, selectors.EVENT_READ)

    @property
    def usable(self) -> bool:
        return not self._spent and self._process.poll() is None

    def run(self, job: Job) -> QueryResult:
        self.snapshot = job.snapshot
        try:
            if not self._ready:
                self._exchange(self._limits, _SECONDS_TO_START)
                self._ready = True
            result, bloated = cast(Outcome, self._exchange(job, self._limits.query_timeout))
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise self._cause_of_death() from None
        if bloated:
            self.kill()
        if isinstance(result, Overrun):
            raise self._limits.exceeded(result.limit, "The query")
        if isinstance(result, ComputekgError):
            raise result
        return result

    def kill(self) -> None:
        self._spent = True
        self._process.kill()

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self.wait()
        self._arrivals.close()
        os.close(self._lifeline)
        for pipe in (self._jobs, self._outcomes, self._last_words):
            with suppress(BrokenPipeError):
                pipe.close()

    def _exchange(self, message: Limits | Job, seconds: float) -> object:
        pickle.dump(message, self._jobs, pickle.HIGHEST_PROTOCOL)
        self._jobs.flush()
        if not self._arrivals.select(min(seconds, _LONGEST_WAIT)):
            self.kill()
            raise self._limits.exceeded("query_timeout", "The query")
        return pickle.load(self._outcomes)

    def _cause_of_death(self) -> ComputekgError:
        self._spent = True
        last_words = self._last_words.read().decode(errors="replace").strip()
        status = self._process.wait()
        if any(sign in last_words for sign in ("memory allocation of", "bad_alloc", "MemoryError")):
            return self._limits.exceeded("query_memory_mb", "The query")
        if status == -signal.SIGALRM:
            return self._limits.exceeded("query_timeout", "The query")
        if status in (-signal.SIGSEGV, -signal.SIGBUS):
            return QueryError("The query is nested or chained too deeply for the engine. Write it more flatly.")
        cause = last_words.splitlines()[-1] if last_words else f"status {status}"
        return WorkerLostError(f"The worker that ran the query stopped ({cause}). Try again.")
