from datetime import UTC, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from computekg.rdf.terms import XSD
from computekg.rdf.triples import Literal
from computekg.reasoner.owl.datatypes import is_in, value_of
from computekg.reasoner.owl.expressions import DataRange


def typed(spelt):
    datatype, _, text = spelt.partition(" ")
    return Literal(text, XSD[datatype])


@pytest.mark.parametrize(
    "spelt",
    [
        *("integer 1.0", "integer 1_000", "integer ٣", "integer  5", "integer ", "byte 128", "positiveInteger 0"),
        *("decimal 1e3", "decimal .", "double NaN", "double INF", "double 1e999", "boolean True"),
        *("date 2023-02-29", "date 2024-1-1", "dateTime 2024-01-01", "dateTime 2024-01-01T25:00:00"),
        "dateTimeStamp 2024-01-01T00:00:00",
    ],
)
def test_ill_formed_literals_have_no_value(spelt):
    assert value_of(typed(spelt)) is None


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("integer 5", "decimal 5.00", True),
        ("integer 5", "double 5", False),
        ("double 0.5", "double 5E-1", True),
        ("boolean 1", "boolean true", True),
        ("token a", "string a", True),
        ("integer " + "9" * 5000, "integer " + "9" * 4999 + "8", False),
        ("dateTime 2023-12-31T24:00:00Z", "dateTime 2024-01-01T01:00:00+01:00", True),
        ("dateTime 2024-01-01T00:00:00", "dateTime 2024-01-01T00:00:00Z", False),
        ("date 12024-01-01", "date 2024-01-01", False),
    ],
    ids=lambda spelt: str(spelt)[:40],
)
def test_literals_compare_by_value(one, other, same):
    assert value_of(typed(one)) and (value_of(typed(one)) == value_of(typed(other))) == same


ZONES = st.integers(-840, 840).map(lambda minutes: timezone(timedelta(minutes=minutes)))


@given(st.datetimes(timezones=ZONES), st.datetimes(timezones=st.just(UTC)))
def test_moments_are_ordered_as_python_orders_them(moment, bound):
    since = DataRange(XSD.dateTime, ((XSD.minInclusive, Literal(bound.isoformat(), XSD.dateTime)),))
    assert is_in(Literal(moment.isoformat(), XSD.dateTime), since) == (moment >= bound)


def test_a_pattern_must_match_the_whole_text():
    code = DataRange(XSD.string, ((XSD.pattern, Literal("[A-Z]{2}|EU27")),))
    assert [is_in(Literal(text), code) for text in ("TW", "EU27", "TWN", "TW\n")] == [True, True, False, False]
