"""pySHACL runs the shapes that we serve, and must find what we do."""

import pyoxigraph as ox
import pyshacl
import pytest
import rdflib
from rdflib.namespace import SH

from computekg.rdf.terms import CKG, INFRA
from computekg.rdf.triples import serialize
from computekg.reasoner.check.findings import Finding, Severity
from computekg.reasoner.check.shacl import shapes_document, shapes_for, validation_report
from tests.reasoner.random_worlds import LITERALS, ROUNDS, demanding, forbidding, inferring, random_world
from tests.reasoner.worlds import EX, World

pytestmark = pytest.mark.slow

# SHACL counts spellings, where OWL counts values.
ONE_SPELLING_EACH = [text for text in LITERALS if text not in ("5", '"5"^^xsd:int')]


def turtle(document):
    return rdflib.Graph().parse(data=document, format="turtle")


def results(report):
    """(focus node, property, shape, component, severity) of each result."""

    def fields(result):
        path = report.value(result, SH.resultPath)
        path = report.value(path, SH.inversePath) if isinstance(path, rdflib.BNode) else path
        others = (
            report.value(result, name) for name in (SH.sourceShape, SH.sourceConstraintComponent, SH.resultSeverity)
        )
        return str(report.value(result, SH.focusNode)), path and str(path), *map(str, others)

    return {fields(result) for result in report.objects(None, SH.result)}


def validated(world, shapes=None, **options):
    data = turtle(serialize(world.graph, ox.RdfFormat.N_TRIPLES))
    return results(pyshacl.validate(data, shacl_graph=turtle(shapes or shapes_for(world.axioms)), **options)[1])


@pytest.mark.parametrize("seed", range(40 * ROUNDS))
def test_findings_are_pyshacls(seed):
    world = random_world(seed, {inferring: 3, forbidding: seed % 2 * 2, demanding: 3}, ONE_SPELLING_EACH)
    theirs = validated(world)
    failed = {(node, shape, component) for node, _, shape, component, _ in theirs}
    ours = {(finding.iri, finding.shape, finding.component) for finding in world.findings}
    assert ours <= failed
    # We report a mistake once, where SHACL reports it for each shape that it breaks.
    reported = {(finding.iri, finding.property_iri) for finding in world.findings}
    if not world.found("contradiction"):
        assert {result[4] for result in theirs} <= {str(SH.Warning)}
        assert {result[:2] for result in theirs if result[1]} <= reported
        assert {result[0] for result in theirs} == {node for node, _ in reported}


def test_the_stock_shapes_give_our_report():
    world = World("""
        :bare a ckg:Cluster .
        :whole a ckg:Site; infra:hasPowerCapacityMW 5; infra:hasGPUCount 8.0; infra:interconnectType "NVLink";
            ckg:status "planned"; ckg:h100Equivalents 0e0; ckg:operationalSince "2024-01-01T00:00:00Z"^^xsd:dateTime .
        :wrong infra:hasPowerCapacityMW -1; infra:hasGPUCount 1, 2; ckg:status "gone"; infra:requires :wrong .
    """)
    ours = results(turtle(validation_report(world.findings)))
    assert ours == validated(world, shapes_document(None))
    assert {(node, severity) for node, *_, severity in ours} == {
        (EX.bare, str(SH.Warning)),
        (EX.wrong, str(SH.Violation)),
    }
    assert len(ours) == 7


def test_shapes_of_every_kind_pass_shacls_own_shapes():
    world = random_world(0, {forbidding: 12, demanding: 12}, ONE_SPELLING_EACH)
    assert validated(world, meta_shacl=True)


def test_shapes_find_a_subclasss_members_in_data_without_the_ontology():
    data = turtle(f"<{EX.a}> a <{CKG.Cluster}> .")
    found = results(pyshacl.validate(data, shacl_graph=turtle(shapes_document(None)))[1])
    assert {result[1] for result in found} == {INFRA.hasGPUCount, INFRA.hasPowerCapacityMW, INFRA.interconnectType}


def test_an_empty_report_conforms():
    assert list(turtle(validation_report([])).objects(None, SH.conforms)) == [rdflib.Literal(True)]


def test_a_finding_that_no_shape_gives_is_a_complete_result_and_its_text_stays_text():
    message = 'a "quoted"\\ name\n] . <x> <y> <z> .'
    report = turtle(validation_report([Finding(Severity.WARNING, message, source="my file")]))
    ((node, path, shape, component, severity),) = results(report)
    assert (path, component, severity) == (None, CKG.BuiltInConstraintComponent, str(SH.Info))
    assert node.endswith("/source/my%20file") and shape.endswith("/shape/built-in")
    assert list(map(str, report.objects(None, SH.resultMessage))) == [message]
    assert list(report.objects(None, SH.conforms)) == [rdflib.Literal(False)]
