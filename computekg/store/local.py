"""The embedded store: a directory of commits, with a snapshot of the newest. See docs/store-format.md."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from computekg.errors import NotFoundError, StoreError
from computekg.progress import Progress, silent
from computekg.store.commits import Commit, manifest_of, read_commit
from computekg.store.disk import Damage, DamageError, sync, writing
from computekg.store.inventory import rules_of
from computekg.store.layout import Layout, commit_number, is_commit_id
from computekg.store.locks import writer_lock
from computekg.store.rebuilding import Build, open_rebuilt
from computekg.store.record import Record
from computekg.store.repair import repair, survey
from computekg.store.rules import rules_version
from computekg.store.snapshots import LocalSnapshot
from computekg.store.tags import Tag, read_tag, readable_tags, tag_names
from computekg.store.writer import Writer

if TYPE_CHECKING:
    from computekg.store.loading import Previous
    from computekg.store.numbered import NumberedDataset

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

    def open_at(self, point: str | int) -> LocalSnapshot:
        """The snapshot of a tag, or of a kept commit by its number or id. One that is not there is built."""
        if not self._is_tag(point):
            return self._open(self.commit_at(point).id, may_be_missing=True)
        tag = self.tag(str(point))
        snapshot = self._open(tag.commit.id, tag, may_be_missing=True)
        snapshot.tag = tag
        return snapshot

    def _open(self, commit_id: str, tag: Tag | None = None, may_be_missing: bool = False) -> LocalSnapshot:
        layout, own, build = self._layout, self._layout.snapshots / commit_id, self._build
        tables = Layout(layout.tags / tag.name) if tag else layout
        if build is None or ((own.exists() or not may_be_missing) and rules_of(own) == rules_version()):
            return LocalSnapshot(tables, own)

        def write(folder: Path) -> None:
            from computekg.store.loading import build_snapshot
            from computekg.store.numbered import NumberedDataset

            commit = tag.commit if tag else read_commit(layout, commit_id)
            graphs = NumberedDataset.of(build(commit.tables))
            build_snapshot(folder, graphs, manifest_of(commit), self._progress, self.previous(graphs))

        # The release that made a tag can then still answer from the very snapshot that was cited.
        spared = [f"{commit_id}.{each.rules}" for each in readable_tags(layout)]
        return open_rebuilt(layout, commit_id, tables, write, spared)

    def previous(self, graphs: "NumberedDataset") -> "Previous | None":
        """The current snapshot, to compare with these graphs; None if it is outdated, damaged or not there."""
        from computekg.store.loading import Previous

        names = [name for current in self._history()[:1] for name in (current, f"{current}.{rules_version()}")]
        found = (Previous.read(self._layout.snapshots / name, graphs.numbering) for name in names)
        return next(filter(None, found), None)

    def tags(self) -> list[Tag]:
        """The newest first."""
        tags = []
        for name in tag_names(self._layout):
            with suppress(NotFoundError):  # It has just been deleted.
                tags.append(self.tag(name))
        return sorted(tags, key=lambda tag: (tag.time, tag.commit.number), reverse=True)

    def tag(self, name: str) -> Tag:
        return read_tag(self._layout, name)

    def commit_at(self, point: str | int) -> Commit:
        """By a tag, a number or an id."""
        if self._is_tag(point):
            return self.tag(str(point)).commit
        history = self._history()
        for commit_id in history:
            if commit_id == point or str(commit_number(commit_id)) == str(point).lstrip("0"):
                return read_commit(self._layout, commit_id)
        kept = f"commits {commit_number(history[-1])} to {commit_number(history[0])}" if history else "no commits"
        raise NotFoundError(f"There is no commit {point!s:.200}: the history has {kept}.")

    def has_in_history(self, commit: Commit) -> bool:
        """A tag's commit may have been pruned, or be another store's, so that its number means nothing here."""
        return commit.id in self._history()

    def ends_of_diff(self, before: str | int | None, after: str | int | None) -> tuple[str | None, str | None]:
        """By default the newest commit, and the one before `after`. None is commit 0, the empty graph."""
        after = self.current_id() if after is None else after
        if before is None and after not in (0, "0"):
            if not self.has_in_history(commit := self.commit_at(after)):
                raise NotFoundError(f"The commit before the tag {after} is not in the history. Name both ends.")
            before = commit.number - 1
        return None if before in (None, 0, "0") else str(before), None if after in (0, "0") else str(after)

    @staticmethod
    def _is_tag(point: str | int) -> bool:
        return isinstance(point, str) and not (point.removeprefix("-").isdecimal() or is_commit_id(point))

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
        if number is not None:
            return self.commit_at(number).tables
        history = self._history()
        return read_commit(self._layout, history[0]).tables if history else ()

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
