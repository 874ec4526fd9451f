"""The chip owners' tables, from invented rows to the stock."""

import pytest

import computekg
from computekg.ingest.build.assemble import build
from computekg.rdf.terms import CKG
from tests.analysis.graphs import Asker
from tests.ingest.building import tables

HEADER = (
    "Name,Chip manufacturer,Owner,Chip type,Start date,End date,Compute estimate in H100e (median),"
    "H100e (5th percentile),H100e (95th percentile),Number of Units (median),Incomplete\n"
)
BY_CHIP = HEADER + (
    "a,Acme,Birch,Z1/Z2,2024-01-01,2024-06-30,60,50,90,6,\n"
    "b,Acme,Birch,Z1/Z2,2024-01-01,2024-09-30,80,70,95,8,\n"
    "c,Acme,Birch,Z1/Z2,2024-01-01,2024-12-31,85,70,99,9,True\n"
)
BY_VENDOR = HEADER + (
    "d,Acme,Birch,,2024-01-01,2024-09-30,100,90,130,10,\n"
    "e,Acme,Norway (smuggled),,2024-01-01,2024-09-30,7,,,1,\n"
    "f,Acme,Birch,,2024-01-01,2024-12-31,101,90,130,10,\n"
)
BY_QUARTER = HEADER + "g,Acme,Birch,Z1/Z2,2024-07-01,2024-09-30,20,10,30,2,\n"


class Read:
    def __init__(self, table):
        self.table = lambda: table


def asker(*read):
    return Asker(*(Read(table) for group in read for table in group))


def figures(reply):
    return [(item.name, item.h100_equivalents, item.low, item.high) for item in reply.items]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    return tables(tmp_path_factory.mktemp("stock"), {"a.csv": BY_CHIP, "b.csv": BY_VENDOR, "c.csv": BY_QUARTER})


def test_the_vendors_table_is_the_total_and_one_incomplete_row_spoils_its_quarter(published):
    graph = asker(published)
    reply = graph.stock(by="owner")
    assert (reply.date, reply.sum.without_range) == ("2024-09-30", 7)
    assert figures(reply) == [("Birch", 100, 90, 130), ("Norway (smuggled)", 7, 7, 7)]
    assert [item.is_group for item in reply.items] == [False, True]
    assert figures(graph.stock(by="accelerator")) == [("Acme Z1 / Acme Z2", 80, 70, 95), (None, 27, 27, 27)]
    assert figures(graph.stock(as_of="2024-08")) == [("All", 60, 50, 90)]
    (credit,) = reply.credits
    assert (credit.source, credit.edition, credit.data_through) == ("epoch-chip-owners", None, "2024-09-30")


def test_the_tables_make_no_facility(published):
    assert "cluster" not in {kind.text for kinds in build(published).graph.pairs(CKG.kind).values() for kind in kinds}


def test_a_new_edition_is_told_by_each_quarters_sum(tmp_path):
    later = BY_VENDOR + "h,Acme,Other clouds,,2024-01-01,2024-12-31,1000,,,1,\n"
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        for text in (BY_VENDOR, later):
            (tmp_path / "owners.csv").write_text(text)
            changes = graph.ingest(tmp_path / "owners.csv").changes
    (vendor,) = changes.items
    assert [(field.field, field.before, field.after) for field in vendor.fields] == [
        ("stock", ("2024-12-31: 101 H100 equivalents",), ("2024-12-31: 1,101 H100 equivalents",))
    ]


def test_a_users_copy_replaces_the_stock_and_is_not_added_to_it(published, tmp_path):
    own = tables(tmp_path, {"b.csv": BY_VENDOR.replace(",100,", ",110,")}, source="mine")
    reply = asker(published, own).stock(as_of="2024-09")
    assert (reply.sum.h100_equivalents, [credit.source for credit in reply.credits]) == (117, ["mine"])
