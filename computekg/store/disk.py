"""Files that survive a crash whole or not at all, and that show when they have been damaged."""

import errno
import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from computekg.errors import StoreError


@dataclass(frozen=True)
class Damage:
    path: Path
    problem: str
    """Words that follow the path, such as "is missing"."""

    def __str__(self) -> str:
        return f"{self.path} {self.problem}"


class DamageError(StoreError):
    def __init__(self, path: Path, problem: str) -> None:
        self.damage = Damage(path, problem)
        super().__init__(f"The store is damaged: {self.damage}. Run `computekg verify --repair`.")

    def __reduce__(self) -> tuple[type["DamageError"], tuple[Path, str]]:
        return DamageError, (self.damage.path, self.damage.problem)


MISSING = "is missing"
ALTERED = "does not match its checksum"

_UNSUPPORTED = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL, errno.ENOTTY)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read a file that should be there into an error that says what to do."""
    try:
        yield
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        raise DamageError(path, MISSING) from None
    except OSError as error:
        if error.errno == errno.EIO:
            raise DamageError(path, "cannot be read from the disk") from None
        raise StoreError(f"Cannot read {path}: {error.strerror or error}.") from None


@contextmanager
def writing(store: Path, outcome: str = "The store is as it was.") -> Iterator[None]:
    """Turn a full or read-only disk into an error that says so."""
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot write to the store at {store}: {error.strerror or error}. {outcome}") from error


def checksum(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sync(path: Path) -> None:
    """Put a file's bytes, or a folder's names, on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        if not _flushed_drive(descriptor):
            os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _flushed_drive(descriptor: int) -> bool:
    """On macOS `fsync` stops at the drive's cache, which may lose or reorder writes: see Apple's fsync(2)."""
    if (command := getattr(fcntl, "F_FULLFSYNC", None)) is None:
        return False
    try:
        fcntl.fcntl(descriptor, command)
    except OSError as error:
        if error.errno in _UNSUPPORTED:  # As on a network share.
            return False
        raise
    return True


def place(content: bytes, path: Path, draft: Path) -> None:
    """Make `path` hold `content` in one step. The new name is durable once its folder is synced."""
    draft.write_bytes(content)
    sync(draft)
    draft.replace(path)


def link_or_copy(file: Path, copy: Path) -> None:
    try:
        os.link(file, copy)
    except OSError:
        draft = copy.with_name(copy.name + ".draft")
        shutil.copyfile(file, draft)
        draft.replace(copy)


def sealed(content: dict[str, Any]) -> bytes:
    """JSON with a checksum of itself."""
    return json.dumps({**content, "checksum": _digest(content)}, indent=1).encode() + b"\n"


def read_sealed(path: Path) -> dict[str, Any]:
    with reading(path):
        document = path.read_bytes()
    try:
        content = json.loads(document)
    except ValueError:
        raise DamageError(path, "is not JSON") from None
    if not isinstance(content, dict) or content.pop("checksum", None) != _digest(content):
        raise DamageError(path, ALTERED)
    return content


def _digest(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
