"""Stores that released versions wrote, from invented rows. Never remake one: add a file for each new format."""

import shutil
import tarfile
from pathlib import Path

import pytest

import computekg
from computekg.store.layout import FORMAT_VERSION
from tests.ingest.building import written


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def graph(request, tmp_path):
    with tarfile.open(Path(__file__).parent / f"released/format-{request.param}.tar.gz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    with computekg.open(tmp_path / "store") as opened:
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
    assert [gap.name for gap in graph.check(property="ownedBy").items] == ["Pod A"]
    assert graph.query("ASK { <http://example.org/pod> infra:dependsOn id:fabco }").boolean


def test_it_opens_with_its_answers_and_its_history(graph):
    assert graph.verify().damage == []
    assert_whole(graph)
    assert [entry.commit for entry in graph.log()] == [3, 2, 1]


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
