"""The TOP500 and Green500 lists."""

import re
from datetime import date

import pytest

from tests.ingest.tables import TOP500, read, refusal, without

OLD = """\
,,,,,,,,
Rank,Site,Manufacturer,Computer,Country,Year,Processors,RMax,RPeak,Nmax,Power
1,Fell Institute,Ridge,Ridge 5/1024,Norway,1993,1024,59.7,131,52224,0
"""
GREEN = """\
Rank,TOP500 Rank,Name,Computer,Total Cores,Rmax [TFlop/s],Power Effeciency [GFlops/Watts],System ID
1,2,Peak,Ridge Y,7000,900.25,65.4,900002
"""


def test_systems_that_share_a_name_or_have_none_are_told_apart_by_id(save):
    assert set(read(save(TOP500)).of_type("HPCSystem")) == {
        "Peak/900001",
        "Peak/900002",
        "Software Company MX, Scree 9/900003",
    }


def test_an_accelerated_system_has_chips_and_cores_but_no_chip_count(save):
    system = read(save(TOP500))["Peak/900001"]
    assert (system["runsOn"], system["acceleratorCores"]) == ({"Zephyr Z1", "Zephyr Z2"}, 8000)
    assert (system["hasPowerCapacityMW"], system["rmaxTFLOPS"], system["type"]) == (2.968462, 1500.5, "HPCSystem")
    assert system["builtBy"] == {"Ridge", "Scree"}
    assert not system.keys() & {"hasGPUCount", "hasChips"}


def test_none_is_no_accelerator_and_zero_is_no_power_and_a_placeholder_is_no_owner(save):
    system = read(save(TOP500))["Software Company MX, Scree 9/900003"]
    assert system["type"] == {"HPCSystem", "TraditionalHPC"}
    assert not system.keys() & {"runsOn", "hasPowerCapacityMW", "ownedBy"}


@pytest.mark.parametrize(
    ("file", "edition"),
    [("TOP500_202411.csv", (2024, 11, 1)), ("top500 June 2025.csv", (2025, 6, 1)), ("list.csv", (2024, 6, 1))],
)
def test_the_edition_comes_from_the_name_or_the_newest_arrival(save, file, edition):
    assert read(save(TOP500, file)).tables[0].edition == date(*edition)


def test_an_old_list_is_keyed_by_list_and_rank_and_is_in_gigaflops(save):
    system = read(save(OLD, "TOP500_199306.csv"))["Fell Institute, Ridge 5/1024/199306-1"]
    assert (system["rmaxTFLOPS"], system["cores"], system["type"]) == (0.0597, 1024, "HPCSystem")


@pytest.mark.parametrize("green", [GREEN, without(GREEN, "System ID")], ids=["with ids", "without"])
def test_green500_adds_to_the_same_systems(save, green):
    facts = read(save(TOP500, "TOP500_202406.csv"), save(green, "green500_202406.csv"))
    system = facts["Peak/900002"]
    assert [table.source.name for table in facts.tables] == ["top500", "green500"]
    assert (system["rank"], system["greenRank"], system["gflopsPerWatt"]) == (2, 1, 65.4)
    assert len(facts.of_type("HPCSystem")) == 3


def test_an_old_green500_has_other_ranks_and_megaflops(save):
    old = "green500_rank,top500_rank,name,computer,mflops_per_watt,total_power\n1,160,Moss,Scree,7031.5,50.3\n"
    system = read(save(old, "green500_2015_06.csv"))["Moss/201506-160"]
    assert (system["greenRank"], system["gflopsPerWatt"], system["hasPowerCapacityMW"]) == (1, 7.0315, 0.0503)


def test_a_green500_with_both_spellings_of_name_and_no_false_note(save):
    old = 'green500_rank,total_power,Mflops/Watt,name,Name,top500_rank\n1,30,4000,"Box 1U, Xeon",Moss,300\n'
    facts = read(save(old, "green500_top_201311.csv"))
    assert facts["Moss/201311-300"]["gflopsPerWatt"] == 4
    assert "Efficiency" not in facts.notes
    assert "'Energy Efficiency', so that is unknown" in read(save(OLD, "TOP500_199306.csv")).notes


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Rank,TOP500 Rank,System,Cores,HPCG (TFlop/s)\n1,2,Moss,9000,90\n", "not the Green500.*the HPCG list"),
        (GREEN + "2,1,Moss,Scree,9000,1500,72.5,900001\n", "not the Green500, which is ranked by energy efficiency"),
        ("Rank,TOP500 Rank,System,Rmax,HPL-MxP\n1,2,Moss,400,9\n", "not the Green500.*another list"),
        (OLD + "2,Tarn Lab,Ridge,Ridge 6,Norway,1993,2048,120,262,52224,0\n", "not the TOP500"),
    ],
)
def test_a_list_that_is_ranked_by_something_else_is_neither(save, table, cause):
    assert re.search(cause, refusal(save(table, "list_202606.csv")))
