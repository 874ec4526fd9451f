"""Writing a snapshot: by a bulk load, or by applying a difference to a hard-linked copy of another.

The difference is always applied to a base, the last database that was written whole, and holds every change since.
So a database has one small layer above its base however many commits it has seen.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyoxigraph as ox

from computekg.errors import StoreError
from computekg.progress import Progress
from computekg.rdf.ntriples import batches, write_lines
from computekg.store.backend import Dataset
from computekg.store.disk import checksum, link_or_copy, read_sealed, sealed, sync
from computekg.store.numbered import NumberedDataset, Numbering
from computekg.store.rules import rules_version
from computekg.store.snapshots import DATABASE, INVENTORY, MANIFEST_COPY, NUMBERED, altered_files

_BASE = "base"
_ADDED = "added.nq"
_REMOVED = "removed.nq"

_BATCH = 20_000
_FEW_QUADS = 500
# As shares of the graph. A thicker layer slows queries, and past a fifth a bulk load is as quick.
_THICKEST_LAYER = 0.01
_MOST_CHANGED = 0.2


@dataclass(frozen=True)
class Previous:
    """A whole snapshot that this release's rules built, in the numbering of the graphs that are to follow it."""

    folder: Path
    graphs: NumberedDataset

    @classmethod
    def read(cls, folder: Path, numbering: Numbering) -> "Previous | None":
        with suppress(StoreError, OSError):
            if read_sealed(folder / INVENTORY).get("rules") == rules_version() and not any(altered_files(folder)):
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
    base: dict[str, str]
    """Where in the folder each file of the base is. Empty if the database is its own base."""
    merged: int
    """How many changes have gone into the base since its bulk load. Oxigraph never forgets their terms."""
    checksums: dict[str, str]
    """Those that are known already."""


def build_snapshot(
    folder: Path, dataset: Dataset, manifest: bytes, progress: Progress, previous: Previous | None = None
) -> None:
    """Fill a new private folder, and put all of it on the disk."""
    graphs = NumberedDataset.of(dataset)
    folder.mkdir()
    written = previous and _patched(folder, graphs, previous, progress)
    if not written:
        _load(folder / DATABASE, graphs, progress)
        written = _Written({}, 0, {})
    for log in (folder / DATABASE).glob("LOG*"):
        log.unlink()
    (folder / NUMBERED).write_bytes(graphs.to_bytes())
    (folder / MANIFEST_COPY).write_bytes(manifest)
    paths = sorted(folder.rglob("*"))
    files = {str(path.relative_to(folder)): path for path in paths if path.is_file()}
    sums = {name: [file.stat().st_size, written.checksums.get(name) or checksum(file)] for name, file in files.items()}
    inventory = {"files": sums, "rules": rules_version(), "base": written.base, "merged": written.merged}
    (folder / INVENTORY).write_bytes(sealed(inventory))
    for path in (*paths, folder / INVENTORY, folder):
        sync(path)


@contextmanager
def _write_faults() -> Iterator[None]:
    try:
        yield
    except (SyntaxError, UnicodeEncodeError) as error:
        raise StoreError(f"The graph has a statement that is not valid RDF: {error}") from None
    except RuntimeError as error:
        raise OSError(str(error)) from error


def _load(path: Path, graphs: NumberedDataset, progress: Progress) -> None:
    try:
        with _write_faults():
            database = ox.Store(path)
            # `bulk_load` would give blank nodes random names.
            database.bulk_extend(chain.from_iterable(_parsed(graphs, progress)))
            progress("Indexing the graph", 0, None)
            database.optimize()
    finally:
        # Dropping it is the only way to close it, and a traceback would keep it alive.
        database = None  # type: ignore[assignment]


def _parsed(graphs: NumberedDataset, progress: Progress) -> Iterator[Iterator[ox.Quad]]:
    done, total = 0, sum(map(len, graphs.values()))
    for graph, triples in graphs.items():
        for batch in batches(triples, _BATCH):
            yield _quads(write_lines(batch, graph))
            done += len(batch)
            progress("Storing the graph", done, total)


def _quads(lines: str) -> Iterator[ox.Quad]:
    return ox.parse(lines.encode(), ox.RdfFormat.N_QUADS)


def _patched(folder: Path, graphs: NumberedDataset, previous: Previous, progress: Progress) -> _Written | None:
    """None, with nothing written, if a bulk load is better."""
    size = sum(map(len, graphs.values()))
    inventory = read_sealed(previous.folder / INVENTORY)
    patch = _patch(graphs, previous, most=max(_FEW_QUADS, _MOST_CHANGED * size) - inventory["merged"])
    if patch is None:
        return None
    progress("Storing the changes", 0, None)
    own = {Path(place).name: place for place in inventory["files"] if place.startswith(f"{DATABASE}/")}
    base: dict[str, str] = inventory["base"] or own
    (folder / DATABASE).mkdir()
    for name, place in base.items():
        # RocksDB never changes a table file, but it may append to its other files.
        copy = link_or_copy if name.endswith(".sst") else shutil.copyfile
        copy(previous.folder / place, folder / DATABASE / name)
    merge = len(patch) > max(_FEW_QUADS, _THICKEST_LAYER * size)
    patch = _apply(folder / DATABASE, patch, {name for name, graph in graphs.items() if name and len(graph)}, merge)
    if merge:
        return _Written({}, inventory["merged"] + len(patch), {})
    (folder / _ADDED).write_bytes("".join(sorted(patch.added)).encode())
    (folder / _REMOVED).write_bytes("".join(sorted(patch.removed)).encode())
    (folder / _BASE).mkdir()
    places = {}
    for name, place in base.items():
        is_in_use = name.endswith(".sst") and (folder / DATABASE / name).exists()
        places[name] = f"{DATABASE if is_in_use else _BASE}/{name}"
        if not is_in_use:
            link_or_copy(previous.folder / place, folder / places[name])
    return _Written(places, inventory["merged"], {places[name]: inventory["files"][base[name]][1] for name in base})


def _patch(graphs: NumberedDataset, previous: Previous, most: float) -> _Patch | None:
    """From the previous snapshot's base to these graphs, unless that takes more than `most` lines."""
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


def _apply(path: Path, patch: _Patch, named_graphs: set[str], merge: bool) -> _Patch:
    """Returns the patch without the removals of what the base never held."""
    try:
        with _write_faults():
            database, lines, removed = ox.Store(path), sorted(patch.removed), set()
            for line, quad in zip(lines, _quads("".join(lines)), strict=True):
                if quad in database:
                    database.remove(quad)
                    removed.add(line)
            database.extend(_quads("".join(patch.added)))
            for graph in [graph for graph in database.named_graphs() if graph.value not in named_graphs]:
                database.remove_graph(graph)
            database.flush()
            if merge:
                database.optimize()
    finally:
        database = None  # type: ignore[assignment]
    return _Patch(patch.added, removed)
