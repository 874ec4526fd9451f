"""A commit and its manifest, which lists the tables of the record."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from computekg.store.disk import DamageError, read_sealed, sealed
from computekg.store.layout import FORMAT_VERSION, Layout, commit_number
from computekg.store.record import EditionBasis, Source, Table, Tier
from computekg.store.tables import StoredStatements

_ROLLBACK_OF_THE_FIRST_RELEASE = re.compile(r"Roll back to commit (\d+)")


@dataclass(frozen=True)
class Commit:
    id: str
    """Also the id of the commit's snapshot: its number, a hyphen and twelve random hex digits."""
    time: datetime
    message: str
    tables: tuple[Table, ...]
    """The whole record. A table's statements are read only if they are used."""
    rolled_back_to: int | None = None
    """For a rollback, the number of the commit whose record it restores."""

    @property
    def number(self) -> int:
        return commit_number(self.id)

    @property
    def digests(self) -> set[str]:
        return {stored(table).digest for table in self.tables}


def manifest_of(commit: Commit) -> bytes:
    return sealed(
        {
            "version": FORMAT_VERSION,
            "id": commit.id,
            "time": commit.time.isoformat(),
            "message": commit.message,
            "rolled_back_to": commit.rolled_back_to,
            "tables": [_entry(table) for table in commit.tables],
        }
    )


def read_commit(layout: Layout, commit_id: str, copy: Path | None = None) -> Commit:
    """From its manifest, or from a copy of that."""
    path = copy or layout.manifest(commit_id)
    manifest = read_sealed(path)
    layout.require_known(manifest.get("version", FORMAT_VERSION))
    if manifest.get("id") != commit_id:
        raise DamageError(path, f"does not describe commit {commit_id}")
    return parse_commit(layout, manifest)


def parse_commit(layout: Layout, manifest: dict[str, Any]) -> Commit:
    tables = tuple(_table(layout, entry) for entry in manifest["tables"])
    worded = _ROLLBACK_OF_THE_FIRST_RELEASE.fullmatch(manifest["message"])
    target = manifest.get("rolled_back_to", int(worded[1]) if worded else None)
    return Commit(manifest["id"], datetime.fromisoformat(manifest["time"]), manifest["message"], tables, target)


def stored(table: Table) -> StoredStatements:
    assert isinstance(table.statements, StoredStatements)
    return table.statements


def _entry(table: Table) -> dict[str, Any]:
    return {**described(table), "statements": stored(table).digest, "statement_count": len(table.statements)}


# The keys are spelt out, so that renaming a field in the code cannot change the format.
def described(table: Table) -> dict[str, Any]:
    source = table.source
    return {
        "source": {
            "name": source.name,
            "tier": source.tier.value,
            "title": source.title,
            "credit": source.credit,
            "licence": source.licence,
            "url": source.url,
        },
        "name": table.name,
        "file": table.file,
        "file_sha256": table.sha256,
        "edition": table.edition.isoformat(),
        "edition_basis": table.edition_basis.value,
    }


def _table(layout: Layout, entry: dict[str, Any]) -> Table:
    source = entry["source"]
    return Table(
        Source(
            source["name"], Tier(source["tier"]), source["title"], source["credit"], source["licence"], source["url"]
        ),
        entry["name"],
        entry["file"],
        entry["file_sha256"],
        date.fromisoformat(entry["edition"]),
        EditionBasis(entry["edition_basis"]),
        StoredStatements(layout, entry["statements"], entry["statement_count"]),
    )
