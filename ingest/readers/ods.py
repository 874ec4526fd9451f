"""The appearance of an OpenDocument spreadsheet's sheets. Each cell holds the text that it shows beside its value."""

import re
import zipfile
from decimal import Decimal
from itertools import product
from xml.etree import ElementTree

from computekg.ingest.readers.appearance import Appearance, unit_in
from computekg.ingest.readers.grid import CellError, Formatted, Merge
from computekg.ingest.readers.numbers import parse_quantity

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_DIGITS = re.compile(r"\d(?:[\d.,'’\s]*\d)?(?:E[-+]?\d+)?")


def ods_appearances(archive: zipfile.ZipFile) -> dict[str, Appearance]:
    """By sheet."""
    appearances, appearance, row = {}, Appearance(), 0
    with archive.open("content.xml") as stream:
        for _, element in ElementTree.iterparse(stream):
            if element.tag == f"{_TABLE}table-row":
                rows = range(row, row := row + _times(element, "rows-repeated"))
                _add_rows(element, rows, appearance)
                element.clear()
            elif element.tag == f"{_TABLE}table":
                appearances[element.get(f"{_TABLE}name", "")] = appearance
                appearance, row = Appearance(), 0
    return appearances


def _times(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _add_rows(element: ElementTree.Element, rows: range, appearance: Appearance) -> None:
    if element.get(f"{_TABLE}visibility", "visible") != "visible":
        appearance.hidden_rows.append(range(rows.start + 1, rows.stop + 1))
    column = 0
    for cell in element:
        columns = range(column, column := column + _times(cell, "columns-repeated"))
        height, width = _times(cell, "rows-spanned"), _times(cell, "columns-spanned")
        if height * width > 1:
            top, left = rows.start + 1, columns.start
            appearance.merges.append(Merge(range(top, top + height), range(left, left + width)))
        shown = " ".join("".join(paragraph.itertext()) for paragraph in cell.iterfind("{*}p"))
        sort = cell.get(f"{_CALC}value-type") or cell.get(f"{_OFFICE}value-type")
        if sort == "error" or (cell.get(f"{_TABLE}formula") and shown.startswith(("#", "Err:"))):
            appearance.errors |= dict.fromkeys(product(rows, columns), shown if shown.startswith("#") else "#VALUE!")
        elif sort in ("float", "currency") and (number := _formatted(cell, shown)) is not None:
            appearance.formatted |= dict.fromkeys(product(rows, columns), number)


def _formatted(cell: ElementTree.Element, shown: str) -> Formatted | None:
    value, digits = Decimal(cell.get(f"{_OFFICE}value", 0)), _DIGITS.search(shown)
    unit, currency = unit_in(_DIGITS.sub(" ", shown).replace("#", "")), cell.get(f"{_OFFICE}currency", "USD")
    scale = _scale(abs(value), digits[0]) if digits else 1
    if currency != "USD":
        unit = currency
    return Formatted(value, unit, scale) if unit or scale > 1 else None


def _scale(value: Decimal, digits: str) -> int:
    """The power of a thousand by which the format divides the value."""
    try:
        readings = parse_quantity(digits).readings.values()
    except CellError:
        return 1
    return next((1000**n for n in range(4) if any(abs(value / 1000**n - shown) < 1 for shown in readings)), 1)
