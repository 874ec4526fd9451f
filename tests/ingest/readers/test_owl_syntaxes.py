"""OWL/XML, functional and Manchester syntax mean what their Turtle does, and imports are found without a network."""

import socket
from pathlib import Path

import pytest

from computekg.errors import InputError
from computekg.export.fingerprints import Statements
from computekg.export.owl import says_something
from computekg.ingest.readers.rdf.reading import read_rdf
from computekg.limits import Limits
from computekg.rdf.terms import CKG, INFRA, OWL
from tests.ingest.tables import read, refusal, zip_of
from tests.ontology import owlapi

pytestmark = pytest.mark.slow

EVERY_CONSTRUCT = Path(__file__).with_name("every_construct.ofn")
MANCHESTER = f"""Prefix: : <http://example.org/>
Prefix: ckg: <{CKG.base}>
Prefix: infra: <{INFRA.base}>
Ontology:
Individual: lab
    Annotations: rdfs:label "Zürich Lab"
    Types: ckg:Cluster
    Facts: infra:hasGPUCount 8
"""


def statements_of(path):
    statements = Statements(read_rdf(path, path.name, Limits()).statements)
    return {statements.fingerprint(each): each for each in statements if says_something(each)}


@pytest.mark.parametrize("form", ["owlxml", "functional", "manchester"])
def test_every_construct_is_read_as_owlapi_maps_it_to_rdf(tmp_path, form):
    expected = statements_of(owlapi.resave(EVERY_CONSTRUCT, "turtle", tmp_path / "turtle"))
    found = statements_of(owlapi.resave(EVERY_CONSTRUCT, form, tmp_path / "saved"))
    assert len(expected) > 80
    assert [(expected | found)[key] for key in expected.keys() ^ found.keys()] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_typed_by_hand_needs_no_standard_prefixes(save, encoding):
    lab = read(save(MANCHESTER.replace("\n", "\r\n").encode(encoding), "lab.txt"))["lab"]
    assert (lab["label"], lab["hasGPUCount"]) == ("Zürich Lab", 8)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Prefix(:=<http://example.org/>)\nOntology(\nSubClassOf(:A\n))", "line 4, column 1: expected ClassExpression"),
        ("Ontology(SubClassOf(x:A owl:Thing))", "line 1, column 21: undefined prefix"),
        (MANCHESTER.replace("Types:", "Typs:"), "line 7, column 5: expected"),
        (f'<Ontology xmlns="{OWL.base}">\n<Declaration><Klass/></Declaration></Ontology>', "line 2.*bad OWL/XML"),
        (f'<!DOCTYPE Ontology [<!ENTITY a SYSTEM "x">]><Ontology xmlns="{OWL.base}"/>', "'a' is external"),
        ("Ontology(SubClassOf(owl:Thing " + "ObjectComplementOf(" * 5000, "nested more than 100"),
    ],
    ids=range(6),
)
def test_a_refusal_names_the_place_and_the_cause(save, content, message):
    with pytest.raises(InputError, match=f"^mine.owl.*{message}"):
        read_rdf(save(content), "mine.owl", Limits())


def test_without_the_extra_it_says_how_to_install_it(save, monkeypatch):
    monkeypatch.setattr("computekg.extras.find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"Manchester syntax, which needs the `owl` extra.*pip install '.\[owl\]'"):
        read_rdf(save(MANCHESTER), "mine.omn", Limits())


def ontology(name, *imports):
    imported = "".join(f"Import(<{iri}>) " for iri in imports)
    return f"Ontology(<urn:x:{name}> <urn:x:{name}:1> {imported}ClassAssertion(<{CKG.Cluster}> <urn:x:{name}:lab>))"


def catalog(entries):
    return f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{entries}</catalog>'


def sources(facts):
    return sorted(table.source.name for table in facts.tables)


def test_an_import_is_found_among_the_files_by_its_iri_or_its_version(save):
    files = {"a": ontology("a", "urn:x:b", "urn:x:c:1", "urn:x:gone"), "b": ontology("b"), "c": ontology("c")}
    facts = read(*(save(content, f"{name}.ofn") for name, content in files.items()))
    assert facts.notes.count("was not followed") == 1 and "<urn:x:gone> was not followed" in facts.notes


def test_the_catalog_leads_to_imports_of_imports_and_never_to_the_network(save):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/remote"
        entries = (
            '<group xml:base="lib/"><uri name="urn:y:b" uri="b%20b.ofn"/></group><uri name="urn:y:csv" uri="t.csv"/>'
            f'<uri name="urn:y:far" uri="{url}"/>'
        )
        save(catalog(entries), "catalog-v001.xml")
        save(catalog('<rewriteURI uriStartString="urn:z:" rewritePrefix="../"/>'), "lib/catalog-v001.xml")
        save(ontology("b", "urn:z:c.ofn", "urn:z:a.ofn"), "lib/b b.ofn")
        save(ontology("c", "urn:x:a"), "c.ofn")
        save("name,gpus\nA,8\n", "t.csv")
        facts = read(save(ontology("a", "urn:y:b", "urn:y:far", "urn:y:csv", url), "a.ofn"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert sources(facts) == ["a", "b b", "c"]
    assert facts.notes.count("was not followed") == 3 and "a.ofn: imports b b.ofn" in facts.notes


def test_a_catalog_in_a_zip_reaches_only_the_zip(save):
    outside = save(ontology("c"), "c.ofn")
    entries = f'<uri name="urn:y:b" uri="b.ofn"/><uri name="urn:y:c" uri="{outside.as_uri()}"/>'
    members = {"a.ofn": ontology("a", "urn:y:b", "urn:y:c"), "b.ofn": ontology("b")}
    facts = read(save(zip_of({**members, "catalog-v001.xml": catalog(entries)}), "all.zip"))
    assert sources(facts) == ["a", "b"]
    assert facts.notes.count("was not followed") == 1 and "<urn:y:c>" in facts.notes


def test_a_broken_catalog_is_named(save):
    save("<catalog>\n<uri>", "catalog-v001.xml")
    assert "catalog-v001.xml: cannot be read" in refusal(save(ontology("a", "urn:y:b"), "a.ofn"))
