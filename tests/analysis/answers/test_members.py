"""A count leads to its members: those of a total, and the findings of a group."""

from typing import get_args

import pytest

from computekg.analysis.grouping import By
from computekg.errors import ParameterError
from computekg.store.record import Tier
from tests.analysis.graphs import Asker, Sheet, names


@pytest.fixture(scope="module")
def graph():
    own, survey, catalogue = Sheet(), Sheet("survey", Tier.PUBLIC), Sheet("catalogue", Tier.CATALOGUE)
    own.add("accelerator", "Lark", designedBy="Alder")
    own.add("accelerator", "Lark Mini", variantOf="Lark")
    own.add("organization", "Birch Labs", parentOrganization="Birch")
    own.add("cluster", "Plain", runsOn="Lark", ownedBy="Birch", country="France", hasPart="Pod", power_mw=2)
    own.add("cluster", "Small", runsOn="Lark Mini", ownedBy="Birch Labs", usedBy="Cedar", sector="public")
    own.add("cluster", "Pod", runsOn="Lark", country="Japan", power_mw=1)
    own.add("cluster", "Blank")
    own.add("cluster", "Dream", status="planned", runsOn="Lark")
    own.add("site", "Campus", ownedBy="Birch", usedBy="Cedar")
    catalogue.add("cluster", "Rumour", runsOn="Lark", power_mw=9)
    survey.add("cluster", "Public", power_mw=3)
    return Asker(own, survey, catalogue)


@pytest.mark.parametrize("by", get_args(get_args(By)[0]))
@pytest.mark.parametrize("filters", [{}, {"current": "any"}, {"owner": "Birch"}, {"kind": "site"}])
def test_each_group_of_a_total_lists_as_many_as_it_counts(graph, by, filters):
    whole = graph.totals(by=by, **filters)
    listed = [graph.facilities(in_total=f"{by}:{group.key or ''}", **filters).total for group in whole.items]
    assert listed == [group.count for group in whole.items] != []
    assert graph.facilities(in_total="all", **filters).total == whole.sum.count


def test_a_group_has_neither_variants_nor_subsidiaries_nor_what_totals_leave_out(graph):
    assert names(graph.facilities(accelerator="Lark")) == ["Plain", "Pod", "Rumour", "Small"]
    assert names(graph.facilities(in_total="accelerator:Lark")) == ["Plain"]
    owned = graph.facilities(in_total="owner:Birch")
    assert (names(owned), owned.coverage.other_kinds["site"].count) == (["Plain"], 1)
    assert graph.facilities(in_total="owner:Birch Labs").coverage.other_kinds["site"].count == 0


@pytest.mark.parametrize("group", ["owner", "colour:red", "owner:Brich", "country:Atlantis", "all:"])
def test_a_slip_in_a_group_is_refused(graph, group):
    with pytest.raises(ParameterError):
        graph.facilities(in_total=group)


def test_an_owner_of_nothing_is_pointed_to_what_it_uses(graph):
    assert "it is the user of 1" in graph.facilities(kind="site", owner="Cedar").coverage.note


def test_dependencies_narrow_by_kind(graph):
    assert names(graph.dependencies(id="Small", kind="accelerator")) == ["Lark Mini", "Lark"]
    assert graph.dependencies(id="Small", kind="organization").total == graph.dependencies(id="Small").total - 2


def test_findings_narrow_by_kind_and_by_whether_the_record_is_current(graph):
    def lacking(**filters):
        return sorted(names(graph.checks(property="power_mw", **filters)))

    assert lacking() == ["Blank", "Campus", "Dream", "Small"]
    assert lacking(kind="cluster", current=True) == ["Blank", "Small"]
    assert (lacking(current="false"), lacking(kind="site")) == (["Dream"], ["Campus"])


def test_each_group_of_findings_lists_as_many_as_it_counts(graph):
    groups = graph.checks().groups
    for group in groups:
        asked = graph.checks(severity=group.severity, property=group.property or "none", source=group.source or "none")
        assert asked.total == group.count
    assert any(group.property is None for group in groups)
