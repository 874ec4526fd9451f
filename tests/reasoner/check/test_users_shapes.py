"""A user's own SHACL shapes, applied by pySHACL in a real child process."""

import pytest

import computekg
from computekg.ingest.growth import build_within
from computekg.limits import Limits
from computekg.progress import silent
from tests.commands import computekg as command
from tests.ingest.building import Built, tables, written
from tests.ontology import owlapi

pytestmark = pytest.mark.slow

LABS = "name,gpu_count,power_mw,interconnect,owner,sector\nAlpha,8,1,IB,Acme,public\nBeta,900,2,IB,,secret\n"
OWNED = "ex:Owned a sh:NodeShape ; sh:targetClass ckg:Facility ; sh:property [ sh:path ckg:ownedBy ; sh:minCount 1 ] ."


def findings(tmp_path, shapes):
    built = Built(tables(tmp_path, {"labs.csv": LABS, "shapes.ttl": shapes}))
    assert set(built.ids("entity")) <= {"entity-box"}
    return sorted((one for one in built.findings if "shape" in one.message), key=lambda finding: finding.message)


def sparql(select):
    return f'ex:Q a sh:NodeShape ; sh:targetClass ckg:Cluster ; sh:sparql [ sh:select """{select}""" ] .'


def test_a_result_is_a_finding_with_its_entity_source_and_row(tmp_path):
    shapes = f"""{OWNED}
        [] sh:targetSubjectsOf infra:hasGPUCount ;
           sh:property [ sh:path infra:hasGPUCount ; sh:maxInclusive 512 ;
                         sh:severity sh:Info ; sh:message "Too big." ],
                       [ sh:path ckg:sector ; sh:in ("public" "private") ] .
        ex:Named sh:targetClass ckg:Organization ;
           sh:property [ sh:path ([ sh:inversePath ckg:ownedBy ] rdfs:label) ; sh:minLength 6 ] ."""
    found = findings(tmp_path, shapes)
    assert [(one.severity, one.entity, one.property, one.source, one.row) for one in found] == [
        ("gap", "acme", None, "labs", 2),
        ("gap", "cluster-beta", "ownedBy", "labs", 3),
        ("warning", "cluster-beta", "hasGPUCount", "labs", 3),
        ("gap", "cluster-beta", "sector", "labs", 3),
    ]
    assert [one.message for one in found] == [
        'Acme (labs, row 2) breaks the shape Named on ^ownedBy/label with "Alpha": minLength 6.',
        "Beta (labs, row 3) breaks the shape Owned on ownedBy: minCount 1.",
        "Beta (labs, row 3) breaks the shape for hasGPUCount on hasGPUCount with 900: Too big.",
        'Beta (labs, row 3) breaks the shape for hasGPUCount on sector with "secret": in "public", "private".',
    ]


def test_nested_shapes_components_and_messages_are_in_the_user_s_terms(tmp_path):
    shapes = """
        ex:A sh:targetClass ckg:Cluster ;
           sh:or ([ sh:path ckg:sector ; sh:hasValue "public" ] [ sh:path ckg:usedBy ; sh:minCount 1 ]) .
        ex:Multiple a sh:ConstraintComponent ; sh:parameter [ sh:path ex:multipleOf ] ;
           sh:validator [ a sh:SPARQLAskValidator ; sh:ask "ASK { FILTER(FLOOR($value/$multipleOf) = $value/8) }" ] .
        ex:B sh:targetClass ckg:Cluster ; sh:path infra:hasGPUCount ; ex:multipleOf 8 .
        ex:C sh:targetClass ex:Pod ; sh:targetNode id:cluster-beta ;
           sh:sparql [ sh:message "See {$this}."@en, "Bitte {$this} prüfen."@de ; sh:select "SELECT $this {}" ] .
        ex:D sh:targetClass ex:Box ; sh:closed true ; sh:ignoredProperties (rdf:type) .
        [] a ex:Pod . ex:box a ex:Box ; ex:colour "red" ."""
    assert [one.message for one in findings(tmp_path, shapes)] == [
        'Beta (labs, row 3) breaks the shape A: or [sector hasValue "public"], [usedBy minCount 1].',
        "Beta (labs, row 3) breaks the shape B on hasGPUCount: multipleOf 8.",
        "Beta (labs, row 3) breaks the shape C: See Beta.",
        "an unnamed Pod (shapes) breaks the shape C: See an unnamed Pod.",
        'box (shapes) breaks the shape D on colour with "red": the shape is closed, and does not list this property.',
    ]


def test_a_misspelt_term_is_a_warning(tmp_path):
    found = findings(tmp_path, OWNED.replace("minCount", "mincount").replace("Facility", "Facilty"))
    assert [(one.severity, one.message, one.fix) for one in found] == [
        ("warning", f"A shape (shapes) uses {typed}, which is no term of {vocabulary}.", f"Did you mean {meant}?")
        for typed, vocabulary, meant in (
            ("ckg:Facilty", "the ontology", "ckg:Facility"),
            ("sh:mincount", "SHACL", "sh:minCount"),
        )
    ]


def test_an_export_stays_owl_2_dl_and_ingesting_it_again_changes_no_shape(tmp_path):
    shapes = """ex:S a sh:NodeShape ; sh:targetClass ckg:Cluster ; sh:property
        [ sh:path rdfs:label ; sh:datatype xsd:string ], [ sh:path ckg:sector ; sh:in ("public" "private") ] ."""
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        graph.ingest(written(tmp_path, "labs.csv", LABS), written(tmp_path, "shapes.ttl", shapes))
        graph.export(export := tmp_path / "export.owl")
        report = owlapi.inspect(export)
        assert (report["unparsed"], report["violation"]) == ([], [])
        saved = graph.ingest(owlapi.resave(export, "turtle", tmp_path / "saved.ttl"))
        assert saved.commit is None and len(saved.notes) == 1, saved.notes
        for addition in (OWNED, ""):
            graph.ingest(written(tmp_path, "edited.ttl", graph.export() + addition))
            assert [one.property for one in graph.list("checks").items if "shape" in one.message] == [
                "ownedBy",
                "sector",
            ]


def test_they_count_under_strict_and_go_with_their_source(tmp_path):
    store = tmp_path / "store"
    with computekg.open(store) as graph:
        graph.init(empty=True)
        graph.ingest(written(tmp_path, "shapes.ttl", OWNED))
        labs = written(tmp_path, "labs.csv", LABS)
        assert "breaks the shape Owned" in command(store, "ingest", labs, "--strict", status=1).stderr
        graph.ingest(labs)
        assert "Beta" in command(store, "check", "--strict", "--format", "shacl", status=1).stdout
        graph.remove("shapes")
        assert graph.list("checks", severity="gap").items == []


def test_a_sparql_constraint_sees_the_graph_with_our_prefixes(tmp_path):
    (found,) = findings(tmp_path, sparql("SELECT $this { $this infra:hasGPUCount ?n FILTER(?n > 100) }"))
    assert found.message == "Beta (labs, row 3) breaks the shape Q: its SPARQL constraint."


def test_a_runaway_shape_is_stopped_and_the_others_still_apply(tmp_path):
    runaway = sparql("SELECT $this { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i FILTER(STRLEN(CONCAT(STR(?a), STR(?g))) < 0) }")
    record = tables(tmp_path, {"labs.csv": LABS, "shapes.ttl": runaway.replace("ex:Q", "ex:A") + OWNED})
    built, _, _ = build_within(Limits(query_timeout=2), record, None, silent)
    broken, stopped = sorted((one for one in built.findings if "shape" in one.message), key=lambda one: one.message)
    assert "limit of 2 s" in stopped.message
    assert broken.entity == "cluster-beta"
    assert stopped.severity == "gap" and "The shape A (shapes) is not applied: it went past" in stopped.message


@pytest.mark.parametrize("query", ["{ $this a ?t . SERVICE#\n<URL> { ?s ?p ?o } }", "FROM <URL> { $this ?p 77 }"])
def test_a_shape_cannot_reach_the_network(tmp_path, bystander, query):
    found = findings(tmp_path, sparql("SELECT $this " + query.replace("URL", bystander.url)))
    assert bystander.calls == []
    assert [one.severity for one in found if "not applied" in one.message] == ["warning"] * ("SERVICE" in query)


def test_a_malformed_shape_is_a_warning(tmp_path):
    (found,) = findings(tmp_path, OWNED.replace("sh:minCount 1", 'sh:minCount "many"'))
    assert (found.severity, found.source) == ("warning", "shapes")
    assert "The shape Owned (shapes) is not applied" in found.message and "minCount" in found.message


def test_without_the_extra_a_warning_says_how_to_install_it(tmp_path, monkeypatch):
    shapes = written(tmp_path, "shapes.ttl", OWNED)
    with computekg.open(tmp_path / "store") as graph:
        graph.init(empty=True)
        with monkeypatch.context() as without:
            without.setattr("computekg.extras.find_spec", lambda module: None)
            summary = graph.ingest(written(tmp_path, "labs.csv", LABS), shapes)
        (found,) = (one for one in summary.findings if "shape" in one.message)
        assert found.severity == "warning" and "pip install '.[shacl]'" in found.fix and "--force" in found.fix
        graph.ingest(shapes, force=True)
        assert [one.name for one in graph.list("checks").items if "shape" in one.message] == ["Beta"]
