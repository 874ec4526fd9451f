"""Epoch's clusters, hardware and models."""

import re

import pytest

from computekg.ingest.readers.options import ReadOptions
from computekg.ingest.reading import read_inputs
from computekg.rdf.terms import CKG
from tests.ingest.building import Built
from tests.ingest.tables import CLUSTERS, HARDWARE, MODELS, csv_of, read, refusal, rows_of, without, xlsx_of


def resaved(table):
    """As a German spreadsheet saves it, after sorting it and moving its columns."""

    def cell(text):
        text = re.sub(r"^(\d{4})-(\d\d)-(\d\d)$", r"\3.\2.\1", text)
        return text.replace(".", ",").upper() if re.fullmatch(r"[\d.e+]+(?<!\.\d{4})|True", text) else text

    header, *rows = rows_of(table)
    return csv_of([header[::-1], *([cell(text) for text in row[::-1]] for row in rows[::-1])], delimiter=";")


def test_only_the_latest_counted_phase_is_current(save):
    path = save(CLUSTERS)
    facts, graph = read(path), Built(read_inputs([path], ReadOptions()).tables)
    phases = [facts[f"Heron Phase {number}"] for number in (1, 2, 3, 4)]
    assert [(phase["status"], phase["isCounted"]) for phase in phases] == [
        ("operational", True),
        ("operational", True),
        ("planned", False),
        ("planned", False),
    ]
    current = [graph.values(f"cluster-heron-phase-{number}", CKG.isCurrent) for number in (1, 2, 3, 4)]
    assert current == [["false"], ["true"], ["false"], ["false"]]
    assert [phase.get("supersededBy") for phase in phases] == ["Heron Phase 2", None, "Heron Phase 4", None]


def test_a_cluster_has_its_chips_power_people_and_links(save):
    facts = read(save(CLUSTERS))
    first, second = facts["Heron Phase 1"], facts["Heron Phase 2"]
    assert (first["ownedBy"], first["usedBy"]) == ({"Heron Labs", "Tern"}, "Tern")
    assert (first["capitalCostUSD"], first["sourceLink"]) == (4e7, "https://example.org/a_(b)")
    assert (first["powerIsEstimated"], second["powerIsEstimated"]) == (False, True)
    assert (second["hasGPUCount"], second["hasPowerCapacityMW"], second["certainty"]) == (3000, 4.2, "likely")
    assert facts["Heron Phase 2#chips-Zephyr%20Z2"]["chipCount"] == 2000
    assert "Atlantis" in facts["Heron Phase 4"]["warning"]


def test_identical_anonymous_rows_are_separate_machines_whose_keys_outlast_other_rows(save):
    anonymous = {name for name in read(save(CLUSTERS)).of_type("Cluster") if name.startswith("Anonymized")}
    header, *rows = rows_of(CLUSTERS)
    assert len(anonymous) == 3
    assert set(read(save(csv_of([header, rows[-2]]))).nodes) < anonymous


@pytest.mark.parametrize("table", [CLUSTERS, HARDWARE, MODELS], ids=["clusters", "hardware", "models"])
def test_a_spreadsheets_copy_says_the_same(save, table):
    original = read(save(table)).nodes
    assert read(save(resaved(table))).nodes == original
    assert read(save(xlsx_of(Sheet1=rows_of(table)))).nodes == original


def test_a_flag_meant_for_another_file_does_not_overrule_a_published_table(save):
    american = CLUSTERS.replace("2023-07-22", "7/22/2023").replace("2024-03-04", "3/4/2024")
    assert read(save(american), date_order="dmy", decimal="comma").nodes == read(save(CLUSTERS)).nodes


@pytest.mark.parametrize("column", ["Name", "Status", "Include in Standard Analysis", "Superseded by"])
def test_a_missing_essential_column_is_named(save, column):
    assert f"of epoch-clusters, but it lacks the column '{column}'" in refusal(save(without(CLUSTERS, column)))


def test_another_missing_column_is_noted(save):
    assert "'Power Capacity'" in read(save(CLUSTERS.replace(",Power Capacity (MW)", ",Juice"))).notes


def test_a_download_that_was_cut_short_is_refused(save):
    assert "cut short" in refusal(save(CLUSTERS[:-20]))


def test_hardware_is_converted_to_the_fields_units(save):
    facts = read(save(HARDWARE))
    chip = facts["Zephyr Z1"]
    assert (chip["memoryGB"], chip["memoryBandwidthTBs"], chip["fp8TFLOPS"]) == (80, 3.35, 1980)
    assert (chip["totalProcessingPerformance"], chip["fabricatedBy"]) == (16000, {"Fab North", "Fab South"})
    assert facts["Zephyr Z2"].keys() == {"type", "label", "designedBy", "tdpW", "releaseDate", "releaseDatePrecision"}


def test_older_headers_of_the_hardware_are_known(save):
    older = HARDWARE.replace("Memory (bytes)", "Memory size per board (Byte)")
    assert read(save(older.replace("Hardware name", "Name of the hardware"))).nodes == read(save(HARDWARE)).nodes


def test_a_model_is_linked_to_its_hardware_and_developers(save):
    model = read(save(MODELS.replace("Model,", "System,", 1)))["Wren 2"]
    assert (model["trainedOn"], model["trainingFLOP"]) == ({"Zephyr Z1", "Zephyr Z2"}, 3.8e25)
    assert model["developedBy"] == {"Heron Labs", "University of California, Berkeley"}


def test_models_that_share_a_name_stay_apart(save):
    assert len(read(save(MODELS + "Wren 2,Tern,2019-01-01,1e18,,,\n")).of_type("Model")) == 2
