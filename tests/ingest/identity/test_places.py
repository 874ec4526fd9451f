"""Rows of one name are separate things when their places differ, and a link means the nearer one."""

import random
from dataclasses import replace

import pytest

from computekg.ingest.statements import mention_of, row_iri
from computekg.rdf.terms import CKG, INFRA
from tests.ingest.building import Built, tables

RACKS = """name,kind,part_of,powered_by
Leeds,site,,
Perth,site,,
UPS,ups,Leeds,
UPS,ups,Perth,
R01,rack,Leeds,UPS
R01,rack,Perth,UPS
"""


@pytest.fixture
def built(tmp_path):
    return lambda **files: Built(tables(tmp_path, {f"{name}.csv": text for name, text in files.items()}))


def test_a_link_means_the_namesake_at_its_own_site(built):
    graph = built(racks=RACKS)
    assert graph.values("component-r01-leeds", CKG.poweredBy) == ["component-ups-leeds"]
    assert graph.values("component-r01-perth", CKG.poweredBy) == ["component-ups-perth"]
    assert graph.names("component-r01-perth") == ["R01", "Perth/R01"]
    assert not graph.found("warning")


@pytest.mark.parametrize(
    ("column", "cells", "ids"),
    [
        ("id", ("7", "8"), ["cluster-pod-7", "cluster-pod-8"]),
        ("hosted_at", ("Leeds", "Paris"), ["cluster-pod-leeds", "cluster-pod-paris"]),
        ("country", ("UK", "France"), ["cluster-pod-fr", "cluster-pod-gb"]),
        ("address", ("1 Mill Rd", "2 Mill Rd"), ["cluster-pod-1-mill-rd", "cluster-pod-2-mill-rd"]),
        ("country", ("UK", "United Kingdom"), ["cluster-pod"]),
        ("hosted_at", ("Leeds", ""), ["cluster-pod"]),
    ],
)
def test_each_kind_of_place_tells_rows_apart_in_one_file_and_in_two(built, column, cells, ids):
    header, rows = f"name,gpu_count,{column}\n", [f"Pod,8,{cell}\n" for cell in cells]
    assert built(pods=header + "".join(rows)).ids("cluster") == ids
    assert built(one=header + rows[0], other=header + rows[1]).ids("cluster") == ids


def test_a_place_before_a_name_picks_one_in_any_table(built):
    graph = built(
        racks=RACKS + "n1,node,Perth/R01,\n",
        links="from,relation,to\nLeeds/R01,cooled by,CDU 9\nChat,runs on,perth / n1\n",
    )
    assert graph.values("component-r01-perth", INFRA.hasPart) == ["component-n1"]
    assert graph.values("component-r01-leeds", CKG.cooledBy) == ["component-cdu-9"]
    assert "component-n1" in graph.values("entity-chat", INFRA.dependsOn)


def test_a_name_that_could_be_either_joins_neither(built):
    graph = built(racks=RACKS, links="from,relation,to\nR01,cooled by,CDU 9\n")
    assert not graph.values("component-r01-leeds", CKG.cooledBy) + graph.values("component-r01-perth", CKG.cooledBy)
    assert any("fits 2 entities" in found.message and "Leeds/R01" in found.fix for found in graph.found("warning"))


def test_a_row_without_a_place_among_several_stands_apart(built):
    graph = built(racks=RACKS, more="name,kind,power_limit_kw\nR01,rack,15\n")
    assert graph.values("component-r01", CKG.powerLimitMW) == ["0.015"]
    assert any("stands apart" in found.message for found in graph.found("warning"))


def test_a_row_can_be_named_by_its_id(built):
    graph = built(racks="id,name,kind,part_of\nRK-1,R01,rack,\nRK-2,R01,rack,\nN-1,n1,node,RK-2\n")
    assert graph.values("component-r01-rk-2", INFRA.hasPart) == ["component-n1"]


def test_a_node_in_a_rack_and_a_node_in_a_cluster_are_one(built):
    graph = built(
        racks=RACKS + "n1,node,Leeds/R01,\nn1,node,Perth/R01,\n",
        nodes="name,kind,hosted_at,part_of,gpu_count\nBig,cluster,Perth,,\nn1,node,,Big,8\n",
    )
    assert graph.values("component-n1-perth", INFRA.hasGPUCount) == ["8"]
    assert graph.values("component-n1-leeds", INFRA.hasGPUCount) == []


def test_another_file_that_moves_a_node_speaks_of_the_same_node(built):
    graph = built(old="name,kind,part_of\nA,rack,\nn1,node,A\n", new="name,kind,part_of\nB,rack,\nn1,node,B\n")
    assert graph.ids("component") == ["component-a", "component-b", "component-n1"]


def test_rows_stored_without_places_keep_their_one_entity_and_id(tmp_path):
    def unplaced(term):
        mention = mention_of(term) if isinstance(term, str) else None
        return row_iri(mention.kind, mention.name) if mention and mention.is_row else term

    text = "name,kind,part_of\nLeeds,site,\nPerth,site,\nR01,rack,Leeds\nR01,rack,Perth\n"
    (table,) = tables(tmp_path, {"old.csv": text})
    old = replace(table, statements=[tuple(map(unplaced, triple)) for triple in table.statements])
    assert Built([old]).ids("component") == ["component-r01"]
    new = tables(tmp_path, {"new.csv": "name,kind,part_of\nYork,site,\nR01,rack,York\n"})
    assert Built([old, *new]).ids("component") == ["component-r01", "component-r01-york"]


def test_one_row_for_each_type_of_chip_is_one_cluster(built):
    graph = built(chips="name,hosted_at,accelerator,gpus\nAlpha,Leeds,Z1,8\nAlpha,,Z2,8\n")
    assert graph.values("cluster-alpha", INFRA.hasGPUCount) == ["16"]


@pytest.mark.parametrize("seed", range(3))
def test_names_that_repeat_at_every_level_come_apart_in_any_order_of_rows(built, seed):
    rows = [f"{site},site,," for site in "AB"]
    rows += [f"H{hall},hall,{site}," for site in "AB" for hall in "12"]
    racks = [(site, hall, rack) for site in "AB" for hall in "12" for rack in "123"]
    rows += [f"R{rack},rack,{site}/H{hall}," for site, hall, rack in racks]
    rows += [f"{row},{s}/H{h}/R{r},{feed}" for s, h, r in racks for row, feed in (("PDU,pdu", ""), ("n,node", "PDU"))]
    random.Random(seed).shuffle(rows)
    graph = built(estate="name,kind,part_of,powered_by\n" + "\n".join(rows))
    assert len(graph.ids("component")) == 4 + 3 * len(racks)
    for site, hall, rack in racks:
        place = f"{site.lower()}-h{hall}-r{rack}"
        assert graph.values(f"component-n-{place}", CKG.poweredBy) == [f"component-pdu-{place}"]


def test_a_hall_and_a_rack_of_one_name_are_two_things(built):
    graph = built(estate="name,kind,part_of\nA,hall,\nA,rack,A\nn1,node,rack/A\n")
    assert graph.values("component-a-rack", INFRA.hasPart) == ["component-n1"]
    assert graph.values("component-a-hall", INFRA.hasPart) == ["component-a-rack", "component-n1"]
