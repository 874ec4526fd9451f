"""The embedded store, an Oxigraph server and Virtuoso give the same answers."""

import json
from collections import Counter
from contextlib import closing

import httpx
import pyoxigraph as ox
import pytest

from computekg.errors import LimitError, QueryError, UpdateRefusedError
from computekg.limits import Limits
from computekg.rdf.literals import FALSE, TRUE, literal
from computekg.rdf.ntriples import read_rows
from computekg.rdf.terms import CKG, GRAPH, ID, INFRA, XSD
from computekg.rdf.triples import Literal, ntriples, triples_of
from computekg.sparql import query
from computekg.sparql.pool import QueryPool
from computekg.sparql.query import Query
from computekg.store.remote.publish import publish
from computekg.store.remote.store import Credentials, RemoteStore
from tests.sparql.running import run_query
from tests.store.invented import AWKWARD_TEXT, MINE, THEIRS, landscape, store_of

pytestmark = pytest.mark.slow

NORTH, SOUTH, CHIP = ID["cluster-north"], ID["cluster-south"], ID["accelerator-z1"]
TWO, SEVEN, NINE = literal(2), literal(7), literal(9)
COUNTS = "{ ?c infra:hasGPUCount ?n }"


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    with store_of(tmp_path_factory.mktemp("store"), landscape()).open_snapshot() as snapshot:
        yield snapshot


@pytest.fixture(scope="module", params=["embedded", "oxigraph", "virtuoso"])
def snapshot(request, embedded):
    if request.param == "embedded":
        yield embedded
        return
    peer = request.getfixturevalue(request.param)
    put_private_graph(peer)
    publish(embedded, peer.url, Credentials(peer.user, peer.password))
    with closing(RemoteStore(peer.url)) as store:
        assert store.current_id() == embedded.id
        yield store.open_snapshot()


def put_private_graph(peer):
    update = f"INSERT DATA {{ GRAPH <urn:private> {{ <urn:theirs> <{INFRA.hasGPUCount}> 99 }} }}"
    url = peer.url.replace("/query", "/update").replace("/sparql", "/sparql-auth")
    auth = peer.user and httpx.DigestAuth(peer.user, peer.password)
    httpx.post(url, data={"update": update}, auth=auth).raise_for_status()


@pytest.fixture(scope="module")
def pool():
    with closing(QueryPool(Limits(), 1)) as pool:
        yield pool


def rows(pool, snapshot, text, **dataset):
    return list(read_rows(pool.run(snapshot, Query(text, query.TSV, **dataset)).body))


ANSWERS = {
    "the default graph only": (f"SELECT ?c ?n {COUNTS}", [(NORTH, SEVEN), (SOUTH, TWO)]),
    "a named graph": (f"SELECT ?n {{ GRAPH source:theirs {COUNTS} }}", [(TWO,), (NINE,)]),
    "a graph in full": (f"SELECT ?n {{ GRAPH <{MINE}> {COUNTS} }}", [(SEVEN,)]),
    "an own prefix": (f"PREFIX source: <{GRAPH.base}> SELECT ?n {{ GRAPH source:theirs {COUNTS} }}", []),
    "a base": (f"BASE <{THEIRS}> SELECT ?n {{ GRAPH <my%20sites> {COUNTS} }}", [(SEVEN,)]),
    "someone else's graph": (f"SELECT ?n {{ GRAPH <urn:private> {COUNTS} }}", []),
    "from someone else's graph": (f"SELECT ?n FROM <urn:private> {COUNTS}", []),
    "any graph": (f"SELECT ?g ?n {{ GRAPH ?g {COUNTS} }}", [(MINE, SEVEN), (THEIRS, TWO), (THEIRS, NINE)]),
    "the graphs": ("SELECT ?g { GRAPH ?g {} }", [(MINE,), (THEIRS,), (GRAPH.ontology,), (GRAPH.sources,)]),
    "a star": ("SELECT * { GRAPH ?g { id:cluster-south infra:hasGPUCount 2 } }", [(THEIRS,)]),
    "a graph joined to its source": (f"SELECT ?n {{ GRAPH ?g {COUNTS} ?g ckg:precedence 1 }}", [(SEVEN,)]),
    "a graph filtered": (f"SELECT ?n {{ GRAPH ?g {COUNTS} FILTER(?g != source:theirs) }}", [(SEVEN,)]),
    "a graph's text": (f'SELECT ?n {{ GRAPH ?g {COUNTS} FILTER(STRENDS(STR(?g), "e/theirs")) }}', [(TWO,), (NINE,)]),
    "a graph from values": (f"SELECT ?n {{ VALUES ?g {{ source:theirs }} GRAPH ?g {COUNTS} }}", [(TWO,), (NINE,)]),
    "graphs counted": (
        f"SELECT ?g (COUNT(*) AS ?k) {{ GRAPH ?g {COUNTS} }} GROUP BY ?g",
        [(MINE, literal(1)), (THEIRS, TWO)],
    ),
    "an optional graph": (
        "SELECT ?c ?g { ?c a ckg:Cluster OPTIONAL { GRAPH ?g { ?c ckg:since ?day } } }",
        [(NORTH, MINE), (SOUTH, None)],
    ),
    "a value that lost": (f"SELECT ?g ?n {{ GRAPH ?g {COUNTS} FILTER NOT EXISTS {COUNTS} }}", [(THEIRS, NINE)]),
    "from": (f"SELECT ?n FROM source:theirs {COUNTS}", [(TWO,), (NINE,)]),
    "from two": (f"SELECT ?n FROM source:theirs FROM <{MINE}> WHERE {COUNTS}", [(TWO,), (SEVEN,), (NINE,)]),
    "from hides named graphs": (f"SELECT ?n FROM source:theirs {{ GRAPH ?g {COUNTS} }}", []),
    "from named": (f"SELECT ?g ?n FROM NAMED <{MINE}> {{ GRAPH ?g {COUNTS} }}", [(MINE, SEVEN)]),
    "from named hides the default": (f"SELECT ?n FROM NAMED <{MINE}> {COUNTS}", []),
    "from named hides the rest": (f"SELECT ?n FROM NAMED <{MINE}> {{ GRAPH source:theirs {COUNTS} }}", []),
    "booleans": ("SELECT ?c ?b { ?c ckg:isCurrent ?b }", [(NORTH, TRUE), (SOUTH, FALSE)]),
    "a boolean matched": ("SELECT ?c { ?c ckg:isCurrent true }", [(NORTH,)]),
    "a test": (f"SELECT ?n (?n>5 AS ?big) {COUNTS}", [(SEVEN, TRUE), (TWO, FALSE)]),
    "a bound test": ("SELECT ?b { ?c a ckg:Cluster BIND(EXISTS { ?c ckg:since ?d } AS ?b) }", [(TRUE,), (FALSE,)]),
    "tight comparisons": ("SELECT ?n { ?c infra:hasGPUCount ?n FILTER(?n<8&&?n>3) }", [(SEVEN,)]),
    "signs": (
        "SELECT (?n -1 AS ?a) (?n * -2 AS ?b) { id:cluster-north infra:hasGPUCount ?n }",
        [(literal(6), literal(-14))],
    ),
    "division": ("SELECT ?n { ?c infra:hasGPUCount ?n FILTER(?n / 2 = 3.5) }", [(SEVEN,)]),
    "a decimal divided": (
        "SELECT (?p / 2 AS ?half) { id:cluster-north infra:hasPowerCapacityMW ?p }",
        [(Literal("6.25", XSD.decimal),)],
    ),
    "a path": ("SELECT ?x { id:cluster-north (infra:dependsOn/infra:dependsOn) ?x }", [(ID["fab"],)]),
    "a closure": ("SELECT DISTINCT ?x { id:cluster-north infra:dependsOn+ ?x }", [(CHIP,), (ID["fab"],)]),
    "an inverse closure": (
        "SELECT DISTINCT ?x { VALUES ?chip { id:accelerator-z1 } ?chip ^infra:dependsOn? ?x . ?x ?p ?o }",
        [(CHIP,), (NORTH,)],
    ),
    "argument lists": ('SELECT (CONCAT(COALESCE(?none, "a"), "b") AS ?text) {}', [(Literal("ab"),)]),
    "a sum": ("SELECT (SUM(?p) AS ?mw) { ?c infra:hasPowerCapacityMW ?p }", [(Literal("15.5", XSD.decimal),)]),
    "a computed double": ("SELECT (?w / 3 AS ?r) { ?a ckg:whole ?w }", [(literal(5 / 3),)]),
    "awkward text": (f"SELECT ?c {{ ?c rdfs:label {ntriples(Literal(AWKWARD_TEXT))} }}", [(NORTH,)]),
    "a typed string": (f"SELECT ?c {{ ?c rdfs:label {ntriples(Literal(AWKWARD_TEXT))}^^xsd:string }}", [(NORTH,)]),
    "a language": ("SELECT ?c { ?c rdfs:label '''S\\u00FCd'''@de } # FROM <urn:private>", [(SOUTH,)]),
    "a date": ('SELECT ?c { ?c ckg:since ?d FILTER(?d > "2031-01-01T00:00:00Z"^^xsd:dateTime) }', [(NORTH,)]),
    "a blank node across graphs": (
        "SELECT ?p { ckg:Cluster rdfs:subClassOf ?r GRAPH graph:ontology { ?r owl:onProperty ?p } FILTER isBlank(?r) }",
        [(INFRA.hasGPUCount,)],
    ),
    "a blank node is no IRI": ("SELECT ?r { ckg:Cluster rdfs:subClassOf ?r FILTER(isIRI(?r)) }", []),
    "a subquery": (f"SELECT ?c {{ {{ SELECT ?c {COUNTS} ORDER BY DESC(?n) LIMIT 1 }} }}", [(NORTH,)]),
}


@pytest.mark.parametrize("case", ANSWERS)
def test_ours_and_strangers_queries_get_the_right_rows(pool, snapshot, case):
    text, expected = ANSWERS[case]
    assert Counter(snapshot.select(text)) == Counter(expected)
    assert Counter(rows(pool, snapshot, text)) == Counter(expected)


def test_every_term_comes_back_as_the_embedded_store_has_it(snapshot, embedded):
    for text in ("SELECT ?s ?p ?o { ?s ?p ?o }", "SELECT ?g ?s ?p ?o { GRAPH ?g { ?s ?p ?o } }"):
        assert Counter(snapshot.select(text)) == Counter(embedded.select(text))
    assert snapshot.graphs() == embedded.graphs()


@pytest.mark.parametrize("key", ["?name", "DESC(?name)"])
def test_strings_with_a_long_common_start_are_sorted(pool, snapshot, key):
    names = [name.text for (name,) in rows(pool, snapshot, f"SELECT ?name {{ ?c skos:altLabel ?name }} ORDER BY {key}")]
    assert len(names) == 4
    assert names == sorted(names, reverse="DESC" in key)


def test_the_protocols_dataset_overrides_from(pool, snapshot):
    text = f"SELECT ?n FROM source:theirs {{ {COUNTS} UNION {{ GRAPH ?g {COUNTS} }} }}"
    assert rows(pool, snapshot, text, default_graphs=(MINE,)) == [(SEVEN,)]
    assert rows(pool, snapshot, text, named_graphs=(MINE, "urn:private")) == [(SEVEN,)]


@pytest.mark.parametrize("media_type", [query.RESULTS_JSON, query.RESULTS_XML, query.CSV, query.TSV])
@pytest.mark.parametrize(
    "text",
    [
        "SELECT ?p ?o ?none { ?s ?p ?o VALUES ?s { id:cluster-north id:accelerator-z1 } } ORDER BY ?s ?p",
        "SELECT ?c { ?c a ckg:Site }",
        "ASK { ?c a ckg:Cluster }",
        "ASK { ?c a ckg:Site }",
    ],
)
def test_results_are_the_same_bytes(pool, snapshot, embedded, text, media_type):
    assert pool.run(snapshot, Query(text, media_type)) == pool.run(embedded, Query(text, media_type))


@pytest.mark.parametrize(
    "text",
    [
        "CONSTRUCT WHERE { ?s ?p ?o }",
        "CONSTRUCT { ?s ckg:statedIn ?g } WHERE { GRAPH ?g { ?s a ckg:Cluster } }",
        "CONSTRUCT { ?s ?p ?o } FROM source:theirs { ?s ?p ?o }",
        "DESCRIBE id:cluster-south",
    ],
)
def test_graphs_are_the_same(pool, snapshot, embedded, text):
    ours, theirs = (
        set(triples_of(ox.parse(pool.run(on, Query(text)).body, ox.RdfFormat.TURTLE))) for on in (embedded, snapshot)
    )
    assert ours and ours == theirs


def test_a_star_shows_only_the_querys_own_variables(pool, snapshot):
    body = pool.run(snapshot, Query(f"SELECT * {{ GRAPH ?g {{ ?c <{CKG.since}> ?day }} }}")).body
    assert sorted(json.loads(body)["head"]["vars"]) == ["c", "day", "g"]


def test_updates_and_malformed_queries_are_refused(pool, snapshot):
    with pytest.raises(UpdateRefusedError):
        pool.run(snapshot, Query("DROP ALL"))
    with pytest.raises(QueryError, match="line 2"):
        pool.run(snapshot, Query("SELECT ?s {\n?s ?p }"))


def test_the_result_size_limit_holds(snapshot):
    with pytest.raises(LimitError, match="result size"):
        run_query(snapshot, "SELECT * { ?s ?p ?o }", Limits(result_size_mb=0.001))
