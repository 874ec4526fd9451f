"""Replies as flat rows, and rows as CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from operator import attrgetter
from typing import Any, NamedTuple, TypeGuard, get_args, get_origin

from computekg.analysis.replies import LATER, Coverage, Facility, Reply, Shape
from computekg.errors import ComputekgError

Cell = str | int | float | bool | None

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


class FlatTable(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]

    def to_pandas(self) -> Any:
        """Columns have pandas' nullable types, so a count stays whole and unknown is `NA`."""
        try:
            pandas = import_module("pandas")
        except ImportError:
            raise ComputekgError("A data frame needs pandas. Run: pip install pandas") from None
        cells = {name: [row[place] for row in self.rows] for place, name in enumerate(self.columns)}
        return pandas.DataFrame(
            {name: pandas.array(column or [], None if column else object) for name, column in cells.items()}
        )


@cache
def columns_of(shape: type[Shape]) -> Mapping[str, Callable[[Any], Any]]:
    """How to read each column of a record. A record within it gives columns such as `missing_power_mw`."""
    return {name: _reader(path) for name, path, _ in _paths(shape)}


def _paths(shape: type[Shape], is_later: bool = False) -> Iterator[tuple[str, str, bool]]:
    for attribute, field in shape.model_fields.items():
        name, later = field.alias or attribute, is_later or LATER in field.metadata
        inner = [each for each in (field.annotation, *(get_args(field.annotation) if later else ())) if _is_shape(each)]
        if inner and get_origin(field.annotation) is not list:
            yield from ((f"{name}_{own}", f"{attribute}.{path}", last) for own, path, last in _paths(inner[0], later))
        elif attribute not in Reply.model_fields:
            yield name, attribute, later


def _is_shape(annotation: object) -> TypeGuard[type[Shape]]:
    return isinstance(annotation, type) and issubclass(annotation, Shape)


def _reader(path: str) -> Callable[[Any], Any]:
    """A record that is null has null in each of its columns."""
    outer, _, inner = path.partition(".")
    if not inner:
        return attrgetter(outer)
    read = _reader(inner)
    return lambda record: None if (within := getattr(record, outer)) is None else read(within)


def flat_table(reply: Reply) -> FlatTable:
    """A list's items, an entity's facts, or else the reply itself as one row; with what the figures cover."""
    listed: str | None = next((name for name in ("items", "facts") if name in type(reply).model_fields), None)
    listed = "series" if getattr(reply, "series", None) else listed
    records: Sequence[Shape] = getattr(reply, listed) if listed else [reply]
    rows = [dict(_cells(record)) for record in records]
    shape = _shape_of(type(reply), listed) if listed else type(reply)
    columns = list(dict.fromkeys(name for row in rows for name in row)) or list(columns_of(shape))
    later = {name for each in {shape, *map(type, records)} for name, _, is_later in _paths(each) if is_later}
    context = _context(reply)
    headers = {name: name for name in columns}
    if "kind" in context and "kind" in headers and not (issubclass(shape, Facility) or "capacity_kind" in headers):
        headers["kind"] = "entity_kind"
    added = {name: cell for name, cell in context.items() if name not in headers.values()}
    first, last = [name for name in columns if name not in later], [name for name in columns if name in later]

    def context_of(row: Mapping[str, Cell]) -> Iterable[Cell]:
        """A point of a series is as of its own date."""
        return (added | {"as_of": row["date"]} if "as_of" in added and "date" in row else added).values()

    return FlatTable(
        [*(headers[name] for name in first), *added, *last],
        [[*map(row.get, first), *context_of(row), *map(row.get, last)] for row in rows],
    )


def _context(reply: Reply) -> dict[str, Cell]:
    """A row that is copied out of its reply still says what it covers, and of which day and snapshot."""
    coverage = getattr(reply, "coverage", None)
    names = ("kind", "data_through", "projected", "as_of") if isinstance(coverage, Coverage) else ()
    dated: dict[str, Cell] = {
        name: getattr(reply, name) for name in ("date", "as_of") if name in type(reply).model_fields
    }
    return {**{name: getattr(coverage, name) for name in names}, **dated, "snapshot": reply.snapshot}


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
