from computekg.rdf.terms import ID
from computekg.reasoner.check.findings import Finding, Severity, findings_to_triples, read_findings, reading_order
from tests.reasoner.worlds import World

TURTLE = """
    id:a a ckg:Cluster . id:b a ckg:Site; infra:hasGPUCount 1, 2; ckg:status "gone" .
    :x :serial :s . :y :serial :s . :serial a owl:InverseFunctionalProperty . [] owl:hasKey (:p) .
"""


def test_findings_come_back_from_a_snapshot_as_they_were(snapshot_of):
    findings = [
        *World(TURTLE).findings,
        Finding(Severity.WARNING, "Only a message."),
        Finding(Severity.WARNING, "An IRI without an id.", iri=ID.gone),
        Finding(
            Severity.DISAGREEMENT, 'A "quote"\n', "a", property="p", values=("2", "1", "2", "é"), source="my/ f", row=0
        ),
    ]
    assert len(findings) > 10
    assert read_findings(snapshot_of(findings=findings_to_triples(findings))) == sorted(findings, key=reading_order)


def test_findings_are_easy_to_query(snapshot_of):
    snapshot = snapshot_of(findings=findings_to_triples(World(TURTLE).findings))
    rows = snapshot.select("""SELECT ?entity { GRAPH graph:findings { ?finding a ckg:Finding; ckg:severity "gap";
        ckg:aboutProperty infra:hasGPUCount; ckg:about ?entity; ckg:foundIn source:mine; ckg:row 1 } }""")
    assert list(rows) == [(ID.a,)]
