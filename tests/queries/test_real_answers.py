"""The stored queries on the real data sets and the catalogue. The figures were computed from the files alone."""

import pytest
from pytest import approx

from tests.queries.running import QUERIES, asking, by, column

NOT_FOR_CLUSTERS = {"it_power_mw", "rmax_tflops", "left_out_of_totals"}
# No public data set has components. The tests of loss run this query on an estate.
NEEDS_AN_ESTATE = {"single-points-of-failure"}


@pytest.fixture(scope="module")
def ask(full_store):
    with asking(full_store) as ask:
        yield ask


def figures(row):
    return row["count"], round(row["h100_equivalents"])


@pytest.mark.parametrize("name", sorted(QUERIES.keys() - NEEDS_AN_ESTATE))
def test_every_query_returns_rows_with_its_defaults_and_with_its_examples(ask, name):
    rows = ask(name)
    assert rows
    assert ask(name, **QUERIES[name].examples())
    assert len({tuple(row.values()) for row in rows}) == len(rows)
    assert {key for key in rows[0] if all(row[key] is None for row in rows)} <= NOT_FOR_CLUSTERS


def test_capacity_by_country_counts_each_current_cluster_once(ask):
    rows = by("country", ask("capacity-by-country"))
    expected = {"US": (105, 940_850), "CN": (188, 109_211), "DE": (11, 26_050), "GB": (6, 7_972), None: (15, 25_142)}
    assert {country: figures(rows[country]) for country in expected} == expected
    assert sum(column("count", rows.values())) == 452
    assert sum(column("missing_power_mw", rows.values())) == 60


def test_sites_and_supercomputers_that_only_the_catalogue_knows_stay_out_of_totals(ask):
    sites = ask("capacity-by-country", kind="site")
    assert (sum(column("count", sites)), round(sum(column("power_mw", sites)))) == (77, 15_440)
    systems = by("country", ask("capacity-by-country", kind="hpc_system"))
    assert (sum(column("count", systems.values())), systems["GB"]["count"]) == (500, 11)
    assert systems["GB"]["h100_equivalents"] is None


def test_users_and_energy_companies_of_sites(ask):
    users = by("id", ask("capacity-by-user"))
    assert (users["openai"]["count"], users["anthropic"]["count"]) == (19, 6)
    suppliers = by("name", ask("power-by-energy-supplier"))
    assert (suppliers["American Electric Power"]["count"], suppliers[None]["count"]) == (2, 61)


def test_sites_on_a_day(ask):
    past, future = ask("site-power-by-country", on="2025-12-31"), ask("site-power-by-country", on="2027-12-31")
    assert (round(sum(column("power_mw", past))), round(sum(column("power_mw", future)))) == (7_602, 27_188)
    assert sum(column("projected_sites", past)) == 0 < sum(column("projected_sites", future))


def test_stargate_shows_its_pledge_beside_what_is_built(ask):
    stargate = by("name", ask("buildout-progress"))["Stargate"]
    assert (stargate["pledged_usd"], stargate["sites"], stargate["power_mw"]) == (500e9, 8, 590)
    assert round(sum(column("power_mw_then", ask("buildout-sites", buildout="Stargate")))) == 10_873


def test_the_phases_of_colossus(ask):
    phases = ask("cluster-phases", cluster="xAI Colossus Memphis Phase 2")
    assert [(p["operational_since"], p["gpu_count"], p["power_mw"], p["current"]) for p in phases] == [
        ("2024-09-02", 100_000, 150, False),
        ("2025-02-18", 200_000, 280.28, False),
        ("2025-07-22", 230_000, 352.352, True),
    ]
    assert ask("largest-facilities")[0]["id"] == phases[-1]["id"]


def test_accelerators_rank_by_fp8_per_watt_with_no_family_beside_its_variant(ask):
    ranked = {row["name"]: round(row["tflops_per_watt"], 2) for row in ask("accelerators-by-efficiency")}
    expected = {
        "Google TPU v7 Ironwood": 4.81,
        "NVIDIA B200": 4.5,
        "AMD Instinct MI355X": 3.29,
        "NVIDIA H100 SXM5 80GB": 2.83,
        "Amazon Trainium2": 2.6,
    }
    assert [item for item in ranked.items() if item[0] in expected] == list(expected.items())
    assert "NVIDIA H100" not in ranked


def test_a_comparison_takes_aliases_and_leaves_the_unknown_empty(ask):
    rows = by("name", ask("compare-accelerators", accelerator=["b200", "Trainium2", "A100"]))
    assert (rows["NVIDIA B200"]["memory_gb"], rows["Amazon Trainium2"]["memory_gb"]) == (180, 96)
    assert rows["NVIDIA A100"]["fp8_tflops_per_watt"] is None


def test_a_name_of_two_kinds_is_settled_by_the_kind_of_its_parameter(ask):
    assert column("id", ask("cluster-phases", cluster="Project Rainier")) == ["cluster-project-rainier"]
    assert "site-anthropic-amazon-new-carlisle" in column("id", ask("buildout-sites", buildout="Project Rainier"))


def test_the_three_views_of_dependence_on_a_supplier_agree(ask):
    facilities = ask("facilities-depending-on", target="TSMC")
    tally = by("id", ask("capacity-by-supplier"))["tsmc"]
    assert tally["count"] == len(facilities) >= 231
    assert tally["h100_equivalents"] == approx(sum(row["h100_equivalents"] or 0 for row in facilities))
    taiwan = by("supplier_country", ask("foreign-supplier-reliance", country="United Kingdom"))["TW"]
    assert (
        taiwan["count"] == len(ask("facilities-depending-on", target="Taiwan", country="GB")) == taiwan["out_of"] == 6
    )
    assert "US" not in column("supplier_country", ask("foreign-supplier-reliance", country="US"))


def test_shared_dependencies_tell_a_tpu_pod_from_a_gpu_cluster(ask):
    shared = by("id", ask("shared-dependencies"))
    assert (shared["tsmc"]["shared_by_all"], shared["nvidia"]["shared_by_all"]) == (True, False)


def test_a_link_is_model_labelled_only_if_no_other_source_states_it(ask):
    suppliers = ask("accelerator-suppliers", accelerator=["H100 SXM5", "TPU v5p"])
    foundries = {row["accelerator"]: row["model_labelled"] for row in suppliers if row["role"] == "foundry"}
    assert foundries == {"NVIDIA H100 SXM5 80GB": False, "Google TPU v5p": True}
    made = [row["id"] for row in ask("model-labelled-links", target="tsmc") if row["relation"] == "fabricatedBy"]
    assert "accelerator-google-tpu-v5p" in made
    assert "accelerator-nvidia-a100" not in made


def test_data_quality(ask):
    missing = {row["field"]: row["missing"] for row in ask("missing-values")}
    assert (missing["power_mw"], missing["gpu_count"], missing["accelerator"]) == (60, 47, 199)
    assert len(ask("facilities-with-unknown-chips")) == 199
    memory = by("property", ask("disagreements", entity="B200"))["memoryGB"]
    assert memory["source"] == "catalogue"
    assert "180" in memory["message"] and "192" in memory["message"]


def test_models_and_inputs(ask):
    largest = ask("largest-training-runs")
    assert (len(largest), sum(row["hardware"] is not None for row in largest)) == (22, 13)
    assert by("name", ask("models-by-hardware", accelerator="H100"))["Llama 3.1-405B"]["training_chips"] == 16_384
    concentrated = by("name", ask("concentrated-inputs"))
    euv = concentrated["EUV lithography tools"]
    assert (len(concentrated), euv["provider"], euv["share_percent"]) == (11, "ASML", 100)
    assert "Finished logic chip" in column("name", ask("downstream-of-input", input="EUV"))


def test_a_chip_with_no_figure_is_unknown_and_not_below_an_export_threshold(ask):
    verdicts = {row["name"]: row["verdict"] for row in ask("accelerators-under-export-control")}
    names = ["NVIDIA H100 SXM5 80GB", "NVIDIA HGX H20", "NVIDIA Tesla K80", "NVIDIA B300 (Blackwell Ultra)"]
    assert [verdicts[name] for name in names] == ["above", "possibly", "below", "unknown"]
    earlier = ask("accelerators-under-export-control", rule="US advanced computing rule of October 2022")
    assert by("name", earlier)["NVIDIA H800 SXM5"]["verdict"] == "possibly"
    assert ask("accelerators-under-export-control", rule="US HBM rule of December 2024") == []


def test_every_current_cluster_has_one_verdict_on_export_controls(ask):
    assert sum(column("count", ask("export-control-exposure"))) == 452
    assert by("verdict", ask("export-control-exposure", country="CN"))["unknown"]["count"] == 188


def test_the_uk_tiers(ask):
    tiers = ask("uk-compute-tiers")
    assert column("name", tiers) == ["ARCHER2", "Bede", "Apocrita"]
    assert tiers[0]["cores"] == 716_800
