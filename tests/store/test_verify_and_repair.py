"""Damage to any file is found, and repair keeps all that can be kept."""

import gzip
import shutil

import pytest

from computekg.errors import StoreError
from computekg.store.local import LocalStore
from tests.store.invented import add, build, sources_in

pytestmark = pytest.mark.slow


@pytest.fixture
def store(tmp_path):
    store = LocalStore(tmp_path / "store")
    add(store, "first")
    add(store, "second")
    return store


def flip(path):
    content = bytearray(path.read_bytes() or b"\0")
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def cut(path):
    path.write_bytes(path.read_bytes()[:-5] or b"x")


def remove(path):
    path.unlink()


def table_file(store, name):
    return next(table.statements.path for table in store.record() if table.source.name == name)


@pytest.mark.parametrize("harm", [flip, cut, remove])
def test_damage_to_any_file_is_found(store, harm):
    files = [path for path in store.directory.rglob("*") if path.is_file() and path.name != "writer.lock"]
    assert len(files) > 12
    for path in files:
        content = path.read_bytes()
        harm(path)
        assert [damage.path for damage in store.verify()] == [path]
        path.write_bytes(content)
    assert store.verify() == []


@pytest.mark.parametrize("harm", [flip, remove])
@pytest.mark.parametrize("pattern", ["format.json", "current.json", "commits/2-*", "snapshots/*/*.json", "**/*.sst"])
def test_repair_loses_nothing_while_the_statements_are_whole(store, pattern, harm):
    damaged = store.current_id()
    for path in list(store.directory.glob(pattern)):
        harm(path)
    assert store.repair(build)[-1] == "Nothing was lost."
    assert (store.verify(), sources_in(store)) == ([], ["first", "second"])
    assert store.current_id() != damaged
    assert [commit.number for commit in store.log()] == [3, 2, 1]


def test_a_whole_store_is_not_repaired(store):
    assert store.repair(build) == []
    assert len(store.log()) == 2


@pytest.mark.parametrize("lose", ["snapshots", "snapshots/*", "snapshots/*/oxigraph"])
def test_a_missing_snapshot_says_what_to_run(store, lose):
    shutil.rmtree(next(store.directory.glob(lose)))
    with pytest.raises(StoreError, match="computekg verify --repair"):
        store.open_snapshot()
    store.repair(build)
    assert sources_in(store) == ["first", "second"]


def test_a_flipped_bit_never_gives_a_wrong_answer(store):
    for path in store.directory.rglob("*.sst"):
        path.write_bytes(path.read_bytes()[:8] + bytes([path.read_bytes()[8] ^ 1]) + path.read_bytes()[9:])
    with pytest.raises(StoreError, match="computekg verify --repair"), store.open_snapshot() as snapshot:
        list(snapshot.triples())
    flip(table_file(store, "first"))
    with pytest.raises(StoreError, match="computekg verify --repair"):
        list(store.record()[0].statements)


def test_repair_falls_back_says_so_and_keeps_what_may_be_the_only_copy(store):
    lost = add(store, "third")
    damaged, innocent = table_file(store, "second"), table_file(store, "third")
    flip(damaged)
    said = " ".join(store.repair(build))
    assert "record of commit 1" in said and "fallen back" in said
    assert "Ingest second.csv again" in said and "Ingest third.csv again" in said
    assert (store.verify(), sources_in(store)) == ([], ["first"])
    add(store, "fourth")
    salvage = store.directory / "salvage"
    assert b"cluster-third-0" in gzip.decompress((salvage / "tables" / innocent.name).read_bytes())
    assert (salvage / "tables" / damaged.name).exists()
    assert (salvage / "snapshots" / lost.id / "oxigraph" / "CURRENT").exists()
    assert [commit.number for commit in store.log()] == [5, 4, 1]


def test_with_no_whole_commit_repair_keeps_the_whole_tables(store):
    table_file(store, "first").unlink()
    assert "Ingest first.csv again" in " ".join(store.repair(build))
    assert (store.verify(), sources_in(store)) == ([], ["second"])


def test_damage_to_old_history_leaves_the_current_state(store):
    flip(next(store.directory.glob("commits/1-*")))
    assert "The current state is whole." in store.repair(build)
    assert (store.verify(), sources_in(store)) == ([], ["first", "second"])


def test_with_no_manifest_repair_changes_nothing(store):
    shutil.rmtree(store.directory / "commits")
    shutil.rmtree(store.directory / "snapshots")
    with pytest.raises(StoreError, match="no readable manifest"):
        store.repair(build)
    assert len(list(store.directory.glob("tables/*"))) == 2


def test_a_snapshots_copy_of_its_manifest_stands_in_for_pointer_and_manifests(store):
    shutil.rmtree(store.directory / "commits")
    (store.directory / "current.json").unlink()
    store.repair(build)
    assert (store.verify(), sources_in(store)) == ([], ["first", "second"])


def test_a_store_that_lost_its_pointer_is_not_taken_for_a_new_one(store):
    (store.directory / "current.json").unlink()
    with pytest.raises(StoreError, match="computekg verify --repair"):
        add(store, "third")
    assert len(list(store.directory.glob("tables/*"))) == 2


def test_a_repair_whose_build_fails_changes_nothing(store):
    def refuse(record):
        raise StoreError("contradiction")

    flip(table_file(store, "second"))
    before = sorted(store.directory.rglob("*"))
    with pytest.raises(StoreError, match="contradiction"):
        store.repair(refuse)
    assert sorted(store.directory.rglob("*")) == before


def test_a_snapshot_is_checked_whole_before_any_of_it_is_read(store):
    flip(max(store.directory.rglob("*.sst"), key=lambda path: path.stat().st_size))
    with pytest.raises(StoreError, match=r"\.sst does not match its checksum\. Run `computekg verify --repair`"):
        store.open_snapshot()
