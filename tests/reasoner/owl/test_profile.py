"""A user's axiom gets a warning just when OWLAPI finds that the export has left OWL 2 DL."""

import re

import pyoxigraph as ox
import pytest

from computekg.export.owl import declarations, in_owl
from computekg.ontology.documents import ontology_triples
from computekg.rdf.terms import PREFIXES
from computekg.rdf.triples import Graph, serialize, triples_of
from computekg.reasoner.check.findings import Severity
from computekg.reasoner.owl.profile import outside_dl
from tests.ontology import owlapi

pytestmark = pytest.mark.slow

HEADER = "".join(f"@prefix {prefix}: <{base}> ." for prefix, base in {**PREFIXES, "": "urn:x:"}.items())

OUTSIDE = {
    "infra:requires a owl:TransitiveProperty": "infra:requires is transitive .* cannot be asymmetric",
    "infra:dependsOn a owl:IrreflexiveProperty": "infra:dependsOn .* cannot be irreflexive",
    "ckg:partOf a owl:FunctionalProperty": "ckg:partOf .* cannot be functional",
    "infra:hasPart rdfs:subPropertyOf :p . :p a owl:InverseFunctionalProperty": "<urn:x:p> .* inverse functional",
    ":A rdfs:subClassOf [ owl:onProperty infra:hasPart ; owl:minCardinality 1 ]": "infra:hasPart .* a cardinality",
    ":A rdfs:subClassOf [ owl:onProperty [ owl:inverseOf infra:hasPart ] ; owl:maxCardinality 1 ]": "infra:hasPart",
    "infra:hasPart owl:propertyDisjointWith infra:uses": "infra:hasPart .* disjoint",
    "infra:hasPart owl:propertyChainAxiom ( infra:dependsOn infra:uses )": "follows from it in turn",
    ":p owl:propertyChainAxiom ( :q :p :q )": "<urn:x:p> follows from a chain",
    "infra:hasGPUCount a owl:ObjectProperty": "infra:hasGPUCount is used as an object property and as a data",
    "ckg:isoCode a owl:InverseFunctionalProperty": "ckg:isoCode is used as an object property and as a data",
    ":p a owl:DatatypeProperty ; rdfs:subPropertyOf infra:uses": "<urn:x:p> is a data property, but is linked",
    ":A rdfs:subClassOf rdfs:Resource": "rdfs:Resource is reserved",
    ":A rdfs:subClassOf [ a owl:Restriction ; owl:onProperty infra:uses ]": "1 owl:onProperty and 0 constraints",
}
INSIDE = [
    "ckg:Cluster rdfs:subClassOf [ owl:onProperty ckg:ownedBy ; owl:minCardinality 1 ]",
    ":A rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :p ; owl:someValuesFrom xsd:date ]",
    ":A a rdfs:Class . :p a rdf:Property ; rdfs:domain :A ; rdfs:range xsd:integer . :x :p 1",
    ":p rdfs:subPropertyOf infra:dependsOn ; a owl:AsymmetricProperty",
    ":p rdfs:subPropertyOf :q . :q rdfs:subPropertyOf infra:interconnectType",
    ":p rdfs:subPropertyOf rdfs:label . :x :p 'a'",
    ":p owl:propertyChainAxiom ( ckg:runsOn ckg:fabricatedBy ), ( ckg:hostedAt :p )",
    ":A owl:equivalentClass [ a owl:Class ; owl:unionOf ( :B :C ) ]",
    "[] a owl:AllDisjointClasses ; owl:members (:B :C :D)",
    ":x a :A ; :link :y ; :either :y, 'text' ; :on '2025-01-02'^^xsd:date ; :for 'P1D'^^xsd:duration . :A :note 'n'",
    ":x :has [ a :A ; :size 3 ] ; dcterms:creator 'me' ; owl:differentFrom :y",
]


def with_ontology(turtle):
    return Graph([*ontology_triples(), *triples_of(ox.parse(f"{HEADER} {turtle} .", ox.RdfFormat.TURTLE), "b")])


def owlapi_faults(graph, path):
    exported = Graph(map(in_owl, graph))
    path.write_bytes(serialize([*exported, *declarations(exported)], ox.RdfFormat.RDF_XML))
    report = owlapi.inspect(path)
    return report["violation"] + report["unparsed"]


@pytest.mark.parametrize("axiom", OUTSIDE)
def test_an_axiom_that_leaves_dl_is_named(axiom):
    findings = outside_dl(with_ontology(axiom))
    assert {finding.severity for finding in findings} == {Severity.WARNING}
    assert any(re.search(OUTSIDE[axiom], finding.message) for finding in findings), findings


def test_a_class_may_not_be_a_datatype_although_owlapi_lets_it_pass():
    [finding] = outside_dl(with_ontology(":A a owl:Class, rdfs:Datatype"))
    assert "both a class and a datatype" in finding.message


@pytest.mark.parametrize("axiom", INSIDE)
def test_an_axiom_within_dl_passes(axiom):
    assert outside_dl(with_ontology(axiom)) == []


@pytest.mark.parametrize("axiom", [*OUTSIDE, *INSIDE])
def test_owlapi_agrees(axiom, tmp_path):
    faults = owlapi_faults(with_ontology(axiom), tmp_path / "export.owl")
    assert bool(faults) == (axiom in OUTSIDE), faults
