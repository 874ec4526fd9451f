"""The pages over the example estate, with a tag before it and one after."""

import re
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect

import computekg
from computekg.analysis.estate_tree import MOST_LEAVES
from docs.screenshot import take_screenshot
from tests.needs import CHECKOUT
from tests.service.explorer.pages import Html, Reader
from tests.service.explorer.why_links import fault, paths_on
from tests.serving import serving

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)

RACKS = MOST_LEAVES + 20
BARN = "\n".join(
    [
        "name,kind,part_of,gpu_count,powered_by,status",
        "Barn,site,,,,",
        "Spur,feed,Barn,,,",
        "Spare,pdu,Bay 0,,,offline",
        *(f"Bay {n},rack,Barn,,," for n in range(RACKS)),
        *(f"sled-{n},node,Bay {n},8,{'Spur' if n >= RACKS - 3 else ''}," for n in range(RACKS)),
    ]
)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example-estate")
    graph = computekg.open(folder / "store")
    graph.init()
    graph.tag("before")
    graph.ingest(CHECKOUT / "examples/estate", source="estate")
    graph.tag("after")
    (folder / "barn.csv").write_text(BARN, encoding="utf-8")
    graph.ingest(folder / "barn.csv", CHECKOUT / "examples/corrections/teardown.csv")
    with serving(folder / "store") as url:
        yield url


@pytest.fixture(scope="module")
def read(site):
    with httpx.Client(base_url=site, timeout=60, follow_redirects=True) as client:
        yield Reader(client)


def _fates(page):
    return dict(cell["title"].split(". ")[0].split(": ") for cell in page.all("a", "cell"))


@pytest.mark.parametrize("scripts", [True, False])
def test_a_what_if_on_the_estate(open_page, scripts):
    page = open_page("/impact?at=after", java_script_enabled=scripts, viewport={"width": 390, "height": 800})
    page.get_by_role("region", name="Single points of failure").get_by_role("link", name="UPS East").click()
    stops = page.get_by_role("region", name="What stops now")
    expect(stops).to_contain_text(re.compile(r"Stops\s+20.0% \(8\)\s+At risk\s+60.0% \(24\)"))
    expect(page.get_by_role("region", name="R02").get_by_role("link", name="borealis-4: stops")).to_be_visible()
    expect(page.locator("#overloads")).to_contain_text("UPS West would carry 43 kW without UPS East")
    page.get_by_label("and", exact=True).fill("UPS West")
    page.get_by_role("button", name="Show impact").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("If UPS East and UPS West are lost")
    expect(stops).to_contain_text(re.compile(r"Stops\s+80.0% \(32\)"))
    expect(page.locator("#overloads")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    training = page.get_by_role("region", name="Services").get_by_role("row", name=re.compile("^Training"))
    expect(training).to_contain_text("100.0%")
    training.get_by_role("link", name="why?").click()
    expect(page.get_by_role("region", name="Stated facts")).to_contain_text("Training depends on Borealis")
    expect(page.locator("#tag")).to_contain_text("after")


def test_the_readme_picture_is_made_and_small(browser, site, tmp_path):
    take_screenshot(browser, site, picture := tmp_path / "explorer.png")
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert 30_000 < picture.stat().st_size < 250_000


def test_public_clusters_stay_out_of_an_estates_answer(read):
    page = read("/impact", id="UPS East")
    assert "Of 40 accelerators in your 2 clusters" in page.text
    assert read.follow(page.href("JSON")).json()["outage"]["total"]["gpu_count"] == 40
    supplier = read("/impact", id="tsmc")
    assert not supplier.all("figure", "estate")
    own = Html(read.follow(supplier.href("2 of your own clusters")))
    assert _fates(own)["douro-1"] == "can't be replaced"
    assert "Services hit: 2 Name Can't be replaced" in own.text


@pytest.mark.parametrize("targets", [["UPS East"], ["Pump 1"], ["Pump 1", "Pump 2"], ["Left 1", "Street Supply"]])
def test_the_tree_and_the_why_links_agree_with_the_answer(read, targets):
    asked = {"id": targets[0], "also": targets[1:], "kind": "component", "limit": 100}
    page = read("/impact", **asked)
    items = read.follow(page.href("JSON")).json()["items"]
    told = {i["name"]: "stops" if i["outage_lost"] else "at risk" for i in items if re.fullmatch(r"\w+-\d", i["name"])}
    assert told
    # Porto states no network and no cooling.
    told = {"douro-1": "unknown", "douro-2": "unknown"} | told
    assert {name: fate for name, fate in _fates(page).items() if "-" in name and fate != "not reached"} == told
    paths = list(paths_on(read.client, f"/impact?{urlencode(asked, doseq=True)}"))
    assert paths
    assert list(filter(None, (fault(read.client, shown) for shown in paths))) == []


def test_of_a_crowd_the_worst_hit_are_drawn_and_the_rest_counted(read):
    page = read("/impact", id="Spur", kind="site", source="barn")
    fates, last = _fates(page), RACKS - 1
    assert {name for name, fate in fates.items() if fate == "stops"} == {
        f"sled-{last - 2}",
        f"sled-{last - 1}",
        f"Bay {last}",
    }
    assert len(fates) == MOST_LEAVES + 2
    assert f"Of {RACKS + 1 - 2 - MOST_LEAVES} more: 19 unknown" in page.text
    closed = next(cell for cell in page.all("a", "cell") if cell["title"].startswith(f"Bay {last}:"))
    assert _fates(Html(read.follow(closed["href"]))) == {f"sled-{last}": "stops"}
    assert "Spare (offline)" in read("/impact", id="Spur", kind="site", source="barn", zoom="Bay 0").text


def test_components_and_services_are_listed_with_the_hazards(read):
    assert "UPS West would carry 43 kW" in read("/components").text
    assert "borealis-4 Node R02 , Borealis 8 14" in read("/components", part_of="R02").text.replace(
        "Borealis , R02", "R02 , Borealis"
    )
    assert "Training Example Labs Borealis" in read("/services").text
    assert "No estate is loaded" in read("/components", at="before").text


def test_equipment_heads_the_single_points_of_failure_however_many_racks_there_are(read):
    page = read("/impact", id="Spur", kind="site", source="barn")
    assert re.search(rf"1 feed Spur 1.8% {RACKS} racks Bay 0 0.6% {RACKS} nodes sled-0 ", page.text)
    assert "1–1 of 1" in Html(read.follow(page.href("1 feed"))).text
    assert read.client.get("/api/v1/chokepoints?component_type=pdu").status_code == 422
    pdus = read.client.get("/api/v1/chokepoints?type=component&component_type=PDU&component_type=ups").json()
    assert [item["name"] for item in pdus["items"]] == ["UPS East", "Left 2"]


def test_a_page_shows_sums_over_parts_and_who_overruled_what(read):
    assert "Accelerators 32 derived: " in read("/id/Borealis").text
    assert "Load 21.5 kW Limit 40 kW" in read("/id/UPS West").text
    chip = read("/id/Ascend 910C")
    assert re.search("Samsung disagrees .*? overruled by teardown ↗ No Samsung stacks", chip.text)
    assert chip.href("teardown ↗") == "https://example.org/teardown"


def test_tags_lead_to_what_changed(read):
    tags = read("/tags")
    changed = Html(read.follow(tags.href("from before")))
    assert "From before to after" in changed.text
    assert re.search(r"Clusters now .*? Change \+2 .*?\+40 .*?Borealis joined", changed.text)
    assert "Nothing changed" in read("/diff", a="after", b="after").text
    assert read("/diff", a="befor").status == 404
    assert read("/diff", limit="many").status == 422


def test_the_catalogue_alone_says_how_to_load_a_figure(read):
    text = read("/", at="before").text
    assert "The world's stock is not loaded. computekg fetch epoch" in text
    assert "No stock is loaded" in read("/stock").text


def test_the_catalogues_sums_say_how_much_of_them_is_model_labelled(read):
    labelled = 63_744 + 44_544 + 37_632 + 2 * 24_576 + 64  # As the catalogue's files have them.
    assert f"439,544 ({labelled:,} model-labelled)" in read("/", at="before").text
    by_owner = read("/totals", by="owner", at="before").text
    assert by_owner.index(" xAI 52.3% 1 unknown") < by_owner.index(" Meta 11.2% 2 (all model-labelled)")
    # Its figures are sourced, but its owner is not.
    assert re.search(r"Innovation 1.2% .{,70} 5,448 \(all model-labelled\)", by_owner)
    assert re.search(r"United Kingdom 1.2% 1 unknown 5 5,448 unknown", read("/totals", at="before").text)
    assert "Oak Ridge NL Frontier model-labelled" in read("/facilities", at="before").text


def test_an_estimate_says_which_of_its_figures_are_model_labelled(read):
    assert "source: NVIDIA B200's dense BF16." in read("/estimate", flop="1e25", accelerator="B200", count=8).text
    assert "Frontier's accelerators." in read("/estimate/failures", facility="Oak Ridge NL Frontier").text
    assert "This rests on" not in read("/estimate", flop="1e25", accelerator="H100", count=8).text
