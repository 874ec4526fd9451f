import pytest

from computekg.rdf.terms import CKG, ID, INFRA, OWL, RDF, RDFS
from computekg.rdf.triples import Literal, is_blank
from computekg.reasoner.infer.inference import infer
from tests.reasoner.random_worlds import ROUNDS
from tests.reasoner.tangles import tangle
from tests.reasoner.worlds import EX, World


def test_a_whole_depends_on_the_suppliers_of_its_parts():
    world = World("""
        :hall ckg:partOf :campus . :hall infra:hasPart :pod . :pod a ckg:Cluster; ckg:runsOn :chip .
        :chip ckg:variantOf :family . :family ckg:fabricatedBy id:tsmc . id:tsmc infra:requires :euv .
    """)
    assert world.graph.objects(EX.campus, INFRA.dependsOn) == {EX.chip, EX.family, EX.euv, ID.tsmc}
    assert world.holds(":pod a ckg:Facility; ckg:partOf :campus . id:tsmc a ckg:Organization, prov:Organization .")
    assert not world.graph.objects(EX.pod, INFRA.hasPart)


def test_expectations_reach_neither_individuals_nor_subclasses():
    world = World(":pod a ckg:Cluster . :Pod rdfs:subClassOf ckg:Cluster .")
    assert {predicate for subject, predicate, _ in world.inferred if subject == EX.pod} == {RDF.type}
    assert world.graph.objects(EX.Pod, RDFS.subClassOf) >= {CKG.Facility, INFRA.ComputeInfrastructure}
    assert world.holds("ckg:fabricatedBy rdfs:subPropertyOf infra:dependsOn .")
    assert not [value for _, _, value in world.inferred if is_blank(value) or value == OWL.Thing]


def test_just_the_new_statements_are_returned_and_a_second_run_adds_none():
    world = World(":a infra:requires :b; infra:dependsOn :b . :b infra:requires :c .")
    assert world.inferred.pairs(INFRA.dependsOn) == {EX.a: {EX.c}, EX.b: {EX.c}}
    assert not list(infer(world.graph, world.axioms))


def test_the_result_shares_no_set_with_the_graph():
    world = World(":a infra:requires :c . :b infra:requires :c .")
    world.graph.add(EX.a, INFRA.dependsOn, EX.later)
    assert world.inferred.objects(EX.a, INFRA.dependsOn) == world.graph.objects(EX.b, INFRA.dependsOn) == {EX.c}


def test_a_literal_never_becomes_a_subject():
    world = World(':p a owl:SymmetricProperty; rdfs:range :C; owl:inverseOf :q . :a :p "text" .')
    assert not [subject for subject, _, _ in world.graph if isinstance(subject, Literal)]


def test_a_defined_class_gains_its_members_and_gives_them_its_values():
    world = World("""
        :Big owl:equivalentClass [ owl:intersectionOf (ckg:Cluster
            [ owl:onProperty infra:hasGPUCount; owl:someValuesFrom
            [ owl:onDatatype xsd:integer; owl:withRestrictions ([ xsd:minInclusive 1000 ]) ] ]) ];
            rdfs:subClassOf [ owl:onProperty infra:requires; owl:hasValue :grid ] .
        :big a ckg:Cluster; infra:hasGPUCount 1000 . :small a ckg:Cluster; infra:hasGPUCount 999 .
    """)
    assert world.graph.subjects(RDF.type, EX.Big) == world.graph.subjects(INFRA.dependsOn, EX.grid) == [EX.big]


def test_all_values_from_infers_no_class():
    world = World(":a a [ owl:onProperty :p; owl:allValuesFrom :C ]; :p :b .")
    assert not world.holds(":b a :C .")


def test_annotation_axioms_infer_nothing():
    world = World(':title rdfs:subPropertyOf rdfs:label . :a :title "second label" .')
    assert not world.graph.objects(EX.a, RDFS.label)


def test_a_chain_longer_than_pythons_stack_is_closed():
    links = "".join(f":n{n} :leadsTo :n{n + 1} ." for n in range(20_000))
    world = World(f":needs owl:propertyChainAxiom (:leadsTo :needs) . {links} :n20000 :needs :end .", ontology=False)
    assert len(world.graph.subjects(EX.needs, EX.end)) == 20_001


def test_a_cycle_of_dependencies_ends():
    world = World("".join(f":n{n} infra:dependsOn :n{(n + 1) % 300} ." for n in range(300)))
    assert {len(values) for values in world.graph.pairs(INFRA.dependsOn).values()} == {300}
    assert world.findings == []


@pytest.mark.parametrize("batch", range(4 * ROUNDS))
def test_any_property_axioms_give_what_a_naive_fixpoint_does(batch):
    for seed in range(batch * 50, batch * 50 + 50):
        world, expected = tangle(seed)
        assert {one for one in world.graph if one[1].startswith(EX.base)} == expected.keys(), seed
