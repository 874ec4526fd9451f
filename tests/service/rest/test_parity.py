"""Each shipped stored query gives what REST gives for the same question, on the real data and the catalogue."""

import re
from collections import Counter
from itertools import pairwise

import pytest
from pytest import approx

from tests.needs import CHECKOUT
from tests.queries.running import QUERIES

pytestmark = pytest.mark.slow

CASES = {}
NO_REST_ANSWER = {
    "accelerators-under-export-control": "no route gives verdicts; the build decides them, once",
    "export-control-exposure": "no route gives verdicts; its sums over all verdicts are held below",
    "export-control-thresholds": "no route gives a rule's clauses",
    "national-programmes": "no route lists programmes",
    "possible-duplicates": "no route lists pairs of records",
    "power-deals": "no route lists deals",
    "single-points-of-failure": "the public data has no components; test_loss.py holds the two equal on an estate",
    "software-stack": "no route lists software",
    "sovereignty-and-safeguards": "no route lists concepts",
    "uk-compute-tiers": "no route lists tiers",
}
KINDS = [{"kind": kind} for kind in ("cluster", "site", "hpc_system")]
PLACES = [*KINDS, {"kind": "cluster", "country": ["US", "DE"]}, {"kind": "hpc_system", "country": "EU"}]
SUMS = "count h100_equivalents power_mw " + " ".join(
    f"missing_{f}=missing.{f}" for f in ("h100_equivalents", "power_mw")
)
SIZES = "gpu_count power_mw h100_equivalents"
OBSERVED = "power_mw it_power_mw h100_equivalents capital_cost_usd"


def case(name, columns, *arguments):
    """Registers a function from the query's arguments to REST's rows. `a=b.c` is the query's `a` and REST's `b.c`."""

    def register(rest):
        CASES[name] = (rest, [(pair.partition("=")[0], pair.rpartition("=")[2]) for pair in columns.split()], arguments)
        return rest

    return register


def items(api, route, **params):
    reply = api.ask(route, limit=10_000, **params)
    assert reply["total"] == len(reply["items"])
    return reply["items"]


def counted(api, **filters):
    return [row for row in items(api, "facilities", **filters) if not row["left_out_of_totals"]]


def facts(api, entity, name):
    return [fact for fact in api.ask(f"entities/{entity}")["facts"] if fact["property"] == name and fact["preferred"]]


case("capacity-by-country", f"country=key name {SUMS}", *KINDS)(
    lambda api, **a: items(api, "totals", by="country", **a)
)
case("capacity-by-owner", f"id=key name {SUMS} low_h100_equivalents=low.h100_equivalents", *PLACES)(
    lambda api, **a: items(api, "totals", by="owner", **a)
)
case("capacity-by-user", f"id=key name {SUMS} low_h100_equivalents=low.h100_equivalents", *KINDS)(
    lambda api, **a: items(api, "totals", by="user", **a)
)
case("largest-facilities", f"id name country rmax_tflops {SIZES}", *PLACES)(counted)
case(
    "compare-facilities",
    f"id kind status country it_power_mw h100_equivalents_per_mw {SIZES}",
    {"facility": ["Colossus 1", "Isambard-AI"]},
)(lambda api, facility: items(api, "compare", id=facility))
case(
    "compare-accelerators",
    "id name memory_gb memory_bandwidth_tb_s tdp_w bf16_tflops fp8_tflops fp4_tflops fp8_tflops_per_watt",
    {"accelerator": ["H100", "B200", "TPU v7", "A100", "Trainium2"]},
)(lambda api, accelerator: items(api, "compare", id=accelerator))
case("cluster-phases", f"id operational_since=date {SIZES}", {"cluster": "xAI Colossus Memphis Phase 2"})(
    lambda api, cluster: items(api, f"timeline/{cluster}")
)
case("largest-training-runs", "id name training_flop release_date", {"min_flop": 1e24})(
    lambda api, min_flop: items(api, "models", min_training_flop=min_flop)
)
case(
    "models-by-hardware",
    "id release_date training_flop training_chips=hardware_count",
    {"accelerator": ["H100", "TPU v4"]},
)(lambda api, **a: items(api, "models", **a))
case(
    "concentrated-inputs",
    "id provider=top_provider share_percent=top_share_percent year",
    {"min_share": 90},
    {"min_share": 60},
)(lambda api, min_share: items(api, "inputs", min_top_share_percent=min_share))
case("input-providers", "id name share_percent year", {"input": "input-deposition-tools"})(
    lambda api, input: api.ask(f"entities/{input}")["providers"]
)
case("disagreements", "id=entity property source message", {})(
    lambda api: items(api, "checks", severity="disagreement")
)
for _by, _key in (("owner", "name"), ("vendor", "id=key name"), ("accelerator", "name")):
    case(f"stock-by-{_by}", f"{_key} h100_equivalents low high gpu_count", {}, {"on": "2024-08-15"})(
        lambda api, on=None, by=_by: items(api, "stock", by=by, as_of=on)
    )


@case("site-timeline", f"date projected {OBSERVED}", {"site": "Colossus 1"}, {"site": "Stargate Abilene"})
def _site_timeline(api, site):
    """REST also has the days on which only the chips change."""
    days = {row["date"] for row in items(api, "queries/site-timeline", site=site)}
    return [
        row
        for before, row in pairwise([{}, *items(api, f"timeline/{site}")])
        if row["date"] in days or any(row[field] != before.get(field) for field in OBSERVED.split())
    ]


@case("model-labelled-links", "id relation", {"target": "globalfoundries"})
def _model_labelled(api, target):
    (made,) = (links for links in api.ask(f"entities/{target}")["linked_from"] if links["property"] == "fabricatedBy")
    assert made["total"] == len(made["items"])
    return [
        chip | {"relation": "fabricatedBy"}
        for chip in made["items"]
        if {fact["source"] for fact in facts(api, chip["id"], "fabricatedBy") if fact["value_id"] == target}
        == {"catalogue-model-labelled"}
    ]


@case("chips-by-accelerator", "id=key name facilities=count chips=gpu_count missing_chips=missing.gpu_count", *PLACES)
def _chips(api, **filters):
    return [row for row in items(api, "totals", by="accelerator", **filters) if row["key"]]


@case("facilities-with-unknown-chips", f"id country {SIZES}", {"kind": "cluster"}, {"kind": "site", "country": "US"})
def _unknown_chips(api, **filters):
    return [row for row in counted(api, **filters) if not row["chips"]]


@case("missing-values", "field facilities missing", *KINDS)
def _missing(api, kind):
    rows, named = counted(api, kind=kind), {"accelerator": "chips", "owner": "owners"}
    fields = (*SIZES.split(), "accelerator", "interconnect", "country", "owner", "operational_since")
    lacking = {field: sum(row[named.get(field, field)] in (None, []) for row in rows) for field in fields}
    return [{"field": field, "facilities": len(rows), "missing": count} for field, count in lacking.items()]


@case("efficient-supercomputers", "id country rmax_tflops power_mw rank", {"country": "DE"})
def _efficient(api, country):
    return [
        row
        for row in items(api, "facilities", kind="hpc_system", country=country)
        if facts(api, row["id"], "gflopsPerWatt")
    ]


@case("planned-clusters", f"id certainty country {SIZES}", {"certainty": ["confirmed", "unlikely"]})
def _planned(api, certainty):
    rows = items(api, "facilities", status="planned", current="any", certainty=certainty)
    return [row for row in rows if not facts(api, row["id"], "supersededBy")]


@case("power-by-energy-supplier", "id count power_mw", {"kind": "site"})
def _energy(api, kind):
    sites = {}
    for site in counted(api, kind=kind):
        for firm in [fact["value_id"] for fact in facts(api, site["id"], "energyFrom")] or [None]:
            sites.setdefault(firm, {})[site["id"]] = site["power_mw"]
    return [{"id": firm, "count": len(own), "power_mw": sum(own.values())} for firm, own in sites.items()]


@case("site-power-by-country", "country=key sites=count power_mw", {"on": "2025-06-30"}, {"on": "2027-12-31"})
def _site_power(api, on):
    return items(api, "totals", kind="site", by="country", as_of=on)


@case(
    "buildout-progress", "id pledged pledged_usd target_power_mw target_gpu_count sites power_mw capital_cost_usd", {}
)
def _progress(api):
    """The query sums sites alone, where REST falls back on clusters."""
    unbuilt = {"sites": 0, "power_mw": None, "capital_cost_usd": None}
    rows = items(api, "buildouts")
    return [row | ({"sites": row["site_count"]} if row["capacity_kind"] == "site" else unbuilt) for row in rows]


@case("buildout-sites", "id status power_mw power_mw_then", {"buildout": "Stargate", "on": "2027-06-30"})
def _buildout_sites(api, buildout, on):
    then = {row["id"]: row["power_mw"] for row in items(api, "facilities", kind="site", buildout=buildout, as_of=on)}
    now = items(api, "facilities", kind="site", buildout=buildout, current="any")
    return [row | {"power_mw_then": then.get(row["id"])} for row in now]


def _without_families_of(rows, *fields):
    known = [row for row in rows if all(row[field] for field in fields)]
    return [row for row in known if row["id"] not in {other["family_id"] for other in known}]


@case("accelerators-by-efficiency", "id tflops tdp_w tflops_per_watt", {"precision": "fp8"}, {"precision": "bf16"})
def _efficiency(api, precision):
    speed = f"{precision}_tflops"
    rows = _without_families_of(items(api, "accelerators", families=True), speed, "tdp_w")
    return [row | {"tflops": row[speed], "tflops_per_watt": row[f"{speed}_per_watt"]} for row in rows]


@case("accelerators-by-price", "id bf16_tflops price_usd bf16_gflops_per_dollar", {})
def _price(api):
    rows = _without_families_of(items(api, "accelerators", families=True), "bf16_tflops", "price_usd")
    return [row | {"bf16_gflops_per_dollar": 1000 * row["bf16_tflops_per_usd"]} for row in rows]


@case("accelerators-without-foundry", "id name", {})
def _without_foundry(api):
    return [row for row in items(api, "accelerators", families=True) if not row["foundries"]]


@case("training-hardware", "id models", {}, {"since": "2024-01-01"})
def _training_hardware(api, since=None):
    families = {row["id"]: row["family_id"] or row["id"] for row in items(api, "accelerators", families=True)}
    models = items(api, "models", released_from=since)
    trained = Counter(family for model in models for family in {families[chip] for chip in model["accelerator_ids"]})
    return [{"id": family, "models": count} for family, count in trained.items()]


@case("dependencies-of", "id name kind", *({"entity": name} for name in ("Colossus 1", "B200", "buildout-stargate")))
def _dependencies(api, entity):
    return items(api, f"dependencies/{entity}")


@case("shared-dependencies", "id shared_by_all", {"entity": ["Isambard-AI", "TPU v5p"]})
def _shared(api, entity):
    reply = api.ask("compare", id=entity)
    own = [other for item in reply["items"] for other in item["own_dependencies"]]
    return [row | {"shared_by_all": row not in own} for row in (*reply["shared_dependencies"], *own)]


@case("accelerator-suppliers", "id role", {"accelerator": "H100 SXM5"}, {"accelerator": "Ascend 910C"})
def _suppliers(api, accelerator):
    roles = {"designer": "designedBy", "foundry": "fabricatedBy", "memory": "memoryBy", "packager": "packagedBy"}
    return [
        row | {"role": role}
        for role, relation in roles.items()
        for row in items(api, f"dependencies/{accelerator}", relation=relation)
        if all(step["relation"] == "variantOf" for step in row["path"][:-1])
    ]


@case("parts-of", "id name kind", {"whole": "component-nvidia-gb200-nvl72"})
def _parts(api, whole):
    return items(api, f"dependencies/{whole}", relation="hasPart")


@case("downstream-of-input", "id name", {"input": "input-euv-lithography-tools"})
def _downstream(api, input):
    return api.ask(f"impact/{input}")["downstream"]


@case(
    "facilities-depending-on",
    f"id {SIZES}",
    *({"target": t, "kind": k} for t in ("TSMC", "Micron", "H100") for k in ("cluster", "site")),
)
def _dependants(api, target, kind):
    return items(api, f"impact/{target}", kind=kind)


def _by_dependency(api, key_of, **filters):
    """The counted facilities, summed under each key that their dependencies have."""
    sizes = {}
    for facility in counted(api, **filters):
        for key in {key_of(other) for other in items(api, f"dependencies/{facility['id']}")} - {None}:
            sizes.setdefault(key, []).append(facility["h100_equivalents"])
    return [{"key": key, "count": len(own), "h100_equivalents": sum(own)} for key, own in sizes.items()]


@case("capacity-by-supplier", "id=key count h100_equivalents", {"country": "GB"})
def _by_supplier(api, country):
    return _by_dependency(api, lambda other: other["id"] if other["kind"] == "organization" else None, country=country)


@case("foreign-supplier-reliance", "supplier_country=key count h100_equivalents", {"country": "GB"})
def _by_home(api, country):
    homes = {firm["id"]: firm["country"] for firm in items(api, "organizations") if firm["country"] != country}
    return _by_dependency(api, lambda other: homes.get(other["id"]), country=country)


@case("sole-suppliers", "id", {"kind": "cluster"}, {"kind": "site"})
def _sole_suppliers(api, kind):
    rows = items(api, "chokepoints", kind=kind, type="supplier")
    return [row for row in rows if any(amount != 0 for amount in row["supply"]["lost"].values())]


def cell(row, path):
    for step in path.split("."):
        row = row and row[step]
    return row


def in_order(rows):
    return sorted(rows, key=lambda row: [str(value) for value in row if isinstance(value, str | bool | None)])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [(name, arguments) for name, (_, _, each) in CASES.items() for arguments in each],
    ids=lambda value: value if isinstance(value, str) else " ".join(map(str, value.values())),
)
def test_a_stored_query_agrees_with_rest(full, name, arguments):
    rest, columns, _ = CASES[name]
    stored = in_order([row[own] for own, _ in columns] for row in items(full, f"queries/{name}", **arguments))
    expected = in_order([cell(row, path) for _, path in columns] for row in rest(full, **arguments))
    assert stored
    assert stored == [
        [approx(value, abs=1e-6, rel=1e-9) if isinstance(value, float) else value for value in row] for row in expected
    ]


@pytest.mark.parametrize("kind", ["cluster", "site"])
def test_the_verdicts_on_a_country_add_up_to_its_total(full, kind):
    rows = items(full, "queries/export-control-exposure", kind=kind)
    groups = items(full, "totals", kind=kind, by="country")
    for field in ("count", "h100_equivalents", "power_mw"):
        summed = Counter()
        for row in rows:
            summed[row["country"]] += row[field] or 0
        assert summed == approx({group["key"]: group[field] or 0 for group in groups}, abs=1e-6, rel=1e-9)


def test_every_stored_query_has_a_parity_case_or_a_reason():
    assert sorted([*CASES, *NO_REST_ANSWER]) == sorted(QUERIES)


def test_pages_name_only_stored_queries_that_have_a_parity_case():
    pages = [path for path in (CHECKOUT / "service/explorer").rglob("*") if path.suffix in (".py", ".html")]
    named = {word for path in pages if path.stem != "editor" for word in re.findall(r'"([a-z-]+)"', path.read_text())}
    assert set() < named & QUERIES.keys() <= CASES.keys()
