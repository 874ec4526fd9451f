"""Sums over facilities, in one group or many, that keep unknown apart from zero."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from computekg.analysis.index.arrays import FieldArray, Floats, Ints, Mask
from computekg.analysis.replies import SUMMED, Tally

_PATTERNS = 1 << len(SUMMED)
_LACKS = np.array([[pattern >> bit & 1 for bit in range(len(SUMMED))] for pattern in range(_PATTERNS)])


class Grouped:
    """Tallies as arrays, with a row for each group and a column for each summed field."""

    def __init__(self, counts: Ints, sums: Floats, missing: Ints) -> None:
        self.counts = counts
        self.sums = sums
        self.missing = missing

    def known(self, name: str) -> Floats:
        """A field's sum in each group, NaN where no member has it."""
        if name == "count":
            return self.counts.astype(np.float64)
        column = SUMMED.index(name.removeprefix("missing_"))
        if name.startswith("missing_"):
            return self.missing[:, column].astype(np.float64)
        return np.where(self.missing[:, column] == self.counts, np.nan, self.sums[:, column])

    def whole(self) -> Tally:
        """Of all groups together, which must not overlap."""
        return Tally(**_record(int(self.counts.sum()), self.sums.sum(0).tolist(), self.missing.sum(0).tolist()))

    def records(self, groups: Ints) -> list[dict[str, Any]]:
        return list(
            map(_record, self.counts[groups].tolist(), self.sums[groups].tolist(), self.missing[groups].tolist())
        )


def _record(count: int, sums: Sequence[float], missing: Sequence[int]) -> dict[str, Any]:
    """The fields of a `Tally`. The sum over no facilities at all is known, and is zero."""
    record: dict[str, Any] = {"count": count, "missing": dict(zip(SUMMED, missing, strict=True))}
    for name, total, lacking in zip(SUMMED, sums, missing, strict=True):
        record[name] = None if 0 < count == lacking else round(total, None if name == "gpu_count" else 6)
    return record


NOTHING = Tally(**_record(0, [0.0] * len(SUMMED), [0] * len(SUMMED)))


class Sums:
    def __init__(self, columns: Mapping[str, FieldArray]) -> None:
        self.columns = [columns[name] for name in SUMMED]

    @cached_property
    def _stated(self) -> tuple[list[int], Floats]:
        return _stated_rows([column.values for column in self.columns])

    def record(self, chosen: Mask, members: Ints | None = None) -> dict[str, Any]:
        """`members` are the chosen positions, if the caller has them."""
        members = chosen.nonzero()[0] if members is None else members
        fields, values = self._stated
        sums, missing = [0.0] * len(SUMMED), [len(members)] * len(SUMMED)
        for field, total in zip(fields, np.add.reduce(values.take(members, 1), 1).tolist(), strict=True):
            sums[field], missing[field] = total, int(np.count_nonzero(chosen & self.columns[field].unknown))
        return _record(len(members), sums, missing)

    def tally(self, chosen: Mask) -> Tally:
        return Tally(**self.record(chosen)) if np.count_nonzero(chosen) else NOTHING


def _stated_rows(columns: Sequence[Floats]) -> tuple[list[int], Floats]:
    """The fields that anyone has a value for, and a row for each of them with zero for unknown."""
    fields = [field for field, values in enumerate(columns) if not np.isnan(values).all()]
    return fields, np.nan_to_num(np.array(columns)[fields])


class ChipParts(NamedTuple):
    """Parts of facilities, each the chips of one model or vendor. NaN is unknown."""

    chips: Floats
    by_count: Floats
    """Its share of the facility's power."""
    by_throughput: Floats
    """Its share of the facility's H100 equivalents and cost."""


class SumsByGroup:
    """The summed fields, sorted by group and then by which of them are unknown.

    Each sum is then over one stretch, and each count of the missing is a difference of two places.
    """

    def __init__(self, sums: Sums, positions: Ints, groups: Ints, size: int, parts: ChipParts | None) -> None:
        """`groups[i]` holds `positions[i]`, or with `parts` only the part of it that is at `i` there."""
        columns = [column.values.take(positions) for column in sums.columns]
        if parts is not None:
            columns = [
                parts.chips
                if name == "gpu_count"
                else values * (parts.by_count if "power" in name else parts.by_throughput)
                for name, values in zip(SUMMED, columns, strict=True)
            ]
        cells = groups * _PATTERNS + sum(np.isnan(values).astype(np.intp) << bit for bit, values in enumerate(columns))
        # NumPy sorts short integers by radix, in linear time.
        order = np.argsort(cells.astype(np.min_scalar_type(size * _PATTERNS)), kind="stable")
        self._positions = positions[order]
        self._fields, self._values = _stated_rows([values[order] for values in columns])
        in_cell = np.bincount(cells, minlength=size * _PATTERNS)
        self._cells = np.flatnonzero(in_cell)
        self._cell_bounds = np.concatenate(([0], np.cumsum(in_cell[self._cells])))
        self._lacks = _LACKS[self._cells % _PATTERNS]
        self._first_cells = np.searchsorted(self._cells, np.arange(size + 1) * _PATTERNS)

    def tallies(self, chosen: Mask) -> Grouped:
        entries = chosen.take(self._positions).nonzero()[0]
        cell_bounds = entries.searchsorted(self._cell_bounds)
        bounds = cell_bounds[self._first_cells]
        counts = bounds[1:] - bounds[:-1]
        occupied = counts.nonzero()[0]
        sums, missing = np.zeros((len(counts), len(SUMMED))), np.zeros((len(counts), len(SUMMED)), np.intp)
        if len(occupied):
            totals = np.add.reduceat(self._values.take(entries, 1), bounds[occupied], 1)
            sums[occupied[:, None], self._fields] = totals.T
            in_cell = cell_bounds[1:] - cell_bounds[:-1]
            missing[occupied] = np.add.reduceat(self._lacks * in_cell[:, None], self._first_cells[occupied])
        return Grouped(counts, sums, missing)
