"""Declarations of columns: the headers that name one, and how its cells are read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum, auto
from functools import cached_property
from typing import Generic, TypeVar

from computekg.ingest.readers.conventions import Conventions
from computekg.ingest.readers.grid import Cell, CellError, Formatted, text_of
from computekg.ingest.readers.headers import key_of, says_nothing, spellings
from computekg.ingest.readers.numbers import parse_quantity, whole
from computekg.ingest.readers.units import conversion
from computekg.ingest.statements import Value
from computekg.ontology.fields import Field, FieldType
from computekg.rdf.literals import PartialDate

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

# Beyond these, SPARQL arithmetic on integers and decimals, and then on doubles, goes unbound.
_LARGEST_EXACT = Decimal(10**15)
_LARGEST = Decimal("1e100")
# People write these quantities in several units, so a bare number says too little.
_NO_USUAL_UNIT = ("MW", "TB/s")
_LONGEST_NAME = 1000
_TRUTHS = {
    **dict.fromkeys(("yes", "y", "true", "t", "1", "1.0", "1,0", "x", "✓", "✔", "checked", "on"), True),
    **dict.fromkeys(("ja", "oui", "sí", "si", "sim", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("no", "n", "false", "f", "0", "0.0", "0,0", "✗", "✘", "unchecked", "off"), False),
    **dict.fromkeys(("nein", "non", "não", "nee", "falsch", "faux", "falso", "onwaar"), False),
}


class Holds(Enum):
    NAME = auto()  # text in which "None" or "NA" is a name like any other
    TEXT = auto()
    COUNT = auto()
    AMOUNT = auto()
    DATE = auto()


@dataclass(frozen=True, eq=False)
class Column(Generic[T_co]):
    headers: tuple[str, ...]
    """Without units, the best first. Messages use the first."""
    holds: Holds
    read: Callable[[Cell, Conventions], T_co]
    unit: str = ""
    essential: bool = False
    """The table must have this column."""
    required: bool = False
    """Every row must fill it."""
    occasional: bool = False
    """Only some editions have it, so its absence is not worth a note."""
    counts_inside: bool = False
    """Its text can hold counts, as in `512 x H100`."""

    @cached_property
    def ranks(self) -> dict[str, int]:
        return {key_of(header): rank for rank, header in reversed(list(enumerate(self.headers)))}

    def match(self, header: str) -> tuple[int, str | None] | None:
        """How well a header names this column (0 is best), and the unit that it states."""
        is_number = self.holds in (Holds.COUNT, Holds.AMOUNT)
        matches: list[tuple[int, str | None]] = []
        for key, rest in spellings(header):
            if (rank := self.ranks.get(key)) is None:
                continue
            if is_number and rest and conversion(rest, self.unit) is not None:
                matches.insert(0, (rank, rest))
            elif says_nothing(rest) and (not rest or not header[-1].isalnum()):
                states_unit = bool(self.unit) and key.endswith(key_of(self.unit))
                matches.append((rank, self.unit if states_unit else None))
        return (min(rank for rank, _ in matches), matches[0][1]) if matches else None


def essential(column: Column[T]) -> Column[T]:
    return replace(column, essential=True)


def required(column: Column[T]) -> Column[T]:
    return replace(column, essential=True, required=True)


def occasional(column: Column[T]) -> Column[T]:
    return replace(column, occasional=True)


def name(*headers: str) -> Column[str]:
    def read(cell: Cell, _: Conventions) -> str:
        return within(_LONGEST_NAME, text_of(cell))

    return Column(headers, Holds.NAME, read)


def within(length: int, cell: str) -> str:
    if len(cell) > length:
        raise CellError(f"is longer than {length:,} characters")
    return cell


def text(*headers: str) -> Column[str]:
    return parsed(str, *headers)


def parsed(parse: Callable[[str], T], *headers: str) -> Column[T]:
    """Text that `parse` turns into a value, or refuses with a CellError."""
    return Column(headers, Holds.TEXT, lambda cell, _: parse(text_of(cell)))


def choice(meanings: Mapping[str, tuple[str, ...]], *headers: str) -> Column[str]:
    """One of a few values, each with the other words for it."""
    known = {key_of(word): value for value, words in meanings.items() for word in (value, *words)}

    def parse(word: str) -> str:
        if key_of(word) not in known:
            raise CellError(f"is not one of: {', '.join(meanings)}")
        return known[key_of(word)]

    return parsed(parse, *headers)


def flag(*headers: str) -> Column[bool]:
    def parse(word: str) -> bool:
        if word.casefold() not in _TRUTHS:
            raise CellError("is neither yes nor no")
        return _TRUTHS[word.casefold()]

    return parsed(parse, *headers)


def day(*headers: str) -> Column[PartialDate]:
    def read(cell: Cell, conventions: Conventions) -> PartialDate:
        return PartialDate(cell) if isinstance(cell, date) else conventions.day(text_of(cell))

    return Column(headers, Holds.DATE, read)


def count(*headers: str, estimated: bool = False) -> Column[int]:
    """A whole number; an `estimated` one may have a fraction, and is rounded."""

    def read(cell: Cell, conventions: Conventions) -> int:
        number = _number(cell, conventions, "", "", is_count=not estimated, largest=_LARGEST_EXACT)
        return int(number.to_integral_value(ROUND_HALF_UP)) if estimated else whole(number)

    return Column(headers, Holds.AMOUNT if estimated else Holds.COUNT, read)


def amount(unit: str, *headers: str, bare: str | None = None) -> Column[Decimal]:
    """A number in `unit`. `bare` is the unit of a cell when neither it nor the header states one."""
    usual = bare or (None if unit in _NO_USUAL_UNIT else unit)
    largest = _LARGEST_EXACT if unit == "MW" else _LARGEST

    def read(cell: Cell, conventions: Conventions) -> Decimal:
        if bare and not conventions.header_unit:
            conventions.assumptions.add(f"numbers without a unit were read as {bare}")
        return _number(cell, conventions, unit, usual, is_count=False, largest=largest)

    return Column(headers, Holds.AMOUNT, read, unit)


def of_field(field: Field) -> Column[Value]:
    headers = (field.name, *field.headers, field.label)
    if field.type in (FieldType.DECIMAL, FieldType.MEASURE):
        return amount(field.unit, *headers)
    makers: dict[FieldType, Callable[..., Column[Value]]] = {
        FieldType.COUNT: count,
        FieldType.TEXT: text,
        FieldType.BOOLEAN: flag,
        FieldType.DATE: day,
    }
    return makers[field.type](*headers)


def _number(
    cell: Cell, conventions: Conventions, unit: str, usual: str | None, is_count: bool, largest: Decimal
) -> Decimal:
    if isinstance(cell, Formatted):
        number, written = _as_shown(cell, conventions, unit), cell.unit
    elif isinstance(cell, Decimal):
        number, written = cell, ""
    elif isinstance(cell, str):
        quantity = parse_quantity(text_of(cell))
        number, written = conventions.number(quantity, is_count), quantity.unit
    else:
        raise CellError("is not a number")
    if not number.is_finite() or number.adjusted() > _LARGEST.adjusted():
        raise CellError("is too large")
    if number.adjusted() < -_LARGEST.adjusted():
        number = Decimal(0)
    number *= _factor(written, conventions.header_unit, unit, usual, is_zero=not number)
    if abs(number) > largest:
        raise CellError("is too large")
    return number


def _as_shown(cell: Formatted, conventions: Conventions, unit: str) -> Decimal:
    """The figure that the sheet shows with its format's unit."""
    factor, in_header = conversion(cell.unit, unit), conventions.header_unit
    if cell.unit and factor is None:
        raise CellError(
            f"is formatted as '{cell.unit}', which {f'does not convert to {unit}' if unit else 'is no count'}"
        )
    # A currency sign alone does not say whether the header's unit is that of the stored or of the shown figure.
    if not cell.unit or (unit in ("USD", "") and factor == 1):
        if cell.scale > 1 and in_header:
            raise CellError(f"is formatted to show as {text_of(cell / cell.scale)}; give it a plain number format")
        return cell
    if in_header and conversion(in_header, unit) != factor:
        conventions.assumptions.add(f"numbers formatted as {cell.unit} were read in that unit, not the header's")
    return cell / cell.scale


def _factor(in_cell: str, in_header: str | None, unit: str, usual: str | None, is_zero: bool) -> Decimal:
    # A currency sign says nothing of scale: "$1.5" under "Cost (USD billions)" is billions.
    if in_header and unit == "USD" and conversion(in_cell, unit) == 1:
        in_cell = ""
    written = in_cell or in_header or usual
    if written is None:
        if is_zero:
            return Decimal(1)
        raise CellError(f"has no unit; put one in the cell or in the header, such as ({unit})")
    factor = conversion(written, unit)
    if factor is None:
        raise CellError(f"is not in a unit that converts to {unit}" if unit else "is not a number")
    return factor
