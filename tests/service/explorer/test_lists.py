"""No page says "nothing" where there is something, no field of a form acts unseen, and sentences are in words."""

import re

import pytest

from computekg.service.explorer.wording import in_plain_words, labels_by_name
from tests.service.explorer.pages import CROWD, Html

pytestmark = pytest.mark.slow


def _chosen(page):
    """Each select's value, by its name."""
    chosen, name = {}, None
    for tag, own in page.elements:
        name = own["name"] if tag == "select" else name
        if tag == "option" and "selected" in own:
            chosen[name] = own.get("value")
    return chosen


def test_a_status_lists_its_records_whether_current_or_not(read):
    planned = read.client.get("/api/v1/facilities?status=planned&current=any").json()["total"]
    page = read("/facilities", status="Planned")
    assert (f"1–{planned} of {planned}" in page.text, _chosen(page)["status"]) == (True, "planned")
    assert read.follow(page.href("JSON")).json()["total"] == planned
    narrow = read("/facilities", status="planned", current="true")
    assert "Nothing matches" in narrow.text
    assert f"of {planned}" in Html(read.follow(narrow.href(f"{planned} among all records, current or not"))).text


def test_an_empty_list_leads_to_the_nearest_that_have_rows(read):
    page = read("/facilities", country="NO", min_power_mw="50")
    wider = page.href(f"{CROWD} without the filter “Facility power, at least, in MW”")
    assert f"of {CROWD}" in Html(read.follow(wider)).text
    assert "Hive" in Html(read.follow(page.href("1 among sites"))).text


def test_no_parameter_of_a_form_is_hidden(read):
    page = read("/impact", id="tsmc", verdict="unknown", sort="name", limit=5)
    assert [box for box in page.all("input") if box.get("type") == "hidden"] == []
    assert {"verdict": "unknown", "sort": "name"}.items() <= _chosen(page).items()


def test_an_order_shows_its_column_and_one_that_orders_nothing_is_dropped(read):
    assert read("/facilities", sort="current").href("Current").endswith("sort=-current")
    page = read("/facilities", kind="site", sort="-rmax_tflops")
    assert "None of these has a value for Rmax" in page.text
    assert not [link for link in page.all("a") if "rmax" in link["href"]]
    assert "sort" not in _chosen(page)


def test_search_shows_terms_and_enough_to_choose_by(read):
    assert "Cell 299 Cluster Acme; Norway; 300 accelerators" in read("/search", q="cell").text
    page = read("/search", q="fabricated by")
    assert (page.href("fabricated by"), "Nothing matches" in page.text) == ("/kg/terms/ckg:fabricatedBy", False)


def test_a_class_has_its_inherited_constraints_apart_from_the_expectations(read):
    page = read("/terms/ckg:Cluster")
    constraints, _, expectations = page.text.partition(" Expectations ")
    assert re.search("Inherited from Compute infrastructure.* has at least 1 GPU count", constraints)
    assert re.search("Inherited from Facility.* both a Facility and an Accelerator", constraints)
    assert ("CUDA" in constraints, "CUDA" in expectations) == (False, True)
    assert page.href("GPU count") == "/kg/terms/infra:hasGPUCount"
    assert "both a Facility and a Country" in read("/terms/ckg:Country").text.partition("Other axioms")[0]


@pytest.mark.parametrize("term", ["ckg:Finding", "ckg:severity"])
def test_a_term_of_the_named_graphs_shows_its_uses(read, term):
    page, findings = read(f"/terms/{term}"), read.client.get("/api/v1/checks").json()["total"]
    assert "in the named graphs only" in page.text
    assert f"of {findings:,} rows" in Html(read.follow(page.href("List them all"))).text


@pytest.mark.parametrize(
    "path",
    [
        "/quality",
        "/why?subject=B200&relation=hasPart&object=B200",
        "/facilities?min_cores=1",
        "/terms/ckg:Site",
        "/estimate?flop=1e20&accelerator=H100&count=1,000",
    ],
)
def test_sentences_name_no_field_or_property_by_its_code(read, path):
    page = read(path)
    assert page.status == 200
    assert re.findall(r"(?<![:#\w])(?:[a-z0-9]+_\w+|has[A-Z]\w+)", page.text) == []


def test_a_complaint_names_another_box_by_its_label(read):
    assert "Added after: it must not be later than “As of”" in read("/impact", id="tsmc", since=2030, as_of=2020).text


def test_what_a_message_quotes_stays_as_it_is():
    labels = labels_by_name({"urn:x#hasGPUCount": "GPU count", "urn:x#runsOn": "runs on"})
    text = "Its owner's hasGPUCount, runsOn and fp4_tflops in gpu_count.csv, not 'power_mw' or xAI, on 2025-07-02."
    plain = "Its owner's GPU count, “runs on” and dense FP4 in gpu_count.csv, not 'power_mw' or xAI, on 2 Jul 2025."
    assert in_plain_words(text, labels) == plain


def test_an_unknown_address_is_a_page_for_a_browser_and_a_problem_for_a_program(read):
    page = read("/facilitys")
    assert (page.status, page.href("/facilities")) == (404, "/kg/facilities")
    assert read.client.get("/facilitys").headers["content-type"] == "application/problem+json"
