"""What an analyst does, in Chromium with no network."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.service.explorer.pages import CROWD, HOSTILE

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)

# A table that the edge cuts would read 77 for 777.
CUT_OFF = """[...document.querySelectorAll("html, .scroll:not(.drawing)")]
    .filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.ariaLabel ?? box.tagName)"""


def test_search_for_isambard_leads_to_its_path_to_tsmc(open_page):
    page = open_page("/")
    page.keyboard.press("/")
    page.keyboard.type("isambard")
    expect(page.locator("datalist option[value*=Isambard]").first).to_be_attached()
    page.keyboard.press("Enter")
    page.get_by_role("link", name="University of Bristol Isambard-AI").click()
    row = page.get_by_role("region", name="Suppliers").get_by_role("row", name=re.compile("^TSMC"))
    expect(row).to_contain_text(re.compile(r"runs on →\s+NVIDIA GH200.*fabricated by.*TSMC", re.DOTALL))
    row.get_by_role("link", name="why?").click()
    expect(page.locator(".notice")).to_contain_text("depends on TSMC")
    page.go_back()
    page.get_by_role("region", name="Dependency graph").get_by_role("link", name="TSMC", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("TSMC")


def test_h100_is_compared_with_b200(open_page, client):
    page = open_page("/compare")
    page.locator("[name=id]").nth(0).fill("H100")
    page.locator("[name=id]").nth(1).fill("B200")
    page.get_by_role("button", name="Compare").click()
    expect(page).to_have_url(re.compile(r"/compare\?id=H100&id=B200$"))
    b200 = client.get("/api/v1/compare?id=H100&id=B200").json()["items"][1]
    row = page.get_by_role("row", name=re.compile("^Dense FP8 TFLOPS"))
    expect(row).to_contain_text(f"{b200['fp8_tflops']:,.0f} (model-labelled) {b200['ratios']['fp8_tflops']:.3g}×")
    expect(page.get_by_role("img", name=re.compile("^Dense FP8: NVIDIA H100.*NVIDIA B200"))).to_be_visible()


def test_ticked_rows_are_compared(open_page):
    page = open_page("/facilities?country=NO&sort=-gpu_count")
    for name in ("Cell 299", "Cell 298"):
        page.get_by_label(f"Compare {name}").check()
    page.get_by_role("button", name="Compare the ticked").click()
    expect(page.get_by_role("row", name=re.compile("^Accelerators 300"))).to_contain_text("299 0.997×")


@pytest.mark.parametrize("scripts", [True, False])
def test_the_uk_is_filtered_and_downloaded_as_csv(open_page, scripts):
    page = open_page("/facilities", java_script_enabled=scripts)
    page.get_by_label("Country").select_option(label="United Kingdom")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_url(re.compile("country=GB"))
    shown = page.locator("td.is-entity > a").all_inner_texts()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == shown
    assert {row["country"] for row in rows} == {"GB"}


@pytest.mark.parametrize("scripts", [True, False])
def test_a_sparql_example_runs_and_then_breaks_at_its_line(open_page, scripts):
    page = open_page("/query", java_script_enabled=scripts)
    page.get_by_role("link", name="Which accelerators do the most arithmetic per watt?").click()
    expect(page.get_by_role("region", name="Results")).to_contain_text("NVIDIA B200")
    editor = page.get_by_role("textbox", name="Query")
    lines = editor.input_value().splitlines()
    broken = next(number for number, line in enumerate(lines) if "ORDER BY" in line)
    lines[broken] = lines[broken].replace("ORDER BY", "ODRER BY")
    editor.fill("\n".join(lines))
    editor.press("Control+Enter") if scripts else page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("alert")).to_contain_text(f"line {broken + 1},")
    expect(page.locator(".faulty mark")).to_contain_text("ODRER BY")
    assert editor.input_value().splitlines() == lines


@pytest.mark.parametrize("scripts", [True, False])
def test_the_question_stays_while_paging_and_a_new_text_starts_afresh(open_page, scripts):
    page = open_page("/query?example=largest-facilities", java_script_enabled=scripts)
    page.get_by_label("Only facilities in these countries").fill("Norway")
    page.get_by_role("button", name="Ask").click()
    page.wait_for_url(re.compile("country=Norway"))
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text(f"101–200 of {CROWD}")
    expect(page.locator(".heading")).to_contain_text(
        re.compile(r"Which current facilities are the largest\?.*not a census", re.DOTALL)
    )
    expect(page).to_have_url(re.compile(r"\?example=largest-facilities&.*country=Norway&offset=100$"))
    page.get_by_role("textbox", name="Query").fill("SELECT ?c { ?c a ckg:Cluster }")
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


def test_a_running_query_shows_it(open_page):
    page = open_page("/query")
    page.evaluate("addEventListener('submit', (event) => event.preventDefault())")  # As if the reply never came.
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#running")).to_have_text(re.compile(r"Running… \d+ s"))


def test_a_query_too_long_for_an_address_is_posted_and_paged(open_page):
    page = open_page("/query")
    page.get_by_role("textbox", name="Query").fill(f"# {'x' * 70_000}\nSELECT ?c {{ ?c a ckg:Cluster }}")
    page.get_by_role("button", name="Run").click()
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("101–200 of")


def test_a_facility_whose_name_is_html_stays_text(open_page):
    page = open_page("/facilities?country=GB")
    page.get_by_role("link", name=HOSTILE, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE)
    assert page.title().startswith(HOSTILE)
    expect(page.locator(".stop.subject")).to_have_attribute("aria-label", HOSTILE)
    expect(page.locator("main img, body script")).to_have_count(0)


def test_pages_fit_a_phone_and_follow_dark(open_page, site):
    page = open_page("/", viewport={"width": 360, "height": 700})
    paint = "getComputedStyle(document.querySelector('.chart .line path')).stroke"
    light = page.evaluate(paint)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(paint) != light
    paths = ("/totals", "/id/Isambard-AI phase 2", "/impact?id=tsmc", "/compare?id=H100&id=B200&id=Hive", "/quality")
    for path in ("/", *paths, "/query"):
        assert path == "/" or page.goto(site + path).ok
        assert page.evaluate(CUT_OFF) == [], path


def test_the_api_docs_render_offline(open_page):
    expect(open_page("/docs").locator(".opblock-summary-path[data-path='/api/v1/facilities']")).to_be_visible()
