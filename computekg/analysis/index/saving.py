"""A full read index, saved in its snapshot's folder so that later readers need not fill it again."""

import hashlib
import logging
import platform
import secrets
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
from computekg.store.backend import Snapshot
from computekg.store.rules import code_version, rules_version
from computekg.store.snapshots import LocalSnapshot

_DIGEST_BYTES = 32
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, ImportError)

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
    with suppress(*_UNREADABLE), _path(snapshot).open("rb") as file, without_collection():
        if file.read(_DIGEST_BYTES) == _digest(file, snapshot):
            index = unpack(file, snapshot)
            return index if isinstance(index, Index) else None
    return None


def filled_index(snapshot: Snapshot) -> Index:
    for question in QUESTIONS.values():
        _ = question.answer  # Its module declares the parts that it keeps in the index.
    index = Index(snapshot)
    with without_collection():
        index.warm()
    return index


def save_index(index: Index) -> None:
    """No other thread may use the index yet. A store that is read-only or full goes without."""
    snapshot = index.snapshot
    if not isinstance(snapshot, LocalSnapshot):
        return
    path = _path(snapshot)
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("w+b") as file, without_collection():
            file.seek(_DIGEST_BYTES)
            pack(index, snapshot, file)
            digest = _digest(file, snapshot)
            file.seek(0)
            file.write(digest)
        draft.replace(path)
        for other in set(snapshot.folder.glob("index-*")) - {path}:
            other.unlink()
    except OSError:
        pass
    except UnpackableError as error:
        _log.warning("The read index is not saved: %s.", error)
    finally:
        with suppress(OSError):
            draft.unlink()


def _path(snapshot: LocalSnapshot) -> Path:
    return snapshot.folder / f"index-{index_version()}"


def _digest(file: BufferedReader | BufferedRandom, snapshot: LocalSnapshot) -> bytes:
    """Of what follows the digest, and of what that was made of and by. It leaves the file at that place."""
    digest = hashlib.sha256(f"{snapshot.id} {snapshot.rules} {index_version()}".encode())
    file.seek(_DIGEST_BYTES)
    hashlib.file_digest(file, lambda: digest)
    file.seek(_DIGEST_BYTES)
    return digest.digest()
