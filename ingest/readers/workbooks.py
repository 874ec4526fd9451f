"""Excel and OpenDocument workbooks. A small one can ask for any amount of memory, so read them confined."""

import zipfile
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal, InvalidOperation
from pathlib import Path
from xml.etree import ElementTree

from computekg.errors import InputError
from computekg.ingest.readers.appearance import Appearance
from computekg.ingest.readers.grid import Cell, Grid, Line, Merge, is_filled
from computekg.ingest.readers.ods import ods_appearances
from computekg.ingest.readers.xlsx import xlsx_appearances
from computekg.limits import Limits

_VALUES_ONLY = "only its bare values could be read, not its errors or the units in its formats. Save it as .xlsx."


def read_workbook(path: Path, file: str, limits: Limits) -> tuple[list[Grid], list[str]]:
    """The visible sheets, and notes on the others."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    grids, notes = [], []
    try:
        if (appearances := _appearances(path, file, limits)) is None:
            notes.append(f"{file}: {_VALUES_ONLY}")
        with path.open("rb") as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        for about in workbook.sheets_metadata:
            if about.visible != SheetVisibleEnum.Visible:
                notes.append(f"{file}:{about.name}: skipped, a hidden sheet.")
            elif about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name)
                appearance = (appearances or {}).get(about.name, Appearance())
                lines = list(_lines([list(row) for row in sheet.to_python(skip_empty_area=False)], appearance))
                merges = appearance.merges + [
                    Merge(range(top + 1, bottom + 2), range(left, right + 1))
                    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
                ]
                grids.append(Grid(lines, about.name, merges=merges, hidden_rows=appearance.hidden_rows))
    except (CalamineError, zipfile.BadZipFile, ElementTree.ParseError, KeyError, ValueError, InvalidOperation) as error:
        if "limit exceeded" in str(error):
            raise InputError(f"{file}: a sheet is too large to read ({error})") from None
        raise InputError(f"{file}: the workbook is damaged, locked or far too large ({error})") from None
    return grids, notes


def _appearances(path: Path, file: str, limits: Limits) -> dict[str, Appearance] | None:
    """What calamine leaves out of each sheet, if the format lets us see it."""
    with path.open("rb") as stream:
        is_zip = stream.read(2) == b"PK"
    if not is_zip:
        from computekg.ingest.readers.xls import xls_appearances

        return xls_appearances(path)
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" in archive.namelist():
            return xlsx_appearances(archive, file, limits)
        return ods_appearances(archive) if "content.xml" in archive.namelist() else None


def _lines(rows: list[list[object]], appearance: Appearance) -> Iterator[Line]:
    for (row, column), error in appearance.errors.items():
        if row < len(rows):
            rows[row] += [""] * (column + 1 - len(rows[row]))
            rows[row][column] = error
    for (row, column), number in appearance.formatted.items():
        # A date is a number with a format too.
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            rows[row][column] = number
    for place, values in enumerate(rows, 1):
        if values.count("") < len(values) and any(map(is_filled, cells := [_cell(value) for value in values])):
            yield Line(place, cells)


def _cell(value: object) -> Cell:
    if isinstance(value, datetime):
        return value.date()
    if isinstance(value, str | bool | date | Decimal):
        return value
    return Decimal(repr(value)) if isinstance(value, int | float) else str(value)
