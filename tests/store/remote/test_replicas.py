"""A service over an Oxigraph server or Virtuoso answers as one over the embedded store does, on the real data."""

import signal
from contextlib import ExitStack

import httpx
import pytest

from benchmarks import peers
from computekg.limits import Limits
from computekg.queries.stored import load_queries
from computekg.sparql.query import CSV, Query
from computekg.store.local import LocalStore
from computekg.store.remote.publish import publish
from computekg.store.remote.store import Credentials, query_endpoint
from tests.serving import serving
from tests.store.invented import landscape, store_of

pytestmark = pytest.mark.slow

CLUSTER = "cluster-xai-colossus-memphis-phase-3"
ROUTES = [
    "facilities?current=any&limit=10000",
    "facilities?kind=site",
    "facilities?kind=hpc_system&source=top500&limit=1000",
    "accelerators?limit=1000",
    "buildouts",
    "organizations?limit=10000",
    "models?limit=10000",
    "sources",
    "search?q=colossus",
    "totals?by=country",
    "totals?by=vendor&as_of=2024-12-31",
    "series?kind=site",
    "entities/tsmc",
    "entities/accelerator-nvidia-b200",
    f"entities/{CLUSTER}",
    f"dependencies/{CLUSTER}",
    f"timeline/{CLUSTER}",
    f"why?subject={CLUSTER}&relation=dependsOn&object=tsmc",
    "impact/tsmc?limit=1000",
    "impact/asml?evidence=sourced",
    "chokepoints",
    "compare?id=accelerator-nvidia-b200&id=accelerator-nvidia-a100",
    f"estimate/training?facility={CLUSTER}&flop=1e26",
    "checks?limit=10000",
]
QUERIES = [
    "SELECT (COUNT(*) AS ?n) (SUM(?gpus) AS ?sum) { ?c a ckg:Cluster ; ckg:isCurrent true ; infra:hasGPUCount ?gpus }",
    "SELECT ?id { ?c infra:dependsOn id:tsmc ; ckg:id ?id } ORDER BY ?id",
    "SELECT ?g (COUNT(*) AS ?n) { GRAPH ?g { ?s ?p ?o } } GROUP BY ?g ORDER BY ?g",
    "SELECT ?model ?flop { ?model ckg:trainingFLOP ?flop } ORDER BY ?model",
]


@pytest.fixture(scope="module")
def get():
    # One host name for all, since some replies hold links.
    with httpx.Client(timeout=120, headers={"Host": "localhost"}) as client:
        yield client.get


@pytest.fixture(scope="module")
def embedded(full_store):
    with serving(full_store, "--workers", 1) as url:
        yield url


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso"])
def replica(request, full_store, tmp_path_factory):
    peer = request.getfixturevalue(request.param)
    with LocalStore(full_store).open_snapshot() as snapshot:
        publish(snapshot, peer.url, Credentials(peer.user, peer.password))
    unused = tmp_path_factory.mktemp("replica") / "store"
    with serving(unused, "--endpoint", peer.url, "--workers", 1) as url:
        yield url
    assert not unused.exists()


@pytest.mark.parametrize("route", ROUTES)
def test_rest_answers_are_the_same(get, embedded, replica, route):
    expected = get(f"{embedded}/api/v1/{route}").raise_for_status().json()
    assert get(f"{replica}/api/v1/{route}").json() == expected


@pytest.mark.parametrize("query", QUERIES)
def test_sparql_answers_are_the_same(get, embedded, replica, query):
    ours, theirs = (get(f"{url}/sparql", params={"query": query}).json() for url in (embedded, replica))
    assert ours["results"]["bindings"]
    assert theirs == ours


@pytest.mark.parametrize("name", load_queries())
def test_stored_queries_give_the_same_rows(get, embedded, replica, name):
    # SPARQL leaves open the order of ties and within GROUP_CONCAT, and how many digits arithmetic keeps.
    def settled(cell):
        if isinstance(cell, str):
            return sorted(cell.split("; "))
        return f"{cell:.9g}" if type(cell) in (int, float) else cell

    def rows(url):
        items = get(f"{url}/api/v1/queries/{name}?limit=10000").raise_for_status().json()["items"]
        return sorted(str([*map(settled, row.values())]) for row in items)

    assert rows(replica) == rows(embedded)


def test_a_computekg_service_can_be_queried_as_an_endpoint(embedded):
    query = Query("SELECT ?name { id:tsmc rdfs:label ?name }", CSV)
    assert query_endpoint(embedded, query, Limits()).body == b"name\r\nTSMC\r\n"


def test_a_replica_answers_504_while_its_store_stalls_and_502_when_it_is_down(get, oxigraph, tmp_path):
    with ExitStack() as running:
        peer = running.enter_context(peers.oxigraph_server(tmp_path / "server"))
        publish(running.enter_context(store_of(tmp_path / "store", landscape()).open_snapshot()), peer.url)
        base = peer.url.removesuffix("/query")
        url = running.enter_context(serving(tmp_path / "unused", "--endpoint", base, "--query-timeout", 1))
        peer.stall()
        assert get(f"{url}/sparql?query=ASK{{?a ?b ?c}}").status_code == 504
        peer.process.send_signal(signal.SIGCONT)
        assert get(f"{url}/sparql?query=ASK{{?a ?b ?c}}").json()["boolean"] is True
        peer.stop()
        reply = get(f"{url}/sparql?query=ASK{{?s ?p ?o}}")
        assert reply.status_code == 502
        assert f"{base} is down" in reply.json()["detail"]
