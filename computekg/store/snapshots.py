"""Immutable Oxigraph databases: how one is opened and checked."""

import os
import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import pyoxigraph as ox

from computekg.errors import StoreError
from computekg.rdf.ntriples import read_rows
from computekg.rdf.terms import PREFIXES
from computekg.rdf.triples import Row, Triple
from computekg.store.commits import Commit, read_commit
from computekg.store.disk import Damage, DamageError, link_or_copy
from computekg.store.inventory import altered_files, require_whole, rules_of, stamp_of
from computekg.store.layout import Layout, commit_of
from computekg.store.locks import pin
from computekg.store.tags import Tag

DATABASE = "oxigraph"
MANIFEST_COPY = "commit.json"
NUMBERED = "graphs.bin"


class LocalSnapshot:
    """A pinned snapshot: pruning leaves it, and its record, until it is closed."""

    def __init__(self, layout: Layout, folder: Path, move_to: Path | None = None) -> None:
        """A draft is pinned before it moves into place, so that it cannot be pruned in between."""
        self._layout = layout
        self.tag: Tag | None = None
        """The tag by which it was opened."""
        self._unpin = weakref.finalize(self, os.close, pin(folder))
        try:
            self.folder = folder.rename(move_to) if move_to else folder
            self.id = commit_of(self.folder.name)
            self.path = self.folder / DATABASE
            self.rules = rules_of(self.folder)
            self.stamp = stamp_of(self.path)
            """Of the database when it was checked."""
            require_whole(self.folder)
            self._database: ox.Store | None = open_database(self.path)
        except BaseException:
            self._unpin()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database = None
        self._unpin()

    @property
    def commit(self) -> Commit:
        """The commit that made this snapshot, with its record."""
        return read_commit(self._layout, self.id, self.folder / MANIFEST_COPY)

    def select(self, query: str) -> Iterator[Row]:
        # Oxigraph writes the results without the GIL, and what we hand out is then tied to no thread.
        with database_faults(self.path):
            solutions = self._opened().query(query, prefixes=PREFIXES)
            if not isinstance(solutions, ox.QuerySolutions):
                raise ValueError(f"not a SELECT query: {query}")
            return read_rows(solutions.serialize(format=ox.QueryResultsFormat.TSV) or b"")

    def graphs(self) -> list[str]:
        """The IRIs of the named graphs."""
        with database_faults(self.path):
            return sorted(graph.value for graph in self._opened().named_graphs())

    def quads(self, graph: str | None = None) -> Iterator[ox.Quad]:
        """One graph, the default graph for None, streamed in Oxigraph's terms."""
        name = ox.DefaultGraph() if graph is None else ox.NamedNode(graph)
        with database_faults(self.path):
            yield from self._opened().quads_for_pattern(None, None, None, name)

    def triples(self, graph: str | None = None) -> Iterator[Triple]:
        """One graph, the default graph for None, in our terms."""
        dataset = "" if graph is None else f"FROM {ox.NamedNode(graph)}"
        return self.select(f"SELECT ?s ?p ?o {dataset} {{ ?s ?p ?o }}")  # type: ignore[return-value]

    def _opened(self) -> ox.Store:
        if self._database is None:
            raise StoreError(f"Snapshot {self.id} has been closed.")
        return self._database


def open_database(path: Path) -> ox.Store:
    """A snapshot's Oxigraph directory, which the caller or its parent process has pinned."""
    with database_faults(path):
        return ox.Store.read_only(str(path))


def copy_database(path: Path, copy: Path, with_log: bool = True) -> None:
    """A copy to write in. Oxigraph's own `backup` would leave out the log, and so the latest small commits."""
    copy.mkdir()
    for file in path.iterdir():
        # RocksDB never changes a table file, but it may append to its other files.
        if file.suffix == ".sst":
            link_or_copy(file, copy / file.name)
        elif file.name.startswith(("CURRENT", "MANIFEST")) or (with_log and file.suffix == ".log"):
            shutil.copyfile(file, copy / file.name)


@contextmanager
def database_faults(path: Path) -> Iterator[None]:
    """Oxigraph reports a corrupt or missing file as an OSError or a RuntimeError."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        if any(cause in str(error) for cause in ("Too many open files", "Permission denied")):
            raise StoreError(f"Cannot read {path}: {error}") from None
        raise DamageError(path, f"cannot be read ({error})") from None


def snapshot_damage(folder: Path) -> list[Damage]:
    """Every file that is not as it was written, or else why the database does not open."""
    try:
        if not (found := list(altered_files(folder))):
            open_database(folder / DATABASE)
    except DamageError as error:
        return [error.damage]
    return found
