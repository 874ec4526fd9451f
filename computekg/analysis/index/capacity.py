"""The capacity of each facility of one kind, as rows: a holder, the models of its chips, and its share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from computekg.analysis.index.arrays import FieldArray, Floats, Ints, Links, Mask, ints, mask_of
from computekg.analysis.index.facility_table import FacilityTable, State
from computekg.analysis.index.tallies import Sums
from computekg.analysis.replies import SUMMED
from computekg.reasoner.loss.evaluation import Blend, blend_of
from computekg.reasoner.loss.facts import Stock
from computekg.reasoner.loss.holders import MEASURES, Holders, Portion


@dataclass(eq=False)
class Capacity:
    table: FacilityTable
    sums: Sums
    """What the shares are shares of."""
    positions: Ints
    holders: Ints
    blend_numbers: Ints
    shares: Floats
    """A row for each of MEASURES."""
    blends: Sequence[Blend]
    stocks: Mapping[int, Stock] = field(default_factory=dict)
    """By position, the chips of the day, where they are not the present ones."""
    added: Mask | None = None
    """If this is only the capacity added since some day, the facilities that have any."""

    @classmethod
    def of(
        cls, table: FacilityTable, sums: Sums, rows: Iterable[tuple[int, Portion]], known: Sequence[Blend] = ()
    ) -> "Capacity":
        numbers = {blend: number for number, blend in enumerate(known)}
        positions, holders, blends, shares = [], [], [], []
        for position, portion in rows:
            positions.append(position)
            holders.append(portion.holder)
            blends.append(numbers.setdefault(blend_of(portion.models) if portion.models else (), len(numbers)))
            shares.append(portion.shares)
        by_measure = np.array(shares, np.float64).reshape(-1, len(MEASURES)).T.copy()
        return cls(table, sums, ints(positions), ints(holders), ints(blends), by_measure, list(numbers))

    @cached_property
    def amounts(self) -> Floats:
        """Each facility's figure in each of MEASURES; NaN where unknown."""
        return np.array([self.sums.columns[SUMMED.index(name)].values for name in MEASURES])

    @cached_property
    def by_holder(self) -> Links:
        return Links(self.holders, np.arange(len(self.holders)))

    @cached_property
    def by_blend(self) -> Links:
        return Links(self.blend_numbers, np.arange(len(self.holders)))

    @cached_property
    def blends_with(self) -> dict[int, list[int]]:
        """By model."""
        found: dict[int, list[int]] = {}
        for number, blend in enumerate(self.blends):
            for model, _ in blend:
                found.setdefault(model, []).append(number)
        return found

    def portions(self, holders: Holders, position: int) -> list[Portion]:
        """One facility's rows again, with the links to their models."""
        portions = holders.portions(self.table.nodes[position], self.stocks.get(position))
        if self.added is None:
            return portions
        rows = np.flatnonzero(self.positions == position)
        kept = {(self.holders.item(row), self.blends[self.blend_numbers.item(row)]) for row in rows.tolist()}
        return [portion for portion in portions if (portion.holder, blend_of(portion.models)) in kept]

    def by_facility(self, rows: Ints, factors: Floats) -> Floats:
        """The sum of these rows' shares, each times its factor, in each measure and facility."""
        positions, size = self.positions[rows], self.table.size
        return np.array([np.bincount(positions, shares[rows] * factors, size) for shares in self.shares], np.float64)


def present_capacity(table: FacilityTable, portions: Callable[[int], Sequence[Portion]]) -> Capacity:
    rows = ((position, portion) for position, node in enumerate(table.nodes) for portion in portions(node))
    return Capacity.of(table, table.present.sums, rows)


def dated_capacity(present: Capacity, holders: Holders, state: State, stocks: Mapping[int, Stock]) -> Capacity:
    """On a day when the facilities at some positions held other chips."""
    table = present.table
    rows = ((at, portion) for at, stock in stocks.items() for portion in holders.portions(table.nodes[at], stock))
    dated = Capacity.of(table, state.sums, rows, present.blends)
    kept = ~mask_of(ints(stocks), table.size)[present.positions]
    return replace(
        dated,
        positions=np.concatenate([present.positions[kept], dated.positions]),
        holders=np.concatenate([present.holders[kept], dated.holders]),
        blend_numbers=np.concatenate([present.blend_numbers[kept], dated.blend_numbers]),
        shares=np.concatenate([present.shares[:, kept], dated.shares], axis=1),
        stocks=stocks,
    )


def own_capacity(table: FacilityTable, holders: Holders) -> Capacity:
    """What each component holds and draws beyond its parts. A sum of these counts no node again in its rack."""
    values = {name: np.full(table.size, np.nan) for name in SUMMED}

    def rows() -> Iterator[tuple[int, Portion]]:
        for position, node in enumerate(table.nodes):
            lots, draw = holders.own_lots(node), holders.own_draw(node)
            total = sum(lot.number or 0 for lot in lots)
            values["gpu_count"][position] = np.nan if lots and not total else total
            values["it_power_mw"][position] = draw or 0
            for lot in lots:
                share = (lot.number or 0) / total if total else 1 / len(lots)
                yield position, Portion(node, lot.models, (share,) * len(MEASURES))
            if not lots:
                yield position, Portion(node, (), (1.0,) * len(MEASURES))

    found, columns = list(rows()), table.present.columns
    own_part = np.minimum(values["gpu_count"] / np.fmax(columns["gpu_count"].values, 1), 1)
    values["h100_equivalents"] = np.where(own_part == 0, 0, columns["h100_equivalents"].values * own_part)
    for figures in values.values():
        if not (figures > 0).any():  # A PDU holds no accelerators, but where nothing states any, nothing is known.
            figures[:] = np.nan
    return Capacity.of(table, _sums(table.present.sums, values), found)


def added_capacity(now: Capacity, then: Capacity, current_then: Mask) -> Capacity:
    """What each facility has beyond what it, or the earlier phase that it replaces, had on an earlier day.

    The growth in each figure is net. It is shared among the chips whose part of that figure grew.
    """
    table, nodes = now.table, np.array(now.table.nodes, np.intp)
    phases = table.included.keys
    replaced = table.superseded[phases] & current_then[phases] & ~current_then[table.included.values]
    earlier = np.concatenate([np.flatnonzero(current_then), phases[replaced]])
    later = np.concatenate([np.flatnonzero(current_then), table.included.values[replaced]])
    existed = mask_of(later, table.size)
    growth = {
        name: np.maximum(new.values - np.bincount(later, np.nan_to_num(old.values[earlier]), table.size), 0).round(9)
        for name, new, old in zip(SUMMED, now.sums.columns, then.sums.columns, strict=True)
    }
    added = ~existed | np.any([growth[name] > 0 for name in MEASURES], axis=0)

    # Each row of the earlier day, under the facility that has taken its place.
    by_position = Links(then.positions, np.arange(len(then.positions)))
    old_rows = by_position.of_many(earlier)
    heirs = np.repeat(later, np.bincount(then.positions, minlength=table.size)[earlier])
    is_own = then.holders[old_rows] == nodes[then.positions[old_rows]]
    numbers = {blend: number for number, blend in enumerate(now.blends)}
    old_blends = ints(numbers.get(blend, -1) for blend in then.blends)[then.blend_numbers[old_rows]]
    old_keys = np.array([heirs, np.where(is_own, nodes[heirs], then.holders[old_rows]), old_blends])
    keys, places = np.unique(
        np.concatenate([[now.positions, now.holders, now.blend_numbers], old_keys], axis=1), axis=1, return_inverse=True
    )
    new_places, old_places = np.split(places.ravel(), [len(now.positions)])
    positions, size = keys[0], keys.shape[1]
    shares = np.zeros((len(MEASURES), size))
    for measure in range(len(MEASURES)):
        held = np.bincount(new_places, now.shares[measure], size)
        had = (then.shares[measure] * np.nan_to_num(then.amounts[measure])[then.positions])[old_rows]
        grown = (held * np.nan_to_num(now.amounts[measure])[positions] - np.bincount(old_places, had, size)).round(9)
        weights = np.where(existed[positions], np.maximum(grown, 0), held)
        shares[measure] = weights / np.maximum(np.bincount(positions, weights, table.size), 1e-300)[positions]
    for measure in (1, 2, 3):  # Where no count grew, the first figure that did tells a facility's shares.
        shares[0] = np.where(np.bincount(positions, shares[0], table.size)[positions] > 0, shares[0], shares[measure])
    kept = added[positions] & (shares.any(0) | ~existed[positions])
    sums = _sums(now.sums, growth)
    return Capacity(
        table, sums, positions[kept], keys[1][kept], keys[2][kept], shares[:, kept], now.blends, now.stocks, added
    )


def _sums(like: Sums, values: Mapping[str, Floats]) -> Sums:
    return Sums(
        {name: FieldArray(column.type, values[name]) for name, column in zip(SUMMED, like.columns, strict=True)}
    )
