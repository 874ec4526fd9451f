"""A database is merged with compression, and loses nothing by it."""

from itertools import product

import pyoxigraph as ox
import pytest

from computekg.rdf.terms import GRAPH, ID
from computekg.rdf.triples import Literal, to_oxigraph
from computekg.store import compaction, loading
from computekg.store.compaction import QUAD_INDEXES, compact
from computekg.store.disk import read_sealed
from computekg.store.inventory import INVENTORY, altered_files
from computekg.store.local import LocalStore
from computekg.store.snapshots import open_database
from tests.store.invented import AWKWARD_TEXT, commit_graphs


def dataset(start, stop):
    triples = [(ID[f"n{n // 20}"], ID[f"p{n % 5}"], ID[f"n{n % 7}"]) for n in range(start, stop)]
    triples.append(("_:b", ID.says, Literal(f"{AWKWARD_TEXT} {stop}")))
    return {None: triples, GRAPH.a: triples[::2], GRAPH.b: triples[::3]}


def quads_of(graphs):
    return {ox.Quad(*map(to_oxigraph, t), name and ox.NamedNode(name)) for name, own in graphs.items() for t in own}


def table_bytes(path):
    return sum(file.stat().st_size for file in path.glob("*.sst"))


def through_each_index(database, expected):
    """The first term of an index's order, with the graph or without it, makes Oxigraph choose that index."""
    graphs = [ox.DefaultGraph(), *database.named_graphs()]
    for place, scope in product(range(3), ([None], graphs)):
        found = []
        for term, graph in product({quad[place] for quad in expected}, scope):
            found += database.quads_for_pattern(*(term if n == place else None for n in range(3)), graph)
        yield found


def test_a_large_graph_is_whole_and_no_larger_after_its_load_and_after_a_merge(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_BULK_BATCH", 100)
    monkeypatch.setattr(loading, "_FEW_QUADS", 0)
    store, sizes = LocalStore(tmp_path), []
    for graphs, is_patched in ((dataset(0, 2000), False), (dataset(60, 2060), True)):
        commit_graphs(store, graphs)
        assert store.verify() == []
        with store.open_snapshot() as snapshot:
            expected = quads_of(graphs)
            for found in through_each_index(open_database(snapshot.path), expected):
                assert len(found) == len(expected) and set(found) == expected
            assert not list(snapshot.path.glob("rocksdict*"))
            assert all("rocksdb_version=11." in file.read_text() for file in snapshot.path.glob("OPTIONS*"))
            assert bool(read_sealed(snapshot.folder / INVENTORY)["merged"]) == is_patched
            sizes.append(table_bytes(snapshot.path))
    assert sizes[1] < 1.1 * sizes[0]


def test_a_merge_leaves_the_files_that_it_shares_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_FEW_QUADS", 0)
    store = LocalStore(tmp_path)
    commit_graphs(store, dataset(0, 2000))
    with store.open_snapshot() as old:
        made = commit_graphs(store, dataset(60, 2060))
        assert read_sealed(store.directory / "snapshots" / made.id / INVENTORY)["merged"]
        assert list(altered_files(old.folder)) == []
        assert set(open_database(old.path)) == quads_of(dataset(0, 2000))


def test_a_file_that_is_damaged_just_before_a_merge_does_not_pass_for_whole(tmp_path, monkeypatch):
    def damaging(path):
        largest = max(path.glob("*.sst"), key=lambda file: file.stat().st_size)
        with largest.open("r+b") as file:
            file.write(b"damage")
        compact(path)

    monkeypatch.setattr(loading, "_FEW_QUADS", 0)
    monkeypatch.setattr(compaction, "compact", damaging)
    store = LocalStore(tmp_path)
    commit_graphs(store, dataset(0, 2000))
    commit_graphs(store, dataset(60, 2060))
    assert [damage.path.suffix for damage in store.verify()] == [".sst"]


def test_oxigraph_alone_merges_overlapping_loads_without_compression(tmp_path):
    """When this fails, `compaction.py` and its library can go."""
    quads, sizes = list(quads_of(dataset(0, 2000))), []
    for path in (tmp_path / "alone", tmp_path / "compacted"):
        database = ox.Store(path)
        database.bulk_extend(quads[::2])
        database.bulk_extend(quads[1::2])
        del database
        if path.name == "compacted":
            compact(path)
        ox.Store(path).optimize()
        assert len(list(path.glob("*.sst"))) == len(QUAD_INDEXES) + 4
        sizes.append(table_bytes(path))
    assert sizes[0] > 2 * sizes[1]


def test_a_database_that_does_not_open_is_an_os_error(tmp_path):
    (tmp_path / "CURRENT").write_text("garbled")
    with pytest.raises(OSError, match="CURRENT"):
        compact(tmp_path)
