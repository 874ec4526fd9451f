"""How each kind's totals differ between two snapshots, and which facilities moved them."""

from collections import Counter
from datetime import date
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field

from computekg.analysis.index.arrays import Floats, ints
from computekg.analysis.index.read_index import Index
from computekg.analysis.index.tallies import NOTHING
from computekg.analysis.parameters import FacilityFilters
from computekg.analysis.replies import SUMMED, Shape, Tally
from computekg.analysis.selection import Criteria
from computekg.ontology.kinds import FACILITY_KINDS

MOST_MOVERS = 5

# Every dated plan has been carried out by then.
_DAYS: dict[Literal["now", "projected"], date | None] = {"now": None, "projected": date(9000, 1, 1)}
_BY_IMPORTANCE = ("h100_equivalents", "power_mw", "it_power_mw", "gpu_count")


class Amounts(Shape):
    """Differences. A facility's value that becomes known counts in full; a sum that is unknown has no difference."""

    gpu_count: int | None
    power_mw: float | None
    it_power_mw: float | None
    h100_equivalents: float | None
    capital_cost_usd: float | None


class Mover(Amounts):
    id: str
    name: str
    change: Literal["joined", "changed", "left"] = Field(description="How its place in the total changed")


class TotalChange(Shape):
    kind: str
    when: Literal["now", "projected"] = Field(description="`projected` is once every dated plan has been carried out")
    before: Tally
    after: Tally
    change: Amounts
    moved: int = Field(description="How many facilities joined the total, left it or changed in it")
    movers: list[Mover] = Field(description="Those with the largest part in the movement of any one measure")


class _Counted(NamedTuple):
    tally: Tally
    ids: list[str]
    names: list[str]
    values: Floats
    """A row for each facility, and a column for each summed field."""


def total_changes(before: Index | None, after: Index | None) -> list[TotalChange]:
    """For each kind of facility that either has. None stands for the empty graph."""
    changes = []
    for kind in FACILITY_KINDS:
        for when, day in _DAYS.items():
            old, new = _counted(before, kind, day), _counted(after, kind, day)
            if old.ids or new.ids:
                change, moved, movers = _movement(old, new)
                sides = {"before": old.tally, "after": new.tally}
                changes.append(TotalChange(kind=kind, when=when, **sides, change=change, moved=moved, movers=movers))
    return changes


def _counted(index: Index | None, kind: str, day: date | None) -> _Counted:
    if index is None:
        return _Counted(NOTHING, [], [], np.empty((0, len(SUMMED))))
    selection = Criteria(index, FacilityFilters()).select(kind, day)
    positions = np.flatnonzero(selection.counted.mask)
    nodes = [selection.table.nodes[position] for position in positions.tolist()]
    values = np.column_stack([selection.state.columns[name].values[positions] for name in SUMMED])
    directory = index.directory
    return _Counted(selection.tally(), [directory.ids[n] for n in nodes], [directory.names[n] for n in nodes], values)


def _movement(old: _Counted, new: _Counted) -> tuple[Amounts, int, list[Mover]]:
    old = old._replace(ids=_followed(old, new))
    names = dict(zip(old.ids + new.ids, old.names + new.names, strict=True))
    ids = sorted(names)
    places = {entity: place for place, entity in enumerate(ids)}
    values, held = np.full((2, len(ids), len(SUMMED)), np.nan), np.zeros((2, len(ids)), np.bool_)
    for side, counted in enumerate((old, new)):
        rows = ints(map(places.__getitem__, counted.ids))
        values[side, rows], held[side, rows] = counted.values, True
    unknown = np.isnan(values).all(0)
    changes = np.nan_to_num(values[1]) - np.nan_to_num(values[0])
    moved = np.flatnonzero(changes.any(1) | (held[0] != held[1]))
    sizes = np.abs(changes[moved][:, [SUMMED.index(name) for name in _BY_IMPORTANCE]])
    shares = sizes / np.maximum(sizes.sum(0), np.finfo(float).tiny)
    movers = [
        Mover(
            id=ids[row],
            name=names[ids[row]],
            change="joined" if not held[0, row] else "changed" if held[1, row] else "left",
            **_amounts(changes[row].tolist(), unknown[row].tolist()),
        )
        for row in moved[np.lexsort((-shares[:, 0], -shares.max(1)))[:MOST_MOVERS]].tolist()
    ]
    no_sum = [None in (getattr(old.tally, name), getattr(new.tally, name)) for name in SUMMED]
    return Amounts(**_amounts(changes.sum(0).tolist(), no_sum)), len(moved), movers


def _followed(old: _Counted, new: _Counted) -> list[str]:
    """An id can change with a facility's source. If one of a name leaves and one joins, they are the same."""
    gone, come = _alone_by_name(old, set(new.ids)), _alone_by_name(new, set(old.ids))
    heirs = {gone[name]: come[name] for name in gone.keys() & come.keys()}
    return [heirs.get(entity, entity) for entity in old.ids]


def _alone_by_name(side: _Counted, others: set[str]) -> dict[str, str]:
    own = [(name, entity) for name, entity in zip(side.names, side.ids, strict=True) if entity not in others]
    counts = Counter(name for name, _ in own)
    return {name: entity for name, entity in own if counts[name] == 1}


def _amounts(changes: list[float], unknown: list[bool]) -> dict[str, Any]:
    return {
        name: None if is_unknown else round(change, None if name == "gpu_count" else 6)
        for name, change, is_unknown in zip(SUMMED, changes, unknown, strict=True)
    }
