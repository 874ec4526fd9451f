"""A snapshot's list of its own files, with their checksums. Query workers import this, so it stays light."""

import os
from collections.abc import Iterator
from pathlib import Path

from computekg.store.disk import ALTERED, Damage, DamageError, checksum, read_sealed, reading

INVENTORY = "files.json"


def rules_of(folder: Path) -> str | None:
    """The version of the rules that built a snapshot. The first release recorded none."""
    return read_sealed(folder / INVENTORY).get("rules")


def checksums_of(folder: Path) -> dict[Path, str]:
    """As they were when the snapshot was written, by each file's path within it."""
    return {Path(name): digest for name, (_, digest) in read_sealed(folder / INVENTORY)["files"].items()}


def altered_files(folder: Path) -> Iterator[Damage]:
    """Oxigraph checks its blocks too, but a scan that meets a damaged one can end early without an error."""
    return _altered(folder, checksums_of(folder))


def stamp_of(database: Path) -> int:
    """A number that changes when one of its files is written to, and is the same in every process."""
    with reading(database), os.scandir(database) as files:
        return hash(frozenset((status.st_size, status.st_mtime_ns) for status in (file.stat() for file in files)))


def require_whole(folder: Path) -> None:
    if damage := next(altered_files(folder), None):
        raise DamageError(damage.path, damage.problem)


def require_whole_logs(database: Path) -> None:
    """RocksDB takes damage to its write-ahead log or its manifest for a crash, and silently opens an earlier state.

    Its tables are too large to check each time. A draft has no inventory, and passes.
    """
    folder = database.parent
    if (folder / INVENTORY).exists():
        own = {name: digest for name, digest in checksums_of(folder).items() if folder / name.parent == database}
        for damage in _altered(folder, {name: digest for name, digest in own.items() if name.suffix != ".sst"}):
            raise DamageError(damage.path, damage.problem)


def _altered(folder: Path, checksums: dict[Path, str]) -> Iterator[Damage]:
    for name, digest in checksums.items():
        try:
            if checksum(folder / name) != digest:
                yield Damage(folder / name, ALTERED)
        except DamageError as error:
            yield error.damage
