"""The kinds, roles and redundancy groups in a user's tables."""

import pytest

from computekg.ontology.kinds import COMPONENT_TYPES
from computekg.rdf.terms import CKG, INFRA, RDF
from tests.ingest.building import Built, tables
from tests.ingest.tables import refusal

EQUIPMENT = "name,kind\nPDU-A,pdu\nn1,node\nChat,service\nLeaf,switch\nC1,cdu\nC2,cdu\nC3,cdu\n"


@pytest.fixture
def built(tmp_path):
    return lambda **files: Built(tables(tmp_path, {f"{name}.csv": text for name, text in files.items()}))


def test_a_kind_gives_its_class(built):
    graph = built(kinds="name,kind\n" + "".join(f"my {word},{word.upper()}\n" for word in COMPONENT_TYPES))
    for word, of_class in COMPONENT_TYPES.items():
        assert {of_class, CKG.Component} <= set(graph.values(f"component-my-{word}", RDF.type))


@pytest.mark.parametrize(("word", "status"), [("Down", "offline"), ("on hold", "paused"), ("Canceled", "cancelled")])
def test_statuses_in_their_usual_words(built, word, status):
    graph = built(sites=f"name,kind,status\nElm,site,{word}\n")
    assert graph.values("site-elm", CKG.status) == [status]
    assert graph.values("site-elm", CKG.isCurrent) == ["false"]


@pytest.mark.parametrize(
    ("row", "subject", "predicate", "value"),
    [
        ("n1,powered by,PDU-A", "component-n1", CKG.poweredBy, "component-pdu-a"),
        ("n1,powered by,PDU-Z", "component-n1", CKG.poweredBy, "component-pdu-z"),
        ("PDU-A,feeds,n1", "component-n1", CKG.poweredBy, "component-pdu-a"),
        ("PDU-A,powers,n1", "component-n1", CKG.poweredBy, "component-pdu-a"),
        ("n1,energy from,PDU-A", "component-n1", CKG.poweredBy, "component-pdu-a"),
        ("C1,cools,n1", "component-n1", CKG.cooledBy, "component-c1"),
        ("n1,connected to,Leaf", "component-n1", CKG.connectedTo, "component-leaf"),
        ("Chat,runs on,n1", "service-chat", INFRA.dependsOn, "component-n1"),
    ],
)
def test_a_described_name_means_that_entity_whatever_the_relation(built, row, subject, predicate, value):
    graph = built(equipment=EQUIPMENT, links=f"from,relation,to\n{row}\n")
    assert graph.values(subject, predicate) == [value]
    assert not graph.ids("organization") + graph.ids("accelerator")


def test_to_be_powered_by_a_known_organisation_is_to_have_energy_from_it(built):
    graph = built(sites="name,kind,owner,powered_by\nElm,site,Hydro,Hydro\n")
    assert graph.values("site-elm", CKG.energyFrom) == ["hydro"]
    assert not graph.ids("component")


def test_needed_makes_the_list_one_group(built):
    graph = built(equipment=EQUIPMENT, links="from,relation,to,needed\nn1; Leaf,cooled by,C1; C2; C3,2\n")
    cdus = ["component-c1", "component-c2", "component-c3"]
    for consumer in ("component-n1", "component-leaf"):
        (group,) = graph.values(consumer, CKG.hasRedundancyGroup)
        assert graph.graph.objects(group, CKG.member) == set(map(graph.iri, cdus))
        assert (graph.graph.text(group, CKG.needed), graph.graph.text(group, CKG.groupRole)) == ("2", CKG.cooledBy)
        assert graph.values(consumer, CKG.cooledBy) == cdus


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("A,cooled by,B; C,3", "needed is 3, and must be from 1 to the 2 listed"),
        ("A,cooled by,B; C,0", "needed is 0"),
        ("A,owned by,B; C,1", "needed is for dependencies"),
    ],
)
def test_a_group_that_makes_no_sense_is_refused(save, row, cause):
    assert cause in refusal(save(f"from,relation,to,needed\n{row}\n"))


def test_a_power_limit_needs_its_unit(save):
    assert "has no unit" in refusal(save("name,kind,power_limit\nR1,rack,15\n"))
