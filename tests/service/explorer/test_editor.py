"""The SPARQL editor: its examples, its paging and its downloads."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.service.explorer.pages import CROWD, Html

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)

QUESTION = "Which current facilities are the largest?"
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


@pytest.mark.parametrize("scripts", [True, False])
def test_the_question_stays_while_paging_and_a_new_text_starts_afresh(open_page, scripts):
    page = open_page("/query?example=largest-facilities", java_script_enabled=scripts)
    page.get_by_label("Only facilities in these countries").fill("Norway")
    page.get_by_role("button", name="Ask").click()
    page.wait_for_url(re.compile("country=Norway"))
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text(f"101–200 of {CROWD}")
    expect(page.locator(".heading")).to_contain_text(re.compile(f"{QUESTION}.*not a census", re.DOTALL))
    expect(page).to_have_url(re.compile(r"\?example=largest-facilities&.*country=Norway&offset=100$"))
    page.get_by_role("textbox", name="Query").fill(CLUSTERS)
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("1–100 of")
    expect(page.get_by_role("heading", level=1)).to_have_text("SPARQL")


def test_a_download_is_of_the_text_in_the_box_at_any_length(open_page):
    page = open_page("/query?example=largest-facilities", java_script_enabled=False)
    text = f'# {"x" * 70_000}\nSELECT ?a ?b {{ VALUES (?a ?b) {{ ("=1+1" -2) (id:tsmc UNDEF) }} }}'
    page.get_by_role("textbox", name="Query").fill(text)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    assert download.value.suggested_filename == "query.csv"
    rows = list(csv.reader(download.value.path().read_text().splitlines()))
    assert rows == [["a", "b"], ["'=1+1", "-2"], ["https://w3id.org/computekg/id/tsmc", ""]]


def test_a_download_suits_the_form_of_the_query_and_a_fault_stays_in_the_editor(client):
    def download(query, form):
        return client.post("/query", data={"query": query, "download": form})

    graph = download("CONSTRUCT WHERE { id:tsmc ckg:basedIn ?c }", "csv")
    assert (graph.headers["content-disposition"], "basedIn" in graph.text) == ('attachment; filename="query.ttl"', True)
    assert len(download(CLUSTERS, "json").json()["results"]["bindings"]) > CROWD
    assert download("ASK {}", "csv").text.split() == ["answer", "true"]
    assert "line 1" in Html(download("SELEC", "csv")).text
    assert Html(download(CLUSTERS, "xls")).status == 422


def test_a_running_query_shows_it(open_page):
    page = open_page("/query")
    page.evaluate("addEventListener('submit', (event) => event.preventDefault())")  # As if the reply never came.
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#running")).to_have_text(re.compile(r"Running… \d+ s"))
