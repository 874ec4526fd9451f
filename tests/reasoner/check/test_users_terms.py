"""Findings on a user's own axioms speak of what the user wrote."""

import re

import pytest

from tests.ingest.building import Built, tables

pytestmark = pytest.mark.slow

LABS = "name,gpu_count,power_mw,interconnect,location\nAlpha,8,1,IB,Leeds\nBeta,8,1.0,IB,York\nGamma,8,2,IB,York\n"


def findings(tmp_path, turtle):
    return Built(tables(tmp_path, {"labs.csv": LABS, "mine.ttl": turtle})).findings


def restricted(of_class, on, restriction):
    return f"{of_class} rdfs:subClassOf [ a owl:Restriction ; owl:onProperty {on} ; {restriction} ] . "


def test_two_members_with_one_key_are_a_contradiction(tmp_path):
    (found,) = findings(tmp_path, "ckg:Cluster owl:hasKey (infra:hasGPUCount infra:hasPowerCapacityMW) .")
    assert (found.severity, found.entity, found.source, found.row) == ("contradiction", "cluster-beta", "labs", 3)
    assert found.message == (
        "Beta (labs, row 3) and Alpha (labs, row 2) have the same key: hasGPUCount 8 and hasPowerCapacityMW 1."
    )


@pytest.mark.parametrize("key", ["infra:hasPowerCapacityMW ckg:location", "infra:hasGPUCount ckg:ownedBy"])
def test_a_key_holds_if_one_value_differs_or_is_unknown(tmp_path, key):
    assert findings(tmp_path, f"ckg:Cluster owl:hasKey ({key}) .") == []


@pytest.mark.parametrize(
    "axioms",
    [
        restricted("ex:Pod", "ex:tag", "owl:minCardinality 2") + restricted("ex:Pod", "ex:tag", "owl:maxCardinality 1"),
        restricted("ex:Pod", "ex:tag", "owl:minCardinality 2") + "ex:tag a owl:FunctionalProperty .",
        restricted("ex:Pod", "ex:tag", "owl:minCardinality 1") + restricted("ex:Pod", "ex:tag", "owl:maxCardinality 0"),
        "ex:tag rdfs:range xsd:string , xsd:integer .",
        "ex:tag a owl:ObjectProperty ; rdfs:range xsd:string .",
        "ex:Pod rdfs:subClassOf ex:Wet , ex:Dry . ex:Wet owl:disjointWith ex:Dry .",
        restricted("ex:Pod", "ex:n", "owl:hasValue 1") + "ex:n rdfs:range xsd:string .",
        restricted("ex:Pod", "ex:n", "owl:hasValue 1")
        + restricted("ex:Pod", "ex:n", "owl:hasValue 2")
        + "ex:n a owl:FunctionalProperty .",
    ],
)
def test_where_axioms_conflict_the_fix_names_them(tmp_path, axioms):
    found = [one for one in findings(tmp_path, f'{axioms} ex:p a ex:Pod ; ex:tag "a" .') if one.severity != "warning"]
    assert found
    for one in found:
        quoted = re.findall(r"'([A-Z][^']+)'", one.fix)
        assert len(quoted) >= 2 and one.axiom.rstrip(".") in quoted and "conflict" in one.fix


def test_where_a_value_is_at_fault_the_fix_names_the_value(tmp_path):
    (found,) = findings(tmp_path, 'ex:tag a owl:FunctionalProperty . ex:p a ex:Pod ; ex:tag "a", "b" .')
    assert found.fix == "Keep at most 1 of these statements."


def test_our_own_records_are_no_individuals(tmp_path):
    chips = "name,accelerator,power_mw,interconnect\nDelta,8 x Acme Z1,1,IB\n"
    axiom = restricted("owl:Thing", "ex:tag", "owl:minCardinality 1")
    built = Built(tables(tmp_path, {"chips.csv": chips, "mine.ttl": axiom}))
    assert sorted(one.name for one in built.found("gap") if one.property == "tag") == ["Acme Z1", "Delta"]


def test_a_blank_node_is_named_by_what_leads_to_it(tmp_path):
    turtle = """ex:size a owl:FunctionalProperty .
        ex:p a ex:Pod ; rdfs:label "Pod 1" ; ex:spec [ ex:size 1, 2 ; ex:disk [ ex:size 3, 4 ] ] .
        [] a ex:Crate ; ex:size 5, 6 ."""
    names = sorted(one.message.partition(" has 2 values")[0] for one in findings(tmp_path, turtle))
    assert names == ["an unnamed Crate", "the disk of the spec of Pod 1", "the spec of Pod 1"]
