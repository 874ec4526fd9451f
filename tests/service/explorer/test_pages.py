"""What the pages show, read without a browser."""

import csv
import re
import subprocess
import sys
from urllib.parse import urlsplit

import httpx
import pytest

from computekg.service.explorer.routes import PAGES
from computekg.service.explorer.wording import in_plain_words
from tests.needs import CHECKOUT
from tests.service.explorer.pages import CROWD, HOSTILE, Html, Reader
from tests.serving import serving

pytestmark = pytest.mark.slow

BARE = [*(path for path in PAGES if "{" not in path), "/query", "/terms/ckg:Cluster", "/terms/infra:dependsOn"]
FILLED = [
    "/search?q=isambard",
    "/facilities?kind=site&current=any",
    "/facilities?kind=hpc_system",
    "/totals?by=vendor&as_of=2023",
    "/totals?by=owner&country=NO",
    "/impact?id=tsmc",
    "/impact?id=Hive&also=Cell 3&kind=site",
    "/chokepoints?evidence=sourced",
    "/diff",
    "/impact?id=Taiwan&verdict=unknown",
    "/impact?id=input-euv-lithography-tools&kind=site",
    "/dependencies?id=B200",
    "/why?subject=B200&relation=dependsOn&object=ASML",
    "/compare?id=H100&id=B200",
    "/compare?id=Stargate&id=Hive&id=tsmc",
    "/estimate?flop=1e25&accelerator=B200&count=100",
    "/estimate/failures?facility=Cell 7",
    "/query?example=largest-facilities",
    *(f"/id/{name}" for name in ("tsmc", "B200", "Stargate", "Hive", "Ark", "Taiwan", "cluster-twin")),
    "/id/cluster-xai-colossus-memphis-phase-3",
]


@pytest.mark.parametrize("path", [*BARE, *FILLED])
def test_a_page_is_confined_and_its_links_lead_somewhere(read, path):
    response = read.client.get(path)
    page = Html(response)
    assert page.status == 200
    assert response.headers["content-security-policy"].startswith("default-src 'none'")
    assert "unsafe" not in response.headers["content-security-policy"]
    assert not [tag for tag, own in page.elements if any(name == "style" or name.startswith("on") for name in own)]
    assert not re.search(r"\b(None|nan)\b(?! (is|in|stated))", page.text)
    addresses = [own[name] for _, own in page.elements for name in ("href", "src", "action") if name in own]
    assert [address for address in addresses if not re.match(r"/kg/|#|https?://", address)] == []
    own = [address for address in addresses if address.startswith("/kg/") and "?" in address]
    one_of_each = {(urlsplit(address).path, tuple(re.findall(r"(\w+)=", address))): address for address in own}
    assert [address for address in one_of_each.values() if read.follow(address).status_code != 200] == []


def test_every_page_is_in_the_manual():
    manual = (CHECKOUT / "docs/explorer.md").read_text()
    assert [path for path in (*PAGES, "/query", "/id/{id}") if f"`{path.replace(':path', '')}`" not in manual] == []


def test_an_empty_store_has_every_page_and_says_how_to_fill_it(shared_store):
    with serving(shared_store("explorer-empty-store", empty=True)) as url, httpx.Client(base_url=url) as client:
        read = Reader(client)
        assert [path for path in (*BARE, "/query?example=dependencies-of") if read(path).status != 200] == []
        assert "This graph has nothing called tsmc" in read("/query?example=facilities-depending-on").text
        assert "The graph is empty." in read("/").text
        assert "computekg fetch epoch" in read("/facilities").text


def test_a_total_shows_rests_figure_with_its_coverage(read):
    reply = read.client.get("/api/v1/totals", params={"by": "country"}).json()
    text = read("/totals").text
    total, lacking = reply["sum"]["gpu_count"], reply["sum"]["missing"]["gpu_count"]
    assert f"{total:,} (195,136 model-labelled) unknown for {lacking}" in text
    assert in_plain_words(reply["coverage"]["note"], {}) in text
    assert f"{reply['coverage']['other_kinds']['site']['count']} sites" in text


def test_paging_and_sorting_keep_the_filters(read):
    first = read("/facilities", country="NO", as_of="2021")
    assert f"1–50 of {CROWD * 2 // 5}" in first.text
    assert "51–100 of" in Html(read.follow(first.href("Next"))).text
    by_name = Html(read.follow(first.href("Name")))
    assert [link["text"] for link in by_name.all("a") if link.get("text", "").startswith("Cell")][:2] == [
        "Cell 0",
        "Cell 1",
    ]


def test_the_json_is_of_the_page_and_the_csv_of_every_row(read):
    page = read("/facilities", country="NO", sort="-gpu_count", offset=50)
    assert read.follow(page.href("JSON")).json()["items"][0]["name"] == "Cell 249"
    assert len(list(csv.DictReader(read.follow(page.href("CSV")).text.splitlines()))) == CROWD


def test_sparql_is_offered_only_where_it_asks_the_same(read):
    assert "Cell 299" in Html(read.follow(_sparql(read, country="NO"))).text
    assert _sparql(read, country="NO", as_of="2021") is None


def _sparql(read, **filters):
    return next((link["href"] for link in read("/facilities", **filters).all("a") if "example=" in link["href"]), None)


def test_empty_fields_are_ignored(read):
    assert read("/facilities", country="NO", owner="", as_of=" ").text == read("/facilities", country="NO").text


@pytest.mark.parametrize(
    ("path", "name", "value", "message"),
    [
        ("/facilities", "as_of", "soon", "should be a date"),
        ("/facilities", "min_cores", "many", "Cores, at least: should be a number"),
        ("/facilities", "sort", "size", "no field 'size'"),
        ("/totals", "owner", "Acmee", "Did you mean: Acme"),
        ("/quality", "severity", HOSTILE[:40], HOSTILE[:40]),
        ("/estimate", "flop", "-1", "greater than 0"),
    ],
)
def test_a_bad_parameter_is_named_beside_its_box(read, path, name, value, message):
    page = read(path, **{name: value})
    assert page.status == 422
    assert message in page.text
    assert [own["name"] for _, own in page.elements if "aria-invalid" in own] == [name]


def test_a_filter_with_no_box_of_its_own_gets_one(read):
    boxes = read("/facilities?max_gpu_count=5&owner=Acme&owner=xAI").all("input")
    assert {("max_gpu_count", "5"), ("owner", "Acme"), ("owner", "xAI")} <= {(b["name"], b.get("value")) for b in boxes}


def test_an_ambiguous_name_in_a_form_offers_each_choice(read):
    page = read("/dependencies", id="Twin", evidence="sourced")
    assert page.status == 409
    assert page.href("Twin") == "/kg/dependencies?id=cluster-twin&evidence=sourced"


def test_impact_shows_three_verdicts_and_marks_model_labelled_links(read):
    reply = read.client.get("/api/v1/impact/tsmc").json()
    page = read("/impact", id="tsmc")
    counts = re.findall(r"(?:Affected|Other suppliers|Unknown) ([\d,]+) ", page.text)
    assert counts == [f"{reply[verdict]['count']:,}" for verdict in ("affected", "other_suppliers", "unknown")]
    assert page.all("span", "step") and page.all("span", "labelled")
    assert not read("/impact", id="tsmc", evidence="sourced").all("span", "labelled")


def test_an_estimate_shows_its_result_and_assumptions(read):
    text = read("/estimate/scaling", days=100, serial_days=5, machines=10).text
    assert "Duration 14.5 days Speedup 6.9 × Efficiency 69.0%" in text
    assert "the serial part takes as long" in text


def test_a_users_own_classes_are_in_the_tree_even_in_a_cycle(read):
    tree = read("/terms")
    assert {"Raft", "Float"} <= {link.get("text") for link in tree.all("a")}
    barge = Html(read.follow(tree.href("Barge <b>")))
    assert "A site that floats." in barge.text
    assert "Every Barge <b> is a Site ." in barge.text
    assert "1 instance Ark" in barge.text


def test_findings_narrow_by_severity_and_source(read):
    total = read.client.get("/api/v1/checks", params={"severity": "gap", "source": "estate"}).json()["total"]
    assert f"1–50 of {total:,}" in read("/quality", severity="gap", source="estate").text


@pytest.mark.parametrize(
    ("query", "status", "shown"),
    [
        ("ASK { id:tsmc a ckg:Organization }", 200, "answer true"),
        ("CONSTRUCT WHERE { id:tsmc ckg:basedIn ?c }", 200, "TSMC ckg:basedIn Taiwan"),
        ('SELECT ?a ?b { VALUES (?a ?b) { ("one\\ntwo" UNDEF) (1234567.0 2025) } }', 200, "1,234,567 2025 1–2 of 2"),
        ("SELECT ?a { VALUES ?a { UNDEF UNDEF } }", 200, "unknown unknown 1–2 of 2"),
        ("SELECT * {}", 200, "of 1 row"),
        ("SELECT * { ?s a ckg:Nothing }", 200, "No rows"),
        ("INSERT DATA { id:a id:b id:c }", 403, "not a query"),
    ],
)
def test_the_editor_shows_every_form_of_result(read, query, status, shown):
    page = read("/query", query=query)
    assert (page.status, shown in page.text) == (status, True), page.text


def test_the_editor_shows_a_hint(read):
    assert "Did you mean ckg:Cluster?" in read("/query", query="SELECT * { ?c a ckg:Clustr }").text


def test_results_link_entities_and_web_addresses_only(read):
    values = 'id:tsmc <javascript:alert(1)> "javascript:alert(2)"^^xsd:anyURI "</textarea><script>"'
    page = read("/query", query=f"SELECT ?x {{ VALUES ?x {{ {values} }} }}")
    assert page.href("TSMC") == "/kg/id/tsmc"
    assert not [link for link in page.all("a") if link["href"].startswith("javascript")]
    assert len(page.all("script")) == 1


def test_a_query_that_can_change_is_not_cached(read):
    assert (
        read.client.get("/query", params={"query": "SELECT (RAND() AS ?r) {}"}).headers["cache-control"] == "no-store"
    )


def test_the_service_starts_without_the_drawing_libraries():
    code = "import sys, computekg.service.app; print({'leather', 'fast_sugiyama'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
