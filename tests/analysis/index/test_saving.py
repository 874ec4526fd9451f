"""A saved index answers as a fresh one does, and is never trusted when it is damaged or another's."""

import errno
import io
import json
import shutil
import weakref
from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import computekg
from computekg.analysis.index import packing, saving
from computekg.analysis.index.arrays import Links, ints, read_only
from computekg.analysis.index.packing import UnpackableError, pack, unpack
from computekg.analysis.index.read_index import kept
from computekg.analysis.index.saving import filled_index, save_index, saved_index
from computekg.collector import without_collection
from computekg.rdf.triples import Graph, Literal
from computekg.reasoner.check.findings import Finding, Severity
from computekg.store import rebuilding
from computekg.store.local import LocalStore
from tests.analysis.answering import every_answer
from tests.ingest.building import CLUSTERS, written
from tests.store.invented import store_of

pytestmark = pytest.mark.slow


def round_trip(thing):
    file = io.BytesIO()
    pack(thing, object(), file)
    file.seek(0)
    return unpack(file, object())


def test_values_come_back_equal_and_of_their_own_types():
    values = [
        *(None, True, 1, 2**70, 1.0, float("inf"), "\ud800\n", date(2031, 5, 6), Decimal("1.10"), range(3), ()),
        *(Severity.GAP, Literal("a"), Counter("aab"), defaultdict(list, a=[1]), np.float32(2), {1: {2}}),
        {frozenset({Finding(Severity.GAP, "a", term=Literal("b")), (1, (2, (3,)))}): 1},
    ]
    back = round_trip(values)
    assert (back, list(map(type, back))) == (values, list(map(type, values)))


def test_objects_stay_shared_across_many_batches(monkeypatch):
    monkeypatch.setattr(packing, "_BATCH", 2)
    parts = [[number] for number in range(200)]
    first, second = round_trip([parts, parts[::-1]])
    assert first == parts and all(one is other for one, other in zip(first, reversed(second), strict=True))


def test_shared_objects_stay_shared_and_arrays_keep_their_use():
    links, shared = Links(ints([1, 0, 1]), ints([5, 6, 7])), []
    shared += [shared, links, links.of, links.of(1), read_only(np.ones((2, 3), np.bool_))]
    back = round_trip(shared)
    assert back[0] is back and back[2].__self__ is back[1]
    assert (back[2](1), back[4].shape, back[4].flags.writeable) == ([5, 7], (2, 3), False)


@pytest.mark.parametrize("thing", [lambda: 1, print, shutil.rmtree, io.BytesIO(), np.array([None])])
def test_what_is_not_data_is_not_packed(thing):
    with pytest.raises(UnpackableError):
        round_trip([thing])


def batch(form, kind, values, own, sizes=(), children=()):
    header = json.dumps([form, kind, values, [len(own), len(sizes), len(children)]])
    return io.BytesIO(header.encode() + b"\n" + np.array([*own, *sizes, *children], "<i4").tobytes())


@pytest.mark.parametrize(
    "name", [["os", "getcwd"], [packing.__name__, "import_module"], [saving.__name__, "save_index"]]
)
def test_bytes_can_name_only_the_indexs_own_classes_and_methods(name):
    with pytest.raises(UnpackableError):
        unpack(batch("named", None, [name], [1]), None)


def test_bytes_cannot_have_a_method_of_their_choice_called(monkeypatch):
    monkeypatch.setattr(Graph, "update", lambda *_: pytest.fail("It was called."))
    with pytest.raises(UnpackableError):
        unpack(batch("json", [Graph.__module__, "Graph"], ["a"], [1], [2], [1, 1]), None)


def test_on_the_real_data_it_answers_as_a_fresh_index_does_and_both_are_freed_at_once(full_store, tmp_path):
    with computekg.open(shutil.copytree(full_store, tmp_path / "store")) as graph:
        snapshot = graph._session().snapshot
        save_index(fresh := filled_index(snapshot))
        saved = saved_index(snapshot)
        assert saved.is_warm
        ids = ["cluster-xai-colossus-memphis-phase-3", "accelerator-nvidia-b200", "tsmc"]
        assert every_answer(saved, ids) == every_answer(fresh, ids)
        with without_collection():
            for index in (saved, fresh):
                directory = weakref.ref(index.directory)  # Nearly every part leads to it.
                index.release()
                assert directory() is None, "a cycle keeps the index until the garbage collector runs"


def test_a_damaged_an_outdated_and_another_snapshots_index_are_made_again(tmp_path, monkeypatch):
    def filled():
        with computekg.open(tmp_path / "store") as graph:
            was_saved = graph._session().index.is_warm
            graph._session().fill_index()
            return was_saved, graph._session().snapshot.folder / f"index-{saving.index_version()}"

    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        (first, path), (second, _) = filled(), filled()
        assert (first, second) == (False, True)
        whole = path.read_bytes()
        for damaged in (b"", whole[:-1], whole.replace(b"cluster", b"clustre", 1)):
            path.write_bytes(damaged)
            assert (filled()[0], filled()[0]) == (False, True)
        graph.ingest(written(tmp_path, "clusters.csv", CLUSTERS))
    filled()[1].write_bytes(whole)
    assert not filled()[0]
    # Two installs keep an index each, and a third takes the place of the older.
    for version, was_saved in [("0", False), ("1", False), ("0", True), ("2", False)]:
        monkeypatch.setattr(saving, "index_version", lambda version=version: version * 12)
        assert filled()[0] == was_saved
    assert sorted(file.name[-1] for file in filled()[1].parent.glob("index-*")) == ["1", "2"]


def test_a_read_only_store_has_its_index_saved_in_the_cache_until_its_snapshot_goes(tmp_path, monkeypatch):
    def read_only(path, mode="r", *arguments, **options):  # Permissions do not bind the superuser.
        if mode == "w+b" and path.is_relative_to(tmp_path / "store"):
            raise OSError(errno.EROFS, "Read-only file system")
        return open_file(path, mode, *arguments, **options)

    open_file, store = Path.open, LocalStore(tmp_path / "store")
    monkeypatch.setattr(Path, "open", read_only)
    monkeypatch.setattr(rebuilding, "user_cache_path", lambda *_, **__: tmp_path / "cache")
    for _ in range(2):
        with store_of(store.directory, {}).open_snapshot() as snapshot:
            assert saved_index(snapshot) is None
            save_index(filled_index(snapshot))
            assert saved_index(snapshot).is_warm
            assert [file.parent.name for file in tmp_path.rglob("index-*")] == [snapshot.id]


def test_what_code_outside_its_version_works_out_is_not_saved(tmp_path):
    part = kept(lambda index: "worked out by a page")
    with store_of(tmp_path, {}).open_snapshot() as snapshot:
        save_index(filled_index(snapshot))
        saved = saved_index(snapshot)
        assert "worked out by a page" not in [value for value in saved.kept.values() if isinstance(value, str)]
        assert part(saved) == "worked out by a page"
