"""Functions in Python for what the engine leaves unbound or gets wrong. As in SPARQL, None is an error."""

import operator
import re
from collections.abc import Callable
from datetime import datetime, time
from decimal import ROUND_DOWN, Context, Decimal
from functools import partial
from typing import Any, NamedTuple

import pyoxigraph as ox

from computekg.rdf.literals import FLOATING_TYPES, INTEGER_TYPES, NUMBER_TYPES, PartialDate
from computekg.rdf.terms import XSD, Namespace

FUNCTION = Namespace("urn:computekg:function:")
ARITHMETIC = {"+": FUNCTION.add, "-": FUNCTION.subtract, "*": FUNCTION.multiply, "/": FUNCTION.divide}
COARSE_DATES = (XSD.gYear, XSD.gYearMonth, XSD.date)

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_EXACT = Context(prec=400, rounding=ROUND_DOWN)
_EXACTLY = {"+": _EXACT.add, "-": _EXACT.subtract, "*": _EXACT.multiply, "/": _EXACT.divide}
_LAST_PLACE = Decimal("1e-18")
"""The engine's decimals have 18 places, and it cuts a quotient off there."""
_RANGE = {True: Decimal(2**63), False: _EXACT.scaleb(2**127, -18)}
"""Of its integers, and of its decimals."""
_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_DATE_FORMS = {
    datatype: re.compile(rf"([0-9]{{4}}{parts})(Z|[+-][0-9]{{2}}:[0-9]{{2}})?")
    for datatype, parts in (
        (XSD.gYear, ""),
        (XSD.gYearMonth, "-[0-9]{2}"),
        (XSD.date, "-[0-9]{2}-[0-9]{2}"),
        (XSD.dateTime, "-[0-9]{2}-[0-9]{2}(?:T[0-9:.]+)?"),
    )
}
_PRECISIONS = {XSD.gYear: "year", XSD.gYearMonth: "month", XSD.date: "day"}
_DURATIONS = (XSD.duration, XSD.yearMonthDuration, XSD.dayTimeDuration)
_NEW_YEAR = "0000-01-01T00:00:00"
_NODES = {datatype: ox.NamedNode(datatype) for datatype in (XSD.integer, XSD.decimal, XSD.dateTime)}
_SIGNS = {sign: ox.Literal(sign) for sign in (-1, 0, 1)}
_ENGINE = ox.Store()


def _calculate(sign: str, left: object, right: object) -> ox.Literal | None:
    if not isinstance(left, ox.Literal) or not isinstance(right, ox.Literal):
        return None
    types = left.datatype.value, right.datatype.value
    if types[0] not in NUMBER_TYPES or types[1] not in NUMBER_TYPES:
        return _of_dates(sign, left, right) if sign in "+-" else None
    for text, datatype in zip((left.value, right.value), types, strict=True):
        if datatype not in FLOATING_TYPES and not (_DECIMAL if datatype == XSD.decimal else _INTEGER).fullmatch(text):
            return None
    if XSD.double in types or XSD.float in types:
        return _floating(sign, left, right)
    try:
        value = _EXACTLY[sign](Decimal(left.value), Decimal(right.value)).quantize(_LAST_PLACE, context=_EXACT)
    except ArithmeticError:
        return None
    whole = sign != "/" and types[0] in INTEGER_TYPES and types[1] in INTEGER_TYPES
    if not -_RANGE[whole] <= value < _RANGE[whole]:
        # The engine could neither compare, add nor sort it.
        return ox.Literal(float(value))
    text = format(value.normalize(_EXACT), "f") if value else "0"
    return ox.Literal(text, datatype=_NODES[XSD.integer if whole else XSD.decimal])


def _floating(sign: str, left: ox.Literal, right: ox.Literal) -> ox.Literal | None:
    if XSD.float in (left.datatype.value, right.datatype.value):
        return _by_engine(sign, left, right)
    try:
        return ox.Literal(_OPERATORS[sign](float(left.value), float(right.value)))
    except (ArithmeticError, ValueError):
        return _by_engine(sign, left, right)


def _of_dates(sign: str, left: ox.Literal, right: ox.Literal) -> ox.Literal | None:
    """A sum is taken as a difference, whose sides the engine never swaps."""
    if sign == "-":
        start, end = _first_moment(right), _first_moment(left)
        return _by_engine("-", end, start) if start and end else _by_engine("-", left, right)
    other, duration = (left, right) if right.datatype.value in _DURATIONS else (right, left)
    if duration.datatype.value not in _DURATIONS:
        return None
    negated = duration.value[1:] if duration.value.startswith("-") else f"-{duration.value}"
    return _by_engine("-", other, ox.Literal(negated, datatype=duration.datatype))


def _exact(term: object) -> object:
    """A double or a float as the decimal that it is written as. Any other term stays as it is."""
    if not isinstance(term, ox.Literal) or term.datatype.value not in FLOATING_TYPES:
        return term
    if not _DECIMAL.fullmatch(term.value):  # The engine writes a valid, finite one with no exponent.
        return None
    value = Decimal(term.value).quantize(_LAST_PLACE, context=_EXACT)
    return ox.Literal(format(value, "f"), datatype=_NODES[XSD.decimal]) if abs(value) < _RANGE[False] else None


def _by_engine(sign: str, left: ox.Literal, right: ox.Literal) -> ox.Literal | None:
    """The rare cases that it gets right: single precision, infinities, and differences of dates and durations."""
    solutions = _ENGINE.query(f"SELECT ({left} {sign} {right} AS ?value) {{}}")
    assert isinstance(solutions, ox.QuerySolutions)
    value = next(solutions)[0]
    return value if isinstance(value, ox.Literal) else None


class _Period(NamedTuple):
    """The first and the last moment that a date can mean."""

    first: datetime
    last: datetime


def period(term: object) -> _Period | None:
    """None unless it is a valid time, day, month or year. With no zone it is in UTC."""
    if not isinstance(term, ox.Literal) or not (form := _DATE_FORMS.get(term.datatype.value)):
        return None
    if not (parts := form.fullmatch(term.value)):
        return None
    try:
        first = datetime.fromisoformat(parts[1] + _NEW_YEAR[len(parts[1]) :] + (parts[2] or "Z"))
    except ValueError:
        return None
    if not (precision := _PRECISIONS.get(term.datatype.value)):
        return _Period(first, first)
    return _Period(first, datetime.combine(PartialDate(first.date(), precision).last_day, time.max, first.tzinfo))


def _compare_dates(left: object, right: object) -> ox.Literal | None:
    """-1, 0 or 1. A time is equal to the day, month or year that holds it."""
    if not (one := period(left)) or not (other := period(right)):
        return None
    earlier = one.first < other.first and one.last < other.last
    later = one.first > other.first and one.last > other.last
    return _SIGNS[later - earlier]


def _first_moment(term: object) -> ox.Literal | None:
    return ox.Literal(span.first.isoformat(), datatype=_NODES[XSD.dateTime]) if (span := period(term)) else None


def _taking(count: int, function: Callable[..., object]) -> Callable[..., object]:
    """A query can call them itself, with any arguments."""
    return lambda *terms: function(*terms) if len(terms) == count else None


FUNCTIONS: dict[ox.NamedNode, Any] = {
    **{ox.NamedNode(iri): _taking(2, partial(_calculate, sign)) for sign, iri in ARITHMETIC.items()},
    ox.NamedNode(FUNCTION.compareDates): _taking(2, _compare_dates),
    ox.NamedNode(FUNCTION.firstMoment): _taking(1, _first_moment),
    ox.NamedNode(FUNCTION.exact): _taking(1, _exact),
}
