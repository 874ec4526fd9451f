"""The appearance of the sheets of an Excel 97-2003 workbook."""

import io
from pathlib import Path

import xlrd

from computekg.ingest.readers.appearance import Appearance, formatted, shows_unit


def xls_appearances(path: Path) -> dict[str, Appearance] | None:
    """By sheet; None if xlrd, which is stricter than the reader of the values, cannot open the file."""
    try:
        book = xlrd.open_workbook(
            path, logfile=io.StringIO(), formatting_info=True, ragged_rows=True, ignore_workbook_corruption=True
        )
    except MemoryError:
        raise
    except Exception:  # xlrd reports damage with whatever its parsing happens to raise.
        return None
    codes = [getattr(book.format_map.get(style.format_key), "format_str", None) or "" for style in book.xf_list]
    return {sheet.name: _appearance(sheet, codes) for sheet in book.sheets()}


def _appearance(sheet: xlrd.sheet.Sheet, codes: list[str]) -> Appearance:
    appearance = Appearance()
    appearance.hidden_rows = [range(row + 1, row + 2) for row, about in sheet.rowinfo_map.items() if about.hidden]
    for row in range(sheet.nrows):
        for column, cell in enumerate(sheet.row(row)):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                appearance.errors[row, column] = xlrd.error_text_from_code.get(cell.value, "#VALUE!")
            elif cell.ctype == xlrd.XL_CELL_NUMBER and shows_unit(code := codes[cell.xf_index]):
                appearance.formatted[row, column] = formatted(cell.value, code)
    return appearance
