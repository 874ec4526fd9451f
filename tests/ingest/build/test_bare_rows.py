"""A row with nothing but a name may be a heading."""

from tests.ingest.building import Built, tables

ESTATE = "name,gpus,part_of\nEurope,,\nAlpha,8,Big\nBig,,\nAmericas,,\nSpare,,\n"


def doubted(tmp_path, files):
    return [(f.name, f.row) for f in Built(tables(tmp_path, files)).findings if "nothing but a name" in f.message]


def test_each_that_nothing_refers_to_gets_a_warning(tmp_path):
    files = {"estate.csv": ESTATE, "links.csv": "from,relation,to\nAlpha,depends on,Spare\n"}
    assert sorted(doubted(tmp_path, files)) == [("Americas", 5), ("Europe", 2)]


def test_a_table_of_names_alone_gets_none(tmp_path):
    assert doubted(tmp_path, {"estate.csv": "name\nAlpha\nBeta\n"}) == []
