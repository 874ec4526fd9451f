"""Sorting and paging of rows that are already in memory."""

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from computekg.analysis.flat import columns_of
from computekg.analysis.parameters import Bound, Page
from computekg.analysis.replies import Item
from computekg.errors import ParameterError

Row = TypeVar("Row")


def sort_field(sort: str, known: Collection[str]) -> tuple[str, bool]:
    """The field that `sort` names, and whether the largest comes first."""
    name = sort.strip().removeprefix("-").replace(".", "_")
    if name not in known:
        raise ParameterError("sort", f"there is no field '{name:.80}' to sort by. The fields are {', '.join(known)}.")
    return name, sort.strip().startswith("-")


def page_of_rows(rows: Sequence[Row], page: Page, columns: Mapping[str, Callable[[Row], Any]]) -> list[Row]:
    """One page of any rows, given how to read their columns. Nulls come last, and ties keep their order."""
    if page.sort:
        name, descending = sort_field(page.sort, columns)
        keyed = [(_sort_key(columns[name](row)), row) for row in rows]
        known = sorted((pair for pair in keyed if pair[0]), key=lambda pair: pair[0], reverse=descending)
        rows = [row for _, row in known] + [row for key, row in keyed if not key]
    return list(rows[page.offset : page.offset + page.limit])


def page_of(items: Sequence[Item], page: Page, shape: type[Item]) -> list[Item]:
    """One page of records, which come in their default order. When they are sorted, ties go by id."""
    columns = columns_of(shape)
    tie = next((columns[name] for name in ("id", "key") if name in columns), None)
    if page.sort and tie:
        items = sorted(items, key=lambda item: (tie(item) is None, tie(item)))
    return page_of_rows(items, page, columns)


def _sort_key(value: object) -> tuple[int, float, str] | tuple[()]:
    """Numbers come before text, so that a column of both can be sorted. Unknown is the empty key."""
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value)) or None
    if value is None:
        return ()
    return (0, value, "") if isinstance(value, int | float) else (1, 0, str(value).casefold())


def within_bounds(items: Sequence[Item], bounds: Iterable[Bound]) -> tuple[list[Item], dict[str, int]]:
    """The items that pass the `min_` and `max_` filters, and how many were dropped as unknown, by reason."""
    kept, limits = list(items), list(bounds)
    for name, least, most in limits:
        low, high = -math.inf if least is None else least, math.inf if most is None else most
        kept = [item for item in kept if (value := getattr(item, name)) is None or low <= value <= high]
    dropped = {}
    for bound in limits:
        known = [item for item in kept if getattr(item, bound.field) is not None]
        if len(known) < len(kept):
            dropped[f"{bound.field} unknown"] = len(kept) - len(known)
        kept = known
    return kept, dropped
