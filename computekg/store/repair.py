"""Finding damage, and rebuilding from the record without deleting what may be the only copy of a fact."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from computekg.errors import StoreError
from computekg.progress import Progress
from computekg.store.backend import Dataset
from computekg.store.commits import Commit, manifest_of, read_commit, stored
from computekg.store.disk import ALTERED, Damage, DamageError, checksum, link_or_copy, place, sync, writing
from computekg.store.layout import Layout, commit_number, commit_of
from computekg.store.locks import pin
from computekg.store.record import Record, Table
from computekg.store.rules import rules_version
from computekg.store.snapshots import MANIFEST_COPY, snapshot_damage
from computekg.store.tag_repair import mend_tags, tag_damage
from computekg.store.tags import readable_tags, tag_names
from computekg.store.writer import empty_work, prune, write_commit


@dataclass
class Survey:
    """What is whole in a store, and what is not."""

    damage: list[Damage] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    """The pointer's history, the current commit first; if the pointer is damaged, every commit in sight."""
    commits: list[Commit] = field(default_factory=list)
    """Those whose manifest, or its copy in a snapshot, is readable; newest first."""
    bad_tables: set[str] = field(default_factory=set)
    bad_snapshots: list[Path] = field(default_factory=list)

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except DamageError as error:
            self.damage.append(error.damage)

    def whole_commits(self) -> list[Commit]:
        return [commit for commit in self.commits if not commit.digests & self.bad_tables]


def survey(layout: Layout) -> Survey:
    found = Survey()
    with found.noting():
        layout.is_marked()
    found.ids = layout.traces()
    with found.noting():
        found.ids = layout.read_history()
    if not found.ids:
        return found
    for commit_id in found.ids:
        _survey_manifest(layout, commit_id, found)
    for digest in sorted({digest for commit in found.commits for digest in commit.digests}):
        found.bad_tables.add(digest)
        with found.noting():
            if checksum(layout.table(digest)) != digest:
                raise DamageError(layout.table(digest), ALTERED)
            found.bad_tables.remove(digest)
    _survey_snapshot(layout.snapshots / found.ids[0], found)
    if (rebuilt := layout.snapshots / f"{found.ids[0]}.{rules_version()}").is_dir():
        _survey_snapshot(rebuilt, found)
    found.damage += [damage for name in tag_names(layout) for damage in tag_damage(layout, name)]
    tagged = {tag.commit.id for tag in readable_tags(layout)} - {found.ids[0]}
    for name in (name for commit_id in sorted(tagged) for name in (commit_id, f"{commit_id}.{rules_version()}")):
        if (layout.snapshots / name).is_dir():  # Otherwise it is built on first use.
            _survey_snapshot(layout.snapshots / name, found)
    return found


def _survey_snapshot(folder: Path, found: Survey) -> None:
    with found.noting(), ExitStack() as pinned:
        pinned.callback(os.close, pin(folder))
        if damage := snapshot_damage(folder):
            found.damage += damage
            found.bad_snapshots.append(folder)


def _survey_manifest(layout: Layout, commit_id: str, found: Survey) -> None:
    try:
        found.commits.append(read_commit(layout, commit_id))
    except DamageError as error:
        found.damage.append(error.damage)
        with suppress(DamageError):
            found.commits.append(read_commit(layout, commit_id, layout.snapshots / commit_id / MANIFEST_COPY))


def repair(layout: Layout, build: Callable[[Record], Dataset], progress: Progress) -> list[str]:
    """Commit the newest whole record afresh, so that running servers move to a sound snapshot too."""
    found = survey(layout)
    if not found.damage:
        return []
    with writing(layout.root, "Run the repair again."):
        layout.make_folders()
        empty_work(layout)
        notes = mend_tags(layout)
    return notes + _recommit(layout, survey(layout) if notes else found, build, progress)


def _recommit(layout: Layout, found: Survey, build: Callable[[Record], Dataset], progress: Progress) -> list[str]:
    if not found.damage:
        return []
    if not found.commits:
        raise StoreError(
            f"The store at {layout.root} has no readable manifest, so it cannot be rebuilt. Nothing was changed. "
            f"Restore a backup, or ingest your files into a new store; {layout.tables} has the old statements."
        )
    whole = found.whole_commits()
    base = (whole or found.commits)[0]
    record = [table for table in base.tables if stored(table).digest not in found.bad_tables]
    dataset = build(record)
    number = max(map(commit_number, [*found.ids, *layout.traces()])) + 1
    lost = [commit_id for commit_id in found.ids if commit_id not in {commit.id for commit in whole}]
    with writing(layout.root, "Run the repair again."):
        layout.mark()
        if lost:
            _salvage(layout, lost, whole)
        for commit in whole:
            if any(damage.path == layout.manifest(commit.id) for damage in found.damage):
                place(manifest_of(commit), layout.manifest(commit.id), layout.work / "manifest")
    try:
        earlier = [commit.id for commit in whole]
        write_commit(layout, number, earlier, record, dataset, f"Repair from commit {base.number}", progress)
        with writing(layout.root, "Run the repair again."):
            tagged = {tag.commit.id for tag in readable_tags(layout)}
            for folder in found.bad_snapshots:
                if commit_of(folder.name) in tagged:  # Pruning would keep it. Its tag's first reader builds another.
                    folder.rename(layout.work / f"damaged-{folder.name}")
    finally:
        empty_work(layout)
    prune(layout)
    return [f"Rebuilt the graph from the record of commit {base.number}, as commit {number}."] + (
        _losses(layout, found, record, lost) if lost else ["Nothing was lost."]
    )


def _losses(layout: Layout, found: Survey, record: Record, lost: list[str]) -> list[str]:
    numbers = ", ".join(str(commit_number(commit_id)) for commit_id in reversed(lost))
    notes = [f"These commits were damaged and have left the history: {numbers}. Their files are in {layout.salvage}."]
    if found.ids[0] not in lost:
        return [*notes, "The current state is whole."]
    notes.append("The newest state could not be restored, so the store has fallen back to what was whole.")
    if found.commits[0].id == found.ids[0]:
        kept = {_identity(table) for table in record}
        missing = [table for table in found.commits[0].tables if _identity(table) not in kept]
        notes += [f"Ingest {table.file} again (source {table.source.name}, {table.edition})." for table in missing]
    return notes


def _identity(table: Table) -> tuple[str, str, str]:
    return table.source.name, table.name, stored(table).digest


def _salvage(layout: Layout, lost: list[str], whole: list[Commit]) -> None:
    """Keep what pruning is about to take of the lost commits. Their snapshots still hold the facts."""
    safe = {digest for commit in whole for digest in commit.digests}
    files = [layout.table(digest) for digest in layout.table_digests() if digest not in safe]
    for commit_id in lost:
        files += [layout.manifest(commit_id), *(layout.snapshots / commit_id).rglob("*")]
    for file in filter(Path.is_file, files):
        copy = layout.salvage / file.relative_to(layout.root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if not copy.exists():
            link_or_copy(file, copy)
    if layout.salvage.exists():
        for path in (*layout.salvage.rglob("*"), layout.salvage, layout.root):
            sync(path)
