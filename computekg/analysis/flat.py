"""Replies as flat rows, and rows as CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, NamedTuple, get_args

from computekg.analysis.replies import Coverage, Facility, Reply, Shape

Cell = str | int | float | bool | None

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


class FlatTable(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


@cache
def columns_of(shape: type[Shape]) -> Mapping[str, Callable[[Any], Any]]:
    """How to read each column of a record. A record within it gives columns such as `missing_power_mw`."""
    return {name: attrgetter(path) for name, path in _paths(shape)}


def _paths(shape: type[Shape]) -> Iterator[tuple[str, str]]:
    for attribute, field in shape.model_fields.items():
        name = field.alias or attribute
        if isinstance(field.annotation, type) and issubclass(field.annotation, Shape):
            yield from ((f"{name}_{inner}", f"{attribute}.{path}") for inner, path in _paths(field.annotation))
        elif attribute not in Reply.model_fields:
            yield name, attribute


def flat_table(reply: Reply) -> FlatTable:
    """A list's items, an entity's facts, or else the reply itself as one row; with what the figures cover."""
    listed = next((name for name in ("items", "facts") if name in type(reply).model_fields), None)
    records: Sequence[Shape] = getattr(reply, listed) if listed else [reply]
    rows = [dict(_cells(record)) for record in records]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    shape = _shape_of(type(reply), listed) if listed else type(reply)
    columns = columns or list(columns_of(shape))
    table = FlatTable(columns, [[row.get(name) for name in columns] for row in rows])
    coverage = getattr(reply, "coverage", None)
    return _covered(table, coverage, issubclass(shape, Facility)) if isinstance(coverage, Coverage) else table


def _shape_of(reply: type[Reply], listed: str) -> type[Shape]:
    declared = get_args(reply.model_fields[listed].annotation)[0]
    shape: type[Shape] = (get_args(declared) or [declared])[-1]  # The last of a union is its common base.
    return shape


def _cells(record: Shape) -> Iterator[tuple[str, Cell]]:
    for name, read in columns_of(type(record)).items():
        value = read(record)
        if isinstance(value, dict):
            yield from ((f"{name}_{key}", inner) for key, inner in value.items())
        else:
            yield name, _cell(value)


def _cell(value: object) -> Cell:
    if isinstance(value, list | tuple):
        return "; ".join(map(str, value)) or None
    return value if value is None or isinstance(value, str | int | float) else str(value)


def _covered(table: FlatTable, coverage: Coverage, has_kind: bool) -> FlatTable:
    """A row that is copied out of its reply still says what it covers."""
    columns = list(table.columns)
    if has_kind:
        return FlatTable([*columns, "data_through"], [[*row, coverage.data_through] for row in table.rows])
    columns = ["entity_kind" if name == "kind" else name for name in columns]
    rows = [[*row, coverage.kind, coverage.data_through] for row in table.rows]
    return FlatTable([*columns, "kind", "data_through"], rows)


def to_csv(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> str:
    """RFC 4180, with a header even when there are no rows. Unknown is an empty cell."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(spreadsheet_safe, columns))
    writer.writerows(map(spreadsheet_safe, row) for row in rows)
    return out.getvalue()


def spreadsheet_safe(cell: Cell) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front. Numbers stay numbers."""
    if cell is None:
        return ""
    if isinstance(cell, bool):
        return "true" if cell else "false"
    if not isinstance(cell, str):
        return repr(cell)
    risky = cell.startswith(("\t", "\r", "\n")) or cell.lstrip().startswith(_FORMULA_STARTS)
    return "'" + cell if risky and not _NUMBER.fullmatch(cell) else cell
