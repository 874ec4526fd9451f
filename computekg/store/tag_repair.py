"""Finding damage in tags, and mending it from the other copies that a store has."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress

from computekg.errors import NotFoundError
from computekg.store.disk import ALTERED, Damage, DamageError, checksum, place, sync
from computekg.store.layout import Layout, commit_of
from computekg.store.tables import is_whole
from computekg.store.tags import COPIES, document_of, read_copy, read_tag, readable_tags, tag_names


def tag_damage(layout: Layout, name: str) -> Iterator[Damage]:
    own = Layout(layout.tags / name)
    for copy in COPIES:
        try:
            read_copy(own.root / copy)
        except DamageError as error:
            yield error.damage
    with suppress(DamageError, NotFoundError):
        for digest in sorted(read_tag(layout, name).commit.digests):
            try:
                if checksum(own.table(digest)) != digest:
                    yield Damage(own.table(digest), ALTERED)
            except DamageError as error:
                yield error.damage


def mend_tags(layout: Layout) -> list[str]:
    """Says what was done. The caller holds the writer's lock."""
    notes = []
    for name in tag_names(layout):
        if not any(tag_damage(layout, name)):
            continue
        with suppress(DamageError):
            _mend(layout, name)
        if any(tag_damage(layout, name)):
            notes.append(f"The tag {name} was damaged and is lost. Its files are in {_salvaged(layout, name)}.")
        else:
            notes.append(f"Mended the tag {name}.")
    return notes


def _mend(layout: Layout, name: str) -> None:
    tag, own, draft = read_tag(layout, name), Layout(layout.tags / name), layout.work / "mended"
    for copy in COPIES:
        place(document_of(tag), own.root / copy, draft)
    own.tables.mkdir(exist_ok=True)
    holders = [layout, *(Layout(layout.tags / other.name) for other in readable_tags(layout))]
    for digest in tag.commit.digests:
        if not is_whole(own.table(digest), digest):
            files = (holder.table(digest) for holder in holders)
            if whole := next((file for file in files if is_whole(file, digest)), None):
                place(whole.read_bytes(), own.table(digest), draft)
    sync(own.tables)
    sync(own.root)


def _salvaged(layout: Layout, name: str) -> str:
    """The tag's snapshots go with it, as they may hold the only copy of a fact."""
    folder = layout.salvage / "tags" / f"{name}-{secrets.token_hex(4)}"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with suppress(DamageError):
        commit_id = read_tag(layout, name).commit.id
        for snapshot in layout.snapshot_names():
            if commit_of(snapshot) == commit_id:
                copy = layout.tags / name / snapshot
                shutil.copytree(layout.snapshots / snapshot, copy, dirs_exist_ok=True)
    (layout.tags / name).rename(folder)
    for path in (*folder.rglob("*"), folder, folder.parent, layout.salvage, layout.tags, layout.root):
        sync(path)
    return str(folder)
