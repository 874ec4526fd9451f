"""A commit that applies its difference to a copy gives the very database that a bulk load gives."""

import errno
import os
import shutil
from random import Random
from unittest.mock import Mock

import pytest

from computekg.rdf.terms import ID, RDF, XSD, source_graph
from computekg.rdf.triples import Literal
from computekg.sparql.database import Database
from computekg.store import loading
from computekg.store.disk import DamageError, read_sealed
from computekg.store.local import LocalStore
from computekg.store.numbered import NumberedDataset
from tests.store.invented import AWKWARD_TEXT, add, commit_graphs, contents, sources_in, store_of

pytestmark = pytest.mark.slow

VALUES = [
    *(Literal(text, XSD.decimal) for text in ("8", "8.0", "08.00")),
    *(Literal("8", datatype) for datatype in (XSD.integer, XSD.nonNegativeInteger, XSD.string)),
    *(Literal(AWKWARD_TEXT + "\r\u2028"), Literal("a", RDF.langString, "en"), ID.a, "_:b"),
]
GRAPHS = [None, source_graph("a"), source_graph("b c")]


def table_files(store):
    return {path.stat().st_ino for path in store.directory.glob("snapshots/*/oxigraph/*.sst")}


def test_any_sequence_of_changes_gives_what_a_bulk_load_gives(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_FEW_QUADS", 12)
    random, store, ways = Random(1), LocalStore(tmp_path / "store"), set()
    bulk = {ID.bulk: [(ID.bulk, ID.has, Literal(str(n))) for n in range(300)]}
    dataset = {graph: set() for graph in GRAPHS}
    for step in range(16):
        for _ in range(random.randint(1, 5)):
            dataset[random.choice(GRAPHS)] ^= {(random.choice([ID.a, "_:b"]), ID.has, random.choice(VALUES))}
        if step % 5 == 4:
            dataset[random.choice(GRAPHS)].clear()
        before = table_files(store)
        made = commit_graphs(store, bulk | dataset)
        inventory = read_sealed(store.directory / "snapshots" / made.id / "files.json")
        is_logged = "added.nq" in inventory["files"]
        ways.add("log" if is_logged else "merge" if inventory["merged"] else "load")
        assert not is_logged or before & table_files(store)
        assert contents(store) == contents(store_of(tmp_path / str(step), bulk | dataset))
        assert store.verify() == []
    assert ways == {"log", "merge", "load"}


def test_the_database_gains_no_files_however_many_commits_it_sees(tmp_path):
    store, counts = LocalStore(tmp_path), []
    for step in range(8):
        commit_graphs(store, {None: [(ID.a, ID.has, Literal(str(n))) for n in range(step, step + 50)]})
        counts.append(len(table_files(store)))
    assert len(set(counts)) == 1


def test_a_reader_of_the_old_snapshot_sees_none_of_the_change(tmp_path):
    store = LocalStore(tmp_path)
    add(store, "first")
    with store.open_snapshot() as old:
        before = set(old.triples())
        add(store, "second")
        assert set(old.triples()) == before
        assert loading.Previous.read(old.folder, NumberedDataset().numbering)


@pytest.mark.parametrize(
    "pattern", ["oxigraph/*.sst", "graphs.bin", "added.nq", "oxigraph/MANIFEST*", "oxigraph/*.log"]
)
def test_damage_is_never_copied_into_the_next_snapshot(tmp_path, pattern):
    store = LocalStore(tmp_path)
    add(store, "first")
    add(store, "second")
    next(tmp_path.glob(f"snapshots/*/{pattern}")).write_bytes(b"\n")
    add(store, "third")
    assert (store.verify(), sources_in(store)) == ([], ["first", "second", "third"])


@pytest.mark.parametrize("pattern", ["*.log", "MANIFEST*"])
@pytest.mark.parametrize("harm", [lambda data: data[:-9], lambda data: data[:-9] + bytes(9), lambda data: None])
def test_a_damaged_log_is_never_read_as_an_earlier_graph(tmp_path, pattern, harm):
    store = LocalStore(tmp_path)
    add(store, "first")
    add(store, "second")
    with store.open_snapshot() as snapshot:
        assert len(Database(str(snapshot.path)).disk) == 12
        (file,) = snapshot.path.glob(pattern)
        left = harm(file.read_bytes())
        file.unlink()
        if left:
            file.write_bytes(left)
        with pytest.raises((DamageError, OSError), match=file.name):
            Database(str(snapshot.path))  # As a worker that starts later opens it.
    with pytest.raises(DamageError, match=file.name):
        store.open_snapshot()


def test_a_copied_store_on_a_file_system_without_links_takes_small_commits(tmp_path, monkeypatch):
    add(LocalStore(tmp_path / "store"), "first")
    add(LocalStore(tmp_path / "store"), "second")
    copy = LocalStore(shutil.copytree(tmp_path / "store", tmp_path / "copy"))
    monkeypatch.setattr(os, "link", Mock(side_effect=OSError(errno.EPERM, "Operation not permitted")))
    add(copy, "third")
    assert (copy.verify(), sources_in(copy)) == ([], ["first", "second", "third"])
