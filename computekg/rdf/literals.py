"""Between Python values and RDF literals, with one spelling for each value."""

import calendar
import math
import re
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from typing import NamedTuple

from computekg.rdf.terms import XSD
from computekg.rdf.triples import Literal, Term

INTEGER_TYPES = frozenset(
    XSD[name]
    for name in (
        *("integer", "long", "int", "short", "byte"),
        *("unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte"),
        *("nonNegativeInteger", "positiveInteger", "nonPositiveInteger", "negativeInteger"),
    )
)
FLOATING_TYPES = frozenset({XSD.double, XSD.float})
NUMBER_TYPES = INTEGER_TYPES | FLOATING_TYPES | {XSD.decimal}

TRUE = Literal("true", XSD.boolean)
FALSE = Literal("false", XSD.boolean)

# XML results cannot carry control characters, and UTF-8 cannot carry lone surrogates.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_LENGTHS = {"year": 4, "month": 7, "day": 10}


class PartialDate(NamedTuple):
    """A date known to the "day", "month" or "year"; `day` is the first day that it can mean."""

    day: date
    precision: str = "day"

    @property
    def last_day(self) -> date:
        year, month = self.day.year, 12 if self.precision == "year" else self.day.month
        return self.day if self.precision == "day" else date(year, month, calendar.monthrange(year, month)[1])

    def __str__(self) -> str:
        return self.day.isoformat()[: _LENGTHS.get(self.precision, 10)]


def precision_property(date_property: str) -> str:
    """The property that holds "month" or "year" beside a partial date; a whole date has none."""
    return date_property + "Precision"


def clean(text: str) -> str:
    return _UNWRITABLE.sub(" ", text)


def literal(value: str | bool | int | float | Decimal | date) -> Literal:
    """A float is an `xsd:double`. A date is an `xsd:dateTime`, since OWL 2 has no `xsd:date`."""
    if isinstance(value, str):
        return Literal(clean(value))
    if isinstance(value, bool):
        return TRUE if value else FALSE
    if isinstance(value, int):
        return Literal(str(value), XSD.integer)
    if isinstance(value, float):
        return Literal(repr(value).removesuffix(".0"), XSD.double)
    if isinstance(value, Decimal):
        return Literal(format(value.normalize() + 0, "f"), XSD.decimal)
    if isinstance(value, datetime):
        return Literal(value.isoformat().replace("+00:00", "Z"), XSD.dateTime)
    return Literal(f"{value.isoformat()}T00:00:00Z", XSD.dateTime)


def text_of(term: Term | None) -> str:
    return term.text if isinstance(term, Literal) else term or ""


def plain_text(value: Literal) -> str:
    """The text, with a boolean as `true` or `false` and a date without its midnight."""
    if value.datatype == XSD.boolean and (truth := truth_of(value)) is not None:
        return literal(truth).text
    return value.text.removesuffix("T00:00:00Z") if value.datatype == XSD.dateTime else value.text


def python_value(value: Literal) -> str | bool | int | float | None:
    """What JSON can carry. Infinity and NaN are None, and an ill-formed literal is its text."""
    if value.datatype == XSD.boolean and (truth := truth_of(value)) is not None:
        return truth
    if value.datatype in NUMBER_TYPES:
        with suppress(ValueError):
            return int(value.text) if value.datatype in INTEGER_TYPES else _finite(float(value.text))
    return plain_text(value)


def truth_of(term: Term | None) -> bool | None:
    """By the text alone, since Virtuoso answers with the integers 1 and 0."""
    return _TRUTHS.get(text_of(term))


def float_of(term: Term | None) -> float | None:
    """By the text alone, whatever the datatype."""
    try:
        return _finite(float(text_of(term)))
    except ValueError:
        return None


def _finite(number: float) -> float | None:
    return number if math.isfinite(number) else None


def number_of(term: Term | None) -> Decimal | None:
    """The finite number that a numeric literal stands for, otherwise None."""
    if not isinstance(term, Literal) or term.datatype not in NUMBER_TYPES:
        return None
    try:
        number = Decimal(term.text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def date_of(term: Term | None) -> date | None:
    """The day of a date or date-time literal, otherwise None."""
    if not isinstance(term, Literal):
        return None
    try:
        return date.fromisoformat(term.text[:10])
    except ValueError:
        return None
