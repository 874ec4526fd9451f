from datetime import date

import pytest

from computekg.rdf.terms import CKG, INFRA, XSD
from computekg.rdf.triples import Literal
from tests.ingest.building import CLUSTERS, HARDWARE, Built, tables

pytestmark = pytest.mark.slow

OSPREY = "cluster-osprey-phase-2"


@pytest.fixture
def over_public(tmp_path):
    return lambda name, text: Built(tables(tmp_path, {"clusters.csv": CLUSTERS, name: text}))


def test_a_users_value_beats_a_public_one_and_the_loser_is_reported(over_public):
    graph = over_public("mine.csv", "name,power_mw,gpu_count\nOsprey Phase 2,7.25,400\n")
    assert graph.values(OSPREY, INFRA.hasPowerCapacityMW) == ["7.25"]
    (finding,) = graph.found("disagreement")
    assert (finding.entity, finding.property, finding.values) == (OSPREY, "hasPowerCapacityMW", ("7.25", "6"))
    assert (finding.source, finding.row) == ("epoch-clusters", 3)


def test_among_equals_the_newer_edition_wins(tmp_path):
    older = tables(tmp_path, {"a.csv": "name,power_mw\nLab,1\n"}, edition=date(2025, 1, 1))
    newer = tables(tmp_path, {"z.csv": "name,power_mw\nLab,2\n"}, edition=date(2025, 6, 1))
    assert Built([*older, *newer]).values("cluster-lab", INFRA.hasPowerCapacityMW) == ["2"]


def test_chips_come_from_one_source_so_none_is_counted_twice(over_public):
    graph = over_public("mine.csv", "name,accelerator,gpu_count\nOsprey Phase 2,Acme Z2,50\n")
    assert graph.values(OSPREY, CKG.runsOn) == ["accelerator-acme-z2"]
    counts = [count.text for counts in graph.graph.pairs(CKG.chipCount).values() for count in counts]
    assert sorted(counts, key=int) == ["50", "100", "9000"]


def test_a_dates_precision_stands_and_falls_with_the_date(tmp_path):
    vague = tables(tmp_path, {"a.csv": "name,operational_since\nLab,2025-07\n"}, edition=date(2025, 1, 1))
    exact = tables(tmp_path, {"b.csv": "name,operational_since\nLab,2025-07-17\n"}, edition=date(2025, 8, 1))
    graph = Built([*vague, *exact])
    assert graph.values("cluster-lab", CKG.operationalSince) == ["2025-07-17T00:00:00Z"]
    assert graph.values("cluster-lab", CKG.operationalSincePrecision) == []
    assert graph.found("disagreement") == []


@pytest.mark.parametrize(
    ("row", "entity", "current"),
    [
        ("Osprey Phase 2,decommissioned", OSPREY, "false"),
        ("Heron,operational", "cluster-heron", "true"),
        ("Osprey Phase 1,operational", "cluster-osprey-phase-1", "false"),
        ("Heron,", "cluster-heron", "false"),
    ],
)
def test_a_users_status_decides_whether_a_public_cluster_counts(over_public, row, entity, current):
    assert over_public("mine.csv", f"name,status,power_mw\n{row},1\n").values(entity, CKG.isCurrent) == [current]


def test_numbers_and_dates_take_their_propertys_datatype(over_public):
    graph = over_public(
        "mine.ttl",
        """ex:lab a ckg:Cluster ; infra:hasGPUCount 8.0, 8 ; infra:hasPowerCapacityMW 1.5e0 ; ckg:h100Equivalents 3 ;
           ckg:operationalSince "2025-03"^^xsd:gYearMonth .""",
    )
    lab = graph.iri("cluster-lab")
    assert graph.graph.objects(lab, INFRA.hasGPUCount) == {Literal("8", XSD.integer)}
    assert graph.graph.objects(lab, INFRA.hasPowerCapacityMW) == {Literal("1.5", XSD.decimal)}
    assert graph.graph.objects(lab, CKG.h100Equivalents) == {Literal("3", XSD.double)}
    assert graph.values("cluster-lab", CKG.operationalSincePrecision) == ["month"]
    assert graph.found("contradiction") == []


@pytest.mark.parametrize("value", ["1.5", "-3", '"many"', "1e999999", "4, 5"])
def test_a_bad_count_is_a_contradiction_even_in_a_source_that_loses(tmp_path, value):
    loser = tables(
        tmp_path,
        {"a.ttl": f'ex:lab a ckg:Cluster ; rdfs:label "Lab" ; infra:hasGPUCount {value} .'},
        edition=date(2020, 1, 1),
    )
    winner = tables(tmp_path, {"b.csv": "name,gpu_count\nLab,8\n"})
    (finding,) = Built([*loser, *winner]).found("contradiction")
    assert (finding.entity, finding.property, finding.source) == ("cluster-lab", "hasGPUCount", "a")


def test_a_finding_names_the_row_of_the_statement_and_not_the_subjects_first(tmp_path):
    text = "from,relation,to\nA,dependsOn,C\nB,dependsOn,C\nA,requires,B\nB,requires,A\n"
    (finding,) = Built(tables(tmp_path, {"links.csv": text})).found("contradiction")
    assert finding.row in (4, 5)


def test_catalogue_clusters_leave_the_totals_once_a_public_data_set_of_clusters_is_loaded(tmp_path):
    assert not Built([], catalogue=True).graph.pairs(CKG.leftOutOfTotals)
    graph = Built(tables(tmp_path, {"clusters.csv": CLUSTERS}), catalogue=True)
    left_out = {graph.graph.text(iri, CKG.id) for iri in graph.graph.pairs(CKG.leftOutOfTotals)}
    assert left_out == set(graph.ids("cluster")) - {"cluster-osprey-phase-1", OSPREY, "cluster-heron"} != set()


def test_two_rows_that_contradict_each_other_are_both_cited(tmp_path):
    (finding,) = Built(tables(tmp_path, {"mine.csv": "name,power_mw\nLab,1\nShed,5\nLAB,2\n"})).found("contradiction")
    assert "1 (mine, row 2) and 2 (mine, row 4)" in finding.message


def test_a_chips_family_does_not_disagree_with_the_chip(tmp_path):
    mine = "name,accelerator\nOsprey Phase 1,Acme Z1\nOsprey Phase 2,Acme Z1 SXM5 80GB\n"
    graph = Built(tables(tmp_path, {"c.csv": CLUSTERS, "h.csv": HARDWARE, "mine.csv": mine}))
    assert [finding.entity for finding in graph.found("disagreement")] == ["cluster-osprey-phase-2"]


def test_a_gpu_count_that_differs_from_the_chips_by_type_is_reported(tmp_path):
    mine = "name,accelerator,gpus\nOsprey Phase 2,,500\nA,4 x Acme Z2; 4 x Acme Z2+,4\nB,Acme Z2 x 3; 2 x Acme Z2+,5\n"
    graph = Built(tables(tmp_path, {"c.csv": CLUSTERS, "h.csv": HARDWARE, "mine.csv": mine}))
    assert [finding.message.partition(".")[0] for finding in graph.found("warning")] == [
        "Osprey Phase 2: its accelerators add up to 400, and its GPU count is 500",
        "A: its accelerators add up to 8, and its GPU count is 4",
        "Osprey Phase 2: mine corrects its chips, so its 200 H100 equivalents from epoch-clusters no longer match",
    ]


def test_an_interconnect_is_text_in_any_language_and_never_a_number(tmp_path):
    mine = (
        'ex:a a ckg:Cluster ; infra:interconnectType "Slingshot"@en . ex:b a ckg:Cluster ; infra:interconnectType 5 .'
    )
    graph = Built(tables(tmp_path, {"mine.ttl": mine}))
    about = [(finding.entity, finding.severity) for finding in graph.findings if finding.property == "interconnectType"]
    assert about == [("cluster-b", "contradiction")]
