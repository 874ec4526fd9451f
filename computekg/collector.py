"""Pausing Python's garbage collector."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collection() -> Iterator[None]:
    """A build makes millions of lasting objects, and the collector would walk them all again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if not gc.get_freeze_count():
                # This moves them to the oldest generation, without the walk that the next collection would make.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


class HiddenGarbage:
    """The collector does not count what is made during a pause, so by itself it would never free the cycles there."""

    def __init__(self, most_growth: float = 2) -> None:
        self._most_growth = most_growth
        self._blocks = 0

    def collect_if_grown(self) -> None:
        """If the heap has grown by its factor since the first call or the last collection, so that walks are rare."""
        if self._blocks and sys.getallocatedblocks() > self._most_growth * self._blocks:
            gc.collect()
            self._blocks = 0
        self._blocks = self._blocks or sys.getallocatedblocks()
