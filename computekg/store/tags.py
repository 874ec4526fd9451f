"""Tags: names for commits that are to be kept.

A tag's folder holds all of its commit's record, so it outlives the history, and a release that knows no tags
cannot prune it. Its snapshot is kept too, but can always be rebuilt.
"""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from difflib import get_close_matches
from pathlib import Path

from computekg.errors import NotFoundError, ParameterError
from computekg.rdf.ntriples import write_lines
from computekg.store.commits import Commit, described, manifest_of, parse_commit, stored
from computekg.store.disk import DamageError, link_or_copy, read_sealed, sealed, sync
from computekg.store.layout import Layout, is_commit_id, names_in
from computekg.store.record import Record
from computekg.store.rules import rules_version
from computekg.store.tables import store_statements

COPIES = ("tag.json", "tag.copy.json")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")


@dataclass(frozen=True)
class TagEntry:
    """A tag as users see it."""

    name: str
    commit: int
    snapshot: str
    time: datetime
    message: str
    fingerprint: str
    rules: str
    same_rules: bool
    """Whether this release has the rules that it was tagged under."""


@dataclass(frozen=True)
class Tag:
    name: str
    commit: Commit
    time: datetime
    """When it was tagged."""
    rules: str
    """The version of the rules that it was tagged under."""
    fingerprint: str

    @property
    def note(self) -> str | None:
        if self.rules == rules_version():
            return None
        return "Another release made this tag. Its record is the same, but this release's rules may give other figures."

    def entry(self) -> TagEntry:
        commit = self.commit
        return TagEntry(
            self.name, commit.number, commit.id, self.time, commit.message, self.fingerprint, self.rules, not self.note
        )


@dataclass(frozen=True)
class TagList:
    total: int
    items: list[TagEntry]

    @classmethod
    def of(cls, tags: list[Tag]) -> "TagList":
        return cls(len(tags), [tag.entry() for tag in tags])


def record_fingerprint(record: Record) -> str:
    """The same for the same tables, whatever their order, their compression and their store."""
    tables = []
    for table in record:
        lines = "\n".join(sorted(set(write_lines(table.statements).split("\n"))))
        about = {**described(table), "statements": hashlib.sha256(lines.encode()).hexdigest()}
        tables.append(json.dumps(about, sort_keys=True))
    return hashlib.sha256("\n".join(sorted(tables)).encode()).hexdigest()


def require_valid_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise ParameterError("name", f"'{name:.200}' is not up to 100 letters, digits, dots, hyphens and underscores")
    if name.isdecimal() or is_commit_id(name):
        raise ParameterError("name", f"'{name}' would read as a commit; try 'v{name}'")


def tag_names(layout: Layout) -> list[str]:
    return [name for name in names_in(layout.tags) if _NAME.fullmatch(name)]


def require_tag(layout: Layout, name: str) -> None:
    if name not in (names := tag_names(layout)):
        message = f"There is no tag '{name:.200}'. `computekg list tags` names them."
        raise NotFoundError(message, get_close_matches(name[:200], names))


def read_tag(layout: Layout, name: str) -> Tag:
    require_tag(layout, name)
    try:
        return read_copy(layout.tags / name / COPIES[0])
    except DamageError:
        return read_copy(layout.tags / name / COPIES[1])


def readable_tags(layout: Layout) -> list[Tag]:
    """Without any that is damaged, or that was deleted while we read."""
    tags = []
    for name in tag_names(layout):
        with suppress(DamageError, NotFoundError):
            tags.append(read_tag(layout, name))
    return tags


def read_copy(path: Path) -> Tag:
    about = read_sealed(path)
    commit = parse_commit(Layout(path.parent), about["commit"])
    return Tag(path.parent.name, commit, datetime.fromisoformat(about["time"]), about["rules"], about["fingerprint"])


def document_of(tag: Tag) -> bytes:
    commit = json.loads(manifest_of(tag.commit))
    return sealed({"time": tag.time.isoformat(), "rules": tag.rules, "fingerprint": tag.fingerprint, "commit": commit})


def write_tag(layout: Layout, tag: Tag) -> None:
    """The folder is whole on the disk before it gets its name. The caller holds the writer's lock."""
    draft = Layout(layout.work / f"tag-{tag.name}")
    draft.tables.mkdir(parents=True)
    tables = tuple(replace(table, statements=store_statements(layout, table)) for table in tag.commit.tables)
    for digest in {stored(table).digest for table in tables}:
        link_or_copy(layout.table(digest), draft.table(digest))
    for copy in COPIES:
        (draft.root / copy).write_bytes(document_of(replace(tag, commit=replace(tag.commit, tables=tables))))
    for path in (*draft.root.rglob("*"), draft.root):
        sync(path)
    layout.tags.mkdir(exist_ok=True)
    sync(layout.root)
    draft.root.rename(layout.tags / tag.name)
