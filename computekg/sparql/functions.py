"""Functions in Python for what the engine leaves unbound. As in SPARQL, None is an error."""

import operator
import re
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import ROUND_DOWN, Context, Decimal
from functools import partial
from typing import Any

import pyoxigraph as ox

from computekg.rdf.literals import FLOATING_TYPES, INTEGER_TYPES, NUMBER_TYPES
from computekg.rdf.terms import XSD, Namespace

FUNCTION = Namespace("urn:computekg:function:")
ARITHMETIC = {"+": FUNCTION.add, "-": FUNCTION.subtract, "*": FUNCTION.multiply, "/": FUNCTION.divide}
COARSE_DATES = {XSD.gYear: 4, XSD.gYearMonth: 7, XSD.date: 10}
"""The length of each one's text, without a time zone."""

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
_DAY = re.compile(r"[0-9]{4}(-[0-9]{2}){0,2}")
_NODES = {datatype: ox.NamedNode(datatype) for datatype in (XSD.integer, XSD.decimal, XSD.float, XSD.double)}
_SIGNS = {sign: ox.Literal(sign) for sign in (-1, 0, 1)}
_ENGINE = ox.Store()


def _calculate(sign: str, left: object, right: object) -> ox.Literal | None:
    if not isinstance(left, ox.Literal) or not isinstance(right, ox.Literal):
        return None
    types = left.datatype.value, right.datatype.value
    if types[0] not in NUMBER_TYPES or types[1] not in NUMBER_TYPES:
        return _by_engine(sign, left, right) if sign in "+-" else None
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


def _by_engine(sign: str, left: ox.Literal, right: ox.Literal) -> ox.Literal | None:
    """The rare cases that it gets right: single precision, infinities, dates and durations."""
    solutions = _ENGINE.query(f"SELECT ({left} {sign} {right} AS ?value) {{}}")
    assert isinstance(solutions, ox.QuerySolutions)
    value = next(solutions)[0]
    return value if isinstance(value, ox.Literal) else None


def _compare_dates(left: object, right: object) -> ox.Literal | None:
    """-1, 0 or 1, at the coarser precision of the two. A time with no zone is in UTC."""
    if not isinstance(left, ox.Literal) or not isinstance(right, ox.Literal):
        return None
    types = left.datatype.value, right.datatype.value
    if not all(datatype in COARSE_DATES or datatype == XSD.dateTime for datatype in types):
        return None
    if length := min((COARSE_DATES[datatype] for datatype in types if datatype in COARSE_DATES), default=0):
        one, other = left.value[:length], right.value[:length]
        valid = len(one) == len(other) == length and _DAY.fullmatch(one) and _DAY.fullmatch(other)
        return _SIGNS[(one > other) - (one < other)] if valid else None
    try:
        first, second = (datetime.fromisoformat(term.value) for term in (left, right))
    except ValueError:
        return None
    first, second = (moment.replace(tzinfo=moment.tzinfo or UTC) for moment in (first, second))
    return _SIGNS[(first > second) - (first < second)]


def _of_two(function: Callable[[object, object], ox.Literal | None]) -> Callable[..., ox.Literal | None]:
    """A query can call them itself, with any arguments."""
    return lambda *terms: function(*terms) if len(terms) == 2 else None


FUNCTIONS: dict[ox.NamedNode, Any] = {
    **{ox.NamedNode(iri): _of_two(partial(_calculate, sign)) for sign, iri in ARITHMETIC.items()},
    ox.NamedNode(FUNCTION.compareDates): _of_two(_compare_dates),
}
