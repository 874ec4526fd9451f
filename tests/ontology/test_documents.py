"""The ontology's files: faithful to the published axioms, one document when served, and at home in OWLAPI."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import pyoxigraph as ox
import pytest
import rdflib

from computekg.ontology.documents import ONTOLOGY_IRI, ontology_document, ontology_triples
from computekg.ontology.fields import ACCELERATOR_FIELDS, FACILITY_FIELDS, MODEL_FIELDS
from computekg.ontology.kinds import KINDS
from computekg.rdf.terms import CKG, DCTERMS, INFRA, OWL, RDF, RDFS, XSD
from computekg.rdf.triples import Graph
from computekg.reasoner.check.hermit import check_with_hermit
from computekg.reasoner.owl.axioms import read_axioms
from tests import needs
from tests.ontology import owlapi

pytestmark = pytest.mark.slow

FOLDER = needs.CHECKOUT / "ontology"
LOGICAL = r"SubClassOf|DataPropertyAssertion|(?:Asymmetric|Transitive)ObjectProperty|FunctionalDataProperty"


def logical(axioms):
    return {axiom for axiom in axioms if not axiom.startswith(("Declaration", "AnnotationAssertion"))}


def written(folder, form):
    path = folder / f"ontology.{form.file_extension}"
    path.write_bytes(ontology_document(form))
    return path


def test_the_71_published_axioms_are_unchanged(data, tmp_path):
    reference = data.parent / "reference/compute-infrastructure.txt"
    needs.require(reference.exists(), "the published ontology's text, in reference/ beside the real data")
    published = re.findall(rf"\b(?:{LOGICAL})\((?:[^()]|\([^()]*\))*\)", reference.read_text(encoding="utf-8"))
    document = tmp_path / "published.ofn"
    document.write_text(f"Prefix(infra:=<{INFRA.base}>) Prefix(xsd:=<{XSD.base}>) Ontology({' '.join(published)})")
    expected = logical(owlapi.axioms(document))
    assert len(expected) == 71
    assert logical(owlapi.axioms(FOLDER / "expectations.ttl")) == expected
    assert len(logical(owlapi.axioms(FOLDER / "infra.ttl"))) == 19


def test_the_52_expectations_can_be_left_out():
    whole, without = Graph(ontology_triples()), Graph(ontology_triples(expectations=False))
    assert len(whole.objects(INFRA.ComputeInfrastructure, RDFS.subClassOf)) == 56
    assert len(without.objects(INFRA.ComputeInfrastructure, RDFS.subClassOf)) == 4
    assert len(whole) - len(without) == 52 * 4


def test_the_document_has_one_header_with_a_version_and_a_licence_and_no_imports():
    graph = Graph(ontology_triples())
    assert graph.subjects(RDF.type, OWL.Ontology) == [ONTOLOGY_IRI]
    assert graph.text(ONTOLOGY_IRI, OWL.versionIRI) == f"{ONTOLOGY_IRI}/{graph.text(ONTOLOGY_IRI, OWL.versionInfo)}"
    assert graph.text(ONTOLOGY_IRI, DCTERMS.license) == "https://creativecommons.org/licenses/by/4.0/"
    assert not graph.pairs(OWL.imports)


def test_the_catalog_lists_every_file():
    listed = {entry.get("uri") for entry in ElementTree.parse(FOLDER / "catalog-v001.xml").getroot()}
    assert listed == {path.name for path in FOLDER.glob("*.ttl")} - {"computekg.ttl"}


def test_every_field_and_kind_is_a_term():
    declared = Graph(ontology_triples()).pairs(RDF.type)
    used = {field.property for field in (*FACILITY_FIELDS, *ACCELERATOR_FIELDS, *MODEL_FIELDS)} | {*KINDS.values()}
    assert used <= declared.keys()


def test_only_clusters_and_sites_take_on_the_published_constraints():
    axioms = read_axioms(Graph(ontology_triples()))
    assert all(INFRA.ComputeInfrastructure in axioms.superclasses(kind) for kind in (CKG.Cluster, CKG.Site))
    assert CKG.HPCSystem in axioms.superclasses(INFRA.TraditionalHPC)
    assert INFRA.ComputeInfrastructure not in axioms.superclasses(INFRA.TraditionalHPC)


@pytest.mark.parametrize(
    ("form", "name"),
    [
        (ox.RdfFormat.TURTLE, "turtle"),
        (ox.RdfFormat.RDF_XML, "xml"),
        (ox.RdfFormat.N_TRIPLES, "nt"),
        (ox.RdfFormat.JSON_LD, "json-ld"),
    ],
)
def test_another_parser_reads_every_statement(form, name):
    assert len(rdflib.Graph().parse(data=ontology_document(form), format=name)) == len(ontology_triples())


def test_loading_the_ontology_does_not_import_rdflib():
    code = "import sys, computekg.ontology.documents as d; d.ontology_triples(); sys.exit('rdflib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ttl")), ids=lambda path: path.name)
def test_owlapi_opens_each_file_of_the_checkout_as_owl_2_dl(path):
    report = owlapi.inspect(path)
    assert (report["unparsed"], report["violation"]) == ([], [])


@pytest.mark.parametrize("form", [ox.RdfFormat.TURTLE, ox.RdfFormat.RDF_XML], ids=str)
def test_owlapi_finds_the_checkout_s_axioms_in_the_served_document(form, tmp_path):
    path = written(tmp_path, form)
    report = owlapi.inspect(path)
    assert (report["unparsed"], report["violation"]) == ([], [])
    assert report["version"] == owlapi.inspect(FOLDER / "computekg.ttl")["version"] != []
    assert owlapi.axioms(path) == owlapi.axioms(FOLDER / "computekg.ttl")


def test_hermit_finds_every_class_satisfiable_with_the_expectations(tmp_path):
    owlapi.require_java()
    assert check_with_hermit(written(tmp_path, ox.RdfFormat.RDF_XML), 120) == []
