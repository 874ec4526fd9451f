"""What every reply gets: ETags, gzip, HEAD, CORS, caching, problems; and the ontology and OpenAPI documents."""

import pytest
import rdflib
from fastapi import HTTPException
from rdflib.compare import isomorphic

from computekg import errors
from computekg.service.http.cache import CachedResponse, ReplyCache
from computekg.service.http.problems import problem_of
from computekg.store.local import LocalStore
from tests.service.graphs import metric, problem, values

pytestmark = pytest.mark.slow

PATHS = ["/api/v1/organizations", "/sparql?query=ASK%7B%7D", "/ontology.ttl"]


@pytest.mark.parametrize("path", PATHS)
def test_a_known_etag_gets_304(small, path):
    etag = small.get(path).headers["etag"]
    for known in (etag, f'"other", {etag.removeprefix("W/")}', "*"):
        reply = small.get(path, headers={"if-none-match": known})
        assert (reply.status_code, reply.content, reply.headers["etag"]) == (304, b"", etag)
        assert reply.headers["access-control-allow-origin"] == "*"
    assert small.get(path, headers={"if-none-match": '"other"'}).status_code == 200


@pytest.mark.parametrize("path", [*PATHS, "/healthz", "/api/v1/entities/nothing"])
def test_head_gives_the_headers_of_get_and_both_name_the_snapshot(small, small_store, path):
    head, get = small.head(path), small.get(path)
    assert (head.status_code, head.content) == (get.status_code, b"")
    assert {**head.headers, "date": ""} == {**get.headers, "date": ""}
    assert get.headers["computekg-snapshot"] == LocalStore(small_store).current_id()


def test_cached_replies_respect_accept_and_accept_encoding(small):
    for _ in range(2):
        packed = small.get("/ontology", headers={"accept-encoding": "gzip"})
        plain = small.get("/ontology", headers={"accept-encoding": "gzip;q=0"})
        xml = small.get("/ontology", headers={"accept": "application/rdf+xml"})
        assert (packed.headers["content-encoding"], plain.headers.get("content-encoding")) == ("gzip", None)
        assert packed.content == plain.content != xml.content
        assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 2
        assert plain.headers["etag"] != xml.headers["etag"]
        assert plain.headers["vary"] == "Accept, Accept-Encoding"


def test_a_repeated_query_comes_from_the_cache_but_an_error_does_not(small):
    before = metric(small, "computekg_cache_hits_total")
    for _ in range(3):
        for number in (41, 42):
            assert values(small.post("/sparql", data={"query": f"SELECT ({number} AS ?n) {{}}"})) == [str(number)]
        problem(small.post("/sparql", data={"query": "SELECT"}), 400)
    assert metric(small, "computekg_cache_hits_total") == before + 4


@pytest.mark.parametrize("call", ["RAND()", "now ( )", "UUID()", "StrUuid # note\n()"])
def test_a_query_whose_answer_changes_is_never_cached(small, call):
    first, second = (small.get("/sparql", params={"query": f"SELECT ({call} AS ?x) {{}}"}) for _ in range(2))
    assert values(first) != values(second)
    assert (first.headers["cache-control"], first.headers.get("etag")) == ("no-store", None)


def test_the_cache_is_bounded_and_keeps_snapshots_apart():
    cache, reply = ReplyCache(100_000), CachedResponse(200, [], b"x" * 10_000, b"tag", None)
    for number in range(50):
        cache.get("one", (b"0",))
        cache.put("one", (b"%d" % number,), reply)
        assert cache.size <= 100_000
    assert [cache.get("one", (key,)) for key in (b"0", b"1", b"49")] == [reply, None, reply]
    assert cache.get("two", (b"0",)) is None
    cache.put("one", (b"late",), reply)
    assert cache.get("two", (b"late",)) is None


def test_a_preflight_allows_the_methods_and_the_headers_asked_for(small):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "x-grafana-id"}
    reply = small.options("/sparql", headers={"origin": "https://example.org", **asked})
    assert (reply.status_code, reply.headers["access-control-allow-origin"]) == (204, "*")
    assert "POST" in reply.headers["access-control-allow-methods"]
    assert {"Authorization", "x-grafana-id"} <= set(reply.headers["access-control-allow-headers"].split(", "))
    assert "Computekg-Snapshot" in small.get("/healthz").headers["access-control-expose-headers"]


def test_mistakes_in_routes_names_and_parameters_are_problems(small):
    assert "/docs" in problem(small.get("/nowhere/at/all"), 404)["detail"]
    problem(small.get("/docs/assets/nothing.js"), 404)
    problem(small.delete("/api/v1/facilities"), 405)
    assert problem(small.get("/api/v1/entities/acmee"), 404)["suggestions"]
    assert problem(small.get("/api/v1/facilities?limit=many"), 422)["parameter"] == "limit"
    assert problem(small.get("/api/v1/facilities?colour=red"), 422)["parameter"] == "colour"


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (errors.AmbiguousNameError("Alps", ["a", "b"]), 409),
        (errors.BackendError("down"), 502),
        (errors.BackendTimeoutError("slow"), 504),
        (errors.StoreError("damaged"), 503),
        (HTTPException(406), 406),
    ],
)
def test_each_error_has_its_status(error, status):
    assert problem_of(error).status == status
    assert problem_of(error).candidates == (["a", "b"] if status == 409 else None)


def test_an_unforeseen_error_is_logged_and_not_shown(caplog):
    found = problem_of(KeyError("secret"))
    assert found.status == 500
    assert "secret" in caplog.text
    assert "secret" not in found.detail


def test_the_ontology_is_the_same_in_every_format(small):
    turtle = rdflib.Graph().parse(data=small.get("/ontology.ttl").text, format="turtle")
    assert len(turtle) > 500
    assert isomorphic(turtle, rdflib.Graph().parse(data=small.get("/ontology.owl").text, format="xml"))
    json_ld = small.get("/ontology", headers={"accept": "application/ld+json"}).text
    assert len(rdflib.Graph().parse(data=json_ld, format="json-ld")) == len(turtle)
    problem(small.get("/ontology", headers={"accept": "image/png"}), 406)


def test_the_shapes_are_shacl(small):
    shapes = rdflib.Graph().parse(data=small.get("/ontology/shapes.ttl").text, format="turtle")
    assert (None, rdflib.RDF.type, rdflib.SH.NodeShape) in shapes


def test_openapi_declares_every_error_as_a_problem(small):
    reply = small.get("/openapi.json")
    paths = reply.json()["paths"]
    assert {"/sparql", "/healthz", "/metrics", "/api/v1/facilities"} <= paths.keys()
    assert "ValidationError" not in reply.text
    assert {"200", "304", "404", "409", "422"} <= paths["/api/v1/facilities"]["get"]["responses"].keys()
    for operation in (operation for operations in paths.values() for operation in operations.values()):
        for status, response in operation["responses"].items():
            assert int(status) < 400 or list(response["content"]) == ["application/problem+json"]


def test_the_docs_page_loads_nothing_from_elsewhere(small):
    page = small.get("/docs").text
    assert "swagger-ui-bundle.js" in page
    assert "://" not in page
