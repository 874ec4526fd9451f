"""Telling what a table is from its header row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from computekg.ingest.readers.columns import Column
from computekg.ingest.readers.headers import key_of, spellings


class Place(NamedTuple):
    """Where a column stands in a table, and under which words."""

    position: int
    header: str
    unit: str | None


@dataclass(frozen=True, eq=False)
class Layout:
    name: str
    columns: Sequence[Column[object]]
    """Where a header could name two of them, the earlier has it."""
    signs: Sequence[str] = ()
    """Headers, used or not, that a published table has and that other tables are unlikely to have."""
    signs_needed: int = 0

    @cached_property
    def _sign_keys(self) -> frozenset[str]:
        return frozenset(map(key_of, self.signs))

    @cached_property
    def _keys(self) -> frozenset[str]:
        return frozenset(key for column in self.columns for key in column.ranks)

    def signs_in(self, headers: Sequence[str]) -> int:
        return len(self._sign_keys & {spelling.key for header in headers for spelling in spellings(header)})

    def _rank(self, column: Column[object], header: str, rank: int) -> tuple[int, bool]:
        """A published table can have both `name` and `Name`, and then its usual spelling is the one meant."""
        return rank, bool(self.signs) and header != column.headers[rank]

    def fit(self, headers: Sequence[str]) -> "Fit":
        places: dict[Column[object], Place] = {}
        rivals = []
        free = {position: header for position, header in enumerate(headers) if header}
        known = [position for position in free if any(key in self._keys for key, _ in spellings(free[position]))]
        for column in self.columns:
            ranked = sorted(
                (self._rank(column, free[position], match[0]), Place(position, free[position], match[1]))
                for position in known
                if position in free and (match := column.match(free[position]))
            )
            if ranked:
                places[column] = best = ranked[0][1]
                del free[best.position]
                rivals += [(best, place) for rank, place in ranked[1:] if rank == ranked[0][0]]
        return Fit(self, places, list(free.values()), rivals)


@dataclass(frozen=True)
class Fit:
    layout: Layout
    places: dict[Column[object], Place]
    unused: list[str]
    rivals: list[tuple[Place, Place]]
    """Pairs of headers with an equal claim to one column."""
    header_rows: int = 1

    @property
    def absent(self) -> list[str]:
        """The columns that a published table usually has, and that this one lacks or has renamed."""
        usual = (column for column in self.layout.columns if not column.occasional)
        return [column.headers[0] for column in usual if column not in self.places]

    @property
    def missing(self) -> list[str]:
        """The essential columns that the table lacks."""
        return [column.headers[0] for column in self.layout.columns if column.essential and column not in self.places]
