"""A capped child process, as its parent sees it. It can be killed where code in Rust or C cannot be interrupted."""

import os
import pickle
import selectors
import signal
import subprocess
import sys
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import IO, Literal, TypeVar, cast

from computekg.confinement import OUT_OF_MEMORY
from computekg.errors import ComputekgError

T = TypeVar("T")

_SECONDS_TO_START = 60
_LONGEST_WAIT = 1e6
_SIGNS_OF_NO_MEMORY = (
    *("memory allocation", "allocate memory", "bad_alloc", "capacity overflow", "failed to map"),
    "MemoryError",
    "PyObject pointer is null",  # Rust's panic when Python cannot allocate an object for it.
)


class ChildStoppedError(Exception):
    """The child is gone. Its caller words the cause; the message is the child's own account."""

    def __init__(
        self, cause: Literal["time", "memory", "stack", "killed", "panic", "other"], account: str = ""
    ) -> None:
        super().__init__(account)
        self.cause = cause


class Child:
    """Runs calls one at a time, with no network. Used by one thread at a time; only `kill` may come from another."""

    def __init__(self, preload: str = "computekg") -> None:
        """`preload` is a module that the child imports while it starts."""
        self._ready = self._spent = False
        self._stderr = b""
        their_end, lifeline = os.pipe()
        self._cut_lifeline = weakref.finalize(self, os.close, lifeline)
        # Rust deadlocks if it runs out of memory while it prints a backtrace.
        environment = {"RUST_BACKTRACE": "0", "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        try:
            # In a session of its own, so that Ctrl-C reaches only the parent, which then stops it.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "computekg.confinement", str(their_end), preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[their_end],
                start_new_session=True,
                env=os.environ | environment,
            )
        except OSError as error:
            raise ChildStoppedError("other", f"it could not be started: {error}") from None
        finally:
            os.close(their_end)
        self._calls = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._complaints = cast(IO[bytes], self._process.stderr)
        self._arrivals = selectors.PollSelector()
        for pipe in (self._replies, self._complaints):
            self._arrivals.register(pipe, selectors.EVENT_READ)
        self._end = weakref.finalize(self, _end, self._process)

    @property
    def usable(self) -> bool:
        return not self._spent and self._process.poll() is None

    def call(self, work: Callable[[], T], seconds: float, memory: float | None = None) -> T:
        """What `work` returns, or the ComputekgError that it raises. `work` must pickle.

        `memory` caps the child's whole data segment, in bytes, from this call on.
        """
        try:
            if not self._ready:
                if unconfined := self._receive(_SECONDS_TO_START):
                    _warn_once(str(unconfined))
                self._ready = True
            self._stderr = b""
            pickle.dump((work, seconds, memory), self._calls, pickle.HIGHEST_PROTOCOL)
            self._calls.flush()
            reply = self._receive(seconds)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise self._cause_of_death() from None
        if isinstance(reply, ComputekgError):
            raise reply
        return cast(T, reply)

    def kill(self) -> None:
        self._spent = True
        self._process.kill()

    def wait(self) -> None:
        self._process.wait()

    def close(self) -> None:
        self._spent = True
        self._end()
        self._cut_lifeline()

    def _receive(self, seconds: float) -> object:
        deadline = time.monotonic() + min(seconds, _LONGEST_WAIT)
        while (left := deadline - time.monotonic()) > 0 and (arrivals := self._arrivals.select(left)):
            if any(key.fileobj is self._replies for key, _ in arrivals):
                return pickle.load(self._replies)
            # A full pipe would stall the child.
            self._stderr = self._stderr[-65536:] + os.read(self._complaints.fileno(), 65536)
        self.kill()
        raise ChildStoppedError("time")

    def _cause_of_death(self) -> ChildStoppedError:
        self._spent = True
        stderr = (self._stderr + self._complaints.read()).decode(errors="replace")
        status = self._process.wait()
        if status == OUT_OF_MEMORY or any(sign in stderr for sign in _SIGNS_OF_NO_MEMORY):
            return ChildStoppedError("memory")
        if status == -signal.SIGALRM:
            return ChildStoppedError("time")
        if status in (-signal.SIGSEGV, -signal.SIGBUS) or "overflowed its stack" in stderr:
            return ChildStoppedError("stack")
        lines = [line for line in stderr.splitlines() if line.strip() and not line.startswith("note: ")]
        account = lines[-1][:200] if lines else f"status {status}"
        if "panicked at" in stderr:
            return ChildStoppedError("panic", account)
        return ChildStoppedError("killed" if status == -signal.SIGKILL else "other", account)


@cache
def _warn_once(cause: str) -> None:
    import logging  # Slow to import, and seldom needed.

    logging.getLogger(__name__).warning(
        "Child processes can open sockets, since their seccomp filter was not installed: %s. SERVICE is still refused.",
        cause,
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(BrokenPipeError), process:
        pass
