"""On random graphs, the read index answers as plain SPARQL does over the reasoner's output."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from computekg.analysis.index.saving import filled_index
from computekg.store.record import Tier
from tests.analysis.graphs import Asker, Sheet

pytestmark = pytest.mark.slow

FIRMS = ["Alder", "Birch", "Cedar", "Dogwood"]
CHIPS = ["Kestrel", "Lark", "Merlin"]
RACKS = ["Rack North", "Rack South"]
CLUSTERS = ["Ash", "Bay", "Cove", "Dale", "Eyot", "Fell"]
EVERYTHING = FIRMS + CHIPS + RACKS + CLUSTERS


def some(names, most=2):
    return st.lists(st.sampled_from(names), max_size=most, unique=True) if names else st.just([])


@st.composite
def sheets(draw):
    """A sourced and a model-labelled sheet. Dependencies may form cycles; parts and phases may not."""
    own, labelled = Sheet(), Sheet("labelled", Tier.MODEL_LABELLED)
    for firm in FIRMS:
        own.add("organization", firm, dependsOn=draw(some(EVERYTHING, 1)))
        labelled.add("organization", firm, dependsOn=draw(some(FIRMS, 1)))
    for chip in CHIPS:
        own.add("accelerator", chip, fabricatedBy=draw(some(FIRMS)), designedBy=draw(some(FIRMS, 1)))
        labelled.add("accelerator", chip, memoryBy=draw(some(FIRMS, 1)), fabricatedBy=draw(some(FIRMS, 1)))
    for rack in RACKS:
        own.add("component", rack, runsOn=draw(some(CHIPS, 1)), partOf=draw(some(CLUSTERS, 1)))
    for place, name in enumerate(CLUSTERS):
        later = CLUSTERS[place + 1 :]
        own.add(
            "cluster",
            name,
            status=draw(st.sampled_from(["operational"] * 4 + ["planned"])),
            gpu_count=draw(st.none() | st.integers(0, 4)),
            h100_equivalents=draw(st.none() | st.integers(0, 1000).map(lambda n: n / 4)),
            country=draw(st.sampled_from([None, "France", "Japan", "Germany"])),
            ownedBy=draw(some(FIRMS)),
            chips=dict.fromkeys(draw(some(CHIPS))),
            energyFrom=draw(some(FIRMS, 1)),
            hasPart=draw(some(later, 1)) if draw(st.integers(0, 3)) == 0 else [],
            requires=draw(some(later, 1)) if draw(st.integers(0, 3)) == 0 else [],
        )
    return own, labelled


CURRENT = "?f ckg:kind 'cluster' ; ckg:isCurrent true ; ckg:id ?id ."
COUNTED = CURRENT + " FILTER NOT EXISTS { ?whole infra:hasPart ?f ; ckg:kind 'cluster' ; ckg:isCurrent true }"


def ids(graph, pattern):
    return {entity for (entity,) in graph.sparql(f"SELECT ?id {{ {pattern} }}")}


def hold_lists(graph):
    ranked = graph.sparql(
        f"SELECT ?id {{ {CURRENT} OPTIONAL {{ ?f infra:hasGPUCount ?n }} }} ORDER BY (!BOUND(?n)) DESC(?n) ?id"
    )
    assert [(item.id,) for item in graph.facilities(sort="-gpu_count").items] == ranked
    assert [(item.id,) for item in graph.facilities(sort="-gpu_count", offset=1, limit=2).items] == ranked[1:3]
    for filters, pattern in (
        ({"owner": "Alder"}, "?f ckg:ownedBy id:alder"),
        ({"country": "EU"}, "?f ckg:country/ckg:inEuropeanUnion true"),
        ({"accelerator": "Lark"}, "?f ckg:runsOn id:accelerator-lark"),
        ({"min_gpu_count": 1, "max_gpu_count": 3}, "?f infra:hasGPUCount ?n FILTER(?n >= 1 && ?n <= 3)"),
    ):
        assert {item.id for item in graph.facilities(**filters).items} == ids(graph, CURRENT + pattern)


def hold_totals(graph):
    for by, key in (("country", "ckg:country/ckg:isoCode"), ("owner", "ckg:ownedBy/ckg:id")):
        expected = graph.sparql(
            f"""SELECT ?key (COUNT(?f) AS ?count) (COUNT(?n) AS ?known) (SUM(COALESCE(?n, 0)) AS ?sum)
            {{ {COUNTED} OPTIONAL {{ ?f {key} ?key }} OPTIONAL {{ ?f ckg:h100Equivalents ?n }} }} GROUP BY ?key"""
        )
        assert {
            g.key: (g.count, g.missing.h100_equivalents, g.h100_equivalents) for g in graph.totals(by=by).items
        } == {
            key: (int(count), int(count) - int(known), float(total) if int(known) else None)
            for key, count, known, total in expected
        }
    assert graph.totals().sum.count == len(ids(graph, COUNTED))


def hold_path(graph, path, start, end):
    assert (path[0].from_, path[-1].to) == (start, end)
    assert all(one.to == following.from_ for one, following in pairwise(path))
    for step in path:
        turned = {"hasPart": "|^ckg:partOf", "partOf": "|^infra:hasPart"}
        link = f"(ckg:{step.relation}|infra:{step.relation})" + turned.get(step.relation, "")
        assert graph.sparql(
            f"SELECT (1 AS ?x) {{ GRAPH source:{step.source} {{ id:{step.from_} {link} id:{step.to} }} }}"
        )


def distances(graph, start):
    """The least number of stated links to each dependency, by breadth-first search over the sources' graphs."""
    stated = "GRAPH ?g { ?s ?p ?o } FILTER(STRSTARTS(STR(?g), STR(source:))) ?s ?p ?o ; ckg:id ?a . ?o ckg:id ?b ."
    needs = graph.sparql(f"SELECT ?a ?b {{ {stated} ?p rdfs:subPropertyOf* infra:dependsOn }}")
    holds = graph.sparql(f"SELECT ?a ?b {{ {stated} FILTER(?p = infra:hasPart) }}")
    holds += graph.sparql(f"SELECT ?b ?a {{ {stated} FILTER(?p = ckg:partOf) }}")
    found, frontier = {}, {start}
    for depth in range(1, len(EVERYTHING) + 2):
        found = {b: depth for a, b in needs if a in frontier} | found
        frontier = {b for a, b in needs + holds if a in frontier}
    return found


def hold_dependencies(graph, oracle, evidence):
    for name in (CLUSTERS[0], CLUSTERS[2], FIRMS[0], CHIPS[0]):
        reply = graph.dependencies(id=name, evidence=evidence)
        subject = reply.subject.id
        assert {item.id for item in reply.items} == ids(oracle, f"id:{subject} infra:dependsOn/ckg:id ?id")
        if name == CLUSTERS[0]:
            assert {item.id: item.depth for item in reply.items} == distances(oracle, subject)
            for item in reply.items:
                hold_path(oracle, item.path, subject, item.id)


def hold_impact(graph, oracle, evidence):
    counted = ids(oracle, COUNTED)
    chokepoints = {item.id: item.affected.count for item in graph.chokepoints(evidence=evidence).items}
    for name in (*FIRMS, CHIPS[0], RACKS[0], CLUSTERS[-1]):
        replies = [
            graph.impact(id=name, evidence=evidence, verdict=v) for v in ("affected", "other_suppliers", "unknown")
        ]
        affected, others, unknown = ({item.id for item in reply.items} for reply in replies)
        reply, target = replies[0], replies[0].target.id
        if name in FIRMS:
            # A provider is lost with the whole that contains it, which `dependsOn` does not follow.
            assert affected <= ids(oracle, f"{COUNTED} ?f (ckg:partOf|infra:dependsOn)+ id:{target}")
        if evidence == "any":
            certain = {item.id for item in reply.items if item.supply_lost} - {target}
            assert certain == ids(oracle, f"{COUNTED} ?f ckg:criticallyDependsOn id:{target}")
        assert unknown == counted - affected - others
        tallies = reply.affected, reply.other_suppliers, reply.unknown
        assert [tally.count for tally in tallies] == [len(affected), len(others), len(unknown)]
        assert sum(t.h100_equivalents or 0 for t in tallies) == pytest.approx(graph.totals().sum.h100_equivalents or 0)
        assert chokepoints.get(target, 0) == (len(affected) if name in FIRMS else 0)
        for item in [item for item in reply.items if item.id != target][:1]:
            hold_path(oracle, item.path, item.id, target)


@settings(max_examples=12)
@given(sheets())
def test_the_index_equals_sparql_on_random_graphs(drawn):
    graph, sourced_only = Asker(*drawn), Asker(drawn[0])
    hold_lists(graph)
    hold_totals(graph)
    for evidence, oracle in (("any", graph), ("sourced", sourced_only)):
        hold_dependencies(graph, oracle, evidence)
        hold_impact(graph, oracle, evidence)
    for firm in FIRMS:
        affected = graph.impact(id=firm).affected
        assert affected.model_labelled == affected.count - sourced_only.impact(id=firm).affected.count


@settings(max_examples=3)
@given(sheets())
def test_an_entity_is_the_same_whether_all_claims_are_loaded_or_only_its_own(drawn):
    graph = Asker(*drawn)
    one_by_one = [graph.entity(id=name) for name in EVERYTHING]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("computekg.analysis.index.read_index._FEW_ENTITIES", 0)
        graph.index = filled_index(graph.snapshot)
    graph.snapshot.queries.clear()
    assert [graph.entity(id=name) for name in EVERYTHING] == one_by_one
    graph.search(q="ash"), graph.impact(id="Alder"), graph.totals(by="vendor", as_of="2025", source="estate")
    assert graph.snapshot.queries == []
