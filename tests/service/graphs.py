"""A small invented graph, and queries that misbehave on it."""

import time

from computekg.ontology.documents import ontology_triples
from computekg.rdf.terms import CKG, ID, RDF, RDFS
from computekg.rdf.triples import Literal
from computekg.store.local import LocalStore

EX = "http://example.org/"
ITEMS = 1000

COUNT = f"SELECT (COUNT(*) AS ?n) {{ ?s <{EX}number> ?o }}"
EDITION = f"SELECT ?edition {{ <{EX}graph> <{EX}edition> ?edition }}"
RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"
HUGE = "SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"
GREEDY = HUGE + " ORDER BY ?c ?f ?i"
DEEP = "ASK " + "{" * 50_000 + "}" * 50_000
SLOW_TO_PARSE = "ASK { FILTER(" + "SUBSTR(" * 50 + '"a"' + ", 1)" * 50 + ") }"


def commit_graph(directory, edition="first"):
    """Commits the graph, marked with `edition`, and gives the commit's id."""
    acme = ID["acme"]
    default = [
        *ontology_triples(),
        *((f"{EX}item{n}", f"{EX}number", Literal(str(n))) for n in range(ITEMS)),
        (f"{EX}graph", f"{EX}edition", Literal(edition)),
        (acme, RDF.type, CKG.Organization),
        (acme, CKG.id, Literal("acme")),
        (acme, CKG.kind, Literal("organization")),
        (acme, RDFS.label, Literal("Acmé")),
    ]
    named = {f"{EX}{name}": [(f"{EX}{name}", f"{EX}colour", Literal(name))] for name in ("red", "blue")}
    with LocalStore(directory).writer() as writer:
        return writer.commit((), {None: default, **named}, edition).id


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def values(response):
    """The first column of a reply in SPARQL results JSON."""
    assert response.status_code == 200, response.text
    document = response.json()
    return [row[document["head"]["vars"][0]]["value"] for row in document["results"]["bindings"]]


def problem(response, status):
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.headers["access-control-allow-origin"] == "*"
    document = response.json()
    assert document["status"] == status
    return document


def metric(client, name):
    lines = client.get("/metrics").text.splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))
