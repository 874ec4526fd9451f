"""Writes through a real server, by real clients."""

import json
import re
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

import httpx
import pytest
import rdflib
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore
from SPARQLWrapper import POST, POSTDIRECTLY, URLENCODED, SPARQLWrapper

import computekg
from benchmarks.serving import COMMAND, running_service
from computekg.rdf.terms import source_graph
from computekg.store.layout import Layout
from computekg.store.local import LocalStore
from tests import needs
from tests.service.graphs import eventually, problem, values

pytestmark = pytest.mark.slow

READ, WRITE = "read-token", "write-token"
UPDATE = {"content-type": "application/sparql-update"}
TURTLE = {"content-type": "text/turtle"}
NOTHING = "DELETE DATA { <urn:a> <urn:b> <urn:c> }"
EX = rdflib.Namespace("http://example.org/")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with computekg.open(tmp_path_factory.mktemp("writes") / "store") as graph:
        graph.init(empty=True)
    return graph.directory


@pytest.fixture(scope="module")
def url(store):
    flags = ("--token", READ, "--waiting-writes", 2, "--send-timeout", 2)
    with running_service(
        store, *flags, env={"COMPUTEKG_WRITE_TOKEN": WRITE, "COMPUTEKG_INPUT_SIZE_MB": "1"}
    ) as service:
        yield service.url
        assert not re.search("Traceback|Warning: ", service.log.read_text())


@pytest.fixture(scope="module")
def client(url):
    with httpx.Client(base_url=url, timeout=60, headers={"authorization": f"Bearer {WRITE}"}) as client:
        yield client


def update(client, text, headers=(), **options):
    return client.post("/sparql", content=text, headers=UPDATE | dict(headers), **options)


def select(client, query):
    return sorted(values(client.get("/sparql", params={"query": query})))


@contextmanager
def unfinished(url, line, token, media_type=UPDATE["content-type"]):
    """A request whose body never ends."""
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        headers = f"Authorization: Bearer {token}\r\nContent-Type: {media_type}\r\nContent-Length: 100"
        connection.sendall(f"{line} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n\r\n".encode())
        yield connection


@pytest.mark.parametrize(("method", "gpus"), [(URLENCODED, 8), (POSTDIRECTLY, 9)])
def test_sparqlwrapper_writes_and_rest_has_it_at_once(url, client, method, gpus):
    wrapper = SPARQLWrapper(f"{url}/sparql")
    wrapper.setCredentials("anyone", WRITE)
    wrapper.setMethod(POST)
    wrapper.setRequestMethod(method)
    wrapper.setQuery(f"""DELETE WHERE {{ id:cluster-z infra:hasGPUCount ?n }} ;
        INSERT DATA {{ id:cluster-z a ckg:Cluster ; rdfs:label "Zürich + 100%" ; infra:hasGPUCount {gpus} }}""")
    reply = wrapper.query().response
    entity = client.get("/api/v1/entities/cluster-z").json()
    assert (entity["name"], entity["gpu_count"]) == ("Zürich + 100%", gpus)
    assert entity["snapshot"] == reply.headers["computekg-snapshot"] == json.load(reply)["snapshot"]


@pytest.mark.parametrize("name", [source_graph("rdflib"), rdflib.graph.DATASET_DEFAULT_GRAPH_ID])
def test_rdflib_adds_sets_and_removes_in_one_transaction(url, store, name):
    remote = SPARQLUpdateStore(f"{url}/sparql", f"{url}/sparql", auth=("anyone", WRITE), autocommit=False)
    graph, before = rdflib.Graph(remote, rdflib.URIRef(name)), LocalStore(store).log()[0].number
    subject = EX[str(len(name))]
    graph.add((subject, EX.colour, rdflib.Literal("red")))
    graph.add((subject, EX.size, rdflib.Literal(3)))
    graph.set((subject, EX.colour, rdflib.Literal('"blue"\n', lang="en")))
    graph.remove((subject, EX.size, None))
    graph.commit()
    assert list(graph.objects(subject, EX.colour)) == [rdflib.Literal('"blue"\n', lang="en")]
    assert (subject, EX.size, None) not in graph
    assert LocalStore(store).log()[0].number == before + 1


def test_curl_uploads_a_file_and_gets_the_summary_of_ingest(url, client, store, tmp_path):
    needs.require(shutil.which("curl"), "curl")
    file = tmp_path / "lab.csv"
    file.write_bytes("name;gpu_count\r\nMünchen;64\r\n".encode("utf-16"))

    def curl(query, *arguments):
        command = [
            "curl",
            "-sS",
            "--noproxy",
            "*",
            "-u",
            f":{WRITE}",
            *arguments,
            f"{url}/api/v1/sources/my%20lab{query}",
        ]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    by_command = [COMMAND, "--store", store, "ingest", file, "--source", "my lab", "--dry-run", "--format", "json"]
    expected = json.loads(subprocess.run(by_command, capture_output=True, check=True).stdout)
    assert curl("?dry_run=true&filename=lab.csv", "-T", file) == expected
    assert curl("?edition=2026-03", "--data-binary", f"@{file}", "-X", "PUT")["tables"][0]["edition"] == "2026-03-01"
    assert client.get("/api/v1/entities/München").json()["gpu_count"] == 64
    assert curl("", "-F", f"file=@{file}", "-X", "PUT")["status"] == 415
    assert [item["change"] for item in curl("", "-X", "DELETE")["changes"]["items"]] == ["removed"]
    assert curl("", "-X", "DELETE")["status"] == 404


def test_an_upload_of_nodes_joins_the_named_facility(client):
    nodes, address = "NodeName=n1 CPUTot=64 Gres=gpu:h100:8 State=IDLE\n", "/api/v1/sources/scheduler"
    problem(client.put(f"{address}?facility=%20", content=nodes), 422)
    assert client.put(f"{address}?facility=Aire", content=nodes).is_success
    assert client.get("/api/v1/entities/cluster-aire").json()["gpu_count"] == 8
    assert client.delete(address).status_code == 200


def test_the_graph_store_creates_merges_replaces_and_removes_a_source(client):
    address, things = f"/store?graph={source_graph('things')}", "SELECT ?o { GRAPH source:things { ?s <urn:p> ?o } }"
    problem(client.get(address), 404)
    assert client.put(address, content="[] <urn:p> 1 .", headers=TURTLE).status_code == 201
    as_json_ld = {"content-type": "application/ld+json; charset=utf-8"}
    assert client.post(address, content='{"urn:p": 2}', headers=as_json_ld).status_code == 200
    assert select(client, things) == ["1", "2"]

    read = client.get("/store?graph=source:things", headers={"accept": "application/n-triples"})
    edited, unless_changed = read.text.replace('"1"', '"3"'), {"if-match": read.headers["etag"]} | TURTLE
    assert client.put(address, content=edited, headers=unless_changed).status_code == 200
    assert select(client, things) == ["2", "3"]
    problem(client.delete(address, headers=unless_changed), 412)
    assert client.delete(address).status_code == 200
    problem(client.delete(address), 404)
    assert len(rdflib.Graph().parse(data=client.get("/store?default").text)) > 1000


def test_a_contradiction_is_refused_with_its_findings(client):
    before = client.get("/healthz").json()["snapshot"]
    (finding,) = problem(update(client, "INSERT DATA { id:cluster-y infra:hasGPUCount 1, 2 }"), 422)["findings"]
    assert (finding["severity"], finding["values"]) == ("contradiction", ["1", "2"])
    dry = client.post(
        "/sparql", data={"update": "INSERT DATA { id:cluster-y a ckg:Cluster }", "dry_run": "true"}
    ).json()
    assert (dry["commit"], len(dry["changes"]["items"])) == (None, 1)
    assert client.get("/healthz").json()["snapshot"] == before


@pytest.mark.parametrize(
    ("method", "target", "body", "headers", "status", "words"),
    [
        ("PUT", "/store?default", "", TURTLE, 403, "every source"),
        ("PUT", "/store?graph=source:catalogue", "<a> <b> 1 .", TURTLE, 403, "not a source of yours"),
        ("PUT", "/store", "", TURTLE, 400, "one graph"),
        ("PUT", "/store?graph=source:x", "a,b", {"content-type": "text/csv"}, 415, "text/turtle"),
        ("PUT", "/store?graph=source:x", "<a> <b>\n.", TURTLE, 422, "line 2"),
        ("PUT", "/api/v1/sources/x", "name,gpu_count\nA,many", {}, 422, "row 2"),
        ("PUT", "/api/v1/sources/x", "x" * 1_100_000, {}, 413, "--input-size-mb"),
        ("PUT", "/api/v1/sources/x?filename=../x.csv", "name\nA", {}, 422, "filename"),
        ("PUT", "/api/v1/sources/x?dryrun=true", "name\nA", {}, 422, "dryrun"),
        ("POST", "/api/v1/sources", "name\nA", {}, 422, "filename"),
        ("POST", "/sparql?dry-run=true", NOTHING, UPDATE, 422, "dry_run"),
        ("POST", "/sparql?query=ASK{}", NOTHING, UPDATE, 400, "exactly one update"),
        ("POST", "/sparql?using-graph-uri=urn:a", "WITH <b> INSERT {} WHERE {}", UPDATE, 400, "using-graph-uri"),
        ("GET", f"/sparql?update={NOTHING}", "", {}, 403, "POST it"),
    ],
    ids=lambda value: f"{value!s:.30}",
)
def test_a_bad_write_is_told_what_is_wrong(client, method, target, body, headers, status, words):
    assert words in problem(client.request(method, target, content=body, headers=headers), status)["detail"]


@pytest.mark.parametrize("line", ["POST /sparql", "PUT /store?graph=source:x", "PUT /api/v1/sources/x"])
@pytest.mark.parametrize(("token", "status"), [(READ, b"403"), ("wrong", b"401")])
def test_only_the_write_token_writes_and_it_is_checked_before_the_body(url, line, token, status):
    with unfinished(url, line, token) as connection:
        assert connection.recv(100).split()[1] == status


@pytest.mark.parametrize(
    ("target", "pieces"),
    [("/sparql", ["update="]), ("/sparql", ["dry_run=true&u%70", "date=INS"]), ("/sparql?update=CLEAR", [])],
)
@pytest.mark.parametrize(("token", "status"), [(READ, b"403"), ("wrong", b"401")])
def test_a_form_is_read_only_until_it_shows_an_update(url, target, pieces, token, status):
    with unfinished(url, f"POST {target}", token, "application/x-www-form-urlencoded") as connection:
        for piece in pieces:
            time.sleep(0.02)
            connection.sendall(piece.encode())
        assert connection.recv(100).split()[1] == status


def test_a_query_in_a_form_may_speak_of_updates_with_the_read_token(client):
    form = {"query": 'ASK { FILTER("&update=" != "") }', "last_update": "x"}
    assert client.post("/sparql", data=form, auth=("me", READ)).json()["boolean"] is True


def test_writes_are_off_without_a_write_token(small):
    for reply in (update(small, NOTHING), small.delete("/api/v1/sources/x"), small.put("/store?graph=source:x")):
        assert "--write-token" in problem(reply, 403)["detail"]


@pytest.mark.parametrize(
    "page", [{"origin": "https://other.example"}, {"origin": "null"}, {"sec-fetch-site": "same-site"}]
)
def test_another_origin_cannot_write_with_a_remembered_login(client, page):
    problem(client.post("/sparql", data={"update": NOTHING}, headers=page, auth=("me", WRITE)), 403)


def test_a_page_may_write_from_this_origin_or_with_the_token_in_hand(url, client):
    assert update(client, NOTHING, {"origin": url}, auth=("me", WRITE)).status_code == 200
    assert update(client, NOTHING, {"origin": "https://other.example"}).status_code == 200


def test_concurrent_writes_all_land_and_one_of_two_with_the_same_if_match_does(client):
    with ThreadPoolExecutor(3) as threads:
        replies = list(threads.map(lambda n: update(client, f"INSERT DATA {{ <urn:queue> <urn:n> {n} }}"), range(3)))
        assert len({reply.json()["commit"] for reply in replies}) == 3
        assert select(client, "SELECT ?n { <urn:queue> <urn:n> ?n }") == ["0", "1", "2"]
        seen = {"if-match": f'"{client.get("/healthz").json()["snapshot"]}"'}
        rivals = threads.map(lambda n: update(client, f"INSERT DATA {{ <urn:race> <urn:n> {n} }}", seen), range(2))
        assert sorted(reply.status_code for reply in rivals) == [200, 412]


def test_a_full_queue_says_when_to_retry_and_a_stalled_body_loses_its_place(url, client):
    line = "PUT /api/v1/sources/x"
    with unfinished(url, line, WRITE) as stalled, unfinished(url, line, WRITE), unfinished(url, line, WRITE):
        refusal = eventually(lambda: (reply := client.put("/store")).status_code == 503 and reply)
        assert problem(refusal, 503)["limit"] == "waiting_writes" and "retry-after" in refusal.headers
        assert stalled.recv(100).split()[1] == b"408"
    eventually(lambda: client.put("/store").status_code == 400)


def test_a_write_that_waits_keeps_no_old_snapshot(url, client, store):
    """A full queue would otherwise hold as many read indexes as it has writes."""
    old = client.get("/healthz").json()["snapshot"]
    with unfinished(url, "PUT /api/v1/sources/x", WRITE) as slow:
        for n in range(4):
            slow.sendall(b"x")
            assert update(client, f"INSERT DATA {{ <urn:passing> <urn:n> {n} }}").status_code == 200
        assert old not in Layout(store).snapshot_ids()
        slow.sendall(b"x" * 96)
        assert slow.recv(100).split()[1] == b"422"


def test_putting_back_a_tables_graph_changes_nothing(client):
    client.put("/api/v1/sources/shed", content="name,gpu_count,owner,country\nShed,4,Moor & Fell Ltd,FR\n")
    got = client.get("/store?graph=source:shed")
    put = client.put("/store?graph=source:shed", content=got.content, headers=TURTLE)
    assert put.json()["changes"]["items"] == []
