"""What is in service on a day, and what it then depends on."""

from datetime import date

import pytest

from computekg.rdf.terms import CKG
from tests.analysis.graphs import Asker, Sheet, names, observe


@pytest.fixture(scope="module")
def graph():
    own = Sheet()
    own.add("accelerator", "Old", fabricatedBy="Fabco")
    own.add("accelerator", "Present", fabricatedBy="Rivalfab")
    own.add("accelerator", "Future", fabricatedBy="Newfab")
    site = own.add("site", "Campus", power_mw=20, gpu_count=30, chips={"Present": 30}, inBuildout="Flyway")
    site.link(CKG.energyFrom, "organization", "Voltco")
    observe(site, "2023-01-01", 0)
    observe(site, "2024-01-01", 10, Old=10)
    observe(site, "2026-01-01", 20, Old=0, Present=30)
    observe(site, "2028-01-01", 50, Future=70)
    own.add("site", "Dream", status="planned", power_mw=500, operational_since=date(2029, 1, 1), inBuildout="Flyway")
    own.add("cluster", "Guest", gpu_count=8, chips={"Old": 8}, hostedAt="Campus", operational_since=date(2025, 1, 1))
    own.add("cluster", "Someday", status="planned", gpu_count=1000, operational_since=date(2030, 1, 1))
    return Asker(own)


@pytest.mark.parametrize(
    ("target", "day", "affected", "others", "chips"),
    [
        ("Fabco", "2024", 1, 0, 10),
        ("Rivalfab", "2024", 0, 1, 0),
        ("Fabco", None, 0, 1, 0),
        ("Newfab", "2028", 1, 0, 70),
    ],
)
def test_a_site_is_judged_by_the_chips_that_it_holds_on_the_day(graph, target, day, affected, others, chips):
    hit = graph.impact(id=target, kind="site", as_of=day)
    assert (hit.affected.count, hit.other_suppliers.count, hit.affected.chips_exposed) == (affected, others, chips)


def test_the_path_and_the_chokepoints_follow_that_days_chips(graph):
    (site,) = graph.impact(id="Newfab", kind="site", as_of="2028").items
    assert [(step.relation, step.to_name, step.source) for step in site.path] == [
        ("runsOn", "Future", "estate"),
        ("fabricatedBy", "Newfab", "estate"),
    ]
    assert sorted(names(graph.chokepoints(kind="site", as_of="2024"))) == ["Fabco", "Voltco"]


def test_a_hosted_clusters_chips_stop_with_its_sites_power_but_not_with_its_sites_other_chips(graph):
    assert graph.impact(id="Voltco").affected.chips_exposed == 8
    assert graph.impact(id="Rivalfab").affected.count == 0


def test_any_record_on_a_day_is_any_that_had_entered_service(graph):
    assert [graph.totals(current="any", as_of=day).sum.count for day in ("2020", "2025", None)] == [0, 1, 2]
    assert [point.count for point in graph.series(current="any", from_="2024", to="2025").items] == [0, 1]


def test_a_series_of_sites_leaves_out_building_plots(graph):
    assert [point.count for point in graph.series(kind="site", from_="2023", to="2024").items] == [0, 1]


def test_a_planned_sites_future_size_is_projected_and_not_built(graph):
    assert graph.totals(kind="site").sum.power_mw == 20
    (now,) = graph.buildouts().items
    assert (now.power_mw, now.projected, now.projected_power_mw) == (20, False, 550)
    past, future = (graph.buildouts(as_of=day).items[0] for day in ("2024", "2028"))
    assert [(past.power_mw, past.projected), (future.power_mw, future.projected)] == [(10, False), (50, True)]


def test_a_day_past_the_newest_data_is_cautioned(graph):
    assert "last known state" in graph.totals(as_of="2026-01").coverage.note


def test_a_buildout_depends_on_what_its_sites_do(graph):
    paths = {item.name: [step.relation for step in item.path] for item in graph.dependencies(id="Flyway").items}
    assert paths["Rivalfab"] == ["^inBuildout", "runsOn", "fabricatedBy"]
