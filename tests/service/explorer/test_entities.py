"""`/id/{id}`, as a page and as RDF."""

import pyoxigraph as ox
import pytest

from computekg.rdf.terms import CKG, ID, INFRA, RDFS
from computekg.rdf.triples import Literal, triples_of
from computekg.service.http.negotiation import GRAPH_TYPES
from tests.service.explorer.pages import CROWD, HOSTILE, Html

CLUSTER = "cluster-xai-colossus-memphis-phase-3"


@pytest.mark.parametrize("media_type", GRAPH_TYPES)
def test_rdf_has_stated_and_inferred_facts_chip_counts_and_names(client, media_type):
    response = client.get(f"/id/{CLUSTER}", headers={"accept": media_type})
    assert response.headers["content-type"].startswith(media_type)
    triples = set(triples_of(ox.parse(response.content, ox.RdfFormat.from_media_type(media_type))))
    assert {(ID[CLUSTER], CKG.ownedBy, ID.xai), (ID[CLUSTER], INFRA.dependsOn, ID.tsmc)} <= triples
    assert (ID.tsmc, RDFS.label, Literal("TSMC")) in triples
    assert CKG.chipCount in {predicate for _, predicate, _ in triples}


def test_a_format_that_is_not_offered_is_refused(client):
    assert client.get("/id/tsmc", headers={"accept": "image/png"}).status_code == 406


def test_a_name_an_alias_and_a_former_id_redirect(client):
    tsmc = client.get("/api/v1/entities/tsmc").json()
    for name in ("TSMC", tsmc["aliases"][0], tsmc["former_ids"][0], tsmc["iri"]):
        response = client.get(f"/id/{name}", params={"format": "ttl"}, follow_redirects=False)
        assert (response.status_code, response.headers["location"]) == (302, "/kg/id/tsmc?format=ttl")


def test_a_browser_is_helped_past_a_slip_or_an_ambiguous_name(read):
    missing, ambiguous = read("/id/tsnc"), read("/id/Twin")
    assert missing.status == 404
    assert read.follow(missing.href("TSMC")).url.path == "/kg/id/tsmc"
    assert ambiguous.status == 409
    assert {"/kg/id/cluster-twin", "/kg/id/site-twin"} <= {link["href"] for link in ambiguous.all("a")}


@pytest.mark.parametrize("accept", ["text/turtle", "*/*"])
def test_a_program_gets_problem_documents(client, accept):
    assert "TSMC" in client.get("/id/tsnc", headers={"accept": accept}).json()["suggestions"]
    assert client.get("/id/Twin", headers={"accept": accept}).json()["candidates"] == ["cluster-twin", "site-twin"]


def test_a_fact_shows_its_source_and_the_value_that_lost(read):
    assert "TDP 1,111 W additions 1,000 W disagrees catalogue" in read("/id/B200").text


def test_gaps_and_unknown_dependencies_are_said(read):
    text = read("/id/cluster-twin").text
    assert "power" in text.partition("Gaps and disagreements")[2]
    assert "unknown, not independence" in text


def test_a_crowd_of_neighbours_shares_one_box_and_is_listed_in_full(read):
    page = read("/id/H200")
    assert len(page.all("a", "stop")) < 30
    assert max(int(box["aria-label"].split()[0]) for box in page.all("a", "crowd")) >= CROWD - 2
    everything = next(link for link in page.all("a") if link.get("text", "").startswith("List all"))
    assert f"of {everything['text'].split()[-1]} rows" in Html(read.follow(everything["href"])).text


def test_many_parts_are_cut_short_with_a_count(read):
    assert "and 28 more" in read("/id/Hive").text.partition("Parts")[2]


def test_only_web_addresses_are_links(read):
    page = read("/id/Ark")
    assert "javascript:alert(3)" in page.text
    assert {link["href"] for link in page.all("a") if link["href"][0] not in "/#"} == {"https://example.org/ark"}


@pytest.mark.parametrize(
    ("path", "params"),
    [
        ("/search", {"q": HOSTILE}),
        ("/compare", {"id": [HOSTILE, "Cell 1"]}),
        ("/impact", {"id": "B200"}),
        ("/totals", {"by": "owner"}),
        ("/quality", {"entity": HOSTILE}),
        ("/why", {"subject": HOSTILE, "relation": "dependsOn", "object": "tsmc"}),
        ("/id/B200", {}),
        (f"/id/no {HOSTILE} here", {}),
    ],
)
def test_a_name_that_is_html_stays_text_everywhere(read, path, params):
    page = read(path, **params)
    assert HOSTILE in page.text
    assert (len(page.all("script")), len(page.all("img"))) == (1, 1)


def test_a_headline_figure_that_no_source_backs_is_marked(read):
    facts = read.client.get("/api/v1/entities/B200").json()["facts"]
    assert [fact["model_labelled"] for fact in facts if fact["field"] == "fp8_tflops"] == [True]
    headlines = read("/id/B200").text.partition("Facts")[0]
    assert "4,500 TFLOPS model-labelled" in headlines
    assert "1,111 W corrected by additions Dense" in headlines


@pytest.mark.parametrize("path", ["/source/catalogue", "/source/catalogue/table/1"])
def test_the_address_of_a_source_or_its_table_resolves(client, path):
    body = client.get(path, headers={"Accept": "text/turtle"}).content
    triples = set(triples_of(ox.parse(body, ox.RdfFormat.TURTLE)))
    source = "https://w3id.org/computekg/source/catalogue"
    assert (source, CKG.tier, Literal("catalogue")) in triples
    assert any(triple[:2] == (f"{source}/table/1", CKG.edition) for triple in triples)
    page = client.get(path, headers={"Accept": "text/html"}, follow_redirects=False)
    assert (page.status_code, page.headers["location"]) == (303, "/kg/sources#source-catalogue")
    assert client.get("/source/catalog", headers={"Accept": "text/turtle"}).json()["suggestions"][0] == "catalogue"
