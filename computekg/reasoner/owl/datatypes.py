"""Literals by value, as OWL 2 compares them: 5 and 5.0 are one number, and a double is never a decimal."""

import math
import operator
import re
from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from computekg.rdf.literals import plain_text, truth_of
from computekg.rdf.terms import OWL, RDF, RDFS, XSD, local_name
from computekg.rdf.triples import Literal, Term, ntriples
from computekg.reasoner.owl.expressions import DataRange


class Value(NamedTuple):
    space: str
    """The primitive datatype."""
    content: Decimal | str
    """A number, a moment in seconds, or else text."""
    tag: str = ""
    """A language, or the mark of a time without a zone."""


INTEGER_BOUNDS: dict[str, tuple[int | None, int | None]] = {
    XSD.integer: (None, None),
    XSD.nonNegativeInteger: (0, None),
    XSD.positiveInteger: (1, None),
    XSD.nonPositiveInteger: (None, 0),
    XSD.negativeInteger: (None, -1),
}
for _name, _bits in (("byte", 8), ("short", 16), ("int", 32), ("long", 64)):
    INTEGER_BOUNDS[XSD[_name]] = (-(2 ** (_bits - 1)), 2 ** (_bits - 1) - 1)
    INTEGER_BOUNDS[XSD["unsigned" + _name.title()]] = (0, 2**_bits - 1)

STRING_FORMS = {
    XSD.normalizedString: re.compile(r"[^\t\n\r]*"),
    XSD.token: re.compile(r"([^\t\n\r ]+( [^\t\n\r ]+)*)?"),
    XSD.language: re.compile(r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*"),
}
DECIMAL_TYPES = frozenset({XSD.decimal, OWL.real, OWL.rational})
COMPARISONS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    XSD.minInclusive: operator.ge,
    XSD.minExclusive: operator.gt,
    XSD.maxInclusive: operator.le,
    XSD.maxExclusive: operator.lt,
}
LENGTHS: dict[str, Callable[[Decimal, Decimal], bool]] = {
    XSD.length: operator.eq,
    XSD.minLength: operator.ge,
    XSD.maxLength: operator.le,
}

_INTEGER = re.compile(r"[+-]?[0-9]+")
_DECIMAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)")
_FLOATING = re.compile(_DECIMAL.pattern + r"([eE][+-]?[0-9]+)?")
_DAY = r"(?P<year>-?[0-9]{4,12})-(?P<month>[0-9]{2})-(?P<day>[0-9]{2})"
_CLOCK = r"T(?P<clock>([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](\.[0-9]+)?|24:00:00(\.0+)?)"
_ZONE = r"(?P<zone>Z|[+-]((0[0-9]|1[0-3]):[0-5][0-9]|14:00))"
_MOMENTS = {
    XSD.date: re.compile(f"{_DAY}{_ZONE}?"),
    XSD.dateTime: re.compile(f"{_DAY}{_CLOCK}{_ZONE}?"),
    XSD.dateTimeStamp: re.compile(f"{_DAY}{_CLOCK}{_ZONE}"),
}
_NUMBER_SPACES = frozenset({XSD.decimal, XSD.double, XSD.float})
_TEXT_TYPES = frozenset({XSD.string, XSD.anyURI, RDF.langString, RDF.PlainLiteral, *STRING_FORMS})
_DAYS_IN_400_YEARS = 146_097
_LOCAL = "local"


# A facet's bound is read again for each value that is held against it.
@lru_cache(maxsize=256)
def value_of(literal: Literal) -> Value | None:
    """None if the text is no value of its datatype. NaN and infinity measure nothing, so they are none either."""
    text, datatype, language = literal
    if datatype in INTEGER_BOUNDS:
        number = Decimal(text) if _INTEGER.fullmatch(text) else None
        return Value(XSD.decimal, number) if number is not None and _within(number, datatype) else None
    if datatype == XSD.decimal:
        return Value(datatype, Decimal(text)) if _DECIMAL.fullmatch(text) else None
    if datatype in _NUMBER_SPACES:
        finite = _FLOATING.fullmatch(text) and math.isfinite(float(text))
        return Value(datatype, Decimal(repr(float(text)))) if finite else None
    if datatype == XSD.boolean:
        return None if truth_of(literal) is None else Value(datatype, plain_text(literal))
    if datatype in _MOMENTS:
        return _moment(text, datatype)
    if datatype in STRING_FORMS:
        return Value(XSD.string, text) if STRING_FORMS[datatype].fullmatch(text) else None
    return Value(datatype, text, language.lower())


def identity(term: Term) -> Term | Value:
    """What two spellings of one value share. Distinct IRIs are distinct things."""
    return term if isinstance(term, str) else value_of(term) or term


def distinct(terms: Iterable[Term]) -> list[Term]:
    """One spelling of each value, in a fixed order."""
    return list({identity(term): term for term in sorted(terms, key=ntriples)}.values())


def is_in(term: Term, data_range: DataRange) -> bool:
    if isinstance(term, str):
        return False
    if data_range.datatype == RDFS.Literal:
        return True
    value = value_of(term)
    if value is None or not _has_datatype(value, data_range.datatype):
        return False
    return all(_meets(value, term.text, facet, bound) for facet, bound in data_range.facets)


def facet_fault(datatype: str, facet: str, bound: Literal) -> str | None:
    """Why the facet cannot be checked on this datatype, if it cannot."""
    value, name = value_of(bound), local_name(facet)
    if value is None:
        return f"its {name} '{bound.text}' is not a valid {local_name(bound.datatype)}"
    if facet in COMPARISONS:
        space = _space_of(datatype)
        fits = {space, value.space} <= _NUMBER_SPACES or (space == value.space and space in _MOMENTS)
        return None if fits else f"its {name} '{bound.text}' cannot be compared with {local_name(datatype)} values"
    if facet in LENGTHS and datatype in _TEXT_TYPES:
        whole = _has_datatype(value, XSD.nonNegativeInteger)
        return None if whole else f"its {name} '{bound.text}' is not a whole number"
    if facet == XSD.pattern and datatype != RDFS.Literal:
        return _pattern_fault(bound.text)
    return f"the facet {name} is not supported on {local_name(datatype)}"


def _pattern_fault(pattern: str) -> str | None:
    # Python would read these as something else than XML Schema does, or warn that it may one day.
    if re.search(r"-\[[^\]]*\]\]|\[\[|&&|~~|\|\|", pattern):
        return f"its pattern '{pattern}' uses operations on character classes, which are not supported"
    try:
        re.compile(f"^({pattern})$")
        re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        return f"its pattern '{pattern}' cannot be read ({getattr(error, 'msg', error)})"
    return None


def _space_of(datatype: str) -> str:
    if datatype in INTEGER_BOUNDS or datatype in DECIMAL_TYPES:
        return XSD.decimal
    if datatype in STRING_FORMS:
        return XSD.string
    return XSD.dateTime if datatype == XSD.dateTimeStamp else datatype


def _has_datatype(value: Value, datatype: str) -> bool:
    if datatype == RDF.PlainLiteral:
        return value.space in (XSD.string, RDF.langString)
    if value.space != _space_of(datatype):
        return False
    if isinstance(value.content, str):
        return datatype not in STRING_FORMS or bool(STRING_FORMS[datatype].fullmatch(value.content))
    if datatype in INTEGER_BOUNDS:
        return value.content == value.content.to_integral_value() and _within(value.content, datatype)
    return not (datatype == XSD.dateTimeStamp and value.tag == _LOCAL)


def _within(number: Decimal, datatype: str) -> bool:
    least, greatest = INTEGER_BOUNDS[datatype]
    return (least is None or number >= least) and (greatest is None or number <= greatest)


def _meets(value: Value, text: str, facet: str, bound: Literal) -> bool:
    if facet == XSD.pattern:
        return bool(re.fullmatch(bound.text, text))
    if facet in LENGTHS:
        return LENGTHS[facet](Decimal(len(text)), Decimal(bound.text))
    limit = value_of(bound)
    return limit is not None and COMPARISONS[facet](Decimal(value.content), Decimal(limit.content))


def _moment(text: str, datatype: str) -> Value | None:
    match = _MOMENTS[datatype].fullmatch(text)
    if match is None:
        return None
    # The calendar repeats every 400 years, which brings any year within the reach of `date`.
    cycles, year = divmod(int(match["year"]), 400)
    try:
        days = date(year + 400, int(match["month"]), int(match["day"])).toordinal() + cycles * _DAYS_IN_400_YEARS
    except ValueError:
        return None
    seconds = days * 86_400 + _seconds(match.groupdict().get("clock") or "00:00")
    if (zone := match["zone"]) and zone != "Z":
        seconds += _seconds(zone[1:]) * (1 if zone[0] == "-" else -1)
    return Value(_space_of(datatype), seconds, "" if zone else _LOCAL)


def _seconds(clock: str) -> Decimal:
    return sum((Decimal(part) * unit for part, unit in zip(clock.split(":"), (3600, 60, 1), strict=False)), Decimal())
