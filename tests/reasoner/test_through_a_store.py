"""The reasoner as a user meets it: files go in, findings and explanations come out."""

from collections import Counter
from contextlib import closing

import pytest
import rdflib

import computekg
from benchmarks import peers
from computekg.errors import ComputekgError
from computekg.rdf.literals import TRUE
from computekg.rdf.terms import CKG, ID, INFRA, RDF
from computekg.reasoner.check.findings import read_findings
from computekg.reasoner.check.shacl import shapes_document
from computekg.reasoner.explain.explainer import Explainer, explain
from computekg.store.local import LocalStore
from computekg.store.remote.publish import publish
from computekg.store.remote.store import Credentials, RemoteStore
from tests import needs
from tests.reasoner.worlds import EX, HEADER

pytestmark = pytest.mark.slow

POLICY = """
    ckg:Cluster rdfs:subClassOf [ a owl:Restriction; owl:onProperty ckg:ownedBy; owl:cardinality 1 ] .
    :feeds a owl:ObjectProperty; owl:inverseOf infra:dependsOn .
    :lab a ckg:Organization, [ a owl:Restriction; owl:onProperty infra:requires; owl:hasValue :grid ] .
"""
CLUSTERS = "name,owner,accelerator,depends_on\nNorth,Acme,Z1,\nSouth,,,\nWhole,Acme,,North\n"
CHIPS = "name,foundry\nZ1,TSMC\n"
WHOLE, NORTH, CHIP = ID["cluster-whole"], ID["cluster-north"], ID["accelerator-z1"]


def written(folder, name, text):
    (folder / name).write_text(HEADER + text if name.endswith(".ttl") else text)
    return folder / name


def filled(folder):
    graph = computekg.open(folder / "store")
    graph.init(empty=True)
    files = {"policy.ttl": POLICY, "clusters.csv": CLUSTERS, "chips.csv": CHIPS}
    graph.ingest(*(written(folder, name, text) for name, text in files.items()))
    return graph


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasoned")
    filled(folder)
    with LocalStore(folder / "store").open_snapshot() as opened:
        yield opened


def test_one_cardinality_axiom_in_turtle_is_enforced_until_its_source_is_removed(tmp_path):
    graph = filled(tmp_path)
    (gap,) = graph.check(property="ownedBy").items
    assert (gap.severity, gap.entity, gap.source, gap.row) == ("gap", "cluster-south", "clusters", 3)
    shared = written(tmp_path, "shared.csv", "name,owner\nJoint,Acme; Zenith\n")
    with pytest.raises(ComputekgError, match=r"Joint has 2 values of “owned by”.*Acme \(shared, row 2\) and Zenith"):
        graph.ingest(shared)
    graph.remove("policy")
    graph.ingest(shared)
    assert not graph.check(property="ownedBy").items


def test_removing_a_source_takes_back_what_followed_from_it(tmp_path):
    graph = filled(tmp_path)
    assert graph.why("Whole", "dependsOn", "TSMC").holds
    graph.remove("chips")
    with LocalStore(tmp_path / "store").open_snapshot() as snapshot:
        assert explain(snapshot, WHOLE, INFRA.dependsOn, ID.tsmc) is None
        assert explain(snapshot, WHOLE, INFRA.dependsOn, CHIP)


def test_each_fact_of_an_explanation_has_its_source_tier_and_row(snapshot):
    found = explain(snapshot, WHOLE, INFRA.dependsOn, ID.tsmc)
    assert [(fact.statement, fact.sources) for fact in found.facts] == [
        ((WHOLE, INFRA.dependsOn, NORTH), (("clusters", "user", 4),)),
        ((NORTH, CKG.runsOn, CHIP), (("clusters", "user", 2),)),
        ((CHIP, CKG.fabricatedBy, ID.tsmc), (("chips", "user", 2),)),
    ]
    (current,) = explain(snapshot, WHOLE, CKG.isCurrent, TRUE).facts
    assert (current.sources, current.basis) == ((), "derived")


def test_the_served_shapes_include_the_users_axioms(snapshot):
    ours, stock = (rdflib.Graph().parse(data=shapes_document(one), format="turtle") for one in (snapshot, None))
    added = set(ours.subjects(rdflib.SH.minCount)) - set(stock.subjects(rdflib.SH.minCount))
    assert [str(ours.value(shape, rdflib.SH.path)) for shape in added] == [CKG.ownedBy]
    (gap,) = (finding for finding in read_findings(snapshot) if finding.property == "ownedBy")
    assert {rdflib.URIRef(gap.shape)} == added


@pytest.mark.parametrize(
    ("program", "server"), [("oxigraph", peers.oxigraph_server), ("virtuoso-t", peers.virtuoso_server)]
)
def test_an_external_store_gives_the_same_explanations_shapes_and_findings(snapshot, tmp_path, program, server):
    needs.require(peers.program(program), f"the program {program}")
    questions = [
        (WHOLE, INFRA.dependsOn, ID.tsmc),
        (ID.tsmc, EX.feeds, WHOLE),
        (WHOLE, RDF.type, CKG.Facility),
        (EX.lab, INFRA.dependsOn, EX.grid),
        (WHOLE, CKG.isCurrent, TRUE),
    ]
    with server(tmp_path) as peer:
        publish(snapshot, peer.url, Credentials(peer.user, peer.password))
        with closing(RemoteStore(peer.url)) as store:
            remote = store.open_snapshot()
            there, here = Explainer(remote), Explainer(snapshot)
            for question in questions:
                assert there.explain(*question) == here.explain(*question) is not None
            assert shapes_document(remote) == shapes_document(snapshot)
            assert read_findings(remote) == read_findings(snapshot)


def test_epochs_clusters_have_the_known_gaps_and_no_contradiction(epoch_store):
    with LocalStore(epoch_store).open_snapshot() as snapshot:
        grave = [finding for finding in read_findings(snapshot) if finding.severity in ("gap", "contradiction")]
    assert Counter((finding.severity, finding.property) for finding in grave) == {
        ("gap", "hasPowerCapacityMW"): 151,
        ("gap", "hasGPUCount"): 139,
        ("gap", "interconnectType"): 786,
    }
