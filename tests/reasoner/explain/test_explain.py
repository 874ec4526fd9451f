from itertools import chain

from computekg.rdf.terms import CKG, ID, INFRA, RDF, RDFS, XSD
from computekg.rdf.triples import Graph, Literal
from computekg.reasoner.explain.explainer import Explainer, explain
from computekg.reasoner.infer.inference import infer
from tests.reasoner.random_worlds import ROUNDS, inferring, random_world
from tests.reasoner.tangles import tangle
from tests.reasoner.worlds import EX, World, parse


def facts(explanation):
    return [fact.statement for fact in explanation.facts]


def stored(snapshot_of, world):
    return snapshot_of(world.graph, world.inferred)


def test_a_dependency_is_explained_by_the_shortest_way_from_its_subject_outward(snapshot_of):
    short = ":pod ckg:partOf :campus . :pod ckg:runsOn :chip . :chip ckg:fabricatedBy id:tsmc ."
    long = ":campus infra:requires :a . :a infra:requires :b . :b infra:requires :c . :c infra:requires id:tsmc ."
    found = explain(stored(snapshot_of, World(long + short)), EX.campus, INFRA.dependsOn, ID.tsmc)
    assert not found.asserted and facts(found) == parse(short)
    assert set(found.axioms) == {
        "x partOf y exactly when y hasPart x.",
        "If x runsOn y, then x dependsOn y.",
        "If x hasPart y and y dependsOn z, then x dependsOn z.",
        "If x fabricatedBy y, then x suppliedBy y.",
        "If x suppliedBy y, then x dependsOn y.",
        "dependsOn is transitive: if x dependsOn y and y dependsOn z, then x dependsOn z.",
    }


def test_types_hierarchies_assertions_and_absences(snapshot_of):
    explainer = Explainer(stored(snapshot_of, World(":a ckg:ownedBy :firm; infra:hasPowerCapacityMW 5.0 .")))
    typed = explainer.explain(EX.firm, RDF.type, CKG.Organization)
    assert facts(typed) == [(EX.a, CKG.ownedBy, EX.firm)]
    assert typed.axioms == ("Every value of ownedBy is an Organization.",)
    above = explainer.explain(CKG.memoryBy, RDFS.subPropertyOf, INFRA.dependsOn)
    assert above.axioms == ("If x memoryBy y, then x suppliedBy y.", "If x suppliedBy y, then x dependsOn y.")
    power = explainer.explain(EX.a, INFRA.hasPowerCapacityMW, Literal("5", XSD.integer))
    assert power.asserted and facts(power) == [power.statement] and not power.axioms
    assert explainer.explain(EX.a, INFRA.dependsOn, EX.firm) is None


def test_a_proof_may_be_longer_than_pythons_stack(snapshot_of):
    links = "".join(f":n{n} :leadsTo :n{n + 1} ." for n in range(1200))
    world = World(f":needs owl:propertyChainAxiom (:leadsTo :needs) . {links} :n1200 :needs :end .", ontology=False)
    assert len(explain(stored(snapshot_of, world), EX.n0, EX.needs, EX.end).facts) == 1201


def leaves(explanation):
    """The number of facts in the proof, each as often as it is used."""
    sizes = dict.fromkeys(facts(explanation), 1)
    for step in explanation.steps:
        sizes.setdefault(step.statement, sum(sizes[premise] for premise in step.premises))
    return sizes[explanation.statement]


def test_proofs_are_as_short_as_a_naive_search_finds(snapshot_of):
    tangles = [tangle(seed) for seed in range(25 * ROUNDS)]
    worlds = [world for world, _ in tangles]
    explainer = Explainer(snapshot_of(chain(*(w.graph for w in worlds)), chain(*(w.inferred for w in worlds))))
    for _, fewest_facts in tangles:
        for statement in sorted(fewest_facts)[::3]:
            assert leaves(explainer.explain(*statement)) == fewest_facts[statement], statement


def test_every_inference_follows_from_the_facts_that_explain_it(snapshot_of):
    for seed in range(8 * ROUNDS):
        world = random_world(seed, {inferring: 12})
        explainer = Explainer(stored(snapshot_of, world))
        for statement in sorted(world.inferred):
            found = explainer.explain(*statement)
            assert found.steps[-1].statement == statement and found.axioms
            assert not any(fact in world.inferred for fact in facts(found))
            if statement[1] not in (RDFS.subClassOf, RDFS.subPropertyOf):
                alone = Graph(facts(found))
                infer(alone, world.axioms)
                assert statement in alone, (seed, statement)
