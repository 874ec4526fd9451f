"""Names, search, facts and comparisons."""

from datetime import date

import pytest

from computekg.errors import AmbiguousNameError, NotFoundError, ParameterError
from computekg.rdf.literals import PartialDate
from computekg.rdf.terms import CKG, SKOS
from computekg.store.record import Tier
from tests.analysis.graphs import Asker, Sheet, names


@pytest.fixture(scope="module")
def graph():
    own, survey = Sheet(), Sheet("survey", Tier.PUBLIC)
    survey.add("accelerator", "Kestrel", memory_gb=96, fp8_tflops=4000, tdp_w=500, fabricatedBy="Fabco")
    own.add(
        "accelerator", "Kestrel", memory_gb=80, fp8_tflops=2000, release_date=PartialDate(date(2024, 3, 1), "month")
    )
    own.add("accelerator", "Lark", fp8_tflops=6000, tdp_w=1000, price_usd=30000, fabricatedBy=["Fabco", "Rivalfab"])
    own.add("accelerator", "Lark Mini", variantOf="Lark", memory_gb=40)
    own.add("accelerator", "Lark Maxi", variantOf="Lark", memory_gb=120)
    row = own.add("cluster", "München Süd", power_mw=2, power_estimated=True, gpu_count=900, chips={"Kestrel": 900})
    row.add(SKOS.altLabel, "Bavarian Giant")
    row.add(CKG.sourceLink, "https://example.org/report")
    row.link(CKG.usedBy, "organization", "Birch", "likely")
    own.add("cluster", "Twin", gpu_count=1)
    own.add("site", "Twin", it_power_mw=5)
    own.add("cluster", "Twin Peaks Supercomputer")
    return Asker(own, survey)


@pytest.mark.parametrize(
    "text",
    [
        "cluster-munchen-sud",
        "id:cluster-munchen-sud",
        "https://w3id.org/computekg/id/cluster-munchen-sud",
        " MÜNCHEN  süd",
        "bavarian giant",
    ],
)
def test_an_entity_is_found_by_id_iri_name_or_alias(graph, text):
    assert graph.index.resolve(text).name == "München Süd"


def test_a_shared_name_lists_the_candidates_and_a_slip_gets_suggestions(graph):
    with pytest.raises(AmbiguousNameError) as ambiguous:
        graph.entity(id="twin")
    assert ambiguous.value.candidates == ["cluster-twin", "site-twin"]
    with pytest.raises(NotFoundError) as missing:
        graph.entity(id="Kestrl cards")
    assert missing.value.suggestions == ["Kestrel"]


@pytest.mark.parametrize(
    ("q", "first"),
    [
        ("munchen", "München Süd"),
        ("sud MUNCHEN", "München Süd"),
        ("bavarain", "München Süd"),
        ("kest", "Kestrel"),
        ("ketsrel", "Kestrel"),
        ("lark", "Lark"),
        ("larkmini", "Lark Mini"),
        ("peaks super computer", "Twin Peaks Supercomputer"),
        ("computer", "Twin Peaks Supercomputer"),
        ("accelerator-lark", "Lark"),
    ],
)
def test_search_forgives_slips_accents_and_spacing_and_knows_aliases(graph, q, first):
    assert names(graph.search(q=q))[0] == first


def test_search_narrows_by_kind_and_finds_nothing_for_nonsense(graph):
    assert [item.id for item in graph.search(q="twin", kind="site").items] == ["site-twin"]
    assert [graph.search(q=q).total for q in ("twin", "qqqqqq", "?!")] == [3, 0, 0]


def test_facts_keep_the_values_that_lost(graph):
    chip = graph.entity(id="Kestrel")
    memory = [(f.value, f.unit, f.source, f.edition, f.preferred) for f in chip.facts if f.field == "memory_gb"]
    assert memory == [(80, "GB", "estate", "2026-06-30", True), (96, "GB", "survey", "2026-06-30", False)]
    assert (chip.memory_gb, chip.fp8_tflops_per_watt, chip.fp8_tflops_per_usd) == (80, 4, None)
    assert [fact.value for fact in chip.facts if fact.property.startswith("releaseDate")] == ["2024-03"]
    assert "disagreement" in {finding.severity for finding in chip.findings}
    assert [(credit.source, credit.licence) for credit in chip.credits] == [("estate", "CC0"), ("survey", "CC0")]


def test_an_entity_has_its_confidences_rows_links_and_what_links_to_it(graph):
    cluster = graph.entity(id="München Süd")
    facts = {fact.property: fact for fact in cluster.facts}
    assert (facts["usedBy"].value_id, facts["usedBy"].confidence) == ("birch", "likely")
    assert (facts["chipCount"].value, facts["chipCount"].value_id) == (900, "accelerator-kestrel")
    assert [(record.files, record.links) for record in cluster.records] == [
        (["rows.csv"], ["https://example.org/report"])
    ]
    family = graph.entity(id="Lark")
    assert [(group.property, names(group)) for group in family.linked_from] == [
        ("variantOf", ["Lark Maxi", "Lark Mini"])
    ]
    assert "memory (40 to 120 GB)" in family.caveat


def test_accelerators_filter_and_sort_by_derived_measures(graph):
    reply = graph.accelerators(min_fp8_tflops_per_watt=1, sort="-fp8_tflops_per_watt")
    assert (names(reply), reply.excluded) == (["Lark", "Kestrel"], {"fp8_tflops_per_watt unknown": 2})
    assert names(graph.accelerators(foundry="Rivalfab")) == ["Lark", "Lark Maxi", "Lark Mini"]
    assert names(graph.accelerators(released_from="2024", released_to="2024")) == ["Kestrel"]


def test_a_comparison_has_ratios_to_the_first_and_shared_and_own_dependencies(graph):
    reply = graph.compare(id=["Kestrel", "Lark"])
    ratios = reply.items[1].ratios
    assert (ratios["fp8_tflops"], ratios["fp8_tflops_per_watt"], ratios["price_usd"]) == (3, 1.5, None)
    assert [shared.name for shared in reply.shared_dependencies] == ["Fabco"]
    assert [[own.name for own in item.own_dependencies] for item in reply.items] == [[], ["Rivalfab"]]
    caveats = " ".join(reply.caveats)
    assert "Kestrel: no value for release price" in caveats
    assert "survey gives 4,000 for dense FP8 and estate 2,000. The larger may be a sparse figure" in caveats


def test_a_comparison_warns_of_different_kinds_and_of_it_power(graph):
    reply = graph.compare(id=["München Süd", "site-twin"])
    caveats = " ".join(reply.caveats)
    assert all(words in caveats for words in ("different kinds", "Only IT power is known of Twin", "source's estimate"))
    assert reply.items[0].gpu_count_per_mw == 450


def test_a_comparison_takes_a_shared_name_in_the_kind_of_the_others(graph):
    assert graph.compare(id=["München Süd", "Twin"]).items[1].id == "cluster-twin"
    with pytest.raises(ParameterError, match=r"id: .*at least 2"):
        graph.compare(id="Lark")


def test_checks_are_filtered_and_counted(graph):
    reply = graph.checks(severity="gap", property="power_mw", limit=1)
    assert (reply.total, len(reply.items), reply.counts["gap"]) == (3, 1, 3)
    assert [(group.property, group.source, group.count) for group in reply.groups] == [
        ("hasPowerCapacityMW", "estate", 3)
    ]
