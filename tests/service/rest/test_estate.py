"""An invented estate's sums, loads and lists, and a correction's grounds, through REST."""

import csv
import io

import pytest

import computekg
from tests.service.rest.conftest import _api

pytestmark = pytest.mark.slow

CORRECTIONS = """from,relation,to,holds,source_url,note
Ascend 910C,foundry,SMIC,,https://example.org/t,A teardown
Ascend 910C,memory maker,Samsung,no,javascript:alert(1),
"""


@pytest.fixture(scope="module")
def estate(data, tmp_path_factory):
    folder, cases = tmp_path_factory.mktemp("estate"), data.parent / "cases"
    (folder / "mine.csv").write_text(CORRECTIONS)
    sheets = (cases / "sheets" / name for name in ("same-name.csv", "same-rack-name.csv"))
    with computekg.open(folder / "store") as graph:
        graph.init()
        graph.ingest(*(cases / "estate").iterdir(), *sheets, folder / "mine.csv")
    with _api(folder / "store") as client:
        yield client


def names(reply):
    return [item["name"] for item in reply["items"]]


@pytest.mark.parametrize(
    ("name", "gpus", "kilowatts"), [("Alpha", 16, 20), ("Beta", 12, 16), ("Hall A", 28, 36), ("R2", 12, 16)]
)
def test_a_whole_has_the_sum_of_its_parts_in_service(estate, name, gpus, kilowatts):
    whole = estate.ask(f"entities/{name}")
    assert (whole["gpu_count"], whole["it_power_mw"], whole.get("power_mw")) == (gpus, kilowatts / 1000, None)
    assert "hasGPUCount" not in [finding["property"] for finding in whole["findings"]]


def test_a_sum_says_that_it_is_derived_and_how_many_parts_it_lacks(estate):
    facts = {fact["field"]: fact for fact in estate.ask("entities/Hall A")["facts"]}
    assert [facts["gpu_count"][key] for key in ("source", "parts_counted", "parts_lacking")] == ["derived", 4, 0]
    assert facts["it_power_mw"]["note"] == "The sum of 4 of its parts, without 4 that state none"


def test_the_estate_has_its_two_warnings_of_load(estate):
    found = estate.ask("checks", severity="warning", source="estate")["items"]
    assert sorted(item["message"] for item in found if item["property"]) == [
        "PDU 1A would carry 20 kW without PDU 1B, over its limit of 15 kW.",
        "R2 holds 16 kW, over its limit of 15 kW.",
    ]


def test_components_are_listed_without_designs_or_retired_parts(estate):
    assert names(estate.ask("components", type="node")) == ["n1", "n2", "n3", "n4"]
    assert names(estate.ask("components", status="decommissioned")) == ["n5"]
    assert names(estate.ask("components", part_of="Hall A", type="switch", status="offline")) == ["Spine 2"]
    assert names(estate.ask("components", part_of="Beta", sort="gpu_count", limit=1)) == ["n4"]
    assert estate.ask("components", source="estate")["total"] == 22
    assert estate.ask("components", source="catalogue")["total"] == 0
    assert estate.get("components", params={"type": "toaster"}).status_code == 422


def test_a_component_has_its_load_and_its_links(estate):
    rows = csv.DictReader(io.StringIO(estate.get("components", params={"type": "pdu", "format": "csv"}).text))
    pdu = next(row for row in rows if row["name"] == "PDU 1A")
    assert [pdu[key] for key in ("load_mw", "power_limit_mw", "powered_by", "part_of")] == [
        "0.01",
        "0.015",
        "UPS 1",
        "R1",
    ]
    values = [fact["value"] for fact in estate.ask("entities/Hall A")["facts"]]
    assert "2 of CDU 1; CDU 2; CDU 3" in values


def test_services_are_listed_with_what_they_depend_on(estate):
    (chat,) = estate.ask("services")["items"]
    assert (chat["id"], chat["depends_on"], chat["owners"]) == ("service-chat", ["Alpha"], ["Example Cloud"])


def test_namesakes_at_two_sites_are_two(estate):
    totals = estate.ask("totals", source="same-name")["sum"]
    assert (totals["count"], totals["gpu_count"]) == (2, 128)
    assert estate.ask("entities/Leeds/R01")["id"] == "component-r01-leeds"
    assert estate.ask("entities/R1")["id"] == estate.ask("entities/Hall A/R1")["id"]
    hit = estate.ask("impact/Leeds UPS", kind="component")["items"]
    assert [item["id"] for item in hit if item["name"] == "R01"] == ["component-r01-leeds"]


def test_an_overruled_fact_says_by_whom_and_on_what_grounds(estate):
    facts = estate.ask("entities/Ascend 910C")["facts"]
    keys = ("value", "preferred", "overruled_by", "source_url", "note")
    assert [[fact[key] for key in keys] for fact in facts if fact["note"]] == [
        ["SMIC", True, None, "https://example.org/t", "A teardown"],
        ["TSMC", False, "mine", "https://example.org/t", "A teardown"],
        ["Samsung", False, "mine", None, "javascript:alert(1)"],
    ]
