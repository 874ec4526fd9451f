"""Opening a commit's graph as this release's rules build it. Any reader may have to build that first."""

import fcntl
import hashlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from computekg.store.backend import Dataset
from computekg.store.disk import DamageError, sync, writing
from computekg.store.layout import Layout, commit_of, names_in
from computekg.store.locks import remove_unless_pinned
from computekg.store.record import Record
from computekg.store.rules import rules_version
from computekg.store.snapshots import LocalSnapshot
from computekg.store.tags import readable_tags

Build = Callable[[Record], Dataset]


def open_rebuilt(
    layout: Layout,
    commit_id: str,
    tables: Layout,
    write: Callable[[Path], None],
    spared: Collection[str],
) -> LocalSnapshot:
    """The snapshot `ID.RULES`: in the store, or else in the user's cache, or else in a temporary folder.

    `tables` is where the commit's record is, and `write` fills a new folder with the snapshot.
    It replaces the commit's rebuilds by other rules, except the `spared` ones and the latest, which a second install
    may still be using. The commit's own snapshot stays.
    """
    name = f"{commit_id}.{rules_version()}"
    if (layout.snapshots / name).is_dir():
        return LocalSnapshot(tables, layout.snapshots / name)
    private = private_folder("snapshots", layout.root)
    with suppress(OSError):
        if (private / name).is_dir():
            try:
                return LocalSnapshot(tables, private / name)
            except DamageError:  # No repair reaches it.
                shutil.rmtree(private / name)

    for home in (layout.snapshots, private):
        try:
            snapshot = _build_in(home, name, tables, write, 0o700 if home == private else 0o777)
        except OSError:
            continue
        # No commit prunes the private folder, so this does.
        kept = {*layout.read_history()[:1], *(tag.commit.id for tag in readable_tags(layout))} - {commit_id}
        for other in set(names_in(home)) - {*spared, *_latest_other(home, name)}:
            if other.startswith(f"{commit_id}.") or (home == private and commit_of(other) not in kept):
                with suppress(OSError):
                    remove_unless_pinned(home / other)
        return snapshot
    with writing(Path(tempfile.gettempdir()), f"{layout.root} needs a rebuild, and there is nowhere to put it."):
        temporary = tempfile.TemporaryDirectory(prefix="computekg-")
        snapshot = _build_in(Path(temporary.name), name, tables, write, 0o700)
    weakref.finalize(snapshot, temporary.cleanup)
    return snapshot


def _latest_other(home: Path, name: str) -> list[str]:
    with suppress(OSError):
        others = set(home.glob(f"{commit_of(name)}.{'?' * len(rules_version())}")) - {home / name}
        return [folder.name for folder in sorted(others, key=lambda folder: folder.stat().st_mtime_ns)[-1:]]
    return []


def private_folder(purpose: str, read_only: Path) -> Path:
    """Where this user keeps what cannot be written in that folder."""
    name = hashlib.sha256(os.fsencode(read_only)).hexdigest()[:16]
    return user_cache_path("computekg", appauthor=False) / purpose / name


def _build_in(home: Path, name: str, layout: Layout, write: Callable[[Path], None], mode: int) -> LocalSnapshot:
    """Of several readers that come at once, one builds and the others wait for it."""
    home.mkdir(mode=mode, parents=True, exist_ok=True)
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
                    write(drafts / name)
                    snapshot = LocalSnapshot(layout, drafts / name, move_to=home / name)
                    sync(home)
                    return snapshot
                return LocalSnapshot(layout, home / name)
            finally:
                shutil.rmtree(drafts, ignore_errors=True)
        finally:
            os.close(lock)
