"""Which decimal mark and which order of day and month a table uses, judged by its own cells."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Generic, TypeVar

from computekg.ingest.readers.dates import is_dotted, may_start_with_year, parse_date, quarter_start
from computekg.ingest.readers.grid import CellError
from computekg.ingest.readers.numbers import Quantity, parse_quantity
from computekg.ingest.readers.options import DateOrder, DecimalMark
from computekg.rdf.literals import PartialDate

Choice = TypeVar("Choice", DecimalMark, DateOrder)


@dataclass(frozen=True)
class Clues(Generic[Choice]):
    """What is known of one convention where a cell allows two readings."""

    ordered: Choice | None = None
    """By a flag or a header; a cell that goes against it is an error."""
    in_column: Set[Choice] = frozenset()
    in_table: Set[Choice] = frozenset()
    fallback: Choice | None = None

    def verdict(self) -> Choice | None:
        shown = self.in_column or self.in_table
        if self.ordered or len(shown) != 1:
            return self.ordered or self.fallback
        return next(iter(shown))

    @property
    def is_silent(self) -> bool:
        return not (self.ordered or self.in_column or self.in_table or self.fallback)


@dataclass(frozen=True)
class Conventions:
    """How to read one column's cells. `assumptions` gathers what was taken on trust, to be told to the user."""

    marks: Clues[DecimalMark]
    orders: Clues[DateOrder]
    header_unit: str | None
    favours_point: bool
    """The file is JSON or comma-separated, where a decimal comma is all but unknown."""
    assumptions: set[str] = field(default_factory=set)

    def number(self, quantity: Quantity, is_count: bool) -> Decimal:
        ordered = self.marks.ordered
        if ordered and ordered not in quantity.readings:
            raise CellError(f"is not a number with --decimal {ordered}")
        if not quantity.is_ambiguous:
            return next(iter(quantity.readings.values()))
        mark = ordered or self._mark_for(quantity, is_count)
        if mark is None:
            point, comma = (f"{quantity.readings[mark].normalize():f}" for mark in ("point", "comma"))
            raise CellError(f"is {point} with --decimal point and {comma} with --decimal comma; give one of the two")
        return quantity.readings[mark]

    def _mark_for(self, quantity: Quantity, is_count: bool) -> DecimalMark | None:
        verdict, grouped = self.marks.verdict(), quantity.mark_if_grouped
        is_count = is_count and not quantity.unit.casefold().startswith(("k", "m", "b", "t"))
        if self.favours_point and grouped == "point":
            # "3,500" between commas is thousands, unless the same file has decimal commas.
            return "point" if is_count or "comma" not in (self.marks.in_column or self.marks.in_table) else None
        if is_count and not self.marks.in_column:
            # Nobody gives a count three decimals, so other columns that say otherwise leave it in doubt.
            return grouped if (verdict or ("point" if self.favours_point else grouped)) == grouped else None
        return "point" if self.marks.is_silent and self.favours_point else verdict

    def day(self, text: str) -> PartialDate:
        readings = parse_date(text)
        if quarter_start(text):
            self.assumptions.add("a quarter was read as its first month")
        ordered = self.orders.ordered
        if ordered and ordered not in readings:
            raise CellError(f"is not a date in the order {ordered}")
        if not ordered and may_start_with_year(text):
            raise CellError("could start or end with the year; write the year in full, or give --date-order dmy or mdy")
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        if self.orders.is_silent and is_dotted(text):
            self.assumptions.add("dates with dots were read day first; --date-order mdy reads them month first")
            return readings["dmy"]
        order = self.orders.verdict()
        if order is None:
            raise CellError("could be day-first or month-first; give --date-order dmy or --date-order mdy")
        return readings[order]


def marks_shown(texts: Iterable[str]) -> set[DecimalMark]:
    return {mark for quantity in _quantities(texts) if (mark := quantity.shown_mark)}


def marks_suggested(counts: Iterable[str]) -> set[DecimalMark]:
    """A count such as 1.024 can only be grouped, which tells the decimal mark of the table's other columns."""
    return {
        quantity.mark_if_grouped
        for quantity in _quantities(counts)
        if quantity.is_ambiguous and not quantity.unit and any(value % 1 for value in quantity.readings.values())
    }


def orders_shown(texts: Iterable[str]) -> set[DateOrder]:
    shown: set[DateOrder] = set()
    for text in texts:
        try:
            readings = parse_date(text)
        except CellError:
            continue
        if len(readings) == 1:
            shown.update(readings)
    return shown


def _quantities(texts: Iterable[str]) -> Iterable[Quantity]:
    for text in texts:
        if "." in text or "," in text:
            try:
                yield parse_quantity(text)
            except CellError:
                continue
