"""Dependencies, the three verdicts and chokepoints."""

import pytest

from computekg.errors import ParameterError
from computekg.rdf.terms import CKG
from computekg.store.record import Tier
from tests.analysis.graphs import Asker, Sheet, names


@pytest.fixture(scope="module")
def graph():
    own, labelled = Sheet(), Sheet("labelled", Tier.MODEL_LABELLED)
    own.add("organization", "Fabco", basedIn="Taiwan", dependsOn=["Scanners", "Etching"])
    own.add("organization", "Rivalfab", basedIn="Japan")
    own.add("accelerator", "Kestrel", fabricatedBy="Fabco")
    own.add("accelerator", "Kestrel Mini", variantOf="Kestrel")
    own.add("accelerator", "Lark", fabricatedBy="Rivalfab")
    own.add("accelerator", "Wren", fabricatedBy="Nomadfab")
    own.add("accelerator", "Merlin")
    labelled.add("accelerator", "Merlin", fabricatedBy="Fabco")
    labelled.add("accelerator", "Kestrel", fabricatedBy="Fabco")
    own.add("site", "Campus", energyFrom="Voltco", power_mw=9)
    own.add("cluster", "Mixed", gpu_count=100, h100_equivalents=60, chips={"Kestrel Mini": 70, "Lark": 30})
    own.add("cluster", "Loyal", gpu_count=10, h100_equivalents=20, chips={"Lark": 10}, hostedAt="Campus")
    own.add("cluster", "Roaming", h100_equivalents=5, chips={"Wren": None}, energyFrom="Ampco")
    own.add("cluster", "Guessed", gpu_count=8, h100_equivalents=10, chips={"Merlin": None})
    own.add("cluster", "Blank", h100_equivalents=5)
    own.add("input", "Tools")
    own.add("input", "Etching")
    own.add("input", "Etchants", goesInto="Etching")
    scanners = own.add("input", "Scanners", isTypeOf="Tools")
    for kind, firm, share in (
        ("organization", "Optix", 92.0),
        ("organization", "Lensa", 8.0),
        ("country", "Japan", 100.0),
    ):
        provision = scanners.part(CKG.hasProvision, CKG.Provision, firm)
        provision.link(CKG.provider, kind, firm)
        provision.add(CKG.sharePercent, share)
    return Asker(own, labelled)


def verdicts(graph, target, **given):
    return [
        sorted(names(graph.impact(id=target, verdict=v, **given))) for v in ("affected", "other_suppliers", "unknown")
    ]


def test_only_known_suppliers_give_the_second_verdict(graph):
    assert verdicts(graph, "Fabco") == [["Guessed", "Mixed"], ["Loyal", "Roaming"], ["Blank"]]
    assert verdicts(graph, "Fabco", evidence="sourced") == [["Mixed"], ["Loyal", "Roaming"], ["Blank", "Guessed"]]


def test_a_variant_has_its_familys_suppliers(graph):
    assert "Mixed" in verdicts(graph, "Nomadfab")[1]


def test_a_target_in_no_supplier_role_leaves_the_rest_unknown(graph):
    assert verdicts(graph, "Kestrel") == [["Mixed"], [], ["Blank", "Guessed", "Loyal", "Roaming"]]


def test_a_cluster_has_the_energy_suppliers_of_its_site(graph):
    assert verdicts(graph, "Voltco")[:2] == [["Loyal"], ["Roaming"]]
    assert verdicts(graph, "Ampco")[:2] == [["Roaming"], ["Loyal"]]
    assert graph.impact(id="Voltco").coverage.other_kinds["site"].power_mw == 9


def test_a_country_stands_for_its_suppliers_and_a_supplier_of_unknown_home_is_unknown(graph):
    assert verdicts(graph, "Taiwan") == [["Guessed", "Mixed"], ["Loyal"], ["Blank", "Roaming"]]
    path = graph.impact(id="TW").items[0].path
    assert [step.relation for step in path] == ["runsOn", "variantOf", "fabricatedBy", "basedIn"]


def test_an_input_takes_its_types_and_what_lies_downstream_with_it(graph):
    reply = graph.impact(id="Etchants")
    assert (reply.affected.count, [step.name for step in reply.downstream]) == (2, ["Etching"])
    assert reply.items[0].path[-1].relation == "^goesInto"
    assert graph.impact(id="Tools").items[0].path[-1].relation == "isTypeOf"


def test_a_markets_provider_puts_its_share_at_risk_and_loses_nothing(graph):
    supply = graph.impact(id="Optix").supply
    assert (supply.lost.gpu_count, supply.at_risk.gpu_count) == (0, round(0.92 * 78))
    assert graph.impact(id="Optix", also="Lensa").supply.lost.gpu_count == 78


def test_exposed_chips_are_those_of_the_exposed_kinds_unless_the_whole_stops(graph):
    affected = graph.impact(id="Fabco").affected
    assert (affected.gpu_count, affected.chips_exposed, affected.model_labelled) == (108, 78, 1)
    assert graph.impact(id="Voltco").affected.chips_exposed == 10
    assert graph.impact(id="Ampco").affected.chips_exposed is None


def test_a_link_is_credited_to_a_sourced_statement_before_a_model_labelled_one(graph):
    sources = {chip: graph.dependencies(id=chip, depth=1).items[0] for chip in ("Kestrel", "Merlin")}
    assert {chip: (item.path[0].source, item.model_labelled) for chip, item in sources.items()} == {
        "Kestrel": ("estate", False),
        "Merlin": ("labelled", True),
    }


def test_dependencies_narrow_by_depth_and_by_the_last_relation(graph):
    assert names(graph.dependencies(id="Mixed", depth=1)) == ["Kestrel Mini", "Lark"]
    for relation in ("fabricatedBy", "ckg:suppliedBy", "fabricated by"):
        assert names(graph.dependencies(id="Mixed", relation=relation)) == ["Rivalfab", "Fabco"]
    with pytest.raises(ParameterError, match="ownedBy is no dependency"):
        graph.dependencies(id="Mixed", relation="ownedBy")


def test_chokepoints_rank_by_what_is_lost_and_name_alternatives_but_no_countries(graph):
    reply = graph.chokepoints()
    items = {item.name: item for item in reply.items}
    assert [(item.name, item.lost_share, item.share) for item in reply.items[:2]] == [
        ("Fabco", 0.52, 0.7),
        ("Rivalfab", 0.38, 0.8),
    ]
    assert [other.name for other in items["Fabco"].alternatives] == ["Rivalfab", "Nomadfab"]
    scanners = items["Scanners"]
    assert (scanners.market_leader, scanners.market_share_percent) == ("Optix", 92)
    assert [(other.name, other.share_percent) for other in scanners.alternatives] == [("Optix", 92), ("Lensa", 8)]
    assert list(items)[-4:] == ["Optix", "Scanners", "Lensa", "Etching"]
    assert not items.keys() & {"Japan", "Taiwan", "Kestrel"}


def test_users_own_subproperties_inverses_and_chains_are_followed_as_the_reasoner_follows_them():
    graph = Asker(
        Sheet().turtle("""
        ex:leases a owl:ObjectProperty ; rdfs:subPropertyOf infra:requires .
        ex:cools a owl:ObjectProperty ; owl:inverseOf ex:leases .
        ex:tenantOf a owl:ObjectProperty . ex:insuredBy a owl:ObjectProperty .
        infra:dependsOn owl:propertyChainAxiom ( ex:tenantOf ex:insuredBy ) .
        ex:mine a ckg:Cluster ; ex:leases ex:fibre ; ex:tenantOf ex:park .
        ex:chiller ex:cools ex:mine . ex:park ex:insuredBy ex:lloyd .
        ex:fibre infra:dependsOn ex:duct . ex:duct infra:dependsOn ex:fibre .
        """)
    )
    reply = graph.dependencies(id="http://example.org/mine")
    inferred = graph.sparql("SELECT ?o { <http://example.org/mine> infra:dependsOn ?o }")
    assert sorted(item.iri for item in reply.items) == sorted(iri for (iri,) in inferred)
    assert {item.name.lower(): item.relation for item in reply.items} == {
        "fibre": "leases",
        "chiller": "leases",
        "lloyd": "dependsOn",
        "duct": "dependsOn",
    }


def test_expectations_are_shown_apart_and_never_become_dependencies():
    graph = Asker(
        Sheet().turtle("""
        ex:bare a ckg:Cluster .
        ex:kitted a ckg:Cluster ; infra:hasPart ex:rack . ex:rack infra:dependsOn ex:toolkit ; infra:hasPart ex:loop .
        ex:toolkit a infra:CUDA . ex:loop a infra:LiquidCoolingSystem .
        """)
    )
    bare, kitted = (graph.dependencies(id=f"http://example.org/{name}") for name in ("bare", "kitted"))
    assert (bare.total, len(bare.expected), any(one.evidenced for one in bare.expected)) == (0, 52, False)
    evidenced = {(one.relation, one.class_) for one in kitted.expected if one.evidenced}
    assert evidenced >= {("dependsOn", "CUDA"), ("hasPart", "LiquidCoolingSystem")}
    assert ("dependsOn", "TSMC") not in evidenced


def test_why_gives_the_facts_or_says_that_there_is_no_evidence(graph):
    reply = graph.why(subject="guessed", relation="infra:dependsOn", object="FABCO")
    assert (reply.holds, reply.asserted) == (True, False)
    assert [(fact.relation, fact.model_labelled) for fact in reply.facts] == [("runsOn", False), ("fabricatedBy", True)]
    assert reply.axioms
    absent = graph.why(subject="Blank", relation="dependsOn", object="Fabco")
    assert (absent.holds, absent.facts) == (False, [])
    assert graph.why(subject="Mixed", relation="a", object="ComputeInfrastructure").holds
    assert [graph.why(subject="Mixed", relation="hasGPUCount", object=n).holds for n in ("100", "7")] == [True, False]
    with pytest.raises(ParameterError, match="Did you mean dependsOn"):
        graph.why(subject="Mixed", relation="dependOn", object="Fabco")
