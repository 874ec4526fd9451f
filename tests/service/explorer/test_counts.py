"""On the real data, a count leads to a list of that size, or to one that says why not."""

import random

import httpx
import pytest

from tests.service.explorer.counts import Count, Crawl
from tests.service.explorer.pages import Reader
from tests.serving import serving

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def real(full_store):
    with serving(full_store) as url, httpx.Client(base_url=url, timeout=60, follow_redirects=True) as client:
        yield client


def test_a_sample_of_each_sort_of_count_leads_to_as_many(real):
    crawl, by_sort, chance = Crawl(real), {}, random.Random(17)
    for count in crawl.counts([*crawl.pages(most=1), "/totals?by=accelerator", "/id/nvidia"]):
        by_sort.setdefault(count.sort, []).append(count)
    assert {"totals", "facilities", "quality", "terms", "id", "chokepoints"} <= {sort[0] for sort in by_sort}
    sample = [count for counts in by_sort.values() for count in chance.sample(counts, min(2, len(counts)))]
    assert [*filter(None, map(crawl.fault, sample))] == []


def test_the_crawl_tells_a_family_from_its_row_in_the_totals(real):
    crawl = Crawl(real)
    (row,) = (c for c in crawl.counts(["/totals?by=accelerator&kind=cluster"]) if c.href.endswith("nvidia-a100"))
    assert (row.number, crawl.fault(row)) == (67, None)
    assert crawl.fault(Count("", 67, "/facilities?kind=cluster&accelerator=A100"))


def test_what_seemed_empty_is_not(real):
    read = Reader(real)
    assert "of 171" in read("/facilities", kind="cluster", status="planned").text
    owned = read("/facilities", kind="site", owner="OpenAI")
    assert "OpenAI Stargate Abilene" in read(owned.href("19 sites")).text
    planned = read("/id/site-meta-hyperion").text
    assert "No source names" not in planned
    assert "Projected for it: NVIDIA" in planned


def test_the_current_clusters_without_power_are_those_that_the_total_lacks(real):
    gaps = real.get("/api/v1/checks?severity=gap&property=power_mw&kind=cluster&current=true").json()
    assert gaps["total"] == real.get("/api/v1/totals").json()["sum"]["missing"]["power_mw"] == 60


@pytest.mark.parametrize(
    ("q", "first"), [("Isambard", "Isambard-AI phase 2"), ("GPT4", "GPT-4 ("), ("Frontier supercomputer", "Frontier")]
)
def test_search_puts_the_likely_one_first(real, q, first):
    assert real.get("/api/v1/search", params={"q": q}).json()["items"][0]["name"].startswith(first)
