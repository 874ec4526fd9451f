"""The SPARQL editor: its examples and its downloads, read without a browser."""

import pytest

from tests.service.explorer.pages import CROWD, Html

pytestmark = pytest.mark.slow

CLUSTERS = "SELECT ?c { ?c a ckg:Cluster }"


def _boxes(page):
    return {box["name"]: box.get("value") for box in page.all("input") if box.get("type") != "hidden"}


def test_an_example_applies_no_filter_that_its_question_does_not_state(read):
    page = read("/query", example="largest-facilities")
    assert f"of {read.client.get('/api/v1/queries/largest-facilities').json()['total']} rows" in page.text
    assert _boxes(page)["country"] == ""


def test_the_boxes_show_the_values_in_force_by_name(read):
    page = read("/query", example="facilities-depending-on", country="NO")
    assert _boxes(page)["target"] == "TSMC"
    assert [box["value"] for box in page.all("input") if box["name"] == "country" and "id" in box] == ["Norway", ""]
    assert page.href("cluster-cell-299") == "/kg/id/cluster-cell-299"


def test_a_bad_argument_is_named_beside_its_box(read):
    page = read("/query", example="concentrated-inputs", min_share="most")
    assert (page.status, [box["name"] for box in page.all("input") if "aria-invalid" in box]) == (422, ["min_share"])
    assert "The least share, in per cent: should be a number" in page.text


def test_a_download_suits_the_form_of_the_query_and_a_fault_stays_in_the_editor(client):
    def download(query, form):
        return client.post("/query", data={"query": query, "download": form})

    graph = download("CONSTRUCT WHERE { id:tsmc ckg:basedIn ?c }", "csv")
    assert (graph.headers["content-disposition"], "basedIn" in graph.text) == ('attachment; filename="query.ttl"', True)
    assert len(download(CLUSTERS, "json").json()["results"]["bindings"]) > CROWD
    assert download("ASK {}", "csv").text.split() == ["answer", "true"]
    assert "line 1" in Html(download("SELEC", "csv")).text
    assert Html(download(CLUSTERS, "xls")).status == 422
