"""The figures that an analyst would quote, through REST. They were computed from the files alone."""

import csv
import io

import pytest
from pytest import approx

pytestmark = pytest.mark.slow


def by(column, reply):
    return {item[column]: item for item in reply["items"]}


def equivalents(api, **filters):
    return round(api.ask("totals", **filters)["sum"]["h100_equivalents"])


def test_the_stock_is_that_of_the_last_complete_quarter(real):
    reply = real.ask("stock", by="owner", as_of="2026-06")
    owners = {key: item["h100_equivalents"] for key, item in by("key", reply).items()}
    assert (reply["date"], reply["sum"]["h100_equivalents"]) == ("2025-12-31", 20_926_382)
    assert (owners["google"], owners["china"], owners["china-smuggled"]) == (5_049_814, 1_155_114, 662_048)
    assert by("key", real.ask("stock", by="vendor"))["nvidia"]["h100_equivalents"] == 14_113_216
    assert real.ask("stock", vendor="Nvidia", owner="China (smuggled)")["sum"] == {
        **{"h100_equivalents": 662_048, "gpu_count": 465_762},
        **{"low": 294_087, "high": 1_592_327, "without_range": 0},
    }
    assert real.ask("stock", as_of="2021")["sum"] is None


def test_the_stock_by_model_adds_up_with_what_is_of_no_known_model(real):
    models = by("name", real.ask("stock", by="accelerator"))
    assert sum(item["h100_equivalents"] for item in models.values()) == 20_926_382
    assert (models[None]["h100_equivalents"], models["NVIDIA H100 / NVIDIA H200"]["gpu_count"]) == (717_330, 4_253_723)


def test_the_stocks_series(real):
    years = [("2024-12-31", 6_789_937), ("2025-12-31", 20_926_382)]
    for points in (real.ask("stock", step="year")["series"], real.ask("series", kind="stock")["items"]):
        assert [(point["date"], point["h100_equivalents"]) for point in points[-2:]] == years
    assert real.get("series", params={"kind": "stock", "country": "US"}).json()["parameter"] == "country"


def test_a_total_says_what_share_of_the_world_its_kind_holds(real):
    world = real.ask("totals", kind="site", user="OpenAI")["coverage"]["world"]
    assert world == {"date": "2025-12-31", "h100_equivalents": 20_926_382, "share": approx(5_515_832 / 20_926_382)}
    assert real.ask("queries/capacity-by-user")["coverage"]["world"] == world
    assert real.ask("totals", as_of="2025-02")["coverage"]["world"]["date"] == "2024-12-31"


def test_buildouts_and_timelines_say_it_too(real):
    world = real.ask("totals", kind="site")["coverage"]["world"]
    for route in ("buildouts", "timeline/Stargate", "timeline/Colossus 2"):
        assert real.ask(route)["coverage"]["world"] == world
    assert real.ask("buildouts", as_of="2025-02")["coverage"]["world"]["date"] == "2024-12-31"


def test_an_early_stock_names_the_vendors_that_it_lacks(real):
    def notes(**params):
        return " ".join(real.ask("stock", **params)["notes"])

    assert "lacks the chips of AMD, Cambricon, Huawei," in notes(as_of="2023", owner="China")
    assert "On 2022-12-31 it lacks the chips of AMD, Amazon, Cambricon, Google, Huawei," in notes(step="year")
    assert "lacks" not in notes() + notes(step="year", vendor="NVIDIA")
    assert "That stock lacks the chips of AMD" in real.ask("totals", as_of="2022")["coverage"]["note"]


def test_a_blank_timeline_cell_leaves_the_value_before_it(real):
    assert equivalents(real, kind="site", as_of="2025-06-30") == 2_561_005
    assert [equivalents(real, kind="site", as_of="2025-06-30", **{role: "xAI"}) for role in ("owner", "user")] == [
        211_470
    ] * 2


def test_a_site_serves_the_user_of_the_day(real):
    def users(day):
        return by("name", real.ask("facilities", kind="site", owner="xAI", as_of=day))["Colossus 1"]["users"]

    assert [users(day) for day in ("2024", "2026-05-31", "2026-06-01", None)] == [["xAI"]] * 2 + [["Anthropic"]] * 2
    assert [equivalents(real, kind="site", as_of="2024", user=user) for user in ("xAI", "Anthropic")] == [100_000, 0]


def test_each_labs_compute_has_a_low_end(real):
    labs = by("key", real.ask("totals", kind="site", by="user"))
    ranges = [
        round(tally["h100_equivalents"]) for lab in ("openai", "anthropic") for tally in (labs[lab]["low"], labs[lab])
    ]
    assert ranges == [509_348, 2_789_766, 961_708, 2_517_592]
    assert equivalents(real, kind="site", user="OpenAI", confidence="confident") == 509_348
    goodyear = by("name", real.ask("facilities", kind="site", user="OpenAI"))["Microsoft Goodyear"]
    assert (goodyear["users"], goodyear["user_confidences"]) == (["Microsoft", "OpenAI"], ["confident", "likely"])
    refusal = real.get("totals", params={"kind": "site", "certainty": "confident"})
    assert (refusal.status_code, "give confidence" in refusal.text) == (422, True)


def test_a_parent_covers_its_subsidiaries(real):
    assert real.ask("totals", kind="hpc_system", owner="EuroHPC JU")["sum"]["count"] == 9
    assert real.ask("entities/deepmind")["id"] == "google-deepmind"


def test_a_facilitys_equivalents_are_shared_among_its_chips(real):
    for grouping in ("vendor", "accelerator"):
        groups = by("name", real.ask("totals", by=grouping))
        assert round(sum(group["h100_equivalents"] or 0 for group in groups.values())) == 1_250_034
    assert groups["NVIDIA GB200"]["h100_equivalents"] == approx(30_000 * 5000 / 1979, rel=1e-3)


def test_days_after_the_data_ends_repeat_it_and_are_projected(real):
    assert real.ask("totals", as_of="2027")["sum"] == real.ask("totals")["sum"]
    points = real.ask("series", step="quarter", to="2025", **{"from": "2025"})["items"]
    assert [point["projected"] for point in points] == [False, False, True, True]


def test_a_csv_row_says_of_which_day_and_snapshot_it_is(real):
    params = {"kind": "site", "as_of": "2028", "limit": 1}
    (row,) = csv.DictReader(io.StringIO(real.get("facilities", params=params | {"format": "csv"}).text))
    assert (row["projected"], row["as_of"]) == ("true", "2028-12-31")
    assert row["snapshot"] == real.ask("facilities", **params)["snapshot"]
    points = list(csv.DictReader(io.StringIO(real.get("series?from=2023&to=2024&format=csv").text)))
    assert [point["as_of"] for point in points] == ["2023-12-31", "2024-12-31"]
    row = next(csv.DictReader(io.StringIO(real.get("buildouts?as_of=2028&format=csv").text)))
    assert (row["kind"], row["as_of"]) == ("buildout", "2028-12-31")


def test_export_verdicts_rest_on_evidence(full):
    chips = by("name", full.ask("queries/accelerators-under-export-control", limit=1000))
    expected = {
        "Intel Data Center GPU Max 1100": "unknown",
        "NVIDIA Tesla T4": "below",
        "NVIDIA GeForce RTX 4080": "exempt",
        "NVIDIA GeForce RTX 4090": "above",
        "NVIDIA H100 80GB": "above",
    }
    assert {name: chips[name]["verdict"] for name in expected} == expected
    assert (chips["Huawei Ascend 910C"]["verdict"], chips["Huawei Ascend 910C"]["designed_in"]) == ("above", "CN")
    assert [chips[name]["designed_in"] for name in ("Biren BR100", "Baidu Kunlun II", "MTT S4000")] == ["CN"] * 3


def test_a_countrys_own_chips_are_told_from_imports(full):
    rows = full.ask("queries/export-control-exposure", kind="site", country="CN")["items"]
    assert {row["origin"] for row in rows if row["verdict"] == "above"} == {"domestic"}
    assert {row["origin"] for row in rows if row["verdict"] == "possibly"} == {"foreign"}


@pytest.mark.parametrize(
    "name", ["export-control-exposure", "export-control-thresholds", "accelerators-under-export-control"]
)
def test_export_replies_say_how_old_the_rules_are(full, name):
    assert {row["rules_read_through"] for row in full.ask(f"queries/{name}")["items"]} == {"2026-05-16"}


def test_an_estimate_names_the_facility_that_it_chose(full):
    for route, params in (("estimate/failures", {}), ("estimate/training", {"flop": 1e25})):
        assert (
            "cluster xAI Colossus Memphis Phase 3" in full.ask(route, facility="Colossus", **params)["assumptions"][0]
        )


def test_a_buildout_says_what_it_shares_and_what_it_pledged_in_pounds(full):
    buildouts = by("name", full.ask("buildouts"))
    assert "OpenAI Stargate UAE is also in Stargate UAE" in buildouts["Stargate"]["caveat"]
    assert buildouts["Stargate"]["caveat"] in full.ask("timeline/buildout-stargate")["coverage"]["note"]
    assert "£10 billion" in buildouts["Blackstone Blyth"]["caveat"]
    caveats = " ".join(full.ask("compare", id=["buildout-stargate", "Blackstone Blyth"])["caveats"])
    assert "£10 billion" in caveats
    assert "no value for pledged_usd" not in caveats


def test_a_comparison_marks_a_modelled_price_and_model_labelled_links(full):
    reply = full.ask("compare", id=["TPU v7", "MI300X"])
    assert any("Ironwood" in caveat and "modelled" in caveat for caveat in reply["caveats"])
    marks = {other["id"]: other["model_labelled"] for other in reply["items"][1]["own_dependencies"]}
    assert (marks["amd"], marks["technology-rocm"]) == (False, True)


def test_a_loss_is_weighed_over_the_whole_stock(full):
    world = full.ask("impact/tsmc", kind="site", country="US")["world"]
    parts = {name: block["h100_equivalents"] for name, block in world.items() if name != "date"}
    assert (world["date"], parts["total"]) == ("2025-12-31", 20_926_382)
    # Only the chips of no known model have no known foundry.
    assert parts["known_foundry"] == 20_926_382 - 717_330 > 0.9 * parts["total"]
    # Huawei's and Cambricon's chips have SMIC too, or alone.
    assert parts["lost"] == parts["known_foundry"] - 707_968 - 34_925
    sourced = full.ask("impact/tsmc", evidence="sourced")["world"]
    exposed = sourced["lost"]["h100_equivalents"] + sourced["at_risk"]["h100_equivalents"]
    assert parts["lost"] + parts["at_risk"] - exposed == approx(parts["model_labelled"])
    assert 0 < parts["known_foundry_model_labelled"] < parts["known_foundry"]
    assert full.ask("impact/nvidia")["world"]["lost"]["h100_equivalents"] == approx(14_113_216)
