"""Fields and links of many entities as arrays."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from computekg.analysis.index.values import Value
from computekg.ontology.fields import FieldType

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]

_WORDED = (FieldType.TEXT, FieldType.DATE)
_MOST_MASKS = 64


def ints(numbers: Iterable[int]) -> Ints:
    return np.fromiter(numbers, np.intp)


def mask_of(positions: Ints, size: int) -> Mask:
    mask = np.zeros(size, np.bool_)
    mask[positions] = True
    return mask


def distinct(numbers: Ints) -> Ints:
    """In order. `np.unique` hashes them, which takes six times as long."""
    ordered = np.sort(numbers)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def is_among(numbers: Ints, ordered: Ints) -> Mask:
    if not len(ordered):
        return np.zeros(len(numbers), np.bool_)
    found: Mask = ordered.take(ordered.searchsorted(numbers), mode="clip") == numbers
    return found


def spans(starts: Ints, ends: Ints) -> Ints:
    """The numbers from each start up to its end, one span after another."""
    lengths = ends - starts
    numbers: Ints = (ends - lengths.cumsum()).repeat(lengths)
    numbers += np.arange(len(numbers))
    return numbers


def read_only(mask: Mask) -> Mask:
    mask.flags.writeable = False
    return mask


@dataclass(eq=False)
class FieldArray:
    """One field. NaN is unknown; a text or a date is its place among the sorted `labels`."""

    type: FieldType
    values: Floats
    labels: Sequence[str] = ()
    _orders: dict[bool, Ints] = field(default_factory=dict)
    _masks: dict[frozenset[str], Mask] = field(default_factory=dict)

    @classmethod
    def of(cls, as_type: FieldType, values: Sequence[Value | None]) -> "FieldArray":
        if as_type not in _WORDED:
            return cls(as_type, np.array(values, np.float64))
        labels = sorted({str(value) for value in values if value is not None}, key=lambda text: (text.casefold(), text))
        places: dict[Value | None, int] = {label: place for place, label in enumerate(labels)}
        return cls(as_type, np.array([places.get(value) for value in values], np.float64), labels)

    def __getitem__(self, position: int) -> Value | None:
        value: float = self.values.item(position)
        if value != value:
            return None
        if self.labels:
            return self.labels[int(value)]
        if self.type is FieldType.BOOLEAN:
            return bool(value)
        return int(value) if self.type is FieldType.COUNT else value

    @cached_property
    def unknown(self) -> Mask:
        return np.isnan(self.values)

    @cached_property
    def codes(self) -> Ints:
        """Each label's place, and one past the last for unknown."""
        return np.where(self.unknown, len(self.labels), self.values).astype(np.intp)

    @cached_property
    def _positions(self) -> "Links":
        return Links(self.codes, np.arange(len(self.values)))

    def among(self, labels: Iterable[str]) -> Mask:
        """Which have one of these labels, in any letter case. The mask is shared, and cannot be changed."""
        wanted = frozenset(map(str.casefold, labels))
        mask = self._masks.get(wanted)
        if mask is None:
            if len(self._masks) >= _MOST_MASKS:
                self._masks.clear()
            places = [place for place, label in enumerate(self.labels) if label.casefold() in wanted]
            mask = self._masks[wanted] = read_only(mask_of(self._positions.of_all(places), len(self.values)))
        return mask

    @cached_property
    def _ranks(self) -> tuple[memoryview, NDArray[np.unsignedinteger[Any]]]:
        """The distinct values, and each position's place among them: a quarter of the bytes to compare, as a rule."""
        distinct = np.unique(self.values[~self.unknown])
        return distinct.data, distinct.searchsorted(self.values).astype(np.min_scalar_type(len(distinct)))

    def not_below(self, least: float) -> Mask:
        """The unknown pass, here and in `not_above`."""
        distinct, ranks = self._ranks
        return ranks >= bisect_left(distinct, least)

    def not_above(self, most: float) -> Mask:
        distinct, ranks = self._ranks
        return (ranks < bisect_right(distinct, most)) | self.unknown

    def order(self, descending: bool) -> Ints:
        """The positions by value, with the unknown last and ties by position."""
        if descending not in self._orders:
            self._orders[descending] = np.argsort(-self.values if descending else self.values, kind="stable")
        return self._orders[descending]


class Links:
    """Pairs of numbers, sorted by the first so that each one's partners lie together."""

    def __init__(self, keys: Ints, values: Ints) -> None:
        order = np.lexsort((values, keys))
        self.keys = keys[order]
        self.values = values[order]

    @classmethod
    def among(cls, nodes: Sequence[int], linked: Mapping[int, Sequence[int]]) -> "Links":
        """From the position of each of `nodes` to what it is linked to."""
        keys = ints(position for position, node in enumerate(nodes) for _ in linked.get(node, ()))
        return cls(keys, ints(other for node in nodes for other in linked.get(node, ())))

    @cached_property
    def reversed(self) -> "Links":
        return Links(self.values, self.keys)

    @cached_property
    def _starts(self) -> memoryview:
        return np.concatenate(([0], np.cumsum(np.bincount(self.keys)))).astype(np.int32).data

    def span(self, key: int) -> slice:
        starts = self._starts
        return slice(starts[key], starts[key + 1]) if key + 1 < len(starts) else slice(0, 0)

    def of(self, key: int) -> list[int]:
        partners: list[int] = self.values[self.span(key)].tolist()
        return partners

    def of_all(self, keys: Iterable[int]) -> Ints:
        starts, values, end = self._starts, self.values, len(self._starts) - 1
        parts = [values[starts[key] : starts[key + 1]] for key in keys if key < end]
        return parts[0] if len(parts) == 1 else np.concatenate([self.values[:0], *parts])

    def of_many(self, keys: Ints) -> Ints:
        """As `of_all`, where the keys are many and their partners few."""
        starts = np.asarray(self._starts)
        keys = keys[keys < len(starts) - 1]
        return self.values[spans(starts[keys], starts[keys + 1])]


def first_in_order(order: Ints, chosen: Mask, count: int) -> Ints:
    """The first `count` chosen positions in an order, looking no further than it must."""
    reach = 16 * count + 256
    while True:
        head = order[:reach]
        found = head[chosen[head]]
        if len(found) >= count or reach >= len(order):
            return found[:count]
        reach *= 8
