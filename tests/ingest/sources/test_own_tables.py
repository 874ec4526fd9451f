"""A user's facilities, accelerators, relations and aliases."""

import re

import pytest

from computekg.ingest.statements import name_iri, own_name_iri, row_iri
from computekg.rdf.terms import CKG, INFRA
from tests.ingest.tables import read, refusal, xlsx_of
from tests.needs import CHECKOUT


def test_a_facility_has_what_its_row_says_and_no_defaults(save):
    facts = read(save('name,owner,user,accelerator,GPUs,buildout\nAlpha,"Tern, Inc.",Wren|Heron,Z1,512,North Plan\n'))
    assert facts["Alpha"] == {
        **{"type": "Cluster", "label": "Alpha", "ownedBy": "Tern, Inc.", "usedBy": {"Wren", "Heron"}},
        **{"runsOn": "Z1", "hasChips": "Alpha#chips-Z1", "hasGPUCount": 512, "inBuildout": "North Plan"},
    }
    assert facts["Alpha#chips-Z1"]["chipCount"] == 512


def test_a_total_is_not_shared_out_among_several_accelerators(save):
    facts = read(save('name,accelerator,gpu_count\nAlpha,Z1; Z2,512\nBeta,"1,024 x Z1; 8x Z2",\n'))
    assert (facts["Alpha"]["runsOn"], facts["Alpha"].get("hasChips")) == ({"Z1", "Z2"}, None)
    assert (facts["Beta"]["hasGPUCount"], facts["Beta#chips-Z1"]["chipCount"]) == (1032, 1024)


def test_a_name_in_a_cell_means_a_row_of_the_same_table_first(save):
    table = "name,kind,hosted_at,part_of\nFjord,Data Centre,,\nFjord,,Fjord,\nPod,,Elsewhere,Big\nBig,,,\n"
    graph, pod = read(save(table)).graph, row_iri("cluster", "Pod", place="|elsewhere|big")
    assert (row_iri("cluster", "Fjord", place="|fjord"), CKG.hostedAt, row_iri("site", "Fjord")) in graph
    assert (pod, CKG.hostedAt, own_name_iri("site", "Elsewhere")) in graph
    assert (row_iri("cluster", "Big"), INFRA.hasPart, pod) in graph


@pytest.mark.parametrize(
    ("header", "table"),
    [
        ("name", "facilities"),
        ("Name,Notes", "facilities"),
        ("Name,Power (W)", "facilities"),
        ("name,gpu_count,vendor,memory_gb,tdp_w", "facilities"),
        ("Accelerator", "accelerators"),
        ("name,foundry", "accelerators"),
        ("Chip,Memory,Power (W)", "accelerators"),
    ],
)
def test_the_columns_tell_facilities_from_accelerators(save, header, table):
    assert read(save(f"{header}\nAlpha\n")).tables[0].name == table


def test_an_accelerators_measures_take_any_unit(save):
    table = (
        "Chip,Vendor,Foundry,Memory,Bandwidth (GB/s),TDP (kW),FP8 (PFLOPS),Price\nZ9,Zephyr,A; B,288,8000,1.4,5,$40k"
    )
    assert read(save(table))["Z9"] == {
        **{"type": "Accelerator", "label": "Z9", "designedBy": "Zephyr", "fabricatedBy": {"A", "B"}},
        **{"memoryGB": 288, "memoryBandwidthTBs": 8, "tdpW": 1400, "fp8TFLOPS": 5000, "priceUSD": 40000},
    }


@pytest.mark.parametrize(
    ("words", "statement"),
    [
        ("depends_on", (name_iri("entity", "A"), INFRA.dependsOn, own_name_iri("entity", "B"))),
        ("infra:requires", (name_iri("entity", "A"), INFRA.requires, own_name_iri("entity", "B"))),
        ("Is Part Of", (name_iri("entity", "B"), INFRA.hasPart, name_iri("entity", "A"))),
        ("fabricatedBy", (name_iri("entity", "A"), CKG.fabricatedBy, own_name_iri("organization", "B"))),
        ("supplies", (name_iri("entity", "B"), CKG.suppliedBy, own_name_iri("organization", "A"))),
        ("goes into", (name_iri("input", "A"), CKG.goesInto, name_iri("input", "B"))),
    ],
)
def test_a_relation_is_named_by_term_label_or_usual_words(save, words, statement):
    assert statement in read(save(f"from,relation,to\nA,{words},B\n")).graph


def test_a_relation_that_cannot_be_read_is_refused(save):
    message = refusal(save("from,relation,to\nA,dependz on,B\nA,based in,Atlantis\nA;B,requires,C;D\nA,requires,\n"))
    assert "row 2, column 'relation'" in message and "did you mean dependsOn" in message
    assert "row 3, column 'to': 'Atlantis' is not a country" in message
    assert "row 4: one end" in message and "row 5, column 'to': is empty" in message


def test_a_price_in_another_currency_is_never_taken_for_dollars(save):
    facts = read(save("name,foundry,Price (€)\nZ9,A,100\n"))
    assert "priceUSD" not in facts["Z9"] and "not used: 'Price (€)'" in facts.notes
    assert "'€100' is not a number" in refusal(save("name,foundry,price\nZ9,A,€100\n"))


def test_aliases_may_have_a_kind(save):
    graph = read(save("Alias,Same as,Kind\nZed; Zee,Zephyr Z1,chip\nHL,Heron Labs,\n")).graph
    assert (name_iri("accelerator", "Zee"), CKG.aliasOf, name_iri("accelerator", "Zephyr Z1")) in graph
    assert (name_iri("entity", "HL"), CKG.aliasOf, name_iri("entity", "Heron Labs")) in graph


def test_each_sheet_of_a_workbook_is_a_table_of_one_source(save):
    book = xlsx_of(Sites=[["name", "GPUs"], ["A", 8]], Staff=[["Name"], ["Ada"]], Names=[["alias", "same_as"], [1, 2]])
    facts = read(save(book, "estate.xlsx"))
    assert [(table.source.name, table.name, table.file) for table in facts.tables] == [
        ("estate", "facilities", "estate.xlsx:Sites"),
        ("estate", "aliases", "estate.xlsx:Names"),
    ]
    assert "estate.xlsx:Staff: skipped" in facts.notes


def test_the_manuals_examples_are_read_in_full(save):
    examples = re.findall(r"```csv\n(.*?)```", (CHECKOUT / "docs/your-data.md").read_text(encoding="utf-8"), re.DOTALL)
    facts = read(*(save(example, f"{number}.csv") for number, example in enumerate(examples)))
    assert [table.name for table in facts.tables] == ["facilities", "aliases"]
    assert (facts["Leeds Campus"]["hasPowerCapacityMW"], facts["Leeds Lab"]["hasGPUCount"]) == (2.4, 1024)
    assert not facts.notes
