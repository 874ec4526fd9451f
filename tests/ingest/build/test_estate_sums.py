"""Roll-ups, load checks and the warnings about an estate's links."""

import random
from collections import Counter

import pytest

from computekg.rdf.terms import CKG, INFRA, RDF
from tests.ingest.building import Built, tables

pytestmark = pytest.mark.slow

HEADER = "name,kind,status,part_of,accelerator,gpu_count,power_kw,power_limit_kw,powered_by\n"


@pytest.fixture
def built(tmp_path):
    def build(*rows, catalogue=False, **files):
        lines = (row + "," * (HEADER.count(",") - row.count(",")) for row in rows)
        named = {name.replace("_", "."): text for name, text in files.items()}
        return Built(tables(tmp_path, {"estate.csv": HEADER + "\n".join(lines), **named}), catalogue)

    return build


def chips(graph, holder):
    parts = graph.values(holder, CKG.hasChips)
    return {
        graph.graph.text(p, CKG.acceleratorModel).rpartition("-")[2]: graph.graph.text(p, CKG.chipCount) for p in parts
    }


def warnings(graph):
    return sorted(found.message for found in graph.found("warning") if "matches no known" not in found.message)


def test_a_node_in_a_rack_and_a_cluster_counts_once_in_their_site(built):
    graph = built("S,site", "R,rack,,S", "C,cluster,,S", "a,node,,R;C,Z1,8,10", "b,node,offline,R;C,Z2,4,5.5")
    for whole in ("site-s", "component-r", "cluster-c"):
        assert graph.values(whole, INFRA.hasGPUCount) == ["12"]
        assert graph.values(whole, CKG.itPowerMW) == ["0.0155"]
        assert chips(graph, whole) == {"z1": "8", "z2": "4"}
    gaps = {found.property for found in graph.found("gap") if found.entity == "site-s"}
    assert gaps == {"hasPowerCapacityMW", "interconnectType"}


@pytest.mark.parametrize("status", ["decommissioned", "cancelled", "planned", "paused"])
def test_a_part_that_is_not_installed_adds_nothing(built, status):
    graph = built("C,cluster", "a,node,,C,Z1,8", f"b,node,{status},C,Z2,4")
    assert (graph.values("cluster-c", INFRA.hasGPUCount), chips(graph, "cluster-c")) == (["8"], {"z1": "8"})


def test_a_planned_site_sums_its_planned_parts_and_is_not_current(built):
    graph = built("S,site,planned", "a,node,planned,S,Z1,8")
    assert (graph.values("site-s", INFRA.hasGPUCount), graph.values("site-s", CKG.isCurrent)) == (["8"], ["false"])


def test_a_stated_value_wins_and_adds_only_what_it_has_beyond_its_parts(built):
    graph = built("S,site", "R,rack,,S,,,8", "C,cluster,,S,Z1,32,900", "a,node,,R;C,Z1,8,10")
    assert graph.values("cluster-c", INFRA.hasGPUCount) == graph.values("site-s", INFRA.hasGPUCount) == ["32"]
    assert chips(graph, "site-s") == {"z1": "32"}
    assert graph.values("site-s", CKG.itPowerMW) == ["0.01"]
    assert warnings(graph) == ["R: its parts add up to 10 kW, more than the 8 kW that it states."]


def test_a_design_is_in_no_sum(built):
    graph = built(
        "C,cluster", "a,node,,C,H100,8", links_csv="from,relation,to\nC,has part,GB200 NVL72\n", catalogue=True
    )
    assert graph.values("cluster-c", INFRA.hasGPUCount) == ["8"]
    assert CKG.Design in graph.values("component-nvidia-gb200-nvl72", RDF.type)
    assert CKG.Design not in graph.values("component-a", RDF.type)


@pytest.mark.parametrize(
    ("other_feed", "expected"),
    [
        ("", ["A would carry 20 kW without B, over its limit of 15 kW."]),
        ("offline", ["A carries 20 kW, over its limit of 15 kW."]),
    ],
)
def test_a_feed_must_carry_the_load_of_one_that_is_lost(built, other_feed, expected):
    graph = built("A,pdu,,,,,,15", f"B,pdu,{other_feed}", "m,node,,,,,10,,A;B", "n,node,,,,,10,,A;B")
    assert warnings(graph) == expected


def test_a_racks_feeds_carry_the_parts_that_name_none(built):
    graph = built("R,rack,,,,,,,A", "A,pdu,,R,,,,,U", "U,ups", "m,node,,R,,,10", "n,node,,R,,,4,,U")
    assert [graph.values(f"component-{name}", CKG.loadMW) for name in "aur"] == [["0.01"], ["0.014"], ["0.014"]]


def test_a_loop_of_feeds_or_parts_ends(built):
    graph = built("A,pdu,,B,,,,1,B", "B,pdu,,A,,,,1,A", "n,node,,A,,,10,,A")
    assert "A carries 10 kW, over its limit of 1 kW." in warnings(graph)


@pytest.mark.parametrize("seed", range(4))
def test_load_warnings_agree_with_recomputing_everything_for_each_lost_feed(built, seed):
    chance = random.Random(seed)
    tiers = [[f"f{tier}x{number}" for number in range(4)] for tier in range(3)]
    feeds = {name: [] for name in tiers[0]}
    feeds |= {name: chance.sample(tiers[t - 1], chance.randint(1, 2)) for t in (1, 2) for name in tiers[t]}
    limits = {name: chance.randint(20, 70) + 0.01 for name in feeds}
    draws = {f"n{number}": chance.randint(1, 12) for number in range(20)}
    feeds |= {node: chance.sample(tiers[2], chance.randint(1, 3)) for node in draws}

    def loads(lost):
        dead = {lost}
        for name, own in feeds.items():
            dead |= {name} if own and dead.issuperset(own) else set()
        load = Counter(draws)
        for name in reversed(feeds):
            live = [feed for feed in feeds[name] if feed not in dead and name not in dead]
            load.update({feed: load[name] / len(live) for feed in live})
        return load

    over = {name for lost in ("", *limits) for name, limit in limits.items() if loads(lost)[name] > limit}
    graph = built(*(f"{n},component,,,,,{draws.get(n, '')},{limits.get(n, '')},{';'.join(feeds[n])}" for n in feeds))
    assert over
    assert {message.split()[0] for message in warnings(graph)} == over


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("A,powered by,n", "A is powered by n, which is a node."),
        ("n,cooled by,A", "n is cooled by A, which is a pdu."),
        ("A,powered by,A", "A is powered by itself."),
        ("R,part of,n", "The rack R is part of the node n."),
    ],
)
def test_a_link_that_looks_like_a_slip_loads_with_a_warning(built, link, message):
    graph = built("A,pdu", "n,node", "R,rack", links_csv=f"from,relation,to\n{link}\n")
    assert message in warnings(graph)
    assert not graph.found("contradiction")


def test_rdf_in_which_a_service_runs_on_a_node_gets_a_warning(built):
    graph = built("n,node", links_ttl='ex:chat a ckg:Service ; rdfs:label "Chat" ; ckg:runsOn id:component-n .')
    assert "Chat runs on n, which makes that component a model of accelerator." in warnings(graph)


def test_a_chip_that_is_called_like_a_users_node_gets_a_warning(built):
    graph = built("n1,node", "Chat,service,,,n1")
    assert "'n1' is a new accelerator, and stands apart from its namesake component-n1." in warnings(graph)


def test_a_gpu_is_a_gpu_accelerator_and_trainium_is_not(built):
    hardware = "Hardware name,Manufacturer,Type,Release date,Memory (bytes),TDP (W),FP8 performance (FLOP/s),Foundry\n"
    rows = ("NVIDIA Q9 SXM,NVIDIA,GPU", "NVIDIA Q9 PCIe,NVIDIA,", "Trainium9,Amazon AWS,GPU", "Bex 1,Bex,GPGPU")
    graph = built("C,cluster", hardware_csv=hardware + "".join(f"{row},2024-03-01,80e9,700,,\n" for row in rows))
    found = [chip for chip in graph.ids("accelerator") if INFRA.GPUAccelerator in graph.values(chip, RDF.type)]
    assert found == [f"accelerator-{name}" for name in ("bex-1", "nvidia-q9", "nvidia-q9-pcie", "nvidia-q9-sxm")]
