"""Rows of cells, as any format of table yields them before its header is found."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

Cell = str | bool | Decimal | date
"""Only text needs interpreting: workbooks and JSON say which cells are numbers, dates or booleans."""

# Terminal colour codes, control characters, marks of no width, and what UTF-8 cannot carry.
_INVISIBLE = re.compile(
    r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff\ufffe\uffff\ud800-\udfff]"
)
_FORCED_TEXT = re.compile(r"""="(.*)"|'([-=+@].*)""", re.DOTALL)


class Formatted(Decimal):
    """A workbook's number, whose format shows a unit beside it or divides it by a `scale`."""

    unit: str
    scale: int

    def __new__(cls, value: Decimal, unit: str, scale: int = 1) -> "Formatted":
        number = super().__new__(cls, value)
        number.unit, number.scale = unit, scale
        return number


class Merge(NamedTuple):
    rows: range
    """As a spreadsheet numbers them."""
    columns: range
    """From 0."""


class Line(NamedTuple):
    number: int
    """The row as a spreadsheet numbers it."""
    cells: list[Cell]


@dataclass(frozen=True)
class Grid:
    lines: list[Line]
    """Without the empty ones."""
    sheet: str = ""
    separator: str = ""
    is_json: bool = False
    merges: Sequence[Merge] = ()
    hidden_rows: Sequence[range] = ()


class CellError(ValueError):
    """Why one cell cannot be read, in words that follow the cell's text."""


def text_of(cell: Cell) -> str:
    """The cell as a person sees it: trimmed, on one line, without the marks that keep a spreadsheet's hands off."""
    if isinstance(cell, Decimal):
        return format(cell, "f").removesuffix(".0") if abs(cell.adjusted()) < 30 else str(cell)
    if not isinstance(cell, str):
        return str(cell)
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    text = " ".join(cell.split())
    forced = _FORCED_TEXT.fullmatch(text)
    return forced[1] or forced[2] or "" if forced else text


def lines_of(cell: Cell) -> list[str]:
    """The text of each line of the cell that has any."""
    return [text for line in (cell.splitlines() if isinstance(cell, str) else [cell]) if (text := text_of(line))]


def is_filled(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())


def quoted(cell: Cell) -> str:
    """The cell for a message: short, and with nothing that a terminal would obey."""
    text = "".join(c if c.isprintable() else "?" for c in text_of(cell)[:61])
    return f"'{text[:60]}…'" if len(text) > 60 else f"'{text}'"
