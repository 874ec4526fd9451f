"""A saved index answers as a fresh one does, and is never trusted when it is damaged or another's."""

import io
import json
import shutil
from collections import Counter, defaultdict
from datetime import date
from decimal import Decimal

import numpy as np
import pytest

import computekg
from computekg.analysis.index import saving
from computekg.analysis.index.arrays import Links, ints, read_only
from computekg.analysis.index.packing import UnpackableError, pack, unpack
from computekg.analysis.index.saving import filled_index, save_index, saved_index
from computekg.rdf.triples import Literal
from computekg.reasoner.check.findings import Finding, Severity
from tests.analysis.answering import every_answer
from tests.ingest.building import CLUSTERS, written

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


@pytest.mark.parametrize("name", [["os", "getcwd"], ["computekg.analysis.index.packing", "import_module"]])
def test_bytes_cannot_name_what_is_not_the_indexs_own(name):
    with pytest.raises(UnpackableError):
        unpack(io.BytesIO(json.dumps(["named", None, [name], [1, 0, 0]]).encode() + b"\n\1\0\0\0"), None)


def test_on_the_real_data_it_gives_every_answer_that_a_fresh_index_gives(full_store, tmp_path):
    with computekg.open(shutil.copytree(full_store, tmp_path / "store")) as graph:
        snapshot = graph._session().snapshot
        save_index(fresh := filled_index(snapshot))
        saved = saved_index(snapshot)
        assert saved.is_warm
        ids = ["cluster-xai-colossus-memphis-phase-3", "accelerator-nvidia-b200", "tsmc"]
        assert every_answer(saved, ids) == every_answer(fresh, ids)


def test_a_damaged_an_outdated_and_another_snapshots_index_are_made_again(tmp_path, monkeypatch):
    def filled():
        with computekg.open(tmp_path / "store") as graph:
            was_saved = graph._session().index.is_warm
            graph._session().fill_index()
            (path,) = graph._session().snapshot.folder.glob("index-*")
            return was_saved, path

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
    monkeypatch.setattr(saving, "index_version", lambda: "0" * 12)
    assert (filled()[0], filled()[0]) == (False, True)
