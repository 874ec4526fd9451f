"""The right answers on loss, through REST: an invented estate, and the real sites with the catalogue and ETO."""

import pytest

pytestmark = pytest.mark.slow

CHIPS = 8_979_897
SINGLE_POINTS = {"Hall A", "Spine 1", "UPS 1", "UPS 2", "Mains", "R1", "R2", "PDU 1A", "Leaf 1", "Leaf 2"}


def lose(api, *targets, **params):
    return api.ask(f"impact/{targets[0]}", also=list(targets[1:]), **params)


def chips(horizon):
    return horizon["lost"]["gpu_count"], horizon["at_risk"]["gpu_count"]


def names(reply):
    return [item["name"] for item in reply["items"]]


@pytest.mark.parametrize(
    ("targets", "lost", "at_risk", "chat"),
    [
        (["PDU 1B"], 0, 16, "at risk"),
        (["PDU 1A"], 16, 0, "lost"),
        (["UPS 1"], 16, 0, "lost"),
        (["PDU 2A"], 0, 12, None),
        (["PDU 2A", "PDU 2B"], 12, 0, None),
        (["R2"], 12, 0, None),
        (["UPS 2"], 12, 16, "at risk"),
        (["Mains"], 12, 16, "at risk"),
        (["Diesel"], 0, 16, "at risk"),
        (["CDU 1"], 0, 28, "at risk"),
        (["CDU 1", "CDU 2"], 28, 0, "lost"),
        (["Hall A"], 28, 0, "lost"),
        (["Spine 1"], 28, 0, "lost"),
        (["n1"], 8, 0, "at risk"),
    ],
)
def test_what_stops_in_the_estate(estate, targets, lost, at_risk, chat):
    for kind in ("cluster", "site", "component"):
        outage = lose(estate, *targets, kind=kind, source="estate")["outage"]
        assert (*chips(outage), outage["total"]["gpu_count"]) == (lost, at_risk, 28)
        assert outage["total"]["it_power_mw"] == 0.036
    services = [
        (item["outage_lost"], item["outage_at_risk"]) for item in lose(estate, *targets, kind="service")["items"]
    ]
    assert services == {"lost": [(1, 0)], "at risk": [(0, 1)], None: []}[chat]


def test_a_node_takes_its_own_chips_and_draw_from_one_cluster(estate):
    reply = lose(estate, "n4", source="estate")
    assert reply["outage"]["lost"] == {"gpu_count": 4, "h100_equivalents": None, "power_mw": None, "it_power_mw": 0.008}
    assert [(item["name"], round(item["outage_lost"], 3)) for item in reply["items"]] == [("Beta", 0.333)]


def test_the_components_that_stop_come_first(estate):
    items = lose(estate, "PDU 1A", kind="component")["items"]
    assert [item["name"] for item in items[:5]] == ["Leaf 1", "n1", "n2", "PDU 1A", "R1"]
    assert [(item["name"], round(item["outage_lost"], 3)) for item in items[5:]] == [("Hall A", 0.571)]


def test_the_single_points_of_failure(estate):
    reply = estate.ask("chokepoints", type="component", source="estate")
    assert set(names(reply)) == SINGLE_POINTS | {"n1", "n2", "n3", "n4"}
    assert [chips(item["outage"]) for item in reply["items"]][5:9] == [(16, 0), (12, 16), (12, 16), (12, 0)]
    last = estate.ask("chokepoints", type="component", source="estate", sort="outage_lost_gpu_count", limit=1)
    assert names(last) == ["n4"]


@pytest.mark.parametrize("kind", ["cluster", "site", "service"])
def test_the_stored_query_gives_the_same_single_points_of_failure(estate, kind):
    stored = estate.ask("queries/single-points-of-failure", of=kind)["items"]
    assert stored
    assert {row["id"] for row in stored} == {
        i["id"] for i in estate.ask("chokepoints", type="component", kind=kind)["items"]
    }
    for row in stored:
        hit = [item["name"] for item in lose(estate, row["id"], kind=kind)["items"] if item["supply_lost"]]
        assert sorted(row["dependants"].split("; ")) == sorted(hit)


def test_a_vendor_affects_its_own_chips_and_not_their_neighbours(estate):
    reply = lose(estate, "NVIDIA", source="estate")
    assert (names(reply), chips(reply["outage"]), chips(reply["supply"])) == (["Alpha"], (0, 0), (16, 0))
    why = estate.ask("why", subject="Beta", relation="dependsOn", object="NVIDIA")
    assert "carries no loss" in why["summary"]


def test_the_estates_two_warnings_of_load(estate):
    warnings = " ".join(item["message"] for item in estate.ask("checks", severity="warning", source="estate")["items"])
    assert "R2 holds 16 kW" in warnings
    assert "PDU 1A would carry 20 kW without PDU 1B" in warnings


def test_why_shows_the_path_that_carries_the_loss(estate):
    (alpha,) = lose(estate, "PDU 1A")["items"]
    assert [step["relation"] for step in alpha["path"]] == ["hasPart", "connectedTo", "poweredBy"]
    for relation in ("dependsOn", "criticallyDependsOn"):
        why = estate.ask("why", subject="Alpha", relation=relation, object="PDU 1A")
        assert [fact["object"] for fact in why["facts"]] == [step["to"] for step in alpha["path"]]
    assert not estate.ask("why", subject="Alpha", relation="criticallyDependsOn", object="PDU 1B")["holds"]


def test_installed_chips_keep_running_without_their_foundry(full):
    reply = lose(full, "tsmc", kind="site")
    assert chips(reply["outage"]) == (0, 0)
    assert 0.95 * CHIPS < reply["supply"]["lost"]["gpu_count"] <= reply["supply"]["total"]["gpu_count"] == CHIPS


def test_a_second_memory_maker_loses_nothing(full):
    reply = lose(full, "micron", kind="site")
    assert chips(reply["supply"]) == (0, 2_764_680)
    assert "HBM" in reply["notes"][1]


@pytest.mark.parametrize(("target", "share"), [("Tokyo Electron", 0.926), ("Japan", 0.952)])
def test_a_market_share_is_at_risk(full, target, share):
    reply = lose(full, target, kind="site")
    assert chips(reply["supply"]) == (0, round(share * CHIPS))
    assert {item["path"][-1]["from"] for item in reply["items"]} == {"input-resist-processing-tools"}


def test_the_eu_stands_for_its_members(full):
    reply = lose(full, "EU", kind="site")
    members = [target["name"] for target in (reply["target"], *reply["also"])]
    assert {"Germany", "Netherlands"} <= set(members) and "United Kingdom" not in members
    assert reply["supply"] == lose(full, *members, kind="site")["supply"]
    assert chips(reply["supply"])[0] == chips(lose(full, "asml", kind="site")["supply"])[0] > 0


def test_a_site_with_a_second_utility_is_only_at_risk(full):
    items = lose(full, "American Electric Power", kind="site")["items"]
    assert {item["name"]: (item["outage_lost"], item["outage_at_risk"]) for item in items} == {
        "OpenAI Stargate Abilene": (1, 0),
        "Meta Prometheus": (0, 1),
    }


def test_a_chip_that_needs_both_its_foundries_is_lost_with_either(full):
    for foundry in ("tsmc", "intel"):
        items = lose(full, foundry, accelerator="Intel Data Center GPU Max")["items"]
        assert {item["supply_lost"] for item in items} == {1}


def test_since_takes_only_what_is_still_to_be_delivered(full):
    now, then = (lose(full, "tsmc", kind="site", as_of=day, limit=0)["supply"] for day in ("2026-08-07", "2027"))
    added = lose(full, "tsmc", kind="site", as_of="2027", since="2026-08-07", limit=0)["supply"]
    for part in ("lost", "total"):
        assert added[part]["gpu_count"] == then[part]["gpu_count"] - now[part]["gpu_count"] > 0


def test_chokepoints_lead_with_what_has_no_alternative(full):
    items = full.ask("chokepoints", kind="site", limit=1000)["items"]
    by_name, order = {item["name"]: item for item in items}, [item["name"] for item in items]
    assert set(order[:5]) == {"ASML", "Zeiss", "EUV lithography tools", "TSMC", "CoWoS"}
    assert order.index("Tokyo Electron") < order.index("Micron") < order.index("Wafer")
    technologies = names(full.ask("chokepoints", type="technology", limit=1000))
    assert technologies.index("oneAPI") < technologies.index("Ethernet")
    assert [other["name"] for other in by_name["NVIDIA"]["alternatives"][:2]] == ["Google", "Amazon"]
    assert [other["name"] for other in by_name["Samsung"]["alternatives"]] == ["SK Hynix", "Micron"]
    assert by_name["Resist processing tools"]["alternatives"][0]["name"] == "Tokyo Electron"


@pytest.mark.parametrize("kind", ["cluster", "site", "hpc_system"])
def test_the_stored_query_gives_the_same_sole_suppliers(full, kind):
    stored = {row["id"]: row["facility_count"] for row in full.ask("queries/sole-suppliers", kind=kind)["items"]}
    ranked = full.ask("chokepoints", kind=kind, type="supplier", measure="count", limit=1000)["items"]
    assert stored.keys() == {item["id"] for item in ranked if item["lost_share"] and item["kind"] == "organization"}
    for firm in ("tsmc", "sk-hynix", "nvidia"):
        assert stored[firm] == sum(item["supply_lost"] > 0 for item in lose(full, firm, kind=kind, limit=1000)["items"])


def test_a_buildouts_dependencies_are_the_same_three_ways(full):
    listed = {item["id"] for item in full.ask("dependencies/buildout-stargate")["items"]}
    assert {"tsmc", "asml", "american-electric-power"} <= listed
    assert listed == {row["id"] for row in full.ask("queries/dependencies-of", entity="buildout-stargate")["items"]}
    assert all(
        full.ask("why", subject="buildout-stargate", relation="dependsOn", object=one)["holds"] for one in listed
    )


def test_why_prefers_a_sourced_chain_and_keeps_to_the_evidence_asked_for(full):
    def why(target, **params):
        return full.ask("why", subject="site-colossus-2", relation="dependsOn", object=target, **params)

    assert not any(fact["model_labelled"] for fact in why("asml")["facts"])
    assert any(fact["model_labelled"] for fact in why("Tokyo Electron")["facts"])
    assert not why("Tokyo Electron", evidence="sourced")["holds"]
    assert not why("tsmc", as_of="2024")["holds"]
