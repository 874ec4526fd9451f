"""A snapshot as a worker has it open: on disk, and within a budget its default graph in memory too."""

import threading
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

import pyoxigraph as ox

from computekg.errors import StoreError
from computekg.rdf.terms import CKG, RDFS, SKOS
from computekg.sparql.cures import sort_group
from computekg.store.inventory import require_whole, require_whole_logs, stamp_of

_BYTES_A_TRIPLE = 450
_BATCH = 10_000


class Database:
    """The counts are the same from disk as from memory, so a query has one plan whichever worker runs it."""

    def __init__(self, directory: str, stamp: int | None = None) -> None:
        self._directory, self._stamp = Path(directory), stamp
        try:
            self.disk = ox.Store.read_only(directory)
        except RuntimeError as corruption:
            raise OSError(corruption) from None
        require_whole_logs(self._directory)  # The snapshot may have been checked long before this worker started.
        self.memory: ox.Store | None = None
        self._loader: threading.Thread | None = None
        self._groups: dict[str, set[str]] = {}
        self.count = lru_cache(4096)(self._count)
        self.mentions = lru_cache(4096)(self._mentions)

    @property
    def is_loading(self) -> bool:
        return self._loader is not None and self._loader.is_alive()

    def store(self, suits_memory: bool) -> ox.Store:
        """Where a query runs."""
        if suits_memory and self.memory is not None:
            return self.memory
        self._check_if_written_to()
        return self.disk

    def load_in_background(self, budget: float) -> None:
        """Queries go on from the disk meanwhile: the engine reads and loads without the GIL."""
        self._loader = threading.Thread(target=self._load_if_possible, args=(budget,), daemon=True)
        self._loader.start()

    def close(self) -> None:
        del self.disk  # The caches refer back to this object, so its files would stay open.

    def load(self, budget: float) -> None:
        """Does nothing if the default graph would take more than `budget` bytes."""
        most = int(budget / _BYTES_A_TRIPLE)
        if self._count("?s ?p ?o", most + 1) > most:
            return
        memory, groups, size = ox.Store(), {}, 0
        for predicate in _column(self.disk, "SELECT DISTINCT ?p { ?s ?p ?o }"):
            triples = self.disk.query(f"CONSTRUCT WHERE {{ ?s {predicate} ?o }}")
            assert isinstance(triples, ox.QueryTriples)
            text = triples.serialize(format=ox.RdfFormat.N_TRIPLES) or b""
            size += len(text)
            if size > budget:
                return
            _add_in_reverse(memory, text.splitlines())
            of_literals = f"SELECT DISTINCT ({sort_group('?o')} AS ?group) {{ ?s {predicate} ?o FILTER isLiteral(?o) }}"
            groups[predicate[1:-1]] = set(_column(memory, of_literals))
        self._check_if_written_to()
        self._groups, self.memory = groups, memory

    def is_uniform(self, properties: frozenset[str]) -> bool:
        """Whether their literals in the default graph are known to be of one sort group."""
        return self.memory is not None and len(set().union(*(self._groups.get(iri, ()) for iri in properties))) <= 1

    @cached_property
    def ids(self) -> list[str]:
        return [text[1:-1] for text in _column(self.disk, f"SELECT ?id {{ ?s <{CKG.id}> ?id }}")]

    def ids_called(self, name: str) -> list[str]:
        """Of the entities that have it as a name, an alias or a former id, in one of the usual letter cases."""
        spaced = name.replace("-", " ").replace("_", " ")
        names = " ".join(str(ox.Literal(each)) for each in sorted({name, spaced, spaced.title(), spaced.upper()}))
        naming = f"VALUES ?name {{ {names} }} VALUES ?p {{ <{RDFS.label}> <{SKOS.altLabel}> <{CKG.formerId}> }}"
        query = f"SELECT DISTINCT ?id {{ {naming} LATERAL {{ ?s ?p ?name . ?s <{CKG.id}> ?id }} }} ORDER BY ?id LIMIT 3"
        return [text[1:-1] for text in _column(self.disk, query)]

    def _check_if_written_to(self) -> None:
        """A scan that meets damage can drop rows without an error."""
        if self._stamp is not None and (stamp := stamp_of(self._directory)) != self._stamp:
            require_whole(self._directory.parent)
            self._stamp = stamp

    def _load_if_possible(self, budget: float) -> None:
        # The disk still serves, and a query reports any damage.
        with suppress(OSError, RuntimeError, MemoryError, StoreError):
            self.load(budget)

    def _count(self, pattern: str, limit: int) -> int:
        counting = f"SELECT (COUNT(*) AS ?n) {{ SELECT * {{ {pattern} }} LIMIT {limit} }}"
        return int(_column(self.disk if self.memory is None else self.memory, counting)[0])

    def _mentions(self, iri: str) -> bool:
        """In any place of any graph."""
        node = ox.NamedNode(iri)
        places = ((node, None, None), (None, node, None), (None, None, node))
        return any(next(self.disk.quads_for_pattern(*place), None) is not None for place in places) or (
            self.disk.contains_named_graph(node)
        )


def _column(store: ox.Store, query: str) -> list[str]:
    """The terms of a query's one column, as Turtle spells them."""
    solutions = store.query(query)
    assert isinstance(solutions, ox.QuerySolutions)
    return (solutions.serialize(format=ox.QueryResultsFormat.TSV) or b"").decode().split("\n")[1:-1]


def _add_in_reverse(memory: ox.Store, lines: list[bytes]) -> None:
    """Memory gives the newest triple first. So rows come in the disk's order, and paging survives the switch."""
    lines.reverse()
    for start in range(0, len(lines), _BATCH):
        batch = b"\n".join(lines[start : start + _BATCH])
        if b"_:" in batch:  # `load` would rename blank nodes.
            memory.extend(ox.parse(batch, ox.RdfFormat.N_TRIPLES, lenient=True))
        else:
            memory.load(batch, ox.RdfFormat.N_TRIPLES, lenient=True)
