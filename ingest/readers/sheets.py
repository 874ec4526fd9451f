"""A table whose header is known, with every cell read into a value or named as a problem."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import pairwise
from typing import TypeVar

from computekg.ingest.readers.columns import Column, Holds
from computekg.ingest.readers.conventions import Clues, Conventions, marks_shown, marks_suggested, orders_shown
from computekg.ingest.readers.grid import Cell, CellError, Formatted, Grid, Line, is_filled, quoted, text_of
from computekg.ingest.readers.headers import date_order_in
from computekg.ingest.readers.layouts import Fit, Place
from computekg.ingest.readers.merged_cells import banner_rows, fill_down
from computekg.ingest.readers.options import ReadOptions
from computekg.ingest.readers.problems import Problem, spans
from computekg.ingest.readers.remarks import find_remarks, is_marked_as_remark
from computekg.ingest.readers.totals import Entry, find_totals
from computekg.ingest.readers.units import conversion

T = TypeVar("T")

_UNKNOWN = re.compile(
    r"[-–—?.]*|n/?a|n\.[ad]\.?|k\.a\.|#n/a|#nv|<na>|nan|nat|null|nil|\\n|none|unknown|tb[acd]"
    r"|not (available|applicable|known|disclosed)|undisclosed",
    re.IGNORECASE,
)
_FORMULA_ERROR = re.compile(
    r"#(REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!|SPILL!|CALC!|UNCALCULATED"
    r"|ERROR!|GETTING_DATA|BLOCKED!|FIELD!|WERT!|BEZUG!|ZAHL!|VALEUR!|NOM\?|#{2,})"
)
_TOTAL = re.compile(r"((grand|sub) ?-?)?totals?:?|total \(.*\)|sum:?|summe:?|gesamt(summe)?:?", re.IGNORECASE)
_DITTO = re.compile(r"""["”“〃]{1,2}|''|ditto|do\.|idem|(same )?as above|see above|s\.o\.""", re.IGNORECASE)
_MOST_DOUBTS = 10
_NUMBERS = (Holds.COUNT, Holds.AMOUNT)
_RULE = re.compile(r"[-=+:_` ]*")


class Row:
    def __init__(self, number: int, values: dict[Column[object], object]) -> None:
        self.number = number
        self._values = values

    def __getitem__(self, column: Column[T]) -> T | None:
        """None if the cell is empty, or the table has no such column."""
        return self._values.get(column)  # type: ignore[return-value]

    def need(self, column: Column[T]) -> T:
        """The value in a required column."""
        return self._values[column]  # type: ignore[return-value]


@dataclass
class Sheet:
    file: str
    """As messages name it."""
    tab: str
    fit: Fit
    edition: date | None
    """As the user gave it."""
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def has(self, column: Column[object]) -> bool:
        return column in self.fit.places

    def values(self, column: Column[T]) -> list[T]:
        return [value for row in self.rows if (value := row[column]) is not None]

    def note(self, message: str) -> None:
        self.notes.append(f"{self.file}: {message}")

    def refuse(self, cause: str, row: int | None = None, column: Column[object] | None = None) -> None:
        header = quoted(self.fit.places[column].header) if column else ""
        self.problems.append(Problem(self.file, cause, row, header))


def read_sheet(file: str, grid: Grid, header_at: int, fit: Fit, options: ReadOptions, published: bool) -> Sheet:
    """In a `published` table, flags only settle what its cells leave open, and a nameless row is passed over."""
    sheet = Sheet(file, grid.sheet, fit, options.edition)
    lines, skipped = _data_lines(sheet, grid, header_at, published)
    if lines and (units := _units_in(lines[0], fit)):
        fit, lines = replace(fit, places=fit.places | units), lines[1:]
    sheet.problems += fill_down(lines, grid.merges, fit, file)
    cells = {column: [_cell_at(line, place) for line in lines] for column, place in fit.places.items()}
    values: list[dict[Column[object], object]] = [{} for _ in lines]
    for column, conventions in _conventions(
        fit, cells, grid.separator == "," or grid.is_json, options, published
    ).items():
        for row, value in zip(values, _read_column(column, cells[column], conventions), strict=True):
            if value is not None:
                row[column] = value
        for assumption in sorted(conventions.assumptions):
            sheet.note(f"in column {quoted(fit.places[column].header)}, {assumption}.")
    entries = list(map(Entry, lines, values))
    if not published and not grid.is_json:
        skipped |= _totals_and_remarks(sheet, entries)
    if skipped:
        sheet.note(f"skipped as a total, a remark, a heading or a repeated header: row {spans(skipped)}.")
    _keep_complete(sheet, [entry for entry in entries if entry.line.number not in skipped], published)
    end = grid.lines[-1].number + 1
    hidden = {number for rows in grid.hidden_rows for number in range(rows.start, min(rows.stop, end))}
    if unseen := spans(row.number for row in sheet.rows if row.number in hidden):
        sheet.note(f"hidden or filtered out, and read all the same: row {unseen}.")
    return sheet


def _totals_and_remarks(sheet: Sheet, entries: Sequence[Entry]) -> set[int]:
    names = [column for column in sheet.fit.places if column.required]
    lists = (value for entry in entries for value in entry.values.values() if isinstance(value, list))
    referred_to = {str(name).casefold() for names_in_cell in lists for name in names_in_cell}
    found = find_remarks([entry.line for entry in entries], referred_to) if len(sheet.fit.places) > 1 else []
    if len(names) != 1:
        return set(found)
    totals = find_totals(entries, names[0], referred_to)
    for doubt in totals.doubts[:_MOST_DOUBTS]:
        sheet.note(f"{doubt}. It was read as a row like any other; if it is a total, remove it.")
    return {*found, *totals.rows}


def _units_in(line: Line, fit: Fit) -> dict[Column[object], Place]:
    """The places with their units, if this is a row of units under the header."""
    texts = {column: text_of(_cell_at(line, place)).strip("()[]") for column, place in fit.places.items()}
    filled = {column: text for column, text in texts.items() if text.strip("-")}
    if all(column.holds in _NUMBERS and conversion(text, column.unit) for column, text in filled.items()):
        places = {column: fit.places[column] for column in filled}
        return {column: place._replace(unit=place.unit or filled[column]) for column, place in places.items()}
    return {}


def _cell_at(line: Line, place: Place) -> Cell:
    return line.cells[place.position] if place.position < len(line.cells) else ""


def _keep_complete(sheet: Sheet, entries: Sequence[Entry], published: bool) -> None:
    needed = [column for column in sheet.fit.places if column.required]
    skipped = []
    for line, read in entries:
        row = dict(read)
        for column, value in read.items():
            if isinstance(value, CellError):
                sheet.refuse(str(value), line.number, column)
                row[column] = None
        if all(row.get(column) is not None for column in needed):
            sheet.rows.append(Row(line.number, row))
        elif published or not row:
            skipped.append(line.number)
        else:
            for column in needed:
                if column not in row:
                    sheet.refuse("is empty, and every row needs it", line.number, column)
    if skipped:
        headers = " or ".join(quoted(sheet.fit.places[column].header) for column in needed)
        sheet.note(f"skipped for lack of {headers}: row {spans(skipped)}.")


def _read_column(column: Column[object], cells: Sequence[Cell], conventions: Conventions) -> list[object]:
    # The type is part of the key because True equals 1, and equal numbers can have different formats.
    keys = [((cell.unit, cell.scale) if isinstance(cell, Formatted) else type(cell), cell) for cell in cells]
    known = {key: _read_cell(column, key[1], conventions) for key in dict.fromkeys(keys)}
    return [known[key] for key in keys]


def _read_cell(column: Column[object], cell: Cell, conventions: Conventions) -> object:
    text = text_of(cell)
    if not text or (column.holds is not Holds.NAME and _UNKNOWN.fullmatch(text)):
        if text == "NA" and column.holds is Holds.TEXT:
            conventions.assumptions.add("'NA' was read as unknown, not as Namibia or any other name")
        return None
    if _FORMULA_ERROR.fullmatch(text):
        return CellError(f"{quoted(cell)} is a formula without a result; mend it in the spreadsheet and save again")
    if column.holds is Holds.TEXT and _DITTO.fullmatch(text):
        return CellError(f"{quoted(cell)} stands for the cell above; write the value out")
    try:
        return column.read(cell, conventions)
    except CellError as cause:
        return CellError(f"{quoted(cell)} {cause}")


def _conventions(
    fit: Fit, cells: dict[Column[object], list[Cell]], favours_point: bool, options: ReadOptions, published: bool
) -> dict[Column[object], Conventions]:
    def texts(*holds: Holds) -> dict[Column[object], set[str]]:
        chosen = (column for column in cells if column.holds in holds)
        return {column: {text_of(cell) for cell in set(cells[column]) if isinstance(cell, str)} for column in chosen}

    marks = {column: marks_shown(found) for column, found in texts(*_NUMBERS).items()}
    orders = {column: orders_shown(found) for column, found in texts(Holds.DATE).items()}
    all_marks = {mark for shown in marks.values() for mark in shown}
    if not all_marks and not favours_point:
        all_marks = marks_suggested(text for found in texts(Holds.COUNT).values() for text in found)
    all_orders = {order for shown in orders.values() for order in shown}
    decimal, date_order = (None, None) if published else (options.decimal, options.date_order)
    return {
        column: Conventions(
            Clues(decimal, marks.get(column, set()), all_marks, options.decimal),
            Clues(date_order_in(place.header) or date_order, orders.get(column, set()), all_orders, options.date_order),
            place.unit,
            favours_point,
        )
        for column, place in fit.places.items()
    }


def _data_lines(sheet: Sheet, grid: Grid, header_at: int, published: bool) -> tuple[list[Line], set[int]]:
    """The lines under the header, and apart from them the numbers of those that are plainly no data."""
    body_at = header_at + sheet.fit.header_rows
    headers, body = grid.lines[header_at:body_at], grid.lines[body_at:]
    if above := [line.number for line in grid.lines[:header_at]]:
        sheet.note(f"skipped above the header: row {spans(above)}.")
    if len(headers) > 1:
        joined = ", ".join(quoted(place.header) for place in sorted(sheet.fit.places.values()))
        sheet.note(f"rows {spans(line.number for line in headers)} were read as one header: {joined}.")
    width = max(len(line.cells) for line in headers)
    lines, furniture = [], banner_rows(body, grid.merges, sheet.fit)
    for line in body:
        if line.number in furniture or _is_furniture(line, headers, sheet.fit):
            furniture.add(line.number)
        elif grid.separator and _overflows(line, width, grid.separator):
            cause = f"has {len(line.cells)} cells and the header has {width}"
            sheet.refuse(f"{cause}; put quotes round a value that holds {grid.separator!r}", line.number)
        else:
            lines.append(line)
    if published and len(lines) > 1 and len(lines[-1].cells) < min(width, *(len(line.cells) for line in lines[:-1])):
        sheet.refuse("ends early, so the file may be cut short; download it again", lines[-1].number)
    return lines, furniture


def _is_furniture(line: Line, headers: Sequence[Line], fit: Fit) -> bool:
    filled = filter(is_filled, line.cells)
    first = text_of(next(filled, ""))
    if any(line.cells == header.cells for header in headers):
        return True
    if _RULE.fullmatch(first) and all(_RULE.fullmatch(str(cell)) for cell in line.cells):
        return True
    if _TOTAL.fullmatch(first):
        # Total is also a firm, whose row has words beside it and not only figures.
        return not any(isinstance(cell, str) and re.match(r"\s*[^\W\d]{3}", cell) for cell in filled)
    is_alone = len(fit.places) > 1 and next(filled, None) is None
    return is_alone and is_marked_as_remark(first)


def _overflows(line: Line, width: int, separator: str) -> bool:
    if len(line.cells) <= width:
        return False
    # An unquoted 3,500 pushes the later cells along, which an empty last cell would hide.
    pairs = (f"{left},{right}" for left, right in pairwise(line.cells))
    is_split = separator == "," and any(re.fullmatch(r"\d{1,3},\d{3}( ?\w+)?", pair) for pair in pairs)
    return is_split or any(map(is_filled, line.cells[width:]))
