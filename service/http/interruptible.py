"""A call in a thread that another thread can stop at any line, as Ctrl-C stops the main one."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Generic, TypeVar

Result = TypeVar("Result")


class _Interrupt(BaseException):
    """Not an `Exception`, so that no handler in the stopped code takes it for a fault."""


class Interruptible(Generic[Result]):
    """The call must publish shared state only when that is complete, which concurrent threads need in any case."""

    def __init__(self, call: Callable[[], Result]) -> None:
        self._call = call
        self._lock = threading.Lock()
        self._thread: int | None = None
        self._stopped = False

    def run(self) -> tuple[Result] | None:
        """None if it was stopped. The interrupt ends here, since Oxigraph's iterators must die in their own thread."""
        try:
            try:
                self._thread = threading.get_ident()
                return None if self._stopped else (self._call(),)
            finally:
                self._thread = None
                with self._lock:
                    if self._stopped:
                        # A late interrupt would hit this thread's next call, so replace it by one that arrives now.
                        # Withdrawing it would leave CPython's pending flag set, on which a traced 3.11 spins for ever.
                        _interrupt(threading.get_ident())
        except _Interrupt:
            return None
        except Exception as error:
            # The caller keeps the error in a reference cycle, which would hold a refused answer until a collection.
            traceback.clear_frames(error.__traceback__)
            raise

    def stop(self) -> None:
        """Repeat it until `run` returns: a destructor can swallow the interrupt, and an import is left to finish."""
        with self._lock:
            self._stopped = True
            if (thread := self._thread) is not None and not _is_importing(thread):
                _interrupt(thread)


def _interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Interrupt))


def _is_importing(thread: int) -> bool:
    frames = traceback.walk_stack(sys._current_frames()[thread])
    return any(frame.f_code.co_filename.startswith("<frozen importlib") for frame, _ in frames)
