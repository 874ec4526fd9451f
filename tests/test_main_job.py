"""From Epoch AI's two tables to "which clusters depend on TSMC?", by the commands and a real SPARQL client."""

import json
import shutil

import pytest
from SPARQLWrapper import JSON, SPARQLWrapper

from tests.commands import computekg
from tests.ingest.building import written
from tests.serving import serving

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def store(tmp_path_factory, data):
    store = tmp_path_factory.mktemp("main-job") / "store"
    computekg(store, "init", "--empty")
    done = computekg(store, "ingest", data / "epoch/gpu_clusters.csv", data / "epoch/ml_hardware.csv")
    assert "786 clusters" in done.stdout
    return store


@pytest.fixture(scope="module")
def select(store):
    with serving(store) as url:

        def rows(query):
            client = SPARQLWrapper(url + "/sparql", returnFormat=JSON)
            client.setQuery(query)
            bindings = client.queryAndConvert()["results"]["bindings"]
            return [{name: term["value"] for name, term in row.items()} for row in bindings]

        yield rows


def test_check_gives_each_kind_of_gap_one_line(store):
    gaps = [
        line.partition(" (epoch")[0] for line in computekg(store, "check").stdout.splitlines() if line[:4] == "gap:"
    ]
    assert gaps == [
        "gap: 139 without GPU count [hasGPUCount]",
        "gap: 151 without power capacity (MW) [hasPowerCapacityMW]",
        "gap: 786 without interconnect type [interconnectType]",
    ]
    report = json.loads(computekg(store, "check", "--strict", "--format", "json", status=1).stdout)
    assert sum(finding["property"] == "hasPowerCapacityMW" for finding in report["items"]) == 151


def test_current_clusters_their_chips_and_their_dependence_on_tsmc(select):
    current = "?c a ckg:Cluster ; ckg:isCurrent true"
    rows = select(f"SELECT ?c ?n {{ {current} OPTIONAL {{ ?c infra:hasGPUCount ?n }} }}")
    assert len(rows) == 452
    assert sum(int(row.get("n", 0)) for row in rows) == 2_343_000
    assert len(select(f"SELECT ?c {{ {current} ; infra:dependsOn id:tsmc }}")) == 231


def test_accelerators_rank_by_fp8_per_watt(select):
    expected = {
        "Google TPU v7 Ironwood": 4.81,
        "NVIDIA B200": 4.5,
        "AMD Instinct MI355X": 3.29,
        "NVIDIA H100 SXM5 80GB": 2.83,
        "Amazon Trainium2": 2.6,
    }
    rows = select(
        "SELECT ?name (?f / ?w AS ?x) { ?a ckg:fp8TFLOPS ?f ; ckg:tdpW ?w ; rdfs:label ?name } ORDER BY DESC(?x)"
    )
    assert [(row["name"], round(float(row["x"]), 2)) for row in rows if row["name"] in expected] == [*expected.items()]


def test_two_gpu_counts_for_one_cluster_are_refused(store, tmp_path):
    copy = shutil.copytree(store, tmp_path / "store")
    before = computekg(copy, "log").stdout
    file = written(tmp_path, "two.ttl", "id:cluster-xai-colossus-memphis-phase-3 infra:hasGPUCount 1234, 5678 .")
    message = computekg(copy, "ingest", file, status=1).stderr
    for part in ("xAI Colossus Memphis Phase 3", "hasGPUCount", "1234", "5678"):
        assert part in message
    assert computekg(copy, "log").stdout == before
