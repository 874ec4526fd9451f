"""A wrong query gets help: the near name of a term, or the place and cause of a fault."""

import pytest

from computekg.errors import QueryError
from computekg.sparql.query import Query
from computekg.sparql.vetting import vet
from tests.sparql.running import database_of, result


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    trig = """id:nvidia ckg:id "nvidia" ; ckg:ownProperty 1 .
        id:accelerator-nvidia-h100 ckg:id "accelerator-nvidia-h100" .
        id:country-cn ckg:id "country-cn" ; rdfs:label "China" .
        source:top500 { id:nvidia rdfs:label "NVIDIA" }"""
    return database_of(tmp_path_factory.mktemp("database"), trig)


@pytest.mark.parametrize(
    ("pattern", "hint"),
    [
        ("?s a ckg:Clustr", "ckg:Clustr is not in the ontology. Did you mean ckg:Cluster?"),
        ("?s ckg:hasGPUCount ?n", "ckg:hasGPUCount is not in the ontology. Did you mean infra:hasGPUCount?"),
        ("?s ?p id:Nvidia, id:Nvidia", "id:Nvidia is not in the graph. Did you mean id:nvidia?"),
        (
            "<https://w3id.org/computekg/id/H100> ?p ?o",
            "id:H100 is not in the graph. Did you mean id:accelerator-nvidia-h100?",
        ),
        ("GRAPH source:top50 {}", "source:top50 is not in the graph. Did you mean source:top500?"),
        ("?s infra:country ?c", "infra:country is not in the ontology. Did you mean ckg:country?"),
        ("?s ckg:name ?n", "ckg:name is not in the ontology. Did you mean rdfs:label?"),
        ("?s ?p id:china", "id:china is not in the graph. Did you mean id:country-cn?"),
        ("?s ckg:qqqq ?o", "ckg:qqqq is not in the ontology."),
        ('FILTER(?t < "2024-06-31"^^xsd:date)', '"2024-06-31" is not a day of the calendar, written as YYYY-MM-DD.'),
        ("FILTER(?t < 2024-06-30)", '2024-06-30 is a subtraction. For the date, write "2024-06-30"^^xsd:date.'),
        (
            "SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?s HAVING(?n > 1) ORDER BY ?n",
            "?n is unbound in HAVING, as it is neither grouped nor aggregated. Write COUNT(*) in its place.",
        ),
        (
            "SELECT ?s { ?s ?p ?o } GROUP BY ?s ORDER BY DESC(?o)",
            "?o is unbound in ORDER BY, as it is neither grouped nor aggregated. "
            "Write an aggregate in its place, such as MAX(?o).",
        ),
        ('FILTER(?t < "30/06/2024"^^xsd:date)', '"30/06/2024" is not a day of the calendar, written as YYYY-MM-DD.'),
        (
            'FILTER(?t < "2024-06-30 12:00:00"^^xsd:dateTime)',
            '"2024-06-30 12:00:00" is not a day and a time, written as YYYY-MM-DDThh:mm:ssZ.',
        ),
        (
            'FILTER(?t < "2024-06-30T12:00:00Z"^^xsd:datetime)',
            "xsd:datetime is no datatype. Did you mean xsd:dateTime?",
        ),
        (
            'FILTER(?t < xsd:dateTime("2024-06-30"))',
            'xsd:dateTime("2024-06-30") is unbound, as it has no time of day. Write "2024-06-30"^^xsd:date.',
        ),
        (
            'FILTER(?t < "2024-06-30" || ?t < "2024-06-29"^^xsd:date)',
            '"2024-06-30" is text, which never compares with a date. For the date, write "2024-06-30"^^xsd:date.',
        ),
    ],
)
def test_an_unknown_term_gets_the_near_name(database, pattern, hint):
    assert result(database, f"ASK {{ {pattern} }}").hints == (hint,)


@pytest.mark.parametrize(
    "text",
    [
        "ASK { id:nvidia a ckg:Cluster ; ckg:ownProperty 'ckg:Clustr' GRAPH source:top500 {} } # id:Nvidia",
        "PREFIX ckg: <urn:mine#> ASK { ?s a ckg:Clustr FILTER STRSTARTS(STR(?s), STR(id:)) }",
        "CONSTRUCT { ?s ckg:newProperty 1 } { ?s ?p ?o }",
        "SELECT ?k (SUM(?o) AS ?n) { ?s ?p ?o } GROUP BY (STR(?s) AS ?k) HAVING(?k && MAX(?o)) ORDER BY ?n MIN(?p)",
        "ASK { FILTER(?t IN ('2024'^^xsd:gYear, '2024-06-30'^^xsd:dateTime, xsd:date('2024-06-30'))) }",
    ],
)
def test_a_sound_query_gets_no_hint(database, text):
    assert result(database, text).hints == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('ASK {\n  ?s ?p "open .\n  ?s ?q ?o\n}', "line 2, column 9: the string that opens here is not closed"),
        ('ASK { ?s ?p "open ; ?q "shut" }', "line 1, column 13: the string that opens"),
        ("ASK { ?s ?p 'shut' ; ?q '''open\n}", "line 1, column 25: the string that opens"),
        (
            "ASK {\n?s <http://e.org/p ?o .\n?s <http://e.org/q> ?o }",
            "line 2, column 4: the IRI that opens here is not",
        ),
        ("SELECT ?s ?p (COUNT(?o) AS ?n) { ?s ?p ?o } GROUP BY ?s", r"line 1, column 11: \?p is neither grouped nor"),
        ("SELECT (SUM(?o) AS ?n) (?n / ?o AS ?m) { ?s ?p ?o }", r"column 30: \?o is neither grouped"),
        ("ASK { { SELECT ?k ?s { ?s ?p ?o } GROUP BY (STR(?s) AS ?k) } }", r"column 19: \?s is neither grouped"),
        ("ASK {\n\u00a0 ?s ?p '\u00a0' }", r"line 2, column 1: unexpected U\+00A0 \(no-break space\)"),
        ("ASK { ?s ?p \u201cx y\u201d }", "column 13: .*left double quotation mark"),
        ("ASK { <urn:a>\u200b ?p ?o }", "column 14: .*zero width space"),
        ("ASK { ?s foo:bar ?o }", "column 10: the prefix in 'foo:bar' is not declared"),
        ("ASK { FILTER(CONCAT('a') = ?b) ?s ?p }", "column 38: unexpected '}'"),
    ],
)
def test_a_fault_is_placed_and_named(text, message):
    with pytest.raises(QueryError, match=message):
        vet(Query(text))
