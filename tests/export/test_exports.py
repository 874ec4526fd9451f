"""Exports hold the ontology and the resolved graph, carry their credits, and stay OWL 2 DL."""

import io
from datetime import date

import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

from computekg.errors import ComputekgError, InputError
from computekg.export.backup import write_record
from computekg.export.formats import FORMS
from computekg.export.mark import EXPORT_IRI
from computekg.ingest.readers.rdf.reading import is_rdf, read_rdf
from computekg.limits import Limits
from computekg.rdf.literals import clean
from computekg.rdf.terms import CKG, DCTERMS, ID, INFRA, OWL, RDF, RDFS, XSD
from computekg.rdf.triples import Graph, Literal, serialize, triples_of
from computekg.reasoner.check.hermit import check_with_hermit
from computekg.store.local import LocalStore
from computekg.store.record import EditionBasis, Source, Table, Tier
from tests.export.exported import MINE, OWN_TERMS, exported, parsed, public_table, snapshot_of, table
from tests.ontology import owlapi

pytestmark = pytest.mark.slow

RECORD = [public_table(), table("mine", parsed(OWN_TERMS))]


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return snapshot_of(RECORD, tmp_path_factory.mktemp("exports") / "store")


@pytest.fixture(scope="module")
def restore(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "backup"

    def restore(content):
        path.write_bytes(content)
        return read_rdf(path, "backup.nq", Limits()).restored

    return restore


def graph_of(snapshot, expectations=False):
    return Graph(triples_of(ox.parse(exported(snapshot, "ntriples", expectations), ox.RdfFormat.N_TRIPLES)))


def nquads(record):
    out = io.BytesIO()
    write_record(record, out)
    return out.getvalue()


def test_an_export_holds_stated_and_inferred_facts_about_declared_individuals(snapshot):
    graph = graph_of(snapshot)
    assert (ID["cluster-atlas"], INFRA.hasGPUCount, Literal("100", XSD.integer)) in graph
    assert (ID["cluster-atlas"], INFRA.dependsOn, ID["foundry"]) in graph
    assert all((entity, RDF.type, OWL.NamedIndividual) in graph for entity in graph.pairs(CKG.id))


def test_the_expectations_are_left_out_unless_asked_for(snapshot):
    counts = [len(graph_of(snapshot, asked).objects(INFRA.ComputeInfrastructure, RDFS.subClassOf)) for asked in (0, 1)]
    assert counts == [4, 56]


def test_users_terms_are_declared_and_their_literals_are_owl_s(snapshot):
    graph = graph_of(snapshot)
    declared = {name: graph.objects(MINE + name, RDF.type) for name in ("Lab", "keeper", "audited")}
    assert declared == {"Lab": {OWL.Class}, "keeper": {OWL.ObjectProperty}, "audited": {OWL.DatatypeProperty}}
    assert graph.objects(MINE + "lab", MINE + "audited") == {Literal("2025-06-30T00:00:00Z", XSD.dateTime)}
    assert graph.objects(MINE + "audited", RDFS.range) == {XSD.dateTime}
    assert [*graph.pairs(OWL.maxCardinality).values()] == [{Literal("1", XSD.nonNegativeInteger)}]


def test_the_header_names_the_snapshot_and_each_source_s_terms(snapshot):
    graph = graph_of(snapshot)
    assert graph.subjects(RDF.type, OWL.Ontology) == [EXPORT_IRI]
    assert graph.text(EXPORT_IRI, CKG.exportOf) == snapshot.id
    assert Literal("survey: CC BY-NC 4.0") in graph.objects(EXPORT_IRI, DCTERMS.license)
    assert Literal("survey: Survey Institute") in graph.objects(EXPORT_IRI, DCTERMS.rights)


@pytest.mark.parametrize(("form", "name"), [*zip(FORMS, ["turtle", "xml", "json-ld", "nt"], strict=True)])
def test_another_parser_finds_the_same_statements_in_every_format(snapshot, form, name):
    def named(document, name):
        graph = rdflib.Graph().parse(data=document, format=name)
        return len(graph), {t for t in graph if not any(isinstance(term, rdflib.BNode) for term in t)}

    assert named(exported(snapshot, form), name) == named(exported(snapshot, "ntriples"), "nt")


@pytest.mark.parametrize("form", ["turtle", "rdfxml"])
def test_owlapi_loads_an_export_with_users_terms_as_owl_2_dl(snapshot, form, tmp_path):
    (tmp_path / "export").write_bytes(exported(snapshot, form, expectations=True))
    report = owlapi.inspect(tmp_path / "export")
    assert (report["unparsed"], report["violation"]) == ([], [])
    assert {ID["cluster-atlas"], MINE + "lab"} <= set(report["individual"])


def test_rdf_xml_refuses_a_property_that_it_cannot_write(tmp_path):
    snapshot = snapshot_of([table("mine", parsed(":a a ckg:Site ; :12 1 ."))], tmp_path / "store")
    with pytest.raises(ComputekgError, match=f"<{MINE}12>.*Export as turtle"):
        exported(snapshot, "rdfxml")


def test_owlapi_loads_the_export_of_all_real_data_as_owl_2_dl(full_store, tmp_path):
    with LocalStore(full_store).open_snapshot() as snapshot:
        (tmp_path / "export.ttl").write_bytes(exported(snapshot, "turtle"))
    report = owlapi.inspect(tmp_path / "export.ttl")
    assert (report["unparsed"], report["violation"]) == ([], [])


def test_epoch_s_export_is_owl_2_dl_and_consistent_and_no_tpu_cluster_depends_on_cuda(epoch_store, tmp_path):
    path = tmp_path / "export.owl"
    with LocalStore(epoch_store).open_snapshot() as snapshot:
        path.write_bytes(exported(snapshot, "rdfxml"))
        query = 'SELECT DISTINCT ?c { ?c a ckg:Cluster ; ckg:runsOn/rdfs:label ?chip FILTER CONTAINS(?chip, "TPU") }'
        clusters = [cluster for (cluster,) in snapshot.select(query)]
    report = owlapi.inspect(path)
    assert (report["unparsed"], report["violation"]) == ([], [])
    assert clusters and set(clusters) <= set(report["individual"])
    # If all of them together can be denied CUDA, the export is consistent and puts none in `dependsOn some CUDA`.
    assert check_with_hermit(_denying_cuda(path, clusters), 300) == []


def test_with_the_expectations_every_cluster_would_depend_on_cuda(snapshot, tmp_path):
    owlapi.require_java()
    path = tmp_path / "export.owl"
    path.write_bytes(exported(snapshot, "rdfxml", expectations=True))
    [finding] = check_with_hermit(_denying_cuda(path, [ID["cluster-atlas"]]), 300)
    assert "inconsistent" in finding.message


def _denying_cuda(path, clusters):
    denial = parsed("""
        :Free a owl:Class ; owl:disjointWith
            [ a owl:Restriction ; owl:onProperty infra:dependsOn ; owl:someValuesFrom infra:CUDA ] .""")
    export = triples_of(ox.parse(path=path, format=ox.RdfFormat.RDF_XML), "export")
    members = [(cluster, RDF.type, MINE + "Free") for cluster in clusters]
    path.write_bytes(serialize([*export, *denial, *members], ox.RdfFormat.RDF_XML))
    return path


texts = st.text(max_size=8).map(clean)
nodes = st.sampled_from([MINE + "a", MINE + "é#b", "_:b0", "_:t1xb0", "_:c-1"])
literals = st.one_of(
    texts.map(Literal),
    st.sampled_from([Literal("8.0", XSD.decimal), Literal("08", XSD.nonNegativeInteger), Literal("x", XSD.date)]),
    st.builds(Literal, texts, st.just(RDF.langString), st.just("de-ch")),
)
sources = st.builds(Source, texts, st.sampled_from(Tier), *[st.none() | texts] * 4)
statements = st.lists(st.tuples(nodes, st.just(MINE + "p"), nodes | literals), max_size=5)
tables = st.builds(
    Table, sources, texts, texts, texts, st.dates(date(1, 1, 1)), st.sampled_from(EditionBasis), statements
)


@settings(max_examples=60)
@given(st.lists(tables, max_size=3))
def test_any_record_is_restored_as_it_was(restore, record):
    assert is_rdf("backup", nquads(record))
    restored = restore(nquads(record))
    assert (restored, restored.is_edited) == (record, False)


def test_a_record_cut_at_any_line_or_within_one_is_refused(restore):
    whole = nquads(RECORD)
    ends = [at + 1 for at, byte in enumerate(whole[:-1]) if byte == ord("\n")]
    for end in ends:
        with pytest.raises(InputError, match=r"backup\.nq.*cut short"):
            restore(whole[:end])
    with pytest.raises(InputError, match=r"backup\.nq, line"):
        restore(whole[: ends[40] + 20])


def test_a_newer_record_is_refused(restore):
    with pytest.raises(InputError, match=r"format 99, which is newer.*Upgrade"):
        restore(nquads(RECORD).replace(b'formatVersion> "2"', b'formatVersion> "99"'))


def test_an_export_has_only_the_stated_class_tree(snapshot):
    graph = graph_of(snapshot)
    assert (MINE + "Lab", RDFS.subClassOf, CKG.Cluster) in graph
    assert (MINE + "Lab", RDFS.subClassOf, CKG.Facility) not in graph
    assert graph.objects(CKG.fabricatedBy, RDFS.subPropertyOf) == {CKG.suppliedBy}
