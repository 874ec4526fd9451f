"""Stored queries over HTTP, on the starter catalogue, with a folder of the user's own."""

import csv
import io
import re
import subprocess
import sys

import httpx
import pytest
from rdflib import RDF, RDFS, SH, Graph, URIRef

from tests.needs import CHECKOUT
from tests.queries.running import QUERIES
from tests.serving import serving

pytestmark = pytest.mark.slow

ECHO = """#+ question = "What was said?"
#+ parameters.said = { type = "text", list = true }
SELECT ?said ?infinite { VALUES ?said { $said } BIND (1e0 / 0 AS ?infinite) }
"""
OWN = {"echo", "broken", "reaching-out", "large-clusters", "own-at"}


@pytest.fixture(scope="module")
def client(catalogue_store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("queries")
    (folder / "echo.rq").write_text(ECHO)
    (folder / "broken.rq").write_text("# Broken?\n\nSELECT ?x { ?x ?y }}")
    (folder / "reaching-out.rq").write_text("SELECT * { SERVICE <urn:example:nowhere> { ?s ?p ?o } }")
    (folder / "own-at.rq").write_text('#+ question = "Where?"\n#+ parameters.at.type = "text"\nSELECT ($at AS ?x) {}')
    manual = (CHECKOUT / "docs/queries.md").read_text()
    (folder / "large-clusters.rq").write_text(re.search(r"(?s)```sparql\n(#\+.*?)```", manual)[1])
    with serving(catalogue_store, "--queries", str(folder)) as url, httpx.Client(base_url=url, timeout=60) as client:
        yield client


def rows(client, name, **parameters):
    reply = client.get(f"/api/v1/queries/{name}", params=parameters)
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_the_list_and_openapi_hold_the_built_in_queries_and_the_users_own(client):
    listed = client.get("/api/v1/queries").json()
    assert {item["name"] for item in listed["items"]} == {*QUERIES, *OWN}
    assert listed["total"] == len(QUERIES) + len(OWN)
    paths = client.get("/openapi.json").json()["paths"]
    assert all(paths[item["url"]]["get"]["summary"] == item["question"] for item in listed["items"])
    declared = {each["name"]: each for each in paths["/api/v1/queries/large-clusters"]["get"]["parameters"]}
    assert list(declared) == ["min_gpus", "country", "limit", "offset", "sort", "format", "at"]
    assert (declared["min_gpus"]["schema"]["default"], declared["country"]["schema"]["type"]) == (10_000, "array")


def test_a_reply_is_a_list_that_says_what_it_covers_and_credits_its_sources(client):
    reply = rows(client, "facilities-depending-on", target="taiwan", country=["GB", "Germany"])
    assert [item["name"] for item in reply["items"]] == ["University of Bristol Isambard-AI", "Jupiter, Jülich"]
    assert (reply["total"], reply["items"][0]["gpu_count"], reply["items"][1]["gpu_count"]) == (2, 5448, None)
    assert reply["coverage"]["kind"] == "cluster"
    assert reply["coverage"]["data_through"].startswith("2025-07")
    assert "catalogue-model-labelled" in [credit["source"] for credit in reply["credits"]]


def test_the_example_in_the_manual_works(client):
    assert [item["gpus"] for item in rows(client, "large-clusters", min_gpus=60_000)["items"]] == [230_000, 63_744]
    assert rows(client, "large-clusters", min_gpus=1000, country="GB")["total"] == 1


def test_rows_are_sorted_with_nulls_last_and_then_paged(client):
    everything = rows(client, "power-deals", sort="-target_power_mw")["items"]
    assert [item["target_power_mw"] for item in everything] == [4000, 1900, 835, 500, None, None, None]
    page = rows(client, "power-deals", sort="-target_power_mw", limit=2, offset=1)
    assert (page["items"], page["total"]) == (everything[1:3], 7)


def test_text_stays_text_in_the_query_and_in_a_spreadsheet(client):
    said = ['=HYPERLINK("x")', '" } UNION { ?s ?p ?said } #', "\\u0022 SERVICE <urn:x> {}"]
    items = rows(client, "echo", said=said)["items"]
    assert sorted(item["said"] for item in items) == sorted(said)
    assert {item["infinite"] for item in items} == {None}
    sheet = client.get("/api/v1/queries/echo", params={"said": said[0], "format": "csv"})
    assert list(csv.reader(io.StringIO(sheet.text))) == [["said", "infinite"], ["'" + said[0], ""]]


def test_csv_totals_carry_their_kind_and_date(client):
    sheet = client.get("/api/v1/queries/capacity-by-country?kind=site&format=csv")
    first = next(csv.DictReader(io.StringIO(sheet.text)))
    assert (first["country"], first["kind"], first["power_mw"]) == ("US", "site", "")
    assert "data_through" in first


@pytest.mark.parametrize(
    ("address", "parameter", "cause"),
    [
        ("echo", "said", "required"),
        ("facilities-depending-on?target=tsnc", "target", "Did you mean: TSMC"),
        ("facilities-depending-on?kind=rack", "kind", "one of cluster, site, hpc_system"),
        ("facilities-depending-on?taget=tsmc", "taget", "Did you mean target"),
        ("facilities-depending-on?target=tsmc&target=asml", "target", "one value"),
        ("power-deals?limit=10001", "limit", "10,000"),
        ("power-deals?limit=1&limit=2", "limit", "one value"),
        ("power-deals?sort=colour", "sort", "no field 'colour'"),
        ("power-deals?format=xml", "format", "csv"),
        ("large-clusters?min_gpus=1.5", "min_gpus", "whole number"),
    ],
)
def test_a_bad_parameter_is_named(client, address, parameter, cause):
    reply = client.get(f"/api/v1/queries/{address}")
    assert (reply.status_code, reply.json()["parameter"]) == (422, parameter)
    assert cause in reply.json()["detail"]


def test_an_unknown_query_gets_suggestions_and_an_ambiguous_name_its_candidates(client):
    unknown = client.get("/api/v1/queries/power-deal")
    assert (unknown.status_code, unknown.json()["suggestions"][0]) == (404, "power-deals")
    ambiguous = client.get("/api/v1/queries/dependencies-of?entity=Project Rainier")
    assert (ambiguous.status_code, len(ambiguous.json()["candidates"])) == (409, 2)


def test_a_users_query_is_held_to_the_endpoints_rules(client):
    broken, reaching = client.get("/api/v1/queries/broken"), client.get("/api/v1/queries/reaching-out")
    assert (broken.status_code, reaching.status_code) == (400, 400)
    assert "line 3" in broken.json()["detail"]
    assert "SERVICE is never allowed" in reaching.json()["detail"]


def test_each_example_is_in_sibs_vocabulary_and_gives_the_rows_of_its_route(client):
    examples = Graph().parse(data=client.get("/.well-known/sparql-examples").text, format="turtle")
    nodes = {
        str(examples.value(node, RDFS.label)): node for node in examples.subjects(RDF.type, SH.SPARQLSelectExecutable)
    }
    assert nodes.keys() == {*QUERIES, *OWN}
    for name in ("facilities-depending-on", "power-deals", "compare-accelerators"):
        assert str(examples.value(nodes[name], RDFS.comment)) == QUERIES[name].question
        endpoint = examples.value(nodes[name], URIRef("https://schema.org/target"))
        answer = client.post(str(endpoint), data={"query": str(examples.value(nodes[name], SH.select))}).json()
        expected = rows(client, name, **{key: list(values) for key, values in QUERIES[name].examples().items()})
        assert [row["id"]["value"] for row in answer["results"]["bindings"]] == [row["id"] for row in expected["items"]]
        assert expected["items"]


def test_a_bad_header_stops_the_service_with_its_file_and_line(catalogue_store, tmp_path):
    (tmp_path / "mine.rq").write_text('#+ question = "Why?"\n#+ colour = 1\nSELECT * {}')
    command = ["-m", "computekg", "--store", str(catalogue_store), "serve", "--port", "0", "--queries", str(tmp_path)]
    done = subprocess.run([sys.executable, *command], capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 1
    assert "mine.rq, line 2" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_parameter_called_at_is_the_querys_own_and_no_tag(client):
    assert rows(client, "own-at", at="Leeds")["items"] == [{"x": "Leeds"}]
    assert 'name="$at"' in client.get("/query?example=own-at").text
    assert "SELECT (&#34;Leeds&#34; AS ?x)" in client.get("/query?example=own-at&$at=Leeds").text
