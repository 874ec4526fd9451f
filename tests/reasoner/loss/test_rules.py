"""The rules of loss by example: designs, shares of capacity, the unknown, markets and time."""

from datetime import date

import pytest

from computekg.analysis.index.losses import losses
from computekg.errors import ParameterError
from computekg.rdf.terms import CKG, RDF
from computekg.store.record import Tier
from tests.analysis.graphs import Asker, Sheet, names, observe


@pytest.fixture(scope="module")
def graph():
    own, public = Sheet(), Sheet("public", Tier.PUBLIC)
    public.add("accelerator", "Kestrel", designedBy="Birdco", fabricatedBy="Fabco", fp8_tflops=300, bf16_tflops=150)
    public.add("accelerator", "Lark", designedBy="Songco", fabricatedBy="Rivalfab", bf16_tflops=100)
    public.add("accelerator", "Wren")
    for variant in ("Swift SXM", "Swift PCIe"):
        public.add("accelerator", variant, designedBy="Swiftco", fabricatedBy="Swiftfab")
    public.add("organization", "Swiftfab", basedIn="Norway")
    own.add("hpc_system", "Family", gpu_count=7, chips={"Swift": 7})
    own.add("hpc_system", "Sibling", gpu_count=5, chips={"Swift PCIe": 5}, inBuildout="Flock", ownedBy="Landlord")
    design = public.add("component", "Aviary", hasPart=["Kestrel", "Backplane"], chips={"Kestrel": 72})
    for part in (design, public.add("component", "Backplane", designedBy="Linkco")):
        part.add(RDF.type, CKG.Design)
    mixed = {"Kestrel": 10, "Lark": 30}
    own.add("cluster", "Mixed", gpu_count=40, h100_equivalents=60, power_mw=4, chips=mixed, hasPart="Aviary")
    own.add("cluster", "Racked", gpu_count=50, hasPart="Aviary")
    own.add("cluster", "Vague", gpu_count=20, chips={"Kestrel": None, "Lark": None})
    own.add("cluster", "Partly", gpu_count=100, h100_equivalents=10, chips={"Lark": 60, "Wren": 10})
    own.add("cluster", "Typed", gpu_count=24, it_power_mw=0.1, chips={"Lark": 24})
    own.add("component", "t1", gpu_count=8, power_mw=0.01, partOf="Typed", poweredBy="Spare")
    own.add("component", "t2", gpu_count=8, partOf="Typed")
    own.add("component", "Spare", status="offline")
    own.add("cluster", "Half Counted")
    own.add("component", "h1", gpu_count=3, power_mw=0.01, chips={"Wren": 3}, partOf="Half Counted")
    own.add("component", "h2", power_mw=0.12, chips={"Lark": None}, partOf="Half Counted")
    own.add("cluster", "Uncounted", power_mw=2, hasPart="u1")
    own.add("component", "u1")
    first = {"operational_since": date(2024, 1, 1), "supersededBy": "Phase Two"}
    own.add("cluster", "Phase One", gpu_count=100, chips={"Kestrel": 100}, **first)
    second = {"Kestrel": 100, "Lark": 50}
    own.add("cluster", "Phase Two", gpu_count=150, chips=second, operational_since=date(2025, 6, 1))
    site = own.add("site", "Campus", gpu_count=30, power_mw=10, chips={"Kestrel": 30})
    observe(site, "2025-01-01", 10, Kestrel=30)
    observe(site, "2028-01-01", 50, Lark=120)
    return Asker(own, public)


def item(reply, name):
    return next((item for item in reply.items if item.name == name), None)


def only(graph, target, size, **given):
    """The reply for the one cluster with so many accelerators."""
    return graph.impact(id=target, min_gpu_count=size, max_gpu_count=size, **given)


def test_counted_chips_are_not_judged_again_through_a_design(graph):
    reply = graph.impact(id="Fabco")
    assert [item(reply, name).supply_lost for name in ("Mixed", "Racked")] == [0.25, 1]


def test_a_design_is_a_need_that_holds_nothing_and_inherits_nothing(graph):
    assert [(i.name, i.outage_lost, i.supply_lost) for i in graph.impact(id="Linkco").items] == [
        ("Mixed", 0, 1),
        ("Racked", 0, 1),
    ]
    assert names(graph.impact(id="Mixed")) == ["Mixed"]
    assert "Aviary" not in names(graph.chokepoints(type="component")) + names(
        graph.impact(id="Linkco", kind="component")
    )


def test_equivalents_go_by_throughput_and_power_by_count(graph):
    lost = only(graph, "Fabco", 40).supply.lost
    assert (lost.gpu_count, lost.h100_equivalents, lost.power_mw) == (10, 30, 1)
    assert only(graph, "Rivalfab", 100).supply.lost.h100_equivalents == 6


def test_several_models_with_no_counts_are_at_risk_until_all_are_lost(graph):
    assert (item(graph.impact(id="Fabco"), "Vague").supply_at_risk, only(graph, "Fabco", 20).supply.lost.gpu_count) == (
        1,
        0,
    )
    assert only(graph, "Fabco", 20, also="Rivalfab").supply.lost.gpu_count == 20


def test_chips_of_no_known_model_or_foundry_are_unknown(graph):
    reply = only(graph, "Rivalfab", 100)
    assert (reply.supply.lost.gpu_count, reply.supply.unknown.gpu_count, reply.outage.unknown.gpu_count) == (60, 40, 0)
    assert only(graph, "Kestrel", 100).outage.unknown.gpu_count == 30


def test_nodes_take_the_model_that_only_their_cluster_names(graph):
    assert only(graph, "Rivalfab", 24).supply.lost.gpu_count == 24


def test_power_goes_by_stated_draw_and_the_rest_by_count(graph):
    assert [graph.impact(id=node).outage.lost.it_power_mw for node in ("t1", "t2", "Typed")] == [0.01, 0.045, 0.1]


def test_the_draw_of_a_part_goes_with_its_chips_though_they_are_not_counted(graph):
    lost = only(graph, "Rivalfab", 3).supply.lost
    assert (lost.gpu_count, lost.it_power_mw) == (0, 0.12)


def test_a_facility_with_no_count_is_affected_by_a_part_but_loses_nothing(graph):
    reply = graph.impact(id="u1")
    assert (names(reply), reply.outage.lost.power_mw) == (["Uncounted"], 0)
    lost = graph.impact(id="Uncounted").outage.lost
    assert (lost.power_mw, lost.gpu_count) == (2, None)


def test_a_need_with_no_provider_in_service_is_dropped_with_a_warning(graph):
    assert graph.impact(id="Spare").affected.count == 0
    assert any("t1 needs Spare (offline)" in finding.message for finding in graph.checks(severity="warning").items)


def test_since_leaves_out_the_phase_that_was_there(graph):
    lark, kestrel = (graph.impact(id=firm, as_of="2025", since="2024") for firm in ("Rivalfab", "Fabco"))
    assert (lark.supply.lost.gpu_count, lark.supply.total.gpu_count, lark.items[0].supply_lost) == (50, 50, 1)
    assert (kestrel.affected.count, kestrel.other_suppliers.gpu_count) == (0, 50)


def test_since_shares_a_sites_new_power_among_the_chips_whose_part_grew(graph):
    supply = graph.impact(id="Rivalfab", kind="site", as_of="2028", since="2026").supply
    assert (supply.lost.gpu_count, supply.lost.power_mw, supply.total.power_mw) == (120, 40, 40)
    with pytest.raises(ParameterError, match="not be later"):
        graph.impact(id="Fabco", as_of="2024", since="2025")


def test_why_takes_the_chips_of_the_day(graph):
    holds = [
        graph.why(subject="Campus", relation="dependsOn", object="Rivalfab", as_of=day).holds for day in (None, "2028")
    ]
    assert holds == [False, True]


def test_chips_outside_any_facility(graph):
    def shares(target, *models, vendor=None):
        node = graph.index.node
        return losses(graph.index).scenario((node(target),)).supply_of_chips(map(node, models), vendor and node(vendor))

    assert [shares("Fabco", *models) for models in (["Kestrel"], ["Kestrel", "Lark"], ["Wren"])] == [
        (1, 0, 0),
        (0, 1, 0),
        (0, 0, 1),
    ]
    assert [shares(target, vendor="Birdco") for target in ("Birdco", "Songco", "Fabco")] == [
        (1, 0, 0),
        (0, 0, 0),
        (0, 0, 1),
    ]


def test_chips_known_only_by_family_are_unknown_when_a_variant_is_lost(graph):
    reply = graph.impact(id="Swift SXM", kind="hpc_system")
    assert [(h.lost.gpu_count, h.unknown.gpu_count) for h in (reply.outage, reply.supply)] == [(0, 7), (0, 7)]


def test_a_target_that_nothing_needs_is_noted(graph):
    notes = [" ".join(graph.impact(id=target).notes[1:]) for target in ("Landlord", "Spare", "Fabco", "Norway", "t2")]
    assert [note.partition(".")[0] for note in notes] == [
        "Nothing is stated to need Landlord",
        "Spare is offline, so nothing counts on it",
        *[""] * 3,
    ]


@pytest.fixture(scope="module")
def market():
    own, public = Sheet(), Sheet("public", Tier.PUBLIC)
    own.add("cluster", "Buyer", gpu_count=100, dependsOn="Etchers")
    etchers = public.add("input", "Etchers", isTypeOf="Tools")
    public.add("input", "Tools")
    for firm, percent in (("Ant", 2.0), ("Moose", 70.0), ("Wasp", 8.0)):
        provision = etchers.part(CKG.hasProvision, CKG.Provision, firm)
        provision.link(CKG.provider, "organization", firm)
        provision.add(CKG.sharePercent, percent)
    public.add("organization", "Lensco")
    public.add("organization", "Moose", dependsOn=["Lensco", "Etchers"])
    return Asker(own, public)


@pytest.mark.parametrize(
    ("targets", "stops"),
    [
        (["Ant", "Moose", "Wasp"], ["Etchers", "Moose"]),
        (["Ant", "Lensco"], ["Etchers", "Moose", "Lensco"]),
        (["Ant", "Wasp"], ["Etchers", "Wasp"]),  # Moose accounts for more, but only by way of this very market.
    ],
)
def test_a_path_leaves_a_market_by_the_firm_that_accounts_for_most_of_its_loss(market, targets, stops):
    (buyer,) = market.impact(id=targets[0], also=targets[1:]).items
    assert [step.to_name for step in buyer.path] == stops


def test_a_broader_type_has_an_impact_and_no_rank(market):
    assert market.impact(id="Tools").supply.lost.gpu_count == 100
    assert names(market.chokepoints(type="input")) == ["Etchers"]


def test_why_follows_a_loss_to_a_buildout_through_its_facilities(graph):
    reply = graph.why(subject="Flock", relation="dependsOn", object="Norway")
    assert {fact.object_name for fact in reply.facts} == {"Flock", "Sibling", "Swift PCIe", "Swiftfab", "Norway"}
