"""The pages over the published data sets."""

import random
import re

import httpx
import pytest
from playwright.sync_api import expect

from computekg.service.explorer.wording import in_plain_words
from tests.service.explorer.counts import Count, Crawl
from tests.service.explorer.pages import Html, Reader
from tests.service.explorer.why_links import fault, pages_with_paths, paths_on
from tests.serving import serving

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site(full_store):
    with serving(full_store) as url:
        yield url


@pytest.fixture(scope="module")
def client(site):
    with httpx.Client(base_url=site, timeout=60, follow_redirects=True) as client:
        yield client


@pytest.fixture(scope="module")
def read(client):
    return Reader(client)


def test_the_home_page_leads_with_the_stock_and_dates_its_samples(read):
    text = read("/").text
    assert "delivered by 31 Dec 2025 20.9M H100 equivalents An estimate, between 16.2M and 27.2M" in text
    assert re.search(r"77 sites data through . Aug 2026 .* 26\.4% .* 452 clusters data through 22 Jul 2025", text)
    assert "12,069,182" in text
    assert "940,850" not in text
    assert "starter catalogue:" not in text
    assert "CC BY 4.0" in text


@pytest.mark.parametrize("path", ["/facilities", "/totals", "/impact", "/chokepoints"])
def test_a_form_opens_on_the_newest_kind(read, path):
    assert "site" in [option["value"] for option in read(path).all("option") if "selected" in option]


def test_a_chart_follows_the_grouping_and_the_dates(read):
    def drawn(**given):
        return read("/totals", kind="site", **given).all("svg", "chart")[0]["aria-label"]

    assert drawn(by="country").startswith("United States from ")
    lines = drawn(by="user", **{"from": "2025", "to": "2026-06"}).split("; ")
    points = read.client.get("/api/v1/series?kind=site&by=user&from=2026-06&to=2026-06&step=quarter").json()["items"]
    last = next(point["h100_equivalents"] for point in points if point["name"] == "OpenAI")
    assert re.fullmatch(rf"OpenAI from [\d,]+ on 31 Mar 2025 to {last:,.0f} on 30 Jun 2026", lines[0])
    assert len(lines) == 6
    caution = read.client.get("/api/v1/series?kind=site&by=user&from=2022&step=quarter").json()["coverage"]["note"]
    shown = read("/totals", kind="site", by="user").text
    assert [sentence for sentence in in_plain_words(caution, {}).split(". ") if sentence not in shown] == []
    assert "Chart from: should be a date" in read("/totals", **{"from": "soon"}).text


def test_projections_and_doubts_are_marked_where_the_figure_is(read):
    site = read("/id/OpenAI Stargate Abilene")
    assert {"line observed", "line projected"} <= {group["class"] for group in site.all("g", "line")}
    assert "hardware owned by Oracle" in site.text
    assert "OpenAI Stargate Abilene projected" in read("/facilities", kind="site", as_of="2028").text
    assert "OpenAI Stargate Abilene projected" not in read("/facilities", kind="site").text
    rows = read.client.get("/api/v1/facilities?kind=site&user=OpenAI").json()["items"]
    doubted = next(row for row in rows if row["user_confidences"][0] != "confident")
    marked = f"{doubted['users'][0]} {doubted['user_confidences'][0]}"
    assert marked in read("/facilities", kind="site", user="OpenAI").text
    assert marked in read(f"/id/{doubted['id']}").text.partition("Facts")[0]
    assert marked in read("/compare", id=[doubted["id"], rows[0]["id"]]).text


def test_a_sum_says_what_it_owes_to_model_labelled_links(read):
    whole, sourced = (
        read.client.get(f"/api/v1/impact/tsmc?kind=site&evidence={evidence}").json() for evidence in ("any", "sourced")
    )
    count, kept = whole["affected"]["count"], sourced["affected"]["count"]
    assert f"{count} ({count - kept} model-labelled)" in read("/id/tsmc").text
    share = sourced["supply"]["lost"]["h100_equivalents"] / sourced["supply"]["total"]["h100_equivalents"]
    ranking = read("/chokepoints", kind="site").text
    assert f"TSMC Organisation 86.6% ({share:.1%} on sourced links)" in ranking
    assert re.search(r"CUDA Technology \S+ \(all model-labelled\)", ranking)
    assert "Entergy model-labelled" not in read("/id/site-meta-hyperion").text


def test_a_buildout_sets_what_is_built_against_its_pledge(read):
    row = read.client.get("/api/v1/entities/Stargate").json()
    built = row["power_mw"] / row["target_power_mw"]
    assert (
        f"Facility power: {built:.1%} of the pledge is built Built {row['power_mw']:,.0f} MW"
        in read("/id/Stargate").text
    )


def test_the_stock_has_its_range_and_its_history(read):
    page = read("/stock")
    assert "Google 24.1% 5,049,814 4,038,585 6,127,987" in page.text
    assert "to 5,049,814 on 31 Dec 2025" in page.all("svg", "chart")[0]["aria-label"]


def test_a_sample_of_why_links_confirms_the_paths_beside_them(read):
    chance = random.Random(17)
    addresses = [address for listed in pages_with_paths(read.client) for address in chance.sample(listed, 12)]
    addresses += [
        "/impact?id=Taiwan&kind=site&as_of=2028&since=2026-08-07",
        "/impact?id=Micron&also=SK+Hynix&also=Samsung",
    ]
    found = [list(paths_on(read.client, address)) for address in addresses]
    sample = [shown for paths in found for shown in chance.sample(paths, min(4, len(paths)))]
    assert len(sample) > 60
    assert list(filter(None, (fault(read.client, shown) for shown in sample))) == []
    assert Html(read.follow(f"/why?{sample[-1].query}")).status == 200


def test_a_what_if_on_the_sites(open_page, read):
    page = open_page("/")
    page.get_by_role("link", name="What if", exact=True).click()
    page.get_by_label("If this is lost").fill("Taiwan")
    page.get_by_role("button", name="Show impact").click()
    expect(page.get_by_role("region", name="What stops now")).to_contain_text(re.compile(r"Stops\s+none"))
    lost = page.get_by_role("region", name="What can't be replaced")
    expect(lost).to_contain_text("86.6% (11.1M)")
    expect(page.get_by_role("region", name="world's stock")).to_contain_text("93.0%")
    page.get_by_role("link", name="Keep to sourced links").click()
    sourced = read.client.get("/api/v1/impact/Taiwan?kind=site&evidence=sourced").json()["supply"]["lost"]
    any_evidence = read.client.get("/api/v1/impact/Taiwan?kind=site").json()["supply"]["lost"]
    moved = any_evidence["h100_equivalents"] - sourced["h100_equivalents"]
    expect(page.locator("#evidence")).to_contain_text(f"took out {moved:,.0f} H100 equivalents of what can't be")
    page.get_by_role("row", name=re.compile("^Colossus 2")).get_by_role("link", name="why?").click()
    facts = page.get_by_role("region", name="Stated facts")
    expect(facts).to_contain_text("TSMC based in Taiwan")
    facts.get_by_role("link", name="epoch-data-centers").click()
    expect(page).to_have_url(re.compile("/sources#source-epoch-data-centers$"))


def test_a_sample_of_each_sort_of_count_leads_to_as_many(client):
    crawl, by_sort, chance = Crawl(client), {}, random.Random(17)
    for count in crawl.counts([*crawl.pages(most=1), "/totals?by=accelerator", "/id/nvidia"]):
        by_sort.setdefault(count.sort, []).append(count)
    assert {"totals", "facilities", "quality", "terms", "id", "chokepoints"} <= {sort[0] for sort in by_sort}
    sample = [count for counts in by_sort.values() for count in chance.sample(counts, min(2, len(counts)))]
    assert [*filter(None, map(crawl.fault, sample))] == []


def test_the_crawl_tells_a_family_from_its_row_in_the_totals(client):
    crawl = Crawl(client)
    (row,) = (c for c in crawl.counts(["/totals?by=accelerator&kind=cluster"]) if c.href.endswith("nvidia-a100"))
    assert (row.number, crawl.fault(row)) == (67, None)
    assert crawl.fault(Count("", 67, "/facilities?kind=cluster&accelerator=A100"))


def test_what_seemed_empty_is_not(read):
    assert "of 171" in read("/facilities", kind="cluster", status="planned").text
    owned = read("/facilities", kind="site", owner="OpenAI")
    assert "OpenAI Stargate Abilene" in read(owned.href("19 sites")).text
    for path, asked in (("/chokepoints", {}), ("/impact", {"id": "tsmc"})):
        assert re.search(
            r"OpenAI runs on \d clusters? ; 19 sites", read(path, kind="site", owner="OpenAI", **asked).text
        )
    elsewhere = read("/impact", id="Frontier", kind="cluster").text.partition("What stops now")[0]
    assert re.search("not proof of safety.* 1 among HPC systems", elsewhere)
    planned = read("/id/site-meta-hyperion").text
    assert "No source names" not in planned
    assert "Projected for it: NVIDIA" in planned
    assert "projected 2,262 MW by 1 Jan 2028" in planned


def test_the_current_clusters_without_power_are_those_that_the_total_lacks(client):
    gaps = client.get("/api/v1/checks?severity=gap&property=power_mw&kind=cluster&current=true").json()
    assert gaps["total"] == client.get("/api/v1/totals").json()["sum"]["missing"]["power_mw"] == 60


@pytest.mark.parametrize(
    ("q", "first"),
    [
        ("Isambard", "Isambard-AI phase 2"),
        ("GPT4", "GPT-4 ("),
        ("Frontier supercomputer", "Frontier"),
        ("B200 chip", "NVIDIA B200"),
        ("Fairwater data center", "Microsoft Fairwater"),
    ],
)
def test_search_puts_the_likely_one_first(client, q, first):
    assert client.get("/api/v1/search", params={"q": q}).json()["items"][0]["name"].startswith(first)
