"""What runs in the writer's process, so that a build takes neither the server's interpreter nor its memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from computekg.confinement import memory_in_use
from computekg.errors import StoreError
from computekg.ingest.commit import Committer, Summary
from computekg.ingest.reading import ReadOptions
from computekg.ingest.updates.updater import Updater
from computekg.ingest.upgrading import rebuild
from computekg.json_text import json_text
from computekg.limits import Limits
from computekg.progress import silent
from computekg.sparql.query import Query
from computekg.store.local import LocalStore


class Written(NamedTuple):
    summary: bytes
    """As JSON."""
    snapshot: str
    is_new_source: bool
    memory: int


@dataclass(frozen=True)
class Job:
    directory: Path
    limits: Limits
    expected: Sequence[str]
    dry_run: bool

    def update(self, update: Query) -> Written:
        return self._run(lambda: _about_changes(self._updater().update(update)))

    def add_to_graph(self, graph: str | None, file: Path) -> Written:
        return self._run(lambda: _about_changes(self._updater().add_to_graph(graph, file)))

    def replace_graph(self, graph: str, file: Path) -> Written:
        return self._run(lambda: _about_changes(self._updater().replace_graph(graph, file)))

    def drop_graph(self, graph: str) -> Written:
        return self._run(lambda: _about_changes(self._updater().drop_graph(graph)))

    def ingest(self, file: Path, options: ReadOptions, strict: bool, force: bool) -> Written:
        return self._run(lambda: self._committer().ingest([file], options, self.dry_run, strict, force))

    def remove(self, source: str) -> Written:
        return self._run(lambda: self._committer().remove(source, self.dry_run))

    def _run(self, change: Callable[[], Summary]) -> Written:
        try:
            before, summary = self._sources(), change()
            is_new_source = summary.commit is not None and bool(self._sources() - before)
        except OSError as error:
            raise StoreError(f"The write failed: {error.strerror or error}.") from None
        body = json_text(summary).encode(errors="replace")
        return Written(body, summary.snapshot or "", is_new_source, memory_in_use())

    def _sources(self) -> set[str]:
        return {table.source.name for table in self._store().record()}

    def _store(self) -> LocalStore:
        return LocalStore(self.directory, lambda record: rebuild(record, silent, lambda message: None))

    def _committer(self) -> Committer:
        return Committer(self._store(), silent, self.expected, self.limits)

    def _updater(self) -> Updater:
        return Updater(self._store(), self._committer(), self.limits, self.dry_run)


def _about_changes(summary: Summary) -> Summary:
    """A large graph's findings would make every small write's reply megabytes long."""
    changed = {item.id for item in summary.changes.items}
    return replace(summary, findings=[finding for finding in summary.findings if finding.entity in changed])
