"""Writing a snapshot: by a bulk load, or by applying a difference to a hard-linked copy of another.

A small difference stays in RocksDB's write-ahead log, which a reader holds in memory. A table file of its own would
cost every lookup of a join a second search. Each commit writes that log anew, with every change since the last merge.
"""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TypeVar

import pyoxigraph as ox

from computekg.errors import StoreError
from computekg.progress import Progress
from computekg.rdf.ntriples import write_lines
from computekg.rdf.triples import to_oxigraph
from computekg.store.backend import Dataset
from computekg.store.disk import checksum, read_sealed, sealed, sync
from computekg.store.inventory import INVENTORY, altered_files, checksums_of, rules_of
from computekg.store.numbered import NumberedDataset, Numbering
from computekg.store.rules import rules_version
from computekg.store.snapshots import DATABASE, MANIFEST_COPY, NUMBERED, copy_database

_ADDED = "added.nq"
_REMOVED = "removed.nq"

_BATCH = 20_000
_BULK_BATCH = 1_000_000
"""Oxigraph's bulk loader writes one set of files for so many quads. Several sets overlap, and must be merged."""
_FEW_QUADS = 500
# Every reader replays the log when it opens the database, at about 20 µs a quad.
_LONGEST_LOG = 5_000
# As shares of the graph. Past a fifth, a bulk load is as quick.
_MOST_LOGGED = 0.01
_MOST_CHANGED = 0.2

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Previous:
    """A whole snapshot that this release's rules built, in the numbering of the graphs that are to follow it."""

    folder: Path
    graphs: NumberedDataset

    @classmethod
    def read(cls, folder: Path, numbering: Numbering) -> "Previous | None":
        with suppress(StoreError, OSError):
            if rules_of(folder) == rules_version() and not any(altered_files(folder)):
                return cls(folder, NumberedDataset.read(folder / NUMBERED, numbering))
        return None


@dataclass(frozen=True)
class _Patch:
    """Lines of N-Quads: first take out the removed, then put in the added."""

    added: set[str]
    removed: set[str]

    def __len__(self) -> int:
        return len(self.added) + len(self.removed)


@dataclass(frozen=True)
class _Written:
    merged: int = 0
    """How many changes have been merged since the bulk load. Oxigraph never forgets their terms."""
    checksums: dict[Path, str] = field(default_factory=dict)
    """Of the previous snapshot's table files. One that stays keeps its own, or damage to it would pass for whole."""


def build_snapshot(
    folder: Path, dataset: Dataset, manifest: bytes, progress: Progress, previous: Previous | None = None
) -> None:
    """Fill a new private folder, and put all of it on the disk."""
    graphs = NumberedDataset.of(dataset)
    folder.mkdir()
    written = previous and _patched(folder, graphs, previous, progress)
    if not written:
        _load(folder / DATABASE, graphs, progress)
        written = _Written()
    for log in (folder / DATABASE).glob("LOG*"):
        log.unlink()
    (folder / NUMBERED).write_bytes(graphs.to_bytes())
    (folder / MANIFEST_COPY).write_bytes(manifest)
    paths = sorted(folder.rglob("*"))
    files = {path.relative_to(folder): path for path in paths if path.is_file()}
    known = written.checksums
    sums = {str(name): [file.stat().st_size, known.get(name) or checksum(file)] for name, file in files.items()}
    inventory = {"files": sums, "rules": rules_version(), "merged": written.merged}
    (folder / INVENTORY).write_bytes(sealed(inventory))
    for path in (*paths, folder / INVENTORY, folder):
        sync(path)


def _write(path: Path, change: Callable[[ox.Store], _Result]) -> _Result:
    """Opens the database, changes it and closes it."""
    try:
        try:
            return change(ox.Store(path))
        except BaseException as error:
            # Dropping the database is the only way to close it, and the traceback would keep it alive.
            traceback.clear_frames(error.__traceback__)
            raise
    except (SyntaxError, ValueError) as error:
        raise StoreError(f"The graph has a statement that is not valid RDF: {error}") from None
    except RuntimeError as error:
        raise OSError(str(error)) from error


def _load(path: Path, graphs: NumberedDataset, progress: Progress) -> None:
    default, total = len(graphs.graph(None)), sum(map(len, graphs.values()))
    overlaps = max(default, total - default) > _BULK_BATCH
    terms, done = graphs.numbering.terms, 0
    term: Callable[[int], Any] = cache(lambda number: to_oxigraph(terms[number]))

    def quads(names: Sequence[str | None]) -> Iterator[Iterator[ox.Quad]]:
        nonlocal done
        for name in names:
            graph = [] if name is None else [repeat(ox.NamedNode(name))]
            for subjects, predicate, values in graphs.graph(name).batches(_BATCH):
                yield map(ox.Quad, map(term, subjects), repeat(ox.NamedNode(predicate)), map(term, values), *graph)
                done += len(values)
                progress("Storing the graph", done, total)

    def load(database: ox.Store) -> None:
        # The default graph has indexes of its own, so a load of its own lets twice the quads go without a merge.
        for names in ([None], [name for name in graphs if name]):
            database.bulk_extend(chain.from_iterable(quads(names)))
        progress("Indexing the graph", 0, None)
        if not overlaps:
            database.optimize()

    _write(path, load)
    if overlaps:
        _merge(path)


def _merge(path: Path) -> None:
    from computekg.store.compaction import compact

    compact(path)
    _write(path, ox.Store.optimize)  # Only the table of strings is left.


def _quads(lines: str) -> Iterator[ox.Quad]:
    return ox.parse(lines.encode(), ox.RdfFormat.N_QUADS)


def _patched(folder: Path, graphs: NumberedDataset, previous: Previous, progress: Progress) -> _Written | None:
    """None, with nothing written, if a bulk load is better."""
    size = sum(map(len, graphs.values()))
    merged = read_sealed(previous.folder / INVENTORY)["merged"]
    patch = _patch(graphs, previous, most=max(_FEW_QUADS, _MOST_CHANGED * size) - merged)
    if patch is None:
        return None
    progress("Storing the changes", 0, None)
    database = folder / DATABASE
    copy_database(previous.folder / DATABASE, database, with_log=False)
    named = {name for name, graph in graphs.items() if name and len(graph)}
    is_long = len(patch) > max(_FEW_QUADS, min(_LONGEST_LOG, _MOST_LOGGED * size))

    def change(opened: ox.Store) -> tuple[_Patch, bool]:
        logs = set(database.glob("*.log"))
        applied = _apply(opened, patch, named)
        # RocksDB starts a new log if it moves any of the old one into table files.
        if merge := is_long or set(database.glob("*.log")) != logs:
            opened.flush()
        return applied, merge

    applied, merge = _write(database, change)
    if merge:
        _merge(database)
        merged += len(applied)
    else:
        (folder / _ADDED).write_bytes("".join(sorted(applied.added)).encode())
        (folder / _REMOVED).write_bytes("".join(sorted(applied.removed)).encode())
    tables = {name: digest for name, digest in checksums_of(previous.folder).items() if name.suffix == ".sst"}
    return _Written(merged, tables)


def _patch(graphs: NumberedDataset, previous: Previous, most: float) -> _Patch | None:
    """From the previous snapshot's table files to these graphs, unless that takes more than `most` lines."""
    changes = []
    for name in {*graphs, *previous.graphs}:
        old, new = previous.graphs.graph(name), graphs.graph(name)
        gone = old - new
        # To Oxigraph 8.0 and 8 are one value, so taking out one may take out another that is to stay.
        changes.append((name, gone, new - old, new.beside(gone)))
    if sum(len(graph) for _, *three in changes for graph in three) > most:
        return None
    added, removed = (_lines_of(previous.folder / file) for file in (_ADDED, _REMOVED))
    for name, gone, come, staying in changes:
        leaving = _lines(write_lines(gone, name))
        removed |= leaving
        added -= leaving
        added |= _lines(write_lines(chain(come, staying), name))
    patch = _Patch(added, removed)
    return patch if len(patch) <= most else None


def _lines(text: str) -> set[str]:
    return {f"{line}\n" for line in text.split("\n")[:-1]}


def _lines_of(path: Path) -> set[str]:
    return _lines(path.read_bytes().decode()) if path.exists() else set()


def _apply(database: ox.Store, patch: _Patch, named_graphs: set[str]) -> _Patch:
    """Returns the patch without the removals of what the table files never held."""
    lines, removed = sorted(patch.removed), set()
    for line, quad in zip(lines, _quads("".join(lines)), strict=True):
        if quad in database:
            database.remove(quad)
            removed.add(line)
    database.extend(_quads("".join(patch.added)))
    for graph in [graph for graph in database.named_graphs() if graph.value not in named_graphs]:
        database.remove_graph(graph)
    return _Patch(patch.added, removed)
