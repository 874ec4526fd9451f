"""Making a commit, and clearing away what no commit or reader needs. The caller holds the writer's lock."""

import secrets
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from computekg.errors import StoreError
from computekg.progress import Progress, silent
from computekg.store.backend import Dataset
from computekg.store.commits import Commit, manifest_of, read_commit
from computekg.store.disk import place, sync, writing
from computekg.store.layout import Layout, commit_of, names_in
from computekg.store.locks import remove_unless_pinned
from computekg.store.record import Record
from computekg.store.snapshots import build_snapshot
from computekg.store.tables import store_statements

KEPT_COMMITS = 50


class Writer:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    def commit(self, record: Record, dataset: Dataset, message: str, progress: Progress = silent) -> Commit:
        """Make `record`, and `dataset` as built from it, the store's state: all of it or nothing."""
        layout = self._layout
        history = layout.read_history()
        # Reading the manifest ensures that a damaged state is never buried under a new one.
        number = read_commit(layout, history[0]).number + 1 if history else 1
        prune(layout)
        try:
            return write_commit(layout, number, history, record, dataset, message, progress)
        finally:
            prune(layout)


def write_commit(
    layout: Layout,
    number: int,
    earlier: Sequence[str],
    record: Record,
    dataset: Dataset,
    message: str,
    progress: Progress,
) -> Commit:
    """Everything that the pointer will lead to is on the disk before the pointer moves."""
    commit_id = f"{number}-{secrets.token_hex(6)}"
    draft = layout.work / commit_id
    with writing(layout.root):
        tables = []
        for done, table in enumerate(record):
            progress("Storing the record", done, len(record))
            tables.append(replace(table, statements=store_statements(layout, table)))
        commit = Commit(commit_id, datetime.now(UTC).replace(microsecond=0), message, tuple(tables))
        manifest = manifest_of(commit)
        build_snapshot(draft, dataset, manifest, progress)
        draft.rename(layout.snapshots / commit_id)
        place(manifest, layout.manifest(commit_id), draft)
        for folder in (layout.tables, layout.snapshots, layout.commits):
            sync(folder)
        layout.move_pointer(commit_id, earlier[: KEPT_COMMITS - 1])
    with writing(layout.root, f"Commit {number} was made, but a power cut could still undo it."):
        sync(layout.root)
    return commit


def prune(layout: Layout) -> None:
    """Keep the current and pinned snapshots, their records, and the records of the latest commits.

    A failure here loses nothing and is no failure of the commit; the next one tries again. In particular,
    a damaged manifest stops the pruning of tables, since it is not known which ones it needs.
    """
    empty_work(layout)
    with suppress(OSError, StoreError):
        # The pointer must be durable before the state that it left is removed.
        sync(layout.root)
        history = layout.read_history()
        for name in layout.snapshot_names():
            if commit_of(name) not in history[:1]:
                remove_unless_pinned(layout.snapshots / name)
        for commit_id in set(layout.commit_ids()) - {*history, *layout.snapshot_ids()}:
            layout.manifest(commit_id).unlink()
        needed = {digest for commit_id in layout.commit_ids() for digest in read_commit(layout, commit_id).digests}
        for digest in set(layout.table_digests()) - needed:
            layout.table(digest).unlink()


def empty_work(layout: Layout) -> None:
    for name in names_in(layout.work):
        path = layout.work / name
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
