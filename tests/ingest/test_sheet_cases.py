"""The invented spreadsheets beside the real data sets, each with its right result."""

import pytest

from computekg.rdf.terms import CKG, INFRA
from computekg.reasoner.check.findings import Severity
from tests.ingest.building import Built
from tests.ingest.tables import SITES, read, refusal, saver, zip_of

pytestmark = pytest.mark.slow


@pytest.fixture
def sheets(data):
    return data.parent / "cases" / "sheets"


def counts(facts):
    return {name: row.get("hasGPUCount") for name, row in facts.of_type("Cluster").items()}


def clusters(path):
    facts = read(path)
    return Built(facts.tables), facts.notes


def gpus(built):
    return {name: int(*built.values(name, INFRA.hasGPUCount)) for name in built.ids("cluster")}


@pytest.mark.parametrize(
    ("file", "note"),
    [
        ("subtotals.csv", "repeated header: row 3, 5-6."),
        ("remarks.csv", "repeated header: row 5-6."),
        ("hidden-row.xlsx", "hidden or filtered out, and read all the same: row 3."),
    ],
)
def test_two_clusters_and_a_note_on_the_other_rows(sheets, file, note):
    built, notes = clusters(sheets / file)
    assert gpus(built) == {"cluster-alpha": 512, "cluster-beta": 1024}
    assert note in notes


def test_a_warning_names_each_heading(sheets):
    warnings = [found.message for found in clusters(sheets / "headings.csv")[0].found(Severity.WARNING)]
    assert {text.partition(":")[0] for text in warnings if "nothing but a name" in text} == {"Europe", "Americas"}


def test_merged_words_hold_for_each_row(sheets):
    built, _ = clusters(sheets / "merged.xlsx")
    found = [built.values("cluster-beta", link) for link in (CKG.status, CKG.country, CKG.ownedBy, CKG.runsOn)]
    assert found == [["planned"], ["country-gb"], ["acme"], ["accelerator-nvidia-h100"]]
    assert gpus(built) == {"cluster-alpha": 512, "cluster-beta": 1024}


def test_a_number_format_is_refused_or_followed(sheets):
    assert "formatted as '€', which does not convert to USD" in refusal(sheets / "euro-format.xlsx")
    assert read(sheets / "kw-format.xlsx")["Alpha"]["hasPowerCapacityMW"] == 0.8


def test_two_header_rows(sheets):
    built, _ = clusters(sheets / "two-header-rows.csv")
    figures = (INFRA.hasGPUCount, CKG.itPowerMW, INFRA.hasPowerCapacityMW)
    assert [built.values("cluster-alpha", figure) for figure in figures] == [["512"], ["1.5"], ["2"]]


def test_cells_of_systems_count_their_chips(sheets):
    assert counts(read(sheets / "chip-cells.csv")) == {"Alpha": 144, "Beta": 32, "Gamma": 32, "Delta": 576}


def test_one_row_for_each_chip(sheets):
    facts = read(sheets / "row-per-chip.csv")
    assert counts(facts) == {"Alpha": 576}
    assert [facts[f"Alpha#chips-{chip}"]["chipCount"] for chip in ("H100", "A100")] == [512, 64]


def test_drivers_names_reach_epochs_chips(sheets, data):
    built = Built(read(sheets / "driver-chip-names.csv", data / "epoch/ml_hardware.csv").tables)
    chips = ["h100-sxm5-80gb"] * 4 + ["a100-sxm4-80-gb", "a100-sxm4-40-gb", "a100", "tesla-t4", "h200"]
    chips += ["quadro-rtx-8000", "v100", "l40s"]
    found = [built.values(f"cluster-{name}", CKG.runsOn) for name in "abcdefghijkl"]
    assert found == [[f"accelerator-nvidia-{chip}"] for chip in chips]


def test_cancelled_and_paused_are_not_current_and_a_nameless_row_is_refused(sheets, tmp_path):
    assert "row 2, column 'Name': is empty" in refusal(sheets / "statuses.csv")
    header, _, *rows = (sheets / "statuses.csv").read_text().splitlines()
    built, _ = clusters(saver(tmp_path)("\n".join([header, *rows])))
    found = {name: built.values(name, CKG.status) + built.values(name, CKG.isCurrent) for name in built.ids("cluster")}
    assert found == {"cluster-elm-park": ["cancelled", "false"], "cluster-fir-park": ["paused", "false"]}


def test_the_green500_with_two_columns_of_names_and_the_hpcg_list(sheets):
    facts = read(sheets / "green500_top_201311.csv", sheets / "hpcg_202606.csv")
    assert [(table.source.name, table.file) for table in facts.tables] == [("green500", "green500_top_201311.csv")]
    assert any("Alder" in row["label"] for row in facts.of_type("HPCSystem").values())
    assert "hpcg_202606.csv: skipped, not the Green500" in facts.notes


@pytest.mark.parametrize("is_zipped", [True, False])
def test_chip_types_are_listed_and_skipped(sheets, tmp_path, is_zipped):
    members, save = (
        {"data_centers.csv": SITES, "chip_types.csv": (sheets / "chip_types.csv").read_text()},
        saver(tmp_path),
    )
    paths = (
        [save(zip_of(members), "download.zip")] if is_zipped else [save(text, name) for name, text in members.items()]
    )
    facts = read(paths[0] if is_zipped else tmp_path)
    assert [table.source.name for table in facts.tables] == ["epoch-data-centers"]
    assert "chip_types.csv: skipped" in facts.notes
