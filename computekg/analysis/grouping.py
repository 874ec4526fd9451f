"""Tallies of facilities by country, owner, accelerator and the like."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from pydantic import Field

from computekg.analysis.chip_shares import lots_of
from computekg.analysis.index.arrays import FieldArray, Floats, Ints, Links, Mask, ints, mask_of
from computekg.analysis.index.observations import Holdings
from computekg.analysis.index.read_index import Index, kept
from computekg.analysis.index.tallies import ChipParts, Grouped, Sums, SumsByGroup
from computekg.analysis.index.tenants import Tenants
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
    parts: ChipParts | None = None
    sole: "Membership | None" = None
    """Of owners or users: the same groups, with the facilities that are theirs alone and with confidence."""
    _sorted: WeakKeyDictionary[Sums, SumsByGroup] = field(default_factory=WeakKeyDictionary)

    def tallies(self, sums: Sums, chosen: Mask) -> Grouped:
        if sums not in self._sorted:
            self._sorted[sums] = SumsByGroup(sums, self.positions, self.groups, len(self.keys) + 1, self.parts)
        return self._sorted[sums].tallies(chosen)


class Groups(NamedTuple):
    tallies: Grouped
    membership: Membership
    overlap: bool
    low: Grouped | None

    @property
    def occupied(self) -> Ints:
        return np.flatnonzero(self.tallies.counts)

    def records(self, groups: Ints) -> list[dict[str, Any]]:
        keys, names = self.membership.keys, self.membership.names
        records = self.tallies.records(groups)
        for group, record in zip(groups.tolist(), records, strict=True):
            record["key"], record["name"] = (keys[group], names[group]) if group < len(keys) else (None, None)
        for record, low in zip(records, self.low.records(groups) if self.low else (), strict=False):
            record["low"] = low if record["key"] else None
        return records


def group(index: Index, selection: Selection, by: str, confidence: str | None = None) -> Groups:
    counted, sums = selection.counted.mask, selection.state.sums
    membership = _membership(index, selection, by, confidence)
    tallies = membership.tallies(sums, counted)
    low = membership.sole.tallies(sums, counted) if membership.sole else None
    return Groups(tallies, membership, bool(tallies.counts.sum() > np.count_nonzero(counted)), low)


@kept
def _worked_out(index: Index) -> WeakKeyDictionary[Holdings | FieldArray | Tenants, dict[str, Membership]]:
    """By the holdings, the tenants or the column that they follow from, since most days share those."""
    return WeakKeyDictionary()


def _membership(index: Index, selection: Selection, by: str, confidence: str | None) -> Membership:
    state = selection.state
    basis = state.holdings if by in _BY_CHIPS else state.tenants.get(by) or state.columns[by]
    known, key = _worked_out(index).setdefault(basis, {}), f"{by} {confidence}" if by in state.tenants else by
    if key not in known:
        if isinstance(basis, Tenants):
            known[key] = _by_tenant(index, selection, basis, confidence)
        else:
            known[key] = (_by_chips if by in _BY_CHIPS else _by_column)(index, selection, by)
    return known[key]


def remark_on(groups: Groups, by: str) -> str:
    if by in _BY_CHIPS:
        return (
            f"A facility counts under each {by} that it holds. Its H100 equivalents and cost are shared among its "
            "chips by count and dense throughput, and its power by count."
        )
    overlap = f"A facility with several {by}s counts whole for each, so the groups overlap. " if groups.overlap else ""
    low = f"The low figure has only the facilities of which it is the one {by}, with confidence."
    return overlap + low if groups.low else ""


def _by_column(index: Index, selection: Selection, by: str) -> Membership:
    column, countries = selection.state.columns[by], selection.table.country_names
    names = [countries[code] for code in column.labels] if by == "country" else column.labels
    return Membership(np.arange(selection.table.size), column.codes, column.labels, names)


def _by_tenant(index: Index, selection: Selection, tenants: Tenants, confidence: str | None) -> Membership:
    links, sole = tenants.at_least(confidence), tenants.sole
    lacking = np.flatnonzero(~mask_of(links.keys, selection.table.size))
    firms = np.concatenate([links.values, ints(-1 for _ in lacking)])
    whole = _of_entities(index, np.concatenate([links.keys, lacking]), firms)
    groups = np.searchsorted(np.unique(links.values), sole.values)
    return replace(whole, sole=Membership(sole.keys, groups, whole.keys, whole.names))


def _by_chips(index: Index, selection: Selection, by: str) -> Membership:
    positions, models, parts = lots_of(index, selection.state)
    if by == "accelerator":
        return _of_entities(index, positions, models, parts)
    designers = {node: found or [-1] for node, found in {**vendors(index), -1: []}.items()}
    lots, stride = Links.among(models.tolist(), designers), len(index.directory.ids) + 1
    codes, places = np.unique(positions[lots.keys] * stride + lots.values + 1, return_inverse=True)

    def summed(of_lots: Floats) -> Floats:
        values = of_lots[lots.keys]
        is_known = np.bincount(places, ~np.isnan(values), len(codes)) > 0
        return np.where(is_known, np.bincount(places, np.nan_to_num(values), len(codes)), np.nan)

    return _of_entities(index, codes // stride, codes % stride - 1, ChipParts(*map(summed, parts)))


def _of_entities(index: Index, positions: Ints, nodes: Ints, parts: ChipParts | None = None) -> Membership:
    """A node of -1 stands for unknown."""
    entities = np.unique(nodes[nodes >= 0])
    return Membership(
        positions,
        np.where(nodes >= 0, np.searchsorted(entities, nodes), len(entities)),
        [index.directory.ids[node] for node in entities.tolist()],
        [index.directory.names[node] for node in entities.tolist()],
        parts,
    )


@kept
def vendors(index: Index) -> dict[int, list[int]]:
    """Each accelerator's designers, or else its family's."""
    stated, families = index.directory.links(CKG.designedBy), index.directory.links(CKG.variantOf)
    return {
        node: stated.get(node) or sorted({firm for family in families.get(node, ()) for firm in stated.get(family, ())})
        for node in index.directory.of_kind("accelerator")
    }
