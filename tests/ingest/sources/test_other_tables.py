"""A table that comes with a data set never passes for the user's own."""

import pytest

from tests.ingest.tables import SITES, TOP500, read, refusal, zip_of

CHIP_TYPES = (
    "Name,Designer,Primarily for Chinese market,8-bit OP/s,H100e,Cost per chip (approx.),Memory,ML Hardware (linked)\n"
    "Z9,Zephyr,,5e15,2.5,30000,186e9,Zephyr Z9\n"
)
CHILLERS = "Name,Owner,Power (MW),Country,Fans,Refrigerant\nBig chiller,Frost,lots,Norway,12,R32\n"
OWN = "name,gpus,owner\nAlpha,8,Tern\n"


def sources(facts):
    return sorted(table.source.name for table in facts.tables)


def test_in_a_data_sets_zip_every_other_table_is_listed_and_skipped(save):
    others = {"chip_types.csv": CHIP_TYPES, "chillers.csv": CHILLERS, "pods.csv": OWN, "broken.json": "[{"}
    facts = read(save(zip_of({"data_centers.csv": SITES, **others}), "data_centers.zip"))
    assert sources(facts) == ["epoch-data-centers"]
    assert all(f"data_centers.zip/{name}: skipped" in facts.notes for name in others)


def test_in_its_folder_only_a_table_in_our_own_columns_is_the_users(save, tmp_path):
    for name, table in {"sites": SITES, "chip_types": CHIP_TYPES, "chillers": CHILLERS, "estate": OWN}.items():
        save(table, f"in/{name}.csv")
    facts = read(tmp_path / "in")
    assert sources(facts) == ["epoch-data-centers", "estate"]
    assert "chip_types.csv: skipped" in facts.notes and "chillers.csv: skipped" in facts.notes


@pytest.mark.parametrize("other", [CHIP_TYPES, "Rank,TOP500 Rank,System,Cores,HPCG (TFlop/s)\n1,2,Moss,9000,90\n"])
def test_a_known_stranger_is_skipped_even_when_named(save, other):
    assert sources(read(save(TOP500, "list.csv"), save(other, "other.csv"))) == ["top500"]
    assert "other.csv: skipped" in refusal(save(other, "other.csv"))


def test_an_id_and_a_note_do_not_make_a_table_ours(save):
    assert "was not recognised" in refusal(save("id,name,email,note\n1,Ada,a@example.org,\n"))
