"""What released versions wrote, from invented rows. Never remake a file: add one for each new format."""

import gzip
import json
import shutil
import tarfile
from pathlib import Path

import pytest

import computekg
from computekg.export.backup import FORMAT_VERSION as BACKUP_VERSION
from computekg.reasoner.check.findings import RefusedError
from computekg.store.layout import FORMAT_VERSION
from tests.ingest.building import written

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parent / "released"
COMMITS = {1: [3, 2, 1], 2: [6, 5, 4, 3, 2, 1]}


def unpacked(version, folder):
    with tarfile.open(RELEASED / f"format-{version}.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return folder / "store"


def backup(version):
    return gzip.decompress((RELEASED / f"backup-{version}.nq.gz").read_bytes()).decode()


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def version(request):
    return request.param


@pytest.fixture
def graph(version, tmp_path):
    with computekg.open(unpacked(version, tmp_path)) as opened:
        yield opened


@pytest.fixture
def empty(tmp_path):
    with computekg.open(tmp_path / "new") as opened:
        opened.init(empty=True)
        yield opened


def assert_whole(graph):
    osprey = graph.show("cluster-osprey-phase-2")
    powers = [(fact.value, fact.source, fact.preferred) for fact in osprey.facts if fact.field == "power_mw"]
    assert powers == [(7.25, "estate", True), (6, "epoch-clusters", False)]
    assert graph.show("München Lab").operational_since == "2025-03"
    assert graph.show("accelerator-zed-two").id == "accelerator-acme-z2-plus"
    assert graph.impact("fabco").affected.gpu_count == 400 + 8 + 16
    assert [site.name for site in graph.impact("fabco", kind="site").items] == ["Shed"]
    assert [(day.power_mw, day.projected) for day in graph.timeline("Moor Campus").items] == [(10, False), (40, True)]
    assert {gap.name for gap in graph.check(property="ownedBy").items} - {"Forge", "Kiln", "Leeds"} == {"Pod A"}
    assert graph.query("ASK { <http://example.org/pod> infra:dependsOn id:fabco }").boolean


def assert_additions_of_format_2(graph):
    """A retraction, an update, an estate's table, an inventory and a tag, on top of the store of format 1."""
    assert (graph.show("Kiln").gpu_count, graph.show("Kiln").power_mw) == (None, 0.5)
    assert (graph.show("Leeds/R01").id, graph.show("Forge").gpu_count) == ("component-r01", 8)
    (tag,) = graph.list("tags").items
    assert (tag.snapshot, tag.fingerprint[:16]) == ("3-a1bc01b0fa1f", "7811b2a8f5fdcc6a")
    assert graph.query("ASK { ?s rdfs:label 'Kiln' }", at=tag.name).boolean is False


def test_it_opens_with_its_answers_and_its_history(graph, version):
    assert graph.verify().damage == []
    assert_whole(graph)
    assert [entry.commit for entry in graph.log()] == COMMITS[version]
    if version >= 2:
        assert_additions_of_format_2(graph)


def test_it_takes_a_new_commit_and_rolls_back(graph, tmp_path):
    graph.ingest(written(tmp_path, "more.csv", "name,gpu_count\nAnnexe,4\n"))
    assert_whole(graph)
    graph.rollback(to=2)
    assert graph.show("cluster-osprey-phase-2").power_mw == 6


def test_it_takes_tags_and_updates(graph):
    graph.tag("released")
    graph.update("INSERT DATA { id:cluster-osprey-phase-2 ckg:itPowerMW 5 }")
    assert_whole(computekg.open(graph.directory, at="released"))
    assert graph.diff("released").totals[0].movers[0].it_power_mw == 5


def test_its_record_alone_rebuilds_it(graph):
    shutil.rmtree(graph.directory / "snapshots")
    assert graph.verify(repair=True).damage == []
    assert_whole(graph)


@pytest.mark.parametrize("change", [lambda graph: graph.tag("v1"), lambda graph: graph.remove("rules")])
def test_the_first_commit_or_tag_shuts_out_the_release_that_would_ignore_it(tmp_path, change):
    marker = unpacked(1, tmp_path) / "format.json"
    with computekg.open(marker.parent) as graph:
        graph.remove("rules", dry_run=True)
        assert json.loads(marker.read_text())["version"] == 1
        change(graph)
        assert json.loads(marker.read_text())["version"] == FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, BACKUP_VERSION + 1))
def test_a_backup_of_each_format_is_restored(empty, version, tmp_path):
    empty.ingest(written(tmp_path, "backup.nq", backup(version)))
    assert_whole(empty)
    if version >= 2:
        assert_additions_of_format_2(empty)


def test_an_edited_backup_is_checked_as_new_data_is(empty, tmp_path):
    empty.ingest(written(tmp_path, "own.csv", "name,gpu_count\nAnnexe,4321\n"))
    empty.export(file := tmp_path / "backup.nq")
    with pytest.raises(RefusedError, match="-4321"):
        empty.ingest(written(tmp_path, "edited.nq", file.read_text().replace('"4321"', '"-4321"')))
    empty.ingest(written(tmp_path, "edited.nq", file.read_text().replace('"4321"', '"5"')))
    assert empty.show("Annexe").gpu_count == 5


def test_an_edit_of_a_backup_of_format_1_takes_effect_and_its_contradiction_is_named(empty, tmp_path):
    empty.ingest(written(tmp_path, "backup.nq", backup(1)))
    edited = written(tmp_path, "edited.nq", backup(1).replace('"400"^^', '"-400"^^'))
    with pytest.raises(RefusedError, match="-400"):
        empty.ingest(edited, strict=True)
    restored = empty.ingest(edited)
    assert restored.commit and "Either it was edited" in restored.notes[-1]
