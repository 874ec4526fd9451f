"""The size and the appearance of an Excel workbook's sheets, from its XML."""

import re
import zipfile
from typing import IO, NamedTuple
from xml.etree import ElementTree

from computekg.ingest.readers.appearance import Appearance, formatted, shows_unit
from computekg.limits import MB, Limits

_BYTES_PER_CELL = 64
# A cell with something in it: one that is only formatted closes at once, and takes no room.
_TAG = re.compile(rb'<(?:\w+:)?c\s[^<>]{0,200}?\br=["\']([A-Z]{1,3})(\d{1,10})["\'][^<>]{0,200}(?<!/)>')
_FORMULA_ERROR_OR_HIDDEN = re.compile(rb"""<(?:\w+:)?f[\s>]|\bt=["']e["']|\bhidden=["'][1t]""")


class _Survey(NamedTuple):
    cells: int
    is_plain: bool


def xlsx_appearances(archive: zipfile.ZipFile, file: str, limits: Limits) -> dict[str, Appearance]:
    """By sheet. Refuses a sheet whose area is too large."""
    appearances = {}
    formats = _formats_with_units(archive)
    for sheet, part in _sheet_parts(archive).items():
        with archive.open(part) as stream:
            survey = _survey(stream)
        if survey.cells * _BYTES_PER_CELL > limits.input_size_mb * MB:
            raise limits.exceeded("input_size_mb", f"{file}:{sheet}, whose area is {survey.cells:,} cells,")
        if formats or not survey.is_plain:
            with archive.open(part) as stream:
                appearances[sheet] = _appearance(stream, formats)
    return appearances


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    names = set(archive.namelist())
    if "xl/_rels/workbook.xml.rels" not in names:
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links}
    return {
        sheet.get("name", ""): targets[link]
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for attribute, link in sheet.items()
        if attribute.endswith("}id") and targets.get(link) in names
    }


def _formats_with_units(archive: zipfile.ZipFile) -> dict[str, str]:
    """By the number of the cell style that uses each."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(number): code for number, code in enumerate(used) if shows_unit(code)}


def _survey(stream: IO[bytes]) -> _Survey:
    height, width, is_plain, tail = 0, 0, True, b""
    while chunk := stream.read(MB):
        text = tail + chunk
        references = _TAG.findall(text)
        height = max([height, *(int(row) for _, row in references)])
        width = max([width, *(_column_number(letters.decode()) for letters in {found[0] for found in references})])
        is_plain = is_plain and _FORMULA_ERROR_OR_HIDDEN.search(text) is None
        tail = text[-512:]
    return _Survey(height * width, is_plain)


def _appearance(stream: IO[bytes], formats: dict[str, str]) -> Appearance:
    appearance, row = Appearance(), 0
    for _, element in ElementTree.iterparse(stream):
        if not element.tag.endswith("}row"):
            continue
        # A row or a cell that states no place follows the one before it.
        row, column = int(element.get("r") or row + 1), 0
        if element.get("hidden") in ("1", "true"):
            appearance.hidden_rows.append(range(row, row + 1))
        for cell in element.iterfind("{*}c"):
            column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            value, sort = cell.findtext("{*}v"), cell.get("t", "n")
            if sort == "e" or (cell.find("{*}f") is not None and not value and sort not in ("str", "inlineStr")):
                appearance.errors[row - 1, column - 1] = value or "#UNCALCULATED"
            elif value and sort == "n" and (code := formats.get(cell.get("s", "0"))):
                appearance.formatted[row - 1, column - 1] = formatted(float(value), code)
        element.clear()
    return appearance


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
