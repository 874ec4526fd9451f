"""A stored query's typed parameters: from a caller's text to one SPARQL term, or a refusal."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import pyoxigraph as ox

from computekg.errors import NotFoundError, ParameterError
from computekg.rdf.literals import clean, literal
from computekg.rdf.triples import ntriples
from computekg.wording import in_digits

MOST_VALUES = 100
LARGEST_INTEGER = 2**63 - 1

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_LOOKS_LIKE_AN_ESCAPE = re.compile(r"(?<=\\)[uU]")

EntityIri = Callable[[str], str]
"""Gives the IRI of the entity that an id, a name or an alias stands for."""


class ParameterType(StrEnum):
    ENTITY = "entity"
    TEXT = "text"
    INTEGER = "integer"
    NUMBER = "number"
    BOOLEAN = "boolean"
    DATE = "date"


@dataclass(frozen=True)
class Parameter:
    name: str
    type: ParameterType
    description: str = ""
    default: tuple[str, ...] = ()
    example: tuple[str, ...] = ()
    optional: bool = False
    """Whether it may go without a value. One that has a default never does."""
    is_list: bool = False
    choices: tuple[str, ...] = ()
    """The only values that a text may take, in any letter case."""
    kinds: tuple[str, ...] = ()
    """The kinds among which an entity's name is looked up."""

    @property
    def required(self) -> bool:
        return not (self.optional or self.default)

    def terms(self, given: Sequence[str], entity_iri: EntityIri) -> list[str]:
        """The given values, or else the default, in SPARQL. Each is one token, and none comes twice."""
        values = given or self.default
        self.check_count(values)
        return list(dict.fromkeys(self._term(value, entity_iri) for value in values))

    def check_count(self, values: Sequence[str]) -> None:
        if not values and self.required:
            raise ParameterError(self.name, "this parameter is required")
        if len(values) > (MOST_VALUES if self.is_list else 1):
            most = f"at most {MOST_VALUES} values" if self.is_list else "one value"
            raise ParameterError(self.name, f"it takes {most}, not {len(values)}")

    def _term(self, value: str, entity_iri: EntityIri) -> str:
        try:
            if clean(value) != value:
                raise ValueError("should hold no control characters")
            if self.type is ParameterType.ENTITY:
                return _iri(value, entity_iri)
            if self.type is ParameterType.TEXT:
                return _text(_chosen(value, self.choices) if self.choices else value)
            return _PLAIN_TYPES[self.type](value.strip())
        except NotFoundError as error:
            raise ParameterError(self.name, str(error)) from None
        except ValueError as error:
            raise ParameterError(self.name, f"{error} (got {value!r:.80})") from None


def _iri(value: str, entity_iri: EntityIri) -> str:
    if not value.strip():
        raise ValueError("should be an id or a name")
    iri = entity_iri(value)
    try:
        return str(ox.NamedNode(iri))
    except ValueError:
        raise ValueError("should name an entity that has a valid IRI") from None


def _chosen(value: str, choices: Sequence[str]) -> str:
    for choice in choices:
        if choice.casefold() == value.strip().casefold():
            return choice
    raise ValueError(f"should be one of {', '.join(choices)}")


def _text(value: str) -> str:
    r"""SPARQL 1.1 undoes `\u0022` before it parses, even after a backslash, so such a `u` is itself escaped.

    That escape has eight digits, since some parsers read on past four.
    """
    escaped = _LOOKS_LIKE_AN_ESCAPE.sub(lambda letter: f"\\U{ord(letter[0]):08X}", value.translate(_ESCAPES))
    return f'"{escaped}"'


def _integer(typed: str) -> str:
    value = in_digits(typed)
    if not _INTEGER.fullmatch(value) or abs(int(value)) > LARGEST_INTEGER:
        raise ValueError("should be a whole number of at most 18 digits")
    return str(int(value))


def _number(typed: str) -> str:
    value = in_digits(typed)
    if not _NUMBER.fullmatch(value) or not math.isfinite(float(value)):
        raise ValueError("should be a number such as 2.5 or 1e25")
    written = repr(float(value))
    return written if "e" in written else written + "e0"


def _boolean(value: str) -> str:
    return _chosen(value, ("true", "false"))


def _date(value: str) -> str:
    try:
        return ntriples(literal(date.fromisoformat(value if _DATE.fullmatch(value) else "")))
    except ValueError:
        raise ValueError("should be a date such as 2024-12-31") from None


_PLAIN_TYPES = {
    ParameterType.INTEGER: _integer,
    ParameterType.NUMBER: _number,
    ParameterType.BOOLEAN: _boolean,
    ParameterType.DATE: _date,
}
