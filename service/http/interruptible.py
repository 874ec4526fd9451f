"""A call in a thread that another thread can stop at any line, as Ctrl-C stops the main one."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Callable
from operator import itemgetter
from types import FrameType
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
        self._held_frames: set[FrameType] = set()
        """Those that `stop` has seen, for `run` to drop: the last thread to drop a frame frees its variables."""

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
            self._held_frames.clear()
            return None
        except Exception as error:
            # The caller keeps the error in a reference cycle, which would hold a refused answer until a collection.
            traceback.clear_frames(error.__traceback__)
            raise

    def stop(self) -> None:
        """Repeat it until `run` returns: a destructor can swallow the interrupt, and an import is left to finish."""
        with self._lock:
            self._stopped = True
            if (thread := self._thread) is not None and not any(map(_is_importing, self._hold_frames(thread))):
                _interrupt(thread)

    def _hold_frames(self, thread: int) -> list[FrameType]:
        """Keep the list in no variable: once the lock is free, `run` must be the last to drop the frames."""
        frames = [frame for frame, _ in traceback.walk_stack(_innermost_frame(thread))]
        self._held_frames.update(frames)
        return frames


def _is_importing(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")


def _interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Interrupt))


def _innermost_frame(thread: int) -> FrameType:
    """In one call into C, so that no other thread runs, and finishes a frame, while this one holds them all."""
    frame: FrameType = next(map(itemgetter(thread), iter(sys._current_frames, None)))
    return frame
