"""All the real data sets in one graph."""

import random
import shutil

import pytest

import computekg
from computekg.store.local import LocalStore
from tests.conftest import PUBLISHED

pytestmark = pytest.mark.slow


def default_graph(store):
    with LocalStore(store).open_snapshot() as snapshot:
        return set(snapshot.select("SELECT ?s ?p ?o { ?s ?p ?o FILTER(!isBlank(?s) && !isBlank(?o)) }"))


@pytest.fixture(scope="module")
def real(real_store):
    with computekg.open(real_store) as graph:
        yield graph


@pytest.fixture(scope="module")
def full(full_store):
    with computekg.open(full_store) as graph:
        yield graph


def test_another_order_gives_the_same_graph_and_a_second_ingest_changes_nothing(real_store, data, tmp_path):
    files = sorted(path for folder in PUBLISHED for path in (data / folder).iterdir())
    random.Random(3).shuffle(files)
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        for some in (files[:3], files[3:7], files[7:]):
            graph.ingest(*some, edition="2026-08-07")
        assert graph.ingest(*files).commit is None
    assert sorted(map(str, default_graph(tmp_path / "store") ^ default_graph(real_store)))[:5] == []


def test_a_restored_export_gives_the_same_graph(full, full_store, tmp_path):
    full.export(tmp_path / "backup.nq")
    with computekg.open(tmp_path / "store") as graph:
        graph.ingest(tmp_path / "backup.nq")
    assert sorted(map(str, default_graph(tmp_path / "store") ^ default_graph(full_store)))[:5] == []


@pytest.mark.parametrize("kind", ["cluster", "site", "hpc_system"])
@pytest.mark.parametrize("by", ["country", "owner"])
def test_the_catalogue_changes_no_count_and_no_h100_equivalents(real, full, kind, by):
    def figures(graph):
        totals = graph.totals(kind=kind, by=by, limit=10_000)
        return {
            getattr(tally, "key", "all"): (tally.count, tally.h100_equivalents) for tally in [totals.sum, *totals.items]
        }

    assert figures(full) == figures(real)


def test_the_catalogues_things_are_the_data_sets_things(full):
    clusters = full.list("facilities", country="GB").items
    assert [cluster.gpu_count for cluster in clusters if "Isambard" in cluster.name] == [5448]
    organizations = full.list("organizations", limit=10_000).items
    assert [firm.id for firm in organizations if firm.name == "TSMC" or "Taiwan Semi" in firm.name] == ["tsmc"]
    memory = [
        (fact.value, fact.source, fact.preferred) for fact in full.show("B200").facts if fact.field == "memory_gb"
    ]
    assert memory == [(180, "epoch-hardware", True), (192, "catalogue", False)]
    assert ["180", "192"] in [finding.values for finding in full.check(severity="disagreement").items]


IN_THE_HARDWARE_TABLE = "?chip ckg:variantOf?/^ckg:variantOf? ?k . GRAPH source:epoch-hardware { ?k ckg:statedIn ?t }"


def test_the_data_centres_chip_names_reach_the_hardware_table(real):
    named = "GRAPH source:epoch-data-centers { ?count ckg:acceleratorModel ?chip }"
    reached = real.query(
        f"SELECT DISTINCT ?chip {{ {{ SELECT DISTINCT ?chip {{ {named} }} }} {IN_THE_HARDWARE_TABLE} }}"
    )
    assert len(reached.rows) >= 14


def test_nine_in_ten_accelerated_top500_systems_reach_the_hardware_table(real):
    accelerated = "?system a ckg:HPCSystem ; ckg:runsOn ?chip ."
    assert len(real.query(f"SELECT DISTINCT ?system {{ {accelerated} }}").rows) == 274
    assert len(real.query(f"SELECT DISTINCT ?system {{ {accelerated} {IN_THE_HARDWARE_TABLE} }}").rows) >= 0.9 * 274


def test_a_users_inventory_joins_the_public_chips(epoch_store, data, tmp_path):
    with computekg.open(shutil.copytree(epoch_store, tmp_path / "store")) as graph:
        graph.ingest(data.parent / "cases/inventory-semicolons.csv")
        mine = graph.impact("tsmc", source="inventory-semicolons").items
    assert sorted((f.name, f.country, f.gpu_count, f.power_mw, f.chips[0].accelerator) for f in mine) == [
        ("Leeds Lab", "GB", 64, None, "AMD Instinct MI300X"),
        ("München Süd", "DE", 1024, 1.4505, "NVIDIA H100"),
        ("Zürich West", "CH", 256, 0.41025, "NVIDIA B200"),
    ]
