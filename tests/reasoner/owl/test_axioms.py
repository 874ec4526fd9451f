import random

import pytest
import rdflib

from computekg.rdf.terms import CKG, INFRA, OWL, RDF, XSD
from computekg.rdf.triples import Literal, ntriples
from computekg.reasoner.check.shacl import shapes_for
from computekg.reasoner.check.shacl_shapes import shape_iri
from computekg.reasoner.owl.axiom_statements import AXIOM_TYPES, SCHEMA_PREDICATES
from computekg.reasoner.owl.axioms import axioms_in_words, axioms_of
from tests.reasoner.random_worlds import ROUNDS, demanding, forbidding, inferring, random_world
from tests.reasoner.worlds import EX, World


def faceted(datatype, facet):
    return f":p rdfs:range [ owl:onDatatype xsd:{datatype}; owl:withRestrictions ([ xsd:{facet} ]) ] ."


def test_the_stock_axioms():
    axioms = World("").axioms
    assert len(axioms.expectations) == 52
    assert (INFRA.dependsOn, INFRA.TSMC) in axioms.expectations
    assert {INFRA.hasGPUCount, CKG.country} <= axioms.functional and CKG.ownedBy not in axioms.functional
    assert axioms.superclasses(CKG.Site) >= {CKG.Site, CKG.Facility, INFRA.ComputeInfrastructure}
    assert axioms.subproperties(INFRA.dependsOn) >= {INFRA.dependsOn, CKG.fabricatedBy}
    datatypes = map(axioms.datatype_of, (INFRA.hasGPUCount, INFRA.hasPowerCapacityMW, CKG.status, CKG.ownedBy))
    assert list(datatypes) == [XSD.integer, XSD.decimal, XSD.string, None]


def test_a_subproperty_inherits_its_parents_range_and_single_value():
    axioms = World(":chips rdfs:subPropertyOf infra:hasGPUCount .").axioms
    assert EX.chips in axioms.functional and axioms.datatype_of(EX.chips) == XSD.integer


def test_axioms_in_words():
    axioms = World("").axioms
    assert axioms_in_words(axioms, INFRA.hasGPUCount)[0] == (
        "Every ComputeInfrastructure has at least 1 hasGPUCount that is an integer."
    )
    assert "If x hasPart y and y dependsOn z, then x dependsOn z." in axioms_in_words(axioms, INFRA.hasPart)
    assert any("expected" in words for words in axioms_in_words(axioms, INFRA.TSMC))


@pytest.mark.parametrize(
    ("turtle", "reason"),
    [
        (':C rdfs:subClassOf [ owl:onProperty :p; owl:maxCardinality "x" ] .', "'x' is not a whole number"),
        (":C rdfs:subClassOf [ owl:onProperty :p; owl:maxCardinality -1 ] .", "'-1' is not a whole number"),
        (":C rdfs:subClassOf [ owl:onProperty :p; owl:maxCardinality 1, 2 ] .", "2 maxCardinality"),
        (":C rdfs:subClassOf [ owl:onProperty :p; owl:qualifiedCardinality 1 ] .", "no onClass"),
        (":C rdfs:subClassOf [ owl:onProperty :p ] .", "incomplete"),
        (":C rdfs:subClassOf [ owl:minCardinality 1 ] .", "incomplete"),
        (':C rdfs:subClassOf "D" .', "where it needs a class"),
        (":C rdfs:subClassOf _:x . _:x owl:complementOf _:x .", "holds itself"),
        (":p owl:propertyChainAxiom _:l . _:l rdf:first :q; rdf:rest _:l .", "never ends"),
        (":p owl:propertyChainAxiom :q .", "needs a list"),
        (":p owl:propertyChainAxiom () .", "empty"),
        (faceted("string", 'pattern "(("'), "cannot be read"),
        (faceted("string", 'pattern "[a-z-[aeiou]]"'), "character classes"),
        (faceted("integer", 'minInclusive "x"'), "cannot be compared"),
        (faceted("decimal", "totalDigits 3"), "totalDigits is not supported"),
        (":C owl:hasKey () .", "key is empty"),
        (":p a owl:ReflexiveProperty .", "reflexive"),
        (":p a owl:FunctionalPropery .", "misspelt"),
        (":C rdfs:subclassOf :D .", "misspelt"),
        (":p rdfs:subPropertyOf rdf:type .", "part of RDF or OWL"),
        (":C owl:equivalentClass [ owl:onProperty :p; owl:maxCardinality 1 ] .", "may be incomplete"),
        ("[] a <http://www.w3.org/2003/11/swrl#Imp> .", "SWRL"),
        ("[] a sh:TripleRule .", "SHACL rules"),
    ],
)
def test_an_axiom_that_is_not_applied_is_a_warning_that_names_it(turtle, reason):
    (finding,) = World(f'{turtle} :a a :C; :p "v" .', ontology=False).findings
    assert finding.severity == "warning"
    assert reason in finding.message and finding.axiom in finding.message and finding.source == "mine"


def test_damaged_axioms_never_crash():
    for seed in range(150 * ROUNDS):
        dice = random.Random(seed)
        statements = random_world(seed, {inferring: 5, forbidding: 4, demanding: 4}).stated
        nodes = [*(subject for subject, _, _ in statements), OWL.Thing, OWL.Nothing, RDF.nil, XSD.integer]
        values = [*nodes, *AXIOM_TYPES, Literal("x"), Literal("1", XSD.integer), Literal("?", XSD.decimal)]
        for place in dice.sample(range(len(statements)), 15):
            subject, predicate, value = statements[place]
            changed = [(subject, dice.choice(SCHEMA_PREDICATES), value), (subject, predicate, dice.choice(values))]
            statements[place] = dice.choice([*changed, (dice.choice(nodes), predicate, value)])
        world = World("".join(f"{' '.join(map(ntriples, one))} .\n" for one in statements), ontology=False)
        assert all(finding.message for finding in world.findings)
        if seed % 10 == 0:
            assert rdflib.Graph().parse(data=shapes_for(world.axioms), format="turtle")


def test_a_snapshot_gives_the_same_axioms_although_it_respells_literals(snapshot_of):
    world = World(
        ":a a [ owl:onProperty :p; owl:allValuesFrom [ owl:oneOf (1.0 2.50) ] ] . :C rdfs:subClassOf ckg:Site ."
    )
    stored = axioms_of(snapshot_of(world.graph, world.inferred))
    assert set(map(shape_iri, stored.rules.constraints)) == set(map(shape_iri, world.axioms.rules.constraints))
    assert set(stored.rules.class_rules) == set(world.axioms.rules.class_rules)
    assert set(stored.rules.path_rules) == set(world.axioms.rules.path_rules)
    assert stored.expectations == world.axioms.expectations
