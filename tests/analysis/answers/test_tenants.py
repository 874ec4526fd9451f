"""Owners and users by day and by confidence, and a facility's figures among its chips."""

from datetime import date
from types import SimpleNamespace

import pytest
from pytest import approx

from computekg.rdf.terms import CKG
from computekg.store.record import Tier
from tests.analysis.graphs import EDITION, Asker, Sheet, observe
from tests.ingest.building import tables


def survey():
    public = Sheet("survey", Tier.PUBLIC)
    site = public.add("site", "Campus", h100_equivalents=10, power_mw=1)
    site.link(CKG.usedBy, "organization", "Cedar", "likely")
    observe(site, "2023-01-01", 1)
    for day, user in (("2024-01-01", "Alder"), ("2025-01-01", "Birch"), ("2027-01-01", "Birch"), ("2028-01-01", "Elm")):
        row = site.part(CKG.hasChipObservation, CKG.ChipObservation, day)
        row.link(CKG.acceleratorModel, "accelerator", "Zeta")
        row.add(CKG.observedOn, date.fromisoformat(day))
        row.link(CKG.observedUser, "organization", user, "speculative" if user == "Birch" else "confident")
    return public


def users(graph, day):
    (site,) = graph.facilities(kind="site", as_of=day).items
    return [*site.users, *site.user_confidences]


def test_the_chip_rows_give_the_past_and_a_handover_and_the_site_gives_the_present():
    graph = Asker(survey())
    assert [users(graph, day) for day in ("2023", "2025", str(EDITION), "2027", "2028")] == [
        ["Alder", "confident"],
        ["Birch", "speculative"],
        ["Cedar", "likely"],
        ["Cedar", "likely"],
        ["Elm", "confident"],
    ]
    assert [point.count for point in graph.series(kind="site", user="Alder", to="2025").items] == [1, 1, 0]
    groups = [graph.totals(kind="site", by="user", confidence=least).items[0] for least in ("likely", "confident")]
    assert [(group.name, group.low and group.low.count) for group in groups] == [("Cedar", 0), (None, None)]


def test_a_past_user_comes_with_a_word_on_the_change_of_list():
    graph, words = Asker(survey()), f"Before {EDITION}, users come from the source's dated chip counts"
    assert words in graph.series(kind="site", user="Cedar", to="2027").coverage.note
    assert words in graph.totals(kind="site", by="user", as_of="2025").coverage.note
    for filters in ({"by": "user"}, {"by": "user", "as_of": "2027"}, {"by": "owner", "as_of": "2025"}):
        assert "dated chip counts" not in graph.totals(kind="site", **filters).coverage.note


@pytest.mark.parametrize(("correction", "is_said"), [({"h100_equivalents": 20}, True), ({"usedBy": "Elm"}, False)])
def test_a_dated_answer_says_that_it_lacks_a_corrected_figure(correction, is_said):
    public, own = Sheet("survey", Tier.PUBLIC), Sheet()
    site = public.add("site", "Campus", h100_equivalents=10)
    row = site.part(CKG.hasObservation, CKG.Observation, "first")
    row.add(CKG.observedOn, date(2024, 1, 1))
    row.add(CKG.observedH100Equivalents, 10)
    own.add("site", "Campus", **correction)
    graph, words = Asker(public, own), "they lack your correction of Campus."
    for reply in (graph.totals(kind="site", as_of="2027"), graph.timeline(id="Campus")):
        assert (words in reply.coverage.note) == is_said
    assert words not in graph.totals(kind="site").coverage.note


def test_a_users_correction_holds_on_every_day_and_is_not_in_doubt():
    own = Sheet()
    own.add("site", "Campus", usedBy="Cedar")
    graph = Asker(survey(), own)
    assert [users(graph, day) for day in ("2023", None, "2028")] == [["Cedar", "confident"]] * 3


def test_figures_are_shared_by_throughput_or_by_count_and_never_guessed():
    own = Sheet()
    own.add("accelerator", "Fast", fp8_tflops=300)
    own.add("accelerator", "Slow", bf16_tflops=100)
    own.add("cluster", "Mixed", chips={"Fast": 1, "Slow": 1}, gpu_count=2, h100_equivalents=8, power_mw=2, country="FR")
    own.add("cluster", "Partly known", chips={"Fast": 1}, gpu_count=4, h100_equivalents=8, country="DE")
    own.add("cluster", "Uncounted", chips={"Fast": None, "Slow": None}, h100_equivalents=8, country="JP")
    graph = Asker(own)

    def shares(country, field="h100_equivalents"):
        return {group.name: getattr(group, field) for group in graph.totals(by="accelerator", country=country).items}

    assert (shares("FR"), shares("FR", "power_mw")) == (approx({"Fast": 6, "Slow": 2}), {"Fast": 1, "Slow": 1})
    assert (shares("DE"), shares("DE", "gpu_count")) == ({"Fast": 2, None: 6}, {"Fast": 1, None: 3})
    assert shares("JP") == {"Fast": None, "Slow": None, None: 8}


@pytest.mark.parametrize("kind", ["cluster", "site"])
def test_what_is_offline_paused_or_cancelled_is_never_current(kind):
    own = Sheet()
    for status in ("operational", "offline", "paused", "cancelled"):
        own.add(kind, status, status=status, power_mw=1, operational_since=date(2024, 1, 1))
    graph = Asker(own)
    assert [graph.totals(kind=kind, as_of=day).sum.count for day in (None, "2025", "2030")] == [1, 1, 1]
    assert [item.status for item in graph.facilities(kind=kind, current="any", as_of="2025").items] == [
        "offline",
        "operational",
    ]


def test_a_parent_in_a_users_table_covers_its_subsidiaries_at_any_remove(tmp_path):
    files = {
        "estate.csv": "name,owner,gpu_count\nNorth,Twig,1\nSouth,Trunk,2\nWest,Elsewhere,4\n",
        "firms.csv": "from,relation,to\nTwig,subsidiary of,Branch\nTrunk,parent of,Branch\n",
    }
    graph = Asker(*(SimpleNamespace(table=lambda read=read: read) for read in tables(tmp_path, files)))
    assert [graph.totals(owner=firm).sum.gpu_count for firm in ("Trunk", "Branch")] == [3, 1]
