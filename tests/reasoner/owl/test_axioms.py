import random

import rdflib

from computekg.rdf.terms import CKG, INFRA, OWL, RDF, XSD
from computekg.rdf.triples import Literal, ntriples
from computekg.reasoner.check.shacl import shapes_for
from computekg.reasoner.check.shacl_shapes import shape_iri
from computekg.reasoner.owl.axiom_statements import AXIOM_TYPES, SCHEMA_PREDICATES
from computekg.reasoner.owl.axioms import axioms_of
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
    about = {axiom.words: axiom.about for axiom in axioms.rules.stated}
    assert INFRA.hasGPUCount in about["Every ComputeInfrastructure has at least 1 hasGPUCount that is an integer."]
    assert about["If x hasPart y and y dependsOn z, then x dependsOn z."] == {INFRA.hasPart, INFRA.dependsOn}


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
