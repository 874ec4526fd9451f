"""Puts a literal into its property's datatype, where that cannot change what it means."""

import re
from datetime import date

from computekg.ingest.statements import as_decimal
from computekg.rdf.literals import INTEGER_TYPES, PartialDate, literal, number_of, truth_of
from computekg.rdf.terms import XSD
from computekg.rdf.triples import Literal, Term

_DATE = re.compile(r"(\d{4})(?:-(\d\d))?(?:-(\d\d))?(?:Z|[+-]\d\d:\d\d)?")
_PRECISIONS = {XSD.date: "day", XSD.gYearMonth: "month", XSD.gYear: "year"}
_LARGEST_EXPONENT = 300


def normalised(value: Literal, datatype: str) -> Literal:
    """A value that does not fit is returned as it is, for the checks to refuse."""
    if datatype == XSD.boolean and value.datatype == XSD.boolean and (truth := truth_of(value)) is not None:
        return literal(truth)
    if datatype == XSD.string:
        return literal(value.text) if value.language else value
    number = number_of(value)
    if number is None or abs(number.adjusted()) > _LARGEST_EXPONENT:
        return value
    if value.datatype in INTEGER_TYPES and number != round(number):
        return value
    if datatype in INTEGER_TYPES and abs(number - round(number)) * 10**9 <= 1:
        return literal(round(number))
    if datatype == XSD.decimal:
        return literal(as_decimal(number) if value.datatype in (XSD.double, XSD.float) else number)
    return literal(float(number)) if datatype == XSD.double else value


def normal_forms(value: Literal) -> list[Term]:
    """What a build can make of the value, depending on its property."""
    dated = partial_date(value)
    forms: list[Term] = [normalised(value, datatype) for datatype in (XSD.integer, XSD.decimal, XSD.double)]
    return [*forms, literal(dated.day if dated else value.text)]


def partial_date(value: Literal) -> PartialDate | None:
    """An `xsd:date`, `gYearMonth` or `gYear` as a date with its precision."""
    match = _DATE.fullmatch(value.text) if value.datatype in _PRECISIONS else None
    if match is None:
        return None
    try:
        return PartialDate(date(*(int(part or 1) for part in match.groups())), _PRECISIONS[value.datatype])
    except ValueError:
        return None
