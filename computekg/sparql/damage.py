"""Damage that comes after a snapshot was opened and checked. To the engine it can look like a runaway query."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from computekg.errors import ComputekgError, LimitError, StoreError
from computekg.store.disk import Damage, DamageError
from computekg.store.inventory import altered_files
from computekg.store.snapshots import LocalSnapshot

_REST_PER_SECOND_OF_CHECKING = 20


class DamageWatch:
    def __init__(self) -> None:
        self._found: WeakKeyDictionary[LocalSnapshot, Damage] = WeakKeyDictionary()
        self._next_check = 0.0

    @contextmanager
    def over(self, snapshot: object) -> Iterator[None]:
        """Blames a failed query on any altered file, and then refuses all others, which could lose rows."""
        if not isinstance(snapshot, LocalSnapshot):
            yield
            return
        self._refuse_if_damaged(snapshot)
        try:
            yield
        except DamageError as error:
            self._found[snapshot] = error.damage
            raise
        except ComputekgError as error:
            if isinstance(error, StoreError) or (isinstance(error, LimitError) and error.limit == "query_memory_mb"):
                self._check(snapshot)
                self._refuse_if_damaged(snapshot)
            raise

    def _check(self, snapshot: LocalSnapshot) -> None:
        if (began := time.monotonic()) >= self._next_check:
            if damage := next(altered_files(snapshot.folder), None):
                self._found[snapshot] = damage
            self._next_check = began + _REST_PER_SECOND_OF_CHECKING * (time.monotonic() - began)

    def _refuse_if_damaged(self, snapshot: LocalSnapshot) -> None:
        if damage := self._found.get(snapshot):
            raise DamageError(damage.path, damage.problem)
