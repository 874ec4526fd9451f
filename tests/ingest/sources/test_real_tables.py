"""The published files, read with no --edition, against answers computed without the product."""

import pytest

from tests.ingest.tables import read


@pytest.fixture(scope="module")
def facts(data):
    return read(data / "epoch", data / "top500", data / "eto")


def totals(members, *fields):
    return [len(members), *(round(sum(member.get(field, 0) for member in members)) for field in fields)]


def test_clusters(facts):
    clusters = facts.of_type("Cluster").values()
    current = [cluster for cluster in clusters if cluster["isCounted"] and "supersededBy" not in cluster]
    assert totals(current, "h100Equivalents", "hasGPUCount", "hasPowerCapacityMW") == [452, 1_250_034, 2_343_000, 2168]
    assert totals(clusters, "h100Equivalents") == [786, 130_400_284]


def test_sites_now(facts):
    sites = facts.of_type("Site").values()
    assert totals(sites, "hasPowerCapacityMW", "itPowerMW", "h100Equivalents") == [77, 15_440, 12_057, 12_862_778]
    assert (facts["Colossus 1"]["hasPowerCapacityMW"], facts["Colossus 2"]["hasGPUCount"]) == (425, 440_000)
    assert sum(observation["isProjection"] for observation in facts.of_type("Observation").values()) == 76


def test_hardware_models_and_supercomputers(facts):
    chip = facts["NVIDIA H100 SXM5 80GB"]
    assert (chip["memoryGB"], chip["tdpW"], chip["fp8TFLOPS"]) == (80, 700, 1979)
    largest = [model for model in facts.of_type("Model").values() if model.get("trainingFLOP", 0) >= 1e25]
    assert (len(largest), sum("trainedOn" in model for model in largest)) == (22, 13)
    assert len(facts.of_type("HPCSystem")) == 500
    assert facts["El Capitan/180307"]["hasPowerCapacityMW"] == 29.68462


def test_supply_chain(facts):
    firms = facts.of_type("Organization")
    provisions = facts.of_type("Provision").values()
    assert sum(p.get("sharePercent", 0) >= 90 and p.get("provider") in firms for p in provisions) == 11
    assert facts["EUV lithography tools"]["soleProvider"] == "ASML"


def test_no_usual_column_is_missed(facts):
    assert "no column was found" not in facts.notes
