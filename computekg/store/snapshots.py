"""Immutable Oxigraph databases: how one is built, opened and checked."""

import os
import weakref
from collections.abc import Iterator, Sized
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Self

import pyoxigraph as ox

from computekg.errors import StoreError
from computekg.progress import Progress
from computekg.rdf.ntriples import batches, read_rows, write_lines
from computekg.rdf.terms import PREFIXES
from computekg.rdf.triples import Row, Triple
from computekg.store.backend import Dataset
from computekg.store.commits import Commit, read_commit
from computekg.store.disk import ALTERED, Damage, DamageError, checksum, read_sealed, sealed, sync
from computekg.store.layout import Layout, commit_of
from computekg.store.locks import pin
from computekg.store.rules import rules_version

DATABASE = "oxigraph"
INVENTORY = "files.json"
MANIFEST_COPY = "commit.json"

_BATCH = 20_000


class LocalSnapshot:
    """A pinned snapshot: pruning leaves it, and its record, until it is closed."""

    def __init__(self, layout: Layout, folder: Path, move_to: Path | None = None) -> None:
        """A draft is pinned before it moves into place, so that it cannot be pruned in between."""
        self._layout = layout
        self._unpin = weakref.finalize(self, os.close, pin(folder))
        try:
            self.folder = folder.rename(move_to) if move_to else folder
            self.id = commit_of(self.folder.name)
            self.path = self.folder / DATABASE
            self.rules = rules_of(self.folder)
            if damage := next(_altered_files(self.folder), None):
                raise DamageError(damage.path, damage.problem)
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


def rules_of(folder: Path) -> str | None:
    """The version of the rules that built a snapshot. The first release recorded none."""
    return read_sealed(folder / INVENTORY).get("rules")


def open_database(path: Path) -> ox.Store:
    """A snapshot's Oxigraph directory, which the caller or its parent process has pinned."""
    with database_faults(path):
        return ox.Store.read_only(str(path))


@contextmanager
def database_faults(path: Path) -> Iterator[None]:
    """Oxigraph reports a corrupt or missing file as an OSError or a RuntimeError."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        if any(cause in str(error) for cause in ("Too many open files", "Permission denied")):
            raise StoreError(f"Cannot read {path}: {error}") from None
        raise DamageError(path, f"cannot be read ({error})") from None


def build_snapshot(folder: Path, dataset: Dataset, manifest: bytes, progress: Progress) -> None:
    """Fill a new private folder, and put all of it on the disk."""
    folder.mkdir()
    _load(folder / DATABASE, dataset, progress)
    for log in (folder / DATABASE).glob("LOG*"):
        log.unlink()
    (folder / MANIFEST_COPY).write_bytes(manifest)
    files = [folder / MANIFEST_COPY, *sorted((folder / DATABASE).iterdir())]
    inventory = {str(file.relative_to(folder)): [file.stat().st_size, checksum(file)] for file in files}
    (folder / INVENTORY).write_bytes(sealed({"files": inventory, "rules": rules_version()}))
    for path in (*files, folder / INVENTORY, folder / DATABASE, folder):
        sync(path)


def _load(path: Path, dataset: Dataset, progress: Progress) -> None:
    try:
        database = ox.Store(path)
        # `bulk_load` would give blank nodes random names.
        database.bulk_extend(chain.from_iterable(_parsed(dataset, progress)))
        progress("Indexing the graph", 0, None)
        database.optimize()
    except (SyntaxError, UnicodeEncodeError) as error:
        raise StoreError(f"The graph has a statement that is not valid RDF: {error}") from None
    except RuntimeError as error:
        raise OSError(str(error)) from error
    finally:
        # Dropping it is the only way to close it, and a traceback would keep it alive.
        database = None  # type: ignore[assignment]


def _parsed(dataset: Dataset, progress: Progress) -> Iterator[Iterator[ox.Quad]]:
    sizes = [len(triples) for triples in dataset.values() if isinstance(triples, Sized)]
    total = sum(sizes) if len(sizes) == len(dataset) else None
    done = 0
    for graph, triples in dataset.items():
        for batch in batches(triples, _BATCH):
            yield ox.parse(write_lines(batch, graph).encode(), ox.RdfFormat.N_QUADS)
            done += len(batch)
            progress("Storing the graph", done, total)


def _altered_files(folder: Path) -> Iterator[Damage]:
    """Oxigraph checks its blocks too, but a scan that meets a damaged one can end early without an error."""
    for name, (_, digest) in read_sealed(folder / INVENTORY)["files"].items():
        try:
            if checksum(folder / name) != digest:
                yield Damage(folder / name, ALTERED)
        except DamageError as error:
            yield error.damage


def snapshot_damage(folder: Path) -> list[Damage]:
    """Every file that is not as it was written, or else why the database does not open."""
    try:
        if not (found := list(_altered_files(folder))):
            open_database(folder / DATABASE)
    except DamageError as error:
        return [error.damage]
    return found
