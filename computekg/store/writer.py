"""Making a commit, and clearing away what no commit or reader needs. The caller holds the writer's lock."""

import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from computekg.errors import ParameterError, StoreError
from computekg.progress import Progress, silent
from computekg.store.backend import Dataset
from computekg.store.commits import Commit, manifest_of, read_commit
from computekg.store.disk import place, sync, writing
from computekg.store.layout import Layout, commit_of, names_in
from computekg.store.locks import remove_unless_pinned
from computekg.store.record import Record
from computekg.store.rules import rules_version
from computekg.store.tables import store_statements
from computekg.store.tags import (
    Tag,
    read_tag,
    readable_tags,
    record_fingerprint,
    require_tag,
    require_valid_name,
    tag_names,
    write_tag,
)

if TYPE_CHECKING:
    from computekg.store.loading import Previous

KEPT_COMMITS = 50


class Writer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def commit(
        self,
        record: Record,
        dataset: Dataset,
        message: str,
        progress: Progress = silent,
        previous: "Previous | None" = None,
        rolled_back_to: int | None = None,
    ) -> Commit:
        """Make `record`, and `dataset` as built from it, the store's state: all of it or nothing.

        With `previous`, a small change is applied to a copy of that snapshot.
        """
        layout = self._layout
        history = layout.read_history()
        # Reading the manifest ensures that a damaged state is never buried under a new one.
        number = read_commit(layout, history[0]).number + 1 if history else 1
        prune(layout)
        try:
            return write_commit(layout, number, history, record, dataset, message, progress, previous, rolled_back_to)
        finally:
            prune(layout)

    def tag(self, name: str, commit: Commit) -> Tag:
        """A name never moves to another commit unless it is deleted first, as someone may have cited it."""
        if held := self._tag_in_use(name, commit):
            return held
        tag = Tag(name, commit, _now(), rules_version(), record_fingerprint(commit.tables))
        self._keep(tag)
        return tag

    def restore(self, tag: Tag) -> bool:
        """Adds a tag from a backup, whose commit may be another store's. False if it is here already."""
        if self._tag_in_use(tag.name, tag.commit):
            return False
        self._keep(tag)
        return True

    def _tag_in_use(self, name: str, commit: Commit) -> Tag | None:
        """The tag, if the commit has it already. A name that is not free for the commit is refused."""
        require_valid_name(name)
        # Some file systems do not tell letter cases apart.
        for taken in (taken for taken in tag_names(self._layout) if taken.lower() == name.lower()):
            held = read_tag(self._layout, taken)
            if (held.name, held.commit.id) != (name, commit.id):
                advice = f"Choose another name, or run `computekg tag --delete {taken}`"
                raise ParameterError("name", f"'{taken}' names commit {held.commit.number} already. {advice}")
            return held
        return None

    def _keep(self, tag: Tag) -> None:
        layout = self._layout
        empty_work(layout)
        try:
            with writing(layout.root):
                layout.upgrade()
                write_tag(layout, tag)
            with writing(layout.root, f"The tag {tag.name} was made, but a power cut could still undo it."):
                sync(layout.tags)
        finally:
            empty_work(layout)

    def untag(self, name: str) -> None:
        layout = self._layout
        require_tag(layout, name)
        empty_work(layout)
        with writing(layout.root):
            (layout.tags / name).rename(layout.work / f"tag-{name}")
        with writing(layout.root, f"The tag {name} was deleted, but a power cut could still bring it back."):
            sync(layout.tags)
        prune(layout)


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def write_commit(
    layout: Layout,
    number: int,
    earlier: Sequence[str],
    record: Record,
    dataset: Dataset,
    message: str,
    progress: Progress,
    previous: "Previous | None" = None,
    rolled_back_to: int | None = None,
) -> Commit:
    """Everything that the pointer will lead to is on the disk before the pointer moves."""
    from computekg.store.loading import build_snapshot  # Readers do without NumPy, which is slow to import.

    commit_id = f"{number}-{secrets.token_hex(6)}"
    draft = layout.work / commit_id
    with writing(layout.root):
        tables = []
        for done, table in enumerate(record):
            progress("Storing the record", done, len(record))
            tables.append(replace(table, statements=store_statements(layout, table)))
        commit = Commit(commit_id, _now(), message, tuple(tables), rolled_back_to)
        manifest = manifest_of(commit)
        build_snapshot(draft, dataset, manifest, progress, previous)
        draft.rename(layout.snapshots / commit_id)
        place(manifest, layout.manifest(commit_id), draft)
        for folder in (layout.tables, layout.snapshots, layout.commits):
            sync(folder)
        layout.upgrade()
        layout.move_pointer(commit_id, earlier[: KEPT_COMMITS - 1])
    with writing(layout.root, f"Commit {number} was made, but a power cut could still undo it."):
        sync(layout.root)
    return commit


def prune(layout: Layout) -> None:
    """Keep the current, tagged and pinned snapshots, their records, and the records of the latest commits.

    A failure here loses nothing and is no failure of the commit; the next one tries again. In particular,
    a damaged manifest stops the pruning of tables, since it is not known which ones it needs.
    """
    empty_work(layout)
    with suppress(OSError, StoreError):
        # The pointer must be durable before the state that it left is removed.
        sync(layout.root)
        history = layout.read_history()
        kept = {*history[:1], *(tag.commit.id for tag in readable_tags(layout))}
        for name in layout.snapshot_names():
            if commit_of(name) not in kept:
                remove_unless_pinned(layout.snapshots / name)
        for commit_id in set(layout.commit_ids()) - {*history, *layout.snapshot_ids()}:
            layout.manifest(commit_id).unlink()
        unneeded = set(layout.table_digests())
        for commit_id in layout.commit_ids():
            if unneeded:  # The manifests of a thousand sources are slow to read.
                unneeded -= read_commit(layout, commit_id).digests
        for digest in unneeded:
            layout.table(digest).unlink()


def empty_work(layout: Layout) -> None:
    for name in names_in(layout.work):
        path = layout.work / name
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
