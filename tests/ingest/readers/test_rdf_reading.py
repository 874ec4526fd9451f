"""RDF files as people save them are read alike; broken and dangerous ones are refused with their place."""

import json
import socket

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from computekg.errors import InputError, LimitError
from computekg.ingest.readers.rdf.reading import LOCAL_BASE, is_rdf, read_rdf
from computekg.limits import Limits
from computekg.rdf.terms import CKG, INFRA, RDF, RDFS, XSD
from computekg.rdf.triples import Literal, serialize

A = "http://example.org/a"
STATEMENTS = [
    (A, RDF.type, CKG.Cluster),
    (A, RDFS.label, Literal("Zürich <1> & co")),
    (A, INFRA.hasGPUCount, Literal("8", XSD.integer)),
]
FORMS = [ox.RdfFormat.TURTLE, ox.RdfFormat.N_TRIPLES, ox.RdfFormat.RDF_XML, ox.RdfFormat.JSON_LD]
TURTLE = "@prefix e: <http://example.org/> .\n"


def xml(body, doctype=""):
    doctype = f"<!DOCTYPE rdf:RDF [{doctype}]>" if doctype else ""
    return (
        f'<?xml version="1.0"?>{doctype}\n<rdf:RDF xmlns:rdf="{RDF.base}" xmlns:e="http://example.org/">\n'
        f"{body}\n</rdf:RDF>"
    )


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("rdf") / "input"

    def read(content, name="mine.ttl", limits=None):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_rdf(path, name, limits or Limits())

    return read


@pytest.mark.parametrize("form", FORMS, ids=str)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"])
def test_the_content_tells_the_syntax_whatever_the_name_and_encoding(read, form, encoding):
    content = serialize(STATEMENTS, form, {"ckg": CKG.base}).decode().replace("\n", "\r\n").encode(encoding)
    for name in ("data.csv", "data.owl", "data"):
        assert is_rdf(name, content[:4096])
        found = read(content, name)
        assert (set(found.statements), *found[1:4]) == (set(STATEMENTS), False, None, [])


@pytest.mark.parametrize(
    "content",
    [
        f'<{A}> <{RDFS.label}> "x" .\n<{A}> <{RDFS.label}> "y" <http://example.org/g> .\n',
        f'# mine\n{TURTLE}e:a <{RDFS.label}> "x" . e:g {{ e:a <{RDFS.label}> "x", "y" }}',
    ],
    ids=["N-Quads", "TriG"],
)
def test_named_graphs_are_merged_with_a_note(read, content):
    assert is_rdf("data.txt", content.encode())
    found = read(content)
    assert found.statements == [(A, RDFS.label, Literal("x")), (A, RDFS.label, Literal("y"))]
    assert "one graph" in found.notes[0]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sites.ttl", b"name,power\nA,1\n"),
        ("sites.csv", b"# made today\nprefix,base\nx,y\n"),
        ("sites.json", b'[{"name": "A", "email": "a@id"}]'),
        ("sites.rdf", b"PK\x03\x04"),
        ("page.html", b"<!DOCTYPE html><html><body><p>x</p></body></html>"),
        ("sheet.xml", b'<?xml version="1.0"?><Workbook xmlns="urn:x"><Row/></Workbook>'),
        ("sites.csv", b"<name>,<power>\nA,1\n"),
    ],
)
def test_other_files_are_not_taken_for_rdf(name, content):
    assert not is_rdf(name, content)


def test_xml_in_its_declared_encoding_with_entities_and_cdata(read):
    body = '<e:C rdf:about="&e;a"><e:p>Zürich &amp; <![CDATA[<x>]]></e:p></e:C>'
    content = xml(body, "<!ENTITY e 'http://example.org/' >").replace('"1.0"', '"1.0" encoding="ISO-8859-1"')
    assert (A, "http://example.org/p", Literal("Zürich & <x>")) in read(content.encode("latin-1")).statements


@pytest.mark.parametrize(
    ("declared", "saved"),
    [("Shift_JIS", "shift_jis"), ("ISO-2022-JP", "iso2022_jp"), ("UTF-16", "utf-8"), ("ISO-8859-1", "utf-8-sig")],
)
def test_xml_in_a_multi_byte_encoding_or_saved_again_under_its_old_declaration(read, declared, saved):
    content = xml(f'<e:C rdf:about="{A}"><e:p>京都</e:p></e:C>').replace('"1.0"', f'"1.0" encoding="{declared}"')
    assert (A, "http://example.org/p", Literal("京都")) in read(content.encode(saved)).statements


def test_turtle_in_windows_1252_is_read_with_a_note(read):
    found = read(f'{TURTLE}e:a e:p "Zürich" .'.encode("cp1252"))
    assert found.statements == [(A, "http://example.org/p", Literal("Zürich"))]
    assert "Windows-1252, which gives 'Zürich' in line 2" in found.notes[0]


NESTED = '<!ENTITY a0 "ha">' + "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xml("<e:C><e:p>&a12;</e:p></e:C>", NESTED), "line 1.*'a1'.*nested entities"),
        (xml("<e:C><e:p>&b;</e:p></e:C>", '<!ENTITY a "x"><!ENTITY b "&#38;a;&#38;a;">'), "'b'.*nested entities"),
        (xml("<e:C><e:p>&a12;</e:p></e:C>", f"<!-- {NESTED} -->"), "line 3, column 11.*undefined entity"),
        (xml("<e:C><e:p>&a;</e:p></e:C>", '<!ENTITY a SYSTEM "input">'), "'a' is external"),
        (xml("").replace("\n", '<!DOCTYPE rdf:RDF SYSTEM "input">', 1), "external DTD"),
        (xml(f"<e:C><e:p>{'&a;' * 2000}</e:p></e:C>", f'<!ENTITY a "{"x" * 2000}">'), "expand the file"),
        (xml("<e:C><e:p>" * 500 + "</e:p></e:C>" * 500), "line 3, column 996: nested more than 100"),
        (TURTLE + "e:a e:p " + "[ e:p " * 50_000 + "1" + "]" * 50_000 + ".", "line 2, column 609: nested"),
        (TURTLE + "e:a e:p " + "<<( e:a e:p " * 50_000 + "1" + ")>>" * 50_000 + ".", "line 2.*nested"),
        (TURTLE + "e:a e:p " + "<<" * 50_000 + "e:a" + " e:p 1>>" * 50_000 + ".", "line 2.*nested"),
        ('{"@id": "a", "urn:p":' * 20_000 + "1" + "}" * 20_000, "line 1.*nested"),
        (json.dumps({"@context": {f"a{n}": f"a{n + 1}:x" for n in range(5000)}, "a0": 1}), "over 100 steps"),
        (TURTLE + "e:a e:p e:b .\ne:a e:p .", "line 3, column 9"),
        (TURTLE + "e:a a ckg:Cluster .", f"line 2, column 7.*Add the line: @prefix ckg: <{CKG.base}>"),
        (f"<{A}> <{A}> <{A}> <{A}> .\n<{A}> <{A}> 'x' <{A}> .", "line 2, column 47"),
        (TURTLE + "e:a e:p <<( e:a e:p e:b )>> .", "quoted"),
        (xml("<e:C>\n</e:D>"), "line 4, column 3: bad XML: mismatched tag"),
        (xml('<e:C rdf:about="a"/>\n  <e:C rdf:about="a b"/>\n<e:C/>'), "line 4, column 3: .*'a b'"),
        (xml("").replace('"1.0"', '"1.0" encoding="hex"'), "'hex' is not a text encoding"),
        ('{"@id": "a",\n "urn:p": 1,}', "line 2, column 1[23]: bad JSON"),
        ('{"@id": "my cluster", "urn:p": 1}', "'my cluster' is not a valid IRI"),
        ('{"@id": "a", "name": "A"}', "no RDF statements.*not used: name"),
        ("# nothing yet\n", "no RDF statements"),
    ],
    ids=lambda part: part[:30] if len(part) < 100 else "",
)
def test_a_refusal_names_the_file_the_place_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=f"^mine.ttl.*{message}"):
        read(content)


def test_brackets_in_text_and_long_lists_are_no_nesting(read):
    many = "[({<<" * 200
    content = f'{TURTLE}# {many}\ne:a e:p "{many}", """"{many}\n""", <urn:{"(" * 200}>, ({"[] " * 3000}) .'
    assert len(read(content).statements) == 4 + 2 * 3000


def test_nothing_is_fetched(read):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/other"
        for context in (url, [{}, url], {"@import": url}, {"p": {"@id": "urn:p", "@context": url}}):
            with pytest.raises(InputError, match=f"{url}' is never fetched"):
                read(json.dumps({"@context": context, "@id": A, "p": {"urn:q": 1}}))
        found = read(f"<{A}> a <{CKG.Cluster}> ; <http://www.w3.org/2002/07/owl#imports> <{url}> .")
        assert found.statements == [(A, RDF.type, CKG.Cluster)]
        assert f"<{url}> was not followed" in found.notes[0]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "content",
    [
        TURTLE + 'e:a e:p "x\\u0001y\x02z" .',
        xml(f'<rdf:Description rdf:about="{A}"><e:p>x&#1;y\x02z</e:p></rdf:Description>'),
        json.dumps({"@id": A, "http://example.org/p": "x\x01y\x02z"}),
    ],
)
def test_control_characters_become_spaces(read, content):
    assert read(content).statements == [(A, "http://example.org/p", Literal("x y z"))]


def test_relative_iris_and_blank_nodes_are_the_same_on_every_read(read):
    content = "<#a> <p> [ <p> _:x ] ."
    expected = [("_:b0", LOCAL_BASE + "p", "_:b1"), (LOCAL_BASE + "#a", LOCAL_BASE + "p", "_:b0")]
    assert read(content).statements == read(content, "other.ttl").statements == expected


def test_likely_slips_are_noted(read):
    found = read(json.dumps({"@id": A, "@type": "ckg:Cluster", INFRA.hasGpuCount: 8, "colour": "red"}))
    assert found.notes == [
        "mine.ttl: keys that the @context does not define were not used: colour.",
        "mine.ttl: 'ckg:' is not declared as a prefix there, so names with it are not our terms.",
        "mine.ttl: the ontology has no infra:hasGpuCount. Did you mean infra:hasGPUCount?",
    ]


def test_a_file_past_the_size_limit_is_refused(read):
    with pytest.raises(LimitError, match="--input-size-mb"):
        read(TURTLE * 100, limits=Limits(input_size_mb=0.001))


@settings(max_examples=300)
@given(st.sampled_from(FORMS), st.integers(0, 400), st.integers(0, 40), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, form, at, cut, inserted):
    whole = serialize(STATEMENTS, form)
    try:
        statements = read(whole[:at] + inserted + whole[at + cut :]).statements
    except InputError as error:
        assert str(error).startswith("mine.ttl")
    else:
        assert serialize(statements, ox.RdfFormat.N_TRIPLES).count(b"\n") == len(statements)
