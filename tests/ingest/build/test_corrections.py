"""A user's corrections replace and retract what other sources say, and say who overruled what."""

from dataclasses import replace

import pytest

from computekg.rdf.terms import CKG, INFRA
from computekg.store.record import EditionBasis
from tests.ingest.building import CLUSTERS, HARDWARE, Built, tables

pytestmark = pytest.mark.slow

VARIANTS = ("accelerator-acme-z1-sxm5-80gb", "accelerator-acme-z1-pcie")
LINKS = "from,relation,to,holds,source_url,note\n"


@pytest.fixture
def built(tmp_path):
    def build(mine, name="mine.csv", as_edit=False):
        (own,) = tables(tmp_path, {name: mine})
        own = replace(own, edition_basis=EditionBasis.EDIT) if as_edit else own
        return Built([*tables(tmp_path, {"c.csv": CLUSTERS, "h.csv": HARDWARE}), own])

    return build


def retraction(subject, predicate, value):
    return f"[] rdf:subject {subject} ; rdf:predicate {predicate} ; rdf:object {value} ; ckg:holds false ."


def messages(graph, severity):
    return [finding.message for finding in graph.found(severity)]


def test_a_users_foundry_replaces_the_others(built):
    graph = built("accelerator,foundry,source_url,note\nAcme Z2+,Waferworks,https://example.org/t,A teardown\n")
    assert graph.values("accelerator-acme-z2-plus", CKG.fabricatedBy) == ["waferworks"]
    assert "fabco" not in graph.values("accelerator-acme-z2-plus", INFRA.dependsOn)
    assert messages(graph, "disagreement") == [
        "Acme Z2+: fabricatedBy Fabco is in epoch-hardware, and mine replaces it with Waferworks. "
        "(mine says: A teardown; https://example.org/t)"
    ]


def test_a_correction_of_a_family_reaches_its_variants(built):
    graph = built("accelerator,foundry\nAcme Z1,Waferworks\n")
    assert [graph.values(variant, CKG.fabricatedBy) for variant in VARIANTS] == [["waferworks"]] * 2
    graph = built(LINKS + "Acme Z1,foundry,Fabco,no,,\n")
    assert not any("fabco" in graph.values(chip, INFRA.dependsOn) for chip in (*VARIANTS, "accelerator-acme-z1"))


def test_an_edit_adds_a_foundry_and_replaces_none(built):
    graph = built("id:accelerator-acme-z2-plus ckg:fabricatedBy id:waferworks .", "mine.ttl", as_edit=True)
    assert graph.values("accelerator-acme-z2-plus", CKG.fabricatedBy) == ["fabco", "waferworks"]


@pytest.mark.parametrize("relation", ["fabricated by", "supplied by", "depends on"])
def test_a_link_is_retracted_by_its_own_relation_or_a_broader_one(built, relation):
    graph = built(LINKS + f"Acme Z2+,{relation},Fabco,no,,Denied by both\n")
    assert "fabco" not in graph.values("accelerator-acme-z2-plus", INFRA.dependsOn)
    (found,) = graph.found("disagreement")
    assert found.message.endswith("is in epoch-hardware, and mine retracts it. (mine says: Denied by both)")
    assert (found.source, found.row, messages(graph, "warning")) == ("mine", 2, [])


def test_a_retracted_chip_takes_its_count_with_it(built):
    graph = built(LINKS + "Osprey Phase 2,runs on,Acme Z1 PCIe,no,,\n")
    assert graph.values("cluster-osprey-phase-2", CKG.hasChips) == []
    assert "acme-corp" not in graph.values("cluster-osprey-phase-2", INFRA.dependsOn)


@pytest.mark.parametrize(
    ("entity", "predicate", "value"),
    [
        ("accelerator-acme-z2", CKG.tdpW, "1000"),
        ("cluster-heron", CKG.operationalSince, '"2030-01-01"^^xsd:date'),
        ("accelerator-acme-z1", CKG.memoryGB, "80"),
        ("accelerator-acme-z1-pcie", CKG.variantOf, "id:accelerator-acme-z1"),
    ],
)
def test_any_statement_can_be_retracted(built, entity, predicate, value):
    graph = built(retraction(f"id:{entity}", f"<{predicate}>", value), "mine.ttl", as_edit=True)
    assert graph.values(entity, predicate) == []
    assert len(graph.found("disagreement")) == 1
    assert graph.values("accelerator-acme-z1-pcie", CKG.memoryGB) != []


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("Acme Z2,foundry,Fabco", "no source states it"),
        ("Osprey Phase 2,depends on,Fabco", "still follows from other facts"),
        ("Acme Z1 PCIe,foundry,Fabco", "still follows from its family, Acme Z1"),
    ],
)
def test_a_retraction_that_misses_says_so(built, row, cause):
    (warning,) = messages(built(LINKS + row + ",no,,\n"), "warning")
    assert warning.endswith(f"is retracted, but {cause}.")


@pytest.mark.parametrize(
    ("cells", "warns"),
    [("Acme Z1,800,", True), ("Acme Z2,400,", True), ("Acme Z1,400,", False), ("Acme Z1,800,400", False)],
)
def test_corrected_chips_warn_of_the_h100_equivalents(built, cells, warns):
    graph = built(f"name,accelerator,gpus,h100e\nOsprey Phase 2,{cells}\n")
    stale = "Osprey Phase 2: mine corrects its chips, so its 200 H100 equivalents from epoch-clusters no longer match."
    assert (stale in messages(graph, "warning")) == warns
