"""No machine is counted twice, unknown is not zero, and every total says what it covers."""

from datetime import date

import pytest

from computekg.errors import ParameterError
from computekg.rdf.literals import PartialDate
from computekg.store.record import Tier
from tests.analysis.graphs import Asker, Sheet, names, observe


@pytest.fixture(scope="module")
def graph():
    survey, catalogue = Sheet("survey", Tier.PUBLIC), Sheet("catalogue", Tier.CATALOGUE)
    survey.add("accelerator", "Kestrel", designedBy="Alder")
    survey.add("accelerator", "Lark", designedBy="Alder")
    survey.add("accelerator", "Merlin")
    cluster = lambda name, since, **values: survey.add("cluster", name, operational_since=since, **values)  # noqa: E731
    cluster("Old", date(2021, 3, 1), gpu_count=10, country="France", supersededBy="New", chips={"Kestrel": 10})
    cluster(
        "New",
        date(2023, 5, 1),
        gpu_count=100,
        power_mw=2,
        country="France",
        ownedBy=["Birch", "Cedar"],
        chips={"Kestrel": 60, "Lark": 30, "Merlin": 10},
        hasPart="Hall",
    )
    survey.add("component", "Hall", hasPart="Pod")
    cluster("Pod", date(2023, 5, 1), gpu_count=40, country="France", ownedBy="Dogwood")
    cluster("Vague", PartialDate(date(2022, 7, 1), "month"), country="Japan", sector="public")
    cluster("Undated", None, gpu_count=7)
    cluster("Gone", date(2019, 1, 1), gpu_count=3, status="decommissioned", decommissionedOn=date(2022, 6, 30))
    cluster("Dream", date(2024, 1, 1), gpu_count=9000, status="planned")
    catalogue.add("cluster", "Rumour", gpu_count=555)
    campus = survey.add("site", "Campus", power_mw=50, gpu_count=30, country="France", inBuildout="Grand Plan")
    observe(campus, "2024-01-01", 0)
    observe(campus, "2025-01-01", 20, Kestrel=10)
    observe(campus, "2026-01-01", 50, Kestrel=25, Lark=5)
    observe(campus, "2028-01-01", 400)
    survey.add("buildout", "Grand Plan", pledged_usd=1e9)
    return Asker(survey, catalogue)


def test_a_total_leaves_out_parts_and_catalogue_only_facilities_and_says_so(graph):
    reply = graph.totals()
    assert (reply.sum.count, reply.sum.gpu_count, reply.sum.missing.gpu_count) == (3, 107, 1)
    assert reply.coverage.excluded == {"known only to the catalogue": 1, "part of another facility in the total": 1}
    assert names(graph.facilities()) == ["New", "Pod", "Rumour", "Undated", "Vague"]


def test_a_part_counts_when_its_whole_is_not_in_the_total(graph):
    assert graph.totals(owner="Dogwood").sum.gpu_count == 40


def test_a_phase_is_left_out_beside_its_successor(graph):
    reply = graph.totals(current="any", country="FR")
    assert (reply.sum.gpu_count, reply.coverage.excluded["superseded by another facility in the total"]) == (100, 1)
    assert graph.totals(current=False, country="FR").sum.gpu_count == 10


def test_a_sum_that_no_member_has_is_null_and_a_sum_of_no_members_is_zero(graph):
    japan, nowhere = graph.totals(country="Japan").sum, graph.totals(country="Mongolia").sum
    assert (japan.count, japan.gpu_count, japan.missing.gpu_count) == (1, None, 1)
    assert (nowhere.count, nowhere.gpu_count) == (0, 0)


def test_coverage_dates_the_kind_and_gives_the_other_kinds_for_the_same_question(graph):
    coverage = graph.totals(country="fr").coverage
    assert (coverage.kind, coverage.data_through) == ("cluster", "2023-05-01")
    assert {kind: tally.power_mw for kind, tally in coverage.other_kinds.items()} == {"site": 50, "hpc_system": 0}
    assert graph.totals(country="JP").coverage.other_kinds["site"].count == 0


def test_a_number_filter_reports_the_rows_that_it_dropped_as_unknown(graph):
    reply = graph.facilities(min_gpu_count=50)
    assert (names(reply), reply.coverage.excluded) == (["New", "Rumour"], {"gpu_count unknown": 1})


def test_groups_of_owners_overlap_and_say_so(graph):
    reply = graph.totals(by="owner")
    assert {group.key: group.gpu_count for group in reply.items} == {"birch": 100, "cedar": 100, None: 7}
    assert reply.groups_overlap
    assert not graph.totals(by="country").groups_overlap


def test_chips_are_summed_by_type(graph):
    assert {g.name: g.gpu_count for g in graph.totals(by="accelerator").items} == {
        "Kestrel": 60,
        "Lark": 30,
        "Merlin": 10,
        None: 7,
    }
    assert {g.name: (g.count, g.gpu_count) for g in graph.totals(by="vendor").items} == {
        "Alder": (1, 90),
        None: (3, 17),
    }


@pytest.mark.parametrize(
    ("sort", "keys"), [("key", ["FR", "JP", None]), ("-name", ["JP", "FR", None]), ("gpu_count", [None, "FR", "JP"])]
)
def test_groups_sort_with_nulls_last(graph, sort, keys):
    assert [group.key for group in graph.totals(by="country", sort=sort).items] == keys


@pytest.mark.parametrize(
    ("as_of", "in_service"),
    [
        ("2018", []),
        ("2021-03-01", ["Gone", "Old"]),
        ("2022-06", ["Old"]),
        ("2023-04-30", ["Old", "Vague"]),
        ("2023-05-01", ["New", "Pod", "Vague"]),
        ("2025", ["New", "Pod", "Vague"]),
    ],
)
def test_as_of_takes_what_was_in_service_on_the_day(graph, as_of, in_service):
    reply = graph.facilities(as_of=as_of, source="survey")
    assert (names(reply), reply.coverage.excluded) == (in_service, {"undated": 1})
    assert all(item.current and item.status == "operational" for item in reply.items)


def test_a_site_has_the_values_and_chips_of_the_day(graph):
    def on(day):
        return [(s.status, s.power_mw, s.gpu_count) for s in graph.facilities(kind="site", as_of=day).items]

    assert on("2023") == []
    assert on("2024") == [("planned", 0, None)]
    assert on("2025") == [("operational", 20, 10)]
    assert on("2026") == [("operational", 50, 30)]
    assert graph.facilities(kind="site", as_of="2025", accelerator="Lark").total == 0


def test_a_series_runs_to_the_last_projection_and_marks_what_follows_the_edition(graph):
    reply = graph.series(kind="site")
    assert [(p.date[:4], p.power_mw, p.projected) for p in reply.items] == [
        ("2024", 0, False),
        ("2025", 20, False),
        ("2026", 50, True),
        ("2027", 50, True),
        ("2028", 400, True),
    ]
    assert reply.coverage.projections_through == "2028-01-01"


def test_a_series_equals_the_totals_at_each_of_its_dates(graph):
    reply = graph.series(step="quarter", to="2023-05-15", **{"from": "2022-05"})
    assert [p.date for p in reply.items] == ["2022-06-30", "2022-09-30", "2022-12-31", "2023-03-31", "2023-05-15"]
    assert [p.gpu_count for p in reply.items] == [graph.totals(as_of=p.date).sum.gpu_count for p in reply.items]
    assert [(p.key, p.count) for p in graph.series(by="country", to="2022", **{"from": "2022"}).items] == [
        ("FR", 1),
        ("JP", 1),
    ]


def test_a_series_refuses_a_reversed_or_endless_range(graph):
    with pytest.raises(ParameterError, match="to: 2020-12-31 is before"):
        graph.series(to="2020", **{"from": "2022"})
    with pytest.raises(ParameterError, match="step"):
        graph.series(step="month", to="9999")


def test_a_timeline_has_a_clusters_phases_or_a_sites_observations(graph):
    for phase in ("Old", "New"):
        assert [(m.date, m.gpu_count) for m in graph.timeline(id=phase).items] == [
            ("2021-03-01", 10),
            ("2023-05-01", 100),
        ]
    assert [phase.name for phase in graph.timeline(id="Undated").undated] == ["Undated"]
    for subject in ("Campus", "Grand Plan"):
        moments = graph.timeline(id=subject).items
        assert [(m.power_mw, m.projected) for m in moments] == [(0, False), (20, False), (50, False), (400, True)]
    with pytest.raises(ParameterError, match="only facilities and buildouts"):
        graph.timeline(id="Alder")


def test_a_buildout_shows_pledged_built_and_projected_apart(graph):
    (plan,) = graph.buildouts(country="France").items
    assert (plan.pledged_usd, plan.sites, plan.power_mw) == (1e9, ["Campus"], 50)
    assert (plan.projected_power_mw, plan.projected_date) == (400, "2028-01-01")


def test_asking_for_planned_clusters_among_the_current_says_how_to_get_them(graph):
    reply = graph.facilities(status="planned")
    assert reply.total == 0
    assert "current=any" in reply.coverage.note


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"owner": "Brich"}, "owner: No organization has the id or name 'Brich'. Did you mean: Birch"),
        ({"country": "Frnace"}, "country: 'Frnace' is not a country. Did you mean France"),
        ({"source": "nobody"}, "source: no source is called"),
        ({"min_power_mw": "nan"}, "min_power_mw: should be a finite number"),
        ({"as_of": "2024-02-30"}, "as_of: day is out of range|as_of: day 30"),
        ({"sort": "size"}, "sort: there is no field 'size'"),
        ({"contry": "FR"}, "contry: there is no such parameter. Did you mean country"),
    ],
)
def test_a_slip_in_a_filter_is_refused_and_never_reads_as_zero(graph, given, message):
    with pytest.raises(ParameterError, match=message):
        graph.totals(**given)
