"""A parameter becomes one term of its type, and never anything else."""

import re

import pyoxigraph as ox
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from rdflib import Graph

from computekg.errors import AmbiguousNameError, NotFoundError, ParameterError
from computekg.queries.stored import parse_query
from computekg.rdf.literals import clean
from computekg.rdf.terms import ID, PREFIXES

PIECES = [
    *"\"'\\uU{}()<>#$?.;, \n\r\t@^é😀",
    '"""',
    "'''",
    "\\u0022",
    "\\u005C",
    "\\U00000022",
    "\\u000A",
    "$v",
    "0022",
]
PIECES += [" } UNION { BIND(1 AS ?x) } ", '" AS ?x) } #', "UNDEF"]
awkward = st.lists(st.sampled_from(PIECES), max_size=8).map("".join) | st.text(max_size=12)


def stored(declaration, body):
    return parse_query("q", f'#+ question = "Why?"\n#+ parameters.v = {{ {declaration} }}\n{body}', "q.rq")


def values(query, *given_values):
    text = query.bind({"v": given_values}, lambda name: ID[name])
    return [None if row[0] is None else row[0].value for row in ox.Store().query(text, prefixes=PREFIXES)]


ECHO = "SELECT ?x { BIND ($v AS ?x) }"
TEXT = stored('type = "text"', ECHO)
TEXTS = stored(
    'type = "text", list = true, optional = true', "SELECT ?x { VALUES ?x {$v} FILTER (!BOUND($v) || ?x IN ($v)) }"
)


@given(awkward)
@example("\\")
@example("\\u0022")
def test_any_text_arrives_whole_or_is_refused(text):
    if clean(text) == text:
        assert values(TEXT, text) == [text]
    else:
        with pytest.raises(ParameterError, match="control characters"):
            values(TEXT, text)


@given(st.lists(awkward.map(clean), min_size=1, max_size=4))
def test_each_value_of_a_list_is_one_row(texts):
    assert sorted(values(TEXTS, *texts)) == sorted(set(texts))


@given(awkward.map(clean))
def test_a_text_also_arrives_whole_where_escapes_are_undone_before_parsing(text):
    """SPARQL 1.1, section 19.2, has engines do this."""
    bound = TEXT.bind({"v": [text]}, str)
    undone = re.sub(r"\\u([0-9A-Fa-f]{4})|\\U([0-9A-Fa-f]{8})", lambda m: chr(int(m[1] or m[2], 16)), bound)
    assert [row[0].value for row in ox.Store().query(undone)] == [text]


@pytest.mark.parametrize("text", ['\\u0022 AS ?x) BIND ("1', "\\u005C", "a\\U00000022", 'it\'s\ta\n"test"\\'])
def test_a_second_parser_reads_the_same_text(text):
    assert [str(row[0]) for row in Graph().query(TEXT.bind({"v": [text]}, str))] == [text]


@given(
    st.sampled_from(["entity", "integer", "number", "boolean", "date"]), awkward | st.from_regex(r"[0-9eE+.\- ]{1,9}")
)
def test_a_value_of_any_other_type_is_one_term_or_is_refused(of_type, text):
    try:
        found = values(stored(f'type = "{of_type}"', ECHO), text)
    except ParameterError as error:
        assert error.parameter == "v"
    else:
        assert len(found) == 1
        assert found[0] is not None


@pytest.mark.parametrize(
    ("of_type", "text", "expected"),
    [
        ("integer", " +042 ", "42"),
        ("number", "-2.5", "-2.5"),
        ("number", "1e3", "1000"),
        ("boolean", "TRUE", "true"),
        ("date", "2024-02-29", "2024-02-29T00:00:00Z"),
        ("entity", "tsmc", ID["tsmc"]),
    ],
)
def test_values_are_read_by_their_type(of_type, text, expected):
    assert values(stored(f'type = "{of_type}"', ECHO), text) == [expected]


@pytest.mark.parametrize(
    ("of_type", "text"),
    [
        *(("integer", text) for text in ("1.5", "1_000", "٣", "9" * 19, "9" * 5000, "")),
        *(("number", text) for text in ("nan", "inf", "1e999", "1,5")),
        *(("date", text) for text in ("2023-02-29", "20240101", "2024-W01-1")),
        ("boolean", "yes"),
        ("entity", " "),
        ("entity", "a> } <b"),
    ],
)
def test_a_bad_value_names_its_parameter(of_type, text):
    with pytest.raises(ParameterError, match=r"^v: should"):
        values(stored(f'type = "{of_type}"', ECHO), text)


def test_a_parameter_is_not_replaced_in_a_string_an_iri_a_comment_or_a_longer_name():
    body = """SELECT ?x { # it's $v
      BIND (CONCAT("$v", '$v', '''\n$v''', STR(<http://e.org/#$v>), $v, COALESCE(?v, "")) AS ?x) }"""
    assert values(stored('type = "text"', body), "!") == ["$v$v\n$vhttp://e.org/#$v!"]


def test_a_parameter_between_comparison_signs_is_not_taken_for_an_iri():
    assert values(stored('type = "integer"', "SELECT ?x { VALUES ?x {1 2 3 4} FILTER(?x<$v&&?x>1) }"), "4") == [
        "2",
        "3",
    ]


def test_a_number_does_not_run_into_its_neighbours():
    assert values(stored('type = "integer"', "SELECT ?x { BIND (1-$v AS ?x) } LIMIT$v"), "3") == ["-2"]
    assert values(stored('type = "integer"', "SELECT ?x { BIND (1-$v AS ?x) }"), "-3") == ["4"]


def test_an_optional_parameter_without_a_value_is_unbound():
    assert values(TEXTS) == [None]
    assert values(stored('type = "text", optional = true', ECHO)) == [None]


def test_a_default_stands_in_and_choices_match_in_any_case():
    query = stored('type = "text", default = "site", choices = ["site", "cluster"]', ECHO)
    assert (values(query), values(query, "Cluster")) == (["site"], ["cluster"])
    with pytest.raises(ParameterError, match="should be one of site, cluster"):
        values(query, "rack")


@pytest.mark.parametrize(
    ("query", "arguments", "message"),
    [
        (TEXT, {}, "v: this parameter is required"),
        (TEXT, {"v": ["a", "b"]}, "v: it takes one value, not 2"),
        (TEXTS, {"v": ["a"] * 101}, "v: it takes at most 100 values"),
        (TEXT, {"v": ["a"], "w": ["b"]}, "w: the query q has no such parameter. Its parameters are v"),
    ],
)
def test_missing_repeated_and_unknown_parameters_are_refused(query, arguments, message):
    with pytest.raises(ParameterError, match=message):
        query.bind(arguments, str)


def test_an_unknown_name_is_a_bad_parameter_and_an_ambiguous_one_keeps_its_candidates():
    def look_up(name):
        raise NotFoundError("Nothing.", ["TSMC"]) if name == "tsnc" else AmbiguousNameError(name, ["a", "b"])

    query = stored('type = "entity"', ECHO)
    with pytest.raises(ParameterError, match="Did you mean: TSMC"):
        query.bind({"v": ["tsnc"]}, look_up)
    with pytest.raises(AmbiguousNameError):
        query.bind({"v": ["Alps"]}, look_up)
