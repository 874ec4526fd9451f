"""The embedded store: a directory of commits, with a snapshot of the newest. See docs/store-format.md."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from computekg.errors import NotFoundError, StoreError
from computekg.progress import Progress, silent
from computekg.store.commits import Commit, read_commit
from computekg.store.disk import Damage, DamageError, sync, writing
from computekg.store.layout import Layout, commit_number
from computekg.store.locks import writer_lock
from computekg.store.rebuilding import Build, open_rebuilt
from computekg.store.record import Record
from computekg.store.repair import repair, survey
from computekg.store.rules import rules_version
from computekg.store.snapshots import LocalSnapshot, rules_of
from computekg.store.writer import Writer

__all__ = ["Commit", "Damage", "LocalSnapshot", "LocalStore", "Writer"]

WAIT_SECONDS = 60.0


class LocalStore:
    """Reading needs no write access and never waits for a writer.

    `build` rebuilds a snapshot that other rules made. Without it, such a snapshot is read as it is.
    """

    def __init__(self, directory: Path, build: Build | None = None, progress: Progress = silent) -> None:
        self._build = build
        self._progress = progress
        self.directory = Path(directory).absolute()
        self._layout = Layout(self.directory)

    def exists(self) -> bool:
        """Whether there is a commit. A directory that holds something else, or a newer format, is an error."""
        return self._layout.is_marked() and self._layout.read_pointer() is not None

    def current_id(self) -> str:
        current = self._layout.read_pointer() if self._layout.is_marked() else None
        if current is None:
            raise self._absent()
        return current

    def open_snapshot(self) -> LocalSnapshot:
        while True:
            current = self.current_id()
            try:
                return self._open(current)
            except DamageError:
                # Between our reading the pointer and pinning, a writer may have moved on and pruned.
                if self.current_id() == current:
                    raise

    def _open(self, commit_id: str) -> LocalSnapshot:
        layout, own = self._layout, self._layout.snapshots / commit_id
        if self._build is None or rules_of(own) == rules_version():
            return LocalSnapshot(layout, own)
        return open_rebuilt(layout, commit_id, partial(read_commit, layout, commit_id), self._build, self._progress)

    def log(self) -> list[Commit]:
        """The commits whose records are kept, newest first."""
        commits = []
        for commit_id in self._history():
            try:
                commits.append(read_commit(self._layout, commit_id))
            except DamageError:
                if commit_id in self._history():  # Otherwise it has just been pruned.
                    raise
        return commits

    def record(self, number: int | None = None) -> Record:
        """The record at a commit, by default the current one. Before the first commit it is empty."""
        history = self._history()
        if number is None:
            return read_commit(self._layout, history[0]).tables if history else ()
        for commit_id in history:
            if commit_number(commit_id) == number:
                return read_commit(self._layout, commit_id).tables
        kept = f"commits {commit_number(history[-1])} to {commit_number(history[0])}" if history else "no commits"
        raise NotFoundError(f"There is no commit {number}: the history has {kept}.")

    @contextmanager
    def writer(self, wait: float = WAIT_SECONDS, progress: Progress = silent) -> Iterator[Writer]:
        """Become the one writer, waiting up to `wait` seconds for another to finish."""
        layout = self._layout
        layout.is_marked()  # Refuse a directory that is not ours before leaving a lock file in it.
        with writer_lock(layout.lock, wait, progress):
            with writing(self.directory):
                if not layout.is_marked():
                    layout.mark()
                    with suppress(PermissionError):  # The parent may be closed to us.
                        sync(self.directory.parent)
                layout.make_folders()
                if layout.read_pointer() is None:
                    layout.move_pointer(None)
                    sync(self.directory)
            yield Writer(layout)

    def verify(self) -> list[Damage]:
        """Check every file that the store needs against its checksum."""
        self._require_store()
        while True:
            found = survey(self._layout)
            # What a writer pruned while we looked is not damage, so a finding must hold twice.
            if not found.damage or survey(self._layout).damage == found.damage:
                return found.damage

    def repair(self, build: Build, wait: float = WAIT_SECONDS, progress: Progress = silent) -> list[str]:
        """Mend whatever `verify` finds, and say in sentences what was done and lost; none if all was whole."""
        self._require_store()
        with writer_lock(self._layout.lock, wait, progress):
            return repair(self._layout, build, progress)

    def _history(self) -> list[str]:
        return self._layout.read_history() if self._layout.is_marked() else []

    def _require_store(self) -> None:
        with suppress(DamageError):
            if not self.exists():
                raise self._absent()

    def _absent(self) -> StoreError:
        return StoreError(f"There is no store at {self.directory}. Make one with `computekg init`.")
