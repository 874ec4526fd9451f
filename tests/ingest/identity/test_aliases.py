"""A user's aliases, and names that one file uses and another describes."""

import pytest

from computekg.rdf.terms import CKG, INFRA
from tests.ingest.building import CLUSTERS, HARDWARE, Built, tables

pytestmark = pytest.mark.slow

PUBLIC_CLUSTERS = ["cluster-heron", "cluster-osprey-phase-1", "cluster-osprey-phase-2"]


@pytest.fixture
def built(tmp_path):
    def over_public(aliases=None, clusters=CLUSTERS, **files):
        named = {name.replace("_", "."): text for name, text in files.items()}
        named |= {"aliases.csv": "alias,same_as\n" + aliases} if aliases else {}
        return Built(tables(tmp_path, {"c.csv": clusters, "h.csv": HARDWARE, **named}))

    return over_public


def warnings(graph):
    return " ".join(finding.message for finding in graph.found("warning"))


@pytest.mark.parametrize(
    "row", ["cluster-mine,cluster-heron", "Mine,id:cluster-heron", "https://w3id.org/computekg/id/cluster-mine,Heron"]
)
def test_either_end_of_an_alias_can_be_an_id(built, row):
    graph = built(row, mine_csv="name,gpu_count\nMine,7\n")
    assert graph.ids("cluster") == PUBLIC_CLUSTERS
    assert graph.values("cluster-heron", INFRA.hasGPUCount) == ["7"]
    assert "cluster-mine" in graph.values("cluster-heron", CKG.formerId)


@pytest.mark.parametrize("alias", ["Heron", "Osprey Phase 1"])
def test_of_two_public_rows_that_an_alias_joins_the_target_holds(built, alias):
    graph = built(f"{alias},Osprey Phase 2")
    assert not graph.found("contradiction")
    assert graph.values("cluster-osprey-phase-2", INFRA.hasGPUCount) == ["400"]
    assert graph.values("cluster-osprey-phase-2", CKG.isCurrent) == ["true"]
    assert graph.values("cluster-osprey-phase-2", CKG.supersededBy) == []
    (chips,) = graph.values("cluster-osprey-phase-2", CKG.hasChips)
    assert [count.text for count in graph.graph.objects(chips, CKG.chipCount)] == ["400"]
    (lost,) = graph.found("disagreement")
    assert f"'{alias}' gave way" in lost.message and "hasGPUCount" in lost.message


def test_an_id_picks_one_of_two_rows_that_share_a_name(built):
    twins = CLUSTERS + "".join(f"Twin,Existing,,,,{count},,,,,,,,True\n" for count in (10, 20))
    first, second = built(clusters=twins).ids("cluster")[-2:]
    graph = built(f"{first},Heron", clusters=twins)
    assert graph.ids("cluster") == [*PUBLIC_CLUSTERS, second]
    assert first in graph.values("cluster-heron", CKG.formerId)


def test_an_alias_of_no_kind_leaves_a_namesake_of_another_kind_alone(built):
    graph = built("Kestrel,Fabco", mine_csv="name,owner\nKestrel,Kestrel\n")
    assert graph.values("cluster-kestrel", CKG.ownedBy) == ["fabco"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Camp,Heron", "their kinds differ (site and cluster)"),
        ("Birdworks,Fabcoo", "only changes a name: no source names 'Fabcoo'"),
        ("Nothing,Nowhere", "has no effect yet"),
        ("Birds,Fabco\nBirds,Birdworks", "another alias says that it is 'Fabco'"),
    ],
)
def test_a_doubtful_alias_is_reported_with_its_row(built, rows, cause):
    graph = built(rows, mine_csv="name,kind\nCamp,site\n")
    (warning,) = [finding for finding in graph.found("warning") if finding.source == "aliases"]
    assert cause in warning.message
    assert warning.row == 2 + rows.count("\n")
    assert graph.ids("site") == ["site-camp"]


def test_same_as_between_two_ids_merges_what_tables_name(built):
    graph = built(same_ttl="id:birdworks owl:sameAs id:fabco .")
    assert graph.values("cluster-heron", CKG.ownedBy) == ["fabco"]
    assert "birdworks" in graph.values("fabco", CKG.formerId)


def test_a_name_of_any_kind_finds_what_a_later_file_names(built):
    graph = built(
        a_csv="name,depends_on\nLab,Gridco; Camp; Pump; Acme Z1\n",
        b_csv="from,relation,to\nHeron,owned by,Gridco\nHeron,hosted at,Camp\n",
        z_ttl="ex:Pump infra:dependsOn id:entity-well .",
    )
    reached = graph.values("cluster-lab", INFRA.dependsOn)
    assert {"gridco", "site-camp", "entity-well", "accelerator-acme-z1"} <= set(reached)
    assert graph.ids("entity") == ["entity-pump", "entity-well"]


def test_a_users_name_means_their_own_facility_and_its_public_namesake_is_reported(built):
    graph = built(mine_csv="name,kind\nHeron,site\n", links_csv="from,relation,to\nHeron,depends on,Fabco\n")
    assert graph.values("site-heron", INFRA.dependsOn) == ["fabco"]
    assert "'Heron' is a new site, and stands apart from its namesake cluster-heron" in warnings(graph)


def test_own_iris_find_known_suppliers_and_countries(built):
    graph = built(
        mine_ttl="""ex:lab a ckg:Cluster ; ckg:country ex:Germany ; ckg:ownedBy ex:Birdworks ;
        infra:dependsOn ex:f, ex:Heron . ex:f rdfs:label "Fabco" ."""
    )
    assert graph.values("cluster-lab", CKG.country) == ["country-de"]
    assert graph.values("cluster-lab", CKG.ownedBy) == ["birdworks"]
    assert graph.values("cluster-lab", INFRA.dependsOn) == ["entity-heron", "fabco"]
    assert "its namesake cluster-heron" in warnings(graph)


def test_a_label_alone_does_not_make_a_users_thing_a_model(built):
    graph = built(a_ttl='ex:m a ckg:Model ; rdfs:label "Atlas" .', b_ttl='ex:pump a ex:Pump ; rdfs:label "Atlas" .')
    assert (graph.ids("model"), graph.ids("entity")) == (["model-atlas"], ["entity-atlas"])


def test_an_individual_of_the_class_tsmc_is_tsmc(built):
    graph = built(
        mine_ttl="""ex:a a ckg:Cluster ; infra:dependsOn [ a infra:TSMC ] .
        ex:b a ckg:Cluster ; infra:dependsOn ex:foundry . ex:foundry a infra:TSMC ."""
    )
    assert graph.values("cluster-a", INFRA.dependsOn) == graph.values("cluster-b", INFRA.dependsOn) == ["tsmc"]
    assert graph.names("tsmc")[0] == "TSMC"


def test_a_table_can_use_another_label_that_rdf_gives(built):
    graph = built(mine_csv="name,owner\nLab,FC\n", names_ttl='id:fabco skos:altLabel "FC" .')
    assert graph.values("cluster-lab", CKG.ownedBy) == ["fabco"]


def test_an_alias_reaches_an_own_iri_although_no_source_has_its_target(built):
    graph = built("TS,TSMC", mine_ttl="ex:lab a ckg:Cluster ; infra:dependsOn ex:TS .")
    assert graph.values("cluster-lab", INFRA.dependsOn) == ["tsmc"]


def test_an_alias_from_a_family_to_one_variant_leaves_the_others_apart(built):
    graph = built("Acme Z1,Acme Z1 SXM5 80GB", mine_csv="name,accelerator\nLab,Acme Z1\n")
    assert graph.values("cluster-lab", CKG.runsOn) == ["accelerator-acme-z1-sxm5-80gb"]
    assert graph.values("accelerator-acme-z1-pcie", CKG.variantOf) == []


def test_a_family_is_spelled_as_its_variants_are_and_a_rack_form_belongs_to_it(built):
    graph = built(a_csv="name,foundry\nNVIDIA Q9 PCIe,Fabco\n", b_csv="name,accelerator\nLab,Q9\nHall,Q9 NVL72\n")
    assert graph.values("cluster-lab", CKG.runsOn) == ["accelerator-nvidia-q9"]
    assert "fabco" in graph.values("cluster-hall", INFRA.dependsOn)
