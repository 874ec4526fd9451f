"""A cut, broken or late answer from another store is never taken for a whole one."""

import json
import os
import socket
import threading
import time
from collections import Counter
from contextlib import closing

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import peers
from computekg.errors import BackendError, BackendTimeoutError, LimitError, ParameterError, QueryError
from computekg.limits import Limits
from computekg.rdf.literals import literal
from computekg.rdf.terms import CKG, ID
from computekg.sparql import query
from computekg.sparql.query import Query
from computekg.store.remote.publication import Publication
from computekg.store.remote.publish import publish
from computekg.store.remote.rewriting import confined
from computekg.store.remote.store import Credentials, RemoteStore, query_endpoint
from computekg.store.remote.syntax import read_query
from tests.sparql.running import run_query
from tests.store.invented import store_of
from tests.store.remote.front import Response, front

pytestmark = pytest.mark.slow

ROWS = 10_050
ALL = "SELECT ?s ?n { ?s ckg:n ?n }"
SOME = "SELECT ?s ?n { ?s ckg:n ?n FILTER(?n < 120) }"


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    triples = [(ID[f"x{n}"], CKG.n, literal(n)) for n in range(ROWS)] + [(ID.x10049, CKG.r, literal(1 / 3))]
    with store_of(tmp_path_factory.mktemp("store"), {None: triples}).open_snapshot() as snapshot:
        yield snapshot


@pytest.fixture(scope="module")
def on_virtuoso(large, virtuoso):
    publish(large, virtuoso.url, Credentials(virtuoso.user, virtuoso.password))
    with closing(RemoteStore(virtuoso.url)) as store:
        yield store.open_snapshot()


@pytest.fixture(scope="module")
def loaded(large, oxigraph):
    publish(large, oxigraph.url)
    return oxigraph


@pytest.fixture
def empty(tmp_path, oxigraph):
    with peers.oxigraph_server(tmp_path) as peer:
        yield peer


def run(snapshot, text, **limits):
    return snapshot.run(snapshot.translator(Query(text))(), query.TSV, Limits(**limits))


def test_only_a_worker_parses_an_untrusted_query(loaded, monkeypatch):
    text = "SELECT " + "(" * 90 + "1" + ")" * 89 + " AS ?n) {}"
    with closing(RemoteStore(loaded.url)) as store:
        snapshot = store.open_snapshot()
        monkeypatch.setattr(snapshot._publications, "is_sealed", lambda _: True)  # Our own query, parsed here.
        monkeypatch.delattr("computekg.store.remote.syntax.parse")
        assert run_query(snapshot, text, Limits(), query.CSV).body.split() == [b"n", b"1"]


def test_our_own_selects_are_paged_past_virtuosos_cap(large, on_virtuoso):
    with_a_double = "SELECT ?s ?r { ?s ckg:n ?n OPTIONAL { ?s ckg:r ?r } }"
    with_repeats = "SELECT ?p { ?s ?p ?o }"
    for text in (with_a_double, with_repeats):
        assert Counter(on_virtuoso.select(text)) == Counter(large.select(text))
    ordered = "SELECT ?n { ?s ckg:n ?n } ORDER BY DESC(?n)"
    assert list(on_virtuoso.select(ordered)) == list(large.select(ordered))


@pytest.mark.parametrize(
    "text",
    [ALL, "CONSTRUCT WHERE { ?s ?p ?o }", "CONSTRUCT { ?s a ckg:A, ckg:B, ckg:C } { ?s ckg:n ?n FILTER(?n < 4000) }"],
)
def test_a_strangers_result_that_virtuoso_cuts_is_refused(on_virtuoso, text):
    with pytest.raises(BackendError, match="cut the result short at its cap of 10,000 rows"):
        run(on_virtuoso, text)


@pytest.mark.parametrize(
    "text", ["SELECT ?n { ?s ckg:n ?n } LIMIT 10000", "SELECT ?n { ?s ckg:n ?n FILTER(?n < 10000) }"]
)
def test_a_result_of_exactly_the_cap_is_whole(on_virtuoso, text):
    assert run(on_virtuoso, text).count(b"\n") == 1 + 10_000


def test_a_cap_that_the_server_does_not_announce_is_found(large, loaded):
    def cap(request, forward):
        response = forward()
        document = json.loads(response.body)
        del document.get("results", {"bindings": []})["bindings"][37:]
        return response._replace(body=json.dumps(document).encode())

    with front(loaded, cap) as url, closing(RemoteStore(url)) as store:
        snapshot = store.open_snapshot()
        assert Counter(snapshot.select(SOME)) == Counter(large.select(SOME))
        with pytest.raises(BackendError, match="cap of 37 rows"):
            run(snapshot, SOME)


@pytest.mark.parametrize(
    ("spoil", "error", "words"),
    [
        (lambda response: response._replace(body=response.body[:-9]), BackendError, "cut short or malformed"),
        (lambda _: Response(200, b"<html>Log in</html>", "text/html"), BackendError, "cut short or malformed"),
        (lambda _: Response(500, b"out of memory"), BackendError, "answered 500: out of memory"),
        (lambda _: Response(504), BackendTimeoutError, "answered 504"),
        (lambda _: Response(503, b"Query evaluation took too long"), BackendTimeoutError, "took too long"),
        (lambda _: Response(400, b"no such function"), QueryError, "no such function"),
    ],
)
def test_a_spoilt_reply_is_an_error(loaded, spoil, error, words):
    with (
        front(
            loaded,
            lambda request, forward: (
                spoil(forward()) if b"120" in request.body.split(b"FILTER")[-1][:40] else forward()
            ),
        ) as url,
        closing(RemoteStore(url)) as store,
    ):
        snapshot = store.open_snapshot()
        with pytest.raises(error, match=words):
            run(snapshot, SOME)


def test_a_slow_query_meets_the_time_limit(on_virtuoso):
    slow = "SELECT (COUNT(*) AS ?k) { ?a ckg:n ?x . ?b ckg:n ?y . ?c ckg:n ?z FILTER(?x * ?y + ?z = 7) }"
    with pytest.raises(LimitError, match="query time"):
        run(on_virtuoso, slow, query_timeout=0.3)


def test_a_server_that_is_empty_then_stalled_then_down_says_which(empty):
    with closing(RemoteStore(empty.url, timeout=1)) as store:
        with pytest.raises(BackendError, match=r"Nothing is published at .* Run `computekg publish --to "):
            store.open_snapshot()
        empty.stall()
        with pytest.raises(BackendTimeoutError, match="did not answer within 1 s"):
            store.current_id()
        empty.stop()
        with pytest.raises(BackendError, match="is down"):
            store.current_id()


def test_an_address_that_is_no_sparql_server_says_so(oxigraph):
    with (
        front(oxigraph, lambda *_: Response(200, b"Welcome")) as url,
        closing(RemoteStore(url)) as store,
        pytest.raises(BackendError, match="does not answer SPARQL queries"),
    ):
        store.current_id()


def test_a_query_to_an_endpoint_reads_what_is_published_there(loaded):
    result = query_endpoint(loaded.url, Query("SELECT ?n { id:x5 ckg:n ?n }", query.CSV), Limits())
    assert result.body == b"n\r\n5\r\n"


def test_a_query_to_a_plain_endpoint_reads_its_own_data_with_our_prefixes(empty):
    update = f"INSERT DATA {{ <{ID.x}> <urn:own#n> 5 }}"
    httpx.post(empty.url.replace("/query", "/update"), data={"update": update}).raise_for_status()
    text = "PREFIX ckg: <urn:own#> SELECT ?n { id:x ckg:n ?n }"
    assert query_endpoint(empty.url, Query(text, query.CSV), Limits()).body == b"n\r\n5\r\n"
    assert query_endpoint(empty.url, Query("DESCRIBE id:x"), Limits()).body == f"<{ID.x}> <urn:own#n> 5 .\n".encode()
    with pytest.raises(QueryError, match="error at 2:"):
        query_endpoint(empty.url, Query("SELECT * { id:x\n?p }"), Limits())


def test_a_plain_endpoint_is_asked_by_sparqlwrapper_within_the_limits(empty):
    asked = []

    def meddle(request, forward):
        asked.append(request.headers["User-Agent"])
        if b"slow" in request.body:
            time.sleep(0.5)
        return Response(200, b" " * 2_000_000) if b"large" in request.body else forward()

    with front(empty, meddle) as url:
        own_dialect = "# DELETE nothing\nSELECT ?n { BIND(1 AS ?m) LATERAL { BIND(?m AS ?n) } }"
        assert query_endpoint(url, Query(own_dialect, query.CSV), Limits()).body == b"n\r\n1\r\n"
        assert asked[-1].startswith("sparqlwrapper")
        with pytest.raises(LimitError, match="result size"):
            query_endpoint(url, Query("SELECT ?large {}"), Limits(result_size_mb=1))
        with pytest.raises(LimitError, match="query time"):
            query_endpoint(url, Query("SELECT ?slow {}"), Limits(query_timeout=0.2))


@pytest.mark.parametrize(
    ("scheme", "error", "words"),
    [("socks5", BackendError, "SOCKS proxy failed"), ("socks4", ParameterError, "socks5://")],
)
def test_a_socks_proxy_in_the_environment_gives_a_plain_error(bystander, monkeypatch, scheme, error, words):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with socket.create_server((peers.HOST, 0)) as proxy:

        def answer_nonsense():
            with proxy.accept()[0] as caller:
                caller.recv(100)
                caller.sendall(b"nonsense")

        if scheme == "socks5":
            threading.Thread(target=answer_nonsense, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@{peers.HOST}:{proxy.getsockname()[1]}")
        with pytest.raises(error, match=words) as failure:
            query_endpoint(bystander.url, Query("ASK {}"), Limits())
    assert "secret" not in str(failure.value)
    assert bystander.calls == []


def rewritten(text):
    return str(confined(read_query(text), Publication("1-abc"), []))


@pytest.mark.parametrize(
    "text",
    [
        "DEFINE input:inference 'x' SELECT * { ?s ?p ?o }",
        "SELECT * { ?s ?p ?o OPTION (TRANSITIVE) }",
        "SELECT (bif:length('x') AS ?n) {}",
        "PREFIX b: <bif:> SELECT (b:length('x') AS ?n) {}",
        "SELECT * { SERVICE ?where { ?s ?p ?o } }",
        "SELECT * { { SELECT * FROM <urn:private> { ?s ?p ?o } } }",
        "ASK {} ; CLEAR ALL",
        "ASK " + "{" * 500 + "}" * 500,
        "ASK { FILTER" + "(" * 200 + "1" + ")" * 200 + " }",
    ],
)
def test_only_standard_queries_on_our_graphs_are_sent(text):
    with pytest.raises(QueryError):
        rewritten(text)


PIECES = [
    *"{}()[].,;<>?$#\n\\\"':^@-",
    "GRAPH ",
    "FROM ",
    "NAMED ",
    "?g ",
    "id:x ",
    "'''",
    "\\u0022",
    "isBlank",
    " 1.5 ",
]


@given(st.sampled_from(["SELECT ", "CONSTRUCT ", "DESCRIBE ", "PREFIX "]), st.lists(st.sampled_from(PIECES)))
def test_any_text_is_refused_or_confined_to_the_publication(opening, pieces):
    try:
        sent = rewritten(opening + "".join(pieces))
    except QueryError:
        return
    for group in read_query(sent).body.groups():
        for word, name in zip(group.items, group.items[1:], strict=False):
            if word in ("FROM", "NAMED", "GRAPH"):
                assert name.startswith(("NAMED", "<urn:computekg:1-abc:", "?computekg_graph_"))
