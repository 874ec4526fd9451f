"""Each fault of the engine, pinned so that its cure can go when it does, and the right answer in its place."""

import subprocess
import sys
from decimal import ROUND_DOWN, Decimal, localcontext
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from computekg.errors import QueryError
from computekg.limits import Limits
from computekg.rdf.literals import FALSE, NUMBER_TYPES, TRUE
from computekg.rdf.terms import XSD
from computekg.rdf.triples import Literal
from computekg.sparql.database import Database
from computekg.sparql.query import CSV
from computekg.store.local import LocalStore
from tests.sparql.running import database_of, ours, plain, run_query

pytestmark = pytest.mark.slow

MIXED = [
    *range(0, 120, 3),
    *(f'"{n}"' for n in range(1, 120, 3)),
    *(f'"{n}"@en' for n in range(2, 40, 3)),
    ":a",
    "true",
]
NEW_YEAR = '"2024-01-01T00:00:00Z"^^xsd:dateTime'


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    trig = f":s :mixed {', '.join(map(str, MIXED))} ; :number 9, 10.5, 1e2 ; :text '5', '95' ; :since {NEW_YEAR} ."
    trig += " :g { :a :b :c } :h { :a :b :c }"
    return database_of(tmp_path_factory.mktemp("database"), trig, in_memory=True)


def value(ask, database, expression):
    ((found,),) = ask(database, f"SELECT ({expression} AS ?value) {{}}")
    return found


@pytest.mark.parametrize(
    ("expression", "text", "datatype"),
    [
        ("1/3*1.2", "0.399999999999999999", XSD.decimal),
        ("0 / 2.5", "0", XSD.decimal),
        ("1000 / (1/3)", "3000.000000000000003", XSD.decimal),
        ("1 -1/3*1.2", "0.600000000000000001", XSD.decimal),
        ("-(1/3*1.2) * 2e0", "-0.8", XSD.double),
        ("1/3*1.2 * xsd:float(2)", "0.8", XSD.float),
        ("1/3*1.2 / 0e0", "INF", XSD.double),
        ("ROUND(1/3*1.2 * 100) / 100", "0.4", XSD.decimal),
        ("9223372036854775807 * 2", "18446744073709552000", XSD.double),
        ("IF(RAND() < 2, 0, 1) / 2.5", "0", XSD.decimal),
    ],
)
def test_arithmetic_that_the_engine_leaves_blank_has_its_value(database, expression, text, datatype):
    assert value(plain, database, expression) is None
    assert value(ours, database, expression) == Literal(text, datatype)


@pytest.mark.parametrize(
    "expression",
    ["1 / 0", "1.5 / 0.0", "0 / 0", "'2' * 3", ":a * 2", "?none * 2", "'x'^^xsd:decimal * 2", "'1.5'^^xsd:integer * 2"],
)
def test_a_real_error_stays_unbound(database, expression):
    assert value(ours, database, expression) is None


@pytest.mark.parametrize(
    "text",
    [
        "SELECT ?n { VALUES ?n { 1 } FILTER(?n / 3 * 1.2 > 0) }",
        "SELECT ?n { VALUES ?n { 1 } FILTER EXISTS { FILTER(COALESCE(?n / 3 * 1.2, 0) > 0) } }",
        "SELECT (1 AS ?n) { VALUES ?mw { 1 1 2 } } HAVING (AVG(?mw) * 1.2 > 1.5)",
    ],
)
def test_no_row_is_dropped_for_it(database, text):
    assert plain(database, text) == []
    assert ours(database, text) == [(Literal("1", XSD.integer),)]


numbers = st.integers(-1000, 1000).map(str) | st.decimals(-1000, 1000, places=3).map(lambda number: f"{number:f}")
formulas = st.recursive(numbers, lambda inner: st.tuples(inner, st.sampled_from("+-*/*/"), inner), max_leaves=6)


def spelt(formula):
    return formula if isinstance(formula, str) else f"({spelt(formula[0])} {formula[1]} {spelt(formula[2])})"


def calculated(formula):
    if isinstance(formula, str):
        return Decimal(formula)
    left, right = calculated(formula[0]), calculated(formula[2])
    exact = {"+": left.__add__, "-": left.__sub__, "*": left.__mul__, "/": left.__truediv__}[formula[1]](right)
    return exact.quantize(Decimal("1e-18"))


@settings(max_examples=300)
@given(formulas)
def test_arithmetic_agrees_with_pythons_decimal(database, formula):
    text = spelt(formula)
    found = value(ours, database, text)
    with localcontext(prec=400, rounding=ROUND_DOWN):
        try:
            expected = calculated(formula)
        except ArithmeticError:
            assert found is None
            return
    assert (Decimal(found.text), found.datatype) == (expected, XSD.decimal if {*"./"} & {*text} else XSD.integer)


@pytest.mark.parametrize("nest", ["ROUND({} / 3 * 1.2)", "({} / 3 * 1.2)", "{} / 3 * 1.2"])
def test_deep_arithmetic_is_still_answered(database, nest):
    expression = "1"
    for _ in range(40):
        expression = nest.format(expression)
    assert value(ours, database, expression) is not None


def test_the_engine_aborts_on_sorting_mixed_literals(database):
    program = "import sys, pyoxigraph; list(pyoxigraph.Store().query(sys.argv[1]))"
    values = " ".join(map(str, Random(1).sample(MIXED, len(MIXED))))
    text = f"PREFIX : <urn:x:> SELECT ?o {{ VALUES ?o {{ {values} }} }} ORDER BY ?o"
    assert "total order" in subprocess.run([sys.executable, "-c", program, text], capture_output=True, text=True).stderr
    assert len(ours(database, text)) == len(MIXED)


@pytest.mark.parametrize("seed", range(12))
def test_dates_that_start_together_and_durations_have_a_total_order(database, seed):
    random, zones = Random(seed), ("", "Z", "+05:00", "-05:00")
    terms = [f'"2024-01-01T{hour}:00:00{zone}"^^xsd:dateTime' for hour in ("00", "05") for zone in zones]
    terms += [
        f'"{day}{zone}"^^xsd:{kind}' for day, kind in (("2024", "gYear"), ("2024-01-01", "date")) for zone in zones
    ]
    terms += ['"2023-12-31T19:00:00-05:00"^^xsd:dateTime', '"P1M"^^xsd:duration', '"P3M"^^xsd:duration']
    terms += [f'"P{days}D"^^xsd:duration' for days in (9, 29, 31, 90, 91, 100)]
    text = f"SELECT DISTINCT (STR(?o) AS ?t) {{ VALUES ?o {{ {' '.join(random.sample(terms * 6, len(terms) * 6))} }} }}"
    found = [term.text for (term,) in ours(database, text + " ORDER BY ?o")]
    assert [each for each in found if each[0] == "P"][:4] == ["P9D", "P29D", "P1M", "P31D"]
    assert found.index("2024-01-01") < found.index("2024-01-01T00:00:00") < found.index("2024-01-01T00:00:00Z")


@pytest.mark.parametrize(
    "text",
    [
        "SELECT ?o { :s :mixed ?o } ORDER BY {key}",
        "SELECT ?o { :s ?p ?o } ORDER BY {key}",
        "SELECT ?o { { :s :number ?o } UNION { :s :text ?o } } ORDER BY {key}",
        "SELECT ?o { ?o ^:mixed :s } ORDER BY {key}",
        "SELECT ?o { :s :mixed ?x BIND(?x AS ?o) } ORDER BY {key}",
        "SELECT (SAMPLE(?x) AS ?o) { :s :mixed ?x } GROUP BY ?x ORDER BY {key}",
    ],
)
@pytest.mark.parametrize("key", ["?o", "DESC(?o)"])
def test_mixed_values_sort_within_their_types(database, text, key):
    found = [term for (term,) in ours(database, text.replace("{key}", key))][:: -1 if "DESC" in key else 1]
    literals = [term for term in found if isinstance(term, Literal)]
    numeric = [float(term.text) for term in literals if term.datatype in NUMBER_TYPES]
    strings = [term.text for term in literals if term.datatype == XSD.string]
    assert numeric and strings
    assert found[len(found) - len(literals) :] == literals
    assert [float(term.text) for term in literals[: len(numeric)]] == sorted(numeric)
    assert strings == sorted(strings)


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ('?since >= "2024-01-01"^^xsd:date', True),
        ('"2024-01-01"^^xsd:date < ?since', False),
        ('?since > "2023-12-31Z"^^xsd:date', True),
        ('?noon <= "2024-01-01"^^xsd:date', True),
        ('?since = "2024-01-01"^^xsd:date', True),
        ('?since != xsd:date("2024-01-01")', False),
        ("?since = ?day", True),
        ("?day < NOW()", True),
        ('?since IN (1, "2024-01-01"^^xsd:date)', True),
        ("?since NOT IN (?day)", False),
        ('xsd:date(?since) >= "2024-01-01"^^xsd:date', True),
        ('?since >= "2024-01-01T00:00:00"^^xsd:dateTime', True),
        ('?since = "2024-01-01T00:00:00"^^xsd:dateTime', True),
        ('?noon <= "2024"^^xsd:gYear', True),
        ('?noon < "2024-01"^^xsd:gYearMonth', False),
    ],
)
def test_dates_compare_with_times(database, test, holds):
    text = f"""SELECT ({test} AS ?holds) {{ :s :since ?since
        VALUES (?day ?noon) {{ ("2024-01-01"^^xsd:date "2024-01-01T12:00:00Z"^^xsd:dateTime) }} }}"""
    expected = [(TRUE if holds else FALSE,)]
    assert plain(database, text) != expected
    assert ours(database, text) == expected


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ('"2024-01-01+05:00"^^xsd:date = "2024-01-01Z"^^xsd:date', False),
        ('"2024-01-01T23:00:00-05:00"^^xsd:dateTime = "2024-01-02Z"^^xsd:date', True),
        ('"2024-01-01T23:00:00-05:00"^^xsd:dateTime >= "2024-01-02"^^xsd:date', True),
        ('"2024-01-02T04:00:00Z"^^xsd:dateTime = "2024-01-01-05:00"^^xsd:date', True),
        ('"2024-02-29T23:59:59.5Z"^^xsd:dateTime = "2024-02"^^xsd:gYearMonth', True),
        ('"2024-12"^^xsd:gYearMonth < "2025"^^xsd:gYear', True),
        (f'{NEW_YEAR} < "9999-12-31"^^xsd:date', True),
    ],
)
def test_dates_compare_across_zones(database, test, holds):
    assert value(ours, database, test) == (TRUE if holds else FALSE)


@pytest.mark.parametrize("earlier", ['"2023-12-30"^^xsd:date', '"2023-12-30T00:00:00"^^xsd:dateTime'])
def test_a_day_can_be_subtracted_from_a_time(database, earlier):
    assert value(plain, database, f"{NEW_YEAR} - {earlier}") != Literal("P2D", XSD.dayTimeDuration)
    assert value(ours, database, f"{NEW_YEAR} - {earlier}") == Literal("P2D", XSD.dayTimeDuration)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("{day} + {months}", "2024-02-29"),
        ("{months} + {day}", "2024-02-29"),
        ("{time} + {months} + {days}", "2024-03-02T00:00:00Z"),
        ("{time} + ({time} - '2024-01-30'^^xsd:date)", "2024-02-01T00:00:00Z"),
        ("{time} + {days} - {day}", "P2D"),
        ("{days} + {day} > {time}", "true"),
    ],
)
def test_a_duration_can_be_added_to_a_date_whatever_the_variables_are_called(database, formula, expected):
    """The engine orders the sides of `+` by their hashes."""
    row = "'2024-01-31'^^xsd:date '2024-01-31T00:00:00Z'^^xsd:dateTime 'P1M'^^xsd:duration 'P2D'^^xsd:dayTimeDuration"
    texts = []
    for number in range(8):
        names = {name: f"?{name}{number}" for name in ("day", "time", "months", "days")}
        texts.append(
            f"SELECT (STR({formula.format(**names)}) AS ?v) {{ VALUES ({' '.join(names.values())}) {{ ({row}) }} }}"
        )
    assert [(None,)] in [plain(database, text) for text in texts]
    assert [ours(database, text)[0][0].text for text in texts] == [expected] * len(texts)


@pytest.mark.parametrize("name", "abcdef")
def test_durations_sort_by_length_whatever_the_variable_is_called(database, name):
    lengths = ["P9D", "P27D", "P1M", "P32D", "P100D"]
    values = " ".join(f"'{each}'^^xsd:duration" for each in sorted(lengths))
    found = ours(database, f"SELECT ?{name} {{ VALUES ?{name} {{ {values} }} }} ORDER BY ?{name}")
    assert [term.text for (term,) in found] == lengths


@pytest.mark.parametrize(
    ("expression", "text", "datatype"),
    [
        ("xsd:integer(44785e0)", "44785", XSD.integer),
        ("xsd:integer(ROUND(-44784.6e0))", "-44785", XSD.integer),
        ("xsd:integer(xsd:float(44785))", "44785", XSD.integer),
        ("xsd:integer(1e15 + 0 / 2.5)", "1000000000000000", XSD.integer),
        ("xsd:decimal(1.1e0) * xsd:integer('2')", "2.2", XSD.decimal),
    ],
)
def test_a_cast_of_a_double_is_exact(database, expression, text, datatype):
    assert value(plain, database, expression) != Literal(text, datatype)
    assert value(ours, database, expression) == Literal(text, datatype)


@settings(max_examples=100)
@given(st.floats())
def test_casts_agree_with_pythons(database, number):
    text = f"'{number!r}'^^xsd:double".replace("inf", "INF").replace("nan", "NaN")
    whole, decimal = (value(ours, database, f"xsd:{kind}({text})") for kind in ("integer", "decimal"))
    assert (whole and int(whole.text)) == (int(Decimal(repr(number))) if abs(number) < 2**63 else None)
    assert abs(Decimal(decimal.text) - Decimal(repr(number))) < 1e-18 if abs(number) < 1.7e20 else not whole


@pytest.mark.parametrize(
    "ordered",
    [
        ['"A"@fr', '"a"@en', '"b"', '"c"@en', '"d"'],
        [
            *("5", '"2022"^^xsd:gYear', '"2023-01-01T00:00:00"^^xsd:dateTime', '"2023-06-01"^^xsd:date'),
            *('"2024-01-01T03:00:00+05:00"^^xsd:dateTime', '"2023-12-31T23:00:00"^^xsd:dateTime', NEW_YEAR),
            *('"2024-06"^^xsd:gYearMonth', '"9999-12-31"^^xsd:date', '"0 as text"', "true"),
        ],
    ],
)
def test_text_of_any_language_sorts_together_and_so_do_dates_of_any_type(database, ordered):
    expected = [(value(plain, database, term),) for term in ordered]
    text = f"SELECT ?o {{ VALUES ?o {{ {' '.join(Random(2).sample(ordered, len(ordered)))} }} }} ORDER BY "
    assert ours(database, text + "?o") == expected
    assert ours(database, text + "DESC(?o)") == expected[::-1]


@pytest.mark.parametrize(
    "test",
    [
        *(f"{NEW_YEAR} > {other}" for other in ('"2023"', '"soon"^^xsd:date', '"2023-02-30"^^xsd:date')),
        '5 < "2024"^^xsd:gYear',
    ],
)
def test_what_is_no_date_does_not_compare_with_one(database, test):
    assert value(ours, database, test) is None


@pytest.mark.parametrize(
    "habit",
    [
        "FILTER(STR(8.0) = '8')",
        "BIND(9223372036854775808 > 1 AS ?x) BIND(9223372036854775807 + 1 AS ?y) FILTER(!BOUND(?x) && !BOUND(?y))",
        "BIND(0.1234567890123456789 - 1 AS ?x) BIND(180000000000000000000.0 > 1 AS ?y) "
        "FILTER(!BOUND(?x) && !BOUND(?y))",
        "FILTER NOT EXISTS { :s :since '2024-01-01'^^xsd:date }",
        "{ SELECT (MIN(?x) AS ?a) { VALUES ?x { 9 10 '5' } } } { SELECT (MIN(?x) AS ?b) { VALUES ?x { '5' 10 9 } } } "
        "FILTER(!sameTerm(?a, ?b))",
        "{ SELECT (GROUP_CONCAT(?n) AS ?x) { :s :number ?n } } FILTER(!BOUND(?x))",
        "{ SELECT (SUM(?n) AS ?x) (MAX(?n) AS ?y) { VALUES ?n { 1 UNDEF } } } FILTER(!BOUND(?x) && !BOUND(?y))",
        "{ SELECT (AVG(?n) AS ?x) (MAX(?n * 2) AS ?y) { BIND('P1D'^^xsd:dayTimeDuration AS ?n) } } "
        "FILTER(!BOUND(?x) && !BOUND(?y))",
        "FILTER NOT EXISTS { :s :number 100 }",
        "GRAPH ?g { SELECT (COUNT(*) AS ?n) { ?s ?p ?o } } FILTER(?n = 2 && !BOUND(?g))",
        ":s :since|:since ?o",
        "FILTER NOT EXISTS { :none :since* ?o }",
        "BIND(true > false AS ?x) FILTER(!BOUND(?x))",
        "FILTER(201616.97827185446 != 201616.97827185446e0)",
        "LATERAL {} BIND(0 / 2.5 AS ?x) FILTER(!BOUND(?x))",
    ],
)
def test_the_habits_in_the_manual_remain(database, habit):
    assert len(ours(database, f"SELECT (1 AS ?holds) {{ {habit} }}")) == 1


def test_the_manuals_habits_of_datasets_and_escapes_remain(database):
    assert len(ours(database, "SELECT * FROM :g FROM :h { ?s ?p ?o }")) == 2
    with pytest.raises(QueryError, match="unexpected"):
        ours(database, r"SELECT ?\u0061 {}")


def test_the_real_queries_that_went_wrong(real_store):
    with LocalStore(real_store).open_snapshot() as snapshot:
        database = Database(str(snapshot.path))
        ratios = """SELECT ?mw ?gpus (?mw / ?gpus * 1.2 AS ?ratio) {
            ?f infra:hasPowerCapacityMW ?mw ; infra:hasGPUCount ?gpus FILTER(?gpus > 0) }"""
        assert sum(ratio is None for *_, ratio in plain(database, ratios)) > 100
        for mw, gpus, ratio in ours(database, ratios):
            assert float(ratio.text) == pytest.approx(float(mw.text) / int(gpus.text) * 1.2)
        facts = "SELECT * { id:cluster-xai-colossus-memphis-phase-3 ?p ?o }"
        ordered = run_query(snapshot, facts + " ORDER BY ?o", Limits(), CSV).body
        assert sorted(ordered.splitlines()) == sorted(run_query(snapshot, facts, Limits(), CSV).body.splitlines())
