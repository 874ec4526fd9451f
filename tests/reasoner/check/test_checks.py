import pytest

from computekg.rdf.terms import INFRA
from computekg.rdf.triples import Graph
from computekg.reasoner.check.checks import check_values
from tests.reasoner.worlds import EX, World

COMPLETE = 'a ckg:Cluster; infra:hasPowerCapacityMW 5; infra:hasGPUCount 8; infra:interconnectType "NVLink"'


def summary(turtle):
    return [(finding.severity, finding.entity, finding.property) for finding in World(turtle).findings]


def restricted(condition, facts):
    return f":C rdfs:subClassOf [ owl:onProperty :p; {condition} ] . :D rdfs:subClassOf :C . :a a :D . {facts}"


def test_the_stock_ontology_and_a_complete_cluster_give_no_finding():
    assert summary(f":a {COMPLETE} .") == []


def test_a_bare_cluster_has_three_gaps_and_an_hpc_system_none():
    assert sorted(summary(":a a ckg:Cluster, ckg:Site . :b a ckg:HPCSystem .")) == [
        ("gap", "a", name) for name in ("hasGPUCount", "hasPowerCapacityMW", "interconnectType")
    ]


def test_a_contradiction_says_who_what_where_why_and_how_to_mend_it():
    (finding,) = World(':a rdfs:label "Aurora"; infra:hasGPUCount 100, 200 .').findings
    assert finding.message == (
        "Aurora has 2 values of hasGPUCount, where at most 1 is allowed: 100 (mine, row 2) and 200 (mine, row 3)."
    )
    assert (finding.entity, finding.iri, finding.name, finding.property_iri) == ("a", EX.a, "Aurora", INFRA.hasGPUCount)
    assert (finding.values, finding.source, finding.row) == (("100", "200"), "mine", 2)
    assert (finding.axiom, finding.fix) == (
        "Nothing has more than one hasGPUCount.",
        "Keep at most 1 of these statements.",
    )


@pytest.mark.parametrize(
    "value", ["-0.1", "5e0", '"5"', '"five"^^xsd:decimal', '"NaN"^^xsd:double', '"1e3"^^xsd:decimal', ":five", "true"]
)
def test_a_wrong_value_is_one_contradiction_and_no_gap(value):
    turtle = f":a {COMPLETE.replace('MW 5', f'MW {value}')} ."
    assert summary(turtle) == [("contradiction", "a", "hasPowerCapacityMW")]


def test_spellings_of_one_value_are_one_value():
    assert summary(f':a {COMPLETE}; infra:hasPowerCapacityMW 5.0, "+05"^^xsd:int; infra:hasGPUCount 8.0 .') == []


@pytest.mark.parametrize(
    ("condition", "facts", "severity"),
    [
        ("owl:minCardinality 2", ":a :p :b .", "gap"),
        ("owl:minCardinality 2", ":a :p 5, 5.0 .", "gap"),
        ("owl:minCardinality 2", ":a :p :b; :q :c . :q rdfs:subPropertyOf :p .", None),
        ("owl:minCardinality 0", "", None),
        ("owl:maxCardinality 1", ":a :p :b . :c :q :a . :q owl:inverseOf :p .", "contradiction"),
        ("owl:maxCardinality 0", ":a :p :b .", "contradiction"),
        ("owl:maxCardinality 1", ":other :p :b, :c .", None),
        ("owl:cardinality 1", "", "gap"),
        ("owl:cardinality 1", ":a :p 1, 2 .", "contradiction"),
        ("owl:qualifiedCardinality 1; owl:onClass :E", ":a :p :b, :c . :b a :E .", None),
        ("owl:qualifiedCardinality 1; owl:onClass :E", ":a :p :b .", "gap"),
        ("owl:maxQualifiedCardinality 1; owl:onDataRange xsd:integer", ":a :p 1, 2.0 .", "contradiction"),
        ("owl:maxQualifiedCardinality 1; owl:onDataRange xsd:integer", ":a :p 1, 2.5 .", None),
        ("owl:someValuesFrom :E", ":a :p :b .", "gap"),
        ("owl:someValuesFrom xsd:string", ":a :p 5 . :p a owl:FunctionalProperty .", "contradiction"),
        ("owl:minCardinality 2", ":p a owl:FunctionalProperty .", "contradiction"),
        ("owl:allValuesFrom :E", "", None),
        ("owl:allValuesFrom :E", ":a :p :b .", "gap"),
        ("owl:allValuesFrom :E", ":a :p :b . :b a :F . :F owl:disjointWith :E .", "contradiction"),
        ("owl:allValuesFrom :E", ':a :p "text" .', "contradiction"),
        ("owl:allValuesFrom [ owl:oneOf (:b) ]", ":a :p :c .", "contradiction"),
        ("owl:allValuesFrom [ owl:unionOf (:E :F) ]", ":a :p :b . :b a :F .", None),
        ("owl:allValuesFrom [ owl:datatypeComplementOf xsd:integer ]", ":a :p 5.0 .", "contradiction"),
        ("owl:hasSelf true", ":a :p :b .", "gap"),
    ],
)
def test_restrictions_hold_through_subclasses_and_subproperties(condition, facts, severity):
    assert summary(restricted(condition, facts)) == ([(severity, "a", "p")] if severity else [])


def test_a_users_own_existential_on_the_published_class_is_a_gap():
    axiom = "infra:ComputeInfrastructure rdfs:subClassOf [ owl:onProperty infra:hasPart; owl:someValuesFrom :Roof ] ."
    assert summary(f"{axiom} :a {COMPLETE} .") == [("gap", "a", "hasPart")]


def test_two_demands_on_one_property_are_one_gap():
    second = ":D rdfs:subClassOf [ owl:onProperty :p; owl:someValuesFrom :E ] ."
    assert summary(restricted("owl:minCardinality 1", second)) == [("gap", "a", "p")]


def test_a_named_datatype_is_checked_by_its_definition():
    share = "[ owl:onDatatype xsd:decimal; owl:withRestrictions ([ xsd:maxInclusive 100 ]) ]"
    turtle = f":percent a rdfs:Datatype; owl:equivalentClass {share} . :p rdfs:range :percent . :a :p 100 . :b :p 101 ."
    assert summary(turtle) == [("contradiction", "b", "p")]


@pytest.mark.parametrize(
    ("turtle", "words"),
    [
        (":a infra:requires :b . :b infra:requires :a .", "a requires b (mine, row 1) and b requires a (mine, row 2)"),
        (":a infra:requires :a .", "a requires a (mine, row 1)"),
        (
            ":a :needs :b; :neededBy :b . :needs rdfs:subPropertyOf infra:requires; owl:inverseOf :neededBy .",
            "as needs",
        ),
        (":a :p :a . :p rdfs:subPropertyOf :q . :q a owl:IrreflexiveProperty, owl:AsymmetricProperty .", "itself"),
        (":a :p 5 . :b :p 5.0 . :p a owl:InverseFunctionalProperty .", "a (mine, row 1) and b (mine, row 2)"),
        (":a :p :x . :b :p :x . :p a owl:InverseFunctionalProperty .", "x is the p of a"),
        (":a :p :b; :q :b . [] a owl:AllDisjointProperties; owl:members (:p :q :r) .", "a p b (mine, row 1) and a q b"),
        (":a a :C . :b :p :a . :p rdfs:range :D . :C owl:disjointWith :D .", "a D (by being the p of b; mine, row 2)"),
        (
            ":a a :C, :E . :E rdfs:subClassOf :D . :C owl:disjointWith :D . :D owl:disjointWith :C .",
            "as E; mine, row 2",
        ),
        (":a a :C, :D . :U owl:disjointUnionOf (:C :D) .", "both a C (mine, row 1) and a D"),
        (":a a :C . :C rdfs:subClassOf owl:Nothing .", "Every C is impossible"),
        (":a owl:differentFrom :a .", "different from itself"),
        (
            ":a :p :b . [] a owl:NegativePropertyAssertion; owl:sourceIndividual :a; owl:assertionProperty :p;"
            " owl:targetIndividual :b .",
            "none is allowed: b (mine, row 1)",
        ),
        (':whole infra:hasPart :a . :a ckg:fabricatedBy "TSMC" .', '"TSMC" (as fabricatedBy; mine, row 2)'),
        (':a :undeclared "2023-02-29"^^xsd:date .', "not a valid date"),
        (":a infra:hasPart :a .", "a contains itself: a hasPart a (mine, row 1)"),
        (":a infra:hasPart :b . :b infra:hasPart :c . :a ckg:partOf :c .", "b hasPart c (mine, row 2) and c hasPart a"),
    ],
)
def test_one_mistake_is_one_contradiction_that_cites_its_statements(turtle, words):
    (finding,) = World(turtle).findings
    assert finding.severity == "contradiction"
    assert words in finding.message
    assert finding.axiom and finding.fix and finding.source == "mine"


def test_a_longer_cycle_of_requirements_is_a_warning():
    (finding,) = World(":a infra:requires :b . :b infra:requires :c . :c infra:requires :a, :d .").findings
    assert (finding.severity, finding.values) == ("warning", ("b", "c", "a"))


def test_check_values_finds_only_contradictions_and_leaves_the_graph_alone():
    world = World(":a a ckg:Cluster; infra:hasGPUCount 1.5; :needs :a . :needs rdfs:subPropertyOf infra:requires .")
    own = Graph(world.stated)
    found = check_values(own, world.axioms, world)
    assert [(finding.severity, finding.property) for finding in found] == [
        ("contradiction", "hasGPUCount"),
        ("contradiction", "requires"),
    ]
    assert set(own) == set(world.stated)
