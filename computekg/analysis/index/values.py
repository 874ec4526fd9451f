"""Literals as the Python values that replies carry."""

from collections.abc import Iterable
from datetime import date
from typing import Any

from computekg.analysis.index.directory import Directory
from computekg.ontology.fields import Field, FieldType
from computekg.rdf.literals import (
    INTEGER_TYPES,
    NUMBER_TYPES,
    PartialDate,
    date_of,
    float_of,
    precision_property,
    text_of,
    truth_of,
)
from computekg.rdf.terms import XSD
from computekg.rdf.triples import Literal, Term

Value = str | int | float | bool


def day_text(term: Term | None, precision: str = "day") -> str | None:
    day = date_of(term)
    return str(PartialDate(day, precision)) if day else None


def first_day(text: str) -> date:
    """The first day that a whole or partial date can mean."""
    return date.fromisoformat(f"{text}-01-01"[:10])


def last_day(text: str) -> date:
    """The last day that a whole or partial date can mean."""
    return PartialDate(first_day(text), ("year", "month", "day")[text.count("-")]).last_day


def typed(term: Term, as_type: FieldType, precision: str = "day") -> Value | None:
    """None if the term is not of this type."""
    if as_type is FieldType.TEXT:
        return text_of(term)
    if as_type is FieldType.BOOLEAN:
        return bool(truth_of(term))
    if as_type is FieldType.DATE:
        return day_text(term, precision)
    value = float_of(term)
    return round(value) if value is not None and as_type is FieldType.COUNT else value


def type_of(term: Literal) -> FieldType:
    """The type of a literal whose property is not a declared field."""
    if term.datatype in NUMBER_TYPES:
        return FieldType.COUNT if term.datatype in INTEGER_TYPES else FieldType.MEASURE
    if term.datatype in (XSD.dateTime, XSD.date):
        return FieldType.DATE
    return FieldType.BOOLEAN if term.datatype == XSD.boolean else FieldType.TEXT


def read_field(directory: Directory, field: Field) -> dict[int, Value]:
    """Each entity's value. Several texts are joined; of several other values the least is taken."""
    if field.type is FieldType.TEXT:
        return {node: "; ".join(texts) for node, texts in directory.texts(field.property).items()}
    precisions = directory.texts(precision_property(field.property)) if field.type is FieldType.DATE else {}
    values: dict[int, Value] = {}
    for node, term in directory.statements(field.property):
        value = typed(term, field.type, precisions[node][0] if node in precisions else "day")
        if value is not None:
            values[node] = min(values[node], value) if node in values else value
    return values


def read_records(directory: Directory, kind: str, fields: Iterable[Field]) -> dict[int, dict[str, Any]]:
    """The identity and the known fields of each entity of a kind."""
    records: dict[int, dict[str, Any]] = {node: dict(directory.identity(node)) for node in directory.of_kind(kind)}
    for field in fields if records else ():
        for node, value in read_field(directory, field).items():
            if node in records:
                records[node][field.name] = value
    return records
