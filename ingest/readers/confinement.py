"""Reading in a capped child process."""

import gc
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from computekg.child import Child, ChildStoppedError
from computekg.errors import ComputekgError, InputError
from computekg.limits import MB, Limits

T = TypeVar("T")


class Confinement:
    """One child, started at the first call and used for all of an ingest's files."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._child: Child | None = None

    def run(self, work: Callable[[], T], file: str) -> T:
        """The result of `work`, which must pickle, or a refusal that names `file` and the limit."""
        try:
            self._child = self._child or Child()
            return self._child.call(partial(_read, work), self._limits.input_timeout, self._limits.input_memory_mb * MB)
        except ChildStoppedError as stop:
            self.close()
            raise self._refusal(stop, file) from None

    def close(self) -> None:
        if self._child:
            self._child.close()
        self._child = None

    def _refusal(self, stop: ChildStoppedError, file: str) -> ComputekgError:
        if stop.cause == "stack":
            return InputError(f"{file}: the file is nested too deeply to be read")
        if stop.cause in ("panic", "other"):
            return InputError(f"{file}: the file is damaged in a way that stopped its reader ({stop})")
        return self._limits.exceeded("input_timeout" if stop.cause == "time" else "input_memory_mb", f"Reading {file}")


def _read(work: Callable[[], T]) -> T:
    gc.collect()
    # Millions of statements hold no cycles, and looking for some would take as long as reading them.
    gc.disable()
    return work()
