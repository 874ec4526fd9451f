"""A rewritten query gives the engine's own rows, from memory as from disk."""

from collections import Counter
from random import Random

import pytest

from computekg.queries.stored import load_queries
from computekg.rdf.terms import ID
from computekg.sparql import planner
from computekg.sparql.database import Database
from computekg.sparql.hints import AS_WRITTEN
from computekg.sparql.parser import parse
from computekg.sparql.rewriting import rewrite
from tests.sparql.running import database_of, ours, plain, result

NODES = [f":n{number}" for number in range(24)]
VARIABLES = ["?a", "?b", "?c"]


@pytest.fixture(scope="module")
def databases(tmp_path_factory):
    """On disk, and in memory."""
    random, folder = Random(0), tmp_path_factory.mktemp("database")
    triples = [f"{node} a :Common ; :size {random.randrange(1, 9)} ; :link {random.choice(NODES)} ." for node in NODES]
    triples += [f"{random.choice(NODES)} :owner {random.choice(NODES[:3])} ." for _ in range(20)]
    triples += [":n1 a :Rare ; :note 'x' . :n2 a :Rare . :n3 :note 'y' ; :link _:blank . _:blank :size 4 ."]
    named = f":g {{ {' '.join(triples[::2])} }} :h {{ {' '.join(triples[::3])} }}"
    in_memory = database_of(folder, " ".join(triples) + named, in_memory=True)
    return Database(str(folder)), in_memory


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(planner, "_LIMITS", (4, 16, 256))
    monkeypatch.setattr(planner, "_FEWEST_TO_HASH", 10)


def rewritten(database, text):
    return " ".join(rewrite(parse("PREFIX : <urn:x:> " + text), database).text.split()[3:])


def block(random):
    subject = random.choice(VARIABLES[:2])
    node = random.choice([*VARIABLES, *NODES[:3]])
    verbs = [
        *("a :Common", "a :Rare", "a :Common", ":size ?n", ":size 4", ":note ?t", f":link {node}", f":owner {node}"),
        *(f":link+ {node}", f"^:owner {node}", f":link/:owner {node}", f"?p {node}", ":link [ :size ?n ]"),
    ]
    chosen = random.choices(verbs, [4] * 8 + [1] * 5, k=random.randint(1, 3))
    return f"{subject} {' ; '.join(chosen)} ."


def group(random, depth=0):
    def inner():
        return group(random, depth + 1)

    parts = [
        lambda: block(random),
        lambda: f"FILTER({random.choice(['?n * 2 > 7', '?a != ?b', '?n / 2 < ?n - 1', '!BOUND(?t)', '?n <= ?m'])})",
        lambda: f"BIND(?n * 3 / 2 - 1 AS ?v{random.randrange(10**9)})",
        lambda: f"VALUES {random.choice(VARIABLES)} {{ :n1 :n2 UNDEF }}",
        lambda: f"OPTIONAL {inner()}",
        lambda: f"MINUS {inner()}",
        lambda: f"FILTER {random.choice(['', 'NOT '])}EXISTS {inner()}",
        lambda: f"{inner()} UNION {inner()}",
        lambda: f"GRAPH {random.choice(['?g', ':g'])} {inner()}",
        lambda: f"{{ SELECT ?a (COUNT(*) AS ?m) {inner()} GROUP BY ?a }}",
        lambda: f"{{ SELECT DISTINCT ?a ?n {inner()} ORDER BY DESC(?n) ?a LIMIT 5 }}",
    ]
    offered = parts if depth < 2 else parts[:3]
    chosen = random.choices(offered, [4, 2, *[1] * (len(offered) - 2)], k=random.randint(0, 3 - depth))
    return f"{{ {block(random)} {' '.join(part() for part in chosen)} }}"


@pytest.mark.parametrize("seed", range(4))
def test_random_queries_give_the_engines_own_rows(databases, seed):
    on_disk, in_memory = databases
    random, seen = Random(seed), Counter()
    for _ in range(120):
        text = f"SELECT * {random.choice(['', '', '', 'FROM :g FROM NAMED :h'])} {group(random)}"
        expected, found = plain(on_disk, text), ours(on_disk, text)
        assert Counter(found) == Counter(expected), text
        assert ours(in_memory, text) == found, text
        planned = rewritten(on_disk, text)
        seen.update(rows=bool(expected), forced="LATERAL" in planned, hashed="{ SELECT * {" in planned)
    assert seen["rows"] > 30
    assert seen["forced"] > 1
    assert seen["hashed"] > 1


@pytest.mark.parametrize(
    ("written", "planned"),
    [
        ("?a a :Common ; :link :n1 .", "?a :link :n1 . ?a a :Common ."),
        ("?a a :Common FILTER(true) ?a a :Rare", "?a a :Rare . ?a a :Common . FILTER(true)"),
        ("?a a :Common ; :note ?t", "{ ?a :note ?t } LATERAL { ?a a :Common }"),
        ("VALUES ?a { :n1 } ?a a :Common ; :note ?t", None),
        ("?a a :Common OPTIONAL { ?a a :Rare }", None),
        ("?a :owner ?o ; a :Rare . ?o :link :none, :n1", "?a :owner ?o . ?o :link :none ."),
        ("?a :note 'x' ; :owner ?o . ?o a :Rare", None),
    ],
)
def test_the_selective_pattern_comes_first(databases, written, planned):
    assert rewritten(databases[0], f"ASK {{ {written} }}").startswith(f"ASK {{ {planned or written}")


def test_a_repeated_path_still_multiplies_the_rows(databases):
    text = "SELECT * { ?a a :Common ; :size 4 ; :owner/^:owner ?b, ?b }"
    assert rewritten(databases[0], text).count(":owner/^:owner") == 2
    assert Counter(ours(databases[0], text)) == Counter(plain(databases[0], text))


def test_large_patterns_are_scanned_unless_a_few_rows_would_do(databases):
    text = "SELECT * { ?a a :Common ; :size ?n OPTIONAL { ?a :link ?b } }"
    assert rewritten(databases[0], text + " LIMIT 1") == text + " LIMIT 1"
    assert rewritten(databases[0], text + " ORDER BY ?a LIMIT 1").count("{ SELECT * {") == 3


def test_a_start_that_much_points_at_is_no_good_start(tmp_path):
    trig = ":hub a :Supplier . :n0 :in :here . :n1 :in :here ." + "".join(f"{node} :needs :hub ." for node in NODES)
    text = "ASK { ?s a :Supplier . ?f :needs ?s ; :in :here }"
    assert rewritten(database_of(tmp_path, trig), text).startswith("ASK { ?f :in :here .")


def test_memory_answers_when_it_has_the_graph(tmp_path):
    database = database_of(tmp_path, ":a :size 1, 2, 3 . :g { :a :size 4 }")
    database.load(1300)
    assert database.memory is None, "three triples take more"
    database.load(1400)
    database.memory.clear()
    assert ours(database, "SELECT * { ?s :size ?n }") == []
    assert len(ours(database, "SELECT * { GRAPH ?g { ?s :size ?n } }")) == 1


def test_a_query_that_our_parser_does_not_know_goes_as_written(databases):
    text = "SELECT * { ?a a :Rare LATERAL { SELECT ?a ?n { ?a :size ?n } LIMIT 1 } }"
    assert parse(text) is None
    assert len(ours(databases[0], text)) == 2
    assert result(databases[0], text).hints == (AS_WRITTEN,)


@pytest.mark.parametrize(
    "text",
    [
        "PREFIX a: <urn:x:> PREFIX graph: <urn:y#> SELECT (a:n1 AS ?é) (0 / 2.5 AS ?日本) { FILTER(graph:x != a:) }",
        'SELECT (\'\\u00e9 # \\\'\' AS ?s) ("""a"\n😀""" AS ?t) (0 / 2.5 AS ?v) {}',
        "SELECT # it's\r(0 / 2.5 AS ?v) { FILTER(TRUE && CONCAT (STRUUID()) != '' && 1<2&&2>1) }",
    ],
)
def test_spellings_that_the_grammar_alone_trips_over_are_cured_too(databases, text):
    assert (
        result(databases[0], text)
        .body.rstrip()
        .endswith((b"\t0", b"\n0", b'"0"^^<http://www.w3.org/2001/XMLSchema#decimal>'))
    )


CALLS = {
    "": "RAND NOW UUID STRUUID BNODE",
    "?a": """STR LANG DATATYPE BOUND IRI URI ABS CEIL FLOOR ROUND STRLEN UCASE LCASE ENCODE_FOR_URI YEAR MONTH DAY HOURS
        MINUTES SECONDS TIMEZONE TZ MD5 SHA1 SHA256 SHA384 SHA512 ISIRI ISURI ISBLANK ISLITERAL ISNUMERIC COUNT SUM MIN
        MAX AVG SAMPLE GROUP_CONCAT""",
    "?a, ?b": "LANGMATCHES CONCAT COALESCE CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER STRLANG STRDT SAMETERM REGEX",
    "?a, ?b, ?c": "IF REPLACE SUBSTR",
}


@pytest.mark.parametrize("spell", [str.upper, str.lower, str.title])
def test_every_function_is_parsed_in_any_letter_case(spell):
    calls = [f"{spell(name)}({arguments})" for arguments, names in CALLS.items() for name in names.split()]
    assert [call for call in calls if not parse(f"SELECT ({call} AS ?x) {{}}")] == []


@pytest.mark.parametrize(
    "text",
    [
        "SELECT * { ?a ?b ?c } LIMIT $most",
        "SELECT * { VALUES ?a { $chosen } }",
        "INSERT DATA { <urn:a> <urn:b> 1 } ;",
        "INSERT { ?a <urn:b> ?c } WHERE { ?a ?b 1 LATERAL { ?a ?b ?c } }",
    ],
)
def test_the_parser_cannot_read_what_the_tokens_are_kept_for(text):
    assert parse(text) is None


def test_every_stored_query_is_parsed():
    assert [name for name, query in load_queries().items() if not parse(query.as_example(ID.__getitem__))] == []
