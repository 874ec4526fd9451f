"""`serve --endpoint`: the same protection over another server, and the right status when that server is down."""

import httpx
import pytest

import computekg
from benchmarks import peers
from computekg.store.local import LocalStore
from computekg.store.remote.publish import publish
from tests import needs
from tests.service.graphs import EDITION, commit_graph, eventually, problem, values
from tests.serving import serving
from tests.store.invented import other_rules

pytestmark = pytest.mark.slow


def publish_edition(store, peer, edition):
    commit_graph(store, edition)
    with LocalStore(store).open_snapshot() as snapshot:
        publish(snapshot, peer.url)


def test_a_replica_vets_queries_follows_publications_and_reports_an_outage(tmp_path, bystander):
    needs.require(peers.program("oxigraph"), "Oxigraph's server")
    with peers.oxigraph_server(tmp_path / "peer") as peer:
        publish_edition(tmp_path / "store", peer, "first")
        flags = ("--endpoint", peer.url, "--write-token", "secret")
        with serving(tmp_path / "unused", *flags) as url, httpx.Client(base_url=url) as client:

            def ask(query):
                return client.get("/sparql", params={"query": query}, timeout=60)

            assert values(ask(EDITION)) == ["first"]
            assert "red" in client.get("/sparql").text
            assert "void:triples" in client.get("/.well-known/void").text
            assert "line 1, column 12" in problem(ask("SELECT * { ! }"), 400)["detail"]
            problem(ask("CLEAR ALL"), 403)
            assert "replica" in problem(client.delete("/api/v1/sources/x", auth=("", "secret")), 403)["detail"]
            problem(ask(f"ASK {{ SERVICE <{bystander.url}> {{ ?s ?p ?o }} }}"), 400)
            assert bystander.calls == []

            publish_edition(tmp_path / "store", peer, "second")
            eventually(lambda: values(ask(EDITION)) == ["second"])

            peer.stop()
            problem(ask("ASK { ?s ?p ?o }"), 502)
            eventually(lambda: client.get("/healthz").status_code == 503)
            assert client.get("/api/v1/organizations").json()["total"] == 1


def test_what_another_release_published_answers_sparql_alone_until_it_is_published_again(tmp_path):
    needs.require(peers.program("oxigraph"), "Oxigraph's server")
    with peers.oxigraph_server(tmp_path / "peer") as peer:
        with other_rules():
            publish_edition(tmp_path / "store", peer, "first")
        with serving(tmp_path / "unused", "--endpoint", peer.url) as url, httpx.Client(base_url=url) as client:
            assert values(client.get("/sparql", params={"query": EDITION})) == ["first"]
            assert "computekg publish" in problem(client.get("/api/v1/organizations"), 502)["detail"]
            with computekg.open(tmp_path / "store") as graph:
                assert not graph.publish(peer.url).unchanged
            eventually(lambda: client.get("/api/v1/organizations").status_code == 200)
