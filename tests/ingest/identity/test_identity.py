import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyoxigraph import NamedNode

from computekg.ingest.identity.aliases import Aliases
from computekg.ingest.identity.ids import id_for
from computekg.rdf.names import family_name, match_key
from computekg.rdf.terms import CKG, ID, INFRA, OWL, RDF
from tests.ingest.building import CLUSTERS, HARDWARE, Built, tables

pytestmark = pytest.mark.slow


@pytest.fixture
def built(tmp_path):
    return lambda **files: Built(tables(tmp_path, {re.sub("_(?=[a-z]+$)", ".", k): v for k, v in files.items()}))


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("organization", "Birdworks, Inc.", "BIRDWORKS"),
        ("organization", "The Jülich Centre", "Julich centre"),
        ("accelerator", "AMD Instinct MI300X", "mi300x"),
        ("accelerator", "Amazon Trainium2", "AWS Trainium 2"),
        ("accelerator", "NVIDIA Tesla A100 80G", "A100 80 GB"),
    ],
)
def test_spellings_of_one_name_match(kind, one, other):
    assert match_key(kind, one) == match_key(kind, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Command R", "Command R+"), ("Pod 1.5", "Pod 15"), ("Kite (7B)", "Kite (70B)"), ("東京", "京都")],
)
def test_plus_brackets_and_decimals_are_part_of_a_name(one, other):
    assert match_key("model", one) != match_key("model", other)
    assert id_for("model", one) != id_for("model", other)


@given(st.text(min_size=1))
def test_any_name_gives_an_id_that_fits_in_an_iri_and_a_path(name):
    entity_id = id_for("cluster", name)
    assert NamedNode(ID[entity_id]).value.endswith(entity_id)
    assert re.fullmatch(r"cluster-[^/?#%\s]+", entity_id)


@pytest.mark.parametrize(
    ("chip", "family"),
    [("NVIDIA H100 SXM5 94Gb", "NVIDIA H100"), ("MetaX MXC500 (OAM)", "MetaX MXC500"), ("NVIDIA A10G", None)],
)
def test_a_family_is_the_name_without_form_and_memory(chip, family):
    assert family_name(chip) == family


def test_aliases_in_a_loop_agree_on_one_name():
    aliases = Aliases([("a", "b", "entity"), ("b", "c", "entity"), ("c", "a", "entity")])
    assert {aliases.meaning("cluster", name) for name in "abc"} == {"a"}


def test_one_organisation_whatever_its_legal_form(built):
    graph = built(clusters_csv=CLUSTERS)
    assert graph.ids("organization") == ["birdworks"]
    assert graph.names("birdworks") == ["Birdworks", "Birdworks Ltd"]


def test_a_users_spelling_finds_the_public_chip_and_does_not_move_its_id(built):
    graph = built(hardware_csv=HARDWARE, mine_csv="name,accelerator,gpu_count\nLab,ACME z-2,8\n")
    assert graph.values("cluster-lab", CKG.runsOn) == ["accelerator-acme-z2"]
    assert graph.found("warning") == []


def test_chips_of_two_vendors_with_one_model_name_stay_apart(built):
    graph = built(a_csv="name,tdp_w\nNVIDIA Q7,300\n", b_csv="name,tdp_w\nAMD Q7,400\n")
    assert graph.ids("accelerator") == ["accelerator-amd-q7", "accelerator-nvidia-q7"]


def test_two_rows_of_one_table_stay_apart_although_their_ids_would_collide(built):
    graph = built(mine_csv="name,gpu_count\nPod #1,8\nPod 1,16\n")
    assert sorted(graph.values(pod, INFRA.hasGPUCount) for pod in graph.ids("cluster")) == [["16"], ["8"]]


def test_entities_of_different_kinds_never_merge(built):
    graph = built(clusters_csv=CLUSTERS, mine_csv="name,kind,power_mw\nHeron,site,90\n")
    assert graph.values("site-heron", INFRA.hasPowerCapacityMW) == ["90"]
    assert graph.values("cluster-heron", INFRA.hasPowerCapacityMW) == ["20"]


def test_a_near_name_is_suggested_and_not_merged_until_an_alias_says_so(built):
    files = {"hardware_csv": HARDWARE, "mine_csv": "name,accelerator\nLab,Acmee Z2\n"}
    unsettled = built(**files)
    (warning,) = unsettled.found("warning")
    assert (warning.name, warning.source, warning.row) == ("Acmee Z2", "mine", 2)
    assert "Near names: Acme Z2" in warning.message

    settled = built(**files, names_csv="alias,same_as\nAcmee Z2,Acme Z2\n")
    assert settled.values("cluster-lab", CKG.runsOn) == ["accelerator-acme-z2"]
    assert "accelerator-acmee-z2" in settled.values("accelerator-acme-z2", CKG.formerId)
    assert settled.found("warning") == []


def test_an_alias_can_give_an_id_and_merges_a_users_row_into_a_public_one(built):
    graph = built(
        clusters_csv=CLUSTERS,
        mine_csv="name,power_mw\nOur big one,7\n",
        names_csv="alias,same_as,kind\nOur big one,cluster-osprey-phase-2,cluster\n",
    )
    assert graph.values("cluster-osprey-phase-2", INFRA.hasPowerCapacityMW) == ["7"]
    assert len(graph.ids("cluster")) == 3


def test_a_name_that_fits_two_kinds_is_reported_and_linked_to_neither(built):
    graph = built(
        own_csv="name,kind\nHeron,site\nHeron,cluster\n", links_csv="name,depends_on,gpu_count\nLab,Heron,8\n"
    )
    (warning,) = [finding for finding in graph.found("warning") if "fits 2" in finding.message]
    assert "cluster-heron" in warning.message and "site-heron" in warning.message
    assert graph.values("cluster-lab", INFRA.dependsOn) == ["entity-heron"]


def test_a_known_supplier_has_its_short_id_in_an_empty_store(built):
    graph = built(mine_csv="name,depends_on,gpu_count\nLab,tsmc; Taiwan,8\n")
    assert graph.values("cluster-lab", INFRA.dependsOn) == ["country-tw", "tsmc"]
    assert INFRA.TSMC in graph.values("tsmc", RDF.type)


def test_a_family_has_only_what_its_variants_agree_on(built):
    graph = built(hardware_csv=HARDWARE, mine_csv="name,accelerator\nLab,Acme Z1\n")
    family = "accelerator-acme-z1"
    assert graph.values("accelerator-acme-z1-pcie", CKG.variantOf) == [family]
    assert graph.values(family, CKG.memoryGB) == ["80"]
    assert graph.values(family, CKG.fp8TFLOPS) == ["2000"]
    assert graph.values(family, CKG.tdpW) == []
    assert "fabco" in graph.values("cluster-lab", INFRA.dependsOn)


def test_a_reference_to_a_missing_row_is_a_warning_and_makes_no_entity(built):
    graph = built(clusters_csv=CLUSTERS.replace(",1.5,Osprey Phase 2,", ",1.5,Osprey Phase 9,"))
    (warning,) = [finding for finding in graph.found("warning") if "Osprey Phase 9" in finding.message]
    assert warning.row == 2
    assert len(graph.ids("cluster")) == 3
    assert graph.values("cluster-osprey-phase-1", CKG.isCurrent) == ["false"]


def test_an_individual_keeps_its_own_iri_and_counts_as_a_current_cluster(built):
    graph = built(mine_ttl="ex:lab a infra:ComputeInfrastructure ; infra:dependsOn infra:TSMC .")
    assert graph.iri("cluster-lab") == "http://example.org/lab"
    assert CKG.Cluster in graph.values("cluster-lab", RDF.type)
    assert graph.values("cluster-lab", CKG.isCurrent) == ["true"]
    assert graph.values("cluster-lab", INFRA.dependsOn) == ["tsmc"]


def test_two_iris_with_one_label_are_two_things(built):
    graph = built(mine_ttl='ex:a a ckg:Cluster ; rdfs:label "Twin" . ex:b a ckg:Cluster ; rdfs:label "Twin" .')
    assert len(graph.ids("cluster")) == 2


@pytest.mark.parametrize(
    "joining", ['a ckg:Cluster ; rdfs:label "osprey phase 2"@en', "owl:sameAs id:cluster-osprey-phase-2"]
)
def test_an_individual_merges_with_a_public_row_by_name_or_by_same_as(built, joining):
    graph = built(clusters_csv=CLUSTERS, mine_ttl=f"ex:ours {joining} ; infra:hasGPUCount 410 .")
    assert graph.values("cluster-osprey-phase-2", INFRA.hasGPUCount) == ["410"]
    assert ("http://example.org/ours", OWL.sameAs, ID["cluster-osprey-phase-2"]) in graph.graph
    assert len(graph.ids("cluster")) == 3


def test_a_users_classes_and_web_pages_are_not_entities(built):
    graph = built(
        mine_ttl="""ex:Pod rdfs:subClassOf ckg:Cluster .
        [] a ex:Pod ; rdfs:label "Pod A" ; ex:page <https://example.org/a.html> ;
           ckg:hasChips [ ckg:acceleratorModel id:accelerator-nvidia-b200 ; ckg:chipCount 8 ] ."""
    )
    assert sorted(id.text for ids in graph.graph.pairs(CKG.id).values() for id in ids) == [
        "accelerator-nvidia-b200",
        "cluster-pod-a",
    ]
    assert graph.values("cluster-pod-a", CKG.runsOn) == ["accelerator-nvidia-b200"]


def test_the_graph_does_not_depend_on_the_order_of_tables(tmp_path):
    files = {
        "hardware.csv": HARDWARE,
        "clusters.csv": CLUSTERS,
        "a.csv": "name,owner,power_mw\nHeron,birdworks,25\nLab,Nestco,1\n",
        "b.csv": "name,owner,power_mw\nlab,NESTCO Inc,2\n",
    }
    record = tables(tmp_path, files)
    expected = set(Built(record).graph)

    @given(st.permutations(record))
    def holds(shuffled):
        assert set(Built(shuffled).graph) == expected

    holds()
