"""The writer's lock and readers' pins. Both are `flock`s, which end with their process however it dies."""

import fcntl
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from computekg.errors import StoreError
from computekg.progress import Progress
from computekg.store.disk import reading, writing
from computekg.store.layout import commit_of

_POLL_SECONDS = 0.05


@contextmanager
def writer_lock(path: Path, wait: float, progress: Progress) -> Iterator[None]:
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        with writing(path.parent):
            _acquire(descriptor, path.parent, wait, progress)
        with suppress(OSError):  # Only a courtesy to whoever waits.
            os.ftruncate(descriptor, 0)
            os.pwrite(descriptor, f"process {os.getpid()}, since {datetime.now(UTC):%F %T} UTC".encode(), 0)
        yield
    finally:
        os.close(descriptor)


def _acquire(descriptor: int, store: Path, wait: float, progress: Progress) -> None:
    deadline = time.monotonic() + wait
    while not _try_exclusive(descriptor):
        holder = os.pread(descriptor, 200, 0).decode(errors="replace") or "just started"
        if time.monotonic() >= deadline:
            raise StoreError(
                f"The store at {store} is busy: another writer ({holder}) still holds its lock after {wait:g} s. "
                "Nothing was changed. Try again when it has finished."
            )
        progress(f"Waiting for another writer ({holder})", 0, None)
        time.sleep(_POLL_SECONDS)


def _try_exclusive(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def pin(folder: Path) -> int:
    """Keep a snapshot's folder in place until the returned descriptor is closed. It needs no write access."""
    with reading(folder):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH)
            if not os.path.samestat(os.fstat(descriptor), folder.stat()):  # It was pruned while we waited.
                raise FileNotFoundError
        except BaseException:
            os.close(descriptor)
            raise
    return descriptor


def remove_unless_pinned(folder: Path) -> None:
    """It is renamed first, so that no reader opens half of it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if _try_exclusive(descriptor):
            shutil.rmtree(folder.rename(folder.with_name(f"{commit_of(folder.name)}.pruned-{secrets.token_hex(4)}")))
    finally:
        os.close(descriptor)
