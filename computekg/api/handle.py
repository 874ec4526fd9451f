"""The store behind the API: where it is, and its newest snapshot."""

import os
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, Self

from platformdirs import user_data_path

from computekg.errors import ParameterError
from computekg.limits import Limits
from computekg.progress import Progress, silent
from computekg.session import Session
from computekg.sparql.pool import QueryPool
from computekg.store.backend import Dataset
from computekg.store.local import LocalSnapshot, LocalStore
from computekg.store.record import Record

if TYPE_CHECKING:
    from computekg.ingest.commit import Committer

PathName = str | os.PathLike[str]


class Handle:
    def __init__(
        self, directory: PathName | None, progress: Progress = silent, say: Callable[[str], None] | None = None
    ) -> None:
        chosen = (
            directory or os.environ.get("COMPUTEKG_STORE") or user_data_path("computekg", appauthor=False) / "store"
        )
        self.directory = Path(chosen).expanduser().absolute()
        self._local = LocalStore(self.directory, self._rebuild, progress)
        self._progress = progress
        self._say = say or (lambda message: None)
        self._open: Session | None = None
        self._opened_by = os.getpid()
        self._at: str | None = None
        self._last_view: Self | None = None

    def _read_at(self, tag: str | int | None) -> Self:
        """The same store as of a tag or a kept commit, for reading. None gives this very object."""
        if tag is None or str(tag) == self._at:
            return self
        if self._last_view is None or self._last_view._at != str(tag):
            if self._last_view:
                self._last_view.close()
            self._last_view = self._view(str(tag))
        return self._last_view

    def _view(self, point: str) -> Self:
        view = copy(self)
        view._at, view._open, view._last_view = point, None, None
        return view

    def close(self) -> None:
        """Lets go of the snapshot, so that it can be pruned. A later call opens one again."""
        if self._open is not None:
            self._open.close()
        self._open = None
        if self._last_view:
            self._last_view.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _store(self) -> LocalStore:
        if self._at is None and not self._local.exists() and self._committer().create():
            self._say(f"Created a store with the starter catalogue at {self.directory}")
        return self._local

    def _committer(self, limits: Limits | None = None) -> "Committer":
        # Reading commands must start quickly, so the build and the index are imported on first use.
        from computekg.ingest.commit import Committer

        self._require_current()
        self.close()
        return Committer(self._local, self._progress, limits=limits)

    def _require_current(self) -> None:
        if self._at is not None:
            raise ParameterError("at", "this is for reading only; leave it out here")

    def _rebuild(self, record: Record) -> Dataset:
        from computekg.ingest.upgrading import rebuild

        # The user hears of it when the current graph is rebuilt, and not for a tag's or an earlier commit's.
        return rebuild(record, self._progress, self._say if record == self._local.record() else lambda note: None)

    def _session(self) -> Session:
        store = self._store()
        if self._opened_by != os.getpid():  # A fork has none of the pool's threads and workers.
            self._open, self._opened_by = None, os.getpid()
        wanted = store.current_id() if self._at is None else store.commit_at(self._at).id
        if self._open is None or self._open.snapshot.id != wanted:
            self.close()
            self._open = Session(self._snapshot(), QueryPool(Limits(), os.cpu_count() or 1))
        return self._open

    def _snapshot(self) -> LocalSnapshot:
        if self._at is None:
            return self._store().open_snapshot()
        snapshot = self._store().open_at(self._at)
        if tag := snapshot.tag:
            self._say(f"At the tag {tag.name}, record fingerprint {tag.fingerprint[:16]}. {tag.note or ''}".rstrip())
        return snapshot
