"""The rules in ontology/lint find nothing in the ontology, and each finds the fault that it is for."""

import pyoxigraph as ox
import pytest

from computekg.ontology.documents import ontology_document
from computekg.rdf.terms import CKG, INFRA, PREFIXES
from tests.needs import CHECKOUT

RULES = sorted((CHECKOUT / "ontology/lint").glob("*.rq"))
FAULTS = {
    "missing-label": ("ckg:Bad a owl:Class", CKG.Bad),
    "missing-definition": ('ckg:bad a owl:ObjectProperty ; skos:definition "No language."', CKG.bad),
    "shared-label": ('ckg:Zed a owl:Class ; rdfs:label "cluster"@en', CKG.Zed),
    "undeclared-term": ("ckg:Site rdfs:subClassOf ckg:Facilty", CKG.Facilty),
    "unplaced-class": ("infra:Loose a owl:Class", INFRA.Loose),
    "domain-on-punned-property": ("infra:authorityScore rdfs:domain ckg:Facility", INFRA.authorityScore),
    "untyped-values": ("ckg:bad a owl:DatatypeProperty", CKG.bad),
}


def offenders(rule, added=""):
    store = ox.Store()
    store.load(ontology_document(ox.RdfFormat.N_TRIPLES), ox.RdfFormat.N_TRIPLES)
    store.update(f"INSERT DATA {{ {added} }}", prefixes=PREFIXES)
    return {row["term"].value for row in store.query(rule.read_text(), prefixes=PREFIXES)}


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.stem)
def test_the_ontology_keeps_the_rule(rule):
    assert offenders(rule) == set(), rule.read_text().splitlines()[0]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.stem)
def test_the_rule_finds_its_fault(rule):
    fault, term = FAULTS[rule.stem]
    assert term in offenders(rule, fault)
