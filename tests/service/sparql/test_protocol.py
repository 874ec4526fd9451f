"""The SPARQL 1.1 Protocol, as real clients use and misuse it."""

import socket
from urllib.parse import quote, urlsplit

import pytest
import rdflib

from tests.service.graphs import COUNT, EX, ITEMS, problem, values

JSON, XML = "application/sparql-results+json", "application/sparql-results+xml"
FORM, DIRECT = "application/x-www-form-urlencoded", "application/sparql-query"
SELECT, ASK = "SELECT ?name { id:acme rdfs:label ?name }", "ASK { id:acme ?p ?o }"
CONSTRUCT, DESCRIBE = "CONSTRUCT WHERE { id:acme rdfs:label ?name }", "DESCRIBE id:acme"
COLOURS = f"SELECT ?c {{}} {{{{ ?s <{EX}colour> ?c }}}} ORDER BY ?c"


def ask(client, query, accept=None, **parameters):
    return client.get("/sparql", params={"query": query, **parameters}, headers={"accept": accept} if accept else {})


def post(client, body, content_type, **parameters):
    return client.post("/sparql", content=body, headers={"content-type": content_type}, params=parameters)


def media_type(response):
    assert response.status_code == 200, response.text
    return response.headers["content-type"].partition(";")[0]


@pytest.mark.parametrize(
    ("query", "accept", "expected"),
    [
        *((query, accept, JSON) for query in (SELECT, ASK) for accept in (None, "*/*")),
        *((query, accept, "text/turtle") for query in (CONSTRUCT, DESCRIBE) for accept in (None, "*/*")),
        (SELECT, f"text/turtle, {XML}", XML),
        (CONSTRUCT, f"{XML}, application/ld+json", "application/ld+json"),
        (SELECT, f"{JSON};q=0.5, text/csv;q=0.9", "text/csv"),
        (SELECT, f"*/*, {JSON};q=0", XML),
        (SELECT, "text/*", "text/csv"),
        (SELECT, "application/json, text/plain, */*", JSON),
        (SELECT, "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2", JSON),
        (ASK, "text/tab-separated-values", "text/tab-separated-values"),
    ],
)
def test_the_format_suits_the_accept_header_and_the_form_of_the_query(small, query, accept, expected):
    assert media_type(ask(small, query, accept)) == expected


@pytest.mark.parametrize(("query", "accept"), [(SELECT, "text/turtle"), (CONSTRUCT, JSON), (ASK, "*/*;q=0")])
def test_no_fitting_format_is_406(small, query, accept):
    problem(ask(small, query, accept), 406)


def test_several_accept_lines_are_one_list(small):
    headers = [("accept", "image/png"), ("accept", "text/csv")]
    assert small.get("/sparql", params={"query": SELECT}, headers=headers).text == "name\r\nAcmé\r\n"


@pytest.mark.parametrize(
    ("query", "name", "expected"),
    [
        (SELECT, "csv", "text/csv"),
        (SELECT, "xml", XML),
        (SELECT, "TSV", "text/tab-separated-values"),
        (SELECT, XML, XML),
        (CONSTRUCT, "turtle", "text/turtle"),
        (CONSTRUCT, "xml", "application/rdf+xml"),
        (SELECT, "turtle", JSON),
    ],
)
def test_a_format_parameter_wins_when_it_suits_the_query(small, query, name, expected):
    assert media_type(ask(small, query, f"{JSON}, application/n-triples", format=name)) == expected


def test_extra_parameters_are_accepted(small):
    assert values(ask(small, SELECT, format="json", output="json", results="json", timeout="0")) == ["Acmé"]


@pytest.mark.parametrize("form", ["text/turtle", "application/ld+json", "application/rdf+xml", "application/n-triples"])
def test_every_graph_format_holds_the_same_triple(small, form):
    graph = rdflib.Graph().parse(data=ask(small, CONSTRUCT, form).text, format=form)
    assert [str(value) for value in graph.objects()] == ["Acmé"]


TRICKY = "Zürich 東京 && a+b 100%25 %"
ECHO = f'SELECT ("{TRICKY}" AS ?text) {{}}'


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (f"query={quote(ECHO)}", FORM),
        (f"query={quote(ECHO)}", f"{FORM}; charset=UTF-8"),
        ("query=" + quote(ECHO).replace("%C3%BC", "ü").replace("%20", "+"), FORM),
        (ECHO, DIRECT),
        (ECHO, 'Application/SPARQL-Query;charset="utf-8"'),
        ("\ufeff" + ECHO, DIRECT),
    ],
)
def test_posted_text_arrives_unchanged(small, body, content_type):
    assert values(post(small, body.encode(), content_type)) == [TRICKY]


def test_a_declared_charset_is_honoured_and_bytes_that_are_not_utf8_are_refused(small):
    latin = 'SELECT ("é" AS ?text) {}'.encode("latin-1")
    assert values(post(small, latin, f"{DIRECT}; charset=ISO-8859-1")) == ["é"]
    assert "UTF-8" in problem(post(small, latin, DIRECT), 400)["detail"]
    problem(small.get("/sparql?query=%FF"), 400)


def test_a_request_needs_exactly_one_query(small):
    problem(small.get("/sparql", params=[("query", ASK), ("query", ASK)]), 400)
    problem(post(small, ASK, DIRECT, query=ASK), 400)
    problem(small.get("/sparql", params={"default-graph-uri": EX}), 400)
    problem(small.get("/sparql?query="), 400)
    problem(small.post("/sparql"), 400)


def test_an_unknown_body_type_is_415_and_an_unknown_method_405(small):
    problem(post(small, ASK, "text/plain"), 415)
    refusal = small.put("/sparql", content=ASK)
    problem(refusal, 405)
    assert refusal.headers["allow"] == "GET, HEAD, OPTIONS, POST"


@pytest.mark.parametrize("update", ["CLEAR ALL", f"# note\nPREFIX e: <{EX}>\ninsert data {{ e:a e:b e:c }}"])
def test_updates_are_403_however_they_come(small, update):
    problem(post(small, update, "application/sparql-update"), 403)
    problem(post(small, f"update={quote(update)}", FORM), 403)
    problem(ask(small, update), 403)
    assert values(ask(small, COUNT)) == [str(ITEMS)]


def test_dataset_parameters_replace_the_whole_from_clause(small):
    from_red = COLOURS.format(f"FROM <{EX}red>")
    assert values(ask(small, from_red)) == ["red"]
    assert values(ask(small, from_red, **{"default-graph-uri": f"{EX}blue"})) == ["blue"]
    assert values(ask(small, from_red, **{"default-graph-uri": [f"{EX}blue", f"{EX}red"]})) == ["blue", "red"]
    assert values(ask(small, from_red, **{"default-graph-uri": ""})) == ["red"]
    assert values(ask(small, from_red, **{"named-graph-uri": f"{EX}blue"})) == []
    graphs = f"SELECT ?g FROM NAMED <{EX}red> {{ GRAPH ?g {{ ?s ?p ?o }} }}"
    assert values(post(small, graphs, DIRECT, **{"named-graph-uri": f"{EX}blue"})) == [f"{EX}blue"]
    assert values(ask(small, graphs, **{"default-graph-uri": f"{EX}blue"})) == []
    assert "not an IRI" in problem(ask(small, ASK, **{"default-graph-uri": "not an IRI"}), 400)["detail"]


def test_relative_iris_resolve_against_the_address_that_the_client_used(small, small_url):
    query = "SELECT (<thing> AS ?iri) {}"
    assert values(ask(small, query)) == [f"{small_url}/thing"]
    proxied = {"host": "kg.example.org", "x-forwarded-proto": "https"}
    assert values(small.get("/sparql", params={"query": query}, headers=proxied)) == ["https://kg.example.org/thing"]
    assert values(small.get("/sparql", params={"query": query}, headers={"host": "a b>"})) == ["http://localhost/thing"]


def test_the_users_own_prefix_wins(small):
    assert values(ask(small, f"PREFIX id: <{EX}> SELECT (id:a AS ?iri) {{}}")) == [f"{EX}a"]


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("SELECT * {\n  ?s ckg:id }\nLIMIT 100000", "line 2, column 13: unexpected '}'"),
        ('SELECT * { # "note\r\n ?s ?p """é\n""" FILTR(?s) }', "line 3, column 5: unexpected 'FILTR'"),
        ("SELECT * { ?s foaf:name ?o }", "line 1, column 15: the prefix in 'foaf:name' is not declared"),
        ("SELECT ?service { ?service ?p ?o", "line 1, column 33: the query ends too soon"),
        ("SELECT (1+COALESCE(concat(?a)) AS ?x) {\n?s ?p ?a .\nFILTR(?a)}", "line 3, column 1: unexpected 'FILTR'"),
        ("SELEKT * {}", "line 1, column 1: unexpected 'SELEKT'"),
        ("SELECT * { ?s ?p ?o } GROUP BY ?s", "GROUP BY"),
        (f"ASK {{ FILTER <{EX}function>(1) }}", "function> is not supported"),
    ],
)
def test_a_malformed_query_is_placed_in_the_users_own_text(small, query, words):
    assert words in problem(ask(small, query), 400)["detail"]


def test_a_space_may_stand_before_any_functions_bracket(small):
    assert values(ask(small, 'SELECT (concat (COALESCE\n(?none, "CONCAT ("), "x") AS ?text) {}')) == ["CONCAT (x"]


def test_a_result_that_xml_cannot_hold_is_refused_not_sent_ill_formed(small):
    query = r'SELECT ("a\u0001" AS ?text) {}'
    problem(ask(small, query, XML), 406)
    assert values(ask(small, query)) == ["a\x01"]


def test_a_bare_get_describes_the_service(small, small_url):
    sd = rdflib.Namespace("http://www.w3.org/ns/sparql-service-description#")
    graph = rdflib.Graph().parse(data=small.get("/sparql").text, format="turtle")
    assert [str(endpoint) for endpoint in graph.objects(None, sd.endpoint)] == [f"{small_url}/sparql"]
    assert {str(name) for name in graph.objects(None, sd.name)} == {f"{EX}red", f"{EX}blue"}
    assert rdflib.URIRef("http://www.w3.org/ns/formats/SPARQL_Results_CSV") in set(graph.objects(None, sd.resultFormat))


def test_void_counts_what_sparql_counts(small):
    graph = rdflib.Graph().parse(data=small.get("/.well-known/void").text, format="turtle")
    dataset = graph.value(None, rdflib.RDF.type, rdflib.VOID.Dataset)
    numbers = graph.value(None, rdflib.VOID.property, rdflib.URIRef(f"{EX}number"))
    triples = values(ask(small, "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"))
    assert [str(graph.value(dataset, rdflib.VOID.triples))] == triples
    assert graph.value(dataset, rdflib.VOID.entities).value == 1
    assert graph.value(numbers, rdflib.VOID.triples).value == ITEMS


def exchange(url, *pieces):
    """Sends raw bytes, and gives the start of the reply."""
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        for piece in pieces:
            connection.sendall(piece)
        return connection.recv(4096)


@pytest.mark.parametrize(("padding", "status"), [(200_000, b"200"), (1_100_000, b"413"), (5_000_000, b"413")])
def test_a_query_in_the_url_has_the_same_size_limit_as_one_in_the_body(small_url, padding, status):
    request = b"GET /sparql?query=ASK%7B%7D" + b"+" * padding + b" HTTP/1.1\r\nHost: a\r\n\r\n"
    assert exchange(small_url, request).split()[1] == status


def test_an_offer_to_upgrade_to_http2_does_not_lose_the_body(small_url):
    head = (
        b"POST /sparql HTTP/1.1\r\nHost: a\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\n"
        b"HTTP2-Settings: AAEAAEAA\r\nContent-Type: application/sparql-query\r\nContent-Length: 6\r\n\r\n"
    )
    assert exchange(small_url, head + b"ASK {}").split()[1] == b"200"
    assert exchange(small_url, head, b"ASK", b" {}").split()[1] == b"200"


def test_hints_come_in_a_header_also_from_the_cache(small):
    for _ in range(2):
        hint = ask(small, "ASK { id:acmé a ckg:Clustr }").headers["computekg-hint"]
        assert hint.startswith("id:acm%C3%A9 is not in the graph. Did you mean id:acme? ckg:Clustr is not in")
    assert "computekg-hint" not in ask(small, ASK).headers
