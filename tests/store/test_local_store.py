"""Commits, history, locks and pins of the embedded store."""

import gzip
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pyoxigraph as ox
import pytest

from computekg.errors import NotFoundError, StoreError
from computekg.rdf.terms import CKG, ID, XSD
from computekg.rdf.triples import Literal, triples_of
from computekg.store import snapshots, writer
from computekg.store.layout import names_in
from computekg.store.local import LocalStore
from computekg.store.record import Source, Tier
from tests.store.invented import MINE, add, build, landscape, sources_in, store_of, table

pytestmark = pytest.mark.slow


@pytest.fixture
def store(tmp_path):
    store = LocalStore(tmp_path / "a folder" / "store")
    add(store, "first")
    return store


def contents(directory):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in directory.rglob("*")}


def test_nothing_is_made_by_looking(tmp_path):
    store = LocalStore(tmp_path / "none")
    assert (store.exists(), store.log(), list(store.record())) == (False, [], [])
    for look in (store.current_id, store.open_snapshot, store.verify):
        with pytest.raises(StoreError, match="no store"):
            look()
    assert not store.directory.exists()


def test_the_record_comes_back_exactly_and_is_standard_rdf(store):
    statements = [*landscape()[None], (ID.x, CKG.p, Literal("08.50", XSD.decimal))]
    source = Source("Zoë's", Tier.PUBLIC, "Title", "Credit", "CC BY", "https://example.org/")
    written = replace(table("x"), source=source, file="odd\udce9.xlsx:Sheet", statements=statements)
    with store.writer() as writing:
        writing.commit([written], {}, "Replace")
    (read,) = LocalStore(store.directory).record()
    assert read == written
    parsed = ox.parse(gzip.decompress(read.statements.path.read_bytes()), ox.RdfFormat.N_TRIPLES)
    assert list(triples_of(parsed)) == statements


def test_each_graph_of_a_snapshot_can_be_read_whole(tmp_path):
    with store_of(tmp_path, landscape()).open_snapshot() as snapshot:
        assert snapshot.graphs() == sorted(filter(None, landscape()))
        assert set(snapshot.triples(MINE)) == set(landscape()[MINE])
        assert set(snapshot.triples()) == set(triples_of(snapshot.quads()))
        assert len(list(snapshot.quads())) == len(landscape()[None])


def test_history_lists_commits_and_gives_their_records(store):
    second = add(store, "second")
    assert [(commit.number, commit.message) for commit in store.log()] == [(2, "Add second"), (1, "Add first")]
    assert store.log()[0] == second
    assert store.current_id() == second.id
    assert list(store.record(1)) == [table("first")]
    with pytest.raises(NotFoundError, match="no commit 3: the history has commits 1 to 2"):
        store.record(3)


def test_the_same_commit_in_two_stores_has_two_ids(store, tmp_path):
    assert add(LocalStore(tmp_path / "other"), "first").id != store.current_id()


def test_an_unchanged_table_is_not_written_again(store):
    before = contents(store.directory / "tables")
    with store.writer() as writing:
        writing.commit([*store.record(), table("first")], {}, "Again")
    assert contents(store.directory / "tables") == before


def test_a_record_can_be_committed_to_another_store(store, tmp_path):
    other = LocalStore(tmp_path / "other")
    with other.writer() as writing:
        writing.commit(store.record(), build(store.record()), "Copy")
    shutil.rmtree(store.directory)
    assert sources_in(other) == ["first"]


@pytest.mark.parametrize("value", ["not an iri", "_:bad label", Literal("\ud800")])
def test_invalid_rdf_is_refused(store, value):
    bad = [(ID.x, CKG.p, value)]
    for record, dataset in (([replace(table("bad"), statements=bad)], {}), ([], {None: bad})):
        with pytest.raises(StoreError, match="not valid RDF"), store.writer() as writing:
            writing.commit(record, dataset, "Bad")
    assert sources_in(store) == ["first"]


def test_a_pinned_snapshot_and_its_record_outlive_pruning(store, monkeypatch):
    monkeypatch.setattr(writer, "KEPT_COMMITS", 2)

    def replace_all(name):
        with store.writer() as writing:
            writing.commit([table(name)], build([table(name)]), name)
        return [len(names_in(store.directory / folder)) for folder in ("snapshots", "commits", "tables")]

    with store.open_snapshot() as pinned:
        assert [replace_all(name) for name in "abc"][-1] == [2, 3, 3]
        assert len(list(pinned.triples())) == 3
        assert list(pinned.commit.tables) == [table("first")]
    assert replace_all("d") == [1, 2, 2]
    assert [commit.number for commit in store.log()] == [5, 4]


def test_a_reader_whose_snapshot_is_pruned_before_it_pins_gets_the_newer_one(store, monkeypatch):
    pin = snapshots.pin

    def pin_late(folder):
        monkeypatch.undo()
        add(store, "second")
        return pin(folder)

    monkeypatch.setattr(snapshots, "pin", pin_late)
    with store.open_snapshot() as snapshot:
        assert snapshot.commit.number == 2


def test_racing_writers_lose_no_commit_and_readers_see_whole_states(tmp_path):
    store, done = LocalStore(tmp_path / "store"), threading.Event()

    def read():
        while not done.is_set():
            if store.exists():
                with store.open_snapshot() as snapshot:
                    assert len(list(snapshot.triples())) == 3 * snapshot.commit.number
                assert store.verify() == []

    with ThreadPoolExecutor(5) as threads:
        reader = threads.submit(read)
        try:
            list(threads.map(lambda name: add(store, name), "abcdefgh"))
        finally:
            done.set()
        reader.result()
    assert sorted(sources_in(store)) == list("abcdefgh")


HOLD = """
import sys
from computekg.store.local import LocalStore
store = LocalStore(sys.argv[1])
with store.writer(), store.open_snapshot():
    print(flush=True)
    input()
"""


def test_a_second_writer_is_told_why_not_and_a_kill_frees_lock_and_pin(store):
    command = [sys.executable, "-c", HOLD, store.directory]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(StoreError, match=rf"busy: another writer \(process {holder.pid},"), store.writer(0.1):
            pass
        assert sources_in(store) == ["first"]
        holder.kill()
    add(store, "second")
    assert names_in(store.directory / "snapshots") == [store.current_id()]


def test_reading_writes_nothing(store):
    before = contents(store.directory)
    assert (sources_in(store), store.verify(), len(store.log())) == (["first"], [], 1)
    assert contents(store.directory) == before


def test_a_copy_without_empty_folders_or_write_access_opens(store, tmp_path):
    copy = shutil.copytree(store.directory, tmp_path / "copy", ignore=shutil.ignore_patterns("work", "*.lock"))
    shutil.rmtree(store.directory)
    subprocess.run(["chmod", "-R", "a-w", copy], check=True)
    assert sources_in(LocalStore(copy)) == ["first"]
    subprocess.run(["chmod", "-R", "u+w", copy], check=True)
    add(LocalStore(copy), "second")
    assert sources_in(LocalStore(copy)) == ["first", "second"]


def assert_refused_untouched(store, reason):
    before = contents(store.directory.parent)
    uses = (store.exists, store.open_snapshot, store.log, store.verify, store.writer().__enter__)
    for use in (*uses, lambda: store.repair(build)):
        with pytest.raises(StoreError, match=reason):
            use()
    assert contents(store.directory.parent) == before


def test_a_newer_format_is_refused_untouched(store):
    (store.directory / "format.json").write_text('{"format": "computekg-store", "version": 99, "more": true}')
    assert_refused_untouched(store, "format 99, which is newer")


@pytest.mark.parametrize("name", ["thesis.txt", "format.json", "work/thesis.txt", "commits"])
def test_a_directory_of_other_things_is_refused_untouched(tmp_path, name):
    (tmp_path / "papers" / name).parent.mkdir(parents=True)
    (tmp_path / "papers" / name).write_text("{}")
    assert_refused_untouched(LocalStore(tmp_path / "papers"), "not a computekg store")


def test_a_file_is_refused_untouched(tmp_path):
    (tmp_path / "file").write_text("text")
    assert_refused_untouched(LocalStore(tmp_path / "file"), "is a file")
