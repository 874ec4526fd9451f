"""Of an export that comes back, however it was saved and wherever it goes, only the edits are the user's."""

import random
import re
from dataclasses import replace

import owlready2
import pyoxigraph as ox
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st
from rdflib.compare import isomorphic

import computekg
from computekg.export.fingerprints import Statements
from computekg.export.formats import FORMS
from computekg.ingest.build.assemble import build
from computekg.ingest.export_edits import edits_only
from computekg.ingest.readers.rdf.reading import read_rdf
from computekg.limits import Limits
from computekg.ontology.documents import ontology_document
from computekg.rdf.terms import CKG, ID, INFRA, XSD
from computekg.rdf.triples import Graph, Literal, is_blank, serialize
from computekg.store.local import LocalStore
from tests.export.exported import HEADER, MINE, OWN_TERMS, exported, parsed, public_table, snapshot_of, table
from tests.needs import CHECKOUT
from tests.ontology import owlapi

pytestmark = pytest.mark.slow

OWN = table("mine", parsed(OWN_TERMS))
RECORD = [public_table(), OWN]
ATLAS_COUNT = f'<{ID["cluster-atlas"]}> <{INFRA.hasGPUCount}> "100"^^<{XSD.integer}> .\n'
NEW_CLUSTER = ':new a ckg:Cluster ; rdfs:label "New" ; infra:hasGPUCount 64 .'
EDITS = f"""
{NEW_CLUSTER}
id:cluster-atlas infra:interconnectType "Ethernet" .
:Shared a owl:Class ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty ckg:usedBy ;
    owl:minQualifiedCardinality "2"^^xsd:nonNegativeInteger ; owl:onClass ckg:Organization ] .
ckg:Site rdfs:subClassOf [ a owl:Restriction ; owl:onProperty ckg:country ;
    owl:minCardinality "1"^^xsd:nonNegativeInteger ] .
"""


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return snapshot_of(RECORD, tmp_path_factory.mktemp("edits") / "store")


@pytest.fixture(scope="module")
def export(snapshot):
    """As N-Triples, to which Turtle can be added."""
    return exported(snapshot, "ntriples").decode()


@pytest.fixture(scope="module")
def graph():
    return build(RECORD).graph


@pytest.fixture
def ingest(tmp_path):
    """By default into another store, which knows nothing."""

    def ingest(content, previous=(), current=None, history=None):
        path = tmp_path / "back"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        file = read_rdf(path, "back.ttl", Limits())
        assert file.is_export
        graphs = {None: current or Graph(), **(history or {})}
        edited, notes = edits_only(table("back", file.statements), previous, graphs.get)
        return edited.statements, notes

    return ingest


def same(statements, turtle):
    documents = (serialize(triples, ox.RdfFormat.N_TRIPLES) for triples in (statements, parsed(turtle)))
    return isomorphic(*(rdflib.Graph().parse(data=document, format="nt") for document in documents))


def without(document, *parts):
    lines = document.splitlines(keepends=True)
    kept = [line for line in lines if not all(part in line for part in parts)]
    assert len(kept) < len(lines)
    return "".join(kept)


def saved_by(editor, form, document, folder):
    if editor == "rdflib":
        return rdflib.Graph().parse(data=document, format="turtle").serialize(format=form)
    if editor == "owlready2":
        (folder / "opened.owl").write_text(saved_by("rdflib", "xml", document, folder), encoding="utf-8")
        owlready2.World().get_ontology((folder / "opened.owl").as_uri()).load().save(str(folder / "saved"), form)
        return (folder / "saved").read_bytes()
    (folder / "opened.ttl").write_text(document, encoding="utf-8")
    return owlapi.resave(folder / "opened.ttl", form, folder / "saved").read_bytes()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("expectations", [False, True])
def test_an_untouched_export_adds_nothing(snapshot, ingest, form, expectations):
    statements, notes = ingest(exported(snapshot, form, expectations))
    assert (statements, len(notes)) == ([], 1)


@pytest.mark.parametrize(
    ("editor", "form"),
    [
        ("owlapi", "rdfxml"),
        ("owlapi", "turtle"),
        ("owlapi", "owlxml"),
        ("owlapi", "functional"),
        ("owlapi", "manchester"),
        ("rdflib", "turtle"),
        ("rdflib", "xml"),
        ("rdflib", "json-ld"),
        ("owlready2", "rdfxml"),
    ],
)
@pytest.mark.parametrize("opened", ["export", "ontology"])
def test_only_the_edits_survive_an_editor(export, ingest, tmp_path, editor, form, opened):
    document = export if opened == "export" else ontology_document(ox.RdfFormat.N_TRIPLES).decode()
    saved = saved_by(editor, form, HEADER + document + EDITS, tmp_path)
    assert (editor, form) != ("owlapi", "rdfxml") or b"<!ENTITY" in saved
    statements, notes = ingest(saved)
    assert same(statements, EDITS), statements
    assert len(notes) == 1, notes


def test_one_file_of_the_checkout_can_be_edited_too(ingest):
    statements, notes = ingest((CHECKOUT / "ontology/ckg.ttl").read_text(encoding="utf-8") + HEADER + EDITS)
    assert same(statements, EDITS)
    assert len(notes) == 1


@pytest.mark.parametrize("form", ["owlxml", "functional", "manchester"])
def test_one_changed_value_is_all_that_a_store_records(tmp_path, form):
    (tmp_path / "estate.csv").write_text(
        'name,gpus,accelerator,operational_since\nAlpha,512,Z1,2025-03\n"B & ""C""",8,,\n'
    )
    with computekg.open(tmp_path / "store") as graph:
        graph.init()
        graph.ingest(tmp_path / "estate.csv")
        graph.export(tmp_path / "export.ttl")
    saved = owlapi.resave(tmp_path / "export.ttl", form, tmp_path / "edited.owl")
    edited, changes = re.subn(
        r"""(hasGPUCount\b(?:[^\n]*|[^\d]*XMLSchema[^\d]*|[^\d]*))512\b""",
        r"\g<1>640",
        saved.read_text(encoding="utf-8"),
    )
    assert changes == 1
    saved.write_text(edited, encoding="utf-8")
    with computekg.open(tmp_path / "store") as graph:
        notes = graph.ingest(saved).notes
    [recorded] = [table for table in LocalStore(tmp_path / "store").record() if table.source.name == "edited"]
    assert recorded.statements == [(ID["cluster-alpha"], INFRA.hasGPUCount, Literal("640", XSD.integer))]
    assert len(notes) == 1, notes


def test_a_changed_value_is_an_edit_and_no_deletion(export, ingest, graph):
    statements, notes = ingest(export.replace(ATLAS_COUNT, ATLAS_COUNT.replace("100", "120")), current=graph)
    assert statements == [(ID["cluster-atlas"], INFRA.hasGPUCount, Literal("120", XSD.integer))]
    assert len(notes) == 1


def test_deleting_a_public_fact_is_noted(export, ingest, graph):
    statements, notes = ingest(without(export, ATLAS_COUNT), current=graph)
    assert statements == []
    assert "deleting 1 statement had no effect" in notes[1]
    assert 'id:cluster-atlas infra:hasGPUCount "100"' in notes[1]


def test_what_the_graph_has_gained_since_is_no_edit(export, ingest):
    gained = 'id:cluster-atlas ckg:sector "public" .'
    assert ingest(HEADER + export + gained, current=Graph(parsed(gained)))[0] == []


def test_a_second_round_keeps_earlier_edits_unless_they_were_undone(export, ingest):
    first, _ = ingest(HEADER + export + EDITS)
    earlier = [table("back", first)]
    current = build([*RECORD, *earlier]).graph
    assert ingest(HEADER + export + EDITS, earlier, current)[0] == first
    fewer = without(EDITS, "Ethernet")
    assert same(ingest(HEADER + export + fewer, earlier, current)[0], fewer)


def test_an_export_that_replaces_the_user_s_file_keeps_it_as_written_less_what_was_deleted(export, ingest, graph):
    assert same(ingest(export, [OWN], graph)[0], OWN_TERMS)
    statements, notes = ingest(without(export, f"<{MINE}lab>", "hasPowerCapacityMW"), [OWN], graph)
    assert same(statements, OWN_TERMS.replace("infra:hasPowerCapacityMW 5e-1 ;", ""))
    assert notes[1:] == [f'back.ttl no longer has 1 statement of yours: <{MINE}lab> infra:hasPowerCapacityMW "5e-1".']


def test_a_statement_under_a_merged_iri_can_be_changed(tmp_path, ingest):
    own = table("mine", parsed(':x owl:sameAs id:cluster-atlas ; ckg:sector "public" ; ckg:cores 5 .'))
    export = exported(snapshot_of([public_table(), own], tmp_path / "store"), "ntriples").decode()
    statements, _ = ingest(export.replace('#cores> "5"', '#cores> "7"'), [own])
    assert same(statements, ':x owl:sameAs id:cluster-atlas ; ckg:sector "public" . id:cluster-atlas ckg:cores 7 .')


def test_a_value_that_lost_and_so_was_not_shown_is_kept(tmp_path, ingest):
    beaten = replace(table("old", parsed("id:cluster-atlas ckg:cores 1 .")), edition=OWN.edition.replace(2020))
    record = [public_table(), beaten, table("new", parsed("id:cluster-atlas ckg:cores 2 ."))]
    assert ingest(exported(snapshot_of(record, tmp_path / "store"), "turtle"), [beaten])[0] == beaten.statements


def test_without_its_fingerprints_an_export_is_compared_with_history(export, ingest, graph, snapshot):
    stripped = HEADER + without(export, f"<{CKG.fingerprints}> <{CKG.base}") + EDITS
    statements, notes = ingest(stripped, history={snapshot.id: graph})
    assert same(statements, EDITS), statements
    assert len(notes) == 1
    assert "were recorded as yours" in ingest(stripped)[1][1]


def test_an_edit_of_the_catalogue_s_export_brings_only_itself_into_an_empty_store(catalogue_store, tmp_path):
    path = tmp_path / "edited.owl"
    with computekg.open(catalogue_store) as source:
        path.write_bytes(saved_by("owlapi", "rdfxml", HEADER + source.export(format="turtle") + NEW_CLUSTER, tmp_path))
    with computekg.open(tmp_path / "other") as other:
        other.init(empty=True)
        other.ingest(path)
    [recorded] = LocalStore(tmp_path / "other").record()
    assert same(recorded.statements, NEW_CLUSTER)


def test_fingerprints_stay_as_earlier_releases_wrote_them():
    assert fingerprints(parsed(":a :p 1.50, 'x'@en, [ :q ( :b :c ) ] .")) == ["9tZr4wch", "ViUKrGzw", "WzzTYtZ3"]


def fingerprints(triples):
    statements = Statements(triples)
    return sorted(map(statements.fingerprint, statements))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (":a :p 12345678 .", ":a :p 12345679 ."),
        (":a :p 10 .", ":a :p 100 ."),
        (":a :p 1 .", ":a :p '1' ."),
        (":a :p 'x' .", ":a :p 'x'@de ."),
        (":a :p :b .", f":a :p '{MINE}b' ."),
        (":a :p [ :q [ :r 1 ] ] .", ":a :p [ :q [ :r 2 ] ] ."),
        (":p owl:propertyChainAxiom ( :q :r ) .", ":p owl:propertyChainAxiom ( :r :q ) ."),
    ],
)
def test_a_real_difference_changes_the_fingerprint(one, other):
    assert fingerprints(parsed(one)) != fingerprints(parsed(other))


nodes = st.sampled_from([MINE + "a", MINE + "b", *(f"_:n{number}" for number in range(5))])


@given(st.sets(st.tuples(nodes, st.sampled_from([MINE + "p", MINE + "q"]), nodes), max_size=12), st.integers())
def test_fingerprints_ignore_order_and_blank_labels_and_lose_no_triple(triples, seed):
    shuffle = random.Random(seed)
    labels = dict(zip((f"_:n{number}" for number in range(5)), shuffle.sample(range(5), 5), strict=True))
    renamed = [tuple(f"_:m{labels[term]}" if is_blank(term) else term for term in t) for t in sorted(triples)]
    shuffle.shuffle(renamed)
    assert fingerprints(renamed) == fingerprints(triples)
    statements = Statements(triples)
    assert {triple for statement in statements for triple in statements.triples(statement)} == triples
