"""Reading a query's file: its header, its faults, and the folders that hold it."""

import re

import pyoxigraph as ox
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from computekg.errors import InputError
from computekg.queries.stored import load_queries, parse_query
from computekg.rdf.terms import ID
from tests.needs import CHECKOUT
from tests.queries.running import QUERIES

QUESTION = '#+ question = "Why?"\n'
BODY = "SELECT ?x { BIND ($v AS ?x) }\n"


def declaring(declaration):
    return f"# A remark.\n{QUESTION}#+ parameters.v = {{ {declaration} }}\n\n{BODY}"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("\n#+ question = Why?\n" + BODY, 2, "not valid TOML"),
        (QUESTION + '#+ note = """Never closed\n' + BODY, 2, "not valid TOML"),
        ('#+ note = "Only"\n' + BODY, 1, "needs question"),
        ("#+ question = 5\n" + BODY, 1, "question should be a text"),
        (QUESTION + '#+ qestion = "x"\n' + BODY, 2, "no key 'qestion'"),
        (QUESTION + '#+ covers = "racks"\n' + BODY, 2, "covers should be one of"),
        (QUESTION + "#+ parameters.v = 3\n" + BODY, 2, "should be a table"),
        (QUESTION + '#+ [parameters.limit]\n#+ type = "text"\n' + BODY, 2, "none of limit, offset"),
        (declaring('type = "float"'), 3, "type should be one of entity, text"),
        (declaring('type = "text", lst = true'), 3, "no key 'lst'"),
        (declaring('type = "text", list = "yes"'), 3, "list should be true or false"),
        (declaring('type = "integer", default = "ten"'), 3, "should be a whole number"),
        (declaring('type = "text", default = ["a", "b"]'), 3, "takes one value"),
        (declaring('type = "text", default = { a = 1 }'), 3, "plain value"),
        (declaring('type = "text", choices = ["a"], example = "b"'), 3, "should be one of a"),
        (declaring('type = "text", default = "a", optional = true'), 3, "cannot be optional"),
        (declaring('type = "number", choices = [1]'), 3, "only a text has choices"),
        (declaring('type = "entity", kind = "firm"'), 3, "kind, which is one or more of"),
        (declaring('type = "text", list = true'), 5, "a list stands alone in VALUES"),
        (declaring('type = "text"').replace("$v", "?v"), 3, "never uses $v"),
        (QUESTION + "\n" + BODY, 3, "declares no $v"),
        (QUESTION + "\nASK { ?s ?p ?o }", 3, "must be a SELECT"),
        (QUESTION + "DELETE { ?s ?p ?o } WHERE { SELECT * { ?s ?p ?o } }", 2, "must be a SELECT"),
        ("", 1, "must be a SELECT"),
        (QUESTION + 'SELECT * {\n ?s ?p "open }', 3, "string is not closed"),
        (QUESTION + "SELECT * { ?s ?p \\u0022 }", 2, "write the character itself"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cause(text, line, cause):
    with pytest.raises(InputError, match=rf"^mine\.rq, line {line}: .*{re.escape(cause)}"):
        parse_query("mine", text, "mine.rq")


SCRAPS = [
    *"\"'[]{}=,.#$?\\\n ()<>",
    "#+ ",
    "true",
    "2024-01-01",
    "07:30:00",
    "nan",
    "9" * 5000,
    "[" * 600,
    "\x00",
    '"""',
]
edits = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(["", *SCRAPS])), min_size=1, max_size=3)


@settings(max_examples=400)
@given(st.sampled_from(sorted(QUERIES)), edits)
def test_a_damaged_file_loads_or_is_refused_at_one_of_its_lines(name, changes):
    text = QUERIES[name].text
    for place, removed, scrap in changes:
        at = int(place**2 * len(text))
        text = text[:at] + scrap + text[at + removed :]
    try:
        query = parse_query(name, text, "q.rq")
    except InputError as error:
        assert 1 <= int(re.match(r"q\.rq, line (\d+): ", str(error))[1]) <= text.count("\n") + 1
    else:
        assert query.as_example(lambda _: ID.base)


def test_a_folder_adds_its_queries_and_a_plain_file_needs_no_header(tmp_path):
    (tmp_path / "plain.sparql").write_bytes(b"\xef\xbb\xbf# How many\r\n# are there?\r\nSELECT (COUNT(*) AS ?n) {}")
    (tmp_path / "notes.txt").write_text("Not a query.")
    queries = load_queries(tmp_path, tmp_path)
    assert queries.keys() == {*QUERIES, "plain"}
    assert (queries["plain"].question, queries["plain"].template.columns) == ("How many are there?", ("n",))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("power-deals.rq", b"SELECT * {}", "already a stored query called power-deals"),
        ("my {query}.rq", b"SELECT * {}", "only letters, digits"),
        ("latin.rq", b"SELECT * {}\n# caf\xe9", "line 2: the file is not in UTF-8"),
    ],
)
def test_an_unusable_file_is_refused_by_name(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{re.escape(name)}.*{cause}"):
        load_queries(tmp_path)


def test_a_missing_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        load_queries(tmp_path / "absent")


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_a_built_in_query_is_described_and_its_example_needs_no_predeclared_prefix(query):
    solutions = ox.Store().query(query.as_example(lambda name: ID[name]))
    assert tuple(variable.value for variable in solutions.variables) == query.template.columns
    assert query.question.endswith("?")
    assert all(parameter.description and not parameter.required for parameter in query.parameters)


def test_the_manual_lists_every_query():
    table = (CHECKOUT / "docs/queries.md").read_text().split("| Subject | Queries |")[1].split("\n\n")[0]
    assert sorted(re.findall(r"`([a-z-]+)`", table)) == sorted(QUERIES)
