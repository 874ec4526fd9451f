"""A full read index, saved with its snapshot so that later readers need not fill it again."""

import hashlib
import logging
import platform
import secrets
import shutil
from contextlib import suppress
from functools import cache
from io import BufferedRandom, BufferedReader
from pathlib import Path

import numpy as np
import pydantic

from computekg.analysis.index.packing import UnpackableError, pack, unpack
from computekg.analysis.index.read_index import Index
from computekg.analysis.questions import QUESTIONS
from computekg.collector import without_collection
from computekg.errors import StoreError
from computekg.store.backend import Snapshot
from computekg.store.layout import names_in
from computekg.store.rebuilding import private_folder
from computekg.store.rules import code_version, rules_version
from computekg.store.snapshots import LocalSnapshot

_DIGEST_BYTES = 32

_log = logging.getLogger("computekg.service.index")


@cache
def index_version() -> str:
    """It follows from all the code whose objects an index holds."""
    libraries = platform.python_version(), np.__version__, pydantic.VERSION
    return code_version(("computekg.analysis",), " ".join((rules_version(), *libraries)))


def saved_index(snapshot: Snapshot) -> Index | None:
    """None unless there is a whole one that this very code made of this very snapshot."""
    if not isinstance(snapshot, LocalSnapshot):
        return None
    for folder in _homes(snapshot):
        # Whatever is wrong with it, the snapshot has all that it held.
        with suppress(Exception), _path(folder).open("rb") as file, without_collection():
            if file.read(_DIGEST_BYTES) == _digest(file, snapshot) and isinstance(
                index := unpack(file, snapshot), Index
            ):
                return index
    return None


def filled_index(snapshot: Snapshot) -> Index:
    for question in QUESTIONS.values():
        _ = question.answer  # Its module declares the parts that it keeps in the index.
    index = Index(snapshot)
    try:
        with without_collection():
            index.warm()
    except StoreError:  # As when a newer commit has closed the snapshot.
        index.release()
        raise
    return index


def save_index(index: Index) -> None:
    """No other thread may use the index yet. If the store is read-only, it goes to the user's cache folder."""
    snapshot = index.snapshot
    if not isinstance(snapshot, LocalSnapshot):
        return
    own, private = _homes(snapshot)
    try:
        try:
            _save(index, snapshot, own)
        except OSError:
            private.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # No commit prunes the cache, so this does.
            for name in set(names_in(private.parent)) - set(names_in(own.parent)):
                shutil.rmtree(private.parent / name, ignore_errors=True)
            private.mkdir(exist_ok=True)
            _save(index, snapshot, private)
    except (OSError, StoreError, UnpackableError) as error:
        _log.warning("The read index is not saved: %s.", str(error).rstrip("."))


def _save(index: Index, snapshot: LocalSnapshot, folder: Path) -> None:
    path = _path(folder)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("w+b") as file, without_collection():
            file.seek(_DIGEST_BYTES)
            pack(index, snapshot, file)
            digest = _digest(file, snapshot)
            file.seek(0)
            file.write(digest)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
    with suppress(OSError):
        # One other is spared, as a second install may be reading this store, or saving its index just now.
        for other in sorted(set(folder.glob("index-*")) - {path}, key=lambda file: file.stat().st_mtime_ns)[:-1]:
            other.unlink()


def _homes(snapshot: LocalSnapshot) -> tuple[Path, Path]:
    return snapshot.folder, private_folder("indexes", snapshot.folder.parent) / snapshot.folder.name


def _path(folder: Path) -> Path:
    return folder / f"index-{index_version()}"


def _digest(file: BufferedReader | BufferedRandom, snapshot: LocalSnapshot) -> bytes:
    """Of what follows the digest, and of what that was made of and by. It leaves the file at that place."""
    digest = hashlib.sha256(f"{snapshot.id} {snapshot.rules} {index_version()}".encode())
    file.seek(_DIGEST_BYTES)
    hashlib.file_digest(file, lambda: digest)
    file.seek(_DIGEST_BYTES)
    return digest.digest()
