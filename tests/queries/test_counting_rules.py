"""The stored queries keep the rules of totals on an invented estate."""

import pytest

import computekg
from computekg.errors import ParameterError
from tests.queries.running import asking, by, column

ESTATE = """name,kind,status,country,owner,accelerator,gpu_count,power_mw,part_of
Whole,cluster,,FR,Acme,Zeta 1,100,10,
Part,cluster,,FR,Acme,Zeta 1,40,4,Whole
Part abroad,cluster,,BE,Acme,Zeta 1,10,1,Whole
Shared,cluster,,FR,Acme; Bolt,Zeta 1,,2,
Unmetered,cluster,,NO,Bolt,,8,,
Dream,cluster,planned,FR,Acme,Zeta 1,9000,900,
Campus,site,,FR,Acme,,,50,
"""


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("estate")
    (folder / "estate.csv").write_text(ESTATE)
    graph = computekg.open(folder / "store")
    graph.init(empty=True)
    graph.ingest(folder / "estate.csv")
    with asking(folder / "store") as ask:
        yield ask


def test_parts_plans_and_other_kinds_are_not_counted_and_unknown_is_not_zero(ask):
    rows = ask("capacity-by-country")
    assert [(row["country"], row["count"], row["power_mw"], row["missing_power_mw"]) for row in rows] == [
        ("FR", 2, 12, 0),
        ("NO", 1, None, 1),
    ]
    assert column("power_mw", ask("capacity-by-country", kind="site")) == [50]


def test_a_part_counts_where_its_whole_is_not_in_the_total(ask):
    assert column("power_mw", ask("capacity-by-owner", country="BE")) == [1]
    assert column("name", ask("largest-facilities", country=["BE", "FR"])) == ["Whole", "Shared"]


def test_a_facility_with_two_owners_is_in_both_rows(ask):
    owners = by("name", ask("capacity-by-owner"))
    assert (owners["Acme"]["power_mw"], owners["Bolt"]["power_mw"], owners["Bolt"]["missing_power_mw"]) == (12, 2, 1)


def test_chips_are_summed_by_type_with_the_uncounted_shown(ask):
    [zeta] = ask("chips-by-accelerator")
    assert (zeta["name"], zeta["facilities"], zeta["chips"], zeta["missing_chips"]) == ("Zeta 1", 2, 100, 1)


def test_a_name_of_the_wrong_kind_is_refused_and_not_answered_with_nothing(ask):
    with pytest.raises(ParameterError, match=r"^country: 'Acme' is not a country"):
        ask("capacity-by-owner", country="Acme")
