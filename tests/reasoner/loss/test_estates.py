"""Estates as users write them, in tables and in RDF: the roll-ups, the loads and the loss agree on what is where."""

import pytest

from computekg.cli.loss import show_impact
from tests.analysis.graphs import Asker, names
from tests.ingest.building import CLUSTERS, tables

ESTATE = """name,kind,status,owner,part_of,hosted_at,gpu_count,power_kw,power_limit_kw,powered_by,depends_on
Counted Site,site,,Gridco,,,100,,,,
Guest,cluster,,,,Counted Site,64,,,Guest PDU,
Batch,cluster,,,,,,,,,
b1,node,,,Batch,,8,,,,
Job,service,,,Batch,,8,,,,Licence Server
Placed Job,service,,,,Batch,,,,,
Licence Server,service,,,,,,,,,
Chat,service,,,,,,,,,Guest
Backed Site,site,,,,,,,,Big UPS,
Big UPS,ups,,,Backed Site,,,,,Mains; Diesel,
Mains,feed,,,Backed Site,,,,15,,
Diesel,generator,,,Backed Site,,,,,,
s1,node,,,Backed Site,,8,20,,,
Old Rack,rack,decommissioned,,,,,,,,
Moved,cluster,,,,,,,,,
m1,node,,,Moved; Old Rack,,8,,,,
Standby,generator,,,,,,,,,
Two Ways,cluster,,,,,8,,,Gridco; Standby,
Two Of Three,cluster,,,,,8,,,,
"""
RELATIONS = "from,relation,to,needed\nTwo Of Three,powered by,Standby; Diesel; Gridco,2\n"
PUBLIC = CLUSTERS + "".join(
    f"Tern {n},Existing,Confirmed,,,50,50,France,Birdworks,2024-05-01,1,,,True\n" for n in range(12)
)
RDF = """@prefix : <http://example.org/> .
:feeds owl:inverseOf ckg:poweredBy .
:gpus a owl:DatatypeProperty ; rdfs:subPropertyOf infra:hasGPUCount .
:mounts rdfs:subPropertyOf infra:hasPart .
:Own a ckg:Cluster ; :mounts :o1, :o2 .
:o1 a ckg:Node ; :gpus 8 ; infra:hasPowerCapacityMW 0.01 .
:o2 a ckg:Node ; infra:hasGPUCount 4 .
:Strip a ckg:PDU ; :feeds :o1 ; ckg:powerLimitMW 0.005 .
:Stating a ckg:Cluster ; :gpus 16 ; infra:hasPart :t1 .
:t1 a ckg:Node ; infra:hasGPUCount 4 .
:Cooled a ckg:Cluster ; infra:hasGPUCount 8 ; ckg:cooledBy :k1, :k2, :Chiller ;
    ckg:hasRedundancyGroup [ ckg:member :k1, :k2 ; ckg:needed 1 ] .
:k1 a ckg:CDU . :k2 a ckg:CDU . :Chiller a ckg:CDU .
"""


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    files = {"estate.csv": ESTATE, "links.csv": RELATIONS, "more.ttl": RDF, "gpu_clusters.csv": PUBLIC}
    return Asker(tables=tables(tmp_path_factory.mktemp("estate"), files))


def outage(graph, name, *targets, kind="cluster"):
    """The accelerators of one facility that stop, and that are at risk."""
    reply = graph.impact(id=targets[0], also=targets[1:], kind=kind)
    item = next((item for item in reply.items if item.name == name), None)
    return (round(item.outage_lost * item.gpu_count), round(item.outage_at_risk * item.gpu_count)) if item else None


def is_warned(graph, text):
    return any(text in finding.message for finding in graph.checks(severity="warning").items)


def critical(graph, name):
    query = f"SELECT ?name {{ ?s rdfs:label '{name}' ; ckg:criticallyDependsOn/rdfs:label ?name }}"
    return {label for (label,) in graph.sparql(query)}


def test_a_site_that_states_its_count_still_loses_the_cluster_that_it_hosts(graph):
    assert outage(graph, "Counted Site", "Guest PDU", kind="site") == (64, 0)
    assert critical(graph, "Counted Site") == {"Guest", "Guest PDU"}


def test_a_service_holds_none_of_its_clusters_accelerators(graph):
    assert (outage(graph, "Batch", "b1"), outage(graph, "Batch", "Licence Server")) == ((8, 0), None)
    assert is_warned(graph, "Placed Job is only placed in Batch")


def test_a_feed_inside_a_site_does_not_draw_on_the_ups_that_it_powers(graph):
    loads = {item.name: item.load_mw for item in graph.components(part_of="Backed Site").items}
    assert loads == {"Big UPS": 0.02, "Mains": 0.01, "Diesel": 0.01, "s1": None}
    assert is_warned(graph, "Mains would carry 20 kW without Diesel")


def test_a_retired_rack_is_no_point_of_failure(graph):
    assert (critical(graph, "Moved"), outage(graph, "Moved", "Old Rack")) == ({"m1"}, None)
    assert "Old Rack" not in names(graph.chokepoints(type="component"))
    assert is_warned(graph, "Old Rack is decommissioned, but still holds m1.")


@pytest.mark.parametrize("cluster", ["Two Ways", "Two Of Three"])
def test_a_utility_and_a_generator_in_one_list_are_alternatives(graph, cluster):
    assert [outage(graph, cluster, *lost) for lost in (["Gridco"], ["Standby"])] == [(0, 8), (0, 8)]
    assert outage(graph, cluster, "Gridco", "Standby") == (8, 0)


def test_a_users_own_properties_count_in_sums_and_loads_as_in_a_loss(graph):
    assert (outage(graph, "Own", "Strip"), outage(graph, "Stating", "t1")) == ((8, 0), (4, 0))
    assert names(graph.components(part_of="Own")) == ["o1", "o2"]
    assert critical(graph, "Own") == {"o1", "o2", "Strip"}
    assert is_warned(graph, "Strip carries 10 kW, over its limit of 5 kW.")


def test_the_members_of_a_group_that_names_no_role_are_not_alternatives_again(graph):
    assert [outage(graph, "Cooled", one) for one in ("k1", "Chiller")] == [(0, 8), (8, 0)]


def test_public_clusters_do_not_drown_the_figures_of_an_estate(graph):
    reply = graph.impact(id="Guest PDU")
    assert (reply.outage.total.gpu_count, reply.outage.unknown.gpu_count) == (1132, 1044)
    own = reply.own.outage
    assert (reply.own.count, own.lost.gpu_count, own.unknown.gpu_count, own.total.gpu_count) == (8, 64, 44, 132)
    assert graph.impact(id="Gridco").own is None
    assert graph.impact(id="Guest PDU", source=["estate"]).own is None


def test_any_impact_names_the_services_that_stop(graph):
    services = graph.impact(id="Guest PDU").services
    assert ([one.name for one in services.lost.first], services.at_risk.count) == (["Chat"], 0)


def test_points_of_failure_are_ranked_in_a_measure_that_the_estate_has(graph):
    reply = graph.chokepoints(type="component")
    assert (reply.measure, reply.items[0].name, graph.chokepoints().measure) == (
        "gpu_count",
        "Guest PDU",
        "h100_equivalents",
    )


def test_the_command_leads_with_the_estates_own_figures_and_its_services(graph, capsys):
    show_impact(graph.impact(id="Guest PDU"))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Without Guest PDU, among your 8 clusters:"
    assert lines[1].startswith("  Stops now: 64 accelerators (48.5%")
    assert lines[2] == "  Services that stop: Chat"
    assert "Also unknown, and left out above: 13 clusters that your files do not describe." in lines


def test_a_path_goes_up_from_a_node_to_the_cluster_that_names_its_chips(tmp_path):
    rows = "name,kind,part_of,accelerator,gpu_count\nYard,site,,,\nRack,rack,Yard,,\nPool,cluster,,Kestrel X1,\n"
    rows += "p1,node,Rack; Pool,,8\n"
    (yard,) = Asker(tables=tables(tmp_path, {"yard.csv": rows})).impact(id="Kestrel X1", kind="site").items
    assert [(step.relation, step.to_name) for step in yard.path] == [
        ("hasPart", "Rack"),
        ("hasPart", "p1"),
        ("partOf", "Pool"),
        ("runsOn", "Kestrel X1"),
    ]


TWO_SITES = """name,kind,status,part_of,hosted_at,gpu_count,powered_by
East,site,,,,,
West,site,,,,,
Sketched,cluster,,,East,100,
e1,node,,Sketched,,8,Strip
e0,node,decommissioned,Sketched,,8,
Stretched,cluster,,,,16,
Web,service,,,,,
"""


@pytest.fixture(scope="module")
def two_sites(tmp_path_factory):
    links = "from,relation,to,needed\nWeb; Stretched,hosted on,East; West,1\nWeb,runs on,e0,\n"
    return Asker(tables=tables(tmp_path_factory.mktemp("sites"), {"sites.csv": TWO_SITES, "links.csv": links}))


def test_the_hosts_in_a_services_group_stand_in_for_one_another(two_sites):
    replies = [two_sites.impact(id=lost[0], also=lost[1:]) for lost in (["e1"], ["East"], ["East", "West"])]
    assert [(one.services.lost.count, one.services.at_risk.count) for one in replies] == [(0, 0), (0, 1), (1, 0)]
    assert critical(two_sites, "Web") == set()


def test_a_machine_is_lost_with_any_of_its_hosts_and_not_with_its_neighbours(two_sites):
    assert [outage(two_sites, "Stretched", lost) for lost in ("West", "e1")] == [(16, 0), None]
    assert is_warned(two_sites, "Stretched is lost with any of its hosts.")
    assert not is_warned(two_sites, "Web is lost")


def test_one_nodes_feed_does_not_make_the_rest_of_its_cluster_safe(two_sites):
    figures = two_sites.impact(id="Strip", min_gpu_count=100).outage
    assert (figures.lost.gpu_count, figures.at_risk.gpu_count, figures.unknown.gpu_count) == (8, 0, 92)


def test_a_retired_node_is_noted_though_it_states_accelerators(two_sites):
    assert two_sites.impact(id="e0").notes[1:] == ["e0 is decommissioned, so nothing counts on it."]


def test_why_says_that_a_stated_need_of_a_retired_node_carries_no_loss(two_sites):
    reply = two_sites.why(subject="Web", relation="dependsOn", object="e0")
    assert reply.asserted
    assert reply.summary.endswith("The link carries no loss, so `impact` does not count it.")


def test_the_command_says_once_that_services_have_no_figures(two_sites, capsys):
    show_impact(two_sites.impact(id="East", kind="service"))
    headline = capsys.readouterr().out.splitlines()[1]
    assert headline == "  Stops now: nothing known; at risk: some services (with no figures to sum)"
