"""Tallies of facilities by country, owner, accelerator and the like."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from computekg.analysis.index.arrays import FieldArray, Floats, Ints, Links, Mask, ints
from computekg.analysis.index.observations import Holdings
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.tallies import Grouped, Sums, SumsByGroup
from computekg.analysis.parameters import AnyCase, FacilityFilters
from computekg.analysis.selection import Selection
from computekg.rdf.terms import CKG

By = Annotated[Literal["country", "owner", "user", "sector", "certainty", "status", "accelerator", "vendor"], AnyCase]
_BY_CHIPS = ("accelerator", "vendor")


class GroupedFilters(FacilityFilters):
    by: By | None = Field(None, description="What to group by", examples=["country"])


@dataclass(frozen=True, eq=False)
class Membership:
    """Each facility once for each of its groups. The last group is of those for which it is unknown."""

    positions: Ints
    groups: Ints
    keys: Sequence[str]
    names: Sequence[str]
    chips: Floats | None = None
    _sorted: WeakKeyDictionary[Sums, SumsByGroup] = field(default_factory=WeakKeyDictionary)

    def tallies(self, sums: Sums, chosen: Mask) -> Grouped:
        if sums not in self._sorted:
            self._sorted[sums] = SumsByGroup(sums, self.positions, self.groups, len(self.keys) + 1, self.chips)
        return self._sorted[sums].tallies(chosen)


class Groups(NamedTuple):
    tallies: Grouped
    membership: Membership
    overlap: bool

    @property
    def occupied(self) -> Ints:
        return np.flatnonzero(self.tallies.counts)

    def records(self, groups: Ints) -> list[dict[str, Any]]:
        keys, names = self.membership.keys, self.membership.names
        records = self.tallies.records(groups)
        for group, record in zip(groups.tolist(), records, strict=True):
            record["key"], record["name"] = (keys[group], names[group]) if group < len(keys) else (None, None)
        return records


def group(index: Index, selection: Selection, by: str) -> Groups:
    counted, membership = selection.counted.mask, _membership(index, selection, by)
    tallies = membership.tallies(selection.state.sums, counted)
    return Groups(tallies, membership, bool(tallies.counts.sum() > np.count_nonzero(counted)))


@kept
def _worked_out(index: Index) -> WeakKeyDictionary[Holdings | FieldArray, dict[str, Membership]]:
    """By the holdings or the column that they follow from, since most days share those."""
    return WeakKeyDictionary()


def _membership(index: Index, selection: Selection, by: str) -> Membership:
    state = selection.state
    basis = state.holdings if by in _BY_CHIPS else state.columns.get(by, selection.table.present.holdings)
    known = _worked_out(index).setdefault(basis, {})
    if by not in known:
        known[by] = _MEMBERSHIPS.get(by, _by_column)(index, selection, by)
    return known[by]


def remark_on(groups: Groups, by: str) -> str:
    if by in _BY_CHIPS:
        return f"gpu_count sums the chips of each {by}; the other fields are of the whole facilities that hold any."
    return f"A facility with several {by}s is in the group of each, so the groups overlap." if groups.overlap else ""


def _by_column(index: Index, selection: Selection, by: str) -> Membership:
    column, countries = selection.state.columns[by], selection.table.country_names
    names = [countries[code] for code in column.labels] if by == "country" else column.labels
    return Membership(np.arange(selection.table.size), column.codes, column.labels, names)


def _by_link(index: Index, selection: Selection, by: str) -> Membership:
    links = selection.table.linked[by]
    return _of_entities(index, selection, links.keys, links.values)


def _by_accelerator(index: Index, selection: Selection, by: str) -> Membership:
    holdings = selection.state.holdings
    return _of_entities(index, selection, holdings.links.keys, holdings.links.values, holdings.counts)


def _by_vendor(index: Index, selection: Selection, by: str) -> Membership:
    holdings, designers = selection.state.holdings, vendors(index)
    vendors_of = Links.among(holdings.links.values.tolist(), {node: found or [-1] for node, found in designers.items()})
    stride = len(index.directory.ids) + 1
    codes, places = np.unique(
        holdings.links.keys[vendors_of.keys] * stride + vendors_of.values + 1, return_inverse=True
    )
    counts = holdings.counts[vendors_of.keys]
    chips = np.bincount(places, np.nan_to_num(counts), len(codes))
    known = np.bincount(places, ~np.isnan(counts), len(codes)) > 0
    return _of_entities(index, selection, codes // stride, codes % stride - 1, np.where(known, chips, np.nan))


def _of_entities(
    index: Index, selection: Selection, positions: Ints, nodes: Ints, chips: Floats | None = None
) -> Membership:
    """A node of -1 stands for unknown, as does having none."""
    lacking = np.setdiff1d(np.arange(selection.table.size), positions)
    entities = np.unique(nodes[nodes >= 0])
    groups = np.where(nodes >= 0, np.searchsorted(entities, nodes), len(entities))
    if chips is not None:
        chips = np.concatenate([chips, selection.state.columns["gpu_count"].values[lacking]])
    return Membership(
        np.concatenate([positions, lacking]),
        np.concatenate([groups, ints(len(entities) for _ in lacking)]),
        [index.directory.ids[node] for node in entities.tolist()],
        [index.directory.names[node] for node in entities.tolist()],
        chips,
    )


@kept
def vendors(index: Index) -> dict[int, list[int]]:
    """Each accelerator's designers, or else its family's."""
    stated, families = index.directory.links(CKG.designedBy), index.directory.links(CKG.variantOf)
    return {
        node: stated.get(node) or sorted({firm for family in families.get(node, ()) for firm in stated.get(family, ())})
        for node in index.directory.of_kind("accelerator")
    }


_MEMBERSHIPS: dict[str, Callable[[Index, Selection, str], Membership]] = {
    "owner": _by_link,
    "user": _by_link,
    "accelerator": _by_accelerator,
    "vendor": _by_vendor,
}
