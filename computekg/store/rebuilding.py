"""Opening a commit's graph as this release's rules build it. Any reader may have to build that first."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from computekg.progress import Progress
from computekg.store.backend import Dataset
from computekg.store.commits import Commit, manifest_of
from computekg.store.disk import DamageError, sync, writing
from computekg.store.layout import Layout, names_in
from computekg.store.locks import remove_unless_pinned
from computekg.store.record import Record
from computekg.store.rules import rules_version
from computekg.store.snapshots import LocalSnapshot, build_snapshot

Build = Callable[[Record], Dataset]


def open_rebuilt(
    layout: Layout,
    commit_id: str,
    read: Callable[[], Commit],
    build: Build,
    progress: Progress,
    spared: Collection[str] = (),
) -> LocalSnapshot:
    """The snapshot `ID.RULES`: in the store, or else in the user's cache, or else in a temporary folder.

    It replaces the commit's rebuilds by other rules, except the `spared` ones. The commit's own snapshot stays.
    """
    name = f"{commit_id}.{rules_version()}"
    if (layout.snapshots / name).is_dir():
        return LocalSnapshot(layout, layout.snapshots / name)
    private = _private_folder(layout)
    with suppress(OSError):
        if (private / name).is_dir():
            try:
                return LocalSnapshot(layout, private / name)
            except DamageError:  # No repair reaches it.
                shutil.rmtree(private / name)

    @cache
    def built() -> tuple[Dataset, bytes]:
        commit = read()
        return build(commit.tables), manifest_of(commit)

    for home in (layout.snapshots, private):
        try:
            snapshot = _build_in(home, name, layout, built, progress)
        except OSError:
            built.cache_clear()  # Some of its graphs can be read only once.
            continue
        for other in names_in(home):
            if (home == private or other.startswith(f"{commit_id}.")) and other not in spared:
                with suppress(OSError):
                    remove_unless_pinned(home / other)
        return snapshot
    with writing(Path(tempfile.gettempdir()), f"{layout.root} needs a rebuild, and there is nowhere to put it."):
        temporary = tempfile.TemporaryDirectory(prefix="computekg-")
        snapshot = _build_in(Path(temporary.name), name, layout, built, progress)
    weakref.finalize(snapshot, temporary.cleanup)
    return snapshot


def _private_folder(layout: Layout) -> Path:
    store = hashlib.sha256(os.fsencode(layout.root)).hexdigest()[:16]
    return user_cache_path("computekg", appauthor=False) / "snapshots" / store


def _build_in(
    home: Path, name: str, layout: Layout, built: Callable[[], tuple[Dataset, bytes]], progress: Progress
) -> LocalSnapshot:
    """Of several readers that come at once, one builds and the others wait for it."""
    home.mkdir(mode=0o777 if home == layout.snapshots else 0o700, parents=True, exist_ok=True)
    drafts = home / f"{name}.draft"
    while True:
        drafts.mkdir(exist_ok=True)
        try:
            lock = os.open(drafts, os.O_RDONLY)
        except FileNotFoundError:
            continue
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (drafts.is_dir() and os.path.samestat(os.fstat(lock), drafts.stat())):
                continue  # Whoever held it has removed it.
            try:
                if not (home / name).is_dir():
                    shutil.rmtree(drafts / name, ignore_errors=True)
                    build_snapshot(drafts / name, *built(), progress)
                    snapshot = LocalSnapshot(layout, drafts / name, move_to=home / name)
                    sync(home)
                    return snapshot
                return LocalSnapshot(layout, home / name)
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
        finally:
            os.close(lock)
